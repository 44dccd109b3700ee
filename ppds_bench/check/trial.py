"""Fits in memory, for the checks of the contract."""

from typing import Any

import torch

from ppds_bench.core import Records, Schema
from ppds_bench.core.interfaces.method import Method, State
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline import fit
from ppds_bench.privacy.accounting import calibrate

CPU = torch.device("cpu")


def fitted(
    method: Method, records: Records, schema: Schema, eps: float = 10.0, **options: Any
) -> fit.Fitted:
    budget = calibrate(method.plan(schema, eps), eps, 1e-5)
    options = {"seed": 0, "secret_seed": 1, "device": CPU, "progress": Progress(), **options}
    return fit.fit(method, records, schema, budget, **options)


def same_state(first: State, second: State) -> bool:
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)
