"""Embeds a clip's voice: its timbre and pitch, scaled by how little one speaker's clips vary."""

from dataclasses import dataclass

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.speech import frames
from ppds_bench.kinds.speech.clips import waveform

_BANDS, _NARROWEST_HERTZ, _CEPSTRA = 40, 50.0, 24
_COSINES = np.cos(np.pi / _BANDS * np.outer(np.arange(_BANDS) + 0.5, np.arange(1, _CEPSTRA + 1)))
_LOUD, _FLOOR = 10 ** (-25 / 10), 10 ** (-80 / 10)
"""As shares of the greatest power."""
_PITCH_HERTZ = (70, 350)
_FEWEST = 10


def features(records: Records, rate: int) -> Floats:
    """For each clip, the means and deviations of its loud frames' cepstra, and its log pitch."""
    found = np.zeros((len(records), 2 * _CEPSTRA + 1))
    weights = frames.mel_bands(rate, _BANDS, _NARROWEST_HERTZ)[1]
    lags = np.arange(rate // _PITCH_HERTZ[1], rate // _PITCH_HERTZ[0])
    for place, sound in enumerate(map(waveform, records.x)):
        if len(sound):
            power = np.abs(frames.spectra(sound, rate)) ** 2
            loud = power[power.sum(1) >= _LOUD * power.sum(1).max()]
            cepstra = np.log(loud @ weights.T + _FLOOR * loud.max()) @ _COSINES
            periods = lags[np.fft.irfft(np.sqrt(loud))[:, lags].argmax(1)]
            found[place] = *cepstra.mean(0), *cepstra.std(0), np.log(rate / np.median(periods))
    return found


@dataclass(frozen=True)
class Embedding:
    """Within-speaker covariance normalisation (Hatch et al., 2006)."""

    centre: Floats
    matrix: Floats

    @classmethod
    def fitted(cls, known: Floats, speakers: Ints) -> "Embedding":
        """Without speakers that have several clips, it only standardises each feature."""
        from sklearn.covariance import ledoit_wolf

        if len(known) < _FEWEST:
            raise Undefined("Too few real clips are held out.")
        scales = 1 / (known.std(0) + 1e-6)
        groups = [known[speakers == code] for code in np.unique(speakers[speakers != 0])]
        offsets = [(group - group.mean(0)) * scales for group in groups if len(group) > 1]
        if sum(map(len, offsets)) < _FEWEST:
            return cls(known.mean(0), np.diag(scales))
        variances, axes = np.linalg.eigh(ledoit_wolf(np.vstack(offsets), assume_centered=True)[0])
        return cls(known.mean(0), scales[:, None] * axes / np.sqrt(variances.clip(0) + 1e-6))

    def __call__(self, found: Floats) -> Floats:
        return unit_length((found - self.centre) @ self.matrix)


def unit_length(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)


def sums_by(groups: Ints, voices: Floats) -> tuple[Ints, Floats, Ints]:
    """Each group's name, the sum of its voices, and their number."""
    names, places, counts = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(names), voices.shape[1]))
    np.add.at(sums, places, voices)
    return names, sums, counts
