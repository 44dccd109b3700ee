"""What the measuring scripts share."""

import json
import os
import platform
import resource
import sys
from pathlib import Path
from typing import Any

import cpuinfo
import joblib
import psutil

from ppds_bench.config import compose_run
from ppds_bench.core import Records, registry
from ppds_bench.core.sok import CNN
from ppds_bench.data import datasets
from ppds_bench.pipeline import commands
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store.files import read_samples, to_json
from ppds_bench.store.folder import Store

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "results"
METHODS = tuple(registry.groups("method")["all"])
DATASETS = tuple(registry.groups("dataset")["all"])
TIMED = tuple(name for name in registry.groups("scorer")["all"] if name not in (CNN, "xgboost"))
"""Those that `make bench` times together. XGBoost is slow, and the same under both backends."""
FLAT = tuple(name for name in registry.groups("scorer")["all"] if name != CNN)
"""The twelve classifiers that work on flattened pixels."""
STORE = Store(Path(os.environ.get("PPDS_STORE", "ppds-store")))
DATA_DIR = Path(os.environ["PPDS_DATA_DIR"]) if os.environ.get("PPDS_DATA_DIR") else None


def hardware() -> str:
    cpu = cpuinfo.get_cpu_info()
    vectors = next((name for name in ("avx512f", "avx2") if name in cpu.get("flags", ())), "")
    memory = psutil.virtual_memory().total / 2**30
    parts = [cpu.get("brand_raw", platform.machine()), vectors.upper()]
    return ", ".join([*filter(None, parts), f"{joblib.cpu_count()} cores", f"{memory:.0f} GiB"])


def peak_gb() -> float:
    """The most memory that this process has held. On Linux, `getrusage` counts its parent's."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def mnist() -> tuple[Records, Records]:
    return datasets.load("mnist", DATA_DIR, "train"), datasets.load("mnist", DATA_DIR, "test")


def samples_file(overrides: str) -> Path:
    """The samples of an MNIST run, which is fitted if the store does not have it."""
    config = compose_run([*overrides.split(), "dataset=mnist", "classifiers=[]", "tuned=false"])
    return STORE.root / commands.run(config, STORE, Paths(DATA_DIR))["files"]["samples"]


def samples(overrides: str) -> Records:
    return read_samples(samples_file(overrides), round_pixels=False)


def save(name: str, record: dict[str, Any]) -> None:
    path = RESULTS / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(to_json({"format": 1, **record}), encoding="utf-8")


def load(name: str) -> dict[str, Any]:
    record: dict[str, Any] = json.loads((RESULTS / f"{name}.json").read_bytes())
    return record
