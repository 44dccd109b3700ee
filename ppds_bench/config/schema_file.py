"""The file in which a holder declares public facts. `ppds describe` drafts it."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

import pydantic
import yaml

from ppds_bench.config import schema_columns
from ppds_bench.core import Json, UsageError
from ppds_bench.core.facts import Range
from ppds_bench.core.settings import Count

FORMAT = 2
"""It added tables. A file for images is still of format 1."""
_REMARKS = {
    "unit": "what names each image's person, or record if each image is another person",
    "size": "about how many images there are, or people if they are the unit",
    "classes": "images of any other class are left out",
    "shape": "channels (1 or 3), height and width",
    "range": "the values of black and white",
}
_TABLE_REMARKS = {
    "unit": "the column that names each row's person, or record if each row is another person",
    "rows_per_person": "a person with more rows weighs no more than one with this many",
    "size": "about how many rows there are, or people if they are the unit",
    "target": "the column to predict",
}
_HEAD = """\
# A line that starts with # was read from your data without noise, and does nothing as it is.
# Remove the # only where the line is public knowledge and tells nothing about one person, since
# it then reaches the export as it is. What stays commented out is learnt within eps.
"""


class _Schema(pydantic.BaseModel, extra="forbid"):
    format: int = FORMAT
    unit: str | None = None
    size: Count | None = None
    classes: list[str] | None = None
    shape: tuple[Literal["1", "3"], Count, Count] | None = None
    range: Range | None = None
    target: str | None = None
    rows_per_person: Count | None = None
    columns: dict[str, object] | None = None


def read(path: Path) -> Json:
    """The schema file as `data.*` settings.

    Every value is read as text first, so a class may be `no` or `01`.
    """
    try:
        fields = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
        given = {key.lower(): value for key, value in fields.items() if value not in ("", "null")}
        if int(given.get("format", FORMAT)) > FORMAT:
            raise UsageError(f"{path} is from a newer ppds. Upgrade ppds.")
        schema = _Schema.model_validate(given)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        raise UsageError(f"Cannot read {path}: {error['loc'][0]}: {error['msg']}.") from None
    except (OSError, ValueError, TypeError, AttributeError, yaml.YAMLError) as error:
        problem = " ".join(str(error).split())
        raise UsageError(f"Cannot read {path}: {problem}. `ppds describe` drafts one.") from None
    data: Json = {
        "unit": schema.unit,
        "count": schema.size,
        "classes": schema.classes,
        "range": schema.range,
        "target": schema.target,
        "rows_per_person": schema.rows_per_person,
    }
    if schema.columns:
        data["columns"] = [schema_columns.read(path, *pair) for pair in schema.columns.items()]
    if schema.shape:
        data |= {"mode": "grey" if schema.shape[0] == "1" else "rgb", "size": schema.shape[1:]}
    return {key: value for key, value in data.items() if value is not None}


def as_draft(facts: Json, typed: Collection[str]) -> str:
    """The text of a draft schema, with every fact commented out but the `typed` ones."""
    is_table = "columns" in facts
    lines = [f"format: {FORMAT if is_table else 1}"]
    for key, remark in (_TABLE_REMARKS if is_table else _REMARKS).items():
        if facts.get(key) is not None:
            start = "" if key in typed else "# "
            lines.append(f"{start}{key}: {schema_columns.as_yaml(facts[key])}  # {remark}")
    if is_table:
        lines.append(
            "columns:  # of the kind category, integer, real, date or id; an id is left out"
        )
        lines += [f"  # {schema_columns.as_line(*pair)}" for pair in facts["columns"].items()]
    return _HEAD + "\n".join(lines) + "\n"
