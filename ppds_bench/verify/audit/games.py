"""The games of an audit. Their shares of `beta` add up to one, and are fixed before the play."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import joblib
import numpy as np

from ppds_bench.core import Json
from ppds_bench.core.progress import Progress
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.plan import Budget
from ppds_bench.verify.audit import bounds, probes, shadow, trials
from ppds_bench.verify.audit.bounds import Floats
from ppds_bench.verify.audit.miniature import Miniature, undisturbed

Trial = Callable[[Miniature], Callable[[int, int], list[float]]]
"""Makes the function from a world and a secret seed to one run's statistics."""

LONE_RUNS = 24_000
"""For a fit with one question. At ε = 1 its bound is then 0.7 with three deviations to spare."""
MOST_USES = 20_000
_MOST_WORKERS = 8
_COVERS = {
    "releases": "the noised answers to the method's own questions",
    "mechanisms": "the plan's mechanisms, under the worst questions",
    "canaries": "the full-size plan's sampling and noise, in one run",
    "generator": "whatever reaches the generator without a mechanism",
    "images": "sampled images, without their labels",
    "labels": "sampled labels, without their images",
}


def is_gaussian(budget: Budget) -> bool:
    """Whether the claim is that of one Gaussian mechanism."""
    releases = budget.plan.releases
    return budget.guarantee == "dp" and bool(releases) and all(r.rate == 1 for r in releases)


@dataclass(frozen=True)
class Referee:
    miniature: Miniature
    runs: int | None
    """Counted runs in each world, or None for each game's own number."""
    beta: float
    seed: int
    cores: int
    progress: Progress

    def white_box(self, full: Budget) -> list[Json]:
        return [
            self.releases(1 / 2),
            self.mechanisms(1 / 6),
            self.canaries(full, 1 / 6),
            self.generator(1 / 6),
        ]

    def black_box(self) -> list[Json]:
        runs = self.runs or 70
        held = shadow.held_out(runs)
        features = self._play("samples", trials.BlackBox, runs + 2 * held)
        labels, images = np.split(features, [self.miniature.schema.n_classes], axis=2)
        played = []
        for name, part in (("images", images), ("labels", labels)):
            names = ["random forest", *["one summary"] * part.shape[2]]
            played.append(self._attack(name, shadow.with_forest(part, held), runs, 1 / 2, names))
        return played

    def releases(self, share: float) -> Json:
        # A lone question is cheap, as the attacker works out its exact answers only once.
        calls = self.miniature.calls
        runs = self.runs or (LONE_RUNS if calls == 1 else int(np.clip(2400 // calls, 50, 400)))
        statistics = self._play("releases", trials.Releases, runs + 2 * shadow.held_out(runs))
        return self._attack("releases", statistics, runs, share, trials.Releases.STATISTICS)

    def mechanisms(self, share: float) -> Json:
        runs = self.runs or int(np.clip(12_000 // self.miniature.calls, 50, 2500))
        statistics = self._play("mechanisms", probes.Mechanisms, runs + 2 * shadow.held_out(runs))
        return self._attack("mechanisms", statistics, runs, share, ["likelihood ratio"])

    def generator(self, share: float) -> Json:
        """A leak here is found every time, so few runs do, and there is no attack to choose."""
        runs = min(self.runs or 50, 50)
        without, within = self._play("generator", trials.Replay, runs).sum((1, 2))
        return self._count("generator", "replay", (int(without), runs - int(within)), runs, share)

    def canaries(self, full: Budget, share: float) -> Json:
        releases = tuple(replace(r, uses=min(r.uses, MOST_USES)) for r in full.plan.releases)
        budget = calibrate(replace(full.plan, releases=releases), full.epsilon, full.delta)
        # Canaries cost little in a few sums. Elsewhere each one widens every step.
        cheap = all(r.mechanism == "sum" and r.uses <= 100 for r in releases)
        count, each_way = (20_000, 500) if cheap else (1000, 100)
        random = self._random("canaries")
        included = random.random(count) < 0.5
        scores = probes.scores(budget, included, int(random.integers(2**63)))
        ranked = included[np.argsort(scores, kind="stable")]
        right = int((~ranked[:each_way]).sum() + ranked[-each_way:].sum())
        gaussian, guesses, beta = is_gaussian(budget), 2 * each_way, self.beta * share
        bound = bounds.one_run_gaussian if gaussian else bounds.one_run
        return {
            "name": "canaries",
            "covers": _COVERS["canaries"],
            "bound": "one run, Gaussian" if gaussian else "one run",
            "beta": beta,
            "attack": "sum of the canary's coordinate",
            "canaries": count,
            "guesses": guesses,
            "right": right,
            "uses": {r.name: r.uses for r in releases},
            "epsilon_lower": bound(count, guesses, right, budget.delta, beta),
            "epsilon_ceiling": bound(count, guesses, guesses, budget.delta, beta),
        }

    def _random(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *name.encode()])

    def _play(self, name: str, trial: Trial, total: int) -> Floats:
        """Statistics by world and run. Each run has its own seed, whichever process takes it."""
        secrets = self._random(name).integers(2**63, size=(total, 2))
        parts = np.array_split(secrets, min(math.ceil(total / 10), 50))
        pool = joblib.Parallel(min(self.cores, _MOST_WORKERS), return_as="generator")
        played: list[Floats] = []
        with self.progress.task(name, 2 * total) as advance:
            for part in pool(joblib.delayed(_repeat)(trial, self.miniature, p) for p in parts):
                played.append(part)
                advance(2 * sum(map(len, played)))
        return np.concatenate(played).swapaxes(0, 1)

    def _attack(
        self, name: str, statistics: Floats, runs: int, share: float, names: Sequence[str]
    ) -> Json:
        gaussian = is_gaussian(self.miniature.budget)
        outcome = shadow.distinguish(statistics, shadow.held_out(runs), self.beta * share, gaussian)
        attack = "LiRA on " * outcome.calibrated + names[outcome.statistic]
        errors = outcome.false_positives, outcome.false_negatives
        return self._count(name, attack, errors, runs, share)

    def _count(
        self, name: str, attack: str, errors: tuple[int, int], runs: int, share: float
    ) -> Json:
        budget, beta = self.miniature.budget, self.beta * share
        gaussian = is_gaussian(budget)
        bound = bounds.many_runs_gaussian if gaussian else bounds.many_runs
        return {
            "name": name,
            "covers": _COVERS[name],
            "bound": "many runs, Gaussian" if gaussian else "many runs",
            "beta": beta,
            "attack": attack,
            "runs": runs,
            "false_positives": errors[0],
            "false_negatives": errors[1],
            "epsilon_lower": bound(*errors, runs, budget.delta, beta),
            "epsilon_ceiling": bound(0, 0, runs, budget.delta, beta),
        }


def _repeat(trial: Trial, miniature: Miniature, secrets: np.ndarray) -> Floats:
    with undisturbed():
        run = trial(miniature)
        return np.array([[run(*pair) for pair in enumerate(row)] for row in secrets.tolist()])
