"""The settings of one run, and their validation."""

import functools
import json
import math
import pkgutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, Literal, TypeVar

import pydantic
from pydantic import Field

from ppds_bench.core import Json, Schema, UsageError, registry
from ppds_bench.core.facts import RECORD, Facts, ReadOptions, Split
from ppds_bench.core.settings import Count, Fraction, NonNegative, Positive
from ppds_bench.core.tables.columns import Table

T = TypeVar("T")

MAX_EPSILON = 10_000
MAX_SYNTHETIC_VALUES = 2**31
"""Images times pixels: 8.6 GB, which the classifiers hold in memory."""

MAX_SYNTHETIC_CELLS = 2**27
"""Rows times columns: 1.1 GB."""
_ADVICE = {
    "eps": "a number above 0, such as 1 or 0.2, or inf for no privacy",
    "delta": "a number between 0 and 1, such as 1e-5",
}


@dataclass(frozen=True)
class Schedule:
    """The settings that suit an ε, and those that stand in where the data is too small for them."""

    suited: dict[str, Any] = field(default_factory=dict)
    usual: dict[str, Any] = field(default_factory=dict)
    room: int = 0
    """The batch that the data must allow."""


@dataclass(frozen=True)
class MethodSpec:
    name: str
    target: str
    """Where the class is imported from. It is empty for samples that other code made."""
    version: int
    """Raised whenever the method's output changes, so that stored fits are not reused."""
    settings: dict[str, Any] = field(default_factory=dict)
    real_data: bool = False
    sampling_only: tuple[str, ...] = ()
    """Settings that the fit does not read, so that changing one spends no ε."""
    off: dict[str, Any] = field(default_factory=dict)
    """The values at which some settings do nothing. Keys and records then leave them out."""
    sampled_by: int | None = None
    """Today's version, where `version` is that of an earlier fit."""
    schedule: Schedule = Schedule()
    defaults: str = field(default="", compare=False)
    """A hash of what files decide: the method's config, and a saved winner."""

    @property
    def outside(self) -> bool:
        return not self.target

    def named(self) -> Json:
        settings = {k: v for k, v in self.settings.items() if (k, v) not in self.off.items()}
        return {"name": self.name, "version": self.version, "settings": settings}

    def build(self) -> Any:
        """The method object, with its settings validated. This imports PyTorch."""
        return validated(pkgutil.resolve_name(self.target), self.settings, prefix="method.")


@dataclass(frozen=True)
class DatasetSpec:
    name: str
    shape: tuple[Count, ...]
    classes: tuple[str, ...]
    size: Count
    digest: str | None = None
    """Set for a user's data, which it identifies within the store. It is not for sharing."""
    public: bool = False
    """The user's word that their data needs no protection."""
    facts: Facts | None = None
    """Of a user's data. On private data they stand in for a fit's, until `has_learnt_facts`."""
    has_learnt_facts: bool = False
    table: Table | None = None
    problems: tuple[str, ...] = ()
    """Of private data, what its exact records show to be wrong. One record could cause or cure
    each, so none of them may refuse a fit that has a guarantee."""

    @property
    def awaits_facts(self) -> bool:
        """Whether its facts are still exact ones of private data, which only the holder sees."""
        return self.private and not self.has_learnt_facts

    def require_no_problem(self) -> None:
        if self.problems:
            raise UsageError(self.problems[0])

    @property
    def from_user(self) -> bool:
        return self.digest is not None

    @property
    def private(self) -> bool:
        return self.from_user and not self.public


@dataclass(frozen=True)
class Attack:
    members: Count | None


@dataclass(frozen=True)
class Evaluation:
    backend: Literal["fast", "stock"]
    cnn_epochs: Count
    cnn_rates: Annotated[tuple[Positive, ...], Field(min_length=1)]
    round_pixels: bool
    features: Literal["lenet", "dinov2", "inception"]


@dataclass(frozen=True)
class RunConfig:
    method: MethodSpec
    dataset: DatasetSpec
    scenario: str | None
    profile: str
    eps: Annotated[float, Field(gt=0)]
    delta: Annotated[float, Field(gt=0, lt=1)]
    fraction: Fraction
    noise: Literal["calibrated", "authors"]
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    repeat: Annotated[int, Field(ge=0, lt=2**16)]
    samples: Count
    augment: Literal["none", "warp"]
    warp_strength: Annotated[NonNegative, Field(le=5)]
    classifiers: tuple[str, ...]
    metrics: tuple[str, ...]
    evaluation: Evaluation
    attack: Attack
    data: ReadOptions
    tuned: bool
    allow_no_guarantee: bool
    device: Literal["auto", "cpu", "cuda"]
    checkpoint_seconds: NonNegative
    fit: str | None
    """The id of a stored fit to use, in place of the one that these settings would make."""
    refit: bool
    total_eps: Positive | None
    total_delta: Annotated[float, Field(gt=0, lt=1)]
    balanced: bool
    most_samples: int | None
    """The limit on the default number of samples, or None if the user gave the number."""
    typed: Json = field(compare=False)
    """Of the settings that decide the fit, those that the user typed. The rest are defaults."""
    typed_sampling: tuple[str, ...] = field(compare=False)
    """The same for the names of the method's `sampling_only` settings."""
    reused: bool = field(default=False, compare=False)
    """It uses a fit that today's defaults would not make."""
    before_normalising: bool = field(default=False, compare=False)
    """It uses a fit that was started without finding its images' levels."""
    chosen_on: str | None = None
    """The split on which a saved winner's settings were chosen."""
    after_sweep: bool = field(default=False, compare=False)
    """Its settings were chosen on this private data, within the store's total."""
    multiplier: float | None = None
    """The authors' noise, per unit of sensitivity. `eps` is then only what the SoK states."""
    unit_stated: bool = field(default=False, compare=False)
    """The user has said whom ε protects: with `data.unit=record`, or by naming the people."""
    split: Split = "keyed"
    """Of private data."""

    def __post_init__(self) -> None:
        schema = self.schema
        if MAX_EPSILON < self.eps < math.inf:
            raise UsageError(
                f"eps={self.eps:g} is above {MAX_EPSILON}. For no privacy use eps=inf."
            )
        if self.dataset.awaits_facts:
            return
        if schema.table and schema.size < 1:
            raise UsageError(f"fraction={self.fraction:g} leaves no rows. Use a larger fraction.")
        if schema.size < schema.n_classes:
            raise UsageError(
                f"fraction={self.fraction:g} leaves {schema.size} records for "
                f"{schema.n_classes} classes. Use a larger fraction."
            )
        most = most_samples(schema)
        if not schema.n_classes <= self.samples <= most:
            raise UsageError(
                f"samples={self.samples} is out of range: "
                f"use {schema.n_classes or 1} to {most} for {self.dataset.name}."
            )

    def with_settings(self, changes: dict[str, Any]) -> "RunConfig":
        """The same run with some of the method's settings changed."""
        method, schedule = self.method, self.method.schedule
        usual = {key: value for key, value in schedule.usual.items() if key not in changes}
        method = replace(
            method, settings=method.settings | changes, schedule=replace(schedule, usual=usual)
        )
        return replace(self, method=method)

    def sized(self) -> "RunConfig":
        """The same run with the defaults that depend on the dataset's size and shape.

        No default may depend on those anywhere else.
        """
        method, schedule, schema = self.method, self.method.schedule, self.schema
        # The attacks fit on a quarter of the records, and a sweep may double the batch.
        room = min(schema.size // 4, self.attack.members or schema.size) // 2
        source = schedule.suited if schedule.room <= room else schedule.usual
        settings = method.settings | {key: source[key] for key in schedule.usual}
        samples = self.samples
        if self.most_samples and schema.table and self.dataset.from_user:
            samples = min(self._default_rows, self.most_samples)
        elif self.most_samples:
            wanted = (
                user_samples(self.dataset.size, schema.features, bool(self.data.unit))
                if self.dataset.from_user
                else math.inf
            )
            samples = int(min(wanted, self.most_samples))
        return replace(self, method=replace(method, settings=settings), samples=samples)

    @property
    def _default_rows(self) -> int:
        """The default number of synthetic rows: about as many as the training rows."""
        rows = (self.dataset.facts and self.dataset.facts.rows) or self.dataset.size
        return min(max(int(float(f"{rows:.2g}")), 100), most_samples(self.schema))

    def with_facts(self, facts: Facts) -> "RunConfig":
        """The same run with the facts that a fit learnt, and none that was read without noise."""
        size = max(facts.size, math.ceil((len(facts.classes) or 1) / self.fraction))
        dataset = replace(
            self.dataset,
            shape=facts.shape,
            classes=facts.classes,
            size=size,
            facts=facts,
            has_learnt_facts=True,
            table=facts.table,
            problems=(),
        )
        samples = (len(facts.classes) or 1) if self.most_samples else self.samples
        return replace(self, dataset=dataset, samples=samples).sized()

    @property
    def normalised(self) -> bool:
        """Whether the fit finds its images' levels. The built-in datasets' are known to suit."""
        built_in = self.method.name in registry.built_in("method")
        return (
            self.dataset.from_user
            and not self.dataset.table
            and built_in
            and not self.before_normalising
        )

    @property
    def unit(self) -> str:
        return self.data.unit or RECORD

    def label(self, stage: str) -> str:
        return f"{stage} of {self.method.name} on {self.dataset.name} at eps={self.eps:g}"

    def named(self) -> Json:
        """The settings that a result depends on. Keys hash these, so each is listed by hand."""
        method, dataset, evaluation, data = self.method, self.dataset, self.evaluation, self.data
        named = {
            "method": method.named() | _named(method, "real_data outside sampled_by"),
            "dataset": _named(dataset, "name shape classes size digest private"),
            **_named(self, "scenario profile eps delta fraction seed repeat samples augment"),
            **_named(self, "warp_strength balanced after_sweep classifiers metrics fit"),
            "evaluation": _named(evaluation, "backend cnn_epochs cnn_rates round_pixels features"),
            "optimistic": self.chosen_on == "test",
            "attack": _named(self.attack, "members"),
            "data": _named(data, "size mode test_share selection_share range classes count unit")
            | _named(data, "path_column label_column"),
        }
        if self.multiplier is not None:
            named["multiplier"] = self.multiplier
        if table := dataset.table:
            rows = self._default_rows if dataset.from_user else None
            named["dataset"]["table"] = _named(table, "digest target task") | {"rows": rows}
            named["data"] = _named(data, "test_share selection_share count unit") | self.of_table()
            named["data"]["kind"] = "table"
        return named

    def of_table(self) -> Json:
        """The `data.*` settings that only tables have."""
        columns = self.data.columns and [asdict(column) for column in self.data.columns]
        return _named(self.data, "target decimal rows_per_person") | {"columns": columns}

    def recorded(self) -> Json:
        """A record's `settings`: the named ones, and those that say where and how to run."""
        more = _named(self, "noise tuned allow_no_guarantee device checkpoint_seconds")
        return self.named() | more

    @property
    def draw_seed(self) -> int:
        """The seed for sampling and scoring. At repeat 0 it equals the fit's `seed`."""
        return draw_seed(self.seed, self.repeat)

    @property
    def schema(self) -> Schema:
        size = round(self.dataset.size * self.fraction)
        return Schema(self.dataset.shape, self.dataset.classes, size, self.dataset.table)


def most_samples(schema: Schema) -> int:
    return (MAX_SYNTHETIC_CELLS if schema.table else MAX_SYNTHETIC_VALUES) // schema.features


def draw_seed(seed: int, repeat: int) -> int:
    return (seed + repeat * 0x9E3779B1) % 2**32


def user_samples(size: int, features: int, people: bool = False) -> int:
    """The default number of synthetic images for a user's data.

    It is about the number of training units, rounded coarsely so that fits share it.
    """
    least = 20_000 if people else 2000  # Their number of records is not known.
    return min(max(int(float(f"{size:.1g}")), least), 60_000, 2**28 // features)


def _named(settings: object, names: str) -> Json:
    return {name: getattr(settings, name) for name in names.split()}


_adapter: Callable[[Any], pydantic.TypeAdapter[Any]] = functools.lru_cache(pydantic.TypeAdapter)


def validated(kind: type[T], values: dict[str, Any], prefix: str = "") -> T:
    """Build a dataclass strictly: text is no number, and neither is a boolean."""
    try:
        return _adapter(kind).validate_json(json.dumps(values), strict=True)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        key = prefix + ".".join(part for part in error["loc"] if isinstance(part, str))
        problem = error["msg"].replace("Input", "it").replace("valid array", "list, such as [1,2]")
        if key in _ADVICE:
            problem = f"it should be {_ADVICE[key]}"
        raise UsageError(f"{key}={error['input']} is not valid: {problem}.") from None
