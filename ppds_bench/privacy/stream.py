"""The secret random stream: noise, batch selection and shard assignment."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


class SecretStream:
    """Draws on the host and hands the draws to the device without waiting for it.

    NumPy's generator takes a full 128-bit seed; PyTorch's keeps 32 bits, few enough to search.
    Without a seed, the stream starts from the operating system's entropy.
    """

    def __init__(self, device: torch.device, seed: int | None = None) -> None:
        self.seeded = seed is not None
        self._device = device
        self._random = np.random.default_rng(seed)

    def normal(self, like: Tensor) -> Tensor:
        """Standard normal values in the shape and precision of `like`.

        Training steps need many in float32, where the vectorised Box-Muller transform is faster
        than NumPy's sampler. A radius starts from 63 bits, so the tails reach 9.3 deviations.
        """
        if like.dtype == torch.float64:
            return self.to_device(self._random.standard_normal(tuple(like.shape)))
        pairs = (like.numel() + 1) // 2
        words = self._random.bit_generator.random_raw(pairs + (pairs + 1) // 2)
        uniform = self.to_device(words[:pairs].view(np.int64)).float().abs_().add_(1).mul_(2.0**-63)
        radii = uniform.log_().mul_(-2).sqrt_()
        angles = self.to_device(words[pairs:].view(np.int32)[:pairs]).mul(math.pi * 2.0**-31)
        values = radii.new_empty(2, pairs)
        torch.cos(angles, out=values[0])
        torch.sin(angles, out=values[1])
        return values.mul_(radii).flatten()[: like.numel()].view(like.shape)

    def poisson_batch(self, population: int, rate: float) -> Tensor:
        """Indices of a batch that each record joins independently with probability `rate`."""
        size = self._random.binomial(population, rate)
        return self.to_device(self._random.choice(population, size, replace=False))

    def integers(self, high: int | NDArray[np.int64], size: tuple[int, ...]) -> NDArray[np.int64]:
        return self._random.integers(high, size=size)

    def to_device(self, array: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(array)
        if self._device.type == "cuda":
            tensor = tensor.pin_memory()
        return tensor.to(self._device, non_blocking=True)

    def state_dict(self) -> dict[str, Any]:
        return {"generator": self._random.bit_generator.state, "seeded": self.seeded}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._random.bit_generator.state, self.seeded = state["generator"], state["seeded"]
