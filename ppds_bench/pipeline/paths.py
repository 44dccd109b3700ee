"""The paths that a command is given, and the settings and records that they lead to."""

import functools
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ppds_bench.config import RunConfig, compose_run, plugins, schema_file
from ppds_bench.config.settings import MAX_SYNTHETIC_CELLS
from ppds_bench.core import Json, UsageError
from ppds_bench.core.errors import refuse
from ppds_bench.core.facts import RECORD, ReadOptions
from ppds_bench.core.records import DataKind
from ppds_bench.data import datasets
from ppds_bench.store import spending
from ppds_bench.store.folder import Store

if TYPE_CHECKING:
    from ppds_bench.data.user_data import UserData

_USER_WARP_STRENGTH = 0.3


@dataclass(frozen=True)
class Paths:
    data_dir: Path | None = None
    train: Path | None = None
    test: Path | None = None
    config_dir: Path | None = None
    inception_weights: Path | None = None
    schema: Path | None = None

    def configure(self, overrides: Sequence[str], earlier: Json | None = None) -> RunConfig:
        """`earlier` has the `data.*` settings of a stored run, which all others beat."""
        if self.test and not self.train:
            raise UsageError("--test goes with --train. Name your training data too.")
        describe = functools.partial(self._describe, "") if self.train else None
        config = compose_run(
            overrides,
            config_dir=self.config_dir,
            own_data=describe,
            named_data=self._describe,
            declared=schema_file.read(self.schema) if self.schema else {},
            stored=earlier,
            kind_of=self._kind,
        )
        if config.dataset.from_user and config.unit_stated and not config.data.unit:
            _refuse_column_named_record(self.user_data(config).train.column_names)
        if math.isinf(config.eps) and not config.fit:
            config.dataset.require_no_problem()
        return config

    def user_data(self, config: RunConfig) -> "UserData[Any]":
        """The user's data that `config` was made from. To fit or score, use `with_split`."""
        reading = replace(config.data, kind="table" if config.dataset.table else "images")
        data = self._read(config.dataset.name, reading)[0]
        if data.digest != config.dataset.digest:
            raise UsageError(
                f"The records of {self.train or config.dataset.name} changed while ppds ran. "
                "Run the command again once they stay as they are."
            )
        return data

    def with_split(self, config: RunConfig, store: Store) -> "UserData[Any]":
        """The user's data, ordered and split as this run's fit has it."""
        from ppds_bench.data.user_data import keyed
        from ppds_bench.kinds.images import pixel_split

        data, facts = self.user_data(config), config.dataset.facts
        if not config.dataset.private or config.split == "public":
            return data
        if config.split == "pixels":
            assert facts
            return pixel_split.rehashed(data, facts)
        return keyed(data, spending.split_key(store))

    def splits(self, config: RunConfig, store: Store) -> datasets.Splits:
        if facts := config.dataset.facts:
            data, hold_out = self.with_split(config, store), config.method.real_data
            return data.splits(config.data, facts, config.fraction, hold_out=hold_out)
        load = functools.partial(
            datasets.load, config.dataset.name, self.data_dir, table=config.dataset.table
        )
        return datasets.split(
            load("train"),
            functools.partial(load, "test"),
            config.schema.size,
            hold_out=config.method.real_data,
        )

    def _describe(self, name: str, reading: ReadOptions) -> Json:
        """As a file of configs/dataset does."""
        from ppds_bench.kinds.images import exact_summary
        from ppds_bench.kinds.tables import exact_summary as of_tables

        data, private = self._read(name, reading)
        problems: list[str] = []
        report = problems.append if private else refuse
        if reading.kind == "table":
            facts = of_tables.expected(data, reading, report)
        else:
            facts = exact_summary.expected(data, reading, private=private, report=report)
        return {
            "name": name or data.name,
            "digest": data.digest,
            "public": not private,
            "facts": asdict(facts),
            "problems": problems,
            "shape": facts.shape,
            "classes": facts.classes,
            "size": facts.size,
            "table": facts.table and asdict(facts.table),
            **(
                {"samples": MAX_SYNTHETIC_CELLS}
                if facts.table
                else {"warp_strength": _USER_WARP_STRENGTH}
            ),
            "untested": not (data.test or reading.test_share),
        }

    def _kind(self, name: str, reading: ReadOptions, takes: list[DataKind]) -> DataKind:
        from ppds_bench.kinds.detection import kind_of

        path = self.train or plugins.declared("dataset", name, self.config_dir).get("train")
        return kind_of(path, reading, takes) if path else "images"

    def _read(self, name: str, reading: ReadOptions) -> tuple["UserData[Any]", bool]:
        """The data, and whether it is private."""
        from ppds_bench.kinds.images import user_images

        given = {"train": self.train, "test": self.test, "public": False}
        declared: Json = given if self.train else plugins.declared("dataset", name, self.config_dir)
        private = not declared["public"]
        if reading.kind == "table":
            from ppds_bench.kinds.tables.user_table import load

            return load(declared["train"], declared["test"], reading), private
        if "read" not in declared:
            return user_images.load(
                declared["train"], declared["test"], reading, private=private
            ), private
        if reading.unit:
            raise UsageError(f"The dataset {name!r} comes from a function, which names no people.")
        return user_images.supplied(name, declared["read"], private=private), private


def _refuse_column_named_record(names: Sequence[str]) -> None:
    for name in names:
        if name.strip().lower() == RECORD:
            raise UsageError(
                "data.unit=record means that each row or image is another person, but the data "
                f"also has a column named {name!r}.\nRename that column. If it names the people, "
                "give its new name as data.unit."
            )
