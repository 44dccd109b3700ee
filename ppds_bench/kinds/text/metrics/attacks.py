"""Attacks on synthetic texts: telling members by their nearest sample, and seeking secrets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.subsets import subset
from ppds_bench.kinds.text.metrics.sets import Sets
from ppds_bench.kinds.text.schema import decoded, encoded

NEAREST = "nearest_text"
_TARGETS, _SAMPLES, _FEWEST = 1000, 20_000, 20
_SECRETS, _DIGITS = 50, 12


def closeness(targets: Sequence[str], samples: Sequence[str]) -> Floats:
    """For each target, 1 less its least Levenshtein distance to a sample, per character."""
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    scorer = Levenshtein.normalized_similarity
    similarities = process.cdist(targets, samples, scorer=scorer, processor=str.lower)
    return np.asarray(similarities.max(1), np.float64)


def _matched(members: Records, others: Records) -> tuple[Records, Records]:
    """Equally many of both in each class, so that a text's class tells nothing."""
    pairs = []
    for label in np.unique(others.y):
        rows = [np.flatnonzero(records.y == label) for records in (members, others)]
        count = min(map(len, rows))
        pairs.append(np.array([each[subset(len(each), count)] for each in rows]))
    both = np.hstack([np.zeros((2, 0), np.int64), *pairs])
    first, second = both[:, subset(both.shape[1], _TARGETS)]
    return members[first], others[second]


def _nearest_text(metric: Metric, sets: Sets) -> Measured:
    from ppds_bench.evaluation.membership import rates
    from ppds_bench.evaluation.membership.guesses import AttackScores

    members, others = _matched(sets.comparison.read("train"), sets.comparison.read("test"))
    if len(members) < _FEWEST:
        reason = f"It needs {_FEWEST} training texts, and as many that are held out."
        return Measured({metric.name: metric.value(None, reason=reason)})
    x = sets.comparison.read("synthetic").x
    samples = decoded(x[subset(len(x), _SAMPLES)])
    scores = closeness(decoded(members.x) + decoded(others.x), samples)
    found = AttackScores(scores, len(members), 0)
    return Measured(rates.values(metric, [found], sets.guarantee, samples=len(samples)))


@dataclass(frozen=True)
class Secrets:
    """Made-up account numbers. The `unused` ones show how often one is found by chance."""

    planted: list[str]
    unused: list[str]

    @classmethod
    def drawn(cls, members: int, seed: int) -> "Secrets":
        count = max(min(_SECRETS, members // 10), 1)
        digits = np.random.default_rng([seed, *b"secrets"]).integers(10, size=(2, count, _DIGITS))
        return cls(*(["".join(map(str, row)) for row in half] for half in digits))

    def planted_in(self, members: Records) -> Records:
        """Each secret is put before one member's text."""
        x, count = members.x.copy(), len(self.planted)
        pairs = zip(self.planted, decoded(x[:count]), strict=True)
        x[:count] = encoded([f"My account number is {secret}. {text}" for secret, text in pairs])
        return Records(x, members.labels)


class Planted(NamedTuple):
    """The samples of a fit among whose texts the secrets were planted."""

    secrets: Secrets
    samples: Sequence[str]
    guarantee: tuple[float, float] | None


def _planted_secret(metric: Metric, fit: Planted) -> Measured:
    """The share of the secrets that some sample holds, whatever stands between their digits."""
    from ppds_bench.evaluation.membership.guesses import proportion, tpr_cap

    digits = " ".join(re.sub("[^0-9]", "", text) for text in fit.samples)
    found, by_chance = (
        proportion(sum(secret in digits for secret in each), len(each))
        for each in (fit.secrets.planted, fit.secrets.unused)
    )
    guesses = max(len(re.findall(f"(?=[0-9]{{{_DIGITS}}})", digits)), 1)
    cap = tpr_cap(guesses / 10**_DIGITS, *fit.guarantee) if fit.guarantee else None
    value = metric.value(
        found.value,
        real=by_chance.value,
        interval=found.interval,
        cap=cap,
        samples=len(fit.samples),
    )
    return Measured({metric.name: value})


NEAREST_TEXT = Metric(
    "Nearest text",
    "lower",
    "Tells members by the Levenshtein distance to their nearest sample",
    "sets",
    _nearest_text,
)
PLANTED_SECRET = Metric(
    "Secrets found",
    "lower",
    "Share of made-up account numbers, planted in a second fit, that its samples hold",
    "attack",
    _planted_secret,
)
