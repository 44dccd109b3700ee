"""Parses blocks of delimited text with pyarrow, where nothing in them is unusual."""

import codecs
import re

import pyarrow as pa
from pyarrow import compute, csv

from ppds_bench.kinds.tables.text import Cells


def line_count(block: bytes) -> int:
    count = block.count(b"\n")
    return count + block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else count


def has_plain_quotes(block: bytes, delimiter: str) -> bool:
    """Whether every quote encloses a whole cell within one line, or is doubled inside one."""
    if b'"' not in block:
        return True
    separator = rf"\x{ord(delimiter):02x}"
    cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"\r\n{separator}]*)'
    whole = pa.array([block], pa.large_binary())
    is_plain = compute.match_substring_regex(whole, rf"^{cell}(?:[{separator}\r\n]{cell})*$")
    # `sheets.rows_in` takes spaces between a quote and a separator for padding.
    padding = rf'" +(?:[{separator}\r\n]|$)'.encode()
    return is_plain[0].as_py() and not (b'" ' in block and re.search(padding, block))


def parsed(block: bytes, delimiter: str, width: int) -> list[Cells] | None:
    """The columns of a block with plain quotes, or None unless each row has `width` cells."""
    if block.startswith(codecs.BOM_UTF8) or delimiter == " ":
        return None
    names = [str(place) for place in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(column_names=names, block_size=len(block) // pa.cpu_count() + 2**16),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string())),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if not len(table):
        return None
    columns = (column.combine_chunks() for column in table.columns)
    return [Cells.of(column.dictionary, column.indices.to_numpy()) for column in columns]
