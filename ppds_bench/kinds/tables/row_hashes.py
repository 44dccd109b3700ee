"""Quick hashes of rows, for tables that are too large for SHA-256 on every cell.

They are not cryptographic, and rows whose hashes agree share every draw that the key makes. Between
two large tables that is harmless: a row's place still depends on that row alone.

It matters where one more unit makes a small table large, since every row then gets another hash.
The two splits have the same distribution only if the same rows collide under both hashes. So there
the guarantee fails for rows that collide here alone, such as a text and the number whose bits are
that text's hash. People's ids keep their SHA-256, so with people only the choice among one person's
rows is affected.
"""

import zlib

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

from ppds_bench.data.user_data import Words
from ppds_bench.kinds.tables.text import Cells, RawTable

_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def mixed(words: Words) -> Words:
    """SplitMix64's one-to-one function, in which every bit depends on all others."""
    words = words + _GOLDEN
    words = (words ^ (words >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> 27)) * np.uint64(0x94D049BB133111EB)
    return (words ^ (words >> 31)).astype(np.uint64, copy=False)


def of_rows(text: RawTable) -> Words:
    """One word for each row. The ways to write one number hash alike."""
    total = np.zeros(len(text), np.uint64)
    for name, cells in text.columns.items():
        salt = np.uint64(zlib.crc32(name.encode()))
        total += mixed(mixed(_of_texts(cells)) + salt).take(cells.index)
    return total


def widened(hashes: Words) -> Words:
    """Four words for each hash, as `Units` takes them."""
    return mixed(hashes[:, None] + _GOLDEN * np.arange(4, dtype=np.uint64))


def _of_texts(cells: Cells) -> Words:
    texts = cells.distinct.cast(pa.large_string())
    _, offsets, content = texts.buffers()
    starts = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    numbers = cells.numbers.values
    of_bytes = _fnv(np.frombuffer(content or b"", np.uint8).copy(), starts.copy())
    return np.where(np.isnan(numbers), of_bytes, numbers.view(np.uint64))


@njit(cache=True)
def _fnv(content: NDArray[np.uint8], starts: NDArray[np.int64]) -> Words:
    """The FNV-1a hash of each text."""
    hashes = np.empty(len(starts) - 1, np.uint64)
    for place in range(len(hashes)):
        word = _FNV_START
        for byte in content[starts[place] : starts[place + 1]]:
            word = (word ^ np.uint64(byte)) * _FNV_PRIME
        hashes[place] = word
    return hashes
