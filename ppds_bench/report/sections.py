"""A report has one section for each dataset, profile and kind of noise, so that no table mixes
them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from ppds_bench.core import Json, registry
from ppds_bench.report import labels, lists
from ppds_bench.report.board import Board, Entry, Place, Score, score_named
from ppds_bench.report.lists import CLASSIFIERS, SOK_METHODS
from ppds_bench.report.rows import Row, rows_of
from ppds_bench.report.runs import Condition, DataName, RunResult, Variant

MAX_SHOWN_ROWS = 60
"""Of each scenario, in the formats that people read. The CSV files have every row."""
MAX_GRID_BUDGETS = 8
_AUTHORS = ", noise=authors"
OWN_DATA_WARNING = (
    "This report is not covered by ε. Its scores, metrics, plots and choices of setting were "
    "computed from your own records without noise. Keep it as private as the data, and share "
    "the output of ppds export instead."
)
OWN_DATA_CONTEXT = {"data": "own data, and not covered by ε"}


@dataclass
class Results:
    """What a store holds. Each sweep and audit also says whether it is `committed`."""

    runs: list[RunResult] = field(default_factory=list)
    sweeps: list[Json] = field(default_factory=list)
    audits: list[Json] = field(default_factory=list)
    jobs: list[Json] = field(default_factory=list)
    """Unfinished ones: `label`, `error` and `log`."""


@dataclass
class Section:
    dataset: DataName
    profile: str
    name: str
    slug: str
    rows: list[Row]
    audits: list[Json]
    usual: dict[str, str]

    @property
    def title(self) -> str:
        return f"{self.label}, profile {self.profile}"

    @cached_property
    def label(self) -> str:
        return self.name if self.dataset.digest else lists.printed("dataset", self.name)

    @cached_property
    def ranked(self) -> list[Row]:
        """By method, and then with the row that best stands for it first."""
        return sorted(self.rows, key=lambda row: (_method_order(row), row.standing))

    @cached_property
    def standing(self) -> list[Row]:
        """One row for each method, budget and league."""
        first = {
            (_method_order(row), row.variant.budget, row.league): row for row in self.ranked[::-1]
        }
        return list(first.values())[::-1]

    @cached_property
    def scenarios(self) -> dict[str | None, list[Row]]:
        """Budgets that the SoK does not name are together under None."""
        groups = groupby(self.rows, lambda row: row.variant.budget.scenario)
        return {scenario: list(rows) for scenario, rows in groups}

    @cached_property
    def grid(self) -> dict[tuple[str, bool], dict[Condition, Row]]:
        """(Method, outside) → budget → the row that stands for them."""
        grid: dict[tuple[str, bool], dict[Condition, Row]] = defaultdict(dict)
        for row in self.ranked:
            grid[row.variant.method, row.variant.outside].setdefault(row.variant.budget, row)
        return dict(grid)

    @cached_property
    def grid_budgets(self) -> list[Condition]:
        return list(dict.fromkeys(row.variant.budget for row in self.rows))[:MAX_GRID_BUDGETS]

    @cached_property
    def scorers(self) -> list[str]:
        """The SoK's, and then any other that a run has."""
        used = {name for row in self.rows for r in row.runs for name in (*r.accuracy, *r.failures)}
        usual = [n for n in lists.TABLE_SCORERS if n in used] if self.dataset.table else CLASSIFIERS
        return [*usual, *sorted(used - set(usual))]

    @cached_property
    def headline(self) -> Score:
        """The score for answers and plots: the CNN's, unless another one has scored more rows.
        For a table it is how well the target is predicted, or else how well pairs are kept."""
        if self.dataset.table:
            held = {name for row in self.rows for name, _ in row.readings}
            found = (name for name in ("auroc", "r2", "tvd_2", "tvd_1") if name in held)
            return score_named(next(found, [*self.scorers, "auroc"][0]), self.rows)
        scored = Counter(
            name for row in self.rows for name in set().union(*(r.accuracy for r in row.runs))
        )
        return score_named(max(self.scorers, key=scored.__getitem__), self.rows)

    def board(self, styles: Mapping[str, int]) -> Board:
        """`styles` numbers the methods, by their printed names."""
        entries = []
        for rows in self.grid.values():
            own = {Place(self.label, b): row for b, row in rows.items() if row.absence != "not run"}
            if any(row.shown for row in own.values()):
                name = next(iter(own.values())).variant.printed
                entries.append(Entry(name, own, styles[name]))
        return Board(entries, [Place(self.label, budget) for budget in self.grid_budgets])


def slug(text: str) -> str:
    """A short part of a file's name, with nothing in it that a path or LaTeX would read."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9_]+(?:\.[0-9]+)?", plain))[:40] or "x"


def unique(name: str, taken: Counter[str]) -> str:
    taken[name] += 1
    return name if taken[name] == 1 else unique(f"{name}-{taken[name]}", taken)


def sections_of(own: Results, committed: Results) -> list[Section]:
    """The store's results, beside the committed ones for the same dataset and profile."""
    places: dict[tuple[DataName, str], list[Row]] = defaultdict(list)
    runs = {run.id: run for run in committed.runs + own.runs}
    for row in rows_of(runs.values(), once(committed.sweeps + own.sweeps)):
        places[_place(row.variant)].append(row)
    audits = defaultdict(list)
    for audit in once(committed.audits + own.audits):
        namesakes = {dataset for dataset, _ in places if dataset.name == audit["dataset"]}
        for dataset in namesakes or [DataName(audit["dataset"])]:
            audits[dataset, audit["profile"]].append(audit)

    def has(place: tuple[DataName, str], wanted: bool) -> bool:
        rows = places.get(place, [])
        records = [row.sweep for row in rows if row.sweep] + audits.get(place, [])
        flags = [run.committed for row in rows for run in row.runs]
        return wanted in flags + [record["committed"] for record in records]

    everywhere = sorted(places.keys() | audits.keys())
    chosen = {place for place in everywhere if has(place, False)} or set(everywhere)
    # Outside samples are there to be compared, and no profile made them.
    baselines = {_place(run.variant) for run in committed.runs if not run.variant.authors_noise}
    for place in sorted(chosen - baselines):
        claimed = [row for row in places[place] if row.variant.outside]
        for beside in (other for other in baselines if other[0] == place[0] and claimed):
            places[beside] += [replace(row) for row in claimed]
            chosen.add(beside)

    names, taken = _names(dataset for dataset, _ in chosen), Counter[str]()
    sections = []
    for dataset, profile in sorted(chosen, key=_section_order):
        rows = places[dataset, profile]
        usual = labels.usual_settings(rows) | {"profile": profile.removesuffix(_AUTHORS)}
        labels.label(rows, usual)
        rows += _absent(dataset, rows, own.jobs)
        rows.sort(key=lambda r: (r.variant.budget.order, _method_order(r), not r.sweep, r.setting))
        stem = unique(f"{slug(names[dataset])}-{slug(profile)}", taken)
        found = audits[dataset, profile]
        sections.append(Section(dataset, profile, names[dataset], stem, rows, found, usual))
        _choose_shown(sections[-1])
        numbers = Counter[Any]()
        for row in sorted(sections[-1].ranked, key=lambda row: not row.shown):
            numbers[siblings := (_method_order(row), row.variant.budget)] += 1
            row.number = numbers[siblings]
    return sections


def _section_order(place: tuple[DataName, str]) -> tuple[Any, ...]:
    """The user's own data comes first."""
    known = [] if place[0].digest else list(registry.built_in("dataset"))
    return known.index(place[0].name) if place[0].name in known else -1, place


def _place(variant: Variant) -> tuple[DataName, str]:
    return variant.dataset, variant.settings["profile"] + _AUTHORS * variant.authors_noise


def once(records: Sequence[Json]) -> list[Json]:
    return [record for _, record in sorted({r["id"]: r for r in records}.items())]


def styles_of(sections: Sequence[Section]) -> dict[str, int]:
    """Printed name → the number of its style. The benchmark's methods have the same everywhere."""
    rows = (row for section in sections for rows in section.grid.values() for row in rows.values())
    names = [lists.printed("method", method) for method in lists.BUILT_IN]
    names += [row.variant.printed for row in sorted(rows, key=_method_order)]
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


def _method_order(row: Row) -> tuple[Any, ...]:
    variant = row.variant
    return variant.outside, 0 if variant.outside else lists.place(variant.method), variant.method


def _names(datasets: Iterable[DataName]) -> dict[DataName, str]:
    names = {dataset: dataset.name for dataset in sorted(datasets)}
    for name, group in groupby([d for d in names if d.digest], lambda dataset: dataset.name):
        namesakes = list(group)
        for number, dataset in enumerate(namesakes, 1):
            kind = "own data" if dataset.private else "public"
            names[dataset] = f"{name} ({kind}{f' {number}' * (len(namesakes) > 1)})"
    return names


def _absent(dataset: DataName, rows: Sequence[Row], jobs: Sequence[Json]) -> list[Row]:
    """Rows for the SoK's methods that a public scenario lacks, and for those whose job failed."""
    failed = defaultdict(set)
    pattern = re.compile(
        rf"(?:fit|sampling|scoring) of (.+) on {re.escape(dataset.name)} at eps=(\S+)"
    )
    for job in jobs:
        if job["error"] and (match := pattern.fullmatch(job["label"])):
            failed[match[2]].add(match[1])
    present = {(r.variant.budget, r.variant.method) for r in rows if not r.variant.outside}
    absent, in_sok = [], not (dataset.digest or dataset.table)
    for budget in dict.fromkeys(row.variant.budget for row in rows):
        # A job's label does not give its fraction, so it is taken to be the usual one.
        tried = failed[f"{budget.eps:g}"] if budget.fraction == 1 else set()
        for method in tried.union(SOK_METHODS if budget.scenario and in_sok else ()):
            if (budget, method) not in present:
                why = "failed" if method in tried else "not run"
                variant = Variant(dataset, budget, method, False, "", {})
                absent.append(Row(variant, absence=why, setting=why))
    return absent


def _choose_shown(section: Section) -> None:
    """Methods take turns, each giving its sweeps and then its most accurate rows."""
    for rows in section.scenarios.values():
        if len(rows) <= MAX_SHOWN_ROWS:
            continue
        turns, places = Counter[Any](), []
        for row in sorted(
            rows,
            key=lambda row: (
                section.grid[row.variant.method, row.variant.outside][row.variant.budget] != row,
                not row.sweep,
                (section.headline.of(row).value or 0) * (-1 if section.headline.higher else 1),
            ),
        ):
            turns[row.variant.method] += 1
            places.append((turns[row.variant.method], row))
        for _, row in sorted(places, key=lambda place: place[0])[MAX_SHOWN_ROWS:]:
            row.shown = False
