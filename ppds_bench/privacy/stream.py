"""The secret random stream: noise, batch selection and shard assignment.

Noised values are rounded, in double precision, to a sixteenth of the noise's deviation. What the
samplers' finite arithmetic does beyond that is estimated, and not proved:

- The Gaussian sampler's own rounding moves ε by about 0.002 in 10¹⁰ draws.
- Its tails end at 12.2 deviations, so a noise multiplier on private data is never below 0.2. At
  that multiplier, a value that only one of two neighbours could give has a chance of 3e-13.
- A selection's Gumbel noise comes from 53 random bits, which misses about 1e-16 of each
  candidate's chance.

With 50,000 candidates in all, the last two come to 6e-12. That fits in the tenth of δ that the
Gaussian curve leaves if δ is at least 1e-10. A very wide table compares more candidates.
"""

from __future__ import annotations

import functools
import hashlib
import logging
import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from randomgen import AESCounter

from ppds_bench.privacy.lookahead import Lookahead

if TYPE_CHECKING:
    import torch
    from torch import Tensor

Values = TypeVar("Values", NDArray[np.float64], "Tensor")
"""Counts are NumPy arrays, and the answers of the mechanisms for networks are tensors."""

GRID = 16
"""Noised values are whole multiples of the noise's deviation over this."""
_COMPILED_FROM = 2**14
"""For fewer values than this, compiled code saves too little to be worth loading."""


def key_from(*words: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(words).encode()).digest()[:16])


def _normals(random: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.float64]:
    return random.standard_normal(shape)


def _laplaces(random: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.float64]:
    return random.laplace(size=shape)


def _on_grid(
    exact: NDArray[np.float64], noise: NDArray[np.float64], step: float
) -> NDArray[np.float64]:
    """`exact` plus `GRID` steps for each unit of the noise, rounded to whole steps."""
    # Adding zero turns -0.0 into 0.0, whose sign would show on which side the sum fell.
    return np.rint(GRID * noise + exact * (1 / step)) * step + 0.0


def _gumbels(random: np.random.Generator, count: int) -> NDArray[np.float64]:
    return random.gumbel(size=count)


def _poisson(random: np.random.Generator, population: int, rate: float) -> NDArray[np.int64]:
    return random.choice(population, random.binomial(population, rate), replace=False)


def _integers(random: np.random.Generator, high: Any, size: tuple[int, ...]) -> NDArray[np.int64]:
    return random.integers(high, size=size)


@functools.cache
def _warn_of_software_aes() -> None:
    logging.getLogger(__name__).warning(
        "Warning. This processor lacks x86's AES instructions, so the noise is the same but slower."
    )


class SecretStream:
    """AES-128 in counter mode. It draws on the host, and hands the draws to any `device`.

    A `seed` is for public data: whoever knows it can subtract the noise. Otherwise the `key` is
    secret, and comes from the operating system unless the caller has drawn it there already.
    """

    def __init__(
        self, device: torch.device | None, seed: int | None = None, key: int | None = None
    ) -> None:
        self.seeded = seed is not None
        self._device = device
        if key is None:
            key = secrets.randbits(128) if seed is None else key_from(int(seed))
        counter = AESCounter(key=key)
        self._random = np.random.Generator(counter)
        self._ahead: Lookahead | None = None
        if device:
            from ppds_bench.core import devices

            self._ahead = Lookahead(self._random) if devices.is_gpu(device) else None
            if not counter.use_aesni:  # Only networks draw enough for it to matter.
                _warn_of_software_aes()

    def _draw(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._ahead:
            return self._ahead.draw((function, arguments))
        return function(self._random, *arguments)

    def noised(self, exact: Values, deviation: float) -> Values:
        """`exact` plus Gaussian noise, rounded to a grid that is the same for every input.

        A plain sum of floats could only have come from some inputs, which gives the input away.
        Rounding is post-processing, so it costs no privacy, and adds 0.03% to the variance.
        """
        step = deviation / GRID
        if not isinstance(exact, np.ndarray) and self._suits_compiled_code(exact):
            return self._noised_in_one_pass(exact, step)
        normals = self._draw(_normals, tuple(exact.shape))
        if self._ahead:
            self._ahead.end_step()
        if isinstance(exact, np.ndarray):
            return _on_grid(exact, normals, step)
        steps = self.to_device(normals).mul_(GRID).add_(exact.double(), alpha=1 / step)
        return steps.round_().mul_(step).add_(0.0).to(exact.dtype)

    def laplace_noised(self, exact: NDArray[np.float64], scale: float) -> NDArray[np.float64]:
        """`exact` plus Laplace noise, rounded as in `noised`."""
        return _on_grid(exact, self._draw(_laplaces, exact.shape), scale / GRID)

    def _suits_compiled_code(self, exact: Tensor) -> bool:
        """Large float32 tensors, such as gradients. A fit has too few float64 sums to gain."""
        on_host = exact.is_cpu and not self._ahead
        return on_host and exact.element_size() == 4 and exact.numel() >= _COMPILED_FROM

    def _noised_in_one_pass(self, exact: Tensor, step: float) -> Tensor:
        from ppds_bench.privacy.noise_kernel import add_rounded_noise

        values, out = exact.detach().flatten().numpy(), exact.new_empty(exact.numel())
        add_rounded_noise(self._random, values, float(step), GRID, out.numpy())
        return out.view(exact.shape)

    def winner(self, scores: NDArray[np.float64], scale: float) -> NDArray[np.float64]:
        """Zeros, and a one at place k with a chance in proportion to exp(scores[k] / scale)."""
        marks = np.zeros(len(scores))
        marks[np.argmax(scores + scale * self._draw(_gumbels, len(scores)))] = 1
        return marks

    def normals(self, shape: tuple[int, ...]) -> Tensor:
        """Secret Gaussian draws for a random loss. They are not privacy noise."""
        return self.to_device(self._draw(_normals, shape)).float()

    def poisson_indices(self, population: int, rate: float) -> NDArray[np.int64]:
        """Indices of a batch that each record joins independently with chance `rate`."""
        return self._draw(_poisson, population, rate)

    def integers(self, high: int | NDArray[np.int64], size: tuple[int, ...]) -> NDArray[np.int64]:
        return self._draw(_integers, high, size)

    def to_device(self, array: NDArray[Any]) -> Tensor:
        import torch

        tensor = torch.from_numpy(array)
        if self._device and self._device.type == "cuda":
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
