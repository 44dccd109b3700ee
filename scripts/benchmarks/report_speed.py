"""Time `ppds report` over 10,000 records, made by varying one real run that has every metric.

python -m scripts.benchmarks.report_speed STORE/runs/ID

Such a run is made with `metrics=[all]`. This times six mixtures of records, and
`make bench-commands` only the slowest.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ppds_bench.core import Json
from ppds_bench.report.display_names import BUILT_IN, CLASSIFIERS
from ppds_bench.store import checksums
from ppds_bench.store.folder import parse
from ppds_bench.store.formats import RUNS

RECORDS = 10_000
BUDGETS = {"eps10": (10, 1), "eps1": (1, 1), "eps0.2": (0.2, 1), "half": (10, 0.5), None: (3, 1)}
CASES = [(distinct, share) for share in (0, 0.1, 1) for distinct in (False, True)]
"""Whether each record has its own settings, and the share of them that has every metric."""


def fill(store: Path, model: Path, distinct: bool, share: float) -> None:
    """Write the records into `store`, in today's format whatever that of the run `model`."""
    record: Json = dict(parse(RUNS, (model / "record.json").read_bytes(), model)[0])
    draw = random.Random(0)
    settings, every = record["settings"], record["metric_details"]
    pictures = [Path(shutil.copy(path, store)) for path in model.glob("*.png")]
    for i in range(RECORDS):
        key = record["id"] = f"{draw.getrandbits(64):016x}"
        record["method"], record["scenario"] = (
            BUILT_IN[i % len(BUILT_IN)],
            list(BUDGETS)[i // 7 % 5],
        )
        record["dataset"] = ("mnist", "fashion_mnist")[i // 35 % 2]
        settings["eps"], settings["fraction"] = BUDGETS[record["scenario"]]
        settings["seed"] = i // 70
        if distinct:
            settings["method"]["settings"] |= {"clip": draw.random(), "rounds": i % 9}
        details = every if draw.random() < share else {k: every[k] for k in ("is", "frechet")}
        record |= {"metric_details": details, "warnings": []}
        record["metrics"] = {k: v["value"] for k, v in details.items() if v["value"] is not None}
        record["accuracy"] = {name: round(draw.uniform(0.5, 0.9), 4) for name in CLASSIFIERS}
        record["files"] |= {"samples": f"samples/{key}", "generator": f"fits/{key}"}
        (folder := store / "runs" / key).mkdir(parents=True)
        # As long as an indented record, and much quicker to write.
        text = json.dumps(record, separators=(",\n      ", ": "))[:-1] + "\n}\n"
        (folder / "record.json").write_text(checksums.sealed(text))
        for picture in pictures:
            if details is every or picture.name == "samples.png":
                (folder / picture.name).hardlink_to(picture)


def measure(model: Path, distinct: bool, share: float) -> str:
    with tempfile.TemporaryDirectory() as name:
        store, out = Path(name, "store"), Path(name, "out")
        store.mkdir()
        fill(store, model, distinct, share)
        command = ["ppds", "report", "--no-committed", "--store", str(store), "--out", str(out)]
        _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        assert status == 0
        return (
            f"{'distinct settings' if distinct else 'repeats'}, {share:.0%} with every metric: "
            f"{used.ru_utime + used.ru_stime:.1f} CPU s, {used.ru_maxrss / 2**20:.1f} GiB, "
            f"page {(out / 'index.html').stat().st_size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    for case in CASES:
        print(measure(Path(sys.argv[1]), *case), flush=True)
