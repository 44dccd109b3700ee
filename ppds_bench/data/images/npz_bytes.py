"""A large .npz of 8-bit images, kept as bytes: as floats it would take four times the memory."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ppds_bench.data.images import arrays, npz

LARGE = 2**28
_DIMMEST_WHITE = 32


def read(path: Path) -> tuple[NDArray[np.uint8], NDArray[np.int64] | NDArray[np.str_]] | None:
    """Channels-first images and their labels. None for any other file, sound or not: `npz.read`
    then reads it, or says what is wrong with it."""
    try:
        with np.load(path, allow_pickle=False) as file:
            ((images, labels),) = (pair for pair in npz.KEYS if set(pair) <= set(file))
            with file.zip.open(f"{images}.npy") as member:
                np.lib.format.read_magic(member)
                shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            size = file.zip.getinfo(f"{labels}.npy").file_size
            if dtype != np.uint8 or math.prod(shape) < LARGE or size > npz.MAX_LABEL_BYTES:
                return None
            y = file[labels]
            form = arrays.form_of(str(path), shape, dtype, y.shape, None, None)
            x = file[images]
        channels, height, width = form.shape
        if form.layout == "channels-last":
            x = x.reshape(-1, height, width, channels).transpose(0, 3, 1, 2)
        x = x.reshape(-1, *form.shape)
        named = arrays.convert(x[:, 0, :1, :1], y, pixel_range=(0, 255)).labels
    except Exception:
        return None
    return (x, named) if x.max() >= _DIMMEST_WHITE else None
