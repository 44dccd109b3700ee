"""Run the pieces that have not yet passed under this code, and keep a record of each.

Usage: python -m scripts.gpu [--device cpu] [--minutes M] [--out FOLDER] [PATTERN ...]
It needs no dataset and no network. It exits with 1 if a piece fails, and 3 if some are left.
"""

import argparse
import fnmatch
import functools
import json
import math
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import torch

from ppds_bench.core import Json, UsageError, devices, published, registry
from ppds_bench.core.keys import code_digest
from ppds_bench.store.files import to_json
from ppds_bench.store.libraries import versions
from scripts.benchmarks import authors_cost
from scripts.gpu import fits, mechanisms

FORMAT = 1
RECORDS = Path(__file__).resolve().parents[2] / "results" / "gpu"
Piece = Callable[[torch.device], Json]
"""It returns what it measured, or raises."""


def pieces() -> dict[str, Piece]:
    """In their order. The methods that no CPU can train at their authors' size come first."""
    timed = dict.fromkeys([*authors_cost.METHODS, *published.methods(), "dpdm"])
    paces: dict[str, Piece] = {
        f"pace-{name}": functools.partial(fits.timed, name) for name in timed
    }
    found = {f"pace-{name}": paces[f"pace-{name}"] for name in authors_cost.METHODS}
    found |= {"mechanisms": mechanisms.agree, "audit": mechanisms.audit}
    for name in registry.groups("method")["images"]:
        if not fits.method_of(name, "smoke").cpu_only:
            found[f"method-{name}"] = functools.partial(fits.agree, name)
    found["method-dpdm"] = functools.partial(fits.agree, "dpdm")
    found |= {"kill": fits.killed, "cnn": fits.classifier}
    return found | paces


def run(todo: dict[str, Piece], device: torch.device, out: Path, minutes: float) -> int:
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    setup = {"format": FORMAT, "hardware": hardware, "code": code_digest()}
    paths = {name: out / f"{name}.json" for name in todo}
    stored = {name: json.loads(path.read_bytes()) for name, path in paths.items() if path.exists()}
    passed = {name: r["passed"] for name, r in stored.items() if r.items() >= setup.items()}
    out.mkdir(parents=True, exist_ok=True)
    deadline, failed = time.monotonic() + 60 * minutes, False
    # An error on a GPU can fail all that follows it, so those that failed before go last.
    for name in sorted((n for n in todo if not passed.get(n)), key=passed.__contains__):
        started = time.monotonic()
        if started > deadline:
            print("Some pieces are left. Run it again to go on.")
            return 1 if failed else 3
        try:
            result = {"passed": True, "measured": todo[name](device)}
        except Exception as error:
            traceback.print_exc()
            result, failed = {"passed": False, "error": f"{type(error).__name__}: {error}"}, True
        result |= {"seconds": time.monotonic() - started, "versions": versions("torch")}
        paths[name].write_text(to_json(setup | result), encoding="utf-8")
        print(
            name, "passed" if result["passed"] else "FAILED", result.get("measured", ""), flush=True
        )
    return int(failed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument(
        "--minutes", type=float, default=math.inf, help="Start no piece after this."
    )
    parser.add_argument("--out", type=Path, default=RECORDS)
    options = parser.parse_args()
    if options.device == "cpu" and options.out == RECORDS:
        parser.error("A run on the CPU is no record of a GPU. Name another folder with --out.")
    try:
        device = devices.resolve(options.device)
    except UsageError:
        parser.error("PyTorch finds no CUDA device. `make gpu-check-cpu` tries the checks without.")
    wanted = [functools.partial(fnmatch.fnmatch, pat=pattern) for pattern in options.patterns]
    todo = {name: piece for name, piece in pieces().items() if any(fit(name) for fit in wanted)}
    if not todo:
        parser.error(f"No piece has such a name: {', '.join(pieces())}.")
    return run(todo, device, options.out, options.minutes)


if __name__ == "__main__":
    sys.exit(main())
