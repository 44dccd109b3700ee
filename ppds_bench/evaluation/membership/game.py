"""The membership game: one pool of real records, split at random into four disjoint parts.

The seed deals the training records into members, non-members, the attacker's reference data, and
unrelated records that stand in for the samples as a control. Each of the last three is a third of
what the members leave, and at most `LARGEST_PART`. The test set is not read, so no shift between
the sets can pass for membership.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.evaluation.neighbours import nearest

LEAST_PART = 3
LARGEST_PART = 10_000
"""Enough non-members for a false positive rate of 0.1%."""
_BLENDED = 5


def default_members(pool: int, classes: int) -> int:
    return max(min(pool // 4, LARGEST_PART), classes, LEAST_PART)


def most_members(pool: int) -> int:
    return pool - 3 * LEAST_PART


def flat(records: Records) -> Floats32:
    return records.x.reshape(len(records), -1)


def subsample(records: Records, count: int, seed: int) -> Records:
    """At most `count` of the records, chosen at random."""
    return records[np.random.default_rng(seed).permutation(len(records))[:count]]


@dataclass(frozen=True, eq=False)
class Game:
    members: Records
    """What the attacked generator is fitted to."""
    non_members: Records
    reference: Records
    """The attacker's sample of the population."""
    unrelated: Records
    """Stands in for the synthetic set, to show each number when nothing leaks."""
    seed: int

    @classmethod
    def random_split(cls, pool: Records, members: int, seed: int) -> "Game":
        # A separate stream: the same seed also shuffles the pool for the selection split.
        order = np.random.default_rng([seed, 1]).permutation(len(pool))
        part = min((len(pool) - members) // 3, LARGEST_PART)
        first, second, third = np.split(order[members : members + 3 * part], 3)
        return cls(pool[order[:members]], pool[first], pool[second], pool[third], seed)

    @property
    def targets(self) -> int:
        """How many members are attacked: all of them, unless the non-members are fewer."""
        return min(len(self.members), len(self.non_members))

    @cached_property
    def candidates(self) -> Floats32:
        """The attacked members, then the non-members: the first 2 × `targets` are balanced."""
        return np.concatenate([flat(self.members)[: self.targets], flat(self.non_members)])

    @property
    def balanced(self) -> Floats32:
        return self.candidates[: 2 * self.targets]

    @cached_property
    def reference_loss(self) -> Floats:
        """Each candidate's squared distance to the mean of its nearest reference records.

        That is a generator which blends reference records. It needs no fit, and calibrates better
        than the nearest record alone, whose distance is as noisy as the one that it corrects.
        """
        reference = flat(self.reference)
        _, indices = nearest(self.candidates, reference, min(_BLENDED, len(reference)))
        blend = sum(reference[rows] for rows in indices.T) / indices.shape[1]
        return np.square(self.candidates - blend).sum(axis=1, dtype=np.float64)
