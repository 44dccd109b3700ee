"""A finished figure. This module does not import matplotlib."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Subject(NamedTuple):
    """What a part of a figure shows, so that the page's filters can pick it out."""

    method: str = ""
    budgets: Sequence[str] = ()
    """The budget of each of its marks, in the order in which they are drawn."""

    @property
    def gid(self) -> str:
        """The `gid` of its matplotlib artist, which becomes an `id` in the SVG."""
        return json.dumps(self)

    @classmethod
    def from_gid(cls, gid: str) -> "Subject | None":
        return cls(*json.loads(gid)) if gid.startswith("[") else None


class Region(NamedTuple):
    """A rectangle of a figure, in shares of its width and height."""

    subject: Subject
    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class RenderedFigure:
    name: str
    title: str
    caption: str
    png: bytes
    pdf: bytes
    inches: tuple[float, float]
    wide: bool
    omitted: str
    """Says which rows it has no room for."""
    svg: str
    """A plot as the page shows it. A figure of pictures has `regions` of its PNG instead."""
    regions: Sequence[Region]

    @property
    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.name}.pdf": self.pdf, f"figures/{self.name}.png": self.png}
