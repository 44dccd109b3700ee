"""What a method is, and what the pipeline gives it while it trains."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Schema, UsageError
from ppds_bench.core.errors import NotApplicableError

if TYPE_CHECKING:
    import torch
    from torch import Tensor

    from ppds_bench.core.public_models import PublicModel
    from ppds_bench.privacy.counting_handle import CountingHandle
    from ppds_bench.privacy.handle import PrivateData
    from ppds_bench.privacy.plan import Plan

State = dict[str, "Tensor"]
"""A fitted generator: all that sampling needs."""
ArrayState = dict[str, NDArray[Any]]
"""The same as NumPy arrays, in which form it is stored."""
Batches = Iterator[tuple["Tensor", "Tensor"]]
PublicImages = Callable[[Sequence[str]], tuple[str, "Tensor"] | None]
Decoder = Callable[["Tensor"], "Tensor"]
"""Makes an image for each label. Each random draw that it makes has a row for each label."""


class Fit(Protocol):
    """What a method gets while it trains: its loops, checkpoints and public data.

    PyTorch's global generator is the public random stream.
    """

    device: torch.device
    shares: Tensor | None
    """Each class's noised share of a user's own data. None where classes count as equal."""

    def steps(self, total: int, **parts: Any) -> Iterator[int]:
        """Step numbers for a training loop. The modules and optimisers in `parts` are
        checkpointed and watched for divergence; a resumed fit continues where it stopped.

        One loop may follow another. A resumed fit skips those that had ended, and gets their
        `parts` as they were then."""

    def once(self, name: str, release: Callable[[], Tensor]) -> Tensor:
        """Make a release outside the loops. A resumed fit gets the stored one, not a second."""

    def public_images(self, names: Sequence[str]) -> tuple[str, Tensor] | None:
        """The first of these built-in datasets that is not being fitted, and its images."""

    def pretrained(self, source: str, weights: Iterable[Tensor]) -> None:
        """Say that the fit starts from weights that learnt from public data."""

    def uses_models(self, *models: PublicModel) -> None:
        """Name every pretrained model that the fit or its sampling uses, for the receipt."""


class Method(Protocol):
    """A frozen dataclass of settings, whose defaults are in configs/method."""

    cpu_only: ClassVar[bool] = False
    measures_analyses: ClassVar[bool] = False
    """Whether its generator holds what the intervals of a schema's declared analyses need."""
    model_setting: ClassVar[str | None] = None
    """The setting that names a model which `sample` loads. No export may choose that model."""
    takes: ClassVar[tuple[str, ...]] = ()
    """A plug-in's kinds of data, if not the default one. A built-in has them in its config."""

    def plan(self, schema: Schema, epsilon: float) -> Plan: ...

    def fetch(self, schema: Schema, public: PublicImages) -> object:
        """Get what `fit` will download. It is called first, so that a failure spends no ε."""
        return None

    def fit(self, data: PrivateData, run: Fit) -> State: ...

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        """Batches of records and their labels, on the device of `labels`."""

    def decoder(self, state: State, schema: Schema) -> Decoder:
        """For the white-box attacks, which search among its random draws."""
        raise NotApplicableError("its samples are not one pass from a code to an image")

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        """For the white-box attacks: each record's log density, or minus its loss."""
        raise NotApplicableError("it has neither a likelihood nor a loss for single images")


class ArrayMethod(Method):
    """A method that only counts, and is written in NumPy. Running it imports no PyTorch.

    It defines the two `_arrays` functions. Checks, audits and attacks, which work on tensors,
    reach them through `fit` and `sample`.
    """

    cpu_only: ClassVar[bool] = True

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        raise NotImplementedError

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[NDArray[np.float64]]:
        """Batches of rows, `count` in all."""
        raise NotImplementedError

    def fit(self, data: PrivateData, run: Fit) -> State:
        import torch

        from ppds_bench.core import devices

        state = self.fit_arrays(data, devices.numpy_generator())
        return {name: torch.tensor(array) for name, array in state.items()}

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        import torch

        from ppds_bench.core import devices

        arrays = {name: tensor.numpy() for name, tensor in state.items()}
        for rows in self.sample_arrays(arrays, schema, len(labels), devices.numpy_generator()):
            yield torch.from_numpy(rows), labels.new_zeros(len(rows))


def is_array_method(method: Method) -> TypeGuard[ArrayMethod]:
    """Whether the method runs without PyTorch. One that replaces `fit` or `sample` does not."""
    kind = type(method)
    return kind.fit is ArrayMethod.fit and kind.sample is ArrayMethod.sample


def check_batch(size: int, records: float, setting: str = "batch_size") -> None:
    if size > records:
        raise UsageError(
            f"method.{setting}={size} is larger than the {int(records)} records it stands for. "
            f"Set method.{setting} to at most {int(records)}, or use more data."
        )
