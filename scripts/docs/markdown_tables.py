"""A generated table stands between `<!-- table: NAME -->` and `<!-- end -->` in a page."""

import re
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

Lines = Iterable[Sequence[object]]
TABLES: dict[str, Callable[[], str]] = {}
_BLOCK = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(make: Callable[[], Lines]) -> Callable[[], Lines]:
    def markdown() -> str:
        header, *rows = make()
        lines = [header, [":--", *["--:"] * (len(header) - 1)], *rows]
        return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)

    TABLES[make.__name__] = markdown
    return make


def filled(text: str) -> str:
    return _BLOCK.sub(lambda block: block[1] + TABLES[block[2]]() + block[3], text)


def fit_and_sample(*runs: Mapping[str, Any]) -> str:
    """Of several runs, the median."""
    spent = (run["seconds"]["fit"] + run["seconds"]["sample"] for run in runs)
    return f"{statistics.median(spent):.0f} s"
