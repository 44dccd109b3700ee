"""Turns each clip alone into a small picture, which the image methods model.

Its rows are mel bands, the lowest at the bottom, below two rows whose brightness is the time that
the picture spans. Its columns are frames. Every constant here is public.

A clip's channels are averaged. It is resampled, cut to `data.seconds`, trimmed of silence and
scaled to a fixed peak. Its power is then summed in mel bands, 22 at 8,000 Hz and 29 at 16,000 Hz,
each wide enough to hide the pitch. It is centred on its loud part, and stretched to 24 frames by
how long that part lasts. Most of its spectral slope is removed, and 45 decibels around its own mean
level become black to white. No rate, level or duration is taken from another clip.
"""

import math
from dataclasses import replace

import numpy as np

from ppds_bench.core import Records, Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.speech import frames
from ppds_bench.kinds.speech.clips import SpeechSchema, waveform

FRAMES = 24
DURATION_ROWS = 2
DECIBELS = 45.0
"""From black to white."""
_HEADROOM = 20.0
"""White lies so many decibels above the picture's mean amplitude."""
_MELS_PER_BAND = 93.0
_NARROWEST_HERTZ = 130.0
"""A band this wide holds several harmonics, so the picture shows the word and not the pitch."""
_EMPHASIS_HERTZ = 250.0
_TILT_REMOVED, _TILT_BELOW_HERTZ = 0.7, 3700.0
_BACKGROUND = 0.03
"""A frame does not count as sound below this share of the loudest frame's amplitude."""
_LEAST_SPAN, _DEVIATIONS = 0.27, 3.5
"""The picture spans so many seconds, plus so many deviations of the sound's spread in time."""
_SPANS = (0.2, 12.0)
"""The seconds that black and white stand for in the duration rows."""


def bands(rate: int) -> tuple[Floats, Floats]:
    """Each band's centre in hertz, and its weights over the frequencies."""
    count = round(float(frames.mel(rate / 2) - frames.mel(frames.LOWEST_HERTZ)) / _MELS_PER_BAND)
    return frames.mel_bands(rate, count, _NARROWEST_HERTZ)


def emphasis(rate: int) -> Floats:
    """The factor on each frequency's power that offsets the natural fall of a voice's spectrum."""
    return 1 + (frames.frequencies(rate) / _EMPHASIS_HERTZ) ** 2


def picture_schema(schema: SpeechSchema) -> Schema:
    rows = DURATION_ROWS + len(bands(schema.rate)[0])
    return Schema((1, rows, FRAMES), schema.classes, schema.size)


def pictures(records: Records, schema: SpeechSchema) -> Records:
    """The same records as pictures. A speaker's code is not among what they show."""
    x = np.empty((len(records), *picture_schema(schema).shape), np.float32)
    for place, clip in enumerate(records.x):
        x[place, 0] = picture(waveform(clip), schema.rate)
    return replace(records, x=x)


def picture(sound: Floats, rate: int) -> Floats:
    """The picture of one sound. That of silence is black."""
    centres, weights = bands(rate)
    if not sound.any():
        return np.zeros((DURATION_ROWS + len(centres), FRAMES))
    power = np.abs(frames.spectra(sound, rate)) ** 2
    middle, span = _extent(np.sqrt(power.sum(1)))
    banded = (power * emphasis(rate)) @ weights.T
    levelled = _without_tilt(_stretched(banded, middle, span).T + 1e-12, centres)
    white = np.sqrt(levelled).mean() ** 2 * 10 ** (_HEADROOM / 10)
    levels = 1 + 10 * np.log10(levelled / white + 10 ** (-DECIBELS / 10)) / DECIBELS
    duration = math.log(span * frames.HOP_SECONDS / _SPANS[0], _SPANS[1] / _SPANS[0])
    return np.vstack([np.full((DURATION_ROWS, FRAMES), duration), levels[::-1]]).clip(0, 1)


def seconds_of(picture: Floats) -> float:
    """The time that a picture spans."""
    return float(_SPANS[0] * (_SPANS[1] / _SPANS[0]) ** np.median(picture[:DURATION_ROWS]))


def decibels_of(picture: Floats) -> Floats:
    """Each band's level below white in each frame, the lowest band first."""
    return (picture[DURATION_ROWS:][::-1] - 1) * DECIBELS


def _extent(amplitudes: Floats) -> tuple[float, float]:
    """The middle of the sound and the span to show around it, in frames.

    Moments line up two clips of one word better than their ends do, which noise moves.
    """
    weights = np.maximum(amplitudes - _BACKGROUND * amplitudes.max(), 0)
    places = np.arange(len(weights))
    middle = np.average(places, weights=weights)
    deviation = math.sqrt(np.average((places - middle) ** 2, weights=weights))
    return float(middle), _LEAST_SPAN / frames.HOP_SECONDS + _DEVIATIONS * deviation


def _stretched(power: Floats, middle: float, span: float) -> Floats:
    """`FRAMES` means of these frames, evenly spread over the span. Beyond the sound is silence."""
    centres = middle + ((np.arange(FRAMES) + 0.5) / FRAMES - 0.5) * span
    reach = 0.75 * span / FRAMES
    weights = np.maximum(1 - np.abs(np.arange(len(power)) - centres[:, None]) / reach, 0)
    return weights @ power / np.maximum(weights.sum(1, keepdims=True), 0.9 * reach)


def _without_tilt(power: Floats, centres: Floats) -> Floats:
    """The bands with most of their mean slope removed, which tells of the microphone."""
    places, fitted = np.arange(len(centres)), centres < _TILT_BELOW_HERTZ
    slope = np.polyfit(places[fitted], np.log(power[fitted].mean(1)), 1)[0]
    return power * np.exp(-_TILT_REMOVED * slope * np.minimum(places, fitted.sum()))[:, None]
