"""The settings of one run, and their validation."""

import math
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from ppds_bench.core import Json, Schema, UsageError, registry
from ppds_bench.core.facts import RECORD, Facts, ReadOptions, SplitScheme
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.core.settings import Count, Fraction, NonNegative, Positive, attributes, validated

MAX_EPSILON = 10_000


@dataclass(frozen=True)
class SettingsForEpsilon:
    """A method's settings for one ε, with fallbacks for data that is too small for them."""

    suited: dict[str, Any] = field(default_factory=dict)
    usual: dict[str, Any] = field(default_factory=dict)
    room: int = 0
    """The batch that the data must allow."""


@dataclass(frozen=True)
class MethodSpec:
    """A method's name, code and settings."""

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
    schedule: SettingsForEpsilon = SettingsForEpsilon()
    defaults: str = field(default="", compare=False)
    """A hash of what files decide: the method's config, and a saved winner."""
    program: Any = field(default=None, compare=False)
    """For an outside program, its `Program`. `version` stands for its command."""

    @property
    def gives_records(self) -> bool:
        """Whether it gets the records whole, and its samples are taken as they are."""
        return self.real_data or bool(self.program)

    @property
    def outside(self) -> bool:
        """Whether it stands for samples that other code made, and so has no method."""
        return not self.target

    def key_fields(self) -> Json:
        settings = {k: v for k, v in self.settings.items() if (k, v) not in self.off.items()}
        return {"name": self.name, "version": self.version, "settings": settings}

    def build(self) -> Any:
        """The method object, with its settings validated."""
        if self.program:
            return self.program.with_settings(self.settings)
        return validated(pkgutil.resolve_name(self.target), self.settings, prefix="method.")


@dataclass(frozen=True)
class DatasetSpec:
    """A dataset's name, kind and schema; and for a user's data, its facts."""

    name: str
    kind: Kind
    schema: Schema
    """Of all its training records, before `fraction` takes its part."""
    digest: str | None = None
    """Set for a user's data, which it identifies within the store. It is not for sharing."""
    public: bool = False
    """The user's word that their data needs no protection."""
    facts: Facts | None = None
    """Of a user's data. On private data they stand in for a fit's, until `has_learnt_facts`."""
    has_learnt_facts: bool = False
    problems: tuple[str, ...] = ()
    """Of private data, what its exact records show to be wrong. One record could cause or cure
    each, so none of them may refuse a fit that has a guarantee."""

    @property
    def size(self) -> int:
        return self.schema.size

    def with_size(self, size: int) -> "DatasetSpec":
        return replace(self, schema=replace(self.schema, size=size))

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
class RunSettings:
    """The settings that need no data to be validated."""

    method: MethodSpec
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
    tuned: bool
    allow_no_guarantee: bool
    device: Literal["auto", "cpu", "cuda"]
    checkpoint_seconds: NonNegative
    fit: str | None
    """The id of a stored fit to use, in place of the one that these settings would make."""
    facts: str | None
    """The id of a stored fit whose learnt facts a new fit takes, in place of learning them."""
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
    quick_hashes: bool = field(default=False, compare=False)
    """It uses a fit of a large table that was not split as a small one is."""
    chosen_on: str | None = None
    """The split on which a saved winner's settings were chosen."""
    after_sweep: bool = field(default=False, compare=False)
    """Its settings were chosen on this private data, within the store's total."""
    multiplier: float | None = None
    """The authors' noise, per unit of sensitivity. `eps` is then only what the SoK states."""
    unit_stated: bool = field(default=False, compare=False)
    """The user has said whom ε protects: with `data.unit=record`, or by naming the people."""
    split: SplitScheme = "keyed"
    """Of private data."""

    def __post_init__(self) -> None:
        if MAX_EPSILON < self.eps < math.inf:
            raise UsageError(
                f"eps={self.eps:g} is above {MAX_EPSILON}. For no privacy use eps=inf."
            )


@dataclass(frozen=True, kw_only=True)
class RunConfig(RunSettings):
    """All the validated settings of one run."""

    dataset: DatasetSpec
    data: ReadOptions

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dataset.awaits_facts:
            return
        schema, least = self.schema, self.schema.n_classes or 1
        if schema.size < least:
            classes = f" for {least} classes" if schema.classes else ""
            raise UsageError(
                f"fraction={self.fraction:g} leaves {schema.size} records{classes}. "
                "Use a larger fraction."
            )
        if not least <= self.samples <= schema.most_samples:
            raise UsageError(
                f"samples={self.samples} is out of range: "
                f"use {least} to {schema.most_samples} for {self.dataset.name}."
            )

    @property
    def kind(self) -> Kind:
        return self.dataset.kind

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
        samples, facts = self.most_samples or self.samples, self.dataset.facts
        if self.most_samples and facts:
            samples = min(samples, facts.default_samples(of_people=bool(self.data.unit)))
        if method.program:
            settings |= method.program.sized(samples)
        return replace(self, method=replace(method, settings=settings), samples=samples)

    def with_facts(self, facts: Facts) -> "RunConfig":
        """The same run with the facts that a fit learnt, and none that was read without noise."""
        least = len(facts.classes) or 1
        schema = replace(facts.schema, size=max(facts.size, math.ceil(least / self.fraction)))
        dataset = replace(
            self.dataset, schema=schema, facts=facts, has_learnt_facts=True, problems=()
        )
        samples = least if self.most_samples else self.samples
        return replace(self, dataset=dataset, samples=samples).sized()

    def with_learnt_facts(self, fit: Mapping[str, Any]) -> "RunConfig":
        """The same run with the facts and the split in a private fit's record."""
        facts = validated(self.kind.reader.facts_type, fit["facts"] or {})
        return replace(self.with_facts(facts), split=fit["split"])

    @property
    def normalised(self) -> bool:
        """Whether the fit normalises its records. The built-in datasets are known to suit."""
        built_in = registry.built_in("method").get(self.method.name)
        suits = built_in is not None and built_in.fields.get("normalise", True)
        is_wanted = self.dataset.from_user and suits and not self.before_normalising
        return is_wanted and self.kind.normalises

    @property
    def unit(self) -> str:
        return self.data.unit or RECORD

    def label(self, stage: str) -> str:
        return f"{stage} of {self.method.name} on {self.dataset.name} at eps={self.eps:g}"

    def key_fields(self) -> Json:
        """The settings that a result depends on. Keys hash these, so each is listed by hand."""
        method, dataset, evaluation = self.method, self.dataset, self.evaluation
        settings = {
            "method": method.key_fields() | attributes(method, "real_data outside sampled_by"),
            "dataset": attributes(dataset, "name digest private")
            | attributes(dataset.schema, "shape classes size")
            | self.kind.dataset_key_fields(dataset.schema, dataset.facts),
            **attributes(self, "scenario profile eps delta fraction seed repeat samples augment"),
            **attributes(self, "warp_strength balanced after_sweep classifiers metrics fit"),
            "evaluation": attributes(
                evaluation, "backend cnn_epochs cnn_rates round_pixels features"
            ),
            "optimistic": self.chosen_on == "test",
            "attack": attributes(self.attack, "members"),
            "data": self.data.key_fields(),
        }
        if self.multiplier is not None:
            settings["multiplier"] = self.multiplier
        return settings

    def recorded(self) -> Json:
        """A record's `settings`: the named ones, and those that say where and how to run."""
        more = attributes(self, "noise tuned allow_no_guarantee device checkpoint_seconds")
        return self.key_fields() | more | {"kind": self.kind.name}

    @property
    def draw_seed(self) -> int:
        """The seed for sampling and scoring. At repeat 0 it equals the fit's `seed`."""
        return draw_seed(self.seed, self.repeat)

    @property
    def schema(self) -> Schema:
        return replace(self.dataset.schema, size=round(self.dataset.size * self.fraction))


def draw_seed(seed: int, repeat: int) -> int:
    return (seed + repeat * 0x9E3779B1) % 2**32
