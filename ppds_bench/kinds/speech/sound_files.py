"""Decodes WAV, FLAC and OGG files, and encodes WAV files."""

import io
import struct
import wave
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ppds_bench.core import UsageError, extras
from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.speech.clips import FULL_SCALE

MOST_SECONDS = 60
"""Only so much of a file is used."""
_FORMATS = ("WAV", "WAVEX", "FLAC", "OGG")
_RATES = (1000, 768_000)
_BLOCK = 2**16
_UNSTATED = 0x7FFFF000
"""A program that writes a WAV file to a pipe gives its length as this or more."""
_OGG_HEADER, _OGG_LAST_PAGE = 27, 4


class Sound(NamedTuple):
    values: Floats
    """The mean of its channels."""
    rate: int

    def at(self, rate: int) -> Floats:
        """The values at another rate."""
        if rate == self.rate or not len(self.values):
            return self.values
        from scipy.signal import resample_poly

        ratio = Fraction(rate, self.rate).limit_denominator(1000)
        return resample_poly(self.values, ratio.numerator, ratio.denominator, padtype="mean")


def read(path: Path) -> Sound:
    try:
        with path.open("rb") as file:
            return decode(file, str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def decode(file: BinaryIO, name: str) -> Sound:
    """The start of a file's sound. A file that is not whole is refused."""
    soundfile = extras.imported("soundfile", "speech", "Reading sound files")
    cut_short = UsageError(f"{name} is cut short or damaged. Replace it, or remove it.")
    foreign = UsageError(f"{name} is not a WAV, FLAC or OGG file. Convert it, or remove it.")
    start = file.read(4)
    size = file.seek(0, io.SEEK_END)
    if (start == b"RIFF" and not _is_whole_wav(file, size)) or (
        start == b"OggS" and not _is_whole_ogg(file, size)
    ):
        raise cut_short
    file.seek(0)
    try:
        with soundfile.SoundFile(file) as opened:
            rate, blocks, count = opened.samplerate, [np.zeros(0)], 0
            if opened.format not in _FORMATS or not _RATES[0] <= rate <= _RATES[1]:
                raise foreign
            while len(block := opened.read(_BLOCK, dtype="float32", always_2d=True)):
                if count < MOST_SECONDS * rate:
                    blocks.append(np.nan_to_num(block, posinf=0, neginf=0).mean(1, np.float64))
                count += len(block)
            if count < opened.frames < _UNSTATED:
                raise cut_short
    except soundfile.SoundFileError:
        is_known = start in (b"RIFF", b"fLaC", b"OggS") or len(start) < 4
        raise (cut_short if is_known else foreign) from None
    return Sound(np.concatenate(blocks)[: MOST_SECONDS * rate], rate)


def _is_whole_wav(file: BinaryIO, size: int) -> bool:
    """Whether it has all the sound that its header states. The library reads what there is."""
    place = 12
    while place + 8 <= size:
        file.seek(place)
        name, length = struct.unpack("<4sI", file.read(8))
        if name == b"data" and not length:  # A recorder that was cut off has not stated it.
            return place + 8 == size or file.read(4).strip().isalnum()
        if name == b"data":
            return bool(place + 8 + length <= size or length >= _UNSTATED)
        place += 8 + length + length % 2
    return False


def _is_whole_ogg(file: BinaryIO, size: int) -> bool:
    """Whether its last page is whole, and is marked as the last."""
    place, flags = 0, 0
    while place + _OGG_HEADER <= size:
        file.seek(place)
        header = file.read(_OGG_HEADER)
        if not header.startswith(b"OggS"):
            break
        flags, segments = header[5], header[-1]
        place += _OGG_HEADER + segments + sum(file.read(segments))
    return place <= size and bool(flags & _OGG_LAST_PAGE)


def as_wav(values: Floats, rate: int) -> bytes:
    """A file with one channel of 16 bits, and no tag."""
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, rate, len(values), "NONE", ""))
        file.writeframes(np.rint(values * FULL_SCALE).astype(np.int16).tobytes())
    return content.getvalue()
