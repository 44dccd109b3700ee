"""Tables of privacy evidence: claimed ε, attacks, audits and receipts."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ppds_bench.core import Json
from ppds_bench.report import display_names
from ppds_bench.report.display_names import ATTACKS
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import BudgetAndFraction, spelled
from ppds_bench.report.sections import Section
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables import accuracy
from ppds_bench.report.tables.table import (
    FOREMOST,
    LAST,
    LEADING,
    Column,
    Content,
    Line,
    LineFilters,
    Table,
    lead_columns,
    line_of,
)
from ppds_bench.store import run_table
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


def _privacy_lines(section: Section) -> list[Line]:
    """Return a line for each row with runs, and one for each audit that matches no row."""
    by_method = defaultdict(list)
    for audit in section.audits:
        by_method[audit["method"]].append(audit)
    rows = [row for row in section.rows if row.runs]
    lines = []
    matched: set[str] = set()
    for row in rows:
        audits = [audit for audit in by_method[row.variant.method] if _concerns(audit, row)]
        matched.update(audit["id"] for audit in audits)
        lines.append(_row_line(row, audits))
    lines += [_audit_line(audit) for audit in section.audits if audit["id"] not in matched]
    if any(line.shown for line in lines):
        return lines
    return [line._replace(shown=row.shown) for line, row in zip(lines, rows, strict=True)]


def _row_line(row: Row, audits: Sequence[Json]) -> Line:
    """Return a row's line, which is hidden if it has neither an attack nor an audit."""
    spent = max((run.privacy for run in row.runs), key=lambda p: p["epsilon"] or 0)
    attack = strongest(row) or _NO_ATTACK
    n = max(attack.found.n, attack.auroc.n)
    cells = [epsilon_text(spent), spent["delta"], n or None, *attack, *_audited(audits)]
    line = line_of(row, cells, n)
    return line._replace(shown=row.shown and bool(n or audits), alarming=any_violated(audits))


def _audit_line(audit: Json) -> Line:
    """Return the line of an audit that matches no row."""
    eps = claimed_epsilon(audit)
    method = display_names.display_name("method", audit["method"])
    name = " with ".join([method, *separating_marks(audit)])
    budget = BudgetAndFraction(None, eps, audit["delta"] or 0.0, 1)
    claimed = {"guarantee": audit["guarantee"], "epsilon": eps}
    text = epsilon_text(claimed | {"nominal_epsilon": None if math.isinf(eps) else eps})
    cells = [*budget, name, "audit only", audit["method"], "", audit["guarantee"], text]
    cells += [audit["delta"], None, *_NO_ATTACK, *_audited([audit])]
    return Line(cells, about=LineFilters([name]), alarming=any_violated([audit]))


def privacy(section: Section) -> Table:
    """Return the table of each row's claimed ε, strongest attack and audit."""
    lines = _privacy_lines(section)
    rate = partial(Column, style=".2f", lower=True, unit="%")
    return Table(
        f"{section.slug}-privacy",
        "Audits and attacks",
        [
            *lead_columns(budget=True),
            Column("epsilon_claimed", "Claimed ε", place=LEADING),
            Column("delta_claimed", "δ", "number", "g", LAST, lower=True),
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
        [
            "Where some rows have an audit or an attack, those with neither are left out.",
            "The strongest attack has the highest true-positive rate (TPR) at 1% false positives, "
            "where chance is 1%. Beside it are one run's own 95% interval, and the most that ε "
            "allows there. Chance gives an AUROC of 0.5.",
            accuracy.MEANS,
            "An audit bounds what the method's mechanisms allow at that ε, in a shrunk plan on "
            "worst-case data, and not what this row's fit leaks. It can prove no more than its "
            "ceiling, and can refute a claim but never verify one. It is inconclusive where its "
            "trials could not have refuted the claim. A bound on a dp method assumes that the "
            "trade-off between an attack's two errors has the shape that the method claims.",
        ],
    )


def claimed_epsilon(audit: Json) -> float:
    """Return the ε that an audit tested, which is infinite for a non-private run."""
    return math.inf if audit["epsilon_claimed"] is None else float(audit["epsilon_claimed"])


def most_confident_audit(audits: Sequence[Json]) -> Json:
    """Return the audit with the highest confidence, and then the highest ceiling.

    The outcome plays no part: the highest of several bounds would lose its confidence.
    """
    return max(audits, key=lambda a: (a["confidence"], a["epsilon_ceiling"], -a["inputs"]["seed"]))


def any_violated(audits: Sequence[Json]) -> bool:
    return any(verdict(audit) == "violated" for audit in audits)


def separating_marks(audit: Json) -> list[str]:
    """The departures for which the audited settings are listed apart from their method."""
    return run_table.separating(audit["method"], audit["inputs"]["method"].get("settings", {}))


def _concerns(audit: Json, row: Row) -> bool:
    """Whether an audit tested the row's method, version, guarantee and budget.

    An audit may state the ε that was asked for, or the slightly smaller one that was spent.
    """
    variant, claimed = row.variant, claimed_epsilon(audit)
    return (
        not variant.outside
        and spelled(audit["inputs"]["method"]["version"]) == variant.settings["method version"]
        and separating_marks(audit) == variant.separating
        and audit["guarantee"] == variant.guarantee
        and (variant.guarantee not in ("dp", "claimed") or audit["delta"] == variant.budget.delta)
        and (variant.guarantee != "claimed" or _has_settings(audit, row))
        and any(
            eps is not None and math.isclose(claimed, eps, rel_tol=1e-3)
            for eps in (variant.budget.eps, row.runs[0].privacy["epsilon"])
        )
    )


def _has_settings(audit: Json, row: Row) -> bool:
    """Any setting of an outside program may decide whether its claim holds."""
    audited = audit["inputs"]["method"]["settings"]
    return all(
        row.variant.settings.get(f"method.{name}") == spelled(value)
        for name, value in audited.items()
        if name != "samples"
    )


def audit_note(name: str, rows: Sequence[Row], audits: Sequence[Json]) -> str | None:
    """For an outside program's rows, a sentence with the verdict on each ε that it claims."""
    found = {}
    for row in rows:
        if row.runs and row.variant.guarantee == "claimed" and not row.variant.outside:
            own = [a for a in audits if a["method"] == row.variant.method and _concerns(a, row)]
            found[row.variant.budget.eps] = _in_words(own)
    parts = (f"at ε = {eps:g}, {words}" for eps, words in found.items())
    return f"Audit of {name}: {'; '.join(parts)}." if found else None


def _in_words(audits: Sequence[Json]) -> str:
    if not audits:
        return "not audited"
    shown = most_confident_audit(audits)
    bound = f"ε ≥ {run_table.bound_text(shown['epsilon_lower'])}"
    words = f"{verdict(shown)} ({bound}, with {100 * shown['confidence']:g}% confidence)"
    if len(audits) > 1:
        violated = sum(verdict(audit) == "violated" for audit in audits)
        words += f", and {violated} of {len(audits)} audits say violated"
    return words


def _audited(audits: Sequence[Json]) -> list[Content]:
    """Return the cells for a row's audits: the lower bound on ε, the ceiling and the verdict."""
    if not audits:
        return [None, None, "not audited"]
    shown = most_confident_audit(audits)
    notes = ["committed"] if shown["committed"] else []
    if len(audits) > 1:
        violated = sum(audit["verdict"] == "violated" for audit in audits)
        notes.append(f"{violated} of {len(audits)} audits say violated")
    return [shown["epsilon_lower"], shown["epsilon_ceiling"], "; ".join([verdict(shown), *notes])]


def verdict(audit: Json) -> str:
    """Return an audit's verdict, which is "inconclusive" unless its ceiling passes the claim.

    The record of an audit of version 1 says "not refuted" even then.
    """
    return (
        "inconclusive"
        if audit["epsilon_ceiling"] <= claimed_epsilon(audit)
        else str(audit["verdict"])
    )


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
