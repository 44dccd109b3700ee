"""Reads Parquet files, and tables of pandas, Polars and Arrow. Their columns have types."""

import datetime
import math
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from ppds_bench.core import UsageError
from ppds_bench.core.sources import DataObject
from ppds_bench.kinds.tables.files import arrow_types, headers
from ppds_bench.kinds.tables.text import Cells, Codebook, RawTable

MOST_BATCH_BYTES = 2**29
"""Of one column of a batch, unpacked."""
_MIDNIGHT = " 00:00:00$"
_EXACT, _LONGEST_SECONDS = 2**52, 8e13
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_INDEX = "__index_level_"


def read_parquet(path: Path) -> Iterator[RawTable]:
    from pyarrow import parquet

    try:
        metadata = parquet.read_metadata(path)
        _check_column_bytes(path, metadata)
        # Text that the file stores once stays so, or else a tiny file could fill the memory.
        file = parquet.ParquetFile(
            path, read_dictionary=range(metadata.num_columns), pre_buffer=False
        )
        schema = _without_unknown_orders(parquet.read_schema(path), metadata)
        found = file.iter_batches(headers.batch_rows(len(schema)), use_threads=False)
        yield from batches(str(path), schema, found, keep_types=True)
    except (pa.ArrowException, OSError, ValueError):
        raise UsageError(f"{path} is damaged, or is not a Parquet file. Save it again.") from None


def _without_unknown_orders(schema: pa.Schema, metadata: Any) -> pa.Schema:
    """The schema, in which a dictionary is ordered only if the file holds its declared order.

    Arrow's own writer stores it as a dictionary page. Anywhere else, the order of the values is
    that of the rows, which is private.
    """
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    is_arrows = (metadata.created_by or "").startswith("parquet-cpp")
    for place, field in enumerate(schema):
        if pa.types.is_dictionary(of := field.type):
            is_stored = is_arrows and all(g.column(place).has_dictionary_page for g in groups)
            is_ordered = of.ordered and is_stored
            of = pa.dictionary(of.index_type, of.value_type, is_ordered)
            schema = schema.set(place, field.with_type(of))
    return schema


def _check_column_bytes(path: Path, metadata: Any) -> None:
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    share = min(headers.batch_rows(metadata.num_columns) / max(metadata.num_rows, 1), 1)
    for place in range(metadata.num_columns):
        sizes = [group.column(place).total_uncompressed_size for group in groups]
        if sum(sizes) * share > MOST_BATCH_BYTES:
            raise UsageError(
                f"{path}, column {metadata.schema.column(place).name!r} is over the limit of "
                f"{MOST_BATCH_BYTES >> 20} MB once unpacked. Remove it."
            )


def read_frame(source: DataObject) -> Iterator[RawTable]:
    """Only an Arrow table's types are kept: pandas and Polars guess theirs from the rows."""
    frame: Any = source.value
    try:
        if type(frame).__module__.partition(".")[0] == "pandas":
            header = [str(name) for name in frame.columns]
            frame = pa.table([_of_series(series) for _, series in frame.items()], names=header)
        table = pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError, AttributeError) as error:
        raise UsageError(f"{source} cannot be read as a table: {error}") from None
    rows = headers.batch_rows(table.num_columns)
    slices = (table.slice(start, rows) for start in range(0, len(table), rows))
    keep_types = isinstance(source.value, pa.Table)
    return batches(str(source), table.schema, slices, keep_types=keep_types)


def _of_series(series: Any) -> pa.Array:
    """One cell decides whether numbers are integers, floats or objects, so all are spelt alike."""
    if series.dtype == object:
        return pa.array(map(spelt, series.where(series.notna(), None)), pa.string())
    values = pa.array(series, from_pandas=True)
    if values.type != pa.float64():
        return values
    encoded = values.dictionary_encode()
    texts = pa.array(map(spelt, encoded.dictionary.to_pylist()), pa.string())
    return texts.take(encoded.indices)


def batches(
    source: str, schema: pa.Schema, found: Iterable[Any], *, keep_types: bool
) -> Iterator[RawTable]:
    """Arrow's batches or tables, as text."""
    places = [place for place, name in enumerate(schema.names) if not name.startswith(_INDEX)]
    names = headers.all_names(source, [schema.names[place] for place in places])
    for place, name in zip(places, names, strict=True):
        if pa.types.is_nested(schema.types[place]):
            raise UsageError(f"{source}, column {name!r} holds lists or records. Remove it.")
    for batch in found:
        columns, codebooks = {}, {}
        for place, name in zip(places, names, strict=True):
            values = batch.column(place)
            values = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
            columns[name] = _cells_of(values)
            if keep_types:
                codebooks[name] = _codebook(schema.types[place], values)
        yield RawTable(source, columns, codebooks=codebooks)


def _is_text(of: pa.DataType) -> bool:
    of = of.value_type if pa.types.is_dictionary(of) else of
    return bool(of in (pa.string(), pa.large_string(), pa.string_view()))


def _codebook(declared: pa.DataType, values: pa.Array) -> Codebook:
    order: Sequence[str] = ()
    if (
        pa.types.is_dictionary(declared)
        and declared.ordered
        and pa.types.is_dictionary(values.type)
    ):
        order = Cells.of(_texts(values.dictionary)).texts
    return Codebook(arrow_types.name_of(declared), tuple(order))


def _cells_of(values: pa.Array) -> Cells:
    if isinstance(values.type, pa.BaseExtensionType):
        is_uuid, values = values.type.extension_name == "arrow.uuid", values.storage
        if is_uuid:
            return Cells.of([spelt(v and uuid.UUID(bytes=v)) for v in values.to_pylist()])
    if pa.types.is_dictionary(values.type):
        encoded = values.indices.dictionary_encode(null_encoding="encode")
        dictionary = values.dictionary
        if _is_text(dictionary.type):
            dictionary = dictionary.cast(pa.large_string())
        distinct = dictionary.take(encoded.dictionary)
    else:
        if pa.types.is_null(values.type) or _is_text(values.type):
            values = values.cast(pa.large_string())
        elif pa.types.is_float16(values.type):
            values = values.cast(pa.float32())
        encoded = values.dictionary_encode(null_encoding="encode")
        distinct = encoded.dictionary
    return Cells.of(_texts(distinct), encoded.indices.to_numpy())


def _texts(values: pa.Array) -> pa.Array:
    """Typed values as text. A timestamp is its zone's clock time, in whole seconds."""
    of = values.type
    if pa.types.is_floating(of):  # As short as its own precision allows.
        numbers = values.to_numpy(zero_copy_only=False)
        is_whole = (np.abs(numbers) < _EXACT) & (numbers == np.floor(numbers)) & (numbers != 0)
        whole = pa.array(np.where(is_whole, numbers, 0).astype(np.int64)).cast(pa.string())
        others = compute.if_else(compute.is_nan(values), None, values).cast(pa.string())
        return compute.if_else(pa.array(is_whole), whole, others)
    if pa.types.is_integer(of) or pa.types.is_date(of) or _is_text(of):
        return values.cast(pa.string())
    if pa.types.is_timestamp(of):
        seconds = values.cast(pa.int64()).fill_null(0).to_numpy() // _PER_SECOND[of.unit]
        whole = pa.array(seconds, pa.timestamp("s", of.tz), mask=np.array(values.is_null()))
        texts = compute.local_timestamp(whole).cast(pa.string())
        return compute.replace_substring_regex(texts, _MIDNIGHT, "")
    if pa.types.is_duration(of):  # One that Python cannot hold counts as missing.
        seconds = values.cast(pa.int64()).fill_null(0).to_numpy() / _PER_SECOND[of.unit]
        values = compute.if_else(pa.array(np.abs(seconds) < _LONGEST_SECONDS), values, None)
    if getattr(of, "unit", None) == "ns":  # Python's times end at microseconds.
        coarser = pa.time64("us") if pa.types.is_time(of) else pa.duration("us")
        values = values.cast(coarser, safe=False)
    return pa.array(map(spelt, values.to_pylist()), pa.string())


def spelt(value: object) -> str:
    """A Python value's text, as that of the same value in a typed column."""
    if isinstance(value, datetime.datetime):
        return re.sub(_MIDNIGHT, "", value.replace(tzinfo=None).isoformat(" ", "seconds"))
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, memoryview):
        value = bytes(value)
    return "" if value is None else str(value)
