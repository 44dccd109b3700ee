"""Turns a sweep's overrides into its searches, the settings to try, and where jobs run."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from ppds_bench.config import grid, ranges
from ppds_bench.config.files import choices, read_choice
from ppds_bench.config.overrides import is_text, parsed_value, split
from ppds_bench.config.settings import RunConfig
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.names import match
from ppds_bench.core.settings import Count, Positive, validated
from ppds_bench.core.sok import SCENARIOS

T = TypeVar("T")

MAX_SEARCHES = 1000
SELECTION_SHARE = 0.125
"""Of private training units, which no fit of a sweep sees, so that they can choose among them."""
_IN_SEARCH_NAME = ("method", "dataset", "scenario", "eps", "augment", "noise")
_Word = Annotated[str, Field(pattern=r"^\S+$")] | None
"""It goes into a line of the job's script, which it must not end."""


@dataclass(frozen=True)
class SweepProtocol:
    choose_on: Literal["selection", "test"]
    rule: Literal["mean", "screening", "cnn"]
    redo: Literal["sampling", "fit"]
    shortlist: Count
    repeats: Annotated[int, Field(ge=1, le=1000)]
    max_settings: Count | None
    screening_samples: Annotated[int, Field(ge=100)] | None


@dataclass(frozen=True)
class Slurm:
    gpu_partition: _Word
    cpu_partition: _Word
    gpu_constraint: _Word
    cpu_constraint: _Word
    account: _Word
    qos: _Word
    gpu_type: _Word
    setup: tuple[str, ...]
    gpus: Annotated[int, Field(ge=0, le=1)]
    memory_gb: Positive | None
    fit_minutes: Count
    score_minutes: Count
    requeues: Annotated[int, Field(ge=0)]
    max_jobs: Count
    poll_seconds: Positive


@dataclass(frozen=True)
class Search:
    """The settings that a sweep compares for one method, dataset and budget."""

    base: RunConfig
    protocol: SweepProtocol
    trials: tuple[grid.Changes, ...]
    varied: tuple[str, ...] = field(default=(), compare=False)
    """As `key=value`, what tells it from other searches of its method, dataset and budget."""

    @property
    def repeats_the_winning_fit(self) -> bool:
        """Whether the first repeat is the very fit that the choice saw.

        That fit won partly by luck, so it would lift the mean of fits that are otherwise new.
        """
        new_fits = self.protocol.redo == "fit" and not self.base.dataset.private
        return not (new_fits and len(self.trials) > 1)

    @property
    def screening_samples(self) -> int | None:
        """The number of samples to screen on, or None for all of them, as on private data."""
        wanted = self.protocol.screening_samples
        fewer = wanted and wanted < self.base.samples and not self.base.dataset.private
        return wanted if fewer else None

    def trial(self, index: int) -> RunConfig:
        changes, sampling = self.trials[index], self.base.method.sampling_only
        typed = {f"method.{key}": value for key, value in changes.items() if key not in sampling}
        return replace(self.base.with_settings(changes), typed=self.base.typed | typed)

    def repeat(self, index: int, repeat: int, rate: float) -> RunConfig:
        """One of the final runs of a setting, with the CNN at the rate that was chosen for it."""
        config = self.trial(index)
        config = replace(config, evaluation=replace(config.evaluation, cnn_rates=(rate,)))
        if self.protocol.redo == "fit":
            skipped = 0 if self.repeats_the_winning_fit else 1
            seed = (config.seed + repeat + skipped) % 2**32
            return replace(config, seed=seed, typed=config.typed | {"seed": seed})
        return replace(config, repeat=(config.repeat + repeat) % 2**16)


@dataclass(frozen=True)
class Sweep:
    searches: tuple[Search, ...]
    slurm: Slurm | None
    """None for local processes."""


def compose_sweep(
    overrides: Sequence[str],
    configure: Callable[[Sequence[str]], RunConfig],
    config_dir: Path | None = None,
) -> Sweep:
    """The validated settings of a sweep, from its command-line overrides.

    Several values of a `method.*` setting make a grid. Several of any other make more searches.
    """
    typed = {key.lower(): text for key, text in split(overrides).items()}
    if "fit" in typed:
        raise UsageError("fit= names one fit, and a sweep compares several. Use it with ppds run.")
    if "repeats" in typed:
        typed["protocol.repeats"] = typed.pop("repeats")
    protocol, protocol_keys = _group("protocol", "default", typed)
    executor, executor_keys = _group("executor", "local", typed)
    which = match(typed.pop("grid", "default"), ["default", "short", "none"], "grid")
    lists = {key: _alternatives(key, text, config_dir) for key, text in typed.items()}
    method_lists = {key: lists.pop(key) for key in typed if key.startswith("method.")}
    if (count := math.prod(map(len, lists.values()))) > MAX_SEARCHES:
        raise UsageError(f"The sweep has {count:,} cells, and the limit is {MAX_SEARCHES:,}.")

    searches: list[Search] = []
    for texts in itertools.product(*lists.values()):
        chosen = dict(zip(lists, texts, strict=True)) | {"tuned": "false"}
        base = configure(_as_overrides(chosen))
        if base.facts:
            raise UsageError("Each fit of a sweep learns its own facts. Use facts= with ppds run.")
        rules = _protocol_of(base, protocol, protocol_keys)
        trials = _trials(base, method_lists, which, rules.max_settings, config_dir)
        _require_target(base, trials)
        if _needs_selection_split(base, trials) and "data.selection_share" not in chosen:
            chosen["data.selection_share"] = str(SELECTION_SHARE)
            base = configure(_as_overrides(chosen))
        search = Search(base, rules, trials, _varied(lists, chosen))
        if search not in searches:
            searches.append(search)
    return Sweep(tuple(searches), _slurm(executor, executor_keys))


def _as_overrides(chosen: dict[str, str]) -> list[str]:
    return [f"{key}={text}" for key, text in chosen.items()]


def _protocol_of(base: RunConfig, name: str, typed: dict[str, str]) -> SweepProtocol:
    """The named protocol under the run's profile, with the typed `protocol.*` settings."""
    rules = read_choice("protocol", name)
    rules |= rules.pop("profiles", {}).get(base.profile, {})
    # Each new fit on private data would spend ε again.
    auto = {"redo": "sampling" if base.dataset.private else "fit"}
    return _checked(SweepProtocol, "protocol", rules, typed, auto)


def _trials(
    base: RunConfig,
    method_lists: dict[str, list[str]],
    which: str,
    max_settings: int | None,
    config_dir: Path | None,
) -> tuple[grid.Changes, ...]:
    """The settings to try: the typed values if there are several, or else those of a grid."""
    # A grid must not follow a size that was read without noise.
    blind = base.with_settings(base.method.schedule.usual) if grid.size_is_secret(base) else base
    axes = {
        grid.setting_name(key, base): [parsed_value(key, text) for text in texts]
        for key, texts in method_lists.items()
    }
    has_typed_grid = any(len(values) > 1 for values in axes.values())
    # The authors' noise belongs to their winning setting, and another would cost another ε.
    if base.noise == "authors" and has_typed_grid:
        raise UsageError("noise=authors has one setting for each cell. Drop it, or the grid.")
    listed: list[grid.Changes]
    if which == "none" or base.noise == "authors" or has_typed_grid:
        listed = [{}]
    elif which == "short":
        listed = grid.short(blind)[:max_settings]
    else:
        listed = grid.changes(blind, config_dir, max_settings)
    rows = [row | given for row in listed for given in grid.product(axes) or [{}]]
    return _distinct(rows, blind)


def _require_target(base: RunConfig, trials: Sequence[grid.Changes]) -> None:
    evaluator = base.kind.evaluator
    if len(trials) > 1 and not evaluator.has_target(base.schema, base.data):
        raise UsageError(
            f"A sweep chooses by how well the samples predict a target. {evaluator.target_advice} "
            "With grid=none it tries one setting."
        )


def _needs_selection_split(base: RunConfig, trials: Sequence[grid.Changes]) -> bool:
    return base.dataset.private and len(trials) > 1


def _varied(lists: dict[str, list[str]], chosen: dict[str, str]) -> tuple[str, ...]:
    """As `key=value`, the settings that differ between searches and are not in their names."""
    keys = [key for key in lists if len(lists[key]) > 1 and key not in _IN_SEARCH_NAME]
    return tuple(f"{key}={chosen[key]}" for key in keys)


def _slurm(executor: str, typed: dict[str, str]) -> Slurm | None:
    """The cluster's settings, or None if the jobs run locally."""
    cluster = _checked(Slurm, "executor", read_choice("executor", "slurm"), typed, {})
    if typed and executor != "slurm":
        raise UsageError(f"{next(iter(typed))} is a setting of executor=slurm. Add that.")
    return cluster if executor == "slurm" else None


def _group(group: str, default: str, typed: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Take a group's choice and its keys out of `typed`."""
    name = match(typed.pop(group, default), choices(group), group)
    return name, {key: typed.pop(key) for key in list(typed) if key.startswith(f"{group}.")}


def _checked(kind: type[T], group: str, defaults: Json, typed: dict[str, str], auto: Json) -> T:
    """Validate a group's defaults with its typed settings.

    `auto` has what that word stands for, in the keys that take it.
    """
    known = [f"{group}.{key}" for key in defaults]
    given = {
        match(k, known, "setting").partition(".")[2]: parsed_value(k, t) for k, t in typed.items()
    }
    values = defaults | given
    values |= {key: meaning for key, meaning in auto.items() if values[key] == "auto"}
    return validated(kind, values, prefix=f"{group}.")


def _alternatives(key: str, text: str, config_dir: Path | None) -> list[str]:
    """Each value that a setting lists, with groups such as `all` expanded."""
    if is_text(key):
        return [text]
    if key in ("method", "dataset", "scenario"):
        groups, known = {"all": list(SCENARIOS)}, list(SCENARIOS)
        if key != "scenario":
            kind: registry.PartType = "method" if key == "method" else "dataset"
            groups, known = registry.groups(kind), registry.names(kind, config_dir)
        names = [name.strip() for name in text.strip("[]").split(",") if name.strip()]
        if not names:
            raise UsageError(f"{key}={text} names nothing. Choose from: {', '.join(known)}.")
        return [n for name in names for n in groups.get(name.lower(), [name])]
    return ranges.expand_values(key, text)


def _distinct(rows: list[grid.Changes], base: RunConfig) -> tuple[grid.Changes, ...]:
    """The rows without repeats, which scaling and fixed settings can cause."""
    whole = [base.method.settings | row for row in rows]
    return tuple(row for i, row in enumerate(rows) if whole.index(whole[i]) == i)
