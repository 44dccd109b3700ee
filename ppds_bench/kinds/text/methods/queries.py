"""The noised answers that the methods ask for. docs/methods/dp_text.md has their argument."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ppds_bench.kinds.text.methods.vocabulary import END, NONE, Vocabulary
from ppds_bench.privacy.handle import PrivateData

RELEASE = "texts"
CERTAIN = 4.5
"""Deviations that noise passes once in 300,000."""
_LEAST_DEVIATION = 0.1
"""Stands in for a smaller one, so that nothing is divided by 0."""
_COMMON, _WEIGHT_POWER = 0.015, 0.5
"""A word that this share of the texts hold starts to weigh less, by this power of its share."""


class Counts(NamedTuple):
    values: Tensor
    deviation: float

    @property
    def evidence(self) -> Tensor:
        """By how many deviations each count passes 1, the most that one unit can add."""
        return (self.values - 1) / self.deviation


class WordQueries:
    """Questions about the texts' words. A text counts each of its words or pairs once.

    `data` must be converted by the vocabulary's `of_record` while they are asked.
    """

    def __init__(self, data: PrivateData, vocabulary: Vocabulary) -> None:
        self._data, self._queries = data, data.record_queries(RELEASE)
        self._words, self._classes = len(vocabulary), data.schema.n_classes or 1

    def overall(self, share: float) -> Counts:
        """Of every word of the vocabulary, in all classes together."""

        def entries(words: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
            return words, _is_first(words)

        counts = self._queries.scaled_counts(entries, self._words, share)
        return Counts(counts, self._deviation(share))

    def by_class(self, weights: Tensor, share: float) -> Counts:
        """Of every word in every class. A word takes its weight before a unit is scaled."""

        def entries(words: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
            cells = torch.where(words == NONE, NONE, label * self._words + words)
            return cells, _is_first(words) * weights[words]

        counts = self._queries.scaled_counts(entries, self._classes * self._words, share)
        return Counts(counts.view(self._classes, -1), self._deviation(share))

    def topics(self, weights: Tensor, meanings: Tensor, share: float) -> Tensor:
        """For each class, the sum of its texts' weighted word embeddings, each of length 1."""

        def vector(words: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
            counted = _is_first(words) * weights[words] * (words != NONE)
            return nn.functional.normalize(counted @ meanings[words], dim=0), label

        return self._data.noised_sum(RELEASE, vector, clip=1.0, groups=self._classes, share=share)

    def pairs(self, kept: Tensor, share: float) -> Counts:
        """Of each kept word followed by each, in all classes. `END` also stands before a text."""
        count = len(kept)
        places = torch.full((self._words + 1,), NONE)  # `NONE` indexes the last.
        places[kept] = torch.arange(count)

        def entries(words: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
            first, second = places[nn.functional.pad(words[:-1], (1, 0), value=END)], places[words]
            cells = torch.where((first == NONE) | (second == NONE), NONE, first * count + second)
            return cells, _is_first(cells)

        counts = self._queries.scaled_counts(entries, count**2, share)
        return Counts(counts.view(count, count), self._deviation(share))

    def _deviation(self, share: float) -> float:
        return max(self._queries.deviation(share), _LEAST_DEVIATION)


def _is_first(cells: Tensor) -> Tensor:
    """1 where a value stands for the first time, and else 0."""
    return 1 - (cells[:, None] == cells).tril(-1).any(1).float()


def word_weights(overall: Counts) -> Tensor:
    """Common words weigh less, which leaves more of a unit's length to the telling ones."""
    ends = max(float(overall.values[END]), overall.deviation)
    rates = overall.values / ends * (overall.evidence > CERTAIN)
    return (_COMMON / rates.clamp(min=_COMMON)) ** _WEIGHT_POWER
