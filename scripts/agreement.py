"""`make agreement`: score the fast and the stock classifiers on the same data, over seeds.

Usage: python -m scripts.agreement [ROWS [SEEDS]]. It writes results/agreement.json.
"""

import sys
from typing import Literal

from ppds_bench.core import Records
from ppds_bench.evaluation import fast
from ppds_bench.runner import score
from scripts import common

SOURCES = {
    "real": "method=real",
    "dp_merf": "method=dp_merf eps=1",
    "dp_cgan": "method=dp_cgan eps=10",
    "dp_gmm": "method=dp_gmm eps=10 seed=1",
}
BACKENDS: tuple[Literal["fast", "stock"], ...] = ("fast", "stock")


def accuracies(train: Records, test: Records, seeds: int) -> dict[str, dict[str, list[float]]]:
    """Classifier → backend → accuracy for each seed. For the models whose backends differ."""
    jobs = [score.Job(n, b, seed) for n in fast.MODELS for b in BACKENDS for seed in range(seeds)]
    outcomes = dict(score.score(jobs, train, {"test": test}, n_classes=10, device="cpu", cores=1))
    table: dict[str, dict[str, list[float]]] = {}
    for job in jobs:
        row = table.setdefault(job.classifier, {}).setdefault(job.backend, [])
        row.append(outcomes[job]["accuracy"]["test"])
    return table


def main(rows: int = 1000, seeds: int = 3) -> None:
    test, table = common.mnist()[1], {}
    for name, overrides in SOURCES.items():
        table[name] = accuracies(common.samples(overrides)[:rows], test, seeds)
        print(name, "done", flush=True)
    common.save("agreement", {"rows": rows, "seeds": seeds, "accuracy": table})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
