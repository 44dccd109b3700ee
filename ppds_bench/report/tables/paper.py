"""A paper's table: methods as rows, and datasets and budgets as columns."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ppds_bench.core.facts import RECORD
from ppds_bench.report import labels
from ppds_bench.report.leaderboard import Board, DatasetBudget, Entry, Score, joined, score_named
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import spelled
from ppds_bench.report.sections import MAX_GRID_BUDGETS, PRIVATE_DATA_CONTEXT, Section, slug, unique
from ppds_bench.report.stats import Mean, mark_best_of_rivals
from ppds_bench.report.tables import notes
from ppds_bench.report.tables.table import NAMING, Column, Line, LineFilters, Table

_Placed = tuple[Section, Board]


def overview_tables(
    sections: Sequence[Section], boards: Sequence[Board], taken: Counter[str]
) -> Iterator[Table]:
    """Yield paper tables for each profile, over the datasets that share a headline score.

    Datasets share a table while their budgets fit across a page. The name of each later table
    ends in its first dataset's.
    """
    alike = defaultdict(list)
    for section, board in zip(sections, boards, strict=True):
        if any(section.headline.of(row).n for row in board.rows):
            headline = section.headline
            key = section.profile, headline.key, headline.label, section.dataset.private
            alike[key].append((section, _measured(board, headline)))
    for (profile, score, _, private), group in alike.items():
        stem = f"{'paper-own-data' if private else 'paper'}-{slug(profile)}-{slug(score)}"
        for part in _across_a_page(group):
            name = f"{stem}-{slug(part[0][0].name)}" if taken[stem] else stem
            board = joined(board for _, board in part)
            table = paper_table(unique(name, taken), board, [score_named(score, board.rows)])
            table.title += f", profile {profile}"
            table.notes[:0] = [note for placed in part for note in _budgets_left_out(*placed)]
            yield table


def _measured(board: Board, score: Score) -> Board:
    """Return the board without the methods and budgets for which the score was never tried."""

    def tried(row: Row) -> bool:
        mean = score.of(row)
        return bool(mean.n or mean.failed)

    entries = [entry for entry in board.entries if any(map(tried, entry.rows.values()))]
    places = (place for entry in entries for place, row in entry.rows.items() if tried(row))
    return Board(entries, board.places_among(places))


def _across_a_page(group: Sequence[_Placed]) -> list[list[_Placed]]:
    """Split datasets into parts of at most `MAX_GRID_BUDGETS` columns."""
    parts: list[list[_Placed]] = []
    for placed in group:
        if parts and sum(len(b.places) for _, b in [*parts[-1], placed]) <= MAX_GRID_BUDGETS:
            parts[-1].append(placed)
        else:
            parts.append([placed])
    return parts


def _budgets_left_out(section: Section, board: Board) -> list[str]:
    more = len({row.variant.budget for row in section.rows}) - len(board.places)
    budgets = "budget" if more == 1 else "budgets"
    return [f"The summary of {section.label} has {more} more {budgets}."] if more else []


def paper_table(
    name: str,
    board: Board,
    scores: Sequence[Score],
    *,
    title: str | None = None,
    head: str = "Method",
    ranked: bool = True,
) -> Table:
    """Return a leaderboard as a table, whose first column is headed `head`."""
    local = {name: [_on_dataset(score, board, name) for score in scores] for name in board.datasets}
    columns = [(place, score) for place in board.places for score in local[place.dataset]]
    means = [[score.of(e.rows.get(place)) for place, score in columns] for e in board.entries]
    if ranked:
        _mark_best(board, columns, means)
    several = Counter(mean.n for line in means for mean in line if mean.n > 1)
    usual_fits = several.most_common(1)[0][0] if several else 1
    lines = [
        Line([entry.printed, *line], about=LineFilters([entry.name], (), board.datasets))
        for entry, line in zip(board.entries, means, strict=True)
    ]
    said = [
        *notes.of_budgets(place.budget for place in board.places),
        *_unit_notes(board),
        *notes.of_means(lines, usual_fits),
        *notes.of_rivals(board.rows, lines),
        *_caveat_notes(board, [place for place, _ in columns], means, usual_fits),
    ]
    taken = Counter[str]()
    heads = [_column(place, score, len(scores) > 1, taken) for place, score in columns]
    return Table(
        name,
        title or _title(board, scores),
        [Column(slug(head), head, place=NAMING), *heads],
        lines,
        said,
        context=dict(PRIVATE_DATA_CONTEXT) if board.private else {},
    )


def _on_dataset(score: Score, board: Board, dataset: str) -> Score:
    """Return a metric in the feature space of one dataset, since each may have its own."""
    rows = [row for entry in board.entries for _, row in board.rows_of(entry, dataset)]
    if score.space is None or (space := score_named(score.key, rows).space) is None:
        return score
    return replace(score, space=space)


def _unit_notes(board: Board) -> list[str]:
    """Name the datasets on which ε protects more than one record."""
    people = dict.fromkeys(
        (place.dataset, row.comparison_group[1])
        for entry in board.entries
        for place, row in board.rows_of(entry)
        if row.comparison_group and row.comparison_group[1] != RECORD
    )
    return [f"On {dataset}, ε is for each person ({unit})." for dataset, unit in people]


def _mark_best(
    board: Board, columns: Sequence[tuple[DatasetBudget, Score]], means: Sequence[Sequence[Mean]]
) -> None:
    """Mark the best mean of each column, among the rows that are comparable."""
    for index, (place, score) in enumerate(columns):
        rivals = [
            (entry.rows[place].comparison_group, line[index])
            for entry, line in zip(board.entries, means, strict=True)
            if place in entry.rows and not _other_delta(entry.rows[place], place)
        ]
        mark_best_of_rivals(rivals, higher=score.higher)


def _caveat_notes(
    board: Board, places: Sequence[DatasetBudget], means: Sequence[Sequence[Mean]], n: int
) -> list[str]:
    """Annotate every figure, and return footnotes for the caveats that hold for whole rows."""
    names_by_caveat = defaultdict(list)
    for entry, line in zip(board.entries, means, strict=True):
        if shared := _annotate(entry, places, line, n):
            names_by_caveat[shared].append(entry.name)
    said = []
    for caveat, names in names_by_caveat.items():
        whom = "All rows" if len(names) == len(board.entries) else ", ".join(names)
        said.append(f"{whom}: {caveat}.")
    return said


def _annotate(entry: Entry, places: Sequence[DatasetBudget], means: Sequence[Mean], n: int) -> str:
    """Give each figure a note of what sets it apart. Returns what holds for them all."""
    found = [(m, _caveats(entry.rows[p], p)) for p, m in zip(places, means, strict=True) if m.n]
    shared = [word for _, words in found[:1] for word in words if all(word in w for _, w in found)]
    for mean, words in found:
        own = [word for word in words if word not in shared]
        if mean.n not in (1, n):
            own.insert(0, f"{mean.n} fits")
        mean.note = ", ".join(own)
    return ", ".join(shared)


def _caveats(row: Row, place: DatasetBudget) -> list[str]:
    """Return a row's caveats, starting with a privacy that is not that of its column."""
    privacy = []
    if math.isfinite(place.budget.eps) and row.variant.guarantee == "non_private":
        privacy.append("not private")
    elif _other_delta(row, place):
        privacy.append(f"δ = {spelled(row.variant.budget.delta)}, so not ranked")
    return privacy + labels.caveats(row)


def _other_delta(row: Row, place: DatasetBudget) -> bool:
    """An experiment's column has the δ of its first row, which another row may not share."""
    return math.isfinite(place.budget.eps) and row.variant.budget.delta != place.budget.delta


def _column(place: DatasetBudget, score: Score, several: bool, taken: Counter[str]) -> Column:
    budget = place.budget
    key = f"{slug(place.dataset)}_{budget.scenario or f'eps{budget.eps:g}'}_{slug(score.key)}"
    group, label = place.dataset, budget.label
    if several:
        group, label = f"{group}, {label}", score.label
    return Column(
        unique(key, taken), label, "mean", score.style, lower=not score.higher, group=group
    )


def _title(board: Board, scores: Sequence[Score]) -> str:
    accuracies = [s for s in scores if s.title.endswith("accuracy (%)")]
    titles = ["Accuracy (%)"] if len(accuracies) > 1 else [s.title for s in accuracies]
    titles += [s.title for s in scores if s not in accuracies]
    return f"{', '.join(titles)} on {labels.join_words(board.datasets, 'and')}"
