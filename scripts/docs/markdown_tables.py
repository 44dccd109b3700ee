"""A generated table stands between `<!-- table: NAME -->` and `<!-- end -->` in a page."""

import re
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ppds_bench.report.display_names import display_name
from ppds_bench.store.run_table import departures_of

Lines = Iterable[Sequence[object]]
TABLES: dict[str, Callable[[], str]] = {}
_BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(make: Callable[[], Lines]) -> Callable[[], Lines]:
    """Register a table. A line that is a string is a note, and stands below it."""

    def markdown() -> str:
        made = list(make())
        header, *rows = (line for line in made if not isinstance(line, str))
        notes = "".join(f"\n{line}\n" for line in made if isinstance(line, str))
        return as_markdown(header, rows) + notes

    TABLES[make.__name__] = markdown
    return make


def sections(make: Callable[[], Iterable[str]]) -> Callable[[], Iterable[str]]:
    """Register a part of a page that has headings and paragraphs as well as tables."""
    TABLES[make.__name__] = lambda: "".join(f"\n{block.rstrip()}\n" for block in make()) + "\n"
    return make


def as_markdown(header: Sequence[object], rows: Lines, align: str = "--:") -> str:
    """A table whose first column is aligned to the left, and the others by `align`."""
    lines = [header, [":--", *[align] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def filled(text: str) -> str:
    return _BLOCK.sub(lambda block: block[1] + TABLES[block[2]]() + block[3], text)


def fit_and_sample(*runs: Mapping[str, Any]) -> str:
    """Of several runs, the median."""
    spent = (run["seconds"]["fit"] + run["seconds"]["sample"] for run in runs)
    return f"{statistics.median(spent):.0f} s"


def departures_note(runs: Iterable[Mapping[str, Any]]) -> str:
    """A table's note on which of these runs' methods depart from their authors', and how."""
    marks: dict[str, dict[str, None]] = {}
    for run in runs:
        for mark in departures_of(dict(run)):
            marks.setdefault(display_name("method", run["method"]), {})[mark] = None
    each = "; ".join(f"{name} ({', '.join(its)})" for name, its in marks.items())
    return f"*Departures from the authors:* {each or 'none'}."
