"""The words that tell rows apart: how each was tuned, and the settings in which it differs."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ppds_bench.report.rows import Row
from ppds_bench.store import run_table

OPTIMISTIC = "tuned on test (optimistic)"
_PLAIN = {"augment": "none", "balanced": "false", "evaluation.round_pixels": "false"}
"""What can lift a score is named on every row that has it."""


def usual_settings(rows: Sequence[Row]) -> dict[str, str]:
    """The commonest value of each setting that is not a method's own."""
    counts = Counter(pair for row in rows for pair in row.variant.settings.items())
    usual: dict[str, str] = {}
    for (key, value), _ in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        if not key.startswith(("method", "attack.")):
            usual.setdefault(key, value)
    of_table = any(row.variant.dataset.table for row in rows)
    return dict(sorted((usual | ({} if of_table else _PLAIN)).items()))


def label(rows: Sequence[Row], usual: dict[str, str]) -> None:
    """Give each row a `setting` that no other row of its method and budget has."""
    siblings = defaultdict(list)
    for row in rows:
        siblings[row.variant.budget, row.variant.method, row.variant.outside].append(row)
    for group in siblings.values():
        pairs = Counter(pair for row in group for pair in row.variant.settings.items())
        for row in group:
            networks = row.variant.networks
            differences = [
                f"{key.removeprefix('method.')}={value}"
                for key, value in row.variant.settings.items()
                if key in row.tried
                or (value != usual[key] if key in usual else pairs[key, value] < len(group))
                if f"{value} {key.removeprefix('method.')}" not in networks
            ]
            row.setting = "; ".join([*_origin(row), *differences])
        taken = Counter(row.setting for row in group)
        for row in group:
            if row.sweep and taken[row.setting] > 1:
                row.setting += f"; sweep {row.sweep['id'][:8]}"


def _origin(row: Row) -> list[str]:
    plain = "tuned" if row.sweep else "outside samples" if row.variant.outside else "one setting"
    parts = [OPTIMISTIC if row.optimistic else plain]
    if row.sweep:
        protocol, done = row.sweep["protocol"], len(row.repeats)
        if protocol["rule"] != "mean":
            parts.append(f"rule={protocol['rule']}")
        if row.sweep["winner"] is None:
            parts.append("failed: no winner")
        elif done < protocol["repeats"]:
            parts.append(f"{done} of {protocol['repeats']} repeats")
    if row.fits < len(row.repeats) and not row.variant.outside:
        parts.append(f"{len(row.repeats)} draws from {row.fits} fit" + "s" * (row.fits > 1))
    committed = sum(run.committed for run in row.repeats)
    if 0 < committed < len(row.repeats):
        parts.append(f"{committed} of {len(row.repeats)} committed")
    elif committed or (row.sweep and row.sweep["committed"] and not row.runs):
        parts.append("committed")
    return parts + _make(row)


def series(texts: Sequence[str], word: str) -> str:
    """Such as "A, B and C", where `word` is "and"."""
    *first, last = texts
    return f"{', '.join(first)} {word} {last}" if first else last


def caveats(row: Row) -> list[str]:
    """What a reader of one of its figures must know, where there is no room for its setting."""
    settings = row.variant.settings
    lifts = [
        f"{key}={settings[key]}" for key in _PLAIN if settings.get(key, _PLAIN[key]) != _PLAIN[key]
    ]
    profile = (
        [f"profile {settings['profile']}"] if settings.get("profile", "fast") != "fast" else []
    )
    return [OPTIMISTIC] * row.optimistic + profile + lifts + _make(row, trees=False)


def _make(row: Row, *, trees: bool = True) -> list[str]:
    parts = []
    if row.variant.authors_noise and row.variant.guarantee == "dp" and row.runs:
        parts.append(f"really ε = {run_table.epsilon_text(row.runs[0].privacy)}")
    parts += [f"public data: {row.public_data}"] * bool(row.public_data)
    parts += ["older code"] * row.variant.older_code + row.variant.networks
    return parts + [run_table.OWN_TREES] * (trees and any(run.own_trees for run in row.repeats))
