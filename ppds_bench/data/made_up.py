"""The made-up records of a kind of data, on which methods are checked and audited."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.arrays import Floats

DATASET = "made_up"
"""The public dataset that a run takes if its kind has no built-in one, and none is named."""
ALL_RECORDS = ("data.unit=record", "data.test_share=0")


class AuditFiles(NamedTuple):
    """How the audit from files writes its inputs. Each function returns the path to train on.

    Each of the optional fields adds a game.
    """

    schema: Schema
    source: str
    """What is written, such as a table or a folder."""
    enough: Callable[[float, float], int]
    """For an ε and a δ, enough plain records for every fact to survive the noise."""
    plain: Callable[[Path, int, Sequence[str]], Path]
    """Writes so many plain records, and these others."""
    odd_records: Mapping[str, str]
    """By game, a record that differs from all the others."""
    statistics: tuple[str, ...]
    summary: Callable[[Json, Path], Floats]
    """From an export's manifest and folder to those statistics."""
    settings: tuple[str, ...] = ALL_RECORDS
    """Those under which `plain` is read."""
    rare_record: str | None = None
    """One of a third class."""
    second_class: Callable[[Path, int, int], Path] | None = None
    """Writes so many records of one class, and then so many of a second."""
    class_settings: tuple[str, ...] = ()
    """The settings that say where those classes are."""
    numbered: Callable[[Path, Sequence[bool]], Path] | None = None
    """Writes people with the ids 1, 2, 3, …, each of whom is marked or not."""
    spelt_id: str = "{}"
    """How the reader spells the number of a person before it hashes that."""
    malformed: Mapping[str, Callable[[Path, int], tuple[Path, Path, Path]]] = {}
    """By game: files without the target, with a malformed target, and with a mended one."""


class MadeUpData:
    """Makes up the records on which `ppds check` and `ppds audit` fit a method.

    A kind defines a small `schema`, `records` and `neighbours`.
    """

    schema: Schema
    """Of a small dataset."""
    uneven_check = "few_records"
    uneven_result = "fits with far fewer records than the nominal size"
    """The name and the result of the check on `other_records`."""

    def records(self, schema: Schema, seed: int = 0, count: int | None = None) -> Records:
        """`count` records, or else as many as the schema's size. A seed always gives the same."""
        raise NotImplementedError

    def other_records(self, schema: Schema) -> Records:
        """A few records, as unlike those of `records` as the schema allows."""
        return self.records(schema, 1, 47)

    def neighbours(self, schema: Schema) -> Records:
        """Three very different records. An attacker must tell whether the last was trained on."""
        raise NotImplementedError

    def contract_schema(self, full: Schema) -> Schema:
        """The schema that `ppds check` uses, where `dataset=` has the `full` one."""
        return self.schema

    def variants(self, schema: Schema) -> dict[str, Schema]:
        """Other schemas that a method must either work on or decline, by their check's name."""
        return {}

    def fault(self, samples: Records, schema: Schema) -> str | None:
        """Why samples of the right shape do not suit the schema, if so."""
        return None

    def described(self, samples: Records, schema: Schema) -> str:
        """What the check of the samples reports."""
        return f"{len(samples)} records"

    def audit_schemas(self, full: Schema) -> list[Schema]:
        """Schemas of the `full` size, the cheapest first. An audit takes the first that works."""
        return [replace(self.schema, size=full.size)]

    def schema_text(self, schema: Schema) -> str:
        """How an audit's result names its records."""
        return "made-up records"

    def summary(self, samples: Records, target: np.ndarray, schema: Schema) -> Floats:
        """An attacker's statistics: those of Stadler et al. (2022), and distances to the target."""
        values = samples.x.reshape(len(samples), -1).astype(np.float64)
        distances = np.linalg.norm(values - target.ravel(), axis=1)
        histogram = np.histogram(values, 8, (0, 1))[0] / values.size
        overall = [distances.min(), distances.mean(), values.mean(), values.var()]
        by_value = values.mean(0), np.median(values, 0), values.var(0)
        return np.concatenate([overall, histogram, *by_value])

    def program_game(self) -> tuple[Schema, Records, Records]:
        """For the audit of an outside program: a schema, the known records, and the target."""
        return self.schema, self.records(self.schema), self.neighbours(self.schema)[-1:]

    def audit_files(self) -> AuditFiles | None:
        """Without these, the audit writes `records` and `neighbours` with the kind's writer."""
        return None
