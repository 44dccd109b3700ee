"""Privacy: what a row claims, what an attack achieves and what an audit proves."""

import math
from collections import defaultdict
from collections.abc import Sequence

from ppds_bench.core import Json
from ppds_bench.report.lists import ATTACKS
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import Condition, spelled
from ppds_bench.report.sections import Section
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables import accuracy
from ppds_bench.report.tables.grid import Column, Content, Line, Table, lead, lead_columns
from ppds_bench.store.run_table import epsilon_text

_NO_ATTACK: list[Content] = [None, Mean(), Mean(), None, None, Mean()]


def privacy(section: Section) -> Table:
    lines, matched, by_method = [], set(), defaultdict(list)
    for audit in section.audits:
        by_method[audit["method"]].append(audit)
    for row in section.rows:
        if not row.runs:
            continue
        audits = [audit for audit in by_method[row.variant.method] if _concerns(audit, row)]
        matched |= {audit["id"] for audit in audits}
        spent = max((run.privacy for run in row.runs), key=lambda p: p["epsilon"] or 0)
        n, attack = _strongest(row)
        cells = [*lead(row), epsilon_text(spent), spent["delta"], n or None, *attack]
        lines.append(Line([*cells, *_audited(audits)], n, row.shown))
    for audit in section.audits:
        if audit["id"] not in matched:
            eps = _claim(audit)
            budget = Condition(None, eps, audit["delta"] or 0.0, 1)
            claim = {"guarantee": audit["guarantee"], "epsilon": eps}
            text = epsilon_text(claim | {"nominal_epsilon": None if math.isinf(eps) else eps})
            cells = [*budget, "audit only", audit["method"], "", audit["guarantee"], text]
            lines.append(Line([*cells, audit["delta"], None, *_NO_ATTACK, *_audited([audit])]))
    return Table(
        f"{section.slug}-privacy",
        "Privacy",
        [
            *lead_columns(budget=True),
            Column("epsilon_claimed", "Claimed ε"),
            Column("delta_claimed", "δ", "number", "g"),
            Column("attack_n", "n", "number", "d"),
            Column("attack", "Strongest attack"),
            Column("tpr_at_0.1", "TPR at 0.1%", "mean", ".2f"),
            Column("tpr_at_1", "TPR at 1%", "mean", ".2f"),
            Column("tpr_at_1_interval", "In one run"),
            Column("tpr_at_1_cap", "ε allows", "number", ".2f"),
            Column("auroc", "AUROC", "mean", ".3f"),
            Column("epsilon_lower", "Audited ε ≥", "bound"),
            Column("epsilon_ceiling", "Ceiling", "bound"),
            Column("verdict", "Verdict"),
        ],
        lines,
        [
            "The strongest attack has the highest true-positive rate (TPR, in percent) at 1% false "
            "positives, where chance is 1. Beside it are one run's own 95% interval, and the most "
            "that ε allows there.",
            accuracy.MEANS,
            "An audit bounds what the method's mechanisms allow at that ε, in a shrunk plan on "
            "worst-case data, and not what this row's fit leaks. It can prove no more than its "
            "ceiling, and can refute a claim but never verify one. It is inconclusive where its "
            "trials could not have refuted the claim. A bound on a dp method assumes that the "
            "trade-off between an attack's two errors has the shape that the method claims.",
        ],
        grouped=True,
    )


def _claim(audit: Json) -> float:
    return math.inf if audit["epsilon_claimed"] is None else float(audit["epsilon_claimed"])


def _concerns(audit: Json, row: Row) -> bool:
    """An audit may state the ε that was asked for, or the slightly smaller one that was spent."""
    variant, claim = row.variant, _claim(audit)
    return (
        not variant.outside
        and spelled(audit["inputs"]["method"]["version"]) == variant.settings["method version"]
        and audit["guarantee"] == variant.guarantee
        and (variant.guarantee != "dp" or audit["delta"] == variant.budget.delta)
        and any(
            eps is not None and math.isclose(claim, eps, rel_tol=1e-3)
            for eps in (variant.budget.eps, row.runs[0].privacy["epsilon"])
        )
    )


def _audited(audits: Sequence[Json]) -> list[Content]:
    if not audits:
        return [None, None, "not audited"]
    # Not by its outcome: the highest of several bounds would lose its confidence.
    shown = max(audits, key=lambda a: (a["confidence"], a["epsilon_ceiling"], -a["inputs"]["seed"]))
    notes = ["committed"] * shown["committed"]
    if len(audits) > 1:
        violated = sum(audit["verdict"] == "violated" for audit in audits)
        notes.append(f"{violated} of {len(audits)} audits say violated")
    return [shown["epsilon_lower"], shown["epsilon_ceiling"], "; ".join([_verdict(shown), *notes])]


def _verdict(audit: Json) -> str:
    """An audit of version 1 says "not refuted" even where its ceiling lies below the claim."""
    return "inconclusive" if audit["epsilon_ceiling"] <= _claim(audit) else str(audit["verdict"])


def _strongest(row: Row) -> tuple[int, list[Content]]:
    keys = {key[0]: key for key in sorted(row.readings)}

    def mean(name: str, scale: float) -> Mean:
        return row.metric(keys[name], scale) if name in keys else Mean()

    tried = {
        attack: [
            mean(f"{attack}_tpr_0.1", 100),
            mean(f"{attack}_tpr_1", 100),
            mean(f"{attack}_auroc", 1),
        ]
        for attack in ATTACKS
        if f"{attack}_auroc" in keys or f"{attack}_tpr_1" in keys
    }
    if not tried:
        return 0, _NO_ATTACK
    attack = max(tried, key=lambda name: [m.value or 0 for m in tried[name][1:]])
    low, high, auroc = tried[attack]
    readings = row.readings[keys[f"{attack}_tpr_1"]] if f"{attack}_tpr_1" in keys else []
    cap = max((100 * r.cap for r in readings if r.cap is not None), default=None)
    bounds = next((r.interval for r in readings if r.interval), None)
    interval = f"{100 * bounds[0]:.2f} to {100 * bounds[1]:.2f}" if bounds else None
    return max(high.n, auroc.n), [attack, low, high, interval, cap, auroc]


def releases(receipt: Json) -> list[list[str]]:
    """Each release's name, mechanism, uses, sampling rate and noise multiplier."""
    return [
        [
            r["name"],
            r["mechanism"],
            f"{r['uses']}" + " per class" * r["per_class"],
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
                *lead(row),
                *(run.id, run.seed, run.repeat, spelled(run.committed)),
                *(run.privacy.get(key) for key in keys),
                "; ".join("{}: {} × {}, rate {}, σ {}".format(*r) for r in releases(run.privacy)),
            ]
        )
        for row in section.rows
        for run in row.runs
    ]
    names = ("run", "seed", "repeat", "committed", *keys, "releases")
    columns = [*lead_columns(budget=False), *(Column(name, name) for name in names)]
    return Table(f"{section.slug}-receipts", "Receipts", columns, lines)
