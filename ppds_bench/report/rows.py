"""From runs to rows: which runs are one result, and which are repeats of one row."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ppds_bench.core import Json
from ppds_bench.core.protocol import CNN
from ppds_bench.report.lists import CLASSIFIERS
from ppds_bench.report.runs import Extractor, MetricValue, Run, Variant, variant_of
from ppds_bench.report.stats import Mean, mean_of

OTHER_ELEVEN = tuple(name for name in CLASSIFIERS if name not in (CNN, "mlp"))


@dataclass(eq=False)
class Row:
    variant: Variant
    runs: list[Run] = field(default_factory=list)
    """Every record behind the row."""
    sweep: Json | None = None
    absence: str = ""
    """Why a method has a row but no result."""
    setting: str = ""
    """How the row was made, and how it differs from those beside it."""
    shown: bool = True
    """False for a row that only the CSV files have room for."""

    @cached_property
    def repeats(self) -> list[Run]:
        """One result for each draw of samples, however many records hold its parts."""
        draws = defaultdict(list)
        for run in self.runs:
            draws[run.seed, run.repeat, run.samples].append(run)
        return [_merged(draws[draw]) for draw in sorted(draws)]

    @cached_property
    def accuracy(self) -> dict[str, Mean]:
        """In percent: each classifier, and `others`, the mean of the eleven in each repeat."""
        lost = self.sweep["protocol"]["repeats"] - len(self.repeats) if self.sweep else 0
        lost = max(lost, self.absence == "failed")
        asked = self.sweep["settings"]["classifiers"] if self.sweep else CLASSIFIERS
        scores = [run.accuracy for run in self.repeats]
        failures = [name for run in self.repeats for name in run.failures]
        means = {
            name: mean_of(
                [100 * score[name] for score in scores if name in score],
                failures.count(name) + (lost if name in asked else 0),
            )
            for name in {*CLASSIFIERS, *asked, *failures}.union(*scores)
        }
        whole = [score for score in scores if all(name in score for name in OTHER_ELEVEN)]
        means["others"] = mean_of(
            [100 * sum(score[name] for name in OTHER_ELEVEN) / 11 for score in whole],
            max(means[name].failed for name in OTHER_ELEVEN),
        )
        return defaultdict(Mean, means)

    @cached_property
    def readings(self) -> dict[tuple[str, Extractor], list[MetricValue]]:
        found = defaultdict(list)
        for run in self.repeats:
            for key, reading in run.metrics.items():
                found[key].append(reading)
        return dict(found)

    def metric(self, key: tuple[str, Extractor], scale: float = 1) -> Mean:
        readings = self.readings.get(key, ())
        values = [scale * r.value for r in readings if r.value is not None]
        return mean_of(values, len(readings) - len(values), "n/a")

    def seconds(self, stage: str) -> Mean:
        """Repeats that share a fit count its time once. Outside samples were not timed here."""
        if self.variant.outside and stage in ("fit", "sample"):
            return Mean()
        runs = {run.fit: run for run in self.repeats}.values() if stage == "fit" else self.repeats
        return mean_of([s for run in runs if (s := run.seconds[stage]) is not None])

    @property
    def standing(self) -> tuple[Any, ...]:
        """Sorts first the row that best stands for its method. It never looks at a score."""
        settings = self.variant.settings
        return (
            not self.runs,
            settings.get("augment") != "none",
            settings.get("evaluation.round_pixels") == "true",
            self.sweep is None,
            self.sweep is not None and self.sweep["protocol"]["choose_on"] == "test",
            -len(self.repeats),
            -max((len(run.accuracy) for run in self.repeats), default=0),
        )


def _merged(parts: list[Run]) -> Run:
    """The fullest record gives the times. A value beats a failure to get it."""
    whole, *rest = sorted(parts, key=lambda run: (-len(run.accuracy), -len(run.metrics), run.id))
    for part in rest:
        accuracy = part.accuracy | whole.accuracy
        measured = {key: r for key, r in whole.metrics.items() if r.value is not None}
        failures = part.failures | whole.failures
        metric_seconds = max(whole.seconds["metrics"] or 0, part.seconds["metrics"] or 0)
        whole = replace(
            whole,
            accuracy=accuracy,
            failures={name: why for name, why in failures.items() if name not in accuracy},
            metrics=whole.metrics | part.metrics | measured,
            seconds=whole.seconds | {"metrics": metric_seconds or None},
            warnings=list(dict.fromkeys(whole.warnings + part.warnings)),
        )
    return whole


def rows_of(runs: Iterable[Run], sweeps: Sequence[Json]) -> list[Row]:
    """A row for each sweep, and one for each variant among the runs that no sweep lists."""
    variants: dict[Any, dict[Any, list[Run]]] = defaultdict(lambda: defaultdict(list))
    draws = {}
    for run in sorted(runs, key=lambda run: run.id):
        draws[run.id] = variants[run.variant.key][run.seed, run.repeat, run.samples]
        draws[run.id].append(run)

    rows: list[Row] = []
    swept: set[str] = set()
    for sweep in sorted(sweeps, key=lambda sweep: sweep["id"]):
        own = {run.id: run for key in sweep["runs"] for run in draws.get(key, ())}
        swept |= own.keys()
        receipts = [trial["privacy"] for trial in sweep["trials"] if trial["privacy"]]
        base = variant_of(sweep, receipts[0]["guarantee"] if receipts else "")
        found = list(own.values())
        if found:  # The winner's runs keep one CNN rate, but the row chose among all of them.
            rates = {"evaluation.cnn_rates": base.settings["evaluation.cnn_rates"]}
            base = replace(found[0].variant, settings=found[0].variant.settings | rates)
        rows.append(Row(base, found, sweep))
    for variant in variants.values():
        if plain := [run for draw in variant.values() for run in draw if run.id not in swept]:
            rows.append(Row(plain[0].variant, plain))
    return rows
