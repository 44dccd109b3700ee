"""The secret random stream: noise, batch selection and shard assignment."""

import hashlib
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from randomgen import AESCounter
from torch import Tensor

from ppds_bench.core import devices
from ppds_bench.privacy.lookahead import Lookahead

GRID = 16
"""Noised values are whole multiples of the noise's deviation over this."""


def key_from(*words: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(words).encode()).digest()[:16])


def _normals(random: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.float64]:
    return random.standard_normal(shape)


def _gumbels(random: np.random.Generator, count: int) -> NDArray[np.float64]:
    return random.gumbel(size=count)


def _poisson(random: np.random.Generator, population: int, rate: float) -> NDArray[np.int64]:
    return random.choice(population, random.binomial(population, rate), replace=False)


def _integers(random: np.random.Generator, high: Any, size: tuple[int, ...]) -> NDArray[np.int64]:
    return random.integers(high, size=size)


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
        self._ahead = Lookahead(self._random) if devices.is_gpu(device) else None

    def _draw(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._ahead:
            return self._ahead.draw((function, arguments))
        return function(self._random, *arguments)

    def noised(self, exact: Tensor, deviation: float) -> Tensor:
        """`exact` plus Gaussian noise, rounded to a grid that is the same for every input.

        A plain sum of floats could only have come from some inputs, which gives the input away.
        Rounding is post-processing, so it costs no privacy, and adds 0.03% to the variance.
        """
        step = deviation / GRID
        normals = self._draw(_normals, tuple(exact.shape))
        if self._ahead:
            self._ahead.end_step()
        steps = self.to_device(normals).mul_(GRID)
        # Adding zero turns -0.0 into 0.0, whose sign would show on which side the sum fell.
        return (
            steps.add_(exact.double(), alpha=1 / step).round_().mul_(step).add_(0.0).to(exact.dtype)
        )

    def winner(self, scores: Tensor, scale: float) -> Tensor:
        """Zeros, and a one at place k with a chance in proportion to exp(scores[k] / scale)."""
        noised = scores.double() + scale * self.to_device(self._draw(_gumbels, len(scores)))
        return torch.zeros_like(scores).index_fill_(0, noised.argmax(), 1)

    def normals(self, shape: tuple[int, ...]) -> Tensor:
        """For a loss that is random. They are no part of the noise."""
        return self.to_device(self._draw(_normals, shape)).float()

    def poisson_indices(self, population: int, rate: float) -> NDArray[np.int64]:
        """Indices of a batch that each record joins independently with chance `rate`."""
        return self._draw(_poisson, population, rate)

    def integers(self, high: int | NDArray[np.int64], size: tuple[int, ...]) -> NDArray[np.int64]:
        return self._draw(_integers, high, size)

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
        if self._ahead:
            self._ahead.forget()
        if saved := state["generator"]:
            arrays = {
                name: np.array(values, np.uint8 if name == "state" else np.uint64)
                for name, values in saved["s"].items()
                if name != "offset"
            }
            self._random.bit_generator.state = saved | {"s": saved["s"] | arrays}
