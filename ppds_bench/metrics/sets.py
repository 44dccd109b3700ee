"""The three sets that the quality metrics compare, and what several metrics derive from them."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, Literal, TypeVar

from ppds_bench.core import Json, Records
from ppds_bench.metrics.subsets import subset
from ppds_bench.pipeline import workers
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.measuring import features

T = TypeVar("T")
Role = Literal["train", "synthetic", "test"]
"""`train` is the reference. `test` stands in for `synthetic` in a real-against-real value."""
ROLES: tuple[Role, ...] = ("train", "synthetic", "test")


class Comparison:
    """Everything is read or computed on first use, so a stored metric costs only its key."""

    def __init__(self, cell: Cell, sampled: Json) -> None:
        self.cell, self._sampled = cell, sampled
        self._kept: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = make()
        kept: T = self._kept[key]
        return kept

    @cached_property
    def inputs(self) -> Json:
        config = self.cell.config
        return {
            "samples": self._sampled["digest"],
            "round_pixels": config.evaluation.round_pixels,
            "classes": config.schema.classes,
            "splits": {"train": self.train.digest(), "test": self.test.digest()},
        }

    @cached_property
    def train(self) -> Records:
        return features.whole_train(self.cell)

    @property
    def test(self) -> Records:
        return self.cell.splits.test

    @cached_property
    def synthetic(self) -> Records:
        path = self.cell.store.folder("samples", self._sampled["id"]) / "samples.npz"
        return workers.read_samples(path, round_pixels=self.cell.config.evaluation.round_pixels)

    @cached_property
    def lenet(self) -> features.Lenet:
        return features.Lenet(self.cell, self.train)

    def extractor(self, space: str) -> features.Lenet | features.Pretrained:
        if space == "lenet":
            return self.lenet
        return self.once(space, lambda: features.Pretrained(self.cell, space))

    def size(self, role: Role) -> int:
        return sum(self._sampled["class_counts"]) if role == "synthetic" else len(self.images(role))

    def images(self, role: Role, most: int | None = None) -> Records:
        return _at_most(getattr(self, role), most)

    def embedded(self, role: Role, space: str, most: int | None = None) -> Records:
        """Records whose `x` holds their features."""

        def make() -> Records:
            extractor = self.extractor(space)
            records = self.images(role, extractor.limit)
            return Records(extractor.features(records.x), records.y)

        return _at_most(self.once((space, role), make), most)


def _at_most(records: Records, most: int | None) -> Records:
    return records if most is None or len(records) <= most else records[subset(len(records), most)]
