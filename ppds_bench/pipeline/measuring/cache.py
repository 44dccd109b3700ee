"""The metrics stage: what one metric gives for one input, kept in the store."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import threadpoolctl

from ppds_bench.core import Json
from ppds_bench.core.interfaces.metric import Measured, Value
from ppds_bench.core.keys import key_of
from ppds_bench.pipeline.run import Run
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import METRICS, StoredMetric


def cached(run: Run, inputs: Json, make: Callable[[], Measured]) -> Measured:
    """The stored result for `inputs`, or that of `make()`, with its figures as PNG files.

    A crash becomes a `JobError` that names its log, and is not stored.
    """

    def write(work: Path, out: Path) -> Json:
        started = time.monotonic()
        blas = threadpoolctl.ThreadpoolController().select(user_api="blas")
        with blas.limit(limits=min([run.cores, *(lib["num_threads"] for lib in blas.info())])):
            measured = make()
        for name, figure in measured.figures.items():
            figure.savefig(out / f"{name}.png")
        return {
            "inputs": inputs,
            "values": {name: _stored(value) for name, value in measured.values.items()},
            "pictures": {name: f"{name}.png" for name in measured.figures},
            "warnings": measured.warnings,
            "seconds": time.monotonic() - started,
        }

    store, key = run.store, key_of(inputs)
    stored = store.read(METRICS, key)
    files = tuple(stored["pictures"].values()) if stored else ()
    label = run.label(f"metric {inputs['metric']}" if "metric" in inputs else "metrics")
    return restored(store, store.produce(METRICS, key, label, files, write, run.progress.note))


def restored(store: Store, record: StoredMetric) -> Measured:
    folder = store.folder(METRICS, record["id"])
    return Measured(
        {name: restored_value(dict(value)) for name, value in record["values"].items()},
        {name: folder / file for name, file in record["pictures"].items()},
        record["warnings"],
        record["seconds"],
    )


def restored_value(fields: Json) -> Value:
    fields["interval"] = fields["interval"] and tuple(fields["interval"])
    return Value(**fields)


def _stored(value: Value) -> Json:
    fields: Json = _plain(asdict(value))
    if fields["value"] is None and not fields["reason"]:
        fields["reason"] = "It has no finite value for these records."
    if fields["interval"] and None in fields["interval"]:
        fields["interval"] = None
    return fields


def _plain(value: Any) -> Any:
    """Python's own types in place of NumPy's, and None in place of a number that is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
