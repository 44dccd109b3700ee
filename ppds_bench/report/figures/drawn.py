"""A finished figure. This module does not import matplotlib."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RenderedFigure:
    name: str
    title: str
    caption: str
    png: bytes
    pdf: bytes
    wide: bool
    omitted: str
    """Says which rows it has no room for."""

    @property
    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.name}.pdf": self.pdf, f"figures/{self.name}.png": self.png}
