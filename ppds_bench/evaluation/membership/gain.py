"""Privacy gain: how much less an attack learns from the samples than from the real records.

The attack has up to 1,000 training records and as many held-out ones. Its distance is the kind's:
Gower's for tables, Levenshtein's for text, and Euclid's on pixels, spectrograms, genotypes or
linked people's summaries. `privacy_gain_advantage` is its advantage on the samples. For real
against real, some held-out records are the release.
"""

from typing import TYPE_CHECKING

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Comparison
from ppds_bench.evaluation.membership.game import subsample

if TYPE_CHECKING:  # It imports scikit-learn.
    from ppds_bench.evaluation.membership.guesses import Estimate

_TARGETS, _FEWEST = 1000, 10
"""On each side of the attack."""


def _advantage(
    comparison: Comparison, members: Records, others: Records, released: Records
) -> "Estimate":
    """Of the attack that takes the half of its targets nearest to a released record for members."""
    from ppds_bench.evaluation.membership.guesses import AttackScores, Estimate, proportion

    count = min(len(members), len(others))
    sides = [
        comparison.closest_distances(side[:count], released, comparison.schema)
        for side in (members, others)
    ]
    accuracy = AttackScores(-np.concatenate(sides), count, 0).accuracy().value
    low, high = proportion(round(accuracy * count), count).interval or (0, 1)
    return Estimate(2 * accuracy - 1, (2 * low - 1, 2 * high - 1))


def _measure(metric: Metric, comparison: Comparison) -> Measured:
    fitted, samples = comparison.fitted(), comparison.read("synthetic")
    members = subsample(fitted, _TARGETS, 0)
    others = subsample(comparison.read("test"), _TARGETS + len(samples), 0)
    if min(len(members), len(others) // 2) < _FEWEST:
        reason = f"It needs {_FEWEST} training records and {2 * _FEWEST} held-out ones."
        return Measured({metric.name: metric.value(None, reason=reason)})
    on_real, on_samples = (_advantage(comparison, members, others, r) for r in (fitted, samples))
    # For the reference value, some held-out records are targets and the rest are the release.
    half = min(len(others) // 2, _TARGETS)
    on_held_out = _advantage(comparison, members, others[:half], others[half:]).value
    (low, high), caps = on_samples.interval or (-1, 1), comparison.caps()
    gain = metric.value(
        on_real.value - on_samples.value,
        real=on_real.value - on_held_out,
        interval=(on_real.value - high, on_real.value - low),
        samples=len(samples),
        parts={"on_real": on_real.value, "targets": min(len(members), len(others))},
    )
    advantage = metric.value(
        on_samples.value,
        "Closest record: advantage on the samples",
        better="lower",
        real=on_held_out,
        interval=on_samples.interval,
        cap=caps.advantage() if caps else None,
        samples=len(samples),
    )
    return Measured({metric.name: gain, f"{metric.name}_advantage": advantage})


PRIVACY_GAIN = Metric(
    "Privacy gain",
    "higher",
    "A membership attack's advantage on the real records, less that on the samples",
    "records",
    _measure,
    attacks_fit=True,
)
