"""An experiment file → its cells, and the cells that each table and figure shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from ppds_bench.config import compose, plugins
from ppds_bench.config.compose import typed_as
from ppds_bench.config.files import choices, read_choice
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.names import match, plain
from ppds_bench.core.protocol import BOOSTED_TREES, CNN
from ppds_bench.experiment import file
from ppds_bench.experiment.file import Ablation, Experiment, Figure, Method, Output, Runs, Table
from ppds_bench.kinds.images.outside import Samples
from ppds_bench.pipeline.evaluate import FOR_MAKING_SAMPLES
from ppds_bench.pipeline.paths import Paths
from ppds_bench.report import lists
from ppds_bench.report.board import SECONDS
from ppds_bench.report.runs import spelled

MAX_CELLS = 5000
OWN = ""
"""In place of a dataset's name: the data of --train."""
_ELSEWHERE = {
    **{"method": "methods", "dataset": "datasets", "seed": "seeds"},
    **{"eps": "budgets", "scenario": "budgets"},
}
_PARTS = ("auroc", "auprc", "accuracy", "advantage", "tpr_0.1", "tpr_1", "gap", "share", "labels")
"""After a metric's name, these name its further values."""


@dataclass(eq=False)
class Source:
    """What fills one row of a table."""

    key: str
    name: str
    spec: Method
    datasets: list[str]
    budgets: list[str]
    """Each as it is typed: `eps=1` or `scenario=half`."""
    seeds: list[int]
    settings: Json
    needs: dict[str, list[str]] = field(default_factory=dict)
    """The `classifiers` and `metrics` that its tables and figures show."""


@dataclass(frozen=True)
class Wanted:
    """One table, figure or ablation."""

    name: str
    spec: Table | Figure | Ablation
    rows: list[tuple[str, Source]]
    places: list[tuple[str, str]]
    scores: list[str]


@dataclass(frozen=True)
class Work:
    """One command: a run, a sweep, or the scoring of one file."""

    source: Source
    dataset: str
    budget: str
    seed: int
    overrides: tuple[str, ...]
    samples: Samples | None
    tuned: bool = False

    @property
    def label(self) -> str:
        seed = "tuned" if self.tuned else f"seed={self.seed}"
        return " ".join(filter(None, [self.source.name, self.dataset, self.budget, seed]))


class Design:
    def __init__(self, path: Path, overrides: Sequence[str], paths: Paths) -> None:
        """`overrides` beat the file's settings."""
        self.path, self._paths, self._typed = path, paths, compose.split(overrides)
        self._file: Experiment = file.read(path)
        try:
            self.sources = {source.key: source for source in self._sources()}
            self.wanted = list(self._wanted())
            varied = [s for w in self.wanted if isinstance(w.spec, Ablation) for _, s in w.rows]
            everyone = [*self.sources.values(), *varied]
            count = sum(len(s.datasets) * len(s.budgets) * len(s.seeds) for s in everyone)
            if count > MAX_CELLS:
                raise UsageError(f"It has {count:,} runs, and the limit is {MAX_CELLS:,}.")
            self.work = [work for source in everyone for work in self._work(source)]
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None

    def _sources(self) -> Iterator[Source]:
        groups = registry.groups("method")
        for key, spec in self._file.methods.items():
            grouped = not (spec.method or spec.samples) and key.lower() in groups
            for each in groups[key.lower()] if grouped else [key]:
                if each == key or each not in self._file.methods:
                    yield self._source(each, spec, spec, {})

    def _source(self, key: str, spec: Method, runs: Runs, varied: Json) -> Source:
        top, name = self._file, key
        if not spec.samples:
            known = registry.names("method", self._paths.config_dir)
            method = match(spec.method or key, known, "method")
            name = key if spec.method else lists.printed("method", method)
            spec = spec.model_copy(update={"method": method})
        datasets = runs.datasets or top.datasets
        if self._paths.train and datasets:
            raise UsageError("Both datasets and --train name the data. Keep one.")
        if not (datasets or self._paths.train):
            raise UsageError("Name the data, as in datasets: [mnist], or with --train.")
        if not (budgets := runs.budgets or top.budgets):
            raise UsageError("State the budgets, as in budgets: [1, 10].")
        shared = top.settings | self._typed
        if spec.samples:
            shared = {
                k: v for k, v in shared.items() if plain(k.split(".")[0]) not in FOR_MAKING_SAMPLES
            }
        typed = {k: v for k, v in self._typed.items() if k in shared}
        settings = shared | runs.settings | typed | varied
        for setting in settings:
            if setting.lower() in _ELSEWHERE:
                raise UsageError(
                    f"{setting} is no setting here. List it under {_ELSEWHERE[setting.lower()]}."
                )
        seeds = list(dict.fromkeys(runs.seeds or top.seeds or [0]))
        places = self._datasets(datasets) or [OWN], _budgets(budgets)
        return Source(key, spec.name or name, spec, *places, seeds, settings)

    def _datasets(self, names: Sequence[str] | None) -> list[str]:
        groups, known = (
            registry.groups("dataset"),
            registry.names("dataset", self._paths.config_dir),
        )
        chosen = (match(name, [*groups, *known], "dataset") for name in names or ())
        return list(dict.fromkeys(each for name in chosen for each in groups.get(name, [name])))

    def _wanted(self) -> Iterator[Wanted]:
        outputs: list[tuple[str, Table | Figure]] = [*self._file.tables.items()]
        outputs += self._file.figures.items()
        for name, spec in outputs:
            yield self._output(name, spec, self._rows(name, spec))
        for name, ablation in self._file.ablations.items():
            base = self.sources.get(ablation.method)
            method = base.spec if base else Method(method=ablation.method)
            if method.samples or method.tune:
                raise UsageError(f"The ablation {name} needs a method that ppds fits, untuned.")
            runs = method.model_copy(
                update=ablation.model_dump(include={*Runs.model_fields}, exclude_none=True)
            )
            runs.settings = method.settings | ablation.settings
            rows = {}
            for value in ablation.values:
                source = self._source(ablation.method, method, runs, {ablation.setting: value})
                source.name = (
                    f"{lists.printed('method', source.spec.method or '')} "
                    f"{ablation.setting}={spelled(value)}"
                )
                rows[spelled(value)] = source
            if len(rows) < len(ablation.values):
                raise UsageError(f"The ablation {name} lists a value twice. Keep one.")
            yield self._output(name, ablation, list(rows.items()))

    def _rows(self, name: str, spec: Output) -> list[tuple[str, Source]]:
        if not self.sources:
            raise UsageError(f"{name} has no rows. List some under methods.")
        rows, groups = [], registry.groups("method")
        for key, printed in (spec.methods or dict.fromkeys(self.sources)).items():
            for each in [key] if key in self.sources else groups.get(key.lower(), [key]):
                source = self.sources.get(each) or self.sources[match(each, self.sources, "row")]
                rows.append((printed or source.name, source))
        return rows

    def _output(
        self, name: str, spec: Table | Figure | Ablation, rows: list[tuple[str, Source]]
    ) -> Wanted:
        sources = [source for _, source in rows]
        datasets = list(dict.fromkeys(each for source in sources for each in source.datasets))
        budgets = list(dict.fromkeys(each for source in sources for each in source.budgets))
        chosen = self._datasets(spec.datasets) or datasets, _budgets(spec.budgets or ()) or budgets
        if unknown := [each for each in (*chosen[0], *chosen[1]) if each not in datasets + budgets]:
            raise UsageError(f"{name} shows {unknown[0]}, on which none of its methods is run.")
        places = [
            p
            for p in product(*chosen)
            if any(p[0] in s.datasets and p[1] in s.budgets for s in sources)
        ]
        kind = spec.kind if isinstance(spec, Figure) else ""
        if (tabular := self._tabular(chosen[0][0], sources[0])) and kind in ("roc", "samples"):
            raise UsageError(f"{name} is a figure of the kind {kind}, which tables do not have.")
        usual = ["tvd_2" if tabular else CNN]
        typed = [spec.score] if isinstance(spec.score, str) else spec.score or usual
        scores = (
            []
            if kind in ("roc", "samples")
            else [s for t in typed for s in self._scores(t, tabular)]
        )
        if len(scores) > 1 and not isinstance(spec, Table):
            raise UsageError(f"{name} is a plot, which takes one score.")
        needs = [need for _, need in scores] + [{"metrics": ["membership"]}] * (kind == "roc")
        for source, key in product(sources, ("classifiers", "metrics")):
            source.needs.setdefault(key, []).extend(n for need in needs for n in need.get(key, ()))
        return Wanted(name, spec, rows, places, list(dict.fromkeys(score for score, _ in scores)))

    def _tabular(self, dataset: str, source: Source) -> bool:
        if entry := registry.built_in("dataset").get(dataset):
            return "tables" in entry.takes
        settings = _words({k: v for k, v in source.settings.items() if k.startswith("data.")})
        words = [f"method={source.spec.method or 'noise'}", "eps=1", *settings]
        return bool(
            self._paths.configure(words + [f"dataset={dataset}"] * bool(dataset)).dataset.table
        )

    def _scores(self, typed: str, tabular: bool) -> list[tuple[str, dict[str, list[str]]]]:
        """Each score's name in a record, and what a run must measure for it."""
        folder = self._paths.config_dir
        scorers, metrics = registry.names("scorer", folder), registry.names("metric", folder)
        if typed.lower() == "all":
            every = lists.TABLE_SCORERS if tabular else lists.CLASSIFIERS
            return [(name, {"classifiers": [name]}) for name in every]
        owners = {name: name for name in metrics}
        owners |= {key: m for m in metrics for part in _PARTS if (key := f"{m}_{part}") == typed}
        name = match(typed, [SECONDS, *scorers, *owners], "score")
        if name == SECONDS or name in scorers:
            return [(name, {"classifiers": [name] * (name != SECONDS)})]
        answers = (
            plugins.metric(owners[name], folder, "tables" if tabular else "images").needs
            == "answers"
        )
        return [
            (
                name,
                {
                    "metrics": [owners[name]],
                    "classifiers": [BOOSTED_TREES if tabular else CNN] * answers,
                },
            )
        ]

    def _work(self, source: Source) -> Iterator[Work]:
        spec, settings = source.spec, dict(source.settings)
        files: dict[Path, tuple[str, str]] = {}
        for key, needed in source.needs.items():
            given = settings.get(key) or []
            given = compose.value(key, given) if isinstance(given, str) else given
            settings[key] = list(
                dict.fromkeys([*(given if isinstance(given, list) else [given]), *needed])
            )
        swept = self._swept(source)
        for dataset, budget, seed in product(source.datasets, source.budgets, source.seeds):
            samples, own, tuned = None, settings, (dataset, budget) in swept
            if spec.tune and tuned:
                if seed != source.seeds[0]:
                    continue
                own = {"repeats": len(source.seeds)} | settings | spec.tune.settings
                own |= {key: text for key, text in self._typed.items() if key in spec.tune.settings}
            words = _words(own) + [f"method={spec.method}"] * (not spec.samples)
            if spec.samples:
                path = self._file_of(spec.samples, dataset, budget, seed)
                if files.setdefault(path, (dataset, budget)) != (dataset, budget):
                    raise UsageError(
                        f"{source.key} has one file for several datasets or budgets. Put "
                        "{dataset} and {budget} in its path, or give it datasets and "
                        "budgets of its own."
                    )
                samples = Samples(path, spec.layout, spec.range, spec.labels)
            place = [f"dataset={dataset}"] * bool(dataset) + [budget, f"seed={seed}"]
            yield Work(source, dataset, budget, seed, (*words, *place), samples, tuned)

    def _swept(self, source: Source) -> list[tuple[str, str]]:
        """The datasets and budgets at which the row is a sweep's winner."""
        if not (tune := source.spec.tune):
            return []
        datasets, budgets = self._datasets(tune.datasets), _budgets(tune.budgets or ())
        if unknown := {*datasets, *budgets} - {*source.datasets, *source.budgets}:
            raise UsageError(f"{source.key} is tuned at {min(unknown)}, where it is not run.")
        return list(product(datasets or source.datasets, budgets or source.budgets))

    def _file_of(self, pattern: str, dataset: str, budget: str, seed: int) -> Path:
        fields: dict[str, Any] = {
            "dataset": dataset,
            "budget": budget.partition("=")[2],
            "seed": seed,
        }
        for key, value in fields.items():
            pattern = pattern.replace(f"{{{key}}}", str(value))
        return self.path.parent / Path(pattern).expanduser()


def _words(settings: Json) -> list[str]:
    return [f"{k}={v if isinstance(v, str) else typed_as(v)}" for k, v in settings.items()]


def _budgets(given: Sequence[file.Budget]) -> list[str]:
    """A scenario on all the data is its ε, so that both spellings are one column."""
    found = []
    for budget in given:
        try:
            eps = float(budget)
        except ValueError:
            name = match(str(budget), choices("scenario"), "budget")
            scenario = read_choice("scenario", name)
            if scenario["fraction"] != 1:
                found.append(f"scenario={name}")
                continue
            eps = float(scenario["eps"])
        found.append("eps=inf" if eps == math.inf else f"eps={spelled(eps)}")
    return list(dict.fromkeys(found))
