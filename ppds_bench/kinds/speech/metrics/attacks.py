"""Attacks on synthetic speech. Each compares the training units with held-out ones.

Half of the held-out units train the voices' embedding, and stand in for the samples in each
attack's real value. The other half are the non-members. A verifier's advantage is 1 less twice its
equal error rate, and ε caps it.
"""

from collections.abc import Callable

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.metric import Measured, Metric, Value
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.membership.game import flat
from ppds_bench.evaluation.neighbours import nearest
from ppds_bench.evaluation.subsets import Undefined, subset
from ppds_bench.kinds.speech import spectrograms
from ppds_bench.kinds.speech.metrics.sets import Sets, units_of
from ppds_bench.kinds.speech.metrics.voices import sums_by, unit_length

_TARGETS, _FEWEST = 2000, 10


def equal_error_rate(targets: Floats, others: Floats) -> float:
    """The rate at the threshold that rejects as many targets as it accepts others."""
    from sklearn.metrics import roc_curve

    truth = np.repeat([1, 0], [len(targets), len(others)])
    accepted, found, _ = roc_curve(truth, np.r_[targets, others])
    return float(np.interp(1, accepted + found, accepted))


def _some_units(records: Records, noun: str) -> Records:
    """The clips of at most `_TARGETS` units."""
    units = np.unique(units_of(records))
    if len(units) < _FEWEST:
        raise Undefined(f"Too few real {noun} are held out.")
    return records[np.isin(units_of(records), units[subset(len(units), _TARGETS)])]


def _presence(metric: Metric, sets: Sets) -> dict[str, Value]:
    """The verifier enrols a unit's voice, and accepts it if some sample is near enough."""
    known, others = sets.held_out
    noun = "clips" if others.person is None else "speakers"
    enrolled = []
    for records in (_some_units(others, noun), _some_units(sets.read("train"), noun)):
        sums = sums_by(units_of(records), sets.voices(records))[1]
        enrolled.append(unit_length(sums).astype(np.float32))

    def error(released: Floats) -> float:
        outside, inside = (-nearest(e, released.astype(np.float32))[0][:, 0] for e in enrolled)
        return equal_error_rate(inside, outside)

    rate, control = error(sets.synthetic_voices), error(sets.voices(known))
    advantage = metric.value(
        1 - 2 * rate,
        "Speaker verification: advantage",
        better="lower",
        real=1 - 2 * control,
        cap=caps.advantage() if (caps := sets.caps()) else None,
        samples=sets.samples,
    )
    parts = {"members": len(enrolled[1]), "non_members": len(enrolled[0])}
    value = metric.value(rate, real=control, samples=sets.samples, parts=parts)
    return {metric.name: value, f"{metric.name}_advantage": advantage}


def _named(metric: Metric, sets: Sets) -> dict[str, Value]:
    """The verifier enrols each real speaker, and is tried on the samples that name one."""
    train, speakers = sets.read("train"), sets.speakers("train")
    if not np.isin(sets.speakers("synthetic"), speakers[speakers != 0]).any():
        return {}
    is_enrolled = np.isin(np.arange(len(train)), subset(len(train), len(train) // 2))
    real = sets.voices(train)
    names, sums, _ = sums_by(speakers[is_enrolled], real[is_enrolled])
    kept = np.flatnonzero(names)[:_TARGETS]

    def error(role: Role) -> float:
        voices, claimed = real[~is_enrolled], speakers[~is_enrolled]
        if role == "synthetic":
            voices, claimed = sets.synthetic_voices, sets.speakers(role)
        tried = np.flatnonzero(np.isin(claimed, names[kept]))
        if len(kept) < 2 or not len(tried):
            raise Undefined("It needs two real speakers, with several clips each.")
        tried = tried[subset(len(tried), _TARGETS)]
        scores = voices[tried] @ unit_length(sums[kept]).T
        is_target = claimed[tried, None] == names[kept]
        return equal_error_rate(scores[is_target], scores[~is_target])

    label = "Speaker verification of named samples: EER"
    return {f"{metric.name}_named": compared(metric, error, sets.samples, label)}


def _membership(metric: Metric, sets: Sets) -> dict[str, Value]:
    """A clip is called a member if the spectrogram of some sample is near its own."""
    from ppds_bench.evaluation.membership import rates
    from ppds_bench.evaluation.membership.guesses import AttackScores

    def pictures(records: Records, most: int | None = None) -> np.ndarray:
        return flat(spectrograms.pictures(records[subset(len(records), most)], sets.schema))

    (known, others), train = sets.held_out, sets.read("train")
    if min(len(known), len(others), len(train)) < _FEWEST:
        raise Undefined("Too few real clips are held out.")
    outside = pictures(others, _TARGETS)
    inside = pictures(train, len(outside))
    candidates = np.vstack([inside, outside])
    outcomes = [
        AttackScores(-nearest(candidates, pictures(released))[0][:, 0], len(inside), seed=0)
        for released in (sets.read("synthetic"), known)
    ]
    budget = (caps.epsilon, caps.delta) if (caps := sets.caps()) else None
    return rates.values(metric, outcomes, budget, samples=sets.samples)


def _measure(
    *attacks: Callable[[Metric, Sets], dict[str, Value]],
) -> Callable[[Metric, Sets], Measured]:
    def measure(metric: Metric, sets: Sets) -> Measured:
        values: dict[str, Value] = {}
        for attack in attacks:
            try:
                values |= attack(metric, sets)
            except Undefined as reason:
                values.setdefault(metric.name, metric.value(None, reason=str(reason)))
        return Measured(values)

    return measure


SPEAKER_VERIFICATION = Metric(
    "Speaker verification: EER",
    "higher",
    "Equal error rate of finding a training voice among the samples",
    "sets",
    _measure(_presence, _named),
    attacks_fit=True,
)
CLIP_MEMBERSHIP = Metric(
    "Clip membership",
    "lower",
    "Tells training clips by their nearest synthetic spectrogram",
    "sets",
    _measure(_membership),
    attacks_fit=True,
)
