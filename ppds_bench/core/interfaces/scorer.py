"""What a scorer is, and one job for it."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from ppds_bench.core.arrays import Floats, Floats32, Ints
from ppds_bench.core.records import Json, Records

StoredFeatures = Callable[[Json, Floats32, Callable[[Floats32], Floats32]], Floats32]
"""Given a recipe, records and a function, gives the function's result, which it stores once."""


@dataclass(frozen=True)
class Job:
    classifier: str
    target: str
    """Where its `Scorer` is imported from."""
    version: int
    backend: Literal["fast", "stock"]
    seed: int
    splits: tuple[str, ...] = ("test",)
    rate: float | None = None
    epochs: int | None = None
    profile: str | None = None
    """Set for a network whose size follows it."""
    samples: int | None = None
    """Set if only this many of the samples, drawn at random, are to train it."""
    selection: Records | None = field(default=None, compare=False)
    """The selection split, while a job that names it runs. It may choose, but not train."""
    threads: int = field(default=1, compare=False)
    categorical: tuple[bool, ...] = field(default=(), compare=False)
    """For a scorer that `takes_columns`, which of them are categories."""
    stored_features: StoredFeatures | None = field(default=None, compare=False)
    """Keeps what an encoder makes of the queries. Only a built-in dataset's jobs have it."""

    @property
    def scorer(self) -> "Scorer":
        found: Scorer = pkgutil.resolve_name(self.target)
        return found

    def predict(
        self, train: Records, queries: Floats32, scores: Floats, device: str = "cpu"
    ) -> Ints:
        return self.scorer.predict(self, train, queries, scores, device)

    def code_paths(self, device: str) -> dict[str, str]:
        """The scorer's name → the code that it ran, if the hardware chooses that."""
        code_path = self.scorer.code_path
        return {self.classifier: code_path(self, device)} if code_path else {}


@dataclass(frozen=True)
class Scorer:
    """A file of configs/scorer names one of these."""

    predict: Callable[[Job, Records, Floats32, Floats, str], Ints]
    """Trains on the records, with the job's threads on the named device, and labels the queries.

    The fourth argument, queries × classes, receives the probabilities or decision values. It
    modifies no other, and raises `JobError` if the records admit no such model.
    """
    plugin: Callable[..., Any] | None = None
    """The user's function, if it wraps one."""
    code_path: Callable[[Job, str], str] | None = None
    """Names the code that a job runs on the named device, if the hardware chooses it."""
    takes: tuple[str, ...] = ()
    """A plug-in's kinds of data, if not the default one."""
    takes_columns: bool = False
    """Whether it takes categories and missing values as they are, and can predict a number.

    The labels are then those numbers, and the one column of scores receives the predictions.
    """
