"""The fit and sample stages of a method that is written in NumPy. They import no PyTorch."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import JobError, Json, Records, Schema, seeds
from ppds_bench.core.arrays import Ints
from ppds_bench.core.interfaces.method import ArrayMethod, ArrayState
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget
from ppds_bench.privacy.stream import SecretStream


class Trained(NamedTuple):
    state: ArrayState
    receipt: Json
    seconds: float
    hardware: Json
    """The `device`, `threads` and `code_paths` of its record."""


def fit(
    method: ArrayMethod,
    records: Records,
    schema: Schema,
    budget: Budget,
    *,
    seed: int,
    secret_seed: int | None,
    secret_key: int | None,
) -> Trained:
    """Fit a method that is written in NumPy.

    It has no checkpoints. A fit that is interrupted starts again under the same noise.
    """
    started = time.monotonic()
    ledger = Ledger(budget, SecretStream(None, secret_seed, secret_key))
    data = CountingHandle(records, schema, ledger)
    state = method.fit_arrays(data, seeds.public_generator(seed, "fit"))
    if not all(np.isfinite(array).all() for array in state.values()):
        raise JobError("The fit diverged: its generator has values that are not finite.")
    hardware = {"device": "cpu", "threads": 1, "code_paths": {"fit": "NumPy and numba"}}
    return Trained(state, ledger.receipt(), time.monotonic() - started, hardware)


def draw(
    method: ArrayMethod,
    state: ArrayState,
    schema: Schema,
    count: int,
    *,
    seed: int,
) -> Iterator[Records]:
    for rows in method.sample_arrays(state, schema, count, seeds.public_generator(seed, "sample")):
        yield checked(np.asarray(rows), None, schema)


def checked(x: NDArray[Any], y: Ints | None, schema: Schema) -> Records:
    """A batch as records, unless it does not suit the schema or its generator has diverged."""
    if x.shape[1:] != schema.shape or not x.ndim:
        wanted = ", ".join(map(str, ("n", *schema.shape)))
        raise JobError(
            f"The method yields samples of the shape {x.shape}. A batch of n must have ({wanted})."
        )
    if schema.classes and not _are_labels(y, len(x), schema.n_classes):
        raise JobError(
            f"The method must yield one label for each sample: a whole number from 0 to "
            f"{schema.n_classes - 1}."
        )
    batch = schema.records(x, y)
    wrong = np.isinf(batch.x) if schema.ALLOWS_NAN else ~np.isfinite(batch.x)
    if wrong.any():
        raise JobError(
            "The generator diverged: some of its values are not finite. "
            "Lower the method's learning rates."
        )
    return batch


def _are_labels(y: Ints | None, count: int, classes: int) -> bool:
    if y is None or y.shape != (count,) or y.dtype.kind not in "iu":
        return False
    return bool(((y >= 0) & (y < classes)).all())
