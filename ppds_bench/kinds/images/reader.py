"""Reads a user's images, and drafts and learns their facts."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.interfaces.dataset import Supplier
from ppds_bench.data import personal, sheets, workbooks
from ppds_bench.data.reader import ExternalSamples, Reader
from ppds_bench.data.schema_file import Draft
from ppds_bench.data.user_data import rounded
from ppds_bench.kinds.images import (
    class_learning,
    exact_summary,
    external_samples,
    fact_learning,
    user_images,
)
from ppds_bench.kinds.images.exact_histograms import ExactHistograms
from ppds_bench.kinds.images.fact_learning import ImageFactInputs
from ppds_bench.kinds.images.facts import ImageFacts, ImageFields, ImageOptions
from ppds_bench.kinds.images.image_statistics import KINDS
from ppds_bench.kinds.images.readers import columns, parquet
from ppds_bench.kinds.images.readers.image_paths import Locator
from ppds_bench.kinds.images.user_images import UserImages
from ppds_bench.privacy.fact_queries import RARE, FactNoise, Queries

_REMARKS = {
    "unit": "what names each image's person, or record if each image is another person",
    "size": "about how many images there are, or people if they are the unit",
    "classes": "images of any other class are left out",
    "shape": "channels (1 or 3), height and width",
    "range": "the values of black and white",
}


class ImageReader(Reader[ImageOptions, ImageFacts]):
    options_type = ImageOptions
    facts_type = ImageFacts
    schema_fields = ImageFields
    unit_help = "folder, prefix, PatientID or COLUMN, whichever names each image's person"

    def owns(self, path: Path) -> bool:
        if path.suffix.lower() in sheets.PARQUET and path.is_file():
            return parquet.holds_images(path)
        return path.is_dir() or path.suffix.lower() == ".npz"

    def resembles(self, path: Path, unit: str | None) -> bool:
        """Whether it is a text file or a workbook that lists images."""
        if not path.is_file() or path.suffix.lower() not in sheets.SUFFIXES:
            return False
        return columns.lists_images(workbooks.read(path), Locator(path), ImageOptions(unit=unit))

    def load(
        self, train: Path, test: Path | None, options: ImageOptions, *, private: bool
    ) -> UserImages:
        return user_images.load(train, test, options, private=private)

    def supplied(self, name: str, supplier: Supplier, *, private: bool) -> UserImages:
        return user_images.supplied(name, supplier, private=private)

    def exact_facts(
        self, data: UserImages, options: ImageOptions, private: bool, report: Callable[[str], None]
    ) -> ImageFacts:
        return exact_summary.exact_facts(data, options, private=private, report=report)

    def learn_facts(
        self, learning: ImageFactInputs, queries: Queries
    ) -> tuple[ImageFacts, str | None]:
        return fact_learning.learn(learning, queries)

    def size_deviation(self, seen: ImageFacts, noise: FactNoise) -> float:
        return class_learning.size_deviation(seen, noise)

    def noise_warnings(
        self, learning: ImageFactInputs, seen: ImageFacts, likely: ImageFacts, noise: FactNoise
    ) -> list[str]:
        return fact_learning.LikelyLosses(learning, seen, noise).warnings()

    def notes(self, data: UserImages, facts: ImageFacts) -> list[str]:
        return exact_summary.notes(data, facts)

    def warnings(self, data: UserImages, facts: ImageFacts, learnt: bool) -> list[str]:
        return exact_summary.warnings(data)

    def draft(self, data: UserImages, options: ImageOptions, facts: ImageFacts) -> Draft:
        part = data.train
        held = ExactHistograms(part, part.rows).holders()
        classes = options.classes or tuple(name for name in facts.classes if held[name] >= RARE)
        tallies = ExactHistograms(part, part.among(part.rows, classes))
        kinds = tallies.kinds()
        stray = exact_summary.STRAY_SHARE * sum(kinds.values())
        deep = {dict(facts.ranges)[kind] for kind in KINDS[1:] if kinds[kind] > stray}
        names_people = not options.classes and personal.looks_personal(classes)
        drafted = {
            "unit": options.unit,
            "size": options.count or rounded(tallies.units),
            "classes": None if names_people else classes,
            "shape": facts.shape,
            # Files of several depths keep their own scales, which one range cannot say.
            "range": options.range or (None if len(deep) > 1 else min(deep, default=(0, 255))),
        }
        has_shape = options.size and options.mode != "auto"
        given = {"classes": options.classes, "range": options.range, "shape": has_shape}
        typed = {name for name, value in given.items() if value}
        return Draft(drafted, _REMARKS, typed, self.notes(data, replace(facts, classes=classes)))

    def as_settings(self, schema: Schema, has_train: bool) -> Json:
        if has_train:  # The training images give the classes and the shape.
            return {}
        mode = "grey" if schema.shape[0] == 1 else "rgb"
        return {"classes": schema.classes, "mode": mode, "size": schema.shape[1:]}

    def read_samples(
        self, samples: ExternalSamples, schema: Schema, options: ImageOptions, from_user: bool
    ) -> tuple[Schema, Records, list[str]]:
        return schema, *external_samples.read(samples, schema)

    def copies(self, samples: Records, train: Records, test: Records) -> int:
        return external_samples.copies(samples, test)
