"""The secret random stream: noise, batch selection and shard assignment."""

import hashlib
import secrets
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from randomgen import AESCounter
from torch import Tensor

GRID = 16
"""Noised values are whole multiples of the noise's deviation over this."""


def key_from(*words: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(words).encode()).digest()[:16])


class SecretStream:
    """AES-128 in counter mode. It draws on the host, and hands the draws to the device.

    A `seed` is for public data: whoever knows it can subtract the noise. Otherwise the `key` is
    secret, and comes from the operating system unless the caller has drawn it there already.
    """

    def __init__(
        self, device: torch.device, seed: int | None = None, key: int | None = None
    ) -> None:
        self.seeded = seed is not None
        self._device = device
        if key is None:
            key = secrets.randbits(128) if seed is None else key_from(int(seed))
        self._random = np.random.Generator(AESCounter(key=key))

    def noised(self, exact: Tensor, deviation: float) -> Tensor:
        """`exact` plus Gaussian noise, rounded to a grid that is the same for every input.

        A plain sum of floats could only have come from some inputs, which gives the input away.
        Rounding is post-processing, so it costs no privacy, and adds 0.03% to the variance.
        """
        step = deviation / GRID
        steps = self.to_device(self._random.standard_normal(tuple(exact.shape))).mul_(GRID)
        # Adding zero turns -0.0 into 0.0, whose sign would show on which side the sum fell.
        return (
            steps.add_(exact.double(), alpha=1 / step).round_().mul_(step).add_(0.0).to(exact.dtype)
        )

    def poisson_indices(self, population: int, rate: float) -> NDArray[np.int64]:
        """A batch, in random order, that each record joins independently with chance `rate`."""
        size = self._random.binomial(population, rate)
        return self._random.choice(population, size, replace=False)

    def integers(self, high: int | NDArray[np.int64], size: tuple[int, ...]) -> NDArray[np.int64]:
        return self._random.integers(high, size=size)

    def to_device(self, array: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(array)
        if self._device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self._device, non_blocking=True)

    def state_dict(self) -> dict[str, Any]:
        """With lists for arrays, which a checkpoint can hold. It contains the key."""
        state: dict[str, Any] = dict(self._random.bit_generator.state)
        state["s"] = {name: np.asarray(values).tolist() for name, values in state["s"].items()}
        return {"generator": state, "seeded": self.seeded}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Without a `generator`, the fit goes on under this stream's own key."""
        self.seeded = state["seeded"]
        if saved := state["generator"]:
            arrays = {
                name: np.array(values, np.uint8 if name == "state" else np.uint64)
                for name, values in saved["s"].items()
                if name != "offset"
            }
            self._random.bit_generator.state = saved | {"s": saved["s"] | arrays}
