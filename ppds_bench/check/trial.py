"""Made-up records, and fits and samples in memory, for the checks of the contract."""

from typing import Any

import numpy as np
import torch

from ppds_bench.core import Records, Schema
from ppds_bench.core.parts.method import Method, State
from ppds_bench.core.progress import Progress
from ppds_bench.core.tables.grid import grid_of
from ppds_bench.pipeline import fit, sample
from ppds_bench.privacy.accounting import calibrate

CPU = torch.device("cpu")


def blobs(
    schema: Schema, seed: int = 0, count: int | None = None, shares: list[float] | None = None
) -> Records:
    """Made-up images: a smooth pattern for each class, with random brightness and noise."""
    random, count = np.random.default_rng(seed), schema.size if count is None else count
    coarse = np.random.default_rng(99).random((schema.n_classes, schema.shape[0], 4, 4))
    patterns = torch.nn.functional.interpolate(
        torch.tensor(coarse, dtype=torch.float32), schema.shape[1:], mode="bilinear"
    ).numpy()
    y = random.choice(schema.n_classes, count, p=shares)
    x = patterns[y] * random.uniform(0.7, 1, (count, 1, 1, 1)).astype(np.float32)
    x += 0.1 * random.standard_normal(x.shape, dtype=np.float32)
    return Records(x.clip(0, 1), y)


def rows(schema: Schema, seed: int = 0, count: int | None = None, lean: float = 1.0) -> Records:
    """Made-up rows whose columns follow one hidden number, which a larger `lean` pushes to 0."""
    assert schema.table
    random, count = np.random.default_rng(seed), schema.size if count is None else count
    hidden, columns = random.random(count) ** lean, []
    for grid in map(grid_of, schema.table.columns):
        places = np.where(random.random(count) < 0.8, hidden, random.random(count))
        columns.append(grid.decode((places * grid.size).astype(np.int64), random.random(count)))
    return Records.of_rows(np.stack(columns, 1))


def fitted(
    method: Method, records: Records, schema: Schema, eps: float = 10.0, **options: Any
) -> fit.Fitted:
    budget = calibrate(method.plan(schema, eps), eps, 1e-5)
    options = {"seed": 0, "secret_seed": 1, "device": CPU, "progress": Progress(), **options}
    return fit.fit(method, records, schema, budget, **options)


def sampled(
    method: Method, state: State, schema: Schema, count: int, device: torch.device = CPU
) -> Records:
    batches = list(
        sample.draw(
            method,
            state,
            schema,
            count,
            seed=0,
            warp_strength=0,
            device=device,
            progress=Progress(),
        )
    )
    return Records(np.concatenate([b.x for b in batches]), np.concatenate([b.y for b in batches]))


def same_state(first: State, second: State) -> bool:
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)
