"""Regular expressions and digits, on whole Arrow arrays of texts."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ppds_bench.core.arrays import Floats, Ints


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which texts match the pattern as a whole."""
    found = compute.match_substring_regex(texts, f"^(?:{pattern})$")
    return np.array(found.fill_null(False))


def groups(texts: pa.Array, pattern: str) -> tuple[Ints, dict[str, pa.Array]]:
    """The places of the texts that match as a whole, and their named groups."""
    places = np.flatnonzero(matches(texts, pattern))
    found = compute.extract_regex(texts.take(places), f"^(?:{pattern})$")
    return places, {field.name: found.field(field.name) for field in found.type}


def lengths(texts: pa.Array) -> Ints:
    return np.array(compute.utf8_length(texts).fill_null(0), np.int64)


def as_numbers(digits: pa.Array) -> Floats:
    """The value of each text of digits. An empty one is 0."""
    return np.array(compute.utf8_lpad(digits, 1, "0").cast(pa.float64()))


def padded(numbers: Ints, width: int) -> pa.Array:
    """Whole numbers that are not negative, as texts with leading zeros."""
    return compute.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0")


def joined(*parts: pa.Array | str) -> pa.Array:
    return compute.binary_join_element_wise(*parts, "")


def signs(negative: NDArray[np.bool_]) -> pa.Array:
    return compute.if_else(pa.array(negative), "-", "")
