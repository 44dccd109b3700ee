"""What a user may declare of their texts, and the facts that a fit knows of them."""

from dataclasses import dataclass

from ppds_bench.core import Json
from ppds_bench.core.facts import usual_samples
from ppds_bench.core.settings import attributes
from ppds_bench.data.schema_file import SchemaFields
from ppds_bench.kinds.images.facts import ClassFacts, ClassOptions
from ppds_bench.kinds.text.schema import TextSchema

_MOST_DEFAULT_SAMPLES = 20_000


@dataclass(frozen=True)
class TextOptions(ClassOptions):
    text: str | None = None
    target: str | None = None
    """The columns of the texts, and of their labels if they have any."""
    sheet: str | None = None
    table: str | None = None
    query: str | None = None
    """These three choose the rows in a workbook or a database."""
    judge: str | None = None
    """The language model that gives the perplexity, if not the default. No fit reads it."""

    def key_fields(self) -> Json:
        scoring = attributes(self, "test_share selection_share count unit judge")
        return scoring | self.declared()

    def declared(self) -> Json:
        return attributes(self, "classes text target")


class TextFields(SchemaFields):
    text: str | None = None
    target: str | None = None
    classes: list[str] | None = None


@dataclass(frozen=True, kw_only=True)
class TextFacts(ClassFacts):
    text: str = "text"
    target: str | None = None

    NAMES = LEARNABLE = ("classes", "size")

    @property
    def schema(self) -> TextSchema:
        return TextSchema(self.shape, self.classes, self.size, self.text, self.target)

    def default_samples(self, of_people: bool) -> int:
        return default_samples(self.size)


def default_samples(size: int) -> int:
    """About as many as there are units, up to a number that takes a few minutes to write."""
    return min(usual_samples(size), _MOST_DEFAULT_SAMPLES)
