"""A committed cell as the docs show it: its mean over fits, and the rivals that it ties with."""

import itertools
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ppds_bench.core.published import published_accuracy
from ppds_bench.core.sok import SCENARIOS
from ppds_bench.report.display_names import display_name
from ppds_bench.report.stats import Mean, differ_significantly, mean_of
from ppds_bench.store.formats import StoredRun
from scripts.common import DATASETS
from scripts.docs.markdown_tables import departures_note
from scripts.reproduction import reproduce

ONE_FIT_TIE = 2.0
"""Points of accuracy. A single fit has no interval to test a gap by."""
SWEPT = ("eps10", "eps1")
"""The scenarios whose cells are tuned, and fitted three times."""
NEAREST = "gs_wgan-nearest"
"""Stands in for a method's name: GS-WGAN with `method.critic=nearest`."""


def with_variant(methods: Sequence[str]) -> list[str]:
    """The methods, with `NEAREST` after GS-WGAN."""
    rows = list(methods)
    rows.insert(rows.index("gs_wgan") + 1, NEAREST)
    return rows


def name_of(method: str) -> str:
    return "GS-WGAN (closed-form critic)" if method == NEAREST else display_name("method", method)


def cell_name(method: str, *place: str) -> str:
    """The name in `reproduce.CELLS` of a dataset and a scenario, and any further part."""
    if method != NEAREST:
        return "-".join([method, *place])
    [name] = reproduce.matching(["-".join(["gs_wgan", *place, "nearest*"])])
    return name


def over_fits(runs: Sequence[StoredRun], figure: Callable[[StoredRun], float]) -> Mean:
    return mean_of((str(run["stages"]["fit"]), figure(run)) for run in runs)


def accuracy_of(runs: Sequence[StoredRun], *scorers: str) -> Mean:
    """In percent, and averaged over the scorers."""
    return over_fits(runs, lambda run: 100 * statistics.fmean(run["accuracy"][n] for n in scorers))


def metric_of(runs: Sequence[StoredRun], name: str) -> Mean:
    return over_fits(runs, lambda run: run["metrics"][name] or 0)


def with_interval(mean: Mean, digits: int = 1) -> str:
    half = "" if mean.half is None else f" ± {mean.half:.{digits}f}"
    return f"{mean.value:z.{digits}f}{half}"


def bold_if_best(mean: Mean, digits: int = 1) -> str:
    text = with_interval(mean, digits)
    return f"**{text}**" if mean.best else text


@dataclass(frozen=True)
class Finding:
    method: str
    dataset: str
    scenario: str
    runs: list[StoredRun]

    @property
    def name(self) -> str:
        return name_of(self.method)

    def mean(self, *classifiers: str) -> Mean:
        """Of the accuracy in percent."""
        return accuracy_of(self.runs, *classifiers)

    def ours(self, *classifiers: str) -> float:
        """Rounded as the published figures are."""
        return round(self.mean(*classifiers).value or 0, 1)

    def theirs(self, *classifiers: str) -> float | None:
        method = "gs_wgan" if self.method == NEAREST else self.method
        figures = published_accuracy(method, self.dataset, self.scenario)
        return statistics.fmean(figures[name] for name in classifiers) if figures else None


def cells(
    methods: Sequence[str], datasets: Sequence[str] = DATASETS, scenarios: Sequence[str] = SCENARIOS
) -> list[Finding]:
    places = itertools.product(methods, datasets, scenarios)
    return [
        Finding(*place, runs) for place in places if (runs := reproduce.runs_of(cell_name(*place)))
    ]


def departures_in(shown: Sequence[Finding]) -> str:
    return departures_note(run for cell in shown for run in cell.runs)


def beside(ours: str, theirs: float | None) -> str:
    return ours + ("" if theirs is None else f" ({theirs:.1f})")


def tie(a: Mean, b: Mean) -> bool:
    """By the reports' test. `ONE_FIT_TIE` stands in for it where either has a single fit."""
    gap = abs((a.value or 0) - (b.value or 0))
    return not differ_significantly(gap, a, b) if min(a.n, b.n) > 1 else gap <= ONE_FIT_TIE


def leaders(means: Mapping[str, Mean], *, higher: bool = True) -> list[str]:
    """The best, and then each that ties with it."""
    order = sorted(means, key=lambda name: means[name].value or 0, reverse=higher)
    return [name for name in order if tie(means[order[0]], means[name])]
