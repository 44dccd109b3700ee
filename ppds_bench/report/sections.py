"""Split results into sections, so that no table mixes datasets, profiles or kinds of noise."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

from ppds_bench.core import Json, registry
from ppds_bench.report import display_names, labels, looks
from ppds_bench.report.display_names import SOK_METHODS
from ppds_bench.report.leaderboard import Board, DatasetBudget, Entry, Score, score_named
from ppds_bench.report.rows import Row, rows_of
from ppds_bench.report.runs import BudgetAndFraction, DataName, RunResult, Variant

MAX_SHOWN_ROWS = 60
"""Of each scenario, in the formats that people read. The CSV files have every row."""
MAX_GRID_BUDGETS = 8
_AUTHORS = ", noise=authors"
_SectionKey = tuple[DataName, str]
"""A dataset and a profile. The profile ends in `_AUTHORS` for runs with the authors' noise."""
PRIVATE_DATA_WARNING = (
    "This report is not covered by ε. Its scores, metrics, plots and choices of setting were "
    "computed from your own records without noise. Keep it as private as the data, and share "
    "the output of ppds export instead."
)
PRIVATE_DATA_CONTEXT = {"data": "own data, and not covered by ε"}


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
    """The rows and audits of one dataset and profile."""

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
        return (
            self.name if self.dataset.digest else display_names.display_name("dataset", self.name)
        )

    @cached_property
    def ranked(self) -> list[Row]:
        """The rows in order of method, with the row that best represents each method first."""
        return sorted(self.rows, key=lambda row: (_method_order(row), row.standing))

    @cached_property
    def standing(self) -> list[Row]:
        """The row that represents each method, for each budget and comparison group."""
        first = {
            (_method_order(row), row.variant.budget, row.comparison_group): row
            for row in self.ranked[::-1]
        }
        return list(first.values())[::-1]

    @cached_property
    def scenarios(self) -> dict[str | None, list[Row]]:
        """The rows of each scenario. Budgets that the SoK does not name are under None."""
        groups = groupby(self.rows, lambda row: row.variant.budget.scenario)
        return {scenario: list(rows) for scenario, rows in groups}

    @cached_property
    def grid(self) -> dict[tuple[str, bool], dict[BudgetAndFraction, Row]]:
        """The row that represents each method at each budget, by `series` and budget."""
        grid: dict[tuple[str, bool], dict[BudgetAndFraction, Row]] = defaultdict(dict)
        for row in self.ranked:
            grid[row.variant.series].setdefault(row.variant.budget, row)
        return dict(grid)

    @cached_property
    def grid_budgets(self) -> list[BudgetAndFraction]:
        """The budgets that overviews have room for: those with the most fits, in their order."""
        fits = Counter[BudgetAndFraction]()
        for row in self.rows:
            fits[row.variant.budget] += row.fits
        kept = dict(fits.most_common(MAX_GRID_BUDGETS))
        return [budget for budget in fits if budget in kept]

    @cached_property
    def scorers(self) -> list[str]:
        """The SoK's classifiers, and then any other scorer that a run has."""
        used = {name for row in self.rows for r in row.runs for name in (*r.accuracy, *r.failures)}
        usual = registry.groups("scorer", self.dataset.kind_name)["all"]
        if not self.dataset.layout.follows_sok:
            usual = [name for name in usual if name in used]
        return [*usual, *sorted(used - set(usual))]

    @cached_property
    def headline(self) -> Score:
        """The main score, which the overview and the plots show.

        It is the first of the kind's headline metrics that was measured. Without one it is the
        first classifier's accuracy, unless another classifier has scored more rows.
        """
        held = dict.fromkeys(name for row in self.rows for name, _ in row.readings)
        wanted = self.dataset.layout.headline_metrics
        metrics = list(held) if wanted is None else [name for name in wanted if name in held]
        if metrics or not self.scorers:
            return score_named([*metrics, *(wanted or ()), "score"][0], self.rows)
        scored = Counter(
            name for row in self.rows for name in set().union(*(r.accuracy for r in row.runs))
        )
        return score_named(max(self.scorers, key=scored.__getitem__), self.rows)

    def board(self, styles: Mapping[str, int]) -> Board:
        """Return the section's leaderboard. `styles` numbers the methods by printed name."""
        entries = []
        for rows in self.grid.values():
            tried = {
                DatasetBudget(self.label, b): row
                for b, row in rows.items()
                if row.absence != "not run"
            }
            if any(row.shown for row in tried.values()):
                name = next(iter(tried.values())).variant.printed
                entries.append(Entry(name, tried, styles[name]))
        return Board(entries, [DatasetBudget(self.label, budget) for budget in self.grid_budgets])


def slug(text: str) -> str:
    """Return a short form of `text` that is safe in a file's name and in LaTeX."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9_]+(?:\.[0-9]+)?", plain))[:40] or "x"


def unique(name: str, taken: Counter[str]) -> str:
    """Return `name`, with a number after it if it is taken, and count it in `taken`."""
    taken[name] += 1
    return name if taken[name] == 1 else unique(f"{name}-{taken[name]}", taken)


def sections_of(user: Results, committed: Results) -> list[Section]:
    """Return the user's results as sections, with the committed ones that they compare with."""
    rows: dict[_SectionKey, list[Row]] = defaultdict(list)
    runs = {run.id: run for run in committed.runs + user.runs}
    for row in rows_of(runs.values(), without_duplicates(committed.sweeps + user.sweeps)):
        rows[_section_key(row.variant)].append(row)
    audits = _audits_by_section(without_duplicates(committed.audits + user.audits), rows.keys())

    every_key = rows.keys() | audits.keys()
    chosen = {key for key in every_key if _has_user_results(rows.get(key, []), audits.get(key, []))}
    chosen = chosen or every_key
    chosen |= _copy_outside_rows(rows, chosen, committed.runs)

    names = _dataset_names(dataset for dataset, _ in chosen)
    taken = Counter[str]()
    sections = []
    for key in sorted(chosen, key=_section_order):
        dataset, profile = key
        usual = labels.usual_settings(rows[key]) | {"profile": profile.removesuffix(_AUTHORS)}
        labels.label(rows[key], usual)
        rows[key] += _absent_rows(dataset, rows[key], user.jobs)
        rows[key].sort(key=_row_order)
        stem = unique(f"{slug(names[dataset])}-{slug(profile)}", taken)
        section = Section(dataset, profile, names[dataset], stem, rows[key], audits[key], usual)
        _hide_excess_rows(section)
        _number_rows(section)
        sections.append(section)
    return sections


def _audits_by_section(
    audits: Sequence[Json], keys: Collection[_SectionKey]
) -> dict[_SectionKey, list[Json]]:
    """File each audit under every dataset that has the name which it was planned for."""
    by_section = defaultdict(list)
    for audit in audits:
        namesakes = {dataset for dataset, _ in keys if dataset.name == audit["dataset"]}
        for dataset in namesakes or [DataName(audit["dataset"])]:
            by_section[dataset, audit["profile"]].append(audit)
    return by_section


def _has_user_results(rows: Sequence[Row], audits: Sequence[Json]) -> bool:
    """Whether any run, sweep or audit comes from the user's store."""
    records = [row.sweep for row in rows if row.sweep] + list(audits)
    if any(not record["committed"] for record in records):
        return True
    return any(not run.committed for row in rows for run in row.runs)


def _copy_outside_rows(
    rows: dict[_SectionKey, list[Row]], chosen: set[_SectionKey], committed: Sequence[RunResult]
) -> set[_SectionKey]:
    """Copy rows of outside samples into their dataset's committed sections, and return those.

    Outside samples are there to be compared, and no profile made them.
    """
    committed_keys = {_section_key(r.variant) for r in committed if not r.variant.authors_noise}
    extended = set()
    for dataset, profile in sorted(chosen - committed_keys):
        outside = [row for row in rows[dataset, profile] if row.variant.outside]
        for key in committed_keys:
            if outside and key[0] == dataset:
                rows[key] += [replace(row) for row in outside]
                extended.add(key)
    return extended


def _number_rows(section: Section) -> None:
    """Number the rows of each method and budget, starting with those that are shown."""
    counts = Counter[Any]()
    for row in sorted(section.ranked, key=lambda row: not row.shown):
        method_and_budget = _method_order(row), row.variant.budget
        counts[method_and_budget] += 1
        row.number = counts[method_and_budget]


def _row_order(row: Row) -> tuple[Any, ...]:
    return row.variant.budget.order, _method_order(row), not row.sweep, row.setting


def _section_order(key: _SectionKey) -> tuple[int, _SectionKey]:
    """Sort the user's data first, and then the built-in datasets in their usual order."""
    dataset, _ = key
    built_in = list(registry.built_in("dataset"))
    if dataset.digest or dataset.name not in built_in:
        return -1, key
    return built_in.index(dataset.name), key


def _section_key(variant: Variant) -> _SectionKey:
    profile = variant.settings["profile"]
    return variant.dataset, (profile + _AUTHORS if variant.authors_noise else profile)


def without_duplicates(records: Sequence[Json]) -> list[Json]:
    """Return the last record with each id, in order of id."""
    by_id = {record["id"]: record for record in records}
    return [by_id[key] for key in sorted(by_id)]


def styles_of(sections: Sequence[Section]) -> dict[str, int]:
    """Number each method's plot style, by printed name. Built-in methods always keep theirs."""
    grids = [[row for rows in s.grid.values() for row in rows.values()] for s in sections]
    rows = sorted((row for grid in grids for row in grid), key=_method_order)
    names = [display_names.display_name("method", method) for method in display_names.BUILT_IN]
    together = [{row.variant.printed for row in grid if not row.variant.baseline} for grid in grids]
    return looks.numbered([*names, *(row.variant.printed for row in rows)], together)


def _method_order(row: Row) -> tuple[Any, ...]:
    variant = row.variant
    return (
        variant.outside,
        0 if variant.outside else display_names.method_position(variant.method),
        variant.series,
    )


def _dataset_names(datasets: Iterable[DataName]) -> dict[DataName, str]:
    """Return each dataset's printed name. The user's datasets of one name are numbered."""
    names = {dataset: dataset.name for dataset in sorted(datasets)}
    for name, group in groupby([d for d in names if d.digest], lambda dataset: dataset.name):
        namesakes = list(group)
        for number, dataset in enumerate(namesakes, 1):
            kind = "own data" if dataset.private else "public"
            if len(namesakes) > 1:
                kind += f" {number}"
            names[dataset] = f"{name} ({kind})"
    return names


def _absent_rows(dataset: DataName, rows: Sequence[Row], jobs: Sequence[Json]) -> list[Row]:
    """Rows for the SoK's methods that a public scenario lacks, and for those whose job failed."""
    failed = defaultdict(set)
    pattern = re.compile(
        rf"(?:fit|sampling|scoring) of (.+) on {re.escape(dataset.name)} at eps=(\S+)"
    )
    for job in jobs:
        if job["error"] and (match := pattern.fullmatch(job["label"])):
            failed[match[2]].add(match[1])
    present = {(row.variant.budget, row.variant.series) for row in rows}
    absent = []
    in_sok = dataset.layout.follows_sok and not dataset.digest
    for budget in dict.fromkeys(row.variant.budget for row in rows):
        # A job's label does not give its fraction, so it is taken to be the usual one.
        tried = failed[f"{budget.eps:g}"] if budget.fraction == 1 else set()
        for method in tried.union(SOK_METHODS if budget.scenario and in_sok else ()):
            if (budget, (method, False)) not in present:
                why = "failed" if method in tried else "not run"
                variant = Variant(dataset, budget, method, False, "", {})
                absent.append(Row(variant, absence=why, setting=why))
    return absent


def _hide_excess_rows(section: Section) -> None:
    """Hide each scenario's rows beyond `MAX_SHOWN_ROWS`.

    Methods take turns, each keeping its sweeps and then its most accurate rows.
    """

    def priority(row: Row) -> tuple[bool, bool, float]:
        representative = section.grid[row.variant.series][row.variant.budget]
        score = section.headline.of(row).value or 0
        return row != representative, not row.sweep, (-score if section.headline.higher else score)

    for rows in section.scenarios.values():
        if len(rows) <= MAX_SHOWN_ROWS:
            continue
        counts = Counter[str]()
        turns = {}
        for row in sorted(rows, key=priority):
            counts[row.variant.method] += 1
            turns[row] = counts[row.variant.method]
        for row in sorted(turns, key=lambda row: turns[row])[MAX_SHOWN_ROWS:]:
            row.shown = False
