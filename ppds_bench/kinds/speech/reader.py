"""Reads a user's sound files, and drafts and learns their facts."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.facts import Origin
from ppds_bench.data import personal
from ppds_bench.data.reader import ExternalSamples, FactInputs, Reader
from ppds_bench.data.schema_file import Draft
from ppds_bench.data.user_data import DATASETS_KEPT, UserData, name_of, rounded
from ppds_bench.kinds.images import class_learning
from ppds_bench.kinds.images.class_counts import ClassCounts, exact_classes, exact_size
from ppds_bench.kinds.speech import clips, listing
from ppds_bench.kinds.speech.facts import SpeechFacts, SpeechFields, SpeechOptions
from ppds_bench.kinds.speech.units import ClipUnits
from ppds_bench.privacy.fact_queries import RARE, FactNoise, Queries

UserClips = UserData[ClipUnits]
SpeechInputs = FactInputs[SpeechOptions, SpeechFacts]
_REMARKS = {
    "unit": "what names each clip's speaker, or record if each clip is another person",
    "size": "about how many clips there are, or speakers if they are the unit",
    "classes": "clips of any other class are left out",
    "rate": "in hertz; every clip is resampled to it",
    "seconds": "a longer clip is cut to its loudest stretch of this length",
}


class SpeechReader(Reader[SpeechOptions, SpeechFacts]):
    options_type = SpeechOptions
    facts_type = SpeechFacts
    schema_fields = SpeechFields
    unit_help = "folder, prefix or COLUMN, whichever names each clip's speaker"

    def owns(self, path: Path) -> bool:
        return listing.is_sound_folder(path)

    def resembles(self, path: Path, unit: str | None) -> bool:
        return listing.is_sound_list(path)

    def load(
        self, train: Path, test: Path | None, options: SpeechOptions, *, private: bool
    ) -> UserClips:
        if test and test.exists() and train.exists() and test.samefile(train):
            raise UsageError("--train and --test name the same clips. Give other clips to test on.")
        schema = clips.schema_of(options.rate, options.seconds, (), 0)
        listings = tuple(listing.of(path, options) for path in (train, test) if path)
        return _loaded(
            name_of(train), listings, schema, bool(options.unit), private, _stamp(listings)
        )

    def built_in(
        self, name: str, fields: Json, options: SpeechOptions
    ) -> tuple[Schema, SpeechOptions]:
        if options != SpeechOptions(recogniser=options.recogniser):
            raise UsageError("data.* and --schema are for your own data. Name them with --train.")
        rate, seconds = fields["rate"], fields["seconds"]
        schema = clips.schema_of(rate, seconds, tuple(fields["classes"]), fields["size"])
        return schema, replace(options, rate=rate, seconds=seconds)

    def exact_facts(
        self, data: UserClips, options: SpeechOptions, private: bool, report: Callable[[str], None]
    ) -> SpeechFacts:
        classes = exact_classes(data, options, private, report, "clips")
        size = exact_size(data, options, classes, report, "clips")
        origins: dict[str, Origin] = {
            "classes": "declared" if options.classes else "read",
            "size": "declared" if options.count else "read",
        }
        schema = clips.schema_of(options.rate, options.seconds, classes, size)
        return SpeechFacts(**vars(schema), origins=tuple(origins.items()))

    def learn_facts(
        self, learning: SpeechInputs, queries: Queries
    ) -> tuple[SpeechFacts, str | None]:
        facts = class_learning.with_classes(learning, queries)
        return facts, class_learning.problem_of(facts)

    def size_deviation(self, seen: SpeechFacts, noise: FactNoise) -> float:
        return class_learning.size_deviation(seen, noise)

    def noise_warnings(
        self, learning: SpeechInputs, seen: SpeechFacts, likely: SpeechFacts, noise: FactNoise
    ) -> list[str]:
        lost = class_learning.likely_losses(learning, seen, noise)
        return class_learning.loss_warnings(lost, noise)

    def notes(self, data: UserClips, facts: SpeechFacts) -> list[str]:
        part, seconds = data.train, facts.schema.seconds
        rows = part.among(part.rows, facts.classes)
        people = f" of {ClassCounts(part, rows).units:,} speakers" if part.has_people else ""
        skipped = ", ".join(repr(file.name) for file in part.skipped[:3])
        counts = {
            f"Longer than data.seconds={seconds:g}, and cut to their loudest stretch": part.longer,
            "Silent": part.silent,
            "Left out as exact copies": part.copies,
            "Left out, past a speaker's 1,000th": len(part.clips) - part.copies - len(part.rows),
            "Left out, being of other classes": len(part.rows) - len(rows),
            f"Skipped as not sound, such as {skipped}": len(part.skipped),
        }
        return [
            f"Read {len(rows):,} clips{people} in {len(facts.classes)} classes, "
            f"at {facts.rate:,} Hz (data.rate).",
            *(f"{text}: {count:,}." for text, count in counts.items() if count),
        ]

    def draft(self, data: UserClips, options: SpeechOptions, facts: SpeechFacts) -> Draft:
        part = data.train
        held = ClassCounts(part, part.rows).holders()
        classes = options.classes or tuple(c for c in facts.classes if held.get(c, 0) >= RARE)
        names_people = not options.classes and personal.looks_personal(classes)
        units = ClassCounts(part, part.among(part.rows, classes)).units
        drafted = {
            "unit": options.unit,
            "size": options.count or rounded(units),
            "classes": None if names_people or not classes else classes,
            "rate": options.rate,
            "seconds": options.seconds,
        }
        typed = {"rate", "seconds", *(["classes"] if options.classes else [])}
        return Draft(drafted, _REMARKS, typed, self.notes(data, facts))

    def as_settings(self, schema: Schema, has_train: bool) -> Json:
        own = clips.speech(schema)
        settings: Json = {"rate": own.rate, "seconds": max(own.seconds, clips.SHORTEST_SECONDS)}
        return settings if has_train else settings | {"classes": own.classes}

    def read_samples(
        self, samples: ExternalSamples, schema: Schema, options: SpeechOptions, from_user: bool
    ) -> tuple[Schema, Records, list[str]]:
        """Their speakers are named as the real ones are, if they can be."""
        from ppds_bench.kinds.images.writer import folder_names

        own, path = clips.speech(schema), samples.path()
        reading = replace(options, classes=own.classes)
        try:
            found = listing.of(path, reading)
        except UsageError:
            found = listing.of(path, SpeechOptions(classes=own.classes))
        places = {name: place for place, name in enumerate(own.classes)}
        if path.is_dir():
            places |= {name: place for place, name in enumerate(folder_names(own.classes))}
        if other := next((file for file in found.files if file.label not in places), None):
            raise UsageError(
                f"{other.path} has the label {other.label!r}, which is no class of the dataset. "
                f"Use these: {', '.join(own.classes[:12])}."
            )
        if len(found.files) < own.n_classes:
            raise UsageError(f"{path} has fewer clips than there are classes. Give more.")
        part = ClipUnits(found, own, by_speaker=False, distinct=False)
        y = np.array([places[file.label] for file in found.files], np.int64)
        records = Records(part.clips, y)[part.rows]
        named = len({file.speaker for file in found.files} - {""})
        return own, records, [f"{len(y):,} clips at {own.rate:,} Hz", f"{named:,} named speakers"]

    def copies(self, samples: Records, train: Records, test: Records) -> int:
        """Silence shows nothing, and a speaker's name makes no difference."""

        def sounds(records: Records) -> set[int]:
            return {hash(w.tobytes()) for w in map(clips.waveform, records.x) if len(w)}

        return len(sounds(samples) & sounds(test))


def _stamp(listings: tuple[listing.Listing, ...]) -> int:
    """A hash that changes when a listed file does."""
    paths = (file.path for each in listings for file in each.files)
    states = (path.stat() for path in paths if path.exists())
    return hash(tuple((s.st_ino, s.st_size, s.st_ctime_ns) for s in states))


@functools.lru_cache(maxsize=DATASETS_KEPT)
def _loaded(
    name: str,
    listings: tuple[listing.Listing, ...],
    schema: clips.SpeechSchema,
    by_speaker: bool,
    private: bool,
    stamp: int,
) -> UserClips:
    train, *test = (
        ClipUnits(each, schema, by_speaker=by_speaker, distinct=private) for each in listings
    )
    return UserData(name, train, test[0] if test else None)
