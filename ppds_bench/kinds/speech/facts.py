"""What a user may declare of their clips, and the facts that a fit knows of them."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ppds_bench.core import Json
from ppds_bench.core.settings import attributes
from ppds_bench.data.schema_file import SchemaFields
from ppds_bench.kinds.images.facts import ClassFacts, LabelledOptions, usual_samples
from ppds_bench.kinds.speech import clips
from ppds_bench.kinds.speech.clips import SpeechSchema

_MOST_DEFAULT_VALUES = 2**28


@dataclass(frozen=True)
class SpeechOptions(LabelledOptions):
    rate: Annotated[int, Field(ge=clips.LOWEST_RATE, le=clips.HIGHEST_RATE)] = clips.HIGHEST_RATE
    """In hertz. Every clip is resampled to it."""
    seconds: Annotated[float, Field(ge=clips.SHORTEST_SECONDS, le=clips.LONGEST_SECONDS)] = 2.0
    """A longer clip is cut to its loudest stretch of this length."""
    recogniser: str = "openai/whisper-tiny"
    """The Whisper model of `word_error`, by its name or its folder."""

    def declared(self) -> Json:
        return attributes(self, "classes rate seconds")


class SpeechFields(SchemaFields):
    classes: list[str] | None = None
    rate: int | None = None
    seconds: float | None = None


@dataclass(frozen=True, kw_only=True)
class SpeechFacts(ClassFacts):
    rate: int = clips.HIGHEST_RATE

    NAMES = LEARNABLE = ("classes", "size")

    @property
    def schema(self) -> SpeechSchema:
        return SpeechSchema(self.shape, self.classes, self.size, self.rate)

    def default_samples(self, of_people: bool) -> int:
        return default_samples(self.size, self.shape[0])


def default_samples(size: int, length: int) -> int:
    """As for images, but at most half a gigabyte of clips of this length."""
    return min(usual_samples(size), _MOST_DEFAULT_VALUES // length)
