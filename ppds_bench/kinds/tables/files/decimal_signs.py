"""Decides which sign marks decimals. The setting or the delimiter does, and never a row."""

from collections import defaultdict

from pyarrow import compute

from ppds_bench.core import UsageError
from ppds_bench.kinds.tables.spelling import arrays, numbers
from ppds_bench.kinds.tables.text import Cells


class Checker:
    """Refuses a column whose rows, in all batches together, put 1,234 or 1.234 in doubt."""

    def __init__(self, source: str, delimiter: str | None, setting: str) -> None:
        self._source, self._delimiter, self._setting = source, delimiter, setting
        self._examples: dict[str, dict[str, str]] = defaultdict(dict)

    def decimal(self, name: str, cells: Cells) -> numbers.Decimal:
        if self._setting != "auto":
            return "comma" if self._setting == "comma" else "point"
        self._examples[name] = _examples(cells) | self._examples[name]
        if unclear := self._ambiguous(self._examples[name]):
            raise UsageError(
                f"{self._source}, column {name!r}: {unclear} could have decimals or thousands. "
                "Say which sign marks decimals: data.decimal=point or data.decimal=comma."
            )
        return "semicolons" if self._delimiter == ";" else "point"

    def _ambiguous(self, examples: dict[str, str]) -> str | None:
        with_comma, with_point = examples.get("1,234"), examples.get("1.234")
        if self._delimiter == ";":
            return with_point if with_comma or "1,5" in examples else None
        if "1,5" in examples:
            return with_comma or with_point
        return None if self._delimiter in (",", None) else with_comma


def _examples(cells: Cells) -> dict[str, str]:
    """The column's first text of each of three forms, under a text of that form."""
    texts = cells.distinct
    either = texts.filter(arrays.matches(texts, numbers.EITHER))
    commas = texts.filter(compute.match_substring(texts, ","))
    is_decimal = arrays.matches(commas, numbers.COMMA) & ~arrays.matches(commas, numbers.EITHER)
    found = {
        "1,234": either.filter(compute.match_substring(either, ",")),
        "1.234": either.filter(compute.match_substring(either, ".")),
        "1,5": commas.filter(is_decimal),
    }
    return {form: some[0].as_py() for form, some in found.items() if len(some)}
