"""What a method is, and what the harness gives it while it trains."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Protocol

import torch
from torch import Tensor

from ppds_bench.core import Schema, UsageError
from ppds_bench.core.records import DataKind
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan

State = dict[str, Tensor]
"""A fitted generator: all that sampling needs."""
Batches = Iterator[tuple[Tensor, Tensor]]


class Fit(Protocol):
    """The harness's side of a fit. PyTorch's global generator is the public random stream."""

    device: torch.device
    shares: Tensor | None
    """Each class's noised share of a user's own data. None where classes count as equal."""

    def steps(self, total: int, **parts: Any) -> Iterator[int]:
        """Step numbers for the fit's one training loop. The modules and optimisers in `parts`
        are checkpointed and watched for divergence; a resumed fit continues where it stopped."""

    def once(self, name: str, release: Callable[[], Tensor]) -> Tensor:
        """Make a release ahead of the loop. A resumed fit gets the stored one, not a second."""


class Method(Protocol):
    """A frozen dataclass of settings, whose defaults are in configs/method."""

    cpu_only: ClassVar[bool] = False
    takes: ClassVar[tuple[DataKind, ...]] = ("images",)
    """For a plug-in. A built-in method says it in its config."""

    def plan(self, schema: Schema, epsilon: float) -> Plan: ...

    def fit(self, data: PrivateData, run: Fit) -> State: ...

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        """Batches of images in [0, 1], or of rows, and their labels, on the device of `labels`."""


def check_batch(size: int, records: float, setting: str = "batch_size") -> None:
    if size > records:
        raise UsageError(
            f"method.{setting}={size} is larger than the {int(records)} records it stands for. "
            f"Set method.{setting} to at most {int(records)}, or use more data."
        )
