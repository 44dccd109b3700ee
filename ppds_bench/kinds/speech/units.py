"""A user's clips, each converted alone, as units of privacy."""

import hashlib
from collections import Counter

import numpy as np

from ppds_bench.core import Records, UsageError
from ppds_bench.core.facts import Facts
from ppds_bench.data.user_data import Rows, Units, hashed
from ppds_bench.kinds.images.class_counts import check_label_texts
from ppds_bench.kinds.speech import sound_files
from ppds_bench.kinds.speech.clips import SpeechSchema, as_clip
from ppds_bench.kinds.speech.listing import Listing


class ClipUnits(Units):
    """The training clips or the test clips of a user's dataset."""

    def __init__(
        self, listing: Listing, schema: SpeechSchema, *, by_speaker: bool, distinct: bool
    ) -> None:
        if len(listing.files) > schema.most_samples:
            raise UsageError(
                f"At this data.rate and data.seconds the limit is {schema.most_samples:,} clips, "
                f"and there are {len(listing.files):,}. Lower one of them, or use fewer clips."
            )
        labels = [file.label for file in listing.files]
        check_label_texts(set(labels))
        self.skipped, self.column_names = listing.skipped, listing.column_names
        self.clips = np.empty((len(labels), *schema.shape), np.int16)
        self.longer = self.silent = 0
        contents: list[str] = []
        silences: Counter[tuple[str, str]] = Counter()
        for place, file in enumerate(listing.files):
            sound = sound_files.read(file.path)
            self.clips[place] = as_clip(sound.at(schema.rate), schema, file.speaker)
            self.longer += len(sound.values) > schema.seconds * sound.rate
            if sound.values.any():
                contents.append(f"{sound.rate} {hashlib.sha256(sound.values.data).hexdigest()}")
            else:  # Silent clips are alike without being copies, so they are numbered.
                owner = file.label, file.speaker if by_speaker else ""
                silences[owner] += 1
                contents.append(f"silence {owner!r} {silences[owner]}")
        self.silent = silences.total()
        names, self.labels = np.unique(labels, return_inverse=True)
        self.names = names.tolist()
        people = hashed(file.speaker for file in listing.files) if by_speaker else None
        super().__init__(hashed(contents), people, hashed(labels), distinct=distinct)

    def records(self, rows: Rows, facts: Facts) -> Records:
        """These rows as records, less those that are of none of the facts' classes."""
        rows = self.among(rows, facts.classes)
        people = self.units(rows) if self.has_people else None
        return Records(self.clips[rows], self.indices(rows, facts.classes), people)

    def _form(self) -> object:
        return "clips"
