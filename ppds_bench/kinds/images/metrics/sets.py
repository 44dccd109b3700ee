"""The three sets that the quality metrics compare, and what several metrics derive from them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from ppds_bench.core import Json, Records
from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.core.interfaces.metric import Metric
from ppds_bench.evaluation.comparison import Role
from ppds_bench.evaluation.subsets import subset

T = TypeVar("T")


class Space(Protocol):
    """A network whose features stand in for the images."""

    description: Json
    limit: int | None
    """The most images of one set that go through it."""

    def features(self, x: Floats32) -> Floats32: ...


@dataclass(eq=False)
class Sets:
    """The training, synthetic and test images, each read or computed only on first use."""

    classes: Sequence[str]
    read: Callable[[Role], Records]
    samples: int
    """The size of the synthetic set."""
    spaces: Callable[[str], Space]
    features: str
    """The name of the run's feature space."""
    answers: Sequence[tuple[str, Json]] = ()
    """Each scorer's figures on the test set. The first gives the headline."""
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = make()
        kept: T = self._kept[key]
        return kept

    def space(self, name: str) -> Space:
        return self.once(("space", name), lambda: self.spaces(name))

    def size(self, role: Role) -> int:
        return self.samples if role == "synthetic" else len(self.images(role))

    def images(self, role: Role, most: int | None = None) -> Records:
        return _at_most(self.once(role, lambda: self.read(role)), most)

    def derived(self, statistic: Callable[[Floats32], Floats], role: Role) -> Floats:
        return self.once((statistic, role), lambda: statistic(self.images(role).x))

    def embedded(self, role: Role, name: str, most: int | None = None) -> Records:
        """Records whose `x` holds their features."""

        def make() -> Records:
            records = self.images(role, self.space(name).limit)
            return Records(self.space(name).features(records.x), records.y)

        return _at_most(self.once((name, role), make), most)

    def logits(self, role: Role) -> Floats:
        """The logits of the LeNet that was trained on the real training set."""
        lenet: Any = self.space("lenet")
        return lenet.logits(self.embedded(role, "lenet").x)


def space_of(metric: Metric, features: str) -> str | None:
    """The network that a metric needs, where the run's is `features`."""
    return features if metric.space == "chosen" else metric.space


def _at_most(records: Records, most: int | None) -> Records:
    return records if most is None or len(records) <= most else records[subset(len(records), most)]
