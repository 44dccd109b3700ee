"""`make scaling`: time and memory at ten times the size. It writes results/scaling.json."""

import functools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ppds_bench.config import compose_run
from ppds_bench.core import Records, Schema
from ppds_bench.core.progress import Progress
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.pipeline import fit
from ppds_bench.pipeline.scoring import workers
from ppds_bench.pipeline.scoring.score import job_of
from ppds_bench.privacy.accounting import calibrate
from scripts import common
from scripts.benchmarks import whole_runs

SIZES = (60_000, 600_000)
SCREENING = ("lda", "logistic_reg", "mlp")
GMM = "method=dp_gmm dataset=mnist eps=10 tuned=false"
SAMPLER = "method=dp_merf eps=1"


def fit_gmm(size: int) -> dict[str, Any]:
    """Fit MNIST repeated to `size` records, with the sizes that 60,000 records get."""
    config, train = compose_run(GMM.split()), common.mnist()[0]
    method, schema = config.method.build(), replace(config.schema, size=size)
    method = replace(method, **vars(method.sizes(config.schema, config.eps)))
    rows = np.arange(size) % len(train)
    records, started = Records(train.x[rows], train.y[rows]), time.process_time()
    budget = calibrate(method.plan(schema, config.eps), config.eps, config.delta)
    torch.set_num_threads(1)
    cpu = torch.device("cpu")
    fit.fit(method, records, schema, budget, seed=0, secret_seed=0, device=cpu, progress=Progress())
    return {"seconds": time.process_time() - started, "peak_gb": common.peak_gb()}


def screen(size: int, name: str) -> dict[str, Any]:
    train = common.samples(f"{SAMPLER} samples={size + 1}")[:size]
    job, test = job_of(name, "fast", 0), {"test": common.mnist()[1]}
    started = time.process_time()
    ((_, outcome),) = workers.score(
        [job],
        train,
        test,
        evaluator=Evaluator(),
        schema=Schema(classes=tuple("0123456789")),
        device="cpu",
        cores=1,
    )
    seconds = time.process_time() - started
    return {"seconds": seconds, "peak_gb": common.peak_gb(), "accuracy": outcome["accuracy"]}


def sample(size: int) -> dict[str, Any]:
    """One image more than `size`, so that the samples of another run are not reused."""
    run = whole_runs.measured(f"{SAMPLER} samples={size + 1} classifiers=[] --jobs 1")
    return {"seconds": run["run"]["seconds"]["sample"], "peak_gb": run["peak_gb"]}


def main() -> None:
    common.samples_file(f"{SAMPLER} samples=10")  # The fit's memory is not the sampler's.
    works: dict[str, Any] = {"fit": fit_gmm, "sample": sample}
    works |= {name: functools.partial(screen, name=name) for name in SCREENING}
    table, hardware = {}, common.hardware()
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for name, work in works.items():
            table[name] = dict(zip(SIZES, pool.map(work, SIZES), strict=True))
            print(name, table[name], flush=True)
            common.save("scaling", {"hardware": hardware, "works": table})


if __name__ == "__main__":
    main()
