"""Made-up clips for `ppds check` and `ppds audit`.

Those commands give records straight to a method, so for a schema of pictures these are pictures.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.data.made_up import ALL_RECORDS, AuditFiles
from ppds_bench.kinds.images.made_up import MadeUpImages, enough_records
from ppds_bench.kinds.speech import clips, sound_files, spectrograms, vowels
from ppds_bench.kinds.speech.clips import SpeechSchema, speech

_CLASSES = ("a", "b")
_RATE = clips.LOWEST_RATE
_ODD_RATE, _ODD_SECONDS = 44_100, 3
_MEASURED = 10
"""The exported files from which the audit takes a duration."""


class MadeUpClips(MadeUpImages):
    schema = replace(vowels.declared_schema(), size=120)

    def records(self, schema: Schema, seed: int = 0, count: int | None = None) -> Records:
        if not isinstance(schema, SpeechSchema):
            return super().records(schema, seed, count)
        return vowels.spoken(schema, seed, schema.size if count is None else count)

    def neighbours(self, schema: Schema) -> Records:
        """Silence of class 0, a low tone of class 1, and a high tone of class 0."""
        if not isinstance(schema, SpeechSchema):
            return super().neighbours(schema)
        sounds = (_tone(hertz, schema.rate, schema.seconds) for hertz in (0, 200, 3300))
        return Records(np.stack([clips.as_clip(s, schema) for s in sounds]), np.array([0, 1, 0]))

    def contract_schema(self, full: Schema) -> Schema:
        return spectrograms.picture_schema(replace(self.schema, rate=speech(full).rate))

    def variants(self, schema: Schema) -> dict[str, Schema]:
        widest = replace(self.schema, rate=clips.HIGHEST_RATE)
        return {"highest_rate": spectrograms.picture_schema(widest)}

    def audit_schemas(self, full: Schema) -> list[Schema]:
        return super().audit_schemas(spectrograms.picture_schema(speech(full)))

    def schema_text(self, schema: Schema) -> str:
        if not isinstance(schema, SpeechSchema):
            return super().schema_text(schema)
        return f"made-up clips, {schema.n_classes} classes"

    def summary(self, samples: Records, target: np.ndarray, schema: Schema) -> Floats:
        if isinstance(schema, SpeechSchema):
            samples = spectrograms.pictures(samples, schema)
            target = spectrograms.picture(clips.waveform(target), schema.rate)
        return super().summary(samples, target, schema)

    def audit_files(self) -> AuditFiles:
        return AuditFiles(
            schema=replace(self.schema, classes=_CLASSES),
            source="folder",
            enough=enough_records,
            plain=_plain_folder,
            odd_records={"odd clip": "a", "lone class": "z"},
            statistics=("size", "classes", "rate", "longest", "samples", "duration", "brightness"),
            summary=_summary,
            settings=(*ALL_RECORDS, "data.rate=8000"),
            rare_record="z",
        )


def _tone(hertz: float, rate: int, seconds: float) -> Floats:
    return 0.9 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


def _plain_folder(home: Path, count: int, others: Sequence[str]) -> Path:
    """Write `count` short vowels, and a long whistle at another rate for each class in `others`."""
    random = np.random.default_rng(0)
    files = {
        f"{_CLASSES[index % 2]}/{index}.wav": (vowels.vowel(index % 2, index, random, _RATE), _RATE)
        for index in range(count)
    }
    for index, label in enumerate(others):
        files[f"{label}/other{index}.wav"] = _tone(3300 + index, _ODD_RATE, _ODD_SECONDS), _ODD_RATE
    for name, (sound, rate) in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(sound_files.as_wav(sound, rate))
    return home


def _summary(manifest: Json, out: Path) -> Floats:
    files = sorted(out.glob("samples/*/*.wav"))
    sounds = [sound_files.read(file) for file in files[:_MEASURED]]
    facts = manifest["size"], len(manifest["classes"]), manifest["rate"], manifest["shape"][0]
    duration = np.mean([len(sound.values) / sound.rate for sound in sounds])
    high_bands = np.mean([spectrograms.decibels_of(spectrograms.picture(*s))[-3:] for s in sounds])
    return np.array([*facts, len(files), duration, high_bands], float)
