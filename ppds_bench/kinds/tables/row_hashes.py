"""Quick hashes of rows, which deal a large table into parts, pick its sample and give its digest.

They are not cryptographic, and rows can be made to collide. So they decide nothing that a fit
reads: the split comes from SHA-256, as that of a small table does. Two tables of the same size that
were made to collide have one digest, and so share their stored fits. Neighbours differ in size.
"""

import zlib

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray

from ppds_bench.core.arrays import Ints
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


def numbered(hashes: Words, earlier: Ints) -> Words:
    """The rows' hashes, made to cover each row's number among its copies."""
    return mixed(hashes + mixed(earlier.astype(np.uint64)))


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
