"""Tables of privacy evidence: claimed ε, attacks, audits and receipts."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ppds_bench.core import Json
from ppds_bench.report.display_names import ATTACKS
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import BudgetAndFraction, spelled
from ppds_bench.report.sections import Section
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables import audits, notes
from ppds_bench.report.tables.table import (
    FOREMOST,
    LEADING,
    Column,
    Content,
    Line,
    LineFilters,
    Table,
    lead_columns,
    line_of,
)
from ppds_bench.store.run_table import epsilon_text


class Attack(NamedTuple):
    """One membership attack on a row. Its rates are in percent."""

    key: str
    label: str
    rare: Mean
    found: Mean
    """The true-positive rates at 0.1% and at 1% false positives."""
    interval: str | None
    cap: float | None
    auroc: Mean


_STRONGEST: WeakKeyDictionary[Row, Attack | None] = WeakKeyDictionary()
_NO_ATTACK = Attack("", "", Mean(), Mean(), None, None, Mean())


def _privacy_lines(section: Section, every_audit: Sequence[Json]) -> list[Line]:
    """Return a line for each row with runs, and one for each audit that matches no row."""
    by_method = defaultdict(list)
    for audit in every_audit:
        by_method[audit["method"]].append(audit)
    rows = [row for row in section.rows if row.runs]
    lines = []
    unmatched = {audit["id"] for audit in section.audits}
    for row in rows:
        of_method = by_method[row.variant.method]
        unmatched -= {audit["id"] for audit in audits.of_claim(row, of_method)}
        lines.append(_row_line(row, of_method))
    lines += [_audit_line(audit) for audit in every_audit if audit["id"] in unmatched]
    if any(line.shown for line in lines):
        return lines
    return [line._replace(shown=row.shown) for line, row in zip(lines, rows, strict=True)]


def _row_line(row: Row, of_method: Sequence[Json]) -> Line:
    """Return a row's line, which is hidden if no attack or audit says anything of it."""
    spent = max((run.privacy for run in row.runs), key=lambda p: p["epsilon"] or 0)
    attack = strongest(row) or _NO_ATTACK
    n = max(attack.found.n, attack.auroc.n)
    own, verdict = audits.of_claim(row, of_method), audits.verdict_on(row, of_method)
    cells = [epsilon_text(spent), spent["delta"], n or None, *attack, *_bounds(own), verdict]
    alarming = verdict.startswith("violated") or bool(audits.violations(own))
    shown = row.shown and bool(n or own or alarming)
    return line_of(row, cells, n)._replace(shown=shown, alarming=alarming)


def _audit_line(audit: Json) -> Line:
    """Return the line of an audit that matches no row."""
    eps = audits.claimed_epsilon(audit)
    name = audits.printed_name(audit)
    budget = BudgetAndFraction(None, eps, audit["delta"] or 0.0, 1)
    claimed = {"guarantee": audit["guarantee"], "epsilon": eps}
    text = epsilon_text(claimed | {"nominal_epsilon": None if math.isinf(eps) else eps})
    version = f"audit only, version {audit['inputs']['method']['version']}"
    cells = [*budget, name, version, audit["method"], "", audit["guarantee"], text]
    cells += [audit["delta"], None, *_NO_ATTACK, *_bounds([audit]), audits.summary([audit])]
    return Line(cells, about=LineFilters([name]), alarming=bool(audits.violations([audit])))


def _bounds(own: Sequence[Json]) -> list[Content]:
    """Return the lower bound on ε and the ceiling, of the audits of one claim."""
    if not own:
        return [None, None]
    shown = audits.most_confident(own)
    return [shown["epsilon_lower"], shown["epsilon_ceiling"]]


def privacy(section: Section, every_audit: Sequence[Json]) -> Table:
    """Return the table of each row's claimed ε, strongest attack and audit."""
    lines = _privacy_lines(section, every_audit)
    rate = partial(Column, style=".2f", lower=True, unit="%")
    table = Table(
        f"{section.slug}-privacy",
        "Audits and attacks",
        [
            *lead_columns(budget=True, ranked=False),
            Column("epsilon_claimed", "Claimed ε", place=LEADING),
            Column("delta_claimed", "δ", "number", "g", LEADING, lower=True),
            Column("attack_n", "n", "number", "d"),
            Column("attack", ""),
            Column("", "Strongest attack"),
            rate("tpr_at_0.1", "TPR at 0.1%", "mean"),
            rate("tpr_at_1", "TPR at 1%", "mean"),
            Column("tpr_at_1_interval", "In one run, %"),
            rate("tpr_at_1_cap", "ε allows", "number"),
            Column("auroc", "AUROC", "mean", ".3f", lower=True),
            Column("epsilon_lower", "Audited ε ≥", "bound", place=LEADING, lower=True),
            Column("epsilon_ceiling", "Ceiling", "bound", place=LEADING),
            Column("verdict", "Verdict", place=FOREMOST),
        ],
        sorted(lines, key=lambda line: not line.alarming),
    )
    table.notes = _privacy_notes(table)
    return table


def _privacy_notes(table: Table) -> list[str]:
    """Explain the attacks and the audits, of which the table may show neither."""
    keys = [column.key for column in table.columns]

    def has(key: str) -> bool:
        return any(line.cells[keys.index(key)] is not None for line in table.shown)

    said = []
    if len(table.shown) < len(table.lines):
        said.append("Rows with neither an audit nor an attack are left out.")
    if has("attack_n"):
        said.append(
            "The strongest attack has the highest true-positive rate (TPR) at 1% false positives, "
            "where chance is 1%. Beside it are one run's own 95% interval, and the most that ε "
            "allows there. Chance gives an AUROC of 0.5."
        )
        said += notes.of_means(table.shown)
    if has("epsilon_lower"):
        said.append(
            "An audit bounds what the method's mechanisms allow at that ε, in a shrunk plan on "
            "worst-case data, and not what this row's fit leaks. It can prove no more than its "
            "ceiling, and can refute a claim but never verify one. It is inconclusive where its "
            "trials could not have refuted the claim. A bound on a dp method assumes that the "
            "trade-off between an attack's two errors has the shape that the method claims."
        )
    return said


def strongest(row: Row) -> Attack | None:
    """Return the row's membership attack with the highest TPR at 1% false positives."""
    if row not in _STRONGEST:
        _STRONGEST[row] = _strongest(row)
    return _STRONGEST[row]


def _strongest(row: Row) -> Attack | None:
    keys = {key[0]: key for key in row.readings}

    def attack(name: str) -> Attack:
        rare, found, auroc = (
            row.metric(keys[key], scale) if (key := f"{name}_{end}") in keys else Mean()
            for end, scale in (("tpr_0.1", 100), ("tpr_1", 100), ("auroc", 1))
        )
        readings = row.readings[keys.get(f"{name}_tpr_1") or keys[f"{name}_auroc"]]
        label = readings[0].label.partition(":")[0]
        if not found.n:
            readings = []
        cap = max((100 * r.cap for r in readings if r.cap is not None), default=None)
        bounds = next((r.interval for r in readings if r.interval), None)
        interval = f"{100 * bounds[0]:.2f} to {100 * bounds[1]:.2f}" if bounds else None
        return Attack(name, label, rare, found, interval, cap, auroc)

    tried = (attack(name) for name in ATTACKS if {f"{name}_auroc", f"{name}_tpr_1"} & keys.keys())
    return max(tried, key=lambda a: (a.found.value or 0, a.auroc.value or 0), default=None)


def releases(receipt: Json) -> list[list[str]]:
    """Each release's name, mechanism, uses, sampling rate and noise multiplier."""
    return [
        [
            r["name"],
            r["mechanism"],
            f"{r['uses']} per class" if r["per_class"] else f"{r['uses']}",
            f"{r['rate']:.4g}",
            f"{r['noise_multiplier']:.5g}",
        ]
        for r in receipt.get("releases", ())
    ]


def receipts(section: Section) -> Table:
    """Every run's receipt, for the CSV file."""
    keys = ("epsilon", "nominal_epsilon", "noise", "caveat")
    lines = [
        Line(
            [
                *row.lead,
                run.id,
                run.seed,
                run.repeat,
                spelled(run.committed),
                *(run.privacy.get(key) for key in keys),
                "; ".join(
                    f"{name}: {mechanism} × {uses}, rate {rate}, σ {noise}"
                    for name, mechanism, uses, rate, noise in releases(run.privacy)
                ),
            ]
        )
        for row in section.rows
        for run in row.runs
    ]
    names = ("run", "seed", "repeat", "committed", *keys, "releases")
    columns = [*lead_columns(budget=False), *(Column(name, name) for name in names)]
    return Table(f"{section.slug}-receipts", "Receipts", columns, lines)
