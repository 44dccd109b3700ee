"""Whatever its depth and format, an image comes out as its 8-bit twin does."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image
from reading import Loaded

from ppds_bench.core import Schema
from ppds_bench.data.reader import ExternalSamples
from ppds_bench.kinds.images import external_samples
from ppds_bench.kinds.images.readers import pictures

COLOUR = np.random.default_rng(0).integers(0, 256, (8, 5, 7, 3), np.uint8)
COLOUR[0] //= 8  # A dark image takes the range of the others.
GREY, LABELS = COLOUR[..., 0], ["a"] * 4 + ["b"] * 4


def png(path, values):
    """With 16 bits a channel, by the specification, since Pillow writes only grey ones."""
    values = np.atleast_3d(values).astype(">u2")
    height, width, channels = values.shape
    chunks = [
        b"IHDR" + struct.pack(">IIBB3x", width, height, 16, {1: 0, 2: 4, 3: 2, 4: 6}[channels]),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in values)),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def opaque_png(path, values, white):
    png(path, np.dstack([values, np.full(values.shape[:2], 65535)]))


def tiff(**options):
    return lambda path, values, white: tifffile.imwrite(path, values, **options)


def negative(**options):
    return lambda path, v, white: tifffile.imwrite(path, white - v, photometric=0, **options)


def planar(path, values, white):
    turned = np.rot90(values).transpose(2, 0, 1)
    tags = [(ExifTags.Base.Orientation, "H", 1, 6)]
    tifffile.imwrite(path, turned, photometric="rgb", planarconfig="separate", extratags=tags)


WAYS = {
    "grey.png": (GREY, lambda path, values, white: png(path, values)),
    "colour.png": (COLOUR, lambda path, values, white: png(path, values)),
    "grey-alpha.png": (GREY, opaque_png),
    "colour-alpha.png": (COLOUR, opaque_png),
    "grey.tif": (GREY, tiff()),
    "colour.tif": (COLOUR, tiff(photometric="rgb", rowsperstrip=2)),
    "big-endian.tif": (COLOUR, tiff(photometric="rgb", byteorder=">")),
    "zipped.tif": (COLOUR, tiff(photometric="rgb", compression="zlib", byteorder=">")),
    "planar-turned.tif": (COLOUR, planar),
    "negative.tif": (GREY, negative()),
    "negative-big-endian.tif": (GREY, negative(byteorder=">")),
    "negative-zipped.tif": (GREY, negative(byteorder=">", compression="zlib")),
}


def deepened(x, bits):
    return np.rint(x / 255 * (2**bits - 1)).astype(np.uint16)


def assert_twins(path, x):
    truth = x.reshape(8, 5, 7, -1).transpose(0, 3, 1, 2) / 255
    assert np.abs(Loaded(path).in_file_order().x - truth).max() < 0.2 / 255
    outside = external_samples.read(ExternalSamples(path), Schema(truth.shape[1:], ("a", "b"), 8))[
        0
    ]
    assert np.abs(outside.x[outside.y.argsort(kind="stable")] - truth).max() < 0.2 / 255


def saved(folder, name, save, images, *more):
    for index, (image, label) in enumerate(zip(images, LABELS, strict=True)):
        (folder / label).mkdir(exist_ok=True)
        save(folder / label / f"{index}-{name}", image, *more)
    return folder


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("name", WAYS)
def test_deep_files(tmp_path, name, bits):
    x, save = WAYS[name]
    assert_twins(saved(tmp_path, name, save, deepened(x, bits), 2**bits - 1), x)


@pytest.mark.parametrize(("x", "white"), [(GREY, 255), (GREY / np.float32(255), 1)])
def test_other_negatives(tmp_path, x, white):
    assert_twins(saved(tmp_path, "a.tif", negative(), x, white), GREY)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize(("x", "dtype"), [(GREY, np.uint16), (COLOUR, np.int32)])
def test_deep_arrays(tmp_path, x, dtype, bits):
    np.savez(tmp_path / "a.npz", x=deepened(x, bits).astype(dtype), y=LABELS)
    assert_twins(tmp_path / "a.npz", x)


def test_transparent_pixels_are_white(tmp_path):
    values = np.array([[[9, 0, 0, 0], [255, 0, 0, 255]]], np.uint8)
    Image.fromarray(values).save(tmp_path / "a.png")
    png(tmp_path / "b.png", deepened(values, 12))
    for name, white in (("a.png", 255), ("b.png", 4095)):
        found = pictures.decode(tmp_path / name).values[:, 0].T / white
        assert found.tolist() == [[1, 1, 1], [1, 0, 0]]


@pytest.mark.parametrize("name", ["a.JPG", "a.tif", "a.png"])
def test_a_turned_photo_comes_upright_at_the_default_size(tmp_path, name):
    stored, exif = np.zeros((100, 200), np.uint8), Image.Exif()
    stored[:, :100], exif[ExifTags.Base.Orientation] = 255, 6
    saved(tmp_path, name, lambda path, x: Image.fromarray(x).save(path, exif=exif), [stored] * 8)
    x = Loaded(tmp_path, private=False).in_file_order().x[0]
    assert x.shape == (1, 32, 16)
    assert x[0, :16].min() > 0.9 > 0.1 > x[0, 16:].max()
