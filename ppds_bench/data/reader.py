"""How a kind of data reads a user's files, and learns the facts that were not declared."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.facts import Facts, Origin, ReadOptions
from ppds_bench.core.interfaces.dataset import Supplier
from ppds_bench.core.sources import DataObject, Source
from ppds_bench.data.schema_file import Draft, SchemaFields
from ppds_bench.data.user_data import DATASETS_KEPT, Units, UserData, name_of, rounded
from ppds_bench.privacy.fact_queries import FactNoise, Queries

Options = TypeVar("Options", bound=ReadOptions)
F = TypeVar("F", bound=Facts)
Layout = Literal["channels-first", "channels-last"]
Numbering = Literal["names", "positions", "text-order"]
"""What labels that are numbers mean. `text-order` counts along 0, 1, 10, 11, 2, as torchvision."""
SIZE_SHARE = 0.005
"""Of the fit's μ², for the number of units."""
_COPIED, _BY_CHANCE = 0.5, 0.05


@dataclass(frozen=True)
class ExternalSamples:
    """Samples that other code made, with the options that say how to read them."""

    given: Path | tuple[NDArray[Any], NDArray[Any]]
    """A path, or the records' values and their labels."""
    layout: Layout | None = None
    pixel_range: tuple[float, float] | None = None
    numbering: Numbering | None = None

    @property
    def name(self) -> str:
        return str(self.given) if isinstance(self.given, Path) else "The array"

    def path(self) -> Path:
        """For a kind whose samples are one file, and take none of the options."""
        if not isinstance(self.given, Path) or self != ExternalSamples(self.given):
            raise UsageError("Give samples of this data as one file, with no options for images.")
        return self.given


@dataclass(frozen=True)
class FactInputs(Generic[Options, F]):
    """A user's data, and what is known of it before a fit asks any query."""

    data: UserData[Any]
    options: Options
    fraction: float
    declared: F
    """The facts that are declared, with placeholders for the rest."""

    @property
    def rows(self) -> NDArray[np.intp]:
        """Those that the fit trains on, which alone may be counted."""
        return self.data.divide(self.options, self.fraction).train


class Reader(Generic[Options, F]):
    """Reads a user's files into records, and says what a method may know of them.

    A kind defines `owns` (or `resembles`), `read` and `declared_schema`. `read` usually returns
    `ArrayUnits`. The defaults then learn only the number of records within ε. To learn more, a kind
    defines `exact_facts` and `learn_facts` in place of `declared_schema`, and a `facts_type` that
    lists them as `LEARNABLE`.

    To add `data.*` settings, set `options_type` to a frozen dataclass that derives from
    `ReadOptions`.
    """

    options_type: type[ReadOptions] = ReadOptions
    facts_type: type[Facts] = Facts
    schema_fields: type[SchemaFields] = SchemaFields
    unit_help = "NAME, if this kind of data can name people"
    """What `data.unit` takes."""

    def owns(self, path: Path) -> bool:
        """Whether the path's format leaves no doubt that it holds this kind of data."""
        return False

    def resembles(self, path: Path, unit: str | None) -> bool:
        """Whether the path may hold this kind of data, where no kind owns it."""
        return False

    def accepts(self, source: DataObject) -> bool:
        """Whether `read` takes this database or Python object in place of a path."""
        return False

    def read(self, path: Any, options: Options) -> Units:
        """The records of one file. Each must be read alone, whatever the others hold."""
        raise NotImplementedError

    def other_files(self, options: Options) -> list[Path]:
        """Those that the options name and `read` opens, such as a sheet that names the people."""
        return []

    def declared_schema(self, options: Options) -> Schema:
        """What the options say of the records. It reaches the export as it is."""
        raise NotImplementedError

    def load(self, train: Any, test: Any, options: Options, *, private: bool) -> UserData[Any]:
        """The user's data. Files are read once in a process, and again if one has changed.

        `train` and any `test` are paths, or objects that `accepts` has taken.
        """
        paths = [source for source in (train, test) if isinstance(source, Path)]
        every = [*paths, *self.other_files(options)]
        for path in every:
            if not path.exists():
                raise UsageError(f"{path} does not exist. Check the path.")
        if len(paths) == 2 and paths[0].samefile(paths[1]):
            raise UsageError(
                "--train and --test name the same file. Give other records to test on."
            )
        stamp = tuple((s.st_ino, s.st_size, s.st_ctime_ns) for s in map(Path.stat, every))
        return _loaded(self, train, test, options, stamp)

    def guessed_settings(self, train: Source, settings: Json) -> Json:
        """For `ppds describe`: guesses at the `data.*` settings that reading needs."""
        return {}

    def supplied(self, name: str, supplier: Supplier, *, private: bool) -> UserData[Any]:
        """The data of a plug-in's function."""
        raise UsageError(f"The dataset {name!r} comes from a function. Give this kind as a file.")

    def built_in(self, name: str, fields: Json, options: Options) -> tuple[Schema, Options]:
        """A built-in dataset's schema and options, given its config file and the typed options."""
        if options != self.options_type():
            raise UsageError("data.* and --schema are for your own data. Name them with --train.")
        shape, classes = tuple(fields["shape"]), tuple(fields.get("classes", ()))
        return Schema(shape, classes, fields["size"]), options

    def exact_facts(
        self, data: UserData[Any], options: Options, private: bool, report: Callable[[str], None]
    ) -> F:
        """The declared facts, and the rest as the records show them, with the origin `read`.

        A problem that one record could cause or cure goes to `report`, and is never raised.
        """
        units = options.count or len(data.train.one_per_unit(data.train.rows))
        size = max(round(units * data.training_share(options)), 1)
        origin: Origin = "declared" if options.count else "read"
        origins: dict[str, Origin] = {"size": origin, "classes": "declared"}
        schema = self.declared_schema(options)
        facts = self.facts_type(**vars(schema), origins=tuple(origins.items()))
        return cast(F, replace(facts, size=size))

    def learn_facts(
        self, learning: FactInputs[Options, F], queries: Queries
    ) -> tuple[F, str | None]:
        """The facts, and why no generator can be fitted, if so.

        Whatever they take from the records must come from an answer of `queries`.
        """
        units = len(learning.data.train.one_per_unit(learning.rows))
        size = learnt_size(learning.data, units, learning.options, learning.fraction, queries)
        return replace(learning.declared, size=size), None

    def size_deviation(self, seen: F, noise: FactNoise) -> float:
        """That of the noise on a size that is learnt."""
        return noise.deviation(SIZE_SHARE)

    def noise_warnings(
        self, learning: FactInputs[Options, F], seen: F, likely: F, noise: FactNoise
    ) -> list[str]:
        """Warnings of the exact facts, `seen`, that noise will probably lose."""
        part = learning.data.train
        if learning.options.count or seen.size >= 5 * self.size_deviation(seen, noise):
            return []
        return [
            f"At eps={noise.eps:g}, noise will probably lose the size. If this is public, "
            f"declare it: data.count={rounded(len(part.one_per_unit(part.rows)))}"
        ]

    def notes(self, data: UserData[Any], facts: F) -> list[str]:
        """Sentences on how the data is read. They count real records, so they are never stored."""
        return [f"Read {len(data.train.rows):,} records."]

    def warnings(self, data: UserData[Any], facts: F, learnt: bool) -> list[str]:
        """Those that a run's record keeps. `learnt` says that the facts are a fit's noised ones."""
        return []

    def draft(self, data: UserData[Any], options: Options, facts: F) -> Draft:
        """What `ppds describe` writes."""
        size = options.count or rounded(len(data.train.one_per_unit(data.train.rows)))
        remarks = {
            "unit": "what names each record's person, or record if each is another person",
            "size": "about how many records there are, or people if they are the unit",
        }
        return Draft({"unit": options.unit, "size": size}, remarks, set(), self.notes(data, facts))

    def as_settings(self, schema: Schema, has_train: bool) -> Json:
        """The `data.*` settings under which real records are compared with an export's samples."""
        return {}

    def read_samples(
        self, samples: ExternalSamples, schema: Schema, options: Options, from_user: bool
    ) -> tuple[Schema, Records, list[str]]:
        """The part of the schema that the samples have, their records, and how they were read."""
        part = self.load(samples.path(), None, options, private=False).train
        records = part.records(part.rows, self.facts_type(**vars(schema), origins=()))
        return schema, records, [f"{len(records):,} records"]

    def copies(self, samples: Records, train: Records, test: Records) -> int:
        """How many test records the samples hold, if far more than the training records do."""

        def keys(records: Records) -> list[bytes]:
            return [row.tobytes() for row in np.nan_to_num(records.x, nan=-np.inf) + 0.0]

        tested = keys(test)
        in_samples, in_train = set(keys(samples)), set(keys(train))
        held = sum(key in in_samples for key in tested)
        usual = sum(key in in_train for key in tested)
        if train is test:  # The repeats within it then show how often records agree by chance.
            usual = len(tested) - len(set(tested))
        return held if held > _COPIED * len(test) and usual < _BY_CHANCE * len(test) else 0


@functools.lru_cache(maxsize=DATASETS_KEPT)
def _loaded(
    reader: Reader[Options, Any],
    train: Source,
    test: Source | None,
    options: Options,
    stamp: object,
) -> UserData[Any]:
    first = reader.read(train, options)
    return UserData(name_of(train), first, reader.read(test, options) if test else None)


def learnt_size(
    data: UserData[Any], units: int, options: ReadOptions, fraction: float, queries: Queries
) -> int:
    """The number of training units: declared, or else one query for the count of `units`."""
    if options.count:
        size = options.count * data.training_share(options)
    else:
        size = queries.cells(np.array([units], float), SIZE_SHARE)[0] / fraction
    return max(round(size), 1)
