"""Parses blocks of delimited text with pyarrow, where nothing in them is unusual."""

import codecs
import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv


def line_count(block: bytes) -> int:
    count = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
    return count + block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else count


class Block(NamedTuple):
    content: bytes
    lines: int
    has_plain_quotes: bool
    columns: list[pa.ChunkedArray] | None
    """None if pyarrow cannot be trusted with it."""


def parsed_blocks(blocks: Iterable[bytes], delimiter: str, width: int) -> Iterator[Block]:
    """The blocks in their order. Each core parses one ahead."""

    def examined(block: bytes) -> Block:
        is_plain = has_plain_quotes(block, delimiter)
        columns = parsed(block, delimiter, width) if is_plain else None
        return Block(block, line_count(block), is_plain, columns)

    waiting: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for block in blocks:
            waiting.append(pool.submit(examined, block))
            if len(waiting) > pa.cpu_count():
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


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


def parsed(block: bytes, delimiter: str, width: int) -> list[pa.ChunkedArray] | None:
    """The columns of a block with plain quotes, or None unless each row has `width` cells."""
    if block.startswith(codecs.BOM_UTF8) or delimiter == " ":
        return None
    names = [str(place) for place in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)
