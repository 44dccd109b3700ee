"""Reads the rules of a linked table, which may name a column of its parent as `PARENT.COLUMN`."""

import re
from collections.abc import Sequence

from ppds_bench.kinds.tables.columns import Rule
from ppds_bench.kinds.tables.rules import declaring

_TEXT_OR_DOTTED = re.compile(r"""("[^"]*"|'[^']*')|\b([^\W\d]\w*\.[^\W\d]\w*)\b(?!\s*[.(])""")


def read(source: object, declared: Sequence[object]) -> tuple[Rule, ...]:
    """The rules, with each dotted name written as `col("PARENT.COLUMN")`."""
    return tuple(Rule(**fields) for fields in declaring.read(source, list(map(_plain, declared))))


def _plain(given: object) -> object:
    if isinstance(given, dict):
        return {key: _plain(text) for key, text in given.items()}
    if not isinstance(given, str):
        return given
    return _TEXT_OR_DOTTED.sub(lambda found: found[1] or f'col("{found[2]}")', given)
