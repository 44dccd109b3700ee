"""The games of an audit. Their shares of `beta` add up to one, and are fixed before the play."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import joblib
import numpy as np

from ppds_bench.audit import game_results, plans, probes, shadow, trials
from ppds_bench.audit.short_fits import ShortFit, isolated_torch_state
from ppds_bench.core import Json
from ppds_bench.core.arrays import Floats
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline.scoring.workers import expect_restarts
from ppds_bench.privacy.accounting import gaussian_mu
from ppds_bench.privacy.plan import Budget

Trial = Callable[[int, int], list[float]]
"""Takes a world and a secret seed, and returns the statistics of one fit."""

SHARP_RUNS = 24_000
"""By default. At ε = 1 the bound on a Gaussian release then passes 0.8, by two deviations."""
_RUNS_AT_UNIT_MU = 1750
"""The runs that bound μ to a given share of itself go with 1 / μ²."""
_MOST_WORKERS = 8
_COVERS = {
    "releases": "the noised answers to the method's own questions",
    "mechanisms": "the plan's mechanisms, under the worst questions",
    "sampling": "the sampling and its accounting, in a short plan",
    "canaries": "the full-size plan's sampling and noise, in one run",
    "generator": "whatever reaches the generator without a mechanism",
}


@dataclass(frozen=True)
class GameRunner:
    """Plays the games of an audit on a shrunk fit, and bounds ε from each."""

    miniature: ShortFit
    runs: int | None
    """Counted runs in each world, or None for each game's default."""
    beta: float
    seed: int
    cores: int
    progress: Progress

    def white_box(self, full: Budget) -> list[Json]:
        sampled = plans.is_sampled(full)
        share = 1 / 8 if sampled else 1 / 6
        played = [self.releases(share), self.mechanisms(full, 1 / 2)]
        if sampled:
            played.append(self.sampling(full, share))
        return [*played, self.canaries(full, share), self.generator(share)]

    def black_box(self, records: str) -> list[Json]:
        """`records` is what the kind of data calls them."""
        runs = self.runs or 70
        held = shadow.shadow_run_count(runs)
        trial = partial(trials.BlackBox, self.miniature)
        features = self._play("samples", trial, runs + 2 * held)
        labels, values = np.split(features, [self.miniature.schema.n_classes], axis=2)
        parts = {records: (values, f"sampled {records}")}
        if labels.size:
            parts[records] = values, f"sampled {records}, without their labels"
            parts["labels"] = labels, f"sampled labels, without their {records}"
        played, budget = [], self.miniature.budget
        for name, (part, covers) in parts.items():
            names = ["random forest", *["one summary"] * part.shape[2]]
            statistics = shadow.with_forest(part, held)
            game = self._attack(name, budget, statistics, runs, 1 / len(parts), names)
            played.append(game | {"covers": covers})
        return played

    def releases(self, share: float) -> Json:
        """Attack the noised answers to the method's queries."""
        # A lone question is cheap, as the attacker works out its exact answers only once.
        budget, calls = self.miniature.budget, self.miniature.calls
        runs = self.runs or (_sharp(budget) if calls == 1 else int(np.clip(2400 // calls, 50, 400)))
        trial = partial(trials.ReleaseAttack, self.miniature)
        statistics = self._play("releases", trial, runs + 2 * shadow.shadow_run_count(runs))
        names = trials.ReleaseAttack.STATISTICS
        return self._attack("releases", budget, statistics, runs, share, names, even=True)

    def mechanisms(self, full: Budget, share: float) -> Json:
        budget = plans.for_mechanisms(full)
        runs = self.runs or min(_sharp(budget), max(10 * SHARP_RUNS // plans.calls(budget), 50))
        return self._probe("mechanisms", budget, runs, share)

    def sampling(self, full: Budget, share: float) -> Json:
        budget = plans.for_sampling(full)
        runs = self.runs or int(np.clip(12_800 // plans.calls(budget), 50, 1000))
        return self._probe("sampling", budget, runs, share)

    def generator(self, share: float) -> Json:
        """Replay a fit's noised answers on other records, to find leaks around the mechanisms.

        A leak here is found every time, so few runs do, and there is no attack to choose.
        """
        runs, trial = min(self.runs or 50, 50), partial(trials.Replay, self.miniature)
        without, within = self._play("generator", trial, runs).sum((1, 2))
        errors = int(without), runs - int(within)
        counted = game_results.many_runs(self.miniature.budget, errors, runs, self.beta * share)
        return _game("generator", "replay", self.miniature.budget) | counted

    def canaries(self, full: Budget, share: float) -> Json:
        """Guess which of many canaries one run of the full-size plan included."""
        budget = plans.for_canaries(full)
        # Canaries cost little in a few sums. Elsewhere each one widens every step.
        cheap = all(r.mechanism == "sum" and r.uses <= 100 for r in budget.plan.releases)
        count, each_way = (20_000, 500) if cheap else (1000, 100)
        random = self._random("canaries")
        included = random.random(count) < 0.5
        scores = probes.scores(budget, included, int(random.integers(2**63)))
        ranked = included[np.argsort(scores, kind="stable")]
        right = int((~ranked[:each_way]).sum() + ranked[-each_way:].sum())
        counted = game_results.one_run(budget, count, 2 * each_way, right, self.beta * share)
        return _game("canaries", "likelihood ratio", budget) | counted

    def _probe(self, name: str, budget: Budget, runs: int, share: float) -> Json:
        total = runs + 2 * shadow.shadow_run_count(runs)
        statistics = self._play(name, lambda: partial(probes.single_canary_run, budget), total)
        return self._attack(name, budget, statistics, runs, share, ["likelihood ratio"], even=True)

    def _random(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *name.encode()])

    def _play(self, name: str, trial: Callable[[], Trial], total: int) -> Floats:
        """Statistics by world and run. Each run has its own seed, whichever process takes it."""
        secrets = self._random(name).integers(2**63, size=(total, 2))
        parts = np.array_split(secrets, min(math.ceil(total / 10), 50))
        expect_restarts()
        pool = joblib.Parallel(min(self.cores, _MOST_WORKERS), return_as="generator")
        played: list[Floats] = []
        with self.progress.task(name, 2 * total) as advance:
            for part in pool(joblib.delayed(_repeat)(trial, p) for p in parts):
                played.append(part)
                advance(2 * sum(map(len, played)))
        return np.concatenate(played).swapaxes(0, 1)

    def _attack(
        self,
        name: str,
        budget: Budget,
        statistics: Floats,
        runs: int,
        share: float,
        names: Sequence[str],
        even: bool = False,
    ) -> Json:
        # A sampled plan's curve is near enough to a Gaussian one for choosing an attack.
        beta, gaussian = self.beta * share, plans.is_gaussian(budget) or plans.is_sampled(budget)
        best = shadow.distinguish(statistics, shadow.shadow_run_count(runs), beta, gaussian, even)
        errors = best.false_positives, best.false_negatives
        attack = f"LiRA on {names[best.statistic]}" if best.calibrated else names[best.statistic]
        game = _game(name, attack, budget)
        return game | game_results.many_runs(budget, errors, runs, beta, best.pooled)


def _sharp(budget: Budget) -> int:
    """The number of runs that brings a Gaussian release's bound near its claim."""
    mu = gaussian_mu(budget.epsilon, budget.delta)
    return int(np.clip(_RUNS_AT_UNIT_MU / mu**2, 1000, SHARP_RUNS))


def _game(name: str, attack: str, budget: Budget) -> Json:
    return {
        "name": name,
        "covers": _COVERS.get(name),
        "attack": attack,
        "uses": {release.name: release.uses for release in budget.plan.releases},
        "rates": {release.name: release.rate for release in budget.plan.releases},
    }


def _repeat(trial: Callable[[], Trial], secrets: np.ndarray) -> Floats:
    with isolated_torch_state():
        run = trial()
        return np.array([[run(0, without), run(1, within)] for without, within in secrets.tolist()])
