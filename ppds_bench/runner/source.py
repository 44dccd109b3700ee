"""The paths that a command is given, and the settings and records that they lead to."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ppds_bench.config import RunConfig, compose_run
from ppds_bench.data import datasets


@dataclass(frozen=True)
class Source:
    data_dir: Path | None = None
    train: Path | None = None
    test: Path | None = None
    config_dir: Path | None = None
    inception_weights: Path | None = None

    def configure(self, overrides: Sequence[str]) -> RunConfig:
        return compose_run(overrides, config_dir=self.config_dir)

    def splits(self, config: RunConfig) -> datasets.Splits:
        load = functools.partial(datasets.load, config.dataset.name, self.data_dir)
        return datasets.split(
            load("train"),
            functools.partial(load, "test"),
            config.schema.size,
            hold_out=config.method.real_data,
        )
