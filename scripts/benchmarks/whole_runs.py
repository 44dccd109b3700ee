"""`make results`: run the documented cells with the `ppds` command, and keep their records.

Each record gains the command's wall time and the peak memory of all its processes together.
Usage: python -m scripts.benchmarks.whole_runs [PATTERN ...] runs the cells whose names match.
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

CELLS = {
    "dpgen_control-mnist": "method=dpgen_control dataset=mnist eps=10 "
    "classifiers=[cnn,mlp,lda] --jobs 1",
    "dp_gmm-digits": "method=dp_gmm dataset=digits eps=10 --jobs 1",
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
