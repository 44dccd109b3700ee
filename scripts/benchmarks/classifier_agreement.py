"""`make agreement`: score the fast and the stock classifiers on the same data, over seeds.

It writes results/agreement.json.
Usage: python -m scripts.benchmarks.classifier_agreement [SOURCE:CLASSIFIER ...]
With arguments, it reruns only the entries named.

DP-MERF's samples are from its authors' generator, and DP-CGAN's from the linear one with
`method.black=0`. The stored `dp_cgan:gbm` entry predates the fast backend's limit on a step. The
docs' table marks a gap that exceeds both 1.5 points and the stock backend's range over the seeds.
"""

import importlib
import sys
from typing import Literal

from ppds_bench.core import Records, Schema
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.pipeline.scoring import workers
from ppds_bench.pipeline.scoring.score import job_of
from scripts import common

SOURCES = {
    "real": "method=real",
    "dp_merf": "method=dp_merf eps=1 profile=paper method.bandwidth=0.08",
    "dp_cgan": "method=dp_cgan eps=10 method.generator=linear method.black=0",
    "dp_gmm": "method=dp_gmm eps=10 seed=1",
}
BACKENDS: tuple[Literal["fast", "stock"], ...] = ("fast", "stock")
ROWS, SEEDS = 1000, 3
MORE_SEEDS = {"real:gbm": 12, "dp_merf:gbm": 12, "dp_gmm:gbm": 24}
"""Entries that vary too much from seed to seed for three to tell."""


def accuracies(name: str, train: Records, test: Records, seeds: int) -> dict[str, list[float]]:
    """Backend → accuracy for each seed."""
    jobs = [job_of(name, backend, seed) for backend in BACKENDS for seed in range(seeds)]
    outcomes = dict(
        workers.score(
            jobs,
            train,
            {"test": test},
            evaluator=Evaluator(),
            schema=Schema(classes=tuple("0123456789")),
            device="cpu",
            cores=1,
        )
    )
    return {
        backend: [outcomes[job]["accuracy"]["test"] for job in jobs if job.backend == backend]
        for backend in BACKENDS
    }


def rewritten() -> list[str]:
    """The classifiers that have a fast fit of their own."""
    modules = {name: job_of(name, "fast", 0).target.partition(":")[0] for name in common.FLAT}
    return sorted(
        n for n, path in modules.items() if hasattr(importlib.import_module(path), "fast")
    )


def main(chosen: list[str]) -> None:
    test, table = common.mnist()[1], common.load("agreement")["accuracy"] if chosen else {}
    for entry in chosen or [f"{source}:{name}" for source in SOURCES for name in rewritten()]:
        source, name = entry.split(":")
        train, seeds = common.samples(SOURCES[source])[:ROWS], MORE_SEEDS.get(entry, SEEDS)
        table.setdefault(source, {})[name] = accuracies(name, train, test, seeds)
        print(entry, "done", flush=True)
    common.save("agreement", {"rows": ROWS, "seeds": SEEDS, "accuracy": table})


if __name__ == "__main__":
    main(sys.argv[1:])
