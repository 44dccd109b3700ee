"""A paper's table: methods as rows, and datasets and budgets as columns."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

from ppds_bench.report import labels
from ppds_bench.report.board import Board, Entry, Place, Score
from ppds_bench.report.sections import OWN_DATA_CONTEXT, slug, unique
from ppds_bench.report.stats import Mean, mark_best_of_rivals
from ppds_bench.report.tables.grid import NAMING, About, Column, Line, Table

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
    """`head` says what the rows are."""
    columns = list(product(board.places, scores))
    means = [[score.of(e.rows.get(place)) for place, score in columns] for e in board.entries]
    for index, (place, score) in enumerate(columns if ranked else ()):
        rows = (entry.rows.get(place) for entry in board.entries)
        rivals = ((row and row.league, own[index]) for row, own in zip(rows, means, strict=True))
        mark_best_of_rivals(rivals, higher=score.higher)
    [(n, _)] = Counter(mean.n for own in means for mean in own if mean.n).most_common(1) or [(0, 0)]
    notes = [
        f"Mean ± half the 95% t-interval over {n} fits."
        if n > 1
        else "One fit each, so there is no interval."
    ]
    notes += [_BOLD] * (ranked and any(mean.n > 1 for own in means for mean in own))
    lines, alike = [], defaultdict(list)
    for entry, own in zip(board.entries, means, strict=True):
        if shared := _annotate(entry, [place for place, _ in columns], own, n):
            alike[shared].append(entry.name)
        lines.append(Line([entry.printed, *own], n, about=About([entry.name], (), board.datasets)))
    for caveat, names in alike.items():
        notes.append(f"{'All rows' if len(names) == len(lines) else ', '.join(names)}: {caveat}.")
    taken = Counter[str]()
    heads = [_column(place, score, len(scores) > 1, taken) for place, score in columns]
    return Table(
        name,
        title or _title(board, scores),
        [Column(slug(head), head, place=NAMING), *heads],
        lines,
        notes,
        context=dict(OWN_DATA_CONTEXT) if board.private else {},
    )


def _annotate(entry: Entry, places: Sequence[Place], means: Sequence[Mean], n: int) -> str:
    """Give each figure a note of what sets it apart. Returns what holds for them all."""
    found = [(m, labels.caveats(entry.rows[p])) for p, m in zip(places, means, strict=True) if m.n]
    shared = [word for _, words in found[:1] for word in words if all(word in w for _, w in found)]
    for mean, words in found:
        fits = [f"{mean.n} fit" + "s" * (mean.n > 1)] * (mean.n != n)
        mean.note = ", ".join(fits + [word for word in words if word not in shared])
    return ", ".join(shared)


def _column(place: Place, score: Score, several: bool, taken: Counter[str]) -> Column:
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
    titles = [s.title for s in scores if s not in accuracies]
    titles[:0] = ["Accuracy (%)"] if len(accuracies) > 1 else [s.title for s in accuracies]
    return f"{', '.join(titles)} on {' and '.join(board.datasets)}"
