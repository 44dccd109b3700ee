"""`make bench`: time each fast path against its plain baseline, and write results/bench.json.

Every timing has a fresh process and one thread, and counts CPU seconds. Its peak memory includes
the libraries and the data, and a time of a few seconds is rough. workloads.py has the work.
Usage: python -m scripts.benchmarks.fast_paths [WORK ...] reruns only the works named.
"""

import contextlib
import multiprocessing
import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from scripts import common


def _measure(workload: str, side: str, *arguments: Any) -> dict[str, Any]:
    from scripts.benchmarks import workloads

    timed = getattr(workloads, workload)(side, *arguments)
    started = time.process_time()
    result = timed()
    seconds = time.process_time() - started
    return {
        "seconds": seconds,
        "peak_gb": common.peak_gb(),
        "accuracy": result if isinstance(result, float) else None,
    }


def _hardware(machines: dict[str, str]) -> str:
    """The machine that timed most of the works, and then the exceptions."""
    usual = statistics.mode(machines.values())
    others: dict[str, list[str]] = {}
    for work, machine in machines.items():
        if machine != usual:
            others.setdefault(machine, []).append(f"`{work}`")
    return ". ".join(
        [usual, *(f"For {', '.join(works)}: {name}" for name, works in others.items())]
    )


def main(chosen: list[str]) -> None:
    works: dict[str, tuple[Any, ...]] = {
        "lenet": ("lenets",),
        "dpgan_step": ("dp_sgd", "dpgan"),
        "dp_cgan_step": ("dp_sgd", "dp_cgan"),
        "unet_step": ("unet",),
        "dp_merf": ("merf",),
        "gs_wgan": ("gs_wgan",),
    }
    chosen = chosen or [*works, *common.TIMED]
    if set(chosen) & set(common.TIMED):
        samples = common.samples_file("method=dp_merf eps=1 profile=paper")
        works |= {name: ("classifier", name, samples) for name in common.TIMED}
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    for name in chosen:
        workload, *arguments = works[name]
        rivals = ["hooks", "functorch", "ghost"] if workload == "unet" else ["baseline"]
        sides = [*rivals, "fast"]
        if workload in ("dp_sgd", "unet"):
            sides.append("non_private")
        spawn = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
            timings = {s: pool.submit(_measure, workload, s, *arguments).result() for s in sides}
        timings["baseline"] = min((timings[side] for side in rivals), key=lambda t: t["seconds"])
        print(name, {side: round(timing["seconds"], 2) for side, timing in timings.items()})
        stored: dict[str, Any] = {"machines": {}, "works": {}}
        with contextlib.suppress(FileNotFoundError):
            stored = common.load("bench")
        machines = stored["machines"] | {name: common.hardware()}
        record = {"machines": machines, "works": stored["works"] | {name: timings}}
        common.save("bench", {"hardware": _hardware(machines), **record})


if __name__ == "__main__":
    main(sys.argv[1:])
