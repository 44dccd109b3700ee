"""Sim-PE: Private Evolution with its authors' simulator of digits, which draws them in fonts."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.core.settings import NonNegative
from ppds_bench.kinds.images.methods.private_evolution import PrivateEvolution
from ppds_bench.kinds.images.warp import random_warps, warp_by

_SIDE = 28
_FACES = (
    *(f"DejaVuSans{style}" for style in ("", "-Bold", "-Oblique", "-BoldOblique")),
    *(f"DejaVuSansMono{style}" for style in ("", "-Bold", "-Oblique", "-BoldOblique")),
    *(f"DejaVuSerif{style}" for style in ("", "-Bold", "-Italic", "-BoldItalic")),
    *(f"STIXGeneral{style}" for style in ("", "Bol", "Italic", "BolIta")),
    *("cmb10", "cmmi10", "cmr10", "cmss10", "cmtt10"),
)
"""Those of Matplotlib's own fonts that have digits."""
_FONTS = 170 * len(_FACES)
"""About as many as the authors have. Each is one of the faces under a fixed warp of its own."""
# A candidate is a font, a digit, a size, a stroke's width and an angle in degrees.
_LEAST = torch.tensor([0, 0, 10, 0, -30])
_MOST = torch.tensor([_FONTS - 1, 9, 29, 2, 30])
_NEW_FONT = (0.8, 0.4, 0.2, 0.0)
_STEPS = ((0, 0, 5, 1, 9), (0, 0, 4, 1, 7), (0, 0, 3, 0, 5), (0, 0, 2, 0, 3))
"""These two are for each quarter of the rounds: the chance of a new font, and the largest steps."""


@dataclass(frozen=True)
class SimPE(PrivateEvolution):
    distortion: NonNegative = 2.0

    source: ClassVar[str] = "digits in Matplotlib's fonts"

    def draw(self, count: int) -> Tensor:
        return _LEAST + _below(_MOST - _LEAST + 1, count)

    def vary(self, candidates: Tensor, round_index: int) -> Tensor:
        quarter, count = len(_STEPS) * round_index // self.rounds, len(candidates)
        steps = torch.tensor(_STEPS[quarter])
        varied = (candidates + _below(2 * steps + 1, count) - steps).clamp(_LEAST, _MOST)
        is_new = torch.rand(count) < _NEW_FONT[quarter]
        varied[:, 0] = torch.where(is_new, self.draw(count)[:, 0], varied[:, 0])
        return varied

    def render(self, candidates: Tensor, shape: tuple[int, ...]) -> Tensor:
        drawn = [
            np.asarray(
                _upright(font % len(_FACES), *glyph).rotate(angle, Image.Resampling.BILINEAR)
            )
            for font, *glyph, angle in candidates.tolist()
        ]
        images = torch.from_numpy(np.stack(drawn))[:, None] / 255
        images = warp_by(images, self.distortion, *(part[candidates[:, 0]] for part in _warps()))
        if shape[1:] != (_SIDE, _SIDE):
            images = F.interpolate(images, shape[1:], mode="bilinear", antialias=True).clamp(0, 1)
        return images.expand(-1, *shape)

    def assets(self) -> Iterable[Tensor]:
        return (torch.from_numpy(np.fromfile(_font_file(name), np.uint8)) for name in _FACES)


def _below(ends: Tensor, count: int) -> Tensor:
    """`count` rows of uniform whole numbers, from 0 to below each column's end."""
    return torch.stack([torch.randint(end, (count,)) for end in ends.tolist()], 1)


@functools.cache
def _warps() -> tuple[Tensor, Tensor]:
    return random_warps(_FONTS, torch.Generator().manual_seed(0))


def _font_file(name: str) -> Path:
    import matplotlib

    return Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")


@functools.cache
def _font(index: int, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_font_file(_FACES[index]), size)


@functools.cache
def _upright(face_index: int, digit: int, size: int, stroke: int) -> Image.Image:
    """The white digit, with its ink centred on black."""
    image, face, text = Image.new("L", (_SIDE, _SIDE)), _font(face_index, size), str(digit)
    ink, offset = face.getmask2(text, "L", stroke_width=stroke)
    left, top, right, bottom = ink.getbbox()
    corner = (_SIDE - left - right) // 2 - offset[0], (_SIDE - top - bottom) // 2 - offset[1]
    ImageDraw.Draw(image).text(corner, text, 255, face, stroke_width=stroke)
    return image
