"""Writes synthetic clips as class folders of WAV files, and previews them."""

from collections.abc import Iterable
from pathlib import Path

from ppds_bench.core import Json, Records, Schema
from ppds_bench.data import examples
from ppds_bench.data.writer import Destination, Writer
from ppds_bench.kinds.images.preview import PICTURE_ROWS, class_columns
from ppds_bench.kinds.images.writer import folder_names
from ppds_bench.kinds.speech import clips, sound_files, spectrograms
from ppds_bench.kinds.speech.clips import Clip, SpeechSchema, speech

_PICTURE, _EXAMPLES = "samples.png", "examples.json"
_HEARD = 10
"""The classes of which the report plays one sample each."""


class SpeechWriter(Writer):
    samples_file = "samples"
    formats = folder_formats = ("wav",)
    previews = {"picture": _PICTURE, "examples": _EXAMPLES}  # noqa: RUF012

    def write(self, batches: Iterable[Records], schema: Schema, out: Destination) -> list[int]:
        folders = [out.path / name for name in folder_names(schema.classes)]
        counts = [0] * schema.n_classes
        for batch in batches:
            for clip, label in zip(batch.x, batch.y, strict=True):
                if not counts[label]:
                    folders[label].mkdir(parents=True)
                (folders[label] / f"{counts[label]:06}.wav").write_bytes(_wav(clip, speech(schema)))
                counts[label] += 1
        return counts

    def writes_folder(self, file_format: str | None, schema: Schema) -> bool:
        return True

    def store(self, batches: Iterable[Records], schema: Schema, folder: Path) -> Json:
        records, own = Records.joined(list(batches)), speech(schema)
        firsts = [
            records[(records.y == k).nonzero()[0][:PICTURE_ROWS]] for k in range(own.n_classes)
        ]
        columns = [list(spectrograms.pictures(first, own).x) for first in firsts]
        class_columns(columns, spectrograms.picture_schema(own).shape).save(folder / _PICTURE)
        heard = [
            (name, first) for name, first in zip(own.classes, firsts, strict=True) if len(first)
        ]
        examples.write(
            (examples.Example(name, sound=_wav(first.x[0], own)) for name, first in heard[:_HEARD]),
            folder / _EXAMPLES,
        )
        return super().store([records], schema, folder)

    def described(self, schema: Schema) -> Json:
        own = speech(schema)
        return {"classes": own.classes, "size": own.size, "rate": own.rate, "seconds": own.seconds}

    def is_valid_schema(self, schema: Schema) -> bool:
        own = speech(schema)
        if len(own.shape) != 1 or not clips.LOWEST_RATE <= own.rate <= clips.HIGHEST_RATE:
            return False
        seconds = round(own.seconds, 3)
        return bool(own.classes) and clips.SHORTEST_SECONDS <= seconds <= clips.LONGEST_SECONDS


def _wav(clip: Clip, schema: SpeechSchema) -> bytes:
    return sound_files.as_wav(clips.with_margins(clip, schema.rate), schema.rate)
