"""A small set of labelled pictures, saved cleanly and as people really keep them."""

import unicodedata

import numpy as np
from PIL import ExifTags, Image

CLASSES = ("a=b, c", "café crème", "plain")


def pictures(count=60, shape=(6, 10), seed=0, shares=(0.6, 0.3, 0.1)):
    """Colour images, channels last, of three unequal classes. Every fifth has no colour."""
    random = np.random.default_rng(seed)
    y = np.repeat(np.arange(3), np.rint(np.multiply(shares, count)).astype(int))
    patterns = np.random.default_rng(99).random((3, *shape, 3))
    x = (255 * (0.7 * patterns[y] + 0.3 * random.random((len(y), *shape, 3)))).astype(np.uint8)
    x[::5] = x[::5, ..., :1]
    return x, [CLASSES[label] for label in y]


def save_clean(folder, x, labels):
    for index, (image, label) in enumerate(zip(x, labels, strict=True)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / label / f"{index}.png")
    return folder


def _turned(image, path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # A viewer turns it clockwise.
    Image.fromarray(np.rot90(image)).save(path, exif=exif)


def _palette(image, path):
    colours, indices = np.unique(image.reshape(-1, 3), axis=0, return_inverse=True)
    picture = Image.fromarray(indices.reshape(image.shape[:2]).astype(np.uint8))
    picture.putpalette(colours.tobytes())
    picture.save(path)


def _plain(image, path):
    Image.fromarray(image).save(path)


COLOUR = [
    ("PNG", _turned),
    ("tiff", _turned),
    ("BMP", _plain),
    ("png", _palette),
    ("png", lambda image, path: Image.fromarray(image).convert("RGBA").save(path)),
    ("TIF", lambda image, path: _plain(image.repeat(2, 0).repeat(2, 1), path)),
]
GREY = [
    ("png", lambda image, path: _plain(image[..., 0], path)),
    ("png", lambda image, path: _plain(image[..., 0].astype(np.uint16) * 257, path)),
    ("tif", lambda image, path: _plain(image[..., 0].astype(np.uint16) * 257, path)),
]


def save_messy(folder, x, labels):
    """The same pixels, under other names and in another order."""
    for index, (image, label) in enumerate(zip(x, labels, strict=True)):
        ways = GREY if index % 5 == 0 else COLOUR
        suffix, save = ways[index % len(ways)]
        place = folder / unicodedata.normalize("NFD", label) / ("day 2" if index % 7 == 0 else "")
        place.mkdir(parents=True, exist_ok=True)
        save(image, place / f"scan é, n={len(x) - index}.{suffix}")
        for litter in (".DS_Store", "Thumbs.db", "._scan.png"):
            (place / litter).write_bytes(b"\0litter")
    save_clean(folder / ".thumbnails", x[:1], labels[:1])
    return folder


def save_npz(path, x, labels):
    np.savez(path, x=x, y=np.array(labels))
    return path
