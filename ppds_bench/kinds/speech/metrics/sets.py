"""The real and synthetic clips that the metrics of speech compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ppds_bench.core import Json, Records
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.metric import Measured
from ppds_bench.evaluation.comparison import Role
from ppds_bench.evaluation.subsets import subset
from ppds_bench.kinds.speech import clips
from ppds_bench.kinds.speech.clips import SpeechSchema
from ppds_bench.kinds.speech.metrics import voices

if TYPE_CHECKING:
    from ppds_bench.evaluation.membership.caps import Caps


@dataclass(frozen=True)
class Sets:
    schema: SpeechSchema
    read: Callable[[Role], Records]
    answers: Sequence[tuple[str, Json]]
    """Each scorer's figures on the test set. The first gives the headline."""
    real_scores: Callable[[str], Json]
    """Those of a scorer that trains on the real clips."""
    cached: Callable[[Json, Callable[[], Measured]], Measured]
    caps: Callable[[], "Caps | None"]
    recogniser: str
    cores: int

    @property
    def samples(self) -> int:
        return len(self.read("synthetic"))

    @cached_property
    def held_out(self) -> tuple[Records, Records]:
        """The test units in two halves: the attacker's own clips, and the non-members."""
        test = self.read("test")
        units = units_of(test)
        count = len(np.unique(units))
        is_known = np.isin(units, np.unique(units)[subset(count, count // 2, seed=1)])
        return test[is_known], test[~is_known]

    @cached_property
    def _embedding(self) -> voices.Embedding:
        known = self.held_out[0]
        return voices.Embedding.fitted(
            voices.features(known, self.schema.rate), clips.speakers(known)
        )

    def voices(self, records: Records) -> Floats:
        """Each clip's voice, as a vector of length one."""
        return self._embedding(voices.features(records, self.schema.rate))

    @cached_property
    def synthetic_voices(self) -> Floats:
        return self.voices(self.read("synthetic"))

    def speakers(self, role: Role) -> Ints:
        """Each clip's speaker, or 0. Where the classes are speakers, a sample's class names one."""
        records, train = self.read(role), self.read("train")
        of_classes = np.array([clips.speaker_code(name) for name in self.schema.classes])
        if np.array_equal(clips.speakers(train), of_classes[train.y]):
            return of_classes[records.y]
        return clips.speakers(records)


def units_of(records: Records) -> Ints:
    """Each clip's unit of privacy."""
    return np.arange(len(records)) if records.person is None else records.person
