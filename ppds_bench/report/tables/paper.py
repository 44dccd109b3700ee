"""A paper's table: methods as rows, and datasets and budgets as columns."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

from ppds_bench.report import labels
from ppds_bench.report.leaderboard import Board, DatasetBudget, Entry, Score
from ppds_bench.report.sections import PRIVATE_DATA_CONTEXT, slug, unique
from ppds_bench.report.stats import Mean, mark_best_of_rivals
from ppds_bench.report.tables.table import NAMING, Column, Line, LineFilters, Table

_BOLD = (
    "Bold: the best method with an accounted ε, and those that Welch's t-test cannot tell from it "
    "at 5%. One fit is never bold."
)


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
    columns = list(product(board.places, scores))
    means = [[score.of(e.rows.get(place)) for place, score in columns] for e in board.entries]
    if ranked:
        _mark_best(board, columns, means)
    fits = Counter(mean.n for line in means for mean in line if mean.n)
    n = fits.most_common(1)[0][0] if fits else 0
    notes = [_interval_note(n)]
    if ranked and max(fits, default=0) > 1:
        notes.append(_BOLD)
    notes += _caveat_notes(board, [place for place, _ in columns], means, n)
    lines = [
        Line([entry.printed, *line], n, about=LineFilters([entry.name], (), board.datasets))
        for entry, line in zip(board.entries, means, strict=True)
    ]
    taken = Counter[str]()
    heads = [_column(place, score, len(scores) > 1, taken) for place, score in columns]
    return Table(
        name,
        title or _title(board, scores),
        [Column(slug(head), head, place=NAMING), *heads],
        lines,
        notes,
        context=dict(PRIVATE_DATA_CONTEXT) if board.private else {},
    )


def _interval_note(fits: int) -> str:
    if fits > 1:
        return f"Mean ± half the 95% t-interval over {fits} fits."
    return "One fit each, so there is no interval."


def _mark_best(
    board: Board, columns: Sequence[tuple[DatasetBudget, Score]], means: Sequence[Sequence[Mean]]
) -> None:
    """Mark the best means of each column, among the rows that are comparable."""
    for index, (place, score) in enumerate(columns):
        rivals = [
            (entry.rows[place].comparison_group, line[index])
            for entry, line in zip(board.entries, means, strict=True)
            if place in entry.rows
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
    notes = []
    for caveat, names in names_by_caveat.items():
        whom = "All rows" if len(names) == len(board.entries) else ", ".join(names)
        notes.append(f"{whom}: {caveat}.")
    return notes


def _annotate(entry: Entry, places: Sequence[DatasetBudget], means: Sequence[Mean], n: int) -> str:
    """Give each figure a note of what sets it apart. Returns what holds for them all."""
    found = [(m, labels.caveats(entry.rows[p])) for p, m in zip(places, means, strict=True) if m.n]
    shared = [word for _, words in found[:1] for word in words if all(word in w for _, w in found)]
    for mean, words in found:
        notes = [word for word in words if word not in shared]
        if mean.n != n:
            notes.insert(0, f"{mean.n} fits" if mean.n > 1 else "1 fit")
        mean.note = ", ".join(notes)
    return ", ".join(shared)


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
    return f"{', '.join(titles)} on {' and '.join(board.datasets)}"
