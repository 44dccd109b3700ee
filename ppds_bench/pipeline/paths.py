"""The paths that a command is given, and the settings and records that they lead to."""

import functools
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ppds_bench.config import RunConfig, compose_run, plugins, schema_file
from ppds_bench.core import Json, UsageError
from ppds_bench.core.facts import Reading
from ppds_bench.data import datasets

if TYPE_CHECKING:
    from ppds_bench.data.images.own import OwnData

_OWN_WARP_STRENGTH = 0.3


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
            raise UsageError("--test goes with --train. Name your training images too.")
        declared = (earlier or {}) | (schema_file.read(self.schema) if self.schema else {})
        own = functools.partial(self._describe, "") if self.train else None
        return compose_run(
            overrides,
            config_dir=self.config_dir,
            own_data=own,
            named_data=self._describe,
            declared=declared,
        )

    def own(self, config: RunConfig) -> "OwnData":
        """The user's images that `config` was made from."""
        data = self._read(config.dataset.name, config.data)[0]
        if data.digest != config.dataset.digest:
            raise UsageError(
                f"The images of {self.train or config.dataset.name} changed while ppds ran. "
                "Run the command again once they stay as they are."
            )
        return data

    def splits(self, config: RunConfig) -> datasets.Splits:
        if facts := config.dataset.facts:
            hold_out = config.method.real_data
            return self.own(config).splits(config.data, facts, config.fraction, hold_out=hold_out)
        load = functools.partial(datasets.load, config.dataset.name, self.data_dir)
        return datasets.split(
            load("train"),
            functools.partial(load, "test"),
            config.schema.size,
            hold_out=config.method.real_data,
        )

    def _describe(self, name: str, reading: Reading) -> Json:
        """As a file of configs/dataset does."""
        from ppds_bench.data.images import appraisal

        data, private = self._read(name, reading)
        facts = appraisal.expected(data, reading, private=private)
        return {
            "name": name or data.name,
            "digest": data.digest,
            "public": not private,
            "facts": asdict(facts),
            "shape": facts.shape,
            "classes": facts.classes,
            "size": facts.size,
            "warp_strength": _OWN_WARP_STRENGTH,
            "untested": not (data.test or reading.test_share),
        }

    def _read(self, name: str, reading: Reading) -> tuple["OwnData", bool]:
        """The data, and whether it is private."""
        from ppds_bench.data.images import own

        if self.train:
            return own.load(self.train, self.test, reading), True
        declared = plugins.declared("dataset", name, self.config_dir)
        private = not declared["public"]
        if "read" not in declared:
            return own.load(declared["train"], declared["test"], reading, private=private), private
        if reading.unit:
            raise UsageError(f"The dataset {name!r} comes from a function, which names no people.")
        return own.supplied(name, declared["read"], private=private), private
