"""The paths that a command is given, and the settings and records that they lead to."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ppds_bench.config import RunConfig, compose_run, plugins
from ppds_bench.config.settings import Reading
from ppds_bench.core import Json, UsageError
from ppds_bench.data import datasets

if TYPE_CHECKING:
    from ppds_bench.data.images.own import OwnData


@dataclass(frozen=True)
class Paths:
    data_dir: Path | None = None
    train: Path | None = None
    test: Path | None = None
    config_dir: Path | None = None
    inception_weights: Path | None = None

    def configure(self, overrides: Sequence[str]) -> RunConfig:
        if self.test and not self.train:
            raise UsageError("--test goes with --train. Name your training images too.")
        own = functools.partial(self._describe, "") if self.train else None
        return compose_run(
            overrides, config_dir=self.config_dir, own_data=own, named_data=self._describe
        )

    def own(self, config: RunConfig) -> "OwnData":
        """The user's images that `config` was made from."""
        data = self._read(config.dataset.name, config.data)
        if data.digest != config.dataset.digest:
            raise UsageError(
                f"The images of {self.train or config.dataset.name} changed while ppds ran. "
                "Run the command again once they stay as they are."
            )
        return data

    def splits(self, config: RunConfig) -> datasets.Splits:
        if config.dataset.own:
            share, hold_out = config.data.test_share, config.method.real_data
            return self.own(config).splits(share, config.fraction, hold_out=hold_out)
        load = functools.partial(datasets.load, config.dataset.name, self.data_dir)
        return datasets.split(
            load("train"),
            functools.partial(load, "test"),
            config.schema.size,
            hold_out=config.method.real_data,
        )

    def _describe(self, name: str, reading: Reading) -> Json:
        described = self._read(name, reading).describe(reading.test_share)
        if self.train:
            return described
        public = plugins.declared("dataset", name, self.config_dir)["public"]
        return described | {"name": name, "public": public}

    def _read(self, name: str, reading: Reading) -> "OwnData":
        from ppds_bench.data.images import own

        size = (reading.size, reading.size) if isinstance(reading.size, int) else reading.size
        if self.train:
            return own.load(self.train, self.test, size, reading.mode)
        declared = plugins.declared("dataset", name, self.config_dir)
        if "read" in declared:
            return own.supplied(name, declared["read"], size, reading.mode)
        return own.load(declared["train"], declared["test"], size, reading.mode)
