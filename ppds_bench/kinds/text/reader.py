"""Reads a user's table of texts, and drafts and learns its facts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.escape import csv_text
from ppds_bench.core.facts import Origin
from ppds_bench.core.sources import DataObject, Source
from ppds_bench.data import personal
from ppds_bench.data.reader import ExternalSamples, FactInputs, Reader
from ppds_bench.data.schema_file import Draft
from ppds_bench.data.user_data import UserData, rounded
from ppds_bench.kinds.images import class_learning
from ppds_bench.kinds.images.class_counts import ClassCounts, exact_classes, exact_size
from ppds_bench.kinds.tables.reader import TableReader
from ppds_bench.kinds.text.facts import TextFacts, TextFields, TextOptions
from ppds_bench.kinds.text.schema import MOST_BYTES, TextSchema, decoded, encoded, text_schema
from ppds_bench.kinds.text.units import TextUnits, read_table
from ppds_bench.privacy.fact_queries import RARE, FactNoise, Queries

UserTexts = UserData[TextUnits]
TextInputs = FactInputs[TextOptions, TextFacts]
_REMARKS = {
    "text": "the column of the texts",
    "target": "the column of their labels",
    "unit": "the column that names each text's author, or record if each text is another person's",
    "size": "about how many texts there are, or people if they are the unit",
    "classes": "texts of any other class are left out",
}
_FEWEST_COPIED_WORDS = 12
"""A generator may well write a shorter text that it has never seen."""


class TextReader(Reader[TextOptions, TextFacts]):
    options_type = TextOptions
    facts_type = TextFacts
    schema_fields = TextFields
    unit_help = "COLUMN, the column that names each text's author"

    def accepts(self, source: DataObject) -> bool:
        return TableReader().accepts(source)

    def read(self, path: Source, options: TextOptions) -> TextUnits:
        if options.classes and not options.target:
            raise UsageError("data.classes needs data.target, the column of the labels.")
        return TextUnits(read_table(path, options), options)

    def built_in(self, name: str, fields: Json, options: TextOptions) -> tuple[Schema, TextOptions]:
        if replace(options, judge=None) != TextOptions():
            raise UsageError("data.* and --schema are for your own data. Name them with --train.")
        return TextSchema.of(fields["classes"], fields["size"], *fields["columns"]), options

    def exact_facts(
        self, data: UserTexts, options: TextOptions, private: bool, report: Callable[[str], None]
    ) -> TextFacts:
        assert options.text
        classes = exact_classes(data, options, private, report, "texts") if options.target else ()
        size = exact_size(data, options, classes, report, "texts")
        origins: dict[str, Origin] = {
            "classes": "read" if options.target and not options.classes else "declared",
            "size": "declared" if options.count else "read",
        }
        schema = TextSchema.of(classes, size, options.text, options.target)
        return TextFacts(**vars(schema), origins=tuple(origins.items()))

    def learn_facts(self, learning: TextInputs, queries: Queries) -> tuple[TextFacts, str | None]:
        if not learning.options.target:
            return super().learn_facts(learning, queries)
        facts = class_learning.with_classes(learning, queries)
        return facts, class_learning.problem_of(facts)

    def size_deviation(self, seen: TextFacts, noise: FactNoise) -> float:
        if not seen.target:
            return super().size_deviation(seen, noise)
        return class_learning.size_deviation(seen, noise)

    def noise_warnings(
        self, learning: TextInputs, seen: TextFacts, likely: TextFacts, noise: FactNoise
    ) -> list[str]:
        if not seen.target:
            return super().noise_warnings(learning, seen, likely, noise)
        lost = class_learning.likely_losses(learning, seen, noise)
        return class_learning.loss_warnings(lost, noise)

    def notes(self, data: UserTexts, facts: TextFacts) -> list[str]:
        part = data.train
        rows = part.among(part.rows, facts.classes)
        people = f" of {ClassCounts(part, rows).units:,} people" if part.has_people else ""
        classes = f" in {len(facts.classes)} classes" if facts.classes else ""
        counts = {
            "Empty": part.texts_of(rows).count(""),
            f"Cut to {MOST_BYTES:,} bytes": part.too_long(rows),
            "Left out, having no label": part.unlabelled,
            "Left out, being of other classes": len(part.rows) - len(rows),
            "Left out, past a person's 1,000th": part.row_count - len(part.rows),
            "Other columns, which are not released": len(part.column_names)
            - len(part.text.columns),
        }
        return [
            f"Read {len(rows):,} texts{people}{classes}.",
            *part.text.notes,
            *(f"{text}: {count:,}." for text, count in counts.items() if count),
        ]

    def draft(self, data: UserTexts, options: TextOptions, facts: TextFacts) -> Draft:
        part, classes = data.train, options.classes
        if options.target and not classes:
            held = ClassCounts(part, part.rows).holders()
            frequent = tuple(name for name in facts.classes if held.get(name, 0) >= RARE)
            classes = frequent if frequent and not personal.looks_personal(frequent) else None
        units = ClassCounts(part, part.among(part.rows, classes)).units
        drafted = {
            "text": options.text,
            "target": options.target,
            "unit": options.unit,
            "size": options.count or rounded(units),
            "classes": classes,
        }
        typed = {"text", "target", *(["classes"] if options.classes else [])}
        return Draft(drafted, _REMARKS, typed, self.notes(data, facts))

    def as_settings(self, schema: Schema, has_train: bool) -> Json:
        own = text_schema(schema)
        return {"text": own.text, "target": own.target, "classes": own.classes or None}

    def read_samples(
        self, samples: ExternalSamples, schema: Schema, options: TextOptions, from_user: bool
    ) -> tuple[Schema, Records, list[str]]:
        """The file has the real columns' names. An apostrophe that guards a formula is dropped."""
        own, path = text_schema(schema), samples.path()
        columns = TextOptions(text=own.text, target=own.target)
        table = read_table(path, columns)
        table = replace(table, columns={_unguarded(n): c for n, c in table.columns.items()})
        part = TextUnits(table, columns)
        rows = np.arange(part.row_count)
        x, labels = encoded([*map(_unguarded, part.texts_of(rows))]), None
        if own.classes:
            names = [name if name in own.classes else _unguarded(name) for name in part.names]
            if unknown := sorted(set(names) - set(own.classes)):
                raise UsageError(
                    f"{path} has the label {unknown[0]!r}, which is no class of the dataset. "
                    f"Use its names, such as {own.classes[0]!r}."
                )
            labels = np.array([*map(own.classes.index, names)], np.int64)[part.labels]
        notes = [f"{len(x):,} texts"]
        if part.unlabelled:
            notes.append(f"without {part.unlabelled:,} that have no label")
        return own, Records(x, labels), notes

    def copies(self, samples: Records, train: Records, test: Records) -> int:
        """Only long texts count, and none that the training set has too."""
        shared = set(decoded(samples.x)) & set(decoded(test.x))
        if train is not test:
            shared -= set(decoded(train.x))
        return sum(len(text.split()) >= _FEWEST_COPIED_WORDS for text in shared)


def _unguarded(text: str) -> str:
    return text[1:] if text and csv_text(text[1:]) == text else text
