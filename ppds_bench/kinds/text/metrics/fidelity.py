"""How near the samples are to the training texts, in their words, lengths and embeddings."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.kinds.text.metrics.embedding import embedded
from ppds_bench.kinds.text.metrics.sets import Sets

Texts = Sequence[str]
_WORD = re.compile(r"\w+")
_EMBEDDED = 2000
"""Of each set. The Fréchet distance falls with the sets' sizes, so they should be equal."""


def word_cosine(real: Texts, other: Texts) -> float:
    """The cosine between the two sets' counts of each word, in lower case."""
    first, second = (Counter(_WORD.findall(" ".join(texts).lower())) for texts in (real, other))
    product = sum(count * second[word] for word, count in first.items())
    return product and product / math.hypot(*first.values()) / math.hypot(*second.values())


def length_distance(real: Texts, other: Texts) -> float:
    """The total variation distance between the texts' numbers of words."""
    lengths = [[len(_WORD.findall(text)) for text in texts] for texts in (real, other)]
    cells = 1 + max(map(max, lengths))
    first, second = (np.bincount(each, minlength=cells) / len(each) for each in lengths)
    return float(np.abs(first - second).sum() / 2)


def embedding_distance(real: Texts, other: Texts) -> float:
    from ppds_bench.evaluation.feature_statistics import frechet

    return frechet(embedded(real), embedded(other))


def _measure(
    statistic: Callable[[Texts, Texts], float], most: int | None, metric: Metric, sets: Sets
) -> Measured:
    def figure(role: Role) -> float:
        return float(statistic(sets.texts("train", most), sets.texts(role, most)))

    samples = min(sets.comparison.samples, most or sets.comparison.samples)
    return Measured({metric.name: compared(metric, figure, samples)})


WORD_COSINE = Metric(
    "Word cosine",
    "higher",
    "Cosine between the real and the synthetic counts of words",
    "sets",
    partial(_measure, word_cosine, None),
)
LENGTHS = Metric(
    "Length TVD",
    "lower",
    "Total variation distance between the texts' numbers of words",
    "sets",
    partial(_measure, length_distance, None),
)
FRECHET = Metric(
    "Fréchet distance",
    "lower",
    "Fréchet distance between sentence embeddings",
    "sets",
    partial(_measure, embedding_distance, _EMBEDDED),
)
