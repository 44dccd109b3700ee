"""Made-up vowels by made-up speakers, which need no download."""

from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from ppds_bench.core import Records, registry
from ppds_bench.core.arrays import Floats
from ppds_bench.data.datasets import Part
from ppds_bench.kinds.speech import clips
from ppds_bench.kinds.speech.clips import SpeechSchema

FORMANTS = ((730.0, 1090.0, 2440.0), (270.0, 2290.0, 3010.0), (300.0, 870.0, 2240.0))
"""Of ah, ee and oo, in hertz (Peterson and Barney, 1952)."""
_BANDWIDTH_HERTZ, _SPEAKERS = 90.0, 12


def vowel(
    label: int, speaker: int, random: np.random.Generator, rate: int, seconds: float = 0.25
) -> Floats:
    """One utterance. A speaker has a pitch, a length of throat and a resonance of their own."""
    pitch, scale, own = np.random.default_rng([speaker, 7]).uniform(
        [90, 0.9, 1300], [230, 1.1, 3700]
    )
    length = round(rate * seconds * random.uniform(0.6, 1))
    cycles = np.arange(length) * pitch * random.uniform(0.98, 1.02) / rate
    sound = np.diff(np.floor(cycles), prepend=-1) + 0.01 * random.standard_normal(length)
    formants = np.array(FORMANTS[label % len(FORMANTS)]) * scale * random.uniform(0.96, 1.04, 3)
    radius = np.exp(-np.pi * _BANDWIDTH_HERTZ / rate)
    for hertz in (*formants, own):
        sound = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hertz / rate), radius**2], sound)
    sound = (sound - sound.mean()) * np.hanning(length) ** 0.5
    return 0.5 * sound / np.abs(sound).max()


def spoken(schema: SpeechSchema, seed: int, count: int) -> Records:
    random = np.random.default_rng(seed)
    y, speakers = (
        random.integers(schema.n_classes, size=count),
        random.integers(_SPEAKERS, size=count),
    )
    x = [
        clips.as_clip(vowel(label, speaker, random, schema.rate), schema, f"speaker {speaker}")
        for label, speaker in zip(y, speakers, strict=True)
    ]
    return Records(np.stack(x), y)


def declared_schema() -> SpeechSchema:
    fields = registry.built_in("dataset")["vowels"].fields
    return clips.schema_of(
        fields["rate"], fields["seconds"], tuple(fields["classes"]), fields["size"]
    )


def vowels(data_dir: Path | None, part: Part) -> Records:
    schema = declared_schema()
    return spoken(schema, int(part == "test"), schema.size // (1 if part == "train" else 2))
