"""`make results`: run the documented cells with the `ppds` command, and keep their records.

Each record gains the command's wall time and the peak memory of all its processes together.
Usage: python -m scripts.measure [PATTERN ...] runs the cells whose names match.
"""

import contextlib
import fnmatch
import json
import subprocess
import sys
import tempfile
import time
from typing import Any

import psutil

from ppds_bench.store.formats import RUNS
from scripts import common
from scripts.common import DATASETS

GMM_EPSILONS = (0.2, 1, 10)
GMM_SEEDS = (1, 2, 3)
"""Its settings were tuned with seed 0."""
AUGMENTS = ("none", "warp")
DPGAN_EPSILONS = ("inf", "1000", "10")
"""Neither clipping nor noise, clipping with little noise, and both."""
DPGAN_SEEDS = (1, 2)

CELLS = {
    "dpgen_control-mnist": "method=dpgen_control dataset=mnist eps=10 "
    "classifiers=[cnn,mlp,lda] --jobs 1",
    "dp_gmm-digits": "method=dp_gmm dataset=digits eps=10 --jobs 1",
    **{
        f"gmm/{dataset}-{eps}-{augment}-{seed}": f"method=dp_gmm dataset={dataset} eps={eps} "
        f"augment={augment} seed={seed} classifiers=[cnn] evaluation.cnn_rates=[0.02] --jobs 1"
        for seed in GMM_SEEDS
        for dataset in DATASETS
        for eps in GMM_EPSILONS
        for augment in AUGMENTS
    },
    **{
        f"dpgan/{eps}-{seed}": f"method=dpgan dataset=fashion_mnist eps={eps} seed={seed} "
        "method.generator=linear classifiers=[cnn] evaluation.cnn_rates=[0.02] --jobs 1"
        for seed in DPGAN_SEEDS
        for eps in DPGAN_EPSILONS
    },
}


def measured(arguments: str) -> dict[str, Any]:
    """Run `ppds run`. Pages that processes share count once toward the peak."""
    command = [sys.executable, "-m", "ppds_bench", "run", *arguments.split(), "--json"]
    started, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                sizes = [p.memory_full_info() for p in (process, *process.children(recursive=True))]
                peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))
            time.sleep(0.5)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        key = json.load(output)["id"]
    facts = {"wall_seconds": time.monotonic() - started, "peak_gb": peak / 1e9}
    return {"command": f"ppds run {arguments}", **facts, "run": common.STORE.read(RUNS, key)}


def main(patterns: list[str]) -> None:
    hardware = common.hardware()
    for pattern in patterns or ["*"]:
        for name in fnmatch.filter(CELLS, pattern):
            record = measured(CELLS[name])
            common.save(f"runs/{name}", {"hardware": hardware, **record})
            print(f"{name}: {record['wall_seconds']:.0f} s", record["run"]["cnn"], flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
