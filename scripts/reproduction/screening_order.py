"""`make screening`: do a sweep's settings keep their order when all the samples screen them?

It adds the named cells to results/screening.json. The committed sweeps have the other side.
Usage: python -m scripts.reproduction.screening_order PATTERN ...
"""

import contextlib
import sys
from dataclasses import replace

from ppds_bench.config import compose_run
from ppds_bench.config.sweep import compose_sweep
from ppds_bench.core import JobError
from ppds_bench.core.sok import SCREENING
from ppds_bench.pipeline.paths import Paths
from ppds_bench.sweep.plan import SweepPlan
from scripts import common
from scripts.reproduction import reproduce


def means(name: str) -> list[float | None]:
    """Each setting's screening mean."""
    [search] = compose_sweep(reproduce.CELLS[name][1:], compose_run).searches
    search = replace(search, protocol=replace(search.protocol, screening_samples=None))
    for kinds in (("fit",), SCREENING):
        for step in SweepPlan(search, common.STORE, Paths(common.DATA_DIR), {}).steps:
            wanted = step.kind in kinds and step.name.startswith("setting") and step.task
            if wanted and (failure := wanted()):
                raise JobError(failure.log)
    plan = SweepPlan(search, common.STORE, Paths(common.DATA_DIR), {})
    return [scores.screening_mean for scores in plan.scores]


def main(patterns: list[str]) -> None:
    common.STORE.create()
    for name in reproduce.matching(patterns):
        if reproduce.CELLS[name][0] == "sweep":
            found = {name: means(name)}
            with contextlib.suppress(FileNotFoundError):
                found = common.load("screening")["means"] | found
            common.save("screening", {"means": found})


if __name__ == "__main__":
    main(sys.argv[1:])
