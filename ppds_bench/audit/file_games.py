"""End-to-end audit cases: two neighbouring input files, and the command to run on them."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from ppds_bench.audit import file_worlds
from ppds_bench.config import RunConfig
from ppds_bench.core import Json, UsageError
from ppds_bench.kinds.tables.queries import RARE
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.pricing import Pricing

Describe = Callable[[list[str], Paths, Path], Json]
"""Does what `ppds describe` does."""
_COMMAND = "profile=smoke samples=100 classifiers=[] metrics=[] allow_no_guarantee=true tuned=false"
_ALL_RECORDS = ("data.unit=record", "data.test_share=0")


@dataclass(frozen=True)
class World:
    paths: Paths
    settings: tuple[str, ...] = _ALL_RECORDS


Pair = tuple[World, World]
"""Without the target, and with it."""


@dataclass(frozen=True)
class Games:
    config: RunConfig
    config_dir: Path | None
    home: Path
    describe: Describe

    @cached_property
    def worlds(self) -> file_worlds.Worlds:
        return file_worlds.of(self.config.schema)

    @cached_property
    def _count(self) -> int:
        return self.worlds.enough(self.config.eps, self.config.delta)

    def by_name(self) -> dict[str, Callable[[], Pair]]:
        """For each game, a function that writes its two neighbouring files."""
        games: dict[str, Callable[[], Pair]] = {
            name: partial(self._odd_record, name) for name in self.worlds.odd_records
        }
        games["unedited draft"] = self._unedited_draft
        games["renumbered ids"] = self._renumbered_ids
        games["refusal"] = self._refusal
        if self.config.schema.table:
            games["stray quote"] = self._stray_quote
        return games

    def configure(self, world: World) -> RunConfig:
        """The holder's command, with the method's settings that the auditor typed."""
        config = self.config
        words = f"method={config.method.name} eps={config.eps} delta={config.delta} {_COMMAND}"
        typed = {
            key.removeprefix("method."): value
            for key, value in config.typed.items()
            if key.startswith("method.")
        }
        return world.paths.configure([*words.split(), *world.settings]).with_settings(typed)

    def _world(self, train: Path, settings: tuple[str, ...] = _ALL_RECORDS) -> World:
        return World(Paths(train=train, config_dir=self.config_dir), settings)

    def _plain(self, name: str, others: list[str]) -> World:
        return self._world(self.worlds.plain(self.home / name, self._count, others))

    @cached_property
    def _without(self) -> World:
        return self._plain("without", [])

    def _odd_record(self, name: str) -> Pair:
        return self._without, self._plain(name, [self.worlds.odd_records[name]])

    def _unedited_draft(self) -> Pair:
        """Two worlds in which the target makes a class just frequent enough to be drafted."""

        def drafted(holders: int) -> World:
            world = self._plain(f"draft{holders}", [self.worlds.rare_record] * holders)
            schema = self.home / f"draft{holders}.yaml"
            self.describe(["data.unit=record"], world.paths, schema)
            return replace(world, paths=replace(world.paths, schema=schema))

        return drafted(RARE - 1), drafted(RARE)

    def _renumbered_ids(self) -> Pair:
        """Two worlds in which adding the target changes everyone else's id.

        The people whom a public hash would hold out are marked. The target takes the first id,
        which moves everyone else to the next.
        """
        marked = file_worlds.held_out_without_key(self.worlds, 3 * self._count, 0.5)
        settings = ("data.unit=person", "data.test_share=0.5")
        without = self.worlds.numbered(self.home / "numbered", marked)
        within = self.worlds.numbered(self.home / "renumbered", [False, *marked])
        return self._world(without, settings), self._world(within, settings)

    def _refusal(self) -> Pair:
        """Two worlds in which the target makes a second class just large enough to be accepted."""

        def world(second: int) -> World:
            train = self.worlds.second_class(self.home / f"second{second}", self._count, second)
            return self._world(train, (*_ALL_RECORDS, *self.worlds.target))

        def is_accepted(second: int) -> bool:
            tried = world(second)
            try:
                pricing = Pricing(self.configure(tried), tried.paths)
                pricing.check()
                return not pricing.warnings()
            except UsageError:
                return False

        least = bisect.bisect_left(range(self._count), True, lo=1, key=is_accepted)
        return world(least - 1), world(least)

    def _stray_quote(self) -> Pair:
        """Two tables in which the target's row opens a quote, unless ppds refuses that file."""

        def world(name: str, first_rows: list[str]) -> World:
            return self._world(file_worlds.quoted_table(self.home / name, self._count, first_rows))

        within = world("quoted", [file_worlds.QUOTED_ROW])
        try:
            self.configure(within)
        except UsageError:
            within = world("mended", [file_worlds.QUOTED_ROW.replace('"', "")])
        return world("unquoted", []), within
