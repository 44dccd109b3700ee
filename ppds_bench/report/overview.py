"""What `ppds report` prints: a few figures for a person, or each row's for a program."""

from collections.abc import Sequence

from ppds_bench.core import Json
from ppds_bench.core.sok import CNN
from ppds_bench.report import labels
from ppds_bench.report.display_names import CLASSIFIERS
from ppds_bench.report.leaderboard import Score
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import BudgetAndFraction
from ppds_bench.report.sections import Section
from ppds_bench.report.tables.accuracy import fidelity
from ppds_bench.store.run_table import epsilon_text

_MAX_METHODS = 15


def _scored(section: Section) -> list[dict[BudgetAndFraction, Row]]:
    """Return each method's rows by budget, if they have the headline score or failed to get it."""

    def has_cell(row: Row) -> bool:
        mean = section.headline.of(row)
        return row.variant.budget in section.grid_budgets and bool(mean.n or mean.failed)

    methods = ({b: r for b, r in rows.items() if has_cell(r)} for rows in section.grid.values())
    return [rows for rows in methods if rows]


def terminal_grid(section: Section) -> list[list[str]]:
    """Return the headline score by method and budget, with no empty line or column."""
    methods, score = _scored(section), section.headline
    if not methods:
        return []
    budgets = [b for b in section.grid_budgets if any(b in rows for rows in methods)]
    unit = " %" if score.space is None else ""
    lines = [[f"{score.label}{unit} (fits)", *(budget.label for budget in budgets)]]
    for rows in methods[:_MAX_METHODS]:
        cells = [_cell(rows[budget], score) if budget in rows else "–" for budget in budgets]
        lines.append([_name(list(rows.values())), *cells])
    if len(methods) > _MAX_METHODS:
        lines.append([f"{len(methods) - _MAX_METHODS} more"])
    return lines


def _name(rows: Sequence[Row]) -> str:
    """Return the name of the rows' method, with any lack of a guarantee and its departures."""
    unsound = {row.variant.guarantee for row in rows} & {"claimed", "none"}
    departures = {name for row in rows for name in row.variant.departures}
    departures -= {name for row in rows for name in row.variant.separating}
    if len(departures) > 2:  # The report names them all.
        departures = {f"{len(departures)} departures"}
    marks = "".join(f" [{kind}]" for kind in sorted(unsound))
    return ", ".join([rows[0].variant.series[0] + marks, *sorted(departures)])


def _cell(row: Row, score: Score) -> str:
    mean = score.of(row)
    if mean.value is None:
        return "failed"
    text = f"{mean.value:{score.style}}"
    if row.variant.settings.get("augment") == "warp":
        text = f"warp {text}"
    if mean.half is not None:
        text += f" ± {mean.half:{score.style}}"
    text += f" ({mean.n})"
    if any(run.committed for run in row.runs):
        text += "*"
    if row.optimistic:
        text += "†"
    if row.variant.authors_noise:
        text += f" at ε = {epsilon_text(row.runs[0].privacy)}"
    return text


def terminal_notes(sections: Sequence[Section], jobs: Sequence[Json]) -> list[str]:
    """Return the footnotes to the grids that `terminal_grid` gives."""
    rows = [row for section in sections for row in section.rows]
    notes = []
    shown = [row for s in sections for budgets in _scored(s) for row in budgets.values()]
    if any(run.committed for row in shown for run in row.runs):
        notes.append("* Includes committed results, which --no-committed leaves out.")
    elif any(run.committed for row in rows for run in row.runs):
        notes.append("The report also has results that ship with ppds; --no-committed omits them.")
    if any(row.optimistic and row.runs for row in shown):
        notes.append(f"† {labels.OPTIMISTIC}.")
    if others := sum(row.absence != "not run" for row in rows) - len(shown):
        notes.append(f"Rows with other settings or scores, in the report only: {others:,}.")
    if failures := _count_failures(rows, jobs):
        notes.append(f"Failures listed in the report: {failures:,}.")
    return notes


def _count_failures(rows: Sequence[Row], jobs: Sequence[Json]) -> int:
    in_runs = sum(len(run.failures) for row in rows for run in row.repeats)
    in_sweeps = sum(len(row.sweep["failures"]) for row in rows if row.sweep)
    return in_runs + in_sweeps + sum(1 for job in jobs if job["error"])


def json_rows(section: Section) -> list[Json]:
    """The summary table, with accuracies as fractions like a run's."""
    added = section.scorers[len(CLASSIFIERS) if section.dataset.layout.follows_sok else 0 :]
    metrics = fidelity(section)
    return [
        {
            "method": row.variant.method,
            **row.variant.budget._asdict(),
            "eps": row.epsilon,
            "noise": row.variant.settings.get("noise"),
            "guarantee": row.variant.guarantee or None,
            "setting": row.setting,
            "optimistic": row.optimistic,
            "n": row.fits,
            "draws": len(row.repeats),
            "runs": [run.id for run in row.runs],
            "accuracy": {
                name: {
                    "mean": m.value / 100,
                    "ci95": None if m.half is None else m.half / 100,
                    "n": m.n,
                }
                for name in dict.fromkeys(("mlp", CNN, "others", section.headline.key, *added))
                if (m := row.accuracy[name]).value is not None
            },
            "metrics": {
                key[0]: {"mean": m.value, "ci95": m.half, "n": m.n}
                for key in metrics
                if (m := row.metric(key)).value is not None
            },
        }
        for row in section.rows
    ]
