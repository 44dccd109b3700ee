"""What a kind of data does with the regressions that a schema declares.

Results are by analysis and then by term: `{"survival": {"treat": {"estimate": ...}}}`. A figure
that the rows do not determine is None.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.facts import Facts

if TYPE_CHECKING:
    from ppds_bench.core.interfaces.method import ArrayState


class Analyses:
    """This default is for a kind that has none."""

    def models(self, schema: Schema) -> dict[str, str]:
        """Each possible analysis's model, by its name."""
        return {}

    def of_generator(self, schema: Schema, state: ArrayState) -> Json:
        """Each term's `estimate`, and the `low` and `high` ends of its 95% interval.

        It is empty if the generator's method did not measure the analyses.
        """
        return {}

    def of_records(self, schema: Schema, records: Records) -> Json:
        """The same for a usual fit to these records."""
        return {}

    def missing_intervals(self, schema: Schema) -> str | None:
        """Why `of_generator` gives estimates alone, if it does."""
        return None

    def warnings(self, schema: Schema, measured: bool) -> list[str]:
        """On the declared analyses that get no interval. `measured` is the method's word."""
        return []

    def oversampling(self, schema: Schema, count: int) -> str | None:
        """A warning for someone who draws more samples than there were real records."""
        return None

    def write(self, schema: Schema, state: ArrayState, folder: Path) -> dict[str, str]:
        """Write what other programs need for the intervals, and return the paths by name."""
        return {}

    def readme(self, schema: Schema, files: Mapping[str, str]) -> list[str]:
        """An export's paragraphs on what can be analysed, and how."""
        return []

    def widths(self, facts: Facts, size: int, multipliers: Mapping[str, float]) -> Json:
        """For each term, how many times as wide as the real records' its interval will be.

        Only what was declared of the `facts` may be used. `multipliers` are the plan's.
        """
        return {}
