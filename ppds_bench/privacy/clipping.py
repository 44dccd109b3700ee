"""Norm clipping that holds for any input: a row that is not finite contributes nothing."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ppds_bench.core import PrivacyError

_MARGIN = 1 - 1e-5
"""Clips just inside the bound, so that rounding in a float32 norm cannot carry a row past it."""
_ELEMENTWISE = (nn.ReLU, nn.LeakyReLU, nn.Tanh, nn.Sigmoid)

Loss = Callable[[Tensor], Tensor]
"""The network's output for one row → that row's loss."""


class Term(NamedTuple):
    """Rows of input, their loss, and the weight of their clipped gradients in a sum."""

    inputs: Tensor
    loss: Loss
    weight: float = 1.0


def clip_factors(norms: Tensor, clip: float) -> Tensor:
    return (clip * _MARGIN / norms).clamp_(max=1).nan_to_num_(0.0)


def clip_rows(rows: Tensor, clip: float) -> Tensor:
    factors = clip_factors(torch.linalg.vector_norm(rows, dim=1, keepdim=True), clip)
    return (rows * factors).nan_to_num_(0.0, 0.0, 0.0)


def clipped_gradient(
    network: nn.Module, terms: Sequence[Term], clip: float, by_tensor: bool = False
) -> Tensor:
    """The weighted sum of every row's whole gradient, clipped to `clip`, as one flat vector.

    With `by_tensor`, each of the network's k tensors is clipped on its own, to `clip`/√k.
    """
    plain = _is_plain_stack(network)
    if not plain:
        _check_layers(network)
    filled = [term for term in terms if len(term.inputs)]
    if not filled:
        return torch.cat([p.new_zeros(p.numel()) for p in network.parameters()])
    if plain and isinstance(network, nn.Sequential) and filled[0].inputs.dim() == 2:
        return _in_one_pass(network, filled, clip, by_tensor)
    return torch.stack([_row_by_row(network, term, clip, by_tensor) for term in filled]).sum(0)


def _is_plain_stack(network: nn.Module) -> bool:
    """Distinct linear layers with biases, activations that leave their inputs intact, no hooks."""
    if type(network) is not nn.Sequential:
        return False
    tensors = [t for m in network if type(m) is nn.Linear for t in (m.weight, m.bias)]
    others = [m for m in network if type(m) is not nn.Linear]
    return (
        len({id(t) for t in tensors if t is not None}) == len(tensors)
        and all(type(m) in _ELEMENTWISE and not vars(m).get("inplace") for m in others)
        and not any(map(_is_altered, (network, *network)))
        and not torch.nn.modules.module._has_any_global_hook()
    )


def _is_altered(layer: nn.Module) -> bool:
    forward = layer._forward_hooks or layer._forward_pre_hooks or "forward" in vars(layer)
    return bool(forward or layer._backward_hooks or layer._backward_pre_hooks)


def _in_one_pass(
    network: nn.Sequential, terms: Sequence[Term], clip: float, by_tensor: bool
) -> Tensor:
    """A linear layer with input a and output gradient d has the gradient d ⊗ [a, 1].

    Its squared norm is (‖a‖² + 1)‖d‖², and the clipped sum is a single matrix product.
    """
    inputs, counts = torch.cat([t.inputs.detach() for t in terms]), [len(t.inputs) for t in terms]
    layer_inputs, layer_outputs = [], []
    for layer in network:
        outputs = layer(inputs)
        if isinstance(layer, nn.Linear):
            layer_inputs.append(inputs.detach())
            layer_outputs.append(outputs)
        inputs = outputs
    losses = [torch.vmap(t.loss)(o).sum() for t, o in zip(terms, inputs.split(counts), strict=True)]
    slopes = torch.autograd.grad(losses, layer_outputs)
    pairs = list(zip(layer_inputs, slopes, strict=True))
    input_norms, slope_norms = (
        torch.stack([torch.linalg.vector_norm(rows, dim=1) for rows in side])
        for side in (layer_inputs, slopes)
    )
    if by_tensor:
        norms = torch.stack([input_norms * slope_norms, slope_norms], dim=1).flatten(0, 1)
    else:
        norms = ((input_norms.square() + 1) * slope_norms.square()).sum(0, keepdim=True).sqrt()
    factors = clip_factors(norms, clip / math.sqrt(len(norms)))[..., None]
    for term, part in zip(terms, factors.split(counts, dim=1), strict=True):
        part.mul_(term.weight)
    sizes = [size for a, d in pairs for size in (d.shape[1] * a.shape[1], d.shape[1])]
    total = factors.new_empty(sum(sizes))
    parts = total.split(sizes)
    for index, (a, d) in enumerate(pairs):
        weight, bias = parts[2 * index : 2 * index + 2]
        scaled = (d * factors[2 * index if by_tensor else 0]).nan_to_num_(0.0, 0.0, 0.0)
        torch.mm(scaled.T, a.nan_to_num_(0.0, 0.0, 0.0), out=weight.view(len(bias), -1))
        if by_tensor:
            scaled = (d * factors[2 * index + 1]).nan_to_num_(0.0, 0.0, 0.0)
        torch.sum(scaled, 0, out=bias)
    return total


def _check_layers(network: nn.Module) -> None:
    from opacus.validators import ModuleValidator

    problems = ModuleValidator.validate(network, strict=False)
    if problems:
        raise PrivacyError(f"This network cannot be clipped per example: {problems[0]}")


@torch.no_grad()
def _row_by_row(network: nn.Module, term: Term, clip: float, by_tensor: bool) -> Tensor:
    """Each row is a batch of its own, so the bound holds even if the network mixes its rows.

    Opacus's hooks would trust the network on that. Here, too, no gradient lands on any tensor,
    and the network's buffers stay as they were.
    """
    inputs, loss, share = term
    buffers = {name: buffer.clone() for name, buffer in network.named_buffers()}

    def row_loss(weights: dict[str, Tensor], row: Tensor) -> Tensor:
        return loss(torch.func.functional_call(network, (weights, buffers), row[None])[0]).sum()

    weights = {name: weight.detach() for name, weight in network.named_parameters()}
    gradients = torch.vmap(torch.func.grad(row_loss), in_dims=(None, 0))(weights, inputs)
    blocks = [g.reshape(len(inputs), -1) for g in gradients.values()]
    blocks = blocks if by_tensor else [torch.cat(blocks, dim=1)]
    bound = clip / math.sqrt(len(blocks))
    return share * torch.cat([clip_rows(rows, bound).sum(0) for rows in blocks])
