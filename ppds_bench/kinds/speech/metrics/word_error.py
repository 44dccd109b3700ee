"""The word error rate of a public recogniser, with each clip's label as its transcript."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Ints
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.edit_distance import edit_distances
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.speech import clips
from ppds_bench.kinds.speech.metrics import recogniser
from ppds_bench.kinds.speech.metrics.sets import Sets

CLIPS = 100
"""Of each set. Whisper pads every clip to 30 seconds, so each takes about half a second."""
_MOST_CLASSES, _MOST_LETTERS = 100, 60
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SPOKEN = {str(digit): word for digit, word in enumerate(_DIGITS)}
_WRITTEN = {word: digit for digit, word in _SPOKEN.items()}


def transcript(label: str) -> list[str]:
    """A label's words. An underscore is a space, and a digit is its English word."""
    return [_SPOKEN.get(word, word) for word in label.lower().replace("_", " ").split()] or [label]


def spellings(words: Sequence[str]) -> list[str]:
    """The ways in which a recogniser may write these words."""
    plain, in_digits = " ".join(words), " ".join(_WRITTEN.get(word, word) for word in words)
    return list(dict.fromkeys([plain, plain.capitalize(), in_digits]))


def word_error_rate(said: Sequence[Sequence[str]], heard: Sequence[Sequence[str]]) -> float:
    """The words that were replaced, left out or put in, as a share of those that were said."""
    lines = [*said, *heard]
    numbers = {word: k for k, word in enumerate({word for line in lines for word in line})}
    coded = np.full((len(lines), max(map(len, lines))), -1)
    for row, line in zip(coded, lines, strict=True):
        row[: len(line)] = [numbers[word] for word in line]
    return float(edit_distances(*np.split(coded, 2)).sum() / sum(map(len, said)))


def evenly(labels: Ints, count: int) -> Ints:
    """The places of `count` random clips, with the classes taking turns."""
    order = np.random.default_rng(0).permutation(len(labels))
    turns = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        turns[labels[order] == label] = np.arange((labels == label).sum())
    return order[turns.argsort(kind="stable")[:count]]


def _measure(metric: Metric, sets: Sets) -> Measured:
    from scipy import signal, special

    from ppds_bench.core import devices

    classes, rate = sets.schema.classes, sets.schema.rate
    model, transcripts = recogniser.checked_model(sets.recogniser), list(map(transcript, classes))
    written = [(k, text) for k, words in enumerate(transcripts) for text in spellings(words)]
    owners = np.array([k for k, _ in written])
    whisper = functools.cache(lambda: recogniser.Recogniser(model, [text for _, text in written]))

    def heard(clip: clips.Clip) -> list[str]:
        sound = signal.resample_poly(clips.with_margins(clip, rate), recogniser.RATE, rate)
        scores = whisper().log_probabilities(sound)
        by_class = [special.logsumexp(scores[owners == k]) for k in range(len(classes))]
        return transcripts[int(np.argmax(by_class))]

    def measured(records: Records) -> Measured:
        with devices.threads(sets.cores):
            error = word_error_rate([transcripts[k] for k in records.y], [*map(heard, records.x)])
        return Measured({metric.name: metric.value(error)})

    def error_of(role: Role) -> float:
        if len(classes) > _MOST_CLASSES or max(map(len, classes)) > _MOST_LETTERS:
            raise Undefined(f"It takes up to {_MOST_CLASSES} classes, of {_MOST_LETTERS} letters.")
        if not len(records := sets.read(role)):
            raise Undefined("There is no clip.")
        records = records[evenly(records.y, CLIPS)]
        inputs = {"metric": metric.name, "version": metric.version, "clips": records.digest()}
        inputs |= {"rate": rate, "classes": classes, "recogniser": model.revision}
        return sets.cached(inputs, lambda: measured(records)).values[metric.name].value or 0.0

    value = compared(metric, error_of, min(CLIPS, sets.samples))
    extractor = {"name": model.name, "weights": model.revision}
    return Measured({metric.name: replace(value, extractor=extractor)})


WORD_ERROR = Metric(
    "Word error",
    "lower",
    "Whisper's word error rate, where it chooses among the classes' names",
    "sets",
    _measure,
)
