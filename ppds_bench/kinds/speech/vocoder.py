"""Turns a picture into sound, by filtering a buzz and a hiss with its spectral envelope.

A picture has no harmonics, so its phases cannot be recovered, and a search for them gives a
whisper. The pitch here is public, and no real speaker's.
"""

import functools

import numpy as np
from scipy import ndimage, special

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.speech import frames, spectrograms
from ppds_bench.kinds.speech.clips import SpeechSchema, as_clip

_PITCH_HERTZ = (105.0, 135.0)
_PITCH_FALL = (1.12, 0.85)
"""Factors on the pitch at the start and at the end, as in a statement."""
_CONTRAST, _CONTRAST_BANDS = 0.4, 2.5
"""A formant's height above the smoothed envelope grows by this share, since averages blunt it."""
_LOW_HERTZ, _HIGH_HERTZ = 900.0, (2200.0, 4000.0)
_VOICED_TILT, _VOICED_LEVEL, _SOFTNESS = -6.0, -20.0, 2.5
"""In decibels. A frame is voiced if its low bands are above its high ones by the first, and above
those of the loudest frame by the second."""
_BREATH_HERTZ = 2500.0
"""Above this, even a voiced frame is mostly hiss."""
_FADE_SECONDS = 0.01


def clips(pictures: Records, schema: SpeechSchema, random: np.random.Generator) -> Records:
    x = np.empty((len(pictures), *schema.shape), np.int16)
    for place, picture in enumerate(pictures.x):
        x[place] = as_clip(sound(picture[0].astype(np.float64), schema, random), schema)
    return Records(x, pictures.labels)


def sound(picture: Floats, schema: SpeechSchema, random: np.random.Generator) -> Floats:
    """The sound of one picture. That of a black one is silence."""
    picture, rate = picture.clip(0, 1), schema.rate
    if not picture[spectrograms.DURATION_ROWS :].any():
        return np.zeros(0)
    hop = frames.hop_of(rate)
    hops = round(min(spectrograms.seconds_of(picture), schema.seconds) * rate / hop)
    levels = _in_frames(_sharpened(spectrograms.decibels_of(picture)), hops + 1)
    voiced = _voicing(levels, rate)[:, None] / (1 + (frames.frequencies(rate) / _BREATH_HERTZ) ** 4)
    buzz = frames.spectra(_buzz(hops * hop, random.uniform(*_PITCH_HERTZ), rate), rate)
    hiss = frames.spectra(random.standard_normal(hops * hop), rate)
    source = np.sqrt(voiced) * buzz + np.sqrt(1 - voiced) * hiss
    filtered = frames.sound_of(source * _filters(levels, rate), rate)
    fade = np.minimum(np.arange(len(filtered)) / (_FADE_SECONDS * rate), 1)
    return filtered * fade * fade[::-1]


def _sharpened(levels: Floats) -> Floats:
    smooth = ndimage.gaussian_filter1d(levels, _CONTRAST_BANDS, axis=0, mode="nearest")
    return levels + _CONTRAST * (levels - smooth)


def _in_frames(levels: Floats, count: int) -> Floats:
    """The levels at `count` even times, with a row for each time."""
    columns = np.arange(spectrograms.FRAMES)
    times = np.linspace(-0.5, len(columns) - 0.5, count)
    return np.stack([np.interp(times, columns, band) for band in levels], axis=1)


def _voicing(levels: Floats, rate: int) -> Floats:
    """How much of each frame is buzz, from 0 to 1."""
    centres, power = spectrograms.bands(rate)[0], 10 ** (levels / 10)
    is_high = (_HIGH_HERTZ[0] < centres) & (centres < _HIGH_HERTZ[1])
    low, high = (10 * np.log10(power[:, b].mean(1)) for b in (centres < _LOW_HERTZ, is_high))
    by_tilt = special.expit((low - high - _VOICED_TILT) / _SOFTNESS)
    return by_tilt * special.expit((low - low.max() - _VOICED_LEVEL) / _SOFTNESS)


def _buzz(length: int, pitch: float, rate: int) -> Floats:
    """A train of pulses with a power of one: equal harmonics of a falling pitch."""
    phases = 2 * np.pi / rate * np.cumsum(pitch * np.linspace(*_PITCH_FALL, length))
    harmonics = int(rate / 2 / (pitch * _PITCH_FALL[0]))
    pulses = special.diric(phases, 2 * harmonics + 1)
    return (pulses - pulses.mean()) / pulses.std()


@functools.cache
def _interpolation(rate: int) -> Floats:
    """The matrix that spreads the bands' levels over the frequencies."""
    wanted, known = frames.mel(frames.frequencies(rate)), frames.mel(spectrograms.bands(rate)[0])
    return np.stack([np.interp(wanted, known, band) for band in np.eye(len(known))])


def _filters(levels: Floats, rate: int) -> frames.Spectra:
    """Each frame's envelope with minimum phase, so that it rings after a pulse as a throat does."""
    rumble = np.clip(frames.frequencies(rate) / frames.LOWEST_HERTZ, 0.1, 1) ** 2
    gains = levels @ _interpolation(rate) * (np.log(10) / 20)
    cepstra = np.fft.irfft(gains + np.log(rumble / np.sqrt(spectrograms.emphasis(rate))))
    half = cepstra.shape[1] // 2
    cepstra[:, 1:half] *= 2
    cepstra[:, half + 1 :] = 0
    return np.exp(np.fft.rfft(cepstra))
