"""Each method's privacy in plain words: the promise, the audit and the attacks."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ppds_bench.core import Json, registry
from ppds_bench.core.facts import RECORD
from ppds_bench.report import labels
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import Extractor, spelled
from ppds_bench.report.sections import PRIVATE_DATA_CONTEXT, Section
from ppds_bench.report.tables import audits, evidence
from ppds_bench.report.tables.table import NAMING, Column, Line, LineFilters, Table
from ppds_bench.store.run_table import bound_text, epsilon_text

_MOST = 4
"""Sentences in a cell. The worst findings come first, and each section's table has them all."""
_VERDICTS = ("violated", "not refuted", "inconclusive")
_ATTACKS = (
    "Each membership attack may wrongly accuse 1% of the records that were not trained on, so "
    "guessing would find 1% of those that were. The strongest attack is shown, which flatters it "
    "a little. A weak attack is no proof of privacy: only the promise is."
)
_Placed = tuple[Section, Row]


class _Listed(NamedTuple):
    """What has a line of its own."""

    name: str
    method: str
    outside: bool


def _audited(audit: Json) -> _Listed:
    return _Listed(audits.printed_name(audit), audit["method"], False)


def privacy_summary_table(sections: Sequence[Section], every_audit: Sequence[Json]) -> Table:
    """Return the table that says in words how private each method is."""
    methods: dict[_Listed, list[_Placed]] = defaultdict(list)
    for section in sections:
        for row in section.rows:
            if row.runs:
                variant = row.variant
                methods[_Listed(variant.printed, variant.method, variant.outside)] += [
                    (section, row)
                ]
    filed = {audit["id"] for section in sections for audit in section.audits}
    for audit in every_audit:
        if audit["id"] in filed:
            methods.setdefault(_audited(audit), [])
    lines = [_method_line(listed, placed, every_audit) for listed, placed in methods.items()]
    attacked = any(evidence.strongest(row) for section in sections for row in section.rows)
    return Table(
        "assurance",
        "How private is each method?",
        [
            Column("", "Method", place=NAMING),
            Column("method", ""),
            Column("promise", "What is promised"),
            Column("audit", "What the audit found"),
            Column("attacks", "What the attacks achieved"),
        ],
        sorted(lines, key=lambda line: not line.alarming),
        [_ATTACKS] if attacked else [],
        "none",
        dict(PRIVATE_DATA_CONTEXT) if any(section.dataset.private for section in sections) else {},
    )


def _method_line(listed: _Listed, placed: Sequence[_Placed], every_audit: Sequence[Json]) -> Line:
    name, method, outside = listed
    rows = [row for _, row in placed]
    named = [audit for audit in every_audit if _audited(audit) == listed]
    found = {a["id"]: a for row in rows for a in audits.of_version(row, named)}
    own = list(found.values()) if rows else named
    if own:
        audited = _audits(own)
    elif outside:
        audited = "Samples from other code cannot be audited."
    elif any(audits.of_method(row, named) for row in rows):
        audited = "Audited only in another version."
    else:
        audited = "Not audited."
    kinds = {row.variant.guarantee for row in rows} or {audit["guarantee"] for audit in own}
    datasets = dict.fromkeys(section.label for section, _ in placed)
    return Line(
        [name, method, _promise(rows), audited, _attacks(placed, outside)],
        about=LineFilters([name], (), list(datasets)),
        alarming=bool(audits.violations(own)) or "none" in kinds,
    )


def _listed(texts: Iterable[str]) -> str:
    """Join the distinct texts with "or", or give their range if there are many."""
    *first, last = dict.fromkeys(texts)
    if len(first) > _MOST:
        return f"{first[0]} to {last}"
    return labels.join_words([*first, last], "or")


def _kind_of_promise(row: Row) -> str:
    """Return the row's guarantee, or "authors" for DP with the authors' noise."""
    if row.variant.authors_noise and row.variant.guarantee == "dp":
        return "authors"
    return row.variant.guarantee


def _promise(rows: Sequence[Row]) -> str:
    """Say what privacy a method's rows promise."""
    receipts = defaultdict(list)
    for row in rows:
        receipts[_kind_of_promise(row)].append((row, row.runs[0].privacy))
    said = []
    if receipts["none"]:
        _, privacy = receipts["none"][0]
        said.append(f"No guarantee: {privacy['caveat']}.")
    if receipts["claimed"]:
        claimed = _listed(spelled(e) for e in sorted(row.epsilon for row, _ in receipts["claimed"]))
        said.append(f"Only its author's word: ε = {claimed}, which ppds has not checked.")
    if receipts["dp"]:
        said += _dp_promises(receipts["dp"])
    if receipts["authors"]:
        worst = max((p for _, p in receipts["authors"]), key=lambda p: p["epsilon"])
        said.append(f"With its authors' noise, ε is up to {epsilon_text(worst)}.")
    if receipts["non_private"]:
        said.append(
            "Its non-private runs promise nothing." if said else "Nothing: it is not private."
        )
    accounted = receipts["dp"] + receipts["authors"]
    if any(p["epsilon"] and p["noise"] == "seeded" for _, p in accounted):
        said.append("On public data the noise was seeded.")
    return " ".join(said) or "It was audited, but not run."


def _dp_promises(receipts: Sequence[tuple[Row, Json]]) -> list[str]:
    """Return a sentence with the accounted budgets for each privacy unit."""
    units = defaultdict(list)
    for row, privacy in receipts:
        if privacy["epsilon"]:
            units[privacy["unit"]].append(row.variant.budget)
    said = []
    for unit, budgets in units.items():
        whom = "record" if unit == RECORD else f"person ({unit})"
        epsilons = _listed(map(spelled, sorted(budget.eps for budget in budgets)))
        deltas = _listed(map(spelled, sorted(budget.delta for budget in budgets)))
        said.append(f"Differential privacy for each {whom}, at ε = {epsilons} and δ = {deltas}.")
    return said or ["It reads no record, so ε = 0."]


def _cut(sentences: Sequence[str]) -> str:
    """Join the first few sentences, and say how many were left out."""
    text = "\n".join(sentences[:_MOST])
    if len(sentences) > _MOST:
        text += f"\n{len(sentences) - _MOST} more are in the tables."
    return text


def _audits(own: Sequence[Json]) -> str:
    """Say what the audits found at each claimed ε, the worst verdict first."""
    by_claim = defaultdict(list)
    for audit in own:
        by_claim[float(f"{audits.claimed_epsilon(audit):.3g}")].append(audit)
    found = []
    for claim, alike in sorted(by_claim.items()):
        violated = audits.violations(alike)
        audit = audits.most_confident(violated or alike)
        proved = bound_text(audit["epsilon_lower"])
        verdict = audits.verdict(audit)
        sentence = {
            "violated": f"Violated: ε = {claim:g} is false, since ε is at least {proved}",
            "not refuted": f"ε = {claim:g} was not refuted: the audit proved only ε ≥ {proved}",
            "inconclusive": f"Inconclusive at ε = {claim:g}: it proved ε ≥ {proved}, and its "
            f"ceiling was {bound_text(audit['epsilon_ceiling'])}",
        }[verdict]
        if math.isinf(claim):
            sentence = f"Without privacy, the audit proved ε ≥ {proved}"
        if violated and len(alike) > 1:
            sentence += f" (in {len(violated)} of {len(alike)} audits)"
        found.append((_VERDICTS.index(verdict), f"{sentence}."))
    return _cut([sentence for _, sentence in sorted(found, key=lambda pair: pair[0])])


def _attacks(placed: Sequence[_Placed], outside: bool) -> str:
    """Say what the attacks achieved on each dataset and budget."""
    worst: dict[str, evidence.Attack] = {}
    for section, row in placed:
        where = f"{section.label}, {row.variant.budget.label}"
        if (attack := evidence.strongest(row)) and attack.found.n:
            worst[where] = max(worst.get(where, attack), attack, key=lambda a: a.found.value or 0)
    if scored := _scored_attacks(placed):
        return _cut(scored + _membership_attacks(worst))
    if not worst:
        return "Samples from other code cannot be attacked." if outside else "No attack was run."
    return _cut(_membership_attacks(worst))


def _scored_attacks(placed: Sequence[_Placed]) -> list[str]:
    """Return a sentence for each attack whose config has a `chance`, about its best row."""
    said = []
    for name, entry in registry.built_in("metric").items():
        if (chance := entry.fields.get("chance")) is None:
            continue
        key = name, Extractor()
        tried = [(row.metric(key).value, s, row) for s, row in placed if row.metric(key).n]
        for value, section, row in sorted(tried, key=lambda found: found[0] or 0)[-1:]:
            where = f"{section.label}, {row.variant.budget.label}"
            label = row.readings[key][0].label
            said.append(f"{where}: {label} {value:.2f}; chance is {chance}.")
    return said


def _membership_attacks(worst: dict[str, evidence.Attack]) -> list[str]:
    """Return a sentence for each membership attack, the most successful first."""
    said = []
    for where, attack in sorted(worst.items(), key=lambda pair: -(pair[1].found.value or 0)):
        sentence = f"{where}: found {attack.found.value:.2f}% of the training records"
        if attack.interval:
            sentence += f" (95% interval: {attack.interval})"
        said.append(f"{sentence}; chance is 1%.")
    return said
