"""Facts: the public metadata of a user's data, such as its classes, shape and size."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from ppds_bench.core.records import Json, Schema
from ppds_bench.core.settings import Count, validated

Origin = Literal["declared", "file", "learnt", "read"]
"""The user's word; the file's own type and shape; a noised count; or the records, without noise."""
RECORD = "record"
"""The unit of privacy where each record is another person."""
SplitScheme = Literal["keyed", "public", "pixels"]
"""The hash that decides which private units are held out: one under the store's secret key; one
without a key; or one of the converted pixels. A new fit takes the first, and a stored fit keeps
the one that it had."""
_PLACEHOLDER_SIZE = 60_000


@dataclass(frozen=True)
class ReadOptions:
    """The `data.*` settings of every kind of data. A kind adds its own in a subclass."""

    test_share: Annotated[float, Field(ge=0, lt=1)] = 0.2
    """Held out when there is no --test."""
    selection_share: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Of the rest, kept from the fit so that a sweep can choose on it."""
    count: Count | None = None
    """About how many records, or people, there are. None leaves that to be learnt."""
    unit: str | None = None
    """What names each record's person. None if each record is another person."""

    ONLY_IN_FILE: ClassVar[tuple[str, ...]] = ()
    """The fields that a schema file can give, and the command line cannot."""

    @classmethod
    def parsed(cls, settings: Json) -> Self:
        """The options for these typed or declared settings, or a `UsageError`."""
        return validated(cls, settings, prefix="data.")

    def key_fields(self) -> Json:
        """The options that a result depends on, as its key and its record name them."""
        return asdict(self)

    def declared(self) -> Json:
        """The subclass's options that a fit depends on, as its key names them."""
        shared = [field.name for field in fields(ReadOptions)]
        return {"options": {k: v for k, v in asdict(self).items() if k not in shared}}


@dataclass(frozen=True, kw_only=True)
class Facts:
    """All that a fit and its export know of the data, apart from the method's own releases.

    A kind adds fields in a subclass, among them any that its `Schema` adds.
    """

    size: int
    """The training units, before `fraction` takes its part."""
    origins: tuple[tuple[str, Origin], ...]
    """Where each fact came from."""
    shape: tuple[int, ...] = ()
    classes: tuple[str, ...] = ()
    shares: tuple[float, ...] | None = None
    """Each class's noised share, where the classes were counted."""
    cost: float = 0.0
    """The share of the fit's μ² that learning these facts took."""

    NAMES: ClassVar[tuple[str, ...]] = ("size",)
    """The facts whose origin every export states."""
    LEARNABLE: ClassVar[tuple[str, ...]] = ("size",)
    """Those that `public_part` hides and the kind's reader learns. No other may be `read`."""

    @property
    def schema(self) -> Schema:
        return Schema(self.shape, self.classes, self.size)

    def with_schema(self, schema: Schema) -> Self:
        return replace(self, **vars(schema))

    def with_origin(self, *origins: Origin) -> list[str]:
        return [fact for fact, origin in self.origins if origin in origins]

    def public_part(self) -> Self:
        """These facts, with a fixed placeholder for each one that the records decide.

        A check that refuses a private fit uses these, so that its answer shows nothing.
        """
        is_hidden = "size" in self.with_origin("read", "learnt")
        return replace(self, size=_PLACEHOLDER_SIZE if is_hidden else self.size, shares=None)

    def default_samples(self, of_people: bool) -> int:
        """How many samples to draw: about as many as there are training units."""
        return min(usual_samples(self.size), self.schema.most_samples)


def usual_samples(size: int) -> int:
    """The size to two digits, so that fits share it."""
    return max(int(float(f"{size:.2g}")), 100)
