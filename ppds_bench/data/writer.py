"""How a kind of data writes samples: to the store, to an export, and to a recipient's file."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.data.reader import ExternalSamples

ARRAYS = "samples.npz"


class Destination(NamedTuple):
    """A new file or folder for samples."""

    path: Path
    format: str | None = None
    """That of --format, or else the ending of the file's final name, without its dot."""
    labels: Sequence[int] = ()
    """The number that stands for each class."""


class Writer:
    """Writes samples to files. A kind defines `samples_file` and `write`."""

    samples_file = ARRAYS
    """Its name in an export."""
    formats: tuple[str, ...] = ()
    """The choices of --format."""
    folder_formats: tuple[str, ...] = ()
    """Those of them that write a folder. Its files end in the format's name."""
    suffixes: tuple[str, ...] = ()
    """The endings that a file of samples may have, if the ending decides its format."""
    previews: Mapping[str, str] = {}
    """The files that `store` writes for people to look at, by their names in a run's `files`."""

    def write(self, batches: Iterable[Records], schema: Schema, out: Destination) -> list[int]:
        """Write samples as the kind's reader takes them, and return how many each class has."""
        raise NotImplementedError

    def samples_name(self, schema: Schema) -> str:
        """`samples_file`, unless the schema decides it."""
        return self.samples_file

    def format_of(self, out: Path, file_format: str | None, schema: Schema) -> str | None:
        """The format for this --out and --format, or a `UsageError` if they do not suit."""
        if not self.suffixes:
            return file_format
        if out.suffix.lower() not in self.suffixes:
            *others, last = self.suffixes
            endings = f"{', '.join(others)} or {last}" if others else last
            raise UsageError(f"End --out {out.name} in {endings}.")
        if file_format and out.suffix.lower() != f".{file_format}":
            raise UsageError(f"--format {file_format} does not suit {out.name}. Drop it.")
        return out.suffix.lower().removeprefix(".")

    def writes_folder(self, file_format: str | None, schema: Schema) -> bool:
        return file_format in self.folder_formats

    def most_samples(self, schema: Schema, file_format: str | None) -> int:
        """The most that `write` can put into one file of this format."""
        return schema.most_samples

    def store(self, batches: Iterable[Records], schema: Schema, folder: Path) -> Json:
        """Write samples.npz and the previews, and return the fields of the samples' record."""
        records = Records.joined(list(batches))
        np.savez(folder / ARRAYS, x=records.x, y=records.y)
        counts = np.bincount(records.y, minlength=schema.n_classes).tolist()
        return {"digest": records.samples_digest(), "class_counts": counts, "warnings": []}

    def export(
        self, records: Records, schema: Schema, folder: Path, file_format: str | None
    ) -> dict[str, str]:
        """Write an export's samples, and return the name of each file by what it holds."""
        path = folder / self.samples_file
        out = Destination(path, file_format or path.suffix[1:], labels_of(schema.classes))
        self.write([records], schema, out)
        return {"samples": self.samples_file}

    def manifest(self, fitted: Mapping[str, Any]) -> Json:
        """The kind's fields of export.json, from the fit's record. They must all be public."""
        return {}

    def described(self, schema: Schema) -> Json:
        """What an outside program is told of the records that `write` gives it."""
        return schema.as_json()

    def is_valid_schema(self, schema: Schema) -> bool:
        """Whether a schema that an export states could be a real one. Anyone may have edited it."""
        return True

    def exported_samples(
        self, verified: Callable[[str], Path], export: Path, schema: Schema, labels: Sequence[int]
    ) -> ExternalSamples:
        """An export's samples. `verified` gives the path of a file whose checksum is right."""
        return ExternalSamples(verified(self.samples_name(schema)))

    def check_format(self, file_format: str | None, noun: str) -> None:
        if file_format and file_format not in self.formats:
            remedy = f"Choose from: {', '.join(self.formats)}." if self.formats else "Drop it."
            raise UsageError(f"--format {file_format} does not apply to {noun}. {remedy}")


def labels_of(classes: Sequence[str]) -> list[int]:
    """Each class's label in an export: its name if all are whole numbers, or else its index."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes)
    return [int(name) if whole else place for place, name in enumerate(classes)]
