"""Short-time spectra of a sound, and mel bands over them."""

import functools

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core.arrays import Floats

Spectra = NDArray[np.complex128]
"""A row for each frame, and a column for each frequency."""
HOP_SECONDS = 0.008
LOWEST_HERTZ = 60.0
_OVERLAP = 4


def hop_of(rate: int) -> int:
    return round(HOP_SECONDS * rate)


def frequencies(rate: int) -> Floats:
    return np.fft.rfftfreq(_OVERLAP * hop_of(rate), 1 / rate).astype(np.float64)


@functools.cache
def _window(size: int) -> Floats:
    return np.hanning(size + 1)[:-1]


def spectra(sound: Floats, rate: int) -> Spectra:
    """Those of frames that are centred on every hop, from the sound's start to its end."""
    hop = hop_of(rate)
    size = _OVERLAP * hop
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, size // 2), size)[::hop]
    return np.fft.rfft(frames * _window(size))


def sound_of(frames: Spectra, rate: int) -> Floats:
    """The inverse of `spectra`, by overlapping and adding."""
    hop, count = hop_of(rate), len(frames)
    window = _window(_OVERLAP * hop)
    parts = (np.fft.irfft(frames) * window).reshape(count, _OVERLAP, hop)
    sound = np.zeros((count + _OVERLAP - 1, hop))
    for place in range(_OVERLAP):
        sound[place : place + count] += parts[:, place]
    start = _OVERLAP // 2
    return sound[start : start + count - 1].ravel() * (hop / np.sum(window**2))


def mel(hertz: Floats | float) -> Floats:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


@functools.cache
def mel_bands(rate: int, count: int, narrowest: float) -> tuple[Floats, Floats]:
    """Each band's centre in hertz, and its triangular weights over the frequencies.

    A band reaches at least `narrowest` hertz to each side.
    """
    edges = 700 * np.expm1(np.linspace(mel(LOWEST_HERTZ), mel(rate / 2), count + 2) / 1127)
    centres, reach = edges[1:-1], np.maximum((edges[2:] - edges[:-2]) / 2, narrowest)
    weights = np.maximum(1 - np.abs(frequencies(rate) - centres[:, None]) / reach[:, None], 0)
    return centres, weights / weights.sum(1, keepdims=True)
