"""Expand an experiment file into its runs, and the runs that each table and figure shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from ppds_bench.config import plugins
from ppds_bench.config.files import choices, read_choice
from ppds_bench.config.overrides import parsed_value, split, typed_as
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.core.names import match, normalise_name
from ppds_bench.data.reader import ExternalSamples
from ppds_bench.experiment import file
from ppds_bench.experiment.file import Ablation, Experiment, Figure, Method, Output, Runs, Table
from ppds_bench.pipeline.evaluate import FOR_MAKING_SAMPLES
from ppds_bench.pipeline.paths import Paths
from ppds_bench.report import display_names
from ppds_bench.report.leaderboard import SECONDS
from ppds_bench.report.runs import spelled

MAX_RUNS = 5000
USER_DATA = ""
"""In place of a dataset's name: the data of --train."""
_ELSEWHERE = {
    "method": "methods",
    "dataset": "datasets",
    "seed": "seeds",
    "eps": "budgets",
    "scenario": "budgets",
}
_PARTS = (
    *("auroc", "auprc", "accuracy", "advantage", "tpr_0.1", "tpr_1"),
    *("gap", "share", "labels", "mean"),
)
"""After a metric's name, these name its further values."""
_KINDS_WITHOUT_SCORE = ("roc", "samples")
_Needs = dict[str, list[str]]
"""The `classifiers` and `metrics` that a run must have; and under `_ANSWERS`, the classifier for a
metric such as AUROC, which runs unless the row's settings name classifiers."""
_ANSWERS = "answers"


@dataclass(eq=False)
class RowSpec:
    """What fills one row of a table."""

    key: str
    name: str
    spec: Method
    datasets: list[str]
    budgets: list[str]
    """Each as it is typed: `eps=1` or `scenario=half`."""
    seeds: list[int]
    settings: Json
    needs: _Needs = field(default_factory=dict)
    """The `classifiers` and `metrics` that its tables and figures show."""

    def add_needs(self, needs: Sequence[_Needs]) -> None:
        for key in ("classifiers", "metrics", _ANSWERS):
            names = [name for need in needs for name in need.get(key, ())]
            self.needs.setdefault(key, []).extend(names)


@dataclass(frozen=True)
class OutputSpec:
    """One table, figure or ablation."""

    name: str
    spec: Table | Figure | Ablation
    rows: list[tuple[str, RowSpec]]
    places: list[tuple[str, str]]
    scores: list[str]
    shows_answers: bool
    """Whether one of its scores is a metric of a classifier's answers."""


@dataclass(frozen=True)
class Command:
    """One command: a run, a sweep, or the scoring of one file."""

    source: RowSpec
    dataset: str
    budget: str
    seed: int
    overrides: tuple[str, ...]
    samples: ExternalSamples | None
    tuned: bool = False

    @property
    def label(self) -> str:
        seed = "tuned" if self.tuned else f"seed={self.seed}"
        return " ".join(filter(None, [self.source.name, self.dataset, self.budget, seed]))


class Design:
    """An experiment file's rows (`sources`), outputs (`wanted`) and commands (`work`)."""

    def __init__(self, path: Path, overrides: Sequence[str], paths: Paths) -> None:
        """Read and check the file at `path`. `overrides` replace the file's settings."""
        self.path = path
        self._paths = paths
        self._typed = split(overrides)
        self._file: Experiment = file.read(path)
        try:
            self.sources = {source.key: source for source in self._sources()}
            self.wanted = list(self._wanted())
            varied = [s for w in self.wanted if isinstance(w.spec, Ablation) for _, s in w.rows]
            everyone = [*self.sources.values(), *varied]
            count = sum(len(s.datasets) * len(s.budgets) * len(s.seeds) for s in everyone)
            if count > MAX_RUNS:
                raise UsageError(f"It has {count:,} runs, and the limit is {MAX_RUNS:,}.")
            self.work = [work for source in everyone for work in self._work(source)]
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None

    def _sources(self) -> Iterator[RowSpec]:
        """Yield a source for each of the file's methods, expanding groups such as `all`."""
        groups = registry.groups("method")
        for key, spec in self._file.methods.items():
            grouped = not (spec.method or spec.samples) and key.lower() in groups
            members = groups[key.lower()] if grouped else [key]
            for each in members:
                if each == key or each not in self._file.methods:
                    yield self._source(each, spec, spec, {})

    def _source(self, key: str, spec: Method, runs: Runs, varied: Json) -> RowSpec:
        """Return one row's source, filling in from the top of the file what `runs` omits."""
        top, name = self._file, key
        if not spec.samples:
            known = registry.names("method", self._paths.config_dir)
            method = match(spec.method or key, known, "method")
            name = key if spec.method else display_names.display_name("method", method)
            spec = spec.model_copy(update={"method": method})
        datasets = runs.datasets or top.datasets
        budgets = runs.budgets or top.budgets
        self._require_data(datasets)
        if not budgets:
            raise UsageError("State the budgets, as in budgets: [1, 10].")
        settings = self._settings(spec, runs, varied)
        return RowSpec(
            key=key,
            name=spec.name or name,
            spec=spec,
            datasets=self._datasets(datasets) or [USER_DATA],
            budgets=_budgets(budgets),
            seeds=list(dict.fromkeys(runs.seeds or top.seeds or [0])),
            settings=settings,
        )

    def _require_data(self, datasets: Sequence[str] | None) -> None:
        """Require exactly one of `datasets` and --train."""
        if self._paths.train and datasets:
            raise UsageError("Both datasets and --train name the data. Keep one.")
        if not (datasets or self._paths.train):
            raise UsageError("Name the data, as in datasets: [mnist], or with --train.")

    def _settings(self, spec: Method, runs: Runs, varied: Json) -> Json:
        """Merge the settings of the file, the row, the command line and the ablation, in turn."""
        shared = self._file.settings | self._typed
        if spec.samples:
            shared = {
                k: v
                for k, v in shared.items()
                if normalise_name(k.split(".")[0]) not in FOR_MAKING_SAMPLES
            }
        typed = {k: v for k, v in self._typed.items() if k in shared}
        settings = shared | runs.settings | typed | varied
        for setting in settings:
            if setting.lower() in _ELSEWHERE:
                raise UsageError(
                    f"{setting} is no setting here. List it under {_ELSEWHERE[setting.lower()]}."
                )
        return settings

    def _datasets(self, names: Sequence[str] | None) -> list[str]:
        groups = registry.groups("dataset")
        known = registry.names("dataset", self._paths.config_dir)
        chosen = (match(name, [*groups, *known], "dataset") for name in names or ())
        return list(dict.fromkeys(each for name in chosen for each in groups.get(name, [name])))

    def _wanted(self) -> Iterator[OutputSpec]:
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
                    f"{display_names.display_name('method', source.spec.method or '')} "
                    f"{ablation.setting}={spelled(value)}"
                )
                rows[spelled(value)] = source
            if len(rows) < len(ablation.values):
                raise UsageError(f"The ablation {name} lists a value twice. Keep one.")
            yield self._output(name, ablation, list(rows.items()))

    def _rows(self, name: str, spec: Output) -> list[tuple[str, RowSpec]]:
        if not self.sources:
            raise UsageError(f"{name} has no rows. List some under methods.")
        rows, groups = [], registry.groups("method")
        for key, printed in (spec.methods or dict.fromkeys(self.sources)).items():
            members = [key] if key in self.sources else groups.get(key.lower(), [key])
            for each in members:
                source = self.sources.get(each) or self.sources[match(each, self.sources, "row")]
                rows.append((printed or source.name, source))
        return rows

    def _output(
        self, name: str, spec: Table | Figure | Ablation, rows: list[tuple[str, RowSpec]]
    ) -> OutputSpec:
        """Return a table, figure or ablation, and add what it must measure to its sources."""
        sources = [source for _, source in rows]
        datasets, budgets = self._shown(name, spec, sources)
        places = [
            (dataset, budget)
            for dataset, budget in product(datasets, budgets)
            if any(dataset in s.datasets and budget in s.budgets for s in sources)
        ]
        scores = self._output_scores(name, spec, self._kind(datasets[0], sources[0]))
        needs = [need for _, need in scores]
        if isinstance(spec, Figure) and spec.kind == "roc":
            needs.append({"metrics": ["membership"]})
        for source in sources:
            source.add_needs(needs)
        names = list(dict.fromkeys(score for score, _ in scores))
        return OutputSpec(name, spec, rows, places, names, any(_ANSWERS in need for need in needs))

    def _shown(
        self, name: str, spec: Table | Figure | Ablation, sources: Sequence[RowSpec]
    ) -> tuple[list[str], list[str]]:
        """Return the datasets and budgets that an output shows: by default, all of its rows'."""
        all_datasets = list(dict.fromkeys(each for source in sources for each in source.datasets))
        all_budgets = list(dict.fromkeys(each for source in sources for each in source.budgets))
        datasets = self._datasets(spec.datasets) or all_datasets
        budgets = _budgets(spec.budgets or ()) or all_budgets
        for each in datasets + budgets:
            if each not in all_datasets + all_budgets:
                raise UsageError(f"{name} shows {each}, on which none of its methods is run.")
        return datasets, budgets

    def _output_scores(
        self, name: str, spec: Table | Figure | Ablation, kind: Kind
    ) -> list[tuple[str, _Needs]]:
        """Return the scores that an output shows, each with what a run must measure for it."""
        if isinstance(spec, Figure) and spec.kind in _KINDS_WITHOUT_SCORE:
            if not kind.report_layout.follows_sok:
                raise UsageError(
                    f"{name} is a figure of the kind {spec.kind}, which {kind.name} do not have."
                )
            return []
        if isinstance(spec.score, str):
            typed = [spec.score]
        else:
            typed = spec.score or [kind.evaluator.default_score]
        scores = [score for each in typed for score in self._scores(each, kind)]
        if len(scores) > 1 and not isinstance(spec, Table):
            raise UsageError(f"{name} is a plot, which takes one score.")
        return scores

    def _kind(self, dataset: str, source: RowSpec) -> Kind:
        if entry := registry.built_in("dataset").get(dataset):
            return plugins.kind(next(filter(entry.takes, registry.built_in("kind"))), None)
        words = _words({k: v for k, v in source.settings.items() if k.startswith("data.")})
        chosen = {"method": source.spec.method, "dataset": dataset}
        words += [f"{key}={name}" for key, name in chosen.items() if name]
        return self._paths.configure([*words, "eps=1"], needs_method=False).kind

    def _scores(self, typed: str, kind: Kind) -> list[tuple[str, _Needs]]:
        """Each score's name in a record, and what a run must measure for it."""
        folder = self._paths.config_dir
        scorers = registry.names("scorer", folder)
        metrics = registry.names("metric", folder)
        if typed.lower() == "all":
            every = registry.groups("scorer", kind.name)["all"]
            return [(name, {"classifiers": [name]}) for name in every]
        owners = {name: name for name in metrics}
        owners |= {key: m for m in metrics for part in _PARTS if (key := f"{m}_{part}") == typed}
        name = match(typed, [SECONDS, *scorers, *owners], "score")
        if name == SECONDS:
            return [(name, {"classifiers": []})]
        if name in scorers:
            return [(name, {"classifiers": [name]})]
        metric = plugins.metric(owners[name], folder, kind.name)
        needs = {"metrics": [owners[name]]}
        if metric.needs == "answers" and kind.evaluator.headline_scorer:
            needs[_ANSWERS] = [kind.evaluator.headline_scorer]
        return [(name, needs)]

    def _work(self, source: RowSpec) -> Iterator[Command]:
        """Yield a row's commands: one for each dataset, budget and seed, or else for each sweep."""
        spec = source.spec
        settings = _with_needs(source)
        swept = self._swept(source)
        files: dict[Path, tuple[str, str]] = {}
        for dataset, budget, seed in product(source.datasets, source.budgets, source.seeds):
            tuned = (dataset, budget) in swept
            if spec.tune and tuned:
                if seed != source.seeds[0]:
                    continue
                typed = {
                    key: text for key, text in self._typed.items() if key in spec.tune.settings
                }
                repeats = {"repeats": len(source.seeds)}
                words = _words(repeats | settings | spec.tune.settings | typed)
            else:
                words = _words(settings)
            samples = None
            if spec.samples:
                path = self._file_of(spec.samples, dataset, budget, seed)
                if files.setdefault(path, (dataset, budget)) != (dataset, budget):
                    raise UsageError(
                        f"{source.key} has one file for several datasets or budgets. Put "
                        "{dataset} and {budget} in its path, or give it datasets and "
                        "budgets of its own."
                    )
                samples = ExternalSamples(path, spec.layout, spec.range, spec.labels)
            else:
                words.append(f"method={spec.method}")
            if dataset:
                words.append(f"dataset={dataset}")
            words += [budget, f"seed={seed}"]
            yield Command(source, dataset, budget, seed, tuple(words), samples, tuned)

    def _swept(self, source: RowSpec) -> list[tuple[str, str]]:
        """The datasets and budgets at which the row is a sweep's winner."""
        if not (tune := source.spec.tune):
            return []
        datasets = self._datasets(tune.datasets)
        budgets = _budgets(tune.budgets or ())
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


def _with_needs(source: RowSpec) -> Json:
    """Return a row's settings, plus the classifiers and metrics that its outputs show."""
    settings = dict(source.settings)
    needs = dict(source.needs)
    usual = needs.pop(_ANSWERS, [])
    for key, needed in needs.items():
        given = settings.get(key) or []
        if isinstance(given, str):
            given = parsed_value(key, given)
        if not isinstance(given, list):
            given = [given]
        if key == "classifiers":
            given = given or usual
        settings[key] = list(dict.fromkeys([*given, *needed]))
    return settings


def _words(settings: Json) -> list[str]:
    """Return settings as the `key=value` words of a command line."""
    return [f"{k}={v if isinstance(v, str) else typed_as(v)}" for k, v in settings.items()]


def _budgets(given: Sequence[file.Budget]) -> list[str]:
    """Return each budget as it is typed, such as `eps=1` or `scenario=half`.

    A scenario on all the data becomes its ε, so that both spellings are one column.
    """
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
