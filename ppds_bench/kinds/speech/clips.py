"""How a clip is held as a record: a code for its speaker, its waveform, and then zeros."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records, Schema
from ppds_bench.core.arrays import Floats, Ints

Clip = NDArray[np.int16]
LOWEST_RATE, HIGHEST_RATE = 8000, 16_000
SHORTEST_SECONDS, LONGEST_SECONDS = 0.25, 10.0
"""The range of `data.seconds`."""
FULL_SCALE = 2**15
_CODE = 2
"""The entries that hold the speaker's code. Only metrics read it."""
_PEAK = 0.9 * FULL_SCALE
_SILENCE = 10 ** (-50 / 20)
"""As a share of a clip's peak."""
_MARGIN_SECONDS = 0.15


@dataclass(frozen=True)
class SpeechSchema(Schema):
    rate: int = HIGHEST_RATE
    """In hertz."""

    @property
    def length(self) -> int:
        """Of the longest waveform."""
        return self.shape[0] - _CODE

    @property
    def seconds(self) -> float:
        return self.length / self.rate


def schema_of(rate: int, seconds: float, classes: tuple[str, ...], size: int) -> SpeechSchema:
    return SpeechSchema((_CODE + round(rate * seconds),), classes, size, rate)


def speech(schema: Schema) -> SpeechSchema:
    assert isinstance(schema, SpeechSchema)
    return schema


def as_clip(sound: Floats, schema: SpeechSchema, speaker: str = "") -> Clip:
    """The sound's loudest stretch that fits, without silence at its ends, at a fixed peak."""
    clip = np.zeros(schema.shape, np.int16)
    clip[:_CODE] = np.array([speaker_code(speaker)], "<i4").view("<i2")
    if not len(sound):
        return clip
    sound = _loudest(sound - np.median(sound), schema.length)
    if peak := np.abs(sound).max():
        levels = np.rint(sound * (_PEAK / peak))
        heard = np.flatnonzero(np.abs(levels) > _SILENCE * _PEAK)
        levels = levels[heard[0] : heard[-1] + 1]
        clip[_CODE : _CODE + len(levels)] = levels
    return clip


def _loudest(sound: Floats, length: int) -> Floats:
    if len(sound) <= length:
        return sound
    energy = np.r_[0, np.cumsum(sound**2)]
    start = int((energy[length:] - energy[:-length]).argmax())
    return sound[start : start + length]


def waveform(clip: Clip) -> Floats:
    """From -1 to 1, without the zeros that fill the record."""
    heard = np.flatnonzero(clip[_CODE:])
    return clip[_CODE : _CODE + (heard[-1] + 1 if len(heard) else 0)] / FULL_SCALE


def with_margins(clip: Clip, rate: int) -> Floats:
    """The waveform as a sound file has it, with a moment of silence at each end."""
    return np.pad(waveform(clip), round(_MARGIN_SECONDS * rate))


def padded_waveforms(records: Records) -> NDArray[np.float32]:
    return records.x[:, _CODE:] / np.float32(FULL_SCALE)


def speaker_code(name: str) -> int:
    """A number for a speaker's name, or 0 for no name."""
    return (
        int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:4]) // 2 | 1
        if name
        else 0
    )


def speakers(records: Records) -> Ints:
    """Each record's `speaker_code`."""
    return np.ascontiguousarray(records.x[:, :_CODE], "<i2").view("<i4")[:, 0].astype(np.int64)
