"""What a report keeps of a run's record."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from ppds_bench.core import Json, registry
from ppds_bench.core.interfaces.kind import OPTIONAL_SETTINGS, built_in_kind
from ppds_bench.core.interfaces.report_layout import ReportLayout
from ppds_bench.core.sok import SCENARIOS
from ppds_bench.report import display_names
from ppds_bench.store import run_table

_NOT_SETTINGS = {
    *("method", "dataset", "scenario", "eps", "delta", "fraction", "optimistic"),  # Kept apart.
    "multiplier",  # It follows from the other settings and `noise`.
    *("seed", "repeat", "fit", "classifiers", "metrics"),  # Repeats, and parts of one result.
    *(
        "device",
        "checkpoint_seconds",
        "tuned",
        "allow_no_guarantee",
        "kind",
    ),  # No effect on a result.
}
"""Every other key of a record's settings separates rows, including any that is added later."""
_USUAL_DELTA = 1e-5


class DataName(NamedTuple):
    """What identifies a dataset in a report."""

    name: str
    digest: str = ""
    """Set for a user's data. It tells namesakes apart, and is never shown."""
    private: bool = False
    kind_name: str = registry.default_kind()

    @property
    def layout(self) -> ReportLayout:
        return built_in_kind(self.kind_name).report_layout


class BudgetAndFraction(NamedTuple):
    """A privacy budget, with the fraction of the data that was trained on."""

    scenario: str | None
    eps: float
    delta: float
    fraction: float

    @property
    def order(self) -> tuple[float, ...]:
        place = SCENARIOS.index(self.scenario) if self.scenario in SCENARIOS else len(SCENARIOS)
        return place, -self.eps, -self.delta, -self.fraction

    @property
    def label(self) -> str:
        return _label(self)


@cache
def _label(budget: BudgetAndFraction) -> str:
    parts = ["non-private" if math.isinf(budget.eps) else f"ε = {spelled(budget.eps)}"]
    if budget.delta != _USUAL_DELTA and math.isfinite(budget.eps):
        parts.append(f"δ = {spelled(budget.delta)}")
    if budget.fraction != 1:
        parts.append("half the data" if budget.fraction == 0.5 else f"fraction {budget.fraction}")
    return ", ".join(parts)


class Extractor(NamedTuple):
    """The feature extractor behind a metric. It is empty for a metric without one."""

    name: str = ""
    version: str = ""


class MetricValue(NamedTuple):
    """One metric's value in one run."""

    label: str
    better: str
    value: float | None
    real: float | None
    reason: str | None
    interval: list[float] | None
    cap: float | None
    parts: Json | None


_READING = itemgetter(*MetricValue._fields)


@cache
def _extractor(name: str, version: object) -> Extractor:
    return Extractor(name, str(version))


@dataclass(frozen=True)
class Variant:
    """What runs must have in common to be averaged into one row."""

    dataset: DataName
    budget: BudgetAndFraction
    method: str
    outside: bool
    """The samples were made by other code, so the method's name is only the user's word."""
    guarantee: str
    settings: dict[str, str]
    older_code: bool = False
    optimistic: bool = False
    """It used a saved winner that was chosen on the test set."""

    @cached_property
    def printed(self) -> str:
        if self.outside:
            return self.method
        name = display_names.display_name("method", self.method, self.dataset.kind_name)
        return " with ".join([name, *self.separating])

    @cached_property
    def series(self) -> tuple[str, bool]:
        """What its rows at every budget share: a name, and whether the samples are outside ones."""
        return " with ".join([self.method, *self.separating]), self.outside

    @cached_property
    def separating(self) -> list[str]:
        """The departures for which it is listed apart from its method."""
        return run_table.separating(self.method, self._method_settings())

    @property
    def baseline(self) -> str:
        return self.method if self.method in display_names.BASELINES and not self.outside else ""

    @property
    def authors_noise(self) -> bool:
        """Whether it used the authors' noise, whose real ε is in each receipt, not the budget."""
        return self.settings.get("noise") == "authors"

    def _method_settings(self) -> dict[str, str]:
        named = {} if self.outside else self.settings
        return {key.removeprefix("method."): named[key] for key in named if "method." in key}

    @property
    def departures(self) -> list[str]:
        return run_table.departures(self.method, self._method_settings(), self.dataset.kind_name)

    @property
    def key(self) -> tuple[Any, ...]:
        settings = tuple(sorted(self.settings.items()))
        made = self.method, self.outside, self.older_code, self.optimistic
        return self.dataset, self.budget, made, self.guarantee, settings


@dataclass(slots=True)
class RunResult:
    """The parts of one run's record that a report shows."""

    id: str
    committed: bool
    variant: Variant
    samples: str
    seed: int
    repeat: int
    fit: str
    """Each file of outside samples counts as one fit."""
    samples_follow_size: bool
    """It drew the default number of samples for the size that its private fit learnt."""
    accuracy: dict[str, float]
    failures: dict[str, str]
    metrics: dict[tuple[str, Extractor], MetricValue]
    privacy: Json
    seconds: dict[str, float | None]
    device: str
    warnings: list[str]
    files: dict[str, str]
    own_trees: bool = False


def spelled(value: Any) -> str:
    """Return a setting as it would be typed, such as 10 for 10.0."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, list):
        return f"[{','.join(map(spelled, value))}]"
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def variant_of(record: Json, guarantee: str) -> Variant:
    """The variant of a run's record, or of a sweep's."""
    given = record["settings"]
    method = record["settings"]["method"]
    settings = {f"method.{key}": spelled(value) for key, value in method["settings"].items()}
    if method["outside"]:  # Outside samples have one setting: their digest.
        settings = {"method.file": "".join(settings.values())[:12]}
    settings["method version"] = spelled(method["version"])
    if method.get("sampled_by"):
        settings["method sampler version"] = spelled(method["sampled_by"])
    unused = {"data": not given["dataset"]["digest"], "warp_strength": given["augment"] == "none"}
    kind = built_in_kind(given["kind"])
    unused |= {name: True for name in OPTIONAL_SETTINGS if name not in (*kind.settings, "noise")}
    for name, value in given.items():
        if name in _NOT_SETTINGS or unused.get(name):
            continue
        if isinstance(value, dict):
            settings |= {f"{name}.{key}": spelled(part) for key, part in value.items()}
        else:
            settings[name] = spelled(value)
    dataset = given["dataset"]
    settings.pop("data.kind", None)
    settings |= {key: spelled(value) for key, value in kind.report_layout.settings(given).items()}
    if settings.get("attack.members") == "null":  # Older records lack it.
        del settings["attack.members"]
    return Variant(
        DataName(record["dataset"], dataset["digest"] or "", dataset["private"], kind.name),
        BudgetAndFraction(
            record["scenario"], float(given["eps"]), given["delta"], given["fraction"]
        ),
        record["method"],
        method["outside"],
        guarantee,
        settings,
        record.get("older_code", False),
        given.get("optimistic", False),
    )


def _samples_follow_size(settings: Json) -> bool:
    """Whether a run drew the default number of samples for the size that its fit learnt."""
    if not settings["dataset"]["private"] or settings["method"]["outside"]:
        return False
    return built_in_kind(settings["kind"]).report_layout.has_default_samples(settings)


def run_of(record: Json, *, committed: bool) -> RunResult:
    """Return the parts of a run's record that a report shows."""
    metrics, plain, files = {}, Extractor(), record["files"]
    for name, v in record["metric_details"].items():
        e = v["extractor"]
        space = _extractor(e["name"], e.get("recipe") or e.get("weights")) if e else plain
        metrics[name, space] = MetricValue._make(_READING(v))
    device = record["device"] or ""
    threads = record["threads"]
    return RunResult(
        record["id"],
        committed,
        variant_of(record, record["privacy"]["guarantee"]),
        files["samples"],
        record["settings"]["seed"],
        record["settings"]["repeat"],
        files.get("generator", files["samples"]),
        _samples_follow_size(record["settings"]),
        record["accuracy"],
        record["failures"],
        metrics,
        record["privacy"],
        record["seconds"] | {"metrics": record["metric_seconds"]},
        f"{device} × {threads}" if device == "cpu" and threads else device,
        record["warnings"],
        files,
        record.get("own_trees", False),
    )
