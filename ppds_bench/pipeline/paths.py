"""The paths that a command is given, and the settings and records that they lead to."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from ppds_bench.config import RunConfig, compose_run
from ppds_bench.config.datasets import user_source
from ppds_bench.core import Json, Records, UsageError
from ppds_bench.core.sources import Source
from ppds_bench.data import datasets, made_up
from ppds_bench.data.user_data import UserData, keyed
from ppds_bench.pipeline import migrations
from ppds_bench.store import spending
from ppds_bench.store.folder import Store


@dataclass(frozen=True)
class Paths:
    data_dir: Path | None = None
    train: Source | None = None
    test: Source | None = None
    config_dir: Path | None = None
    inception_weights: Path | None = None
    schema: Path | None = None
    guesses: ClassVar[bool] = False
    """Whether the kind may guess how the data is to be read, as it does for a draft."""

    def configure(
        self, overrides: Sequence[str], stored: Json | None = None, *, needs_method: bool = True
    ) -> RunConfig:
        """`stored` has the `data.*` settings of a run or an export, which all others beat."""
        if self.test and not self.train:
            raise UsageError("--test goes with --train. Name your training data too.")
        config = compose_run(
            overrides,
            config_dir=self.config_dir,
            train=self.train,
            test=self.test,
            schema=self.schema,
            stored=stored,
            needs_method=needs_method,
            guesses=self.guesses,
        )
        if math.isinf(config.eps) and not config.fit:
            config.dataset.require_no_problem()
        return config

    def user_data(self, config: RunConfig) -> UserData[Any]:
        """The user's data that `config` was made from. To fit or score, use `with_split`."""
        source = user_source(config.dataset.name, self.train, self.test, self.config_dir)
        assert source
        data = source.read(config.kind, config.data)
        if data.digest != config.dataset.digest:
            raise UsageError(
                f"The records of {self.train or config.dataset.name} changed while ppds ran. "
                "Run the command again once they stay as they are."
            )
        return data

    def with_split(self, config: RunConfig, store: Store) -> UserData[Any]:
        """The user's data, ordered and split as this run's fit has it."""
        data = migrations.with_old_hashes(config, self.user_data(config))
        if config.dataset.private and config.split == "keyed":
            return keyed(data, spending.split_key(store))
        return migrations.with_old_split(config, data)

    def splits(self, config: RunConfig, store: Store) -> datasets.Splits:
        hold_out = config.method.real_data
        if facts := config.dataset.facts:
            data = self.with_split(config, store)
            return data.splits(config.data, facts, config.fraction, hold_out=hold_out)
        test = functools.partial(self._built_in, config, "test")
        train = self._built_in(config, "train")
        return datasets.split(train, test, config.schema.size, hold_out=hold_out)

    def _built_in(self, config: RunConfig, part: datasets.Part) -> Records:
        if config.dataset.name == made_up.DATASET:
            return config.kind.made_up.records(config.dataset.schema, seed=int(part == "test"))
        return datasets.load(config.dataset.name, self.data_dir, part)
