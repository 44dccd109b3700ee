"""Reads and writes the `columns` of a schema file. docs/tables.md describes the fields."""

import datetime
import unicodedata
from dataclasses import asdict
from typing import Annotated, Literal

import pydantic
from pydantic import Field

from ppds_bench.core import Json, UsageError
from ppds_bench.data.schema_file import as_yaml
from ppds_bench.kinds.tables.columns import (
    DATE_FORMATS,
    EPOCH,
    LARGEST,
    MAX_CATEGORIES,
    MAX_DECIMALS,
    OTHER,
    ColumnSpec,
    ColumnType,
)

_MOST_SPECIAL = 100
_FIELDS = {
    "category": {"categories", "other"},
    "integer": {"bounds", "special", "missing"},
    "real": {"bounds", "special", "missing", "decimals"},
    "date": {"bounds", "special", "missing", "format"},
    "id": set(),
}


class _Column(pydantic.BaseModel, extra="forbid"):
    kind: ColumnType | Literal["id"]
    categories: Annotated[list[str], Field(min_length=1, max_length=MAX_CATEGORIES)] | None = None
    other: bool = False
    bounds: tuple[str, str] | None = None
    special: Annotated[list[str], Field(max_length=_MOST_SPECIAL)] | None = None
    missing: list[str] | None = None
    decimals: Annotated[int, Field(ge=0, le=MAX_DECIMALS)] | None = None
    format: str | None = None
    predicts: bool = True


def read(source: object, name: str, fields: object) -> Json:
    """Validate one column of a schema file, and return the fields of its `ColumnSpec`.

    `fields` is a mapping of texts, or only the kind.
    """
    given = dict(fields) if isinstance(fields, dict) else {"kind": fields}
    given = {key.lower(): value for key, value in given.items()}
    default_kind = "category" if "categories" in given else ""
    given["kind"] = str(given.get("kind", default_kind)).lower()
    try:
        return asdict(_declared(name, _Column.model_validate(given)))
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        problem = f"{error['loc'][0]}: {error['msg']}"
        if error["loc"][0] == "kind":
            problem = f"its kind must be one of {', '.join(_FIELDS)}"
    except ValueError as error:
        problem = str(error)
    raise UsageError(f"Cannot read {source}, column {name!r}: {problem}.")


def _declared(name: str, column: _Column) -> ColumnSpec:
    kind = column.kind
    if unfit := column.model_fields_set - _FIELDS[kind] - {"kind", "predicts"}:
        raise ValueError(f"the kind {kind} takes no {min(unfit)}")
    if column.format and column.format not in DATE_FORMATS:
        raise ValueError(f"its format must be such as {DATE_FORMATS[0]} or %m/%d/%Y %H:%M:%S")
    categories = _normalised(column.categories)
    if categories:
        listed = [*categories, OTHER] if column.other else list(categories)
        if len(set(listed)) < len(listed):
            raise ValueError("a category is listed twice")
    bounds = column.bounds and (_number(column.bounds[0], kind), _number(column.bounds[1], kind))
    if bounds and bounds[0] > bounds[1]:
        raise ValueError("its bounds must give the least value first")
    special = None if column.special is None else tuple(_number(t, kind) for t in column.special)
    return ColumnSpec(
        name,
        kind,
        categories,
        column.other,
        bounds,
        special,
        _normalised(column.missing),
        column.decimals,
        column.format,
        column.predicts,
    )


def _normalised(texts: list[str] | None) -> tuple[str, ...] | None:
    if texts is None:
        return None
    return tuple(unicodedata.normalize("NFC", text).strip() for text in texts)


def _number(text: str, kind: str) -> float:
    try:
        if kind == "date":
            moment = datetime.datetime.fromisoformat(text).replace(tzinfo=None)
            return (moment - EPOCH).total_seconds()
        if abs(number := float(text)) < LARGEST and (kind == "real" or number.is_integer()):
            return number
    except ValueError:
        pass
    wanted = {"date": "a date such as 2020-12-31", "real": "a number", "integer": "an integer"}
    limit = "" if kind == "date" else " of up to 15 digits"
    raise ValueError(f"{text!r} is not {wanted[kind]}{limit}")


def as_fields(column: ColumnSpec) -> Json:
    """A declared column's fields as a schema file spells them."""

    def spelt(number: float) -> object:
        if column.kind == "date":
            return str(EPOCH + datetime.timedelta(seconds=number)).removesuffix(" 00:00:00")
        return int(number) if number == int(number) else number

    wanted = {"kind", *_FIELDS[column.kind or "id"]}
    fields = {key: value for key, value in asdict(column).items() if key in wanted}
    fields = {key: value for key, value in fields.items() if value is not None}
    for key in fields.keys() & {"bounds", "special"}:
        fields[key] = list(map(spelt, fields[key]))
    if not column.predicts:
        fields["predicts"] = False
    return fields


def as_line(name: str, fields: Json) -> str:
    rest = (f", {key}: {as_yaml(value)}" for key, value in fields.items() if key != "kind")
    return f"{as_yaml(name)}: {{kind: {fields['kind']}{''.join(rest)}}}"
