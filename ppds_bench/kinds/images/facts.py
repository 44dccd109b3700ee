"""What a user may declare of their images, and the facts that a fit knows of them."""

import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from ppds_bench.core import Json, UsageError
from ppds_bench.core.facts import Facts, ReadOptions
from ppds_bench.core.names import in_order, match
from ppds_bench.core.settings import Count, attributes
from ppds_bench.data.schema_file import SchemaFields

Finite = Annotated[float, Field(allow_inf_nan=False)]
Range = tuple[Finite, Finite]
"""The values of black and of white."""
PLACEHOLDER_CLASSES, _PLACEHOLDER_SIDES = ("0", "1"), (32, 32)


@dataclass(frozen=True)
class ClassOptions(ReadOptions):
    """The settings of any records that have classes."""

    classes: tuple[str, ...] | None = None

    @classmethod
    def parsed(cls, settings: Json) -> Self:
        if isinstance(classes := settings.get("classes"), list | tuple):
            names = (unicodedata.normalize("NFC", str(name)) for name in classes)
            settings = settings | {"classes": in_order(names)}
        return super().parsed(settings)


@dataclass(frozen=True)
class LabelledOptions(ClassOptions):
    """The settings of labelled files, in class folders or in a list."""

    path_column: str | None = None
    label_column: str | None = None
    """These two are of a list of files. None finds them from its header and rows."""


@dataclass(frozen=True)
class ImageOptions(LabelledOptions):
    """None and `auto` leave a fact to be learnt."""

    size: Count | tuple[Count, Count] | None = None
    """A side in pixels, or the height and the width."""
    mode: Literal["auto", "grey", "rgb"] = "auto"
    range: Range | None = None

    @classmethod
    def parsed(cls, settings: Json) -> Self:
        mode = str(settings.get("mode", "auto")).lower().replace("gray", "grey")
        settings = settings | {"mode": match(mode, ["auto", "grey", "rgb"], "colour mode")}
        options = super().parsed(settings)
        if options.range and options.range[0] >= options.range[1]:
            raise UsageError("data.range gives black and then white, such as [0,4095].")
        return options

    @property
    def sides(self) -> tuple[int, int] | None:
        return (self.size, self.size) if isinstance(self.size, int) else self.size

    def key_fields(self) -> Json:
        return attributes(
            self,
            "size mode test_share selection_share range classes count unit "
            "path_column label_column",
        )

    def declared(self) -> Json:
        return attributes(self, "classes mode sides range")


class ImageFields(SchemaFields):
    classes: list[str] | None = None
    shape: tuple[Literal["1", "3"], Count, Count] | None = None
    range: Range | None = None

    def settings(self, path: Path) -> Json:
        settings = super().settings(path)
        if shape := settings.pop("shape"):
            settings |= {"mode": "grey" if shape[0] == "1" else "rgb", "size": shape[1:]}
        return settings


@dataclass(frozen=True, kw_only=True)
class ClassFacts(Facts):
    """The facts of a kind whose classes may be read or learnt from its records."""

    def public_part(self) -> Self:
        is_hidden = "classes" in self.with_origin("read", "learnt")
        classes = PLACEHOLDER_CLASSES if is_hidden else self.classes
        return replace(super().public_part(), classes=classes)


@dataclass(frozen=True, kw_only=True)
class ImageFacts(ClassFacts):
    ranges: tuple[tuple[str, Range], ...] = ()
    """For each type of pixel value."""

    NAMES = LEARNABLE = ("classes", "size", "colour", "sides", "range")

    def public_part(self) -> Self:
        hidden = self.with_origin("read", "learnt")
        channels = 1 if "colour" in hidden else self.shape[0]
        sides = _PLACEHOLDER_SIDES if "sides" in hidden else self.shape[1:]
        ranges = () if "range" in hidden else self.ranges
        public = super().public_part()
        return replace(public, shape=(channels, *sides), ranges=ranges)

    def default_samples(self, of_people: bool) -> int:
        return min(usual_samples(self.size, of_people), 60_000, 2**28 // self.schema.features)


def usual_samples(size: int, of_people: bool = False) -> int:
    """About the number of training units, rounded coarsely so that fits share it."""
    least = 20_000 if of_people else 2000  # Their number of images is not known.
    return max(int(float(f"{size:.1g}")), least)
