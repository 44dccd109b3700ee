"""Names the Arrow type of an input's column, and gives samples that type again."""

import re
import uuid
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table

_NANOSECOND_RANGE = 9_223_200_000
"""The seconds from 1970 that a timestamp in nanoseconds holds in any zone."""


def name_of(of: pa.DataType) -> str:
    """The type's name, or none if samples cannot be given that type."""
    try:
        return str(of) if type_named(str(of)) == of and "binary" not in str(of) else ""
    except ValueError:
        return ""


def type_named(name: str) -> pa.DataType:
    """The inverse of `name_of`. An unknown name gives a `ValueError`."""
    if found := re.fullmatch(r"timestamp\[(s|ms|us|ns), tz=([\w/+:-]+)\]", name):
        return pa.timestamp(found[1], found[2])
    if found := re.fullmatch(r"decimal(32|64|128|256)\((\d{1,2}), (\d{1,2})\)", name):
        return getattr(pa, f"decimal{found[1]}")(int(found[2]), int(found[3]))
    if found := re.fullmatch(r"dictionary<values=(.+), indices=(u?int\d+), ordered=([01])>", name):
        return pa.dictionary(type_named(found[2]), type_named(found[1]), found[3] == "1")
    if found := re.fullmatch(r"extension<arrow\.(uuid|json)>", name):
        return pa.uuid() if found[1] == "uuid" else pa.json_()
    return pa.type_for_alias(name)


def as_arrow(rows: Floats, table: Table) -> pa.Table:
    """The rows as an Arrow table, in which a missing number or date is null."""
    arrays = [_array(column, values) for column, values in zip(table.columns, rows.T, strict=True)]
    return pa.table(arrays, names=table.names)


def _array(column: Column, values: Floats) -> pa.Array:
    """The values in the input's type, unless that cannot hold all of the column's values."""
    name = column.file_type
    if not name and set(column.categories) - {""} == {"False", "True"}:
        name = "bool"
    if name:
        extremes = [*column.bounds, *column.special] if column.ordered else []
        possible = [*extremes, *range(len(column.categories))]
        if column.missing:
            possible.append(np.nan)
        try:
            wanted = type_named(name)
            _converted(column, np.array(possible, float), wanted)
            return _converted(column, values, wanted)
        except (pa.ArrowException, ValueError):
            pass
    return typed(column).arrow(values)


def _converted(column: Column, values: Floats, wanted: pa.DataType) -> pa.Array:
    if pa.types.is_dictionary(wanted):
        return _dictionary(column, values, wanted)
    is_text = wanted in (pa.string(), pa.large_string(), pa.string_view())
    if column.marks and not is_text:
        raise ValueError("marks are texts")
    if column.ordered and pa.types.is_temporal(wanted):
        return _temporal(column, values, wanted)
    if column.kind in ("integer", "real") and not is_text:
        values = values.clip(*_limits(wanted))
    texts = typed(column).texts(values)
    is_null = compute.equal(texts, "")
    if column.ordered and not is_text:
        is_null = pa.array(np.isnan(values))
    texts = compute.if_else(is_null, None, texts)
    if wanted == pa.uuid():
        return pa.array([t and uuid.UUID(t).bytes for t in texts.to_pylist()], wanted)
    if isinstance(wanted, pa.BaseExtensionType):
        if not column.ordered and column.missing:
            raise ValueError("the text for other categories is no JSON")
        return pa.ExtensionArray.from_storage(wanted, texts)
    return texts.cast(wanted)


def _limits(of: pa.DataType) -> tuple[float, float]:
    """Learnt bounds are rough, and may pass what the type holds."""
    if pa.types.is_integer(of):
        limits = np.iinfo(str(of))
        return limits.min, limits.max
    if pa.types.is_decimal(of):
        most = 10.0 ** (of.precision - of.scale) - 10.0**-of.scale
        return -most, most
    return -np.inf, np.inf


def _temporal(column: Column, values: Floats, wanted: pa.DataType) -> pa.Array:
    if pa.types.is_duration(wanted):
        return typed(replace(column, kind="duration")).arrow(values).cast(wanted, safe=False)
    array = typed(column).arrow(values)
    if not pa.types.is_timestamp(wanted):
        return array.cast(wanted)
    array = array.cast(pa.timestamp("us"))
    if wanted.unit == "ns":
        limit = _NANOSECOND_RANGE * 10**6
        counts = array.cast(pa.int64()).fill_null(0).to_numpy().clip(-limit, limit)
        array = pa.array(counts, array.type, mask=np.isnan(values))
    if wanted.tz:
        array = compute.assume_timezone(
            array, wanted.tz, ambiguous="earliest", nonexistent="latest"
        )
    return array.cast(wanted, safe=False)


def _dictionary(column: Column, values: Floats, wanted: pa.DataType) -> pa.Array:
    """Categories keep their order, and every batch has all of them."""
    plain = _converted(column, values, wanted.value_type)
    levels = np.unique(values) if column.ordered else np.arange(float(len(column.categories)))
    if column.missing:
        levels = np.append(levels, np.nan)
    dictionary = _converted(column, levels, wanted.value_type).drop_null().unique()
    if (
        column.ordered
        and not column.values
        and np.ptp(column.bounds) * 10**column.decimals > 100
        and wanted.index_type.bit_width < 32
    ):
        raise ValueError("its values may be more than the indices can tell apart")
    indices = compute.index_in(plain, dictionary).cast(wanted.index_type)
    return pa.DictionaryArray.from_arrays(indices, dictionary, ordered=wanted.ordered)
