"""The Olivetti faces: ten photographs each of 40 people. Each person is a class.

The list of people counts as public. If the person were the unit, a class would have one unit, and
no private method could learn it.

ppds downloads scikit-learn's `olivettifaces.mat`, and checks its hash. The data folder may hold
that file, or `olivetti.tar.gz` with the stretched faces as `image-0.png` to `image-399.png`.
"""

import hashlib
import io
import tarfile
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ppds_bench.core import Records, UsageError
from ppds_bench.data import downloads, sheets
from ppds_bench.data.datasets import Part, shuffled

PEOPLE, PHOTOS, SIDE = 40, 10, 64
_HELD_OUT = 2
"""Of each person's photographs."""
SOURCE = downloads.DatasetFile(
    "olivetti",
    "olivettifaces.mat",
    "https://ndownloader.figshare.com/files/5976027",
    "b612fb967f2dc77c9c62d3e1266e0c73d5fca46a4b8906c18e454d41af987794",
    " dataset=digits needs no download.",
)
"""The file that scikit-learn's `fetch_olivetti_faces` downloads, with its checksum."""
ARCHIVE = "olivetti.tar.gz"
"""A copy with the files image-0.png to image-399.png, in which each face is stretched."""
ARCHIVE_PIXELS = "a930f7e04cf72764b54438c7acf016ebd7b6184646a55263bd26f740d8320d72"


def olivetti(data_dir: Path | None, part: Part) -> Records:
    faces = np.divide(_faces(data_dir)[:, None], 255, dtype=np.float32, order="C")
    # Neighbouring photographs are often alike, so each person's are held out at random.
    ranks = shuffled(len(faces)).reshape(PEOPLE, PHOTOS).argsort().argsort().ravel()
    records = Records(faces, np.arange(len(faces)) // PHOTOS)
    return records[(ranks < _HELD_OUT) == (part == "test")]


def _faces(data_dir: Path | None) -> NDArray[np.uint8]:
    homes = [data_dir / folder for folder in ("faces", SOURCE.dataset, "")] if data_dir else []
    for home in homes:
        if (home / ARCHIVE).is_file():
            return _of_archive(home / ARCHIVE)
    return _of_matlab_file(downloads.path_of(SOURCE, data_dir))


def _of_matlab_file(path: Path) -> NDArray[np.uint8]:
    """It has a column for each face. Each is stretched from black to white, as in the archive."""
    from scipy.io import loadmat

    columns = loadmat(io.BytesIO(sheets.unpacked(path)))["faces"].astype(np.float64)
    stretched = (columns - columns.min(0)) / np.ptp(columns, axis=0)
    return np.rint(255 * stretched).astype(np.uint8).T.reshape(-1, SIDE, SIDE).transpose(0, 2, 1)


def _of_archive(path: Path) -> NDArray[np.uint8]:
    try:
        with tarfile.open(path) as archive:
            files = {m.name: f.read() for m in archive if (f := archive.extractfile(m))}
        pictures = (io.BytesIO(files[f"image-{n}.png"]) for n in range(PEOPLE * PHOTOS))
        faces = np.stack([np.asarray(Image.open(picture, formats=["PNG"])) for picture in pictures])
        if hashlib.sha256(faces.tobytes()).hexdigest() == ARCHIVE_PIXELS:
            return faces
    except (OSError, EOFError, KeyError, ValueError, tarfile.TarError, zlib.error):
        pass
    raise UsageError(
        f"{path} fails its checksum: it is truncated, changed or not {SOURCE.dataset}'s. "
        "Replace it with a fresh copy."
    )
