"""Norm clipping that holds for any input: a row that is not finite contributes nothing."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ppds_bench.core import PrivacyError

_MARGIN = 1 - 1e-5
"""Clips just inside the bound, so that rounding in a float32 norm cannot carry a row past it."""
_ELEMENTWISE = (nn.ReLU, nn.LeakyReLU, nn.Tanh, nn.Sigmoid)

Loss = Callable[[Tensor], Tensor]
"""A network's output → a loss for each of its entries, computed from that entry alone."""


def clip_factors(norms: Tensor, clip: float) -> Tensor:
    return (clip * _MARGIN / norms).clamp_(max=1).nan_to_num_(0.0)


def clip_rows(rows: Tensor, clip: float) -> Tensor:
    factors = clip_factors(torch.linalg.vector_norm(rows, dim=1, keepdim=True), clip)
    return (rows * factors).nan_to_num_(0.0, 0.0, 0.0)


def clipped_gradient(network: nn.Module, inputs: Tensor, loss: Loss, clip: float) -> Tensor:
    """The sum over rows of each row's whole gradient, clipped to `clip`, as one flat vector."""
    linear = _is_plain_stack(network)
    if not linear:
        _check_layers(network)
    if not len(inputs):
        return inputs.new_zeros(sum(parameter.numel() for parameter in network.parameters()))
    if isinstance(network, nn.Sequential) and linear:
        return _in_one_pass(network, inputs, loss, clip)
    return _through_opacus(network, inputs, loss, clip)


def _is_plain_stack(network: nn.Module) -> bool:
    """Distinct linear layers with biases, and activations that leave their inputs intact."""
    if type(network) is not nn.Sequential:
        return False
    layers = [layer for layer in network if type(layer) is nn.Linear]
    others = [layer for layer in network if type(layer) is not nn.Linear]
    return len(list(network.parameters())) == 2 * len(layers) and all(
        type(layer) in _ELEMENTWISE and not getattr(layer, "inplace", False) for layer in others
    )


def _in_one_pass(network: nn.Sequential, inputs: Tensor, loss: Loss, clip: float) -> Tensor:
    """A linear layer with input a and output gradient d has the gradient d ⊗ [a, 1].

    Its squared norm is (‖a‖² + 1)‖d‖², and the clipped sum is a single matrix product.
    """
    if inputs.dim() != 2:
        raise PrivacyError("A stack of linear layers takes one flat row for each record.")
    layer_inputs, layer_outputs = [], []
    for layer in network:
        outputs = layer(inputs)
        if isinstance(layer, nn.Linear):
            layer_inputs.append(inputs.detach())
            layer_outputs.append(outputs)
        inputs = outputs
    pairs = list(
        zip(layer_inputs, torch.autograd.grad(loss(inputs).sum(), layer_outputs), strict=True)
    )
    squares = torch.stack(
        [(torch.linalg.vecdot(a, a) + 1) * torch.linalg.vecdot(d, d) for a, d in pairs]
    )
    factors = clip_factors(squares.sum(0).sqrt_(), clip)[:, None]
    parts = []
    for a, d in pairs:
        scaled = (d * factors).nan_to_num_(0.0, 0.0, 0.0)
        parts += [(scaled.T @ a.nan_to_num(0.0, 0.0, 0.0)).flatten(), scaled.sum(0)]
    return torch.cat(parts)


def _check_layers(network: nn.Module) -> None:
    from opacus.validators import ModuleValidator

    problems = ModuleValidator.validate(network, strict=False)
    if problems:
        raise PrivacyError(f"This network cannot be clipped per example: {problems[0]}")


def _through_opacus(network: nn.Module, inputs: Tensor, loss: Loss, clip: float) -> Tensor:
    from opacus import GradSampleModule

    # Opacus leaves un-noised gradients on the module, so it gets a copy that nobody else holds.
    private = GradSampleModule(copy.deepcopy(network), loss_reduction="sum")
    loss(private(inputs.detach().requires_grad_(inputs.is_floating_point()))).sum().backward()
    rows = torch.cat([p.grad_sample.flatten(1) for p in private.parameters()], dim=1)
    return clip_rows(rows, clip).sum(0)
