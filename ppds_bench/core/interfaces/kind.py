"""What a kind of data is. Code outside `kinds` reaches one only through this class."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, ClassVar

from ppds_bench.core import Json, Records, Schema, UsageError, registry
from ppds_bench.core.facts import Facts
from ppds_bench.core.interfaces.analyses import Analyses
from ppds_bench.core.interfaces.export_pages import ExportPages
from ppds_bench.core.interfaces.report_layout import ReportLayout

if TYPE_CHECKING:
    from ppds_bench.core.interfaces.method import ArrayState, Method
    from ppds_bench.data.made_up import MadeUpData
    from ppds_bench.data.reader import Reader
    from ppds_bench.data.writer import Writer
    from ppds_bench.evaluation.evaluator import Evaluator

OPTIONAL_SETTINGS = ("augment", "warp_strength", "balanced", "noise", "evaluation", "attack")
"""The settings of a run, or their sections, that only some kinds use."""


@dataclass(frozen=True)
class Sampling:
    """How to draw from a generator."""

    count: int
    seed: int
    warp_strength: float = 0.0
    balanced: bool = False
    real_data: bool = False
    """Whether the generator is a list of finished records: the real ones, or a program's."""
    where: str | None = None
    """A condition that every sample must meet."""


@dataclass(frozen=True)
class Draw:
    """Draws batches of samples from a generator's weights."""

    schema: Schema
    """The dataset's. The batches are of its `Kind.modelled_schema`, unless they are real."""
    sampling: Sampling
    batches: Callable[[ArrayState, int, int], Iterator[Records]]

    def __call__(
        self, state: ArrayState, count: int | None = None, seed: int | None = None
    ) -> Iterator[Records]:
        """Without a `count` or a `seed`, that of the `sampling`."""
        count = self.sampling.count if count is None else count
        return self.batches(state, count, self.sampling.seed if seed is None else seed)


@dataclass(frozen=True)
class Kind:
    """A kind of data, such as images or tables. docs/kinds.md shows how to add one.

    A subclass gives the four parts that have no default here. It may give each as a class
    attribute, or as a property that imports it on first use.

    Its name is an entry point in the group `ppds.kinds`, or a file `kind/NAME.yaml` in the config
    folder. Such a file is loaded only for a method that takes the kind, or with `data.kind=NAME`,
    because a config folder may have come with an export. The baseline `method=real` takes every
    kind. A report needs no plug-in installed, and leads the kind's section with the first metric
    that was measured.

    The built-in kinds use more of these classes. The functions below are not yet public, and may
    change. Each example is in `ppds_bench/kinds`.

    - To learn more facts within ε, define `Reader.exact_facts` and `learn_facts`, and a subclass of
      `Facts` that hides them in `public_part` (`images/fact_learning.py`).
    - For people with several records, use `Units` in place of `ArrayUnits`
      (`tables/user_table.py`).
    - For more in the schema, or for `data.marginals`, subclass `Schema` (`tables/schema.py`).
    - To let a method model other records than the samples hold, or for `--where`, define
      `modelled_schema`, `modelled_records`, `samples` and `check_condition` (`tables/kind.py`).
    - For a preview of the samples, define `Writer.store` and `previews` (`images/writer.py`).
    - For your own lines in the privacy sheet, define `export_pages` (`tables/export_pages.py`).
    - For `ppds analyse`, define `analyses` (`tables/table_analyses.py`).
    - For records of many rows, subclass `Records` and `Schema`, and define `Schema.viewed`
      (`linked/views.py`).
    - To read another kind's files in a new way, set `builds_on`. To guess settings for a draft,
      define `Reader.guessed_settings` (`linked/reader.py`).
    - To run another kind's methods on records that you convert, a built-in kind's config has
      `methods_of` (`speech/kind.py`).
    - To read a second file, such as a sample sheet, define `Reader.other_files`
      (`genomes/reader.py`).
    - For more games in the audit from files, define `MadeUpData.audit_files` (`tables/made_up.py`).
    """

    name: str
    """In the registry."""

    record: ClassVar[str] = "record"
    """What one record is called in messages."""
    schema_type: ClassVar[type[Schema]] = Schema
    settings: ClassVar[tuple[str, ...]] = ()
    """Those of `OPTIONAL_SETTINGS` that it uses. The others are refused."""
    builds_on: ClassVar[str | None] = None
    """A kind whose files this one reads too, but only if a setting or the method is its alone."""
    default_dataset: ClassVar[str | None] = None
    small_dataset: ClassVar[str | None] = None
    """Built-in datasets for `ppds run` and for `ppds check`. Without them, made-up records."""
    normalises: ClassVar[bool] = False
    """Whether `wrap_method` can normalise a user's records."""
    warp_strength: ClassVar[float] = 0.0
    """The default for a user's data."""

    @property
    def reader(self) -> Reader:
        """Reads a user's files, and learns the facts that were not declared."""
        raise NotImplementedError

    @property
    def writer(self) -> Writer:
        """Writes samples to the store and to exports."""
        raise NotImplementedError

    @property
    def evaluator(self) -> Evaluator:
        """Gives the scorers and the metrics their inputs."""
        raise NotImplementedError

    @property
    def made_up(self) -> MadeUpData:
        """Makes the records of `ppds check` and `ppds audit`."""
        raise NotImplementedError

    @property
    def export_pages(self) -> ExportPages:
        return ExportPages()

    @property
    def analyses(self) -> Analyses:
        return Analyses()

    @property
    def report_layout(self) -> ReportLayout:
        return ReportLayout()

    @property
    def records(self) -> str:
        """The plural of `record`."""
        return f"{self.record}s"

    @property
    def persons_records(self) -> str:
        """What a person has several of."""
        return self.records

    @property
    def noun(self) -> str:
        """What a file of this kind holds, as in "The data holds a table"."""
        return self.name

    def dataset_key_fields(self, schema: Schema, facts: Facts | None) -> Json:
        """What a run's key and record say of its dataset, beside the shape, classes and size."""
        return schema.key_fields()

    def wrap_method(
        self,
        method: Method,
        facts: Facts | None = None,
        delta: float = 1e-5,
        *,
        normalised: bool = True,
        learns_facts: bool = False,
    ) -> Method:
        """The method, with any steps that this kind adds to every fit on a user's data.

        For sampling from a stored generator, only `method` is given.
        """
        return method

    def modelled_schema(self, schema: Schema) -> Schema:
        """The schema that a method is given, if `samples` works out a part of each record."""
        return schema

    def modelled_records(self, records: Records, schema: Schema) -> Records:
        """The records in the `modelled_schema`. Each must be changed or left out alone."""
        return records

    def generator_warnings(
        self, schema: Schema, read_state: Callable[[], ArrayState], train: Records
    ) -> list[str]:
        """What the holder should know of a fit. They may count real records: no export has them."""
        return []

    def generator_notes(self, schema: Schema, read_state: Callable[[], ArrayState]) -> list[str]:
        """Paragraphs on a fit for an export's README, from its generator alone."""
        return []

    def check_condition(self, where: str, schema: Schema) -> None:
        """Raise a `UsageError` unless `samples` can follow this `Sampling.where`."""
        raise UsageError(f"--where does not apply to {self.noun}. Drop it.")

    def samples(self, draw: Draw, state: ArrayState, sampling: Sampling) -> Iterator[Records]:
        """Batches of samples, after any post-processing of this kind's."""
        return draw(state)


@cache
def built_in_kind(name: str) -> Kind:
    """The built-in kind of this name. For a plug-in's name, one with only the defaults."""
    entry = registry.built_in("kind").get(name)
    kind: Kind = pkgutil.resolve_name(entry.fields["target"])(name) if entry else Kind(name)
    return kind
