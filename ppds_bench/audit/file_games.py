"""End-to-end audit cases: two neighbouring input files, and the command to run on them.

The attacker sees only whether an export appears, and its facts and samples. The noise is the real,
secret one, so the counts differ each time. Each game's target is made to catch one fault:

- `odd image` and `odd row`: a large red image, or an extreme number, catches a shape, range or size
  that is read without noise.
- `lone class` and `lone category`: a label or text of its own catches a name that passes without a
  threshold.
- `unedited draft`: making a class frequent enough for `ppds describe` catches a drafted line that
  is in force.
- `renumbered ids`: taking the id 1, and moving everyone else to the next, catches a split that can
  be computed without the key.
- `refusal`: making a class just large enough for no warning catches a refusal that rests on an
  exact count.
- `stray quote`, for tables: an open quote catches a row that swallows others. If ppds refuses the
  file, the quote is removed.
"""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ppds_bench.config import RunConfig
from ppds_bench.core import Json, Records, UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.data.made_up import ALL_RECORDS, AuditFiles
from ppds_bench.data.reader import ExternalSamples
from ppds_bench.data.user_data import hashed
from ppds_bench.data.writer import Destination, labels_of
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run_accounting import RunAccounting
from ppds_bench.privacy.fact_queries import RARE

Describe = Callable[[list[str], Paths, Path], Json]
"""Does what `ppds describe` does."""
_COMMAND = "profile=smoke samples=100 classifiers=[] metrics=[] allow_no_guarantee=true tuned=false"


@dataclass(frozen=True)
class World:
    paths: Paths
    settings: tuple[str, ...] = ALL_RECORDS


Pair = tuple[World, World]
"""Without the target, and with it."""


@dataclass(frozen=True)
class Games:
    config: RunConfig
    config_dir: Path | None
    home: Path
    describe: Describe

    @cached_property
    def files(self) -> AuditFiles:
        return files_of(self.config.kind)

    @cached_property
    def _count(self) -> int:
        return self.files.enough(self.config.eps, self.config.delta)

    def by_name(self) -> dict[str, Callable[[], Pair]]:
        """For each game, a function that writes its two neighbouring files."""
        games: dict[str, Callable[[], Pair]] = {
            name: partial(self._odd_record, name) for name in self.files.odd_records
        }
        if record := self.files.rare_record:
            games["unedited draft"] = partial(self._unedited_draft, record)
        if numbered := self.files.numbered:
            games["renumbered ids"] = partial(self._renumbered_ids, numbered)
        if second_class := self.files.second_class:
            games["refusal"] = partial(self._refusal, second_class)
        for name in self.files.malformed:
            games[name] = partial(self._malformed, name)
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

    def _world(self, train: Path, settings: tuple[str, ...] = ALL_RECORDS) -> World:
        return World(Paths(train=train, config_dir=self.config_dir), settings)

    def _plain(self, name: str, others: list[str]) -> World:
        return self._world(
            self.files.plain(self.home / name, self._count, others), self.files.settings
        )

    @cached_property
    def _without(self) -> World:
        return self._plain("without", [])

    def _odd_record(self, name: str) -> Pair:
        return self._without, self._plain(name, [self.files.odd_records[name]])

    def _unedited_draft(self, record: str) -> Pair:
        """Two worlds in which the target makes a class just frequent enough to be drafted."""

        def drafted(holders: int) -> World:
            world = self._plain(f"draft{holders}", [record] * holders)
            schema = self.home / f"draft{holders}.yaml"
            self.describe(["data.unit=record"], world.paths, schema)
            return replace(world, paths=replace(world.paths, schema=schema))

        return drafted(RARE - 1), drafted(RARE)

    def _renumbered_ids(self, write: Callable[[Path, Sequence[bool]], Path]) -> Pair:
        """Two worlds in which adding the target changes everyone else's id.

        The people whom a public hash would hold out are marked. The target takes the first id,
        which moves everyone else to the next.
        """
        words = hashed(map(self.files.spelt_id.format, range(1, 3 * self._count + 1)))
        marked = ((words[:, 0] >> 11) / 2**53 < 0.5).tolist()
        settings = ("data.unit=person", "data.test_share=0.5")
        without = write(self.home / "numbered", marked)
        within = write(self.home / "renumbered", [False, *marked])
        return self._world(without, settings), self._world(within, settings)

    def _refusal(self, write: Callable[[Path, int, int], Path]) -> Pair:
        """Two worlds in which the target makes a second class just large enough to be accepted."""

        def world(second: int) -> World:
            train = write(self.home / f"second{second}", self._count, second)
            return self._world(train, (*ALL_RECORDS, *self.files.class_settings))

        def is_accepted(second: int) -> bool:
            tried = world(second)
            try:
                pricing = RunAccounting(self.configure(tried), tried.paths)
                pricing.check()
                return not pricing.warnings()
            except UsageError:
                return False

        least = bisect.bisect_left(range(self._count), True, lo=1, key=is_accepted)
        return world(least - 1), world(least)

    def _malformed(self, name: str) -> Pair:
        """Two files in which the target's record is malformed, unless ppds refuses that file."""
        without, within, mended = map(
            self._world, self.files.malformed[name](self.home, self._count)
        )
        try:
            self.configure(within)
        except UsageError:
            return without, mended
        return without, within


def files_of(kind: Kind) -> AuditFiles:
    """The kind's own, or else one game on made-up records that the kind's writer writes."""
    made_up, schema, name = kind.made_up, kind.made_up.schema, Path(kind.writer.samples_file)

    def plain(home: Path, count: int, others: Sequence[str]) -> Path:
        batches = [made_up.records(schema, count=count)]
        if others:
            batches.append(made_up.neighbours(schema)[-1:])
        out = Destination(home.with_suffix(name.suffix), name.suffix[1:], labels_of(schema.classes))
        kind.writer.write([Records.joined(batches)], schema, out)
        return out.path

    def summary(manifest: Json, out: Path) -> Floats:
        options = kind.reader.options_type()
        _, samples, _ = kind.reader.read_samples(ExternalSamples(out / name), schema, options, True)
        return np.array([manifest["size"], len(samples), np.nanmean(samples.x)])

    statistics, odd = ("size", "samples", "mean"), {f"odd {kind.record}": "target"}
    return made_up.audit_files() or AuditFiles(
        schema, "file", lambda eps, delta: schema.size, plain, odd, statistics, summary
    )
