"""What `ppds report` prints: a few figures for a person, or each row's for a program."""

from collections.abc import Sequence

from ppds_bench.core import Json
from ppds_bench.core.protocol import CNN
from ppds_bench.report import labels
from ppds_bench.report.board import Score
from ppds_bench.report.lists import CLASSIFIERS
from ppds_bench.report.rows import Row
from ppds_bench.report.sections import Section
from ppds_bench.report.tables.accuracy import fidelity
from ppds_bench.store.run_table import epsilon_text

_MAX_METHODS = 15


def terminal_grid(section: Section) -> list[list[str]]:
    """The headline score, by method and budget."""
    budgets, score = section.grid_budgets, section.headline
    lines = [
        [
            f"{score.label}{' %' * (score.space is None)} (fits)",
            *(budget.label for budget in budgets),
        ]
    ]
    for (method, _), rows in section.grid.items():
        if any(row.absence != "not run" for row in rows.values()):
            unsound = {row.variant.guarantee for row in rows.values()} & {"claimed", "none"}
            cells = [_cell(rows[b], score) if b in rows else "–" for b in budgets]
            networks = {name for row in rows.values() for name in row.variant.networks}
            marks = "".join(f" [{kind}]" for kind in sorted(unsound))
            lines.append(
                [method + marks + "".join(f", {name}" for name in sorted(networks)), *cells]
            )
    if len(lines) > _MAX_METHODS + 1:
        lines[_MAX_METHODS + 1 :] = [[f"{len(lines) - _MAX_METHODS - 1} more"]]
    return lines


def _cell(row: Row, score: Score) -> str:
    mean = score.of(row)
    if mean.value is None:
        return "failed" if mean.failed else "–"
    spread = "" if mean.half is None else f" ± {mean.half:{score.style}}"
    committed = "*" * any(run.committed for run in row.runs)
    warp = "warp " * (row.variant.settings.get("augment") == "warp")
    cost = f" at ε = {epsilon_text(row.runs[0].privacy)}" * row.variant.authors_noise
    return (
        f"{warp}{mean.value:{score.style}}{spread} ({mean.n}){committed}"
        + "†" * row.optimistic
        + cost
    )


def terminal_notes(sections: Sequence[Section], jobs: Sequence[Json]) -> list[str]:
    rows, notes = [row for section in sections for row in section.rows], []
    if any(run.committed for row in rows for run in row.runs):
        notes.append("* Includes committed results, which --no-committed leaves out.")
    shown = [
        row
        for section in sections
        for budgets in section.grid.values()
        for budget, row in budgets.items()
        if budget in section.grid_budgets
    ]
    if any(row.optimistic and row.runs for row in shown):
        notes.append(f"† {labels.OPTIMISTIC}.")
    if len(shown) < len(rows):
        notes.append(f"Rows with other settings, in the report only: {len(rows) - len(shown):,}.")
    failures = sum(len(run.failures) for row in rows for run in row.repeats)
    failures += sum(len(row.sweep["failures"]) for row in rows if row.sweep)
    failures += sum(bool(job["error"]) for job in jobs)
    return notes + [f"Failures listed in the report: {failures:,}."] * bool(failures)


def json_rows(section: Section) -> list[Json]:
    """The summary table, with accuracies as fractions like a run's."""
    added = section.scorers[0 if section.dataset.table else len(CLASSIFIERS) :]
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
                name: {"mean": m.value / 100, "ci95": m.half and m.half / 100, "n": m.n}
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
