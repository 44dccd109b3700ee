"""Group runs into the rows of a report, merging the records of one result."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ppds_bench.core import Json
from ppds_bench.core.sok import CNN
from ppds_bench.report.display_names import CLASSIFIERS
from ppds_bench.report.runs import (
    BudgetAndFraction,
    Extractor,
    MetricValue,
    RunResult,
    Variant,
    spelled,
    variant_of,
)
from ppds_bench.report.stats import Mean, mean_of

OTHER_ELEVEN = tuple(name for name in CLASSIFIERS if name not in (CNN, "mlp"))


@dataclass(eq=False)
class Row:
    """One method with one set of settings at one budget, and its repeats."""

    variant: Variant
    runs: list[RunResult] = field(default_factory=list)
    """Every record behind the row."""
    sweep: Json | None = None
    absence: str = ""
    """Why a method has a row but no result."""
    setting: str = ""
    """How the row was made, and how it differs from those beside it."""
    shown: bool = True
    """False for a row that only the CSV files have room for."""
    tried: tuple[str, ...] = ()
    """For a sweep without a result, the settings that it changed."""
    number: int = 1
    """Its place among the rows of its method and budget. The first stands for them."""

    @property
    def name(self) -> str:
        name = self.variant.printed
        return f"{name} #{self.number}" if self.number > 1 else name

    @cached_property
    def lead(self) -> tuple[Any, ...]:
        """The cells that start its line in a table."""
        variant, budget = self.variant, self.variant.budget
        return *budget, self.name, budget.label, variant.method, self.setting, variant.guarantee

    @cached_property
    def comparison_group(self) -> tuple[BudgetAndFraction, str, bool] | None:
        """The group that the row is ranked in, or None if its ε is not accounted.

        Rows compete only at one budget and privacy unit, and all with or all without public data.
        """
        if self.variant.guarantee != "dp" or self.variant.authors_noise or not self.runs:
            return None
        return self.variant.budget, self.runs[0].privacy["unit"], bool(self.public_data)

    @property
    def public_data(self) -> str:
        """The source of the public data that the method was pretrained on, if any."""
        if not self.runs:
            return ""
        return str(self.runs[0].privacy.get("pretrained", {}).get("source", ""))

    @cached_property
    def repeats(self) -> list[RunResult]:
        """One result for each draw of samples, however many records hold its parts."""
        draws = defaultdict(list)
        for run in self.runs:
            draws[run.seed, run.repeat, run.samples].append(run)
        return [_merged(draws[draw]) for draw in sorted(draws)]

    @cached_property
    def fits(self) -> int:
        """The number of independent fits, which tables call n."""
        return len({run.fit for run in self.runs})

    @property
    def epsilon(self) -> float:
        """The ε of the row's budget, or what the authors' noise really costs."""
        if self.variant.authors_noise and self.runs:
            return self.runs[0].privacy["epsilon"] or self.variant.budget.eps
        return self.variant.budget.eps

    @property
    def optimistic(self) -> bool:
        """Whether its settings were chosen on the test set."""
        swept = self.sweep is not None and self.sweep["protocol"]["choose_on"] == "test"
        return swept or self.variant.optimistic

    @cached_property
    def accuracy(self) -> dict[str, Mean]:
        """Each classifier's mean accuracy in percent, and that of the other eleven as `others`."""
        lost = self.sweep["protocol"]["repeats"] - len(self.repeats) if self.sweep else 0
        lost = max(lost, self.absence == "failed")
        asked = self.sweep["settings"]["classifiers"] if self.sweep else CLASSIFIERS
        scores = [(run.fit, run.accuracy) for run in self.repeats]
        failures = [name for run in self.repeats for name in run.failures]
        means = {
            name: mean_of(
                [(fit, 100 * score[name]) for fit, score in scores if name in score],
                failures.count(name) + (lost if name in asked else 0),
            )
            for name in {*CLASSIFIERS, *asked, *failures}.union(*(score for _, score in scores))
        }
        failed = max(means[name].failed for name in OTHER_ELEVEN)
        means["others"] = _mean_of_other_eleven(scores, failed)
        return defaultdict(Mean, means)

    @cached_property
    def readings(self) -> dict[tuple[str, Extractor], list[MetricValue]]:
        """Each metric's values in the repeats, by its name and feature extractor."""
        found = defaultdict(list)
        for run in self.repeats:
            for key, reading in run.metrics.items():
                found[key].append(reading)
        return dict(found)

    def metric(self, key: tuple[str, Extractor], scale: float = 1) -> Mean:
        """Return a metric's mean over the fits, times `scale`."""
        readings = [(run.fit, run.metrics[key].value) for run in self.repeats if key in run.metrics]
        values = [(fit, scale * value) for fit, value in readings if value is not None]
        return mean_of(values, len(readings) - len(values), "n/a")

    def seconds(self, stage: str) -> Mean:
        """Return the mean time of a stage. Outside samples have none for fitting or sampling."""
        if self.variant.outside and stage in ("fit", "sample"):
            return Mean()
        return mean_of((r.fit, s) for r in self.repeats if (s := r.seconds[stage]) is not None)

    @property
    def standing(self) -> tuple[Any, ...]:
        """A sort key that puts first the row that best represents its method, ignoring scores."""
        settings = self.variant.settings
        return (
            not self.runs,
            not any(run.accuracy for run in self.runs),
            settings.get("augment", "none") != "none",
            settings.get("evaluation.round_pixels") == "true",
            self.variant.older_code,
            self.sweep is None,
            self.optimistic,
            -self.fits,
            -len(self.repeats),
            -max((len(run.accuracy) for run in self.repeats), default=0),
        )


def _mean_of_other_eleven(scores: Sequence[tuple[str, dict[str, float]]], failed: int) -> Mean:
    """Average the eleven classifiers in each (fit, accuracies) pair that has them all."""
    averages = [
        (fit, 100 * math.fsum(accuracy[name] for name in OTHER_ELEVEN) / 11)
        for fit, accuracy in scores
        if all(name in accuracy for name in OTHER_ELEVEN)
    ]
    return mean_of(averages, failed)


def _merged(parts: list[RunResult]) -> RunResult:
    """Merge the records that scored one draw of samples into one result.

    The fullest record gives the times. A value beats a failure to get it.
    """
    whole, *rest = sorted(
        parts, key=lambda run: (run.own_trees, -len(run.accuracy), -len(run.metrics), run.id)
    )
    for part in rest:
        accuracy = part.accuracy | whole.accuracy
        measured = {key: r for key, r in whole.metrics.items() if r.value is not None}
        failures = part.failures | whole.failures
        metric_seconds = max(whole.seconds["metrics"] or 0, part.seconds["metrics"] or 0)
        whole = replace(
            whole,
            accuracy=accuracy,
            own_trees=(whole if "xgboost" in whole.accuracy else part).own_trees,
            failures={name: why for name, why in failures.items() if name not in accuracy},
            metrics=whole.metrics | part.metrics | measured,
            seconds=whole.seconds | {"metrics": metric_seconds or None},
            warnings=list(dict.fromkeys(whole.warnings + part.warnings)),
        )
    return whole


def _join_default_sample_counts(runs: list[RunResult]) -> list[RunResult]:
    """Give private fits of one command one variant, even if their default `samples` differ."""

    def with_samples(variant: Variant, samples: str) -> Variant:
        return replace(variant, settings=variant.settings | {"samples": samples})

    def joined(run: RunResult) -> RunResult:
        numbers = defaults.get(with_samples(run.variant, "").key, set())
        if run.variant.settings["samples"] not in numbers:
            return run
        return replace(
            run, variant=with_samples(run.variant, " or ".join(sorted(numbers, key=int)))
        )

    defaults: dict[Any, set[str]] = defaultdict(set)
    for run in runs:
        if run.samples_follow_size:
            defaults[with_samples(run.variant, "").key].add(run.variant.settings["samples"])
    return [joined(run) for run in runs] if defaults else runs


def _join_outside_files(runs: list[RunResult]) -> list[RunResult]:
    """Give files of outside samples under one name one variant, if their seeds all differ.

    Two files with one seed may be two versions of the tool, whose mean would be neither's.
    """

    def nameless(run: RunResult) -> Variant:
        return replace(run.variant, settings=run.variant.settings | {"method.file": "several"})

    files: dict[Any, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for run in runs:
        if run.variant.outside:
            files[nameless(run).key][run.seed].add(run.fit)
    joined = {
        key
        for key, seeds in files.items()
        if len(set().union(*seeds.values())) > 1 and all(len(fits) == 1 for fits in seeds.values())
    }
    return [
        replace(run, variant=nameless(run))
        if run.variant.outside and nameless(run).key in joined
        else run
        for run in runs
    ]


def _tried(sweep: Json) -> dict[str, str]:
    """Return the settings that a sweep changed: the winner's values, or else all that it tried."""
    trials = sweep["trials"] if sweep["winner"] is None else [sweep["trials"][sweep["winner"]]]
    changes = [{k.removeprefix("method."): v for k, v in t["changes"].items()} for t in trials]
    defaults = sweep["settings"]["method"]["settings"]
    return {
        f"method.{key}": ",".join(
            dict.fromkeys(spelled(change.get(key, defaults.get(key))) for change in changes)
        )
        for key in dict.fromkeys(key for change in changes for key in change)
    }


def _sweep_row(sweep: Json, runs: list[RunResult]) -> Row:
    """Return a sweep's row, given the runs of its winner. It has none if the sweep failed."""
    receipts = [trial["privacy"] for trial in sweep["trials"] if trial["privacy"]]
    base = variant_of(sweep, receipts[0]["guarantee"] if receipts else "")
    if not runs:
        tried = _tried(sweep)
        return Row(replace(base, settings=base.settings | tried), runs, sweep, tried=tuple(tried))
    # The winner's runs keep one CNN rate, but the row chose among all of them.
    rates = {key: value for key, value in base.settings.items() if key == "evaluation.cnn_rates"}
    winner = runs[0].variant
    return Row(replace(winner, settings=winner.settings | rates), runs, sweep)


def rows_of(runs: Iterable[RunResult], sweeps: Sequence[Json]) -> list[Row]:
    """A row for each sweep, and one for each variant among the runs that no sweep lists."""
    variants: dict[Any, dict[Any, list[RunResult]]] = defaultdict(lambda: defaultdict(list))
    draws = {}
    by_id = sorted(runs, key=lambda run: run.id)
    for run in _join_outside_files(_join_default_sample_counts(by_id)):
        draws[run.id] = variants[run.variant.key][run.seed, run.repeat, run.samples]
        draws[run.id].append(run)

    rows: list[Row] = []
    swept: set[str] = set()
    for sweep in sorted(sweeps, key=lambda sweep: sweep["id"]):
        listed = {run.id: run for key in sweep["runs"] for run in draws.get(key, ())}
        swept |= listed.keys()
        rows.append(_sweep_row(sweep, list(listed.values())))
    for variant in variants.values():
        if plain := [run for draw in variant.values() for run in draw if run.id not in swept]:
            rows.append(Row(plain[0].variant, plain))
    return rows
