"""Small pieces that the training loops share."""

import copy
from collections.abc import Callable, Iterable
from typing import TypeVar

import torch
from torch import Tensor, nn

from ppds_bench.core.interfaces.method import Batches, Fit, State

SAMPLE_BATCH = 500
_DENOISINGS = 8
BY_BATCH = "its generator normalises by the batch, so an image has no code of its own"

_Module = TypeVar("_Module", bound=nn.Module)


def adam(
    parameters: Iterable[Tensor],
    rate: float,
    betas: tuple[float, float] = (0.9, 0.999),
    weight_decay: float = 0.0,
) -> torch.optim.Adam:
    tensors = list(parameters)
    fused = not tensors[0].is_meta
    return torch.optim.Adam(tensors, rate, betas, weight_decay=weight_decay, fused=fused)


def draw_labels(run: Fit, classes: int, count: int) -> Tensor:
    """Labels for fakes that stand against a batch of real records, in the same class shares."""
    if run.shares is None:
        return torch.randint(classes, (count,), device=run.device)
    return torch.bucketize(torch.rand(count, device=run.device), run.shares.cumsum(0)[:-1])


def descend(optimiser: torch.optim.Optimizer, output: Tensor, slope: Tensor | None = None) -> None:
    """One step down a loss, or down `slope`, the loss's gradient at `output`."""
    parameters = optimiser.param_groups[0]["params"]
    output.backward(slope, inputs=parameters)
    optimiser.step()
    optimiser.zero_grad()


def descend_flat(optimiser: torch.optim.Optimizer, gradient: Tensor) -> None:
    """One step down a gradient given as one flat vector over the optimiser's parameters."""
    parameters = optimiser.param_groups[0]["params"]
    for parameter, part in zip(
        parameters, gradient.split([p.numel() for p in parameters]), strict=True
    ):
        parameter.grad = part.view_as(parameter)
    optimiser.step()
    optimiser.zero_grad()


def set_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    optimiser.param_groups[0]["lr"] = rate


class Average(nn.Module):
    """A moving average of a network's weights. With a decay of 0 it is the last iterate."""

    def __init__(self, network: nn.Module, decay: float) -> None:
        super().__init__()
        self.network = copy.deepcopy(network)
        self._decay = decay
        self._pairs = list(self.network.parameters()), list(network.parameters())
        self._buffer_pairs = list(zip(self.network.buffers(), network.buffers(), strict=True))

    @torch.no_grad()
    def update(self, updates_so_far: int) -> None:
        torch._foreach_lerp_(*self._pairs, max(1 - self._decay, 1 / (updates_so_far + 1)))  # type: ignore[arg-type]
        for kept, live in self._buffer_pairs:
            kept.copy_(live)


def blacken(images: Tensor, black: float) -> Tensor:
    """Set the pixels below `black` to zero.

    A sigmoid leaves a faint background that differs by class. Tree models split on it, and then
    fail on real images, whose background lies below every such split. Colour images have none.
    """
    return images * (images >= black) if images.shape[1] == 1 else images


def loaded(network: _Module, state: State) -> _Module:
    """The fitted network, to be run and not trained."""
    network.load_state_dict(state)
    return network.eval().requires_grad_(False)


def generate(generator: nn.Module, state: State, labels: Tensor) -> Batches:
    """Samples from a generator that maps labels to images."""
    generator.load_state_dict(state)
    generator.to(labels.device)
    for batch in labels.split(SAMPLE_BATCH):
        yield generator(batch), batch


def denoising(denoise: Callable[[Tensor, Tensor], Tensor], images: Tensor, level: float) -> Tensor:
    """Minus each image's error at one noise level. All the images share the draws."""
    levels, draws = (
        images.new_full((len(images),), level),
        torch.randn(_DENOISINGS, *images.shape[1:]),
    )
    errors = [
        (denoise(images + level * draw, levels) - images).flatten(1).square().mean(1)
        for draw in draws
    ]
    return -torch.stack(errors).mean(0)
