"""A whole kind of data for ppds, with one method and one metric: sets of small integers.

A file ends in .sets, and has one person's set on each line, such as {1, 4, 7}. A record is an
array with a 1 for each integer that is in the set. docs/kinds.md explains the parts.
"""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ppds_bench import (
    ArrayUnits,
    Destination,
    Evaluator,
    Fit,
    Kind,
    Labelled,
    MadeUpData,
    Method,
    Plan,
    PrivateData,
    Reader,
    ReadOptions,
    Records,
    Release,
    Schema,
    Writer,
    metric,
)


@dataclass(frozen=True)
class SetOptions(ReadOptions):
    largest: Annotated[int, Field(ge=0, le=999)] = 9
    """data.largest. The user declares it: the largest integer in the file could be one person's."""


class SetReader(Reader[SetOptions, Any]):
    options_type = SetOptions

    def owns(self, path: Path) -> bool:
        return path.suffix.lower() == ".sets"

    def declared_schema(self, options: SetOptions) -> Schema:
        return Schema(shape=(options.largest + 1,))

    def read(self, path: Path, options: SetOptions) -> ArrayUnits:
        """Larger integers are left out. Refusing them would show that somebody has one."""
        lines = [line for line in path.read_text("utf-8", "replace").split("\n") if line.strip()]
        x = np.zeros((len(lines), options.largest + 1), np.float32)
        for record, line in zip(x, lines, strict=True):
            members = map(int, re.findall(r"\b[0-9]{1,3}\b", line))
            record[[member for member in members if member <= options.largest]] = 1
        return ArrayUnits(x)

    def as_settings(self, schema: Schema, has_train: bool) -> dict[str, Any]:
        return {"largest": schema.features - 1}


class SetWriter(Writer):
    samples_file = "samples.sets"

    def write(self, batches: Iterable[Records], schema: Schema, out: Destination) -> list[int]:
        sets = [np.flatnonzero(record) for batch in batches for record in batch.x]
        lines = ["{" + ", ".join(map(str, members)) + "}\n" for members in sets]
        out.path.write_text("".join(lines), encoding="utf-8")
        return [len(lines)]


class SetEvaluator(Evaluator):
    default_metrics = ("frequency_gap",)
    default_score = "frequency_gap"


class MadeUpSets(MadeUpData):
    schema = Schema(shape=(10,), size=500)

    def records(self, schema: Schema, seed: int = 0, count: int | None = None) -> Records:
        """Smaller integers are commoner."""
        draws = np.random.default_rng(seed).random((count or schema.size, schema.features))
        return Records((draws < np.linspace(0.8, 0.1, schema.features)).astype(np.float32))

    def neighbours(self, schema: Schema) -> Records:
        """The empty set, the set {0}, and the set of all integers."""
        x = np.zeros((3, schema.features), np.float32)
        x[1, 0], x[2] = 1, 1
        return Records(x)

    def fault(self, samples: Records, schema: Schema) -> str | None:
        return None if np.isin(samples.x, (0, 1)).all() else "Each value must be 0 or 1."


class Sets(Kind):
    """Sets of small integers"""

    record = "set"
    reader = SetReader()
    writer = SetWriter()
    evaluator = SetEvaluator()
    made_up = MadeUpSets()


@dataclass(frozen=True)
class Frequencies(Method):
    """Each integer joins a set at its noised frequency"""

    takes = ("sets",)
    cpu_only = True

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("counts", "sum"),))

    def fit(self, data: PrivateData, run: Fit) -> dict[str, Tensor]:
        def vector(x: Tensor, group: Tensor) -> tuple[Tensor, Tensor]:
            """Records without labels are all in group 0."""
            return x, group

        clip = math.sqrt(data.schema.features)
        counts = data.noised_sum("counts", vector, clip=clip, groups=1)[0]
        return {"frequencies": counts / data.schema.size}

    def sample(
        self, state: dict[str, Tensor], schema: Schema, labels: Tensor
    ) -> Iterator[tuple[Tensor, Tensor]]:
        for batch in labels.split(1000):
            yield (torch.rand(len(batch), schema.features) < state["frequencies"]).float(), batch


@metric(label="Frequency gap", better="lower", takes=["sets"])
def frequency_gap(real: Labelled, synthetic: Labelled) -> float:
    """Largest difference in the frequency of an integer"""
    return float(np.abs(real.x.mean(axis=0) - synthetic.x.mean(axis=0)).max())
