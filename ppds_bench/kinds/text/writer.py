"""Writes synthetic texts and their labels as CSV, in which no spreadsheet runs a text."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema
from ppds_bench.data import examples
from ppds_bench.data.writer import Destination, Writer
from ppds_bench.evaluation.subsets import subset
from ppds_bench.kinds.tables.files.writing import guarded
from ppds_bench.kinds.text.schema import TextSchema, decoded, text_schema

CSV, EXAMPLES = "samples.csv", "examples.json"
_SHOWN = 20


class TextWriter(Writer):
    samples_file = CSV
    suffixes = (".csv",)
    previews = {"examples": EXAMPLES}  # noqa: RUF012

    def write(self, batches: Iterable[Records], schema: Schema, out: Destination) -> list[int]:
        own, counts = text_schema(schema), np.zeros(schema.n_classes or 1, np.int64)
        # With the mark at its start, Excel reads the file as UTF-8.
        with out.path.open("w", encoding="utf-8-sig", newline="") as file:
            rows = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
            rows.writerow(guarded(name) for name in (own.text, own.target) if name)
            for batch in batches:
                counts += np.bincount(batch.y, minlength=len(counts))
                columns = [decoded(batch.x)]
                if own.classes:
                    columns.append([own.classes[label] for label in batch.y])
                rows.writerows(map(guarded, row) for row in zip(*columns, strict=True))
        return list(map(int, counts))

    def store(self, batches: Iterable[Records], schema: Schema, folder: Path) -> Json:
        records = Records.joined(list(batches))
        shown, names = records[subset(len(records), _SHOWN)], schema.classes or ("",)
        pairs = zip(shown.y, decoded(shown.x), strict=True)
        examples.write((examples.Example(names[y], text) for y, text in pairs), folder / EXAMPLES)
        return super().store([records], schema, folder)

    def is_valid_schema(self, schema: Schema) -> bool:
        own = text_schema(schema)
        has_labels = bool(own.target) == bool(own.classes)
        expected = TextSchema.of(own.classes, own.size, own.text, own.target)
        return has_labels and own.text not in ("", own.target) and own == expected
