"""The Free Spoken Digit Dataset, read from its archive and checked by its content."""

import functools
import hashlib
import io
import re
import tarfile
import zlib
from pathlib import Path

import numpy as np

from ppds_bench.core import Records, UsageError, registry
from ppds_bench.data import downloads
from ppds_bench.data.datasets import Part
from ppds_bench.kinds.speech import clips, sound_files

URL = (
    "https://github.com/Jakobovski/free-spoken-digit-dataset/archive/"
    "26eb9aaf76e81b692f806f9140c2d2777410d7a1.tar.gz"
)
SHA256 = "dbd573d7cafe79c4b49f65718115e1304e24e067fa39eff18a660dc6cb9c360f"
"""Of each recording's name and SHA-256, in the order of the names."""
_NAME = re.compile(r"([0-9])_([a-z]+)_([0-9]+)\.wav")
_TESTED = 5
"""Of each speaker's recordings of a digit, the first five are the test set."""


def fsdd(data_dir: Path | None, part: Part) -> Records:
    fields = registry.built_in("dataset")["fsdd"].fields
    schema = clips.schema_of(fields["rate"], fields["seconds"], (), 0)
    x, y = [], []
    for name, content in _checked(_archive(data_dir)).items():
        digit, speaker, index = name.removesuffix(".wav").split("_")
        if (int(index) < _TESTED) == (part == "test"):
            sound = sound_files.decode(io.BytesIO(content), name)
            x.append(clips.as_clip(sound.at(schema.rate), schema, speaker))
            y.append(int(digit))
    return Records(np.stack(x), np.array(y, np.int64))


def _archive(data_dir: Path | None) -> Path:
    if data_dir:
        return downloads.found("speech", ("fsdd.tar",), data_dir)
    remote = downloads.Remote(
        URL, "speech/fsdd.tar.gz", is_right=lambda path: digest(recordings(path)) == SHA256
    )
    remedy = "Check the network, or point --data-dir at a folder that has it."
    return downloads.fetch("fsdd", [remote], f"{remedy} dataset=vowels needs no download.")


@functools.lru_cache(maxsize=1)
def _checked(path: Path) -> dict[str, bytes]:
    if digest(found := recordings(path)) != SHA256:
        raise UsageError(
            f"{path} fails its checksum: it is truncated, changed or not fsdd's. "
            "Replace it with a fresh copy."
        )
    return found


def recordings(path: Path) -> dict[str, bytes]:
    """The archive's recordings in the order of their names, or none if it is damaged."""
    found = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = member.name.rpartition("/")[2]
                if (
                    _NAME.fullmatch(name)
                    and member.isfile()
                    and (file := archive.extractfile(member))
                ):
                    found[name] = file.read()
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        return {}
    return dict(sorted(found.items()))


def digest(found: dict[str, bytes]) -> str:
    lines = (f"{name} {hashlib.sha256(content).hexdigest()}\n" for name, content in found.items())
    return hashlib.sha256("".join(lines).encode()).hexdigest()
