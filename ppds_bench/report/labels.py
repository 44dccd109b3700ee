"""The words that tell rows apart: how each was tuned, and the settings in which it differs."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ppds_bench.core import Json
from ppds_bench.report.rows import Row
from ppds_bench.store import run_table

OPTIMISTIC = "tuned on test (optimistic)"
_PLAIN = {"augment": "none", "balanced": "false", "evaluation.round_pixels": "false"}
"""What can lift a score is named on every row that has it."""


def usual_settings(rows: Sequence[Row]) -> dict[str, str]:
    """Return the commonest value of each setting, except those of methods and attacks."""
    counts = Counter(pair for row in rows for pair in row.variant.settings.items())
    usual: dict[str, str] = {}
    for (key, value), _ in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        if not key.startswith(("method", "attack.")):
            usual.setdefault(key, value)
    plain = {key: value for key, value in _PLAIN.items() if key in usual}
    return dict(sorted((usual | plain).items()))


def label(rows: Sequence[Row], usual: dict[str, str]) -> None:
    """Give each row a `setting` that no other row of its method and budget has."""
    siblings = defaultdict(list)
    for row in rows:
        siblings[row.variant.budget, row.variant.series].append(row)
    for group in siblings.values():
        pairs = Counter(pair for row in group for pair in row.variant.settings.items())
        for row in group:
            marks = row.variant.departures
            differences = [
                f"{key.removeprefix('method.')}={value}"
                for key, value in row.variant.settings.items()
                if key in row.tried
                or (value != usual[key] if key in usual else pairs[key, value] < len(group))
                if f"{value} {key.removeprefix('method.')}" not in marks
            ]
            row.setting = "; ".join([*_origin(row), *differences])
        taken = Counter(row.setting for row in group)
        for row in group:
            if row.sweep and taken[row.setting] > 1:
                row.setting += f"; sweep {row.sweep['id'][:8]}"


def _origin(row: Row) -> list[str]:
    """Return phrases that say how a row was tuned, repeated and made."""
    if row.optimistic:
        parts = [OPTIMISTIC]
    elif row.sweep:
        parts = ["tuned"]
    elif row.variant.outside:
        parts = ["outside samples"]
    else:
        parts = ["one setting"]
    if row.sweep:
        parts += _sweep_notes(row.sweep, len(row.repeats))
    if row.fits < len(row.repeats) and not row.variant.outside:
        fits = "fits" if row.fits > 1 else "fit"
        parts.append(f"{len(row.repeats)} draws from {row.fits} {fits}")
    committed = sum(run.committed for run in row.repeats)
    if 0 < committed < len(row.repeats):
        parts.append(f"{committed} of {len(row.repeats)} committed")
    elif committed or (row.sweep and row.sweep["committed"] and not row.runs):
        parts.append("committed")
    return parts + _fit_notes(row)


def _sweep_notes(sweep: Json, repeats_done: int) -> list[str]:
    """Return phrases for an unusual rule, a missing winner or missing repeats."""
    protocol = sweep["protocol"]
    parts = []
    if protocol["rule"] != "mean":
        parts.append(f"rule={protocol['rule']}")
    if sweep["winner"] is None:
        parts.append("failed: no winner")
    elif repeats_done < protocol["repeats"]:
        parts.append(f"{repeats_done} of {protocol['repeats']} repeats")
    return parts


def join_words(texts: Sequence[str], word: str) -> str:
    """Join texts as in "A, B and C", where `word` is "and"."""
    *first, last = texts
    return f"{', '.join(first)} {word} {last}" if first else last


def caveats(row: Row) -> list[str]:
    """Return what a reader of a row's score must know, where its setting has no room."""
    settings = row.variant.settings
    parts = [OPTIMISTIC] if row.optimistic else []
    if settings.get("profile", "fast") != "fast":
        parts.append(f"profile {settings['profile']}")
    for key, plain in _PLAIN.items():
        if settings.get(key, plain) != plain:
            parts.append(f"{key}={settings[key]}")
    return parts + _fit_notes(row, trees=False)


def _fit_notes(row: Row, *, trees: bool = True) -> list[str]:
    """Return phrases for the noise, public data, code and departures behind a row."""
    parts = []
    if row.variant.authors_noise and row.variant.guarantee == "dp" and row.runs:
        parts.append(f"really ε = {run_table.epsilon_text(row.runs[0].privacy)}")
    if row.public_data:
        parts.append(f"public data: {row.public_data}")
    if row.variant.older_code:
        parts.append("older code")
    parts += row.variant.departures
    if trees and any(run.own_trees for run in row.repeats):
        parts.append(run_table.OWN_TREES)
    return parts
