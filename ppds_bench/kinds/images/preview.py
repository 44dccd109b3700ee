"""A sheet of samples, with one column for each class."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

PICTURE_ROWS = 8
_LEAST_SIDE = 56


def class_columns(columns: Sequence[Sequence[np.ndarray]], shape: tuple[int, ...]) -> Image.Image:
    """Draw the samples in a grid, with grey for a missing one. Non-RGB images show in grey."""
    channels, height, width = shape
    sheet = np.full((channels, PICTURE_ROWS, height, len(columns), width), 0.5)
    for column, images in enumerate(columns):
        for row, image in enumerate(images):
            sheet[:, row, :, column] = image
    sheet = sheet.reshape(channels, PICTURE_ROWS * height, -1).transpose(1, 2, 0)
    pixels = (255 * (sheet if channels == 3 else sheet.mean(2))).round().astype(np.uint8)
    zoom = max(_LEAST_SIDE // max(height, width), 1)
    return Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1))
