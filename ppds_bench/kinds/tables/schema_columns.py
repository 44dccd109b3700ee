"""Reads and writes the `columns` of a schema file. docs/table-columns.md has the fields."""

import unicodedata
from dataclasses import asdict
from typing import Annotated, Any

import pydantic
from pydantic import Field

from ppds_bench.core import Json, UsageError
from ppds_bench.data.schema_file import as_yaml
from ppds_bench.kinds.tables.column_types import TYPES
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.columns import (
    MAX_CATEGORIES,
    MAX_DIGITS,
    ColumnSpec,
    Decimals,
    Number,
)

COORDINATES, COORDINATE_DECIMALS = ("latitude", "longitude"), 5
"""These are reals. In linked tables they also make a trace."""
_MOST_SPECIAL = 100
_VALUES, _TEXTS = ("bounds", "special", "values"), ("categories", "missing", "marks")
_Listed = Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_CATEGORIES)]
_Few = Annotated[tuple[str, ...], Field(max_length=_MOST_SPECIAL)]


class _Column(pydantic.BaseModel, extra="forbid"):
    kind: str
    categories: _Listed | None = None
    other: bool = False
    bounds: tuple[str, str] | None = None
    special: _Few | None = None
    missing: tuple[str, ...] | None = None
    decimals: Decimals | None = None
    format: str | None = None
    predicts: bool = True
    marks: _Few | None = None
    values: _Listed | None = None
    digits: Annotated[int, Field(ge=1, le=MAX_DIGITS)] | None = None
    log_from: Annotated[Number, Field(ge=1e-291)] | None = None
    weekdays: tuple[Number, ...] | None = None
    hours: tuple[Number, ...] | None = None
    months: tuple[Number, ...] | None = None
    day_of_month: Annotated[int, Field(ge=1, le=31)] | None = None
    labels: Annotated[dict[str, str], Field(max_length=MAX_CATEGORIES)] | None = None


def read(source: object, name: str, fields: object) -> Json:
    """Validate one column of a schema file, and return the fields of its `ColumnSpec`.

    `fields` is a mapping of texts, or only the kind.
    """
    given = dict(fields) if isinstance(fields, dict) else {"kind": fields}
    given = {key.lower(): value for key, value in given.items()}
    given["kind"] = declared_kind(fields)
    if given["kind"] in COORDINATES:
        given = {"decimals": COORDINATE_DECIMALS} | given | {"kind": "real"}
    try:
        if given["kind"] not in (*TYPES, "id"):
            raise ValueError(f"its kind must be one of {', '.join(TYPES)}, id")
        return asdict(_declared(name, _Column.model_validate(given)))
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        problem = f"{error['loc'][0]}: {error['msg']}"
    except ValueError as error:
        problem = str(error)
    raise UsageError(f"Cannot read {source}, column {name!r}: {problem}.")


def declared_kind(fields: object) -> str:
    if not isinstance(fields, dict):
        return str(fields).lower()
    given = {key.lower(): value for key, value in fields.items()}
    return str(given.get("kind", "category" if "categories" in given else "")).lower()


def _fields_of(kind: str) -> tuple[str, ...]:
    return ("kind", "predicts", *(TYPES[kind].fields if kind in TYPES else ()))


def _declared(name: str, column: _Column) -> ColumnSpec:
    if unfit := column.model_fields_set - set(_fields_of(column.kind)):
        raise ValueError(f"the kind {column.kind} takes no {min(unfit)}")
    column_type = TYPES.get(column.kind)
    fields: dict[str, Any] = column.model_dump(exclude_none=True)
    for key in fields.keys() & set(_TEXTS):
        fields[key] = tuple(unicodedata.normalize("NFC", text).strip() for text in fields[key])
    if column_type and issubclass(column_type, Ordered):
        for key in fields.keys() & set(_VALUES):
            fields[key] = tuple(map(column_type.read_field, fields[key]))
    if "labels" in fields:
        fields["labels"] = tuple(fields["labels"].items())
    spec = ColumnSpec(name, **fields)
    if column_type:
        column_type.check(spec)
    return spec


def as_fields(column: ColumnSpec) -> Json:
    """A declared column's fields as a schema file spells them."""
    kind = column.kind or "id"
    fields = {key: value for key, value in asdict(column).items() if key in _fields_of(kind)}
    fields = {key: value for key, value in fields.items() if value is not None}
    if (column_type := TYPES.get(kind)) and issubclass(column_type, Ordered):
        for key in fields.keys() & set(_VALUES):
            fields[key] = list(map(column_type.spelt_field, fields[key]))
    for key in fields.keys() & {"weekdays", "hours", "months"}:
        fields[key] = [int(weight) if weight == int(weight) else weight for weight in fields[key]]
    if "labels" in fields:
        fields["labels"] = dict(fields["labels"])
    if column.predicts:
        del fields["predicts"]
    return fields


def as_line(name: str, fields: Json) -> str:
    rest = (f", {key}: {as_yaml(value)}" for key, value in fields.items() if key != "kind")
    return f"{as_yaml(name)}: {{kind: {fields['kind']}{''.join(rest)}}}"
