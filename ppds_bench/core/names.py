"""Matches what people type against known names, and puts names in order."""

import difflib
import re
from collections.abc import Collection, Iterable

from ppds_bench.core import UsageError


def normalise_name(name: str) -> str:
    return re.sub(r"[-_+~\s]", "", name).lower()


def match(typed: str, known: Collection[str], kind: str) -> str:
    """The known name that `typed` spells, whatever its case, hyphens or underscores."""
    by_plain = {normalise_name(name): name for name in known}
    if normalise_name(typed) in by_plain:
        return by_plain[normalise_name(typed)]
    close = difflib.get_close_matches(normalise_name(typed), by_plain, n=1)
    close += [name for name in by_plain if name.endswith("." + normalise_name(typed))]
    if close:
        raise UsageError(f"Unknown {kind} {typed!r}: did you mean {by_plain[close[0]]!r}?")
    # A long list of dotted keys helps less than the ones at the level that was typed.
    prefix = typed[: typed.rfind(".") + 1]
    near = [name for name in known if name.startswith(prefix) and "." not in name[len(prefix) :]]
    listed = near if kind == "setting" and near else known
    raise UsageError(f"Unknown {kind} {typed!r}. Choose from: {', '.join(listed)}.")


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Distinct names in alphabetical order, after whole numbers in theirs."""
    distinct = set(names)
    numbers = {name for name in distinct if re.fullmatch(r"-?[0-9]{1,18}", name)}
    return (*sorted(sorted(numbers), key=int), *sorted(distinct - numbers))
