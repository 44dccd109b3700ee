"""Tables of the settings that sweeps tried, of failures, and of unfinished jobs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ppds_bench.core import Json
from ppds_bench.report import display_names
from ppds_bench.report.runs import spelled
from ppds_bench.report.sections import Section
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables import accuracy, notes
from ppds_bench.report.tables.table import (
    NAMING,
    Column,
    Content,
    Line,
    Table,
    lead_columns,
    line_of,
)
from ppds_bench.store.run_table import epsilon_text


def settings_tried(section: Section) -> Iterator[Table]:
    """Yield a table of the sweeps' trials for each scenario that has a sweep."""
    for scenario, rows in section.scenarios.items():
        sweeps = [(row, row.sweep) for row in rows if row.sweep]
        if not sweeps:
            continue
        tried = {rate for _, s in sweeps for trial in s["trials"] for rate in trial["cnn"] or ()}
        trials = (trial for _, sweep in sweeps for trial in sweep["trials"])
        screening = list(
            dict.fromkeys(name for trial in trials for name in trial["screening"] or ())
        )
        rates, lines = sorted(tried, key=float), []
        for row, sweep in sweeps:
            for index, trial in enumerate(sweep["trials"]):
                won = index == sweep["winner"]
                line = line_of(row, [sweep["id"], index + 1, *_trial(trial, screening, rates, won)])
                lines.append(line._replace(marked=won, group=sweep["id"]))
        name, title = accuracy.scenario_name(section, scenario)
        yield Table(
            f"{section.slug}-{name}-settings",
            f"Settings tried, {title}",
            [
                *lead_columns(budget=not scenario, ranked=False),
                Column("sweep", ""),
                Column("trial", "Trial", "number", "d", NAMING, lower=True),
                Column("changes", "Changes"),
                Column("epsilon", "ε"),
                Column("noise_multiplier", "σ", "number", ".3g"),
                *(Column(key, display_names.scorer_heading(key), "number") for key in screening),
                Column("screening_mean", "Mean", "number"),
                *(Column(f"cnn_{rate}", f"CNN {rate}", "number") for rate in rates),
                Column("score", "Score", "number"),
                Column("fit_seconds", "Fit, s", "number", ",.1f", lower=True),
                Column("outcome", "Outcome"),
            ],
            lines,
            [
                section.dataset.layout.selection_note,
                "Bold marks the setting that the sweep chose, by one fit of each, and no tested "
                "lead. σ is the smallest noise multiplier.",
                *notes.of_budgets(row.variant.budget for row, _ in sweeps),
            ],
            "within groups",
        )


def _changes(changes: Json) -> str:
    named = (f"{key.removeprefix('method.')}={spelled(value)}" for key, value in changes.items())
    return ", ".join(named) or "defaults"


def _trial(trial: Json, screening: Sequence[str], rates: Sequence[str], won: bool) -> list[Content]:
    def percent(found: Json | None, key: str) -> Content:
        if not found or key not in found:
            return None
        return Mean(failed=1) if found[key] is None else 100 * found[key]

    receipt = trial["privacy"]
    known = {k: v for k, v in trial.items() if v is not None}
    noise = [release["noise_multiplier"] for release in receipt["releases"]] if receipt else []
    outcome = []
    if won:
        outcome.append("winner")
    elif trial["shortlisted"]:
        outcome.append("shortlisted")
    if trial["failure"]:
        outcome.append(f"failed: {trial['failure']}")
    return [
        _changes(trial["changes"]),
        epsilon_text(receipt) if receipt else None,
        min(noise, default=None),
        *(percent(trial["screening"], key) for key in screening),
        percent(known, "screening_mean"),
        *(percent(trial["cnn"], rate) for rate in rates),
        percent(known, "score"),
        trial["fit_seconds"],
        "; ".join(outcome),
    ]


def _seeds(seeds: Sequence[int | None]) -> str:
    """List the distinct seeds. The failures of an older sweep have none."""
    return ", ".join(map(str, sorted({seed for seed in seeds if seed is not None})))


def problems(section: Section) -> Table:
    """Return the table of each row's failures and warnings."""
    lines = []
    for row in section.rows:
        found: dict[tuple[str, str, str], list[int | None]] = defaultdict(list)
        for run in row.repeats:
            for name, why in run.failures.items():
                found[f"{name} failed", why, ""].append(run.seed)
            for warning in run.warnings:
                found["warning", warning, ""].append(run.seed)
        for failure in row.sweep["failures"] if row.sweep else ():
            tried = f" with {_changes(failure['changes'])}" if failure.get("changes") else ""
            what = f"{failure['job']} failed{tried}"
            found[what, failure["error"], failure["log"] or ""].append(failure.get("seed"))
        lines += [
            line_of(row, [what, len(seeds), _seeds(seeds), why, log])
            for (what, why, log), seeds in found.items()
        ]
    columns = [
        *lead_columns(budget=True, ranked=False),
        Column("what", "What"),
        Column("times", "Times", "number", "d", lower=True),
        Column("seeds", "Seeds"),
        Column("message", "Message"),
        Column("log", "Log, in the store" if any(line.cells[-1] for line in lines) else ""),
    ]
    return Table(f"{section.slug}-problems", "Failures and warnings", columns, lines)


def unfinished(jobs: Sequence[Json]) -> Table:
    heads = {"job": "Job", "state": "State", "error": "Error", "log": "Log, in the store"}
    lines = [
        Line([job["label"], "failed", job["error"], job["log"]])
        if job["error"]
        else Line([job["label"], "running or interrupted", "", ""])
        for job in jobs
    ]
    columns = [Column(key, label) for key, label in heads.items()]
    return Table("unfinished", "Unfinished jobs", columns, lines)
