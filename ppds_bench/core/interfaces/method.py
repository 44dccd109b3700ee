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
    """What a method gets as `run` while it trains: its loops, checkpoints and public data.

    Draw random numbers from PyTorch's global generator, which is the public random stream. The fit
    then repeats and resumes exactly.
    """

    device: torch.device
    shares: Tensor | None
    """Each class's noised share of a user's own data. None where classes count as equal."""

    def steps(self, total: int, **parts: Any) -> Iterator[int]:
        """Yield the step numbers of a training loop, with checkpoints and a progress bar.

        Pass the loop's modules and optimisers as `parts`. They are saved in each checkpoint, so
        that a resumed fit continues where it stopped. The fit fails if their weights pass 10⁶ or
        stop being finite.

        One loop may follow another, such as a warm-up and then DP-SGD. A resumed fit skips the
        loops that had ended, and gets their `parts` as they were then. The code between the loops
        runs again.
        """

    def once(self, name: str, release: Callable[[], Tensor]) -> Tensor:
        """Make a release outside the loops. A resumed fit gets the stored one, not a second."""

    def public_images(self, names: Sequence[str]) -> tuple[str, Tensor] | None:
        """The first of these built-in datasets that is not being fitted, and its images.

        `ppds check` and `ppds audit` download nothing, so there it gives 64 made-up images of that
        dataset's shape, the same in every fit. Only `ppds audit --files` gets the real ones.
        """

    def pretrained(self, source: str, weights: Iterable[Tensor]) -> None:
        """Say that the fit starts from weights that learnt from public data.

        The receipt then names `source`, and reports rank the method with those that use public
        data. ppds also notices a dataset that `fit` reads through `public_images`,
        `ppds_bench.load` or `load_table`, and names it even if you do not. The run fails if that
        dataset is private or is the one being fitted, and if `sample` reads any. Files that your
        code opens itself, or loads when it is imported, are not noticed, so you must declare those.
        """

    def uses_models(self, *models: PublicModel) -> None:
        """Name every pretrained model that the fit or its sampling uses, for the receipt."""


class Method(Protocol):
    """The base class of a method. Derive a frozen dataclass, and define `plan`, `fit` and `sample`.

    The fields are the method's settings, so a field `steps` becomes `method.steps`. Each is a
    number, text, a boolean or a tuple of them, and has a default. A class variable `profiles`
    changes the defaults by profile, as in `{"smoke": {"steps": 30}}`. A built-in method has its
    defaults in `configs/method`.

    A method that trains a network on a table derives from this class too, with `takes =
    ("tables",)`. Its functions of one record get the row's codes as `x`, and its `sample` yields
    tensors of decoded rows with zeros as their labels.
    """

    cpu_only: ClassVar[bool] = False
    measures_analyses: ClassVar[bool] = False
    """Whether its generator holds what the intervals of a schema's declared analyses need."""
    model_setting: ClassVar[str | None] = None
    """The setting that names a model which `sample` loads. No export may choose that model."""
    takes: ClassVar[tuple[str, ...]] = ()
    """A plug-in's kinds of data, if not the default one. A built-in has them in its config."""

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        """List the noised answers that `fit` will ask for, which together will cost ε.

        `schema` has the dataset's public shape, classes and size. To decline a dataset, raise
        `UsageError` here.
        """

    def fetch(self, schema: Schema, public: PublicImages) -> object:
        """Get what `fit` will download. It is called first, so that a failure spends no ε."""
        return None

    def fit(self, data: PrivateData, run: Fit) -> State:
        """Train the generator, and return it as a dictionary of tensors.

        `data` is the only way to the records. It gives the planned releases, and refuses any other.
        """

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        """Yield batches of records with their labels, from the generator `state` alone.

        There is one record for each of `labels`, on the same device. Images are float32 in [0, 1],
        shaped `schema.shape`.
        """

    def decoder(self, state: State, schema: Schema) -> Decoder:
        """Optional: return a function from labels to images, for the white-box attacks.

        They search among its random draws, each of which must have a row for each label.
        """
        raise NotApplicableError("its samples are not one pass from a code to an image")

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        """Optional: return each record's log density, or minus its loss, for white-box attacks."""
        raise NotApplicableError("it has neither a likelihood nor a loss for single images")


class ArrayMethod(Method):
    """The base class of a method that only asks for counts, and is written in NumPy.

    Define `plan`, `fit_arrays` and `sample_arrays`, and draw random numbers only from the `random`
    that they are given. Such a method imports no PyTorch, and takes tables that do not fit into
    memory. It has no checkpoints, so an interrupted fit starts again.

    Do not define `fit` and `sample`. Checks, audits and attacks work on tensors, and reach your
    functions through those two.
    """

    cpu_only: ClassVar[bool] = True

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        """Fit the generator from noised counts, and return it as a dictionary of finite arrays."""
        raise NotImplementedError

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[NDArray[np.float64]]:
        """Yield batches of rows, `count` in all. `TableSchema.decoded` turns codes into rows."""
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
