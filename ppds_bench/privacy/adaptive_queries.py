"""What the questions about a table's rows and about any records share: their noise and charge."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ppds_bench.core import PrivacyError
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.privacy.ledger import Ledger, laplace_epsilon


class ScoreBounds:
    """The least and the most that one record may add to a candidate's score.

    Taking the same amount from every score changes no selection. So a part is counted from the
    middle of the bounds, and the sensitivity is half their distance.
    """

    def __init__(self, bounds: tuple[float, float]) -> None:
        low, high = map(float, bounds)
        self._middle, self.sensitivity = low / 2 + high / 2, high / 2 - low / 2
        if not 0 < self.sensitivity < math.inf:
            raise PrivacyError("A score's bounds must be finite, with the lower one first.")

    def clipped(self, parts: Floats) -> Floats:
        """The parts within the bounds, less their middle. NaN counts as that middle."""
        return np.nan_to_num(parts - self._middle).clip(-self.sensitivity, self.sensitivity)


class AdaptiveQueries:
    """Questions that each take a `share` of the μ² of one release, whose mechanism is `adaptive`.

    A share may depend on earlier answers.
    """

    def __init__(self, ledger: Ledger, name: str) -> None:
        self._ledger, self._release = ledger, ledger.planned(name, "adaptive")

    def deviation(self, share: float) -> float:
        """That of the Gaussian noise on each count of a vote at this share."""
        return self._ledger.budget.multipliers[self._release.name] / math.sqrt(share)

    def laplace_scale(self, share: float) -> float:
        """That of the noise on each Laplace count at this share: one over the counts' pure ε.

        With a sensitivity of 1 in the L1 norm, a scale of 1/ε₀ gives pure ε₀-DP. The worst such
        mechanism is randomised response, which costs μ = 2Φ⁻¹(1 / (1 + e^(−ε₀))). ppds takes the ε₀
        at which that is the question's share. So a fit at ε = 1 and δ = 10⁻⁵ pays for one count
        with a scale of 4.7, where pure ε = 1 would allow a scale of 1.

        The noised counts are rounded to a grid of a sixteenth of the scale, and the sampler's tails
        end at 36 scales.
        """
        deviation = self.deviation(share)
        return 1 / laplace_epsilon(1 / deviation) if deviation else 0.0

    def _with_laplace_noise(self, counts: Floats, share: float) -> Floats:
        """One unit must move the counts by at most 1 in the L1 norm."""
        return self._ledger.release(self._release, counts, 1.0, share=share, laplace=True)

    def _winner(self, scores: Floats, offsets: ArrayLike, bounds: ScoreBounds, share: float) -> int:
        """Each score must be a sum of `bounds.clipped` parts, of which a unit's weigh 1 at most."""
        offsets = np.array(offsets, np.float64)
        if not len(scores) or offsets.shape not in ((), scores.shape):
            raise PrivacyError("A selection needs candidates, and one offset for each or none.")
        if not np.isfinite(offsets).all():
            raise PrivacyError("A selection's offsets must be finite.")
        # Huge offsets would round the scores to steps that are wider than the sensitivity.
        scores = scores + (offsets - offsets.max())
        marks = self._ledger.release(
            self._release, scores, bounds.sensitivity, share=share, select=True
        )
        return int(marks.argmax())


def numbered(person: Ints | None) -> Ints | None:
    """Each record's person, counted from 0."""
    return None if person is None else np.unique(person, return_inverse=True)[1]


def shared_weights(person: Ints | None, records: int, records_per_person: int) -> Floats:
    """Each record's weight. A person's add up to 1, or to less if they have fewer records."""
    if person is None:
        return np.ones(records)
    return 1 / np.maximum(np.bincount(person)[person], records_per_person)
