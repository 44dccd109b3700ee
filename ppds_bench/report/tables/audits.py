"""Which audits bear on a row, and their verdict in words. Every table of a report asks here."""

import math
from collections.abc import Sequence

from ppds_bench.core import Json, registry
from ppds_bench.report import display_names, labels
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import spelled
from ppds_bench.report.sections import Section
from ppds_bench.store import run_table


def with_kinds(audits: Sequence[Json], sections: Sequence[Section]) -> list[Json]:
    """Return the audits, each with the `kind` of the dataset that it was planned for."""
    kinds = {
        name: next(filter(entry.takes, registry.built_in("kind")))
        for name, entry in registry.built_in("dataset").items()
    }
    of_user = {s.dataset.name: s.dataset.kind_name for s in sections if s.dataset.digest}

    def kind(audit: Json) -> str:
        known = kinds | of_user if audit["inputs"].get("own_data") else of_user | kinds
        return known.get(audit["dataset"], registry.default_kind())

    return [audit | {"kind": kind(audit)} for audit in audits]


def claimed_epsilon(audit: Json) -> float:
    """Return the ε that an audit tested, which is infinite for a non-private run."""
    return math.inf if audit["epsilon_claimed"] is None else float(audit["epsilon_claimed"])


def verdict(audit: Json) -> str:
    """Return an audit's verdict, which is "inconclusive" unless its ceiling passes the claim.

    The record of an audit of version 1 says "not refuted" even then.
    """
    if audit["epsilon_ceiling"] <= claimed_epsilon(audit):
        return "inconclusive"
    return str(audit["verdict"])


def violations(audits: Sequence[Json]) -> list[Json]:
    return [audit for audit in audits if verdict(audit) == "violated"]


def most_confident(audits: Sequence[Json]) -> Json:
    """Return the audit with the highest confidence, and then the highest ceiling.

    The outcome plays no part: the highest of several bounds would lose its confidence.
    """
    return max(audits, key=lambda a: (a["confidence"], a["epsilon_ceiling"], -a["inputs"]["seed"]))


def _separating_marks(audit: Json) -> list[str]:
    """The departures for which the audited settings are listed apart from their method."""
    return run_table.separating(audit["method"], audit["inputs"]["method"].get("settings", {}))


def printed_name(audit: Json) -> str:
    """Return the name that the audited method's rows have."""
    method = display_names.display_name("method", audit["method"], audit["kind"])
    return " with ".join([method, *_separating_marks(audit)])


def of_method(row: Row, audits: Sequence[Json]) -> list[Json]:
    """Return the audits of the row's method on its kind of data, of any version and budget.

    An audit reads no real data, so it holds on every dataset of that kind.
    """
    variant = row.variant
    kind = variant.dataset.kind_name
    return [
        audit
        for audit in ([] if variant.outside else audits)
        if audit["method"] == variant.method
        and audit.get("kind", kind) in (kind, registry.methods_of(kind))
        and _separating_marks(audit) == variant.separating
    ]


def of_version(row: Row, audits: Sequence[Json]) -> list[Json]:
    """Return the audits of the code that made the row, at any budget."""
    version = row.variant.settings["method version"]
    found = of_method(row, audits)
    return [audit for audit in found if spelled(audit["inputs"]["method"]["version"]) == version]


def of_claim(row: Row, audits: Sequence[Json]) -> list[Json]:
    """Return the audits that tested just what the row claims."""
    return [
        audit
        for audit in of_version(row, audits)
        if audit["guarantee"] == row.variant.guarantee
        and _has_epsilon(audit, row)
        and not _differences(audit, row)
    ]


def _has_epsilon(audit: Json, row: Row) -> bool:
    """An audit may state the ε that was asked for, or the slightly smaller one that was spent."""
    return any(
        eps is not None and math.isclose(claimed_epsilon(audit), eps, rel_tol=1e-3)
        for eps in (row.variant.budget.eps, row.runs[0].privacy["epsilon"])
    )


def _differences(audit: Json, row: Row) -> list[str]:
    """Return what the audit tested otherwise than the row has it, apart from ε."""
    variant = row.variant
    found = []
    if variant.guarantee in ("dp", "claimed") and audit["delta"] != variant.budget.delta:
        found.append(f"δ = {spelled(audit['delta'])}")
    if audit["profile"] != variant.settings["profile"]:
        found.append(f"profile {audit['profile']}")
    if variant.authors_noise:
        found.append("calibrated noise")
    if variant.guarantee == "claimed" and not _has_settings(audit, row):
        found.append("other settings")
    return found


def _has_settings(audit: Json, row: Row) -> bool:
    """Any setting of an outside program may decide whether its claim holds."""
    audited = audit["inputs"]["method"]["settings"]
    return all(
        row.variant.settings.get(f"method.{name}") == spelled(value)
        for name, value in audited.items()
        if name != "samples"
    )


def _where(audits: Sequence[Json], row: Row) -> str:
    """Say at which ε these audits were made, and how else they all differ from the row."""
    epsilons = dict.fromkeys(f"{eps:.3g}" for eps in sorted(map(claimed_epsilon, audits)))
    first, *others = (_differences(audit, row) for audit in audits)
    shared = [words for words in first if all(words in other for other in others)]
    return ", ".join([f"ε = {labels.join_words(list(epsilons), 'and')}", *shared])


def verdict_on(row: Row, audits: Sequence[Json]) -> str:
    """Return the verdict on a row's claim, and any violation that its method shows elsewhere."""
    own, related = of_claim(row, audits), of_version(row, audits)
    parts = [summary(own)] if own else []
    if not own and row.variant.guarantee == "non_private":
        return "no claim"
    if violations(related) and not violations(own):
        parts.insert(0, f"violated at {_where(violations(related), row)}")
    if parts:
        return "; ".join(parts)
    if related:
        return f"audited only at {_where(related, row)}"
    return "audited only in another version" if of_method(row, audits) else "not audited"


def summary(audits: Sequence[Json]) -> str:
    """Return the verdict of one or more audits of one claim."""
    shown = most_confident(audits)
    parts = [verdict(shown), *(["committed"] if shown.get("committed") else [])]
    if len(audits) > 1:
        parts.append(f"{len(violations(audits))} of {len(audits)} audits say violated")
    return "; ".join(parts)


def program_note(name: str, rows: Sequence[Row], audits: Sequence[Json]) -> str | None:
    """For an outside program's rows, a sentence with the verdict on each ε that it claims."""
    found = {
        row.variant.budget.eps: _with_bound(row, audits)
        for row in rows
        if row.runs and row.variant.guarantee == "claimed" and not row.variant.outside
    }
    parts = (f"at ε = {eps:g}, {words}" for eps, words in found.items())
    return f"Audit of {name}: {'; '.join(parts)}." if found else None


def _with_bound(row: Row, audits: Sequence[Json]) -> str:
    if not (own := of_claim(row, audits)):
        elsewhere = verdict_on(row, audits)
        return elsewhere if elsewhere == "not audited" else f"no verdict ({elsewhere})"
    shown = most_confident(own)
    bound = f"ε ≥ {run_table.bound_text(shown['epsilon_lower'])}"
    words = f"{verdict(shown)} ({bound}, with {100 * shown['confidence']:g}% confidence)"
    if len(own) > 1:
        words += f", and {len(violations(own))} of {len(own)} audits say violated"
    return words
