"""The schema of texts, and their form as records: UTF-8 bytes, filled up with zeros."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Schema

MOST_BYTES = 1000
_SPACES_AND_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")

Bytes = NDArray[np.uint8]


@dataclass(frozen=True)
class TextSchema(Schema):
    text: str = "text"
    target: str | None = None
    """These two name the columns of the samples."""

    @classmethod
    def of(
        cls, classes: Sequence[str], size: int, text: str = "text", target: str | None = "label"
    ) -> "TextSchema":
        return cls((MOST_BYTES,), tuple(classes), size, text, target if classes else None)


def text_schema(schema: Schema) -> TextSchema:
    assert isinstance(schema, TextSchema)
    return schema


def one_line(text: str) -> str:
    """With one space for each run of spaces, line ends and control characters."""
    return _SPACES_AND_CONTROLS.sub(" ", text).strip()


def encoded(texts: Sequence[str]) -> Bytes:
    """A row for each text, as one line. A text that is too long is cut between two characters."""
    rows = np.zeros((len(texts), MOST_BYTES), np.uint8)
    for row, text in zip(rows, texts, strict=True):
        cut = one_line(text).encode(errors="ignore")[:MOST_BYTES]
        content = cut.decode(errors="ignore").encode()
        row[: len(content)] = np.frombuffer(content, np.uint8)
    return rows


def decoded(rows: Iterable[Bytes]) -> list[str]:
    return [row.tobytes().rstrip(b"\0").decode(errors="ignore") for row in rows]
