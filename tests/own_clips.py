"""Sound files as a user would have them."""

import numpy as np
import soundfile

from ppds_bench.kinds.speech.vowels import vowel

CLASSES = ("ah", "ee", "oo")


def saved(path, sound, rate=8000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sound, rate, **options)
    return path


def spoken(folder, speakers, each=1, seed=0):
    """Write CLASS/SPEAKER/N.wav, with so many clips of each class for each speaker."""
    random = np.random.default_rng(seed)
    for speaker in speakers:
        for label, name in enumerate(CLASSES):
            for index in range(each):
                path = folder / name / f"person{speaker}" / f"{index}.wav"
                saved(path, vowel(label, speaker, random, 8000))
    return folder


def tone(hertz, rate=8000, seconds=0.3):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


def strongest_hertz(sound, rate):
    return np.abs(np.fft.rfft(sound, 4 * rate)).argmax() / 4
