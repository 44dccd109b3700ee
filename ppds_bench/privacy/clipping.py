"""Norm clipping that holds for any input: a row that is not finite contributes nothing."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ppds_bench.core import PrivacyError, devices
from ppds_bench.privacy import layers
from ppds_bench.privacy.layers import Outer

_MARGIN = 1 - 1e-5
"""Clips just inside the bound, so that rounding in a float32 norm cannot carry a row past it."""
_RUN = 256
"""Rounding in a float32 norm of this many values stays within the margin."""
_LONGEST_FACTOR = 1e15
"""To bring a longer one down takes numbers so small that float32 may round them up by half."""
_LEAST_SCALE = torch.finfo(torch.float32).tiny
"""Below this, float32 has too few digits to stay within the margin."""
_DENSE_CHUNK = 1024
_ELEMENTWISE = (nn.ReLU, nn.LeakyReLU, nn.Tanh, nn.Sigmoid)

Loss = Callable[[Tensor], Tensor]
"""The network's output for one row → that row's loss."""


Encoded = Tensor | tuple[Tensor, ...]
"""The network's input; or its inputs, followed by the loss's target."""


class Term(NamedTuple):
    """Rows of input, their loss, and the weight of their clipped gradients in a sum."""

    inputs: Tensor
    loss: Loss
    weight: float = 1.0


def clip_factors(norms: Tensor, clip: float) -> Tensor:
    factors = (clip * _MARGIN / norms).clamp_(max=1).nan_to_num_(0.0)
    return factors.masked_fill_(factors < _LEAST_SCALE, 0)


def _norms(rows: Tensor) -> Tensor:
    """Run by run, and then in double precision: a long float32 sum loses its last terms."""
    runs, rest = rows.tensor_split([rows.shape[1] // _RUN * _RUN], dim=1)
    parts = runs.unflatten(1, (runs.shape[1] // _RUN, _RUN)), rest[:, None]
    return torch.cat([part.norm(dim=2) for part in parts], 1).double().norm(dim=1).to(rows.dtype)


def _factor_norms(rows: Tensor) -> Tensor:
    """Of one side of an outer product, which may be tiny where the other is huge."""
    norms = torch.linalg.vector_norm(rows, dim=1, dtype=torch.float64)
    return norms.masked_fill_(norms > _LONGEST_FACTOR, math.inf)


def clip_rows(rows: Tensor, clip: float) -> Tensor:
    return (rows * clip_factors(_norms(rows), clip)[:, None]).nan_to_num_(0.0, 0.0, 0.0)


def trained(network: nn.Module) -> dict[str, Tensor]:
    """The weights that are not frozen."""
    weights: dict[str, Tensor] = {n: p for n, p in network.named_parameters() if p.requires_grad}
    if not weights:
        raise PrivacyError("This network has no weight to train: all are frozen.")
    if any(weight.element_size() < 4 for weight in weights.values()):
        raise PrivacyError("Half precision rounds a gradient past its bound. Use float32 weights.")
    return weights


def clipped_gradient(
    network: nn.Module,
    terms: Sequence[Term],
    clip: float,
    by_tensor: bool = False,
    seed: Callable[[], int] = int,
) -> Tensor:
    """The weighted sum of every row's whole gradient, clipped to `clip`, as one flat vector over
    the `trained` weights. With `by_tensor`, each of those k is clipped on its own, to `clip`/√k.

    A network that draws random numbers, as dropout does, gets them from `seed()`. The public
    stream stays as it was, or else it would show how many rows there were.
    """
    filled = [term for term in terms if len(term.inputs)]
    flat = all(term.inputs.dim() == 2 for term in filled)
    if filled and flat and isinstance(network, nn.Sequential) and _is_plain_stack(network):
        return _in_one_pass(network, filled, clip, by_tensor)
    total = zero_gradient(network)
    for inputs, loss, weight in filled:
        with devices.secretly_seeded(seed(), total.device):
            for rows in inputs.detach().split(chunk_of(network, 1)):
                total += weight * clipped_draws(network, rows[:, None], loss, clip, by_tensor)
    return total


def zero_gradient(network: nn.Module) -> Tensor:
    if not _is_plain_stack(network):
        _check_layers(network)
    return torch.cat([p.new_zeros(p.numel()) for p in trained(network).values()])


def chunk_of(network: nn.Module, draws: int) -> int:
    """How many records to take at once."""
    return _DENSE_CHUNK if draws == 1 and _is_dense(network) else _held_at_once(network, draws)


def _is_dense(network: nn.Module) -> bool:
    linear = [m for m in network.modules() if type(m) is nn.Linear]
    return {*map(id, trained(network).values())} <= {id(p) for m in linear for p in m.parameters()}


def _held_at_once(network: nn.Module, draws: int) -> int:
    """Of the records' gradients. Each chunk has a fixed cost in Python, and memory limits it."""
    weights = list(trained(network).values())
    rows, values = (1024, 2**28) if devices.is_gpu(weights[0].device) else (256, 2**25)
    return max(min(rows // draws, values // sum(weight.numel() for weight in weights)), 1)


def _is_plain_stack(network: nn.Module) -> bool:
    """Distinct linear layers with biases, activations that leave their inputs intact, no hooks."""
    if type(network) is not nn.Sequential:
        return False
    if torch.nn.modules.module._has_any_global_hook() or _is_altered(network):
        return False
    tensors = []
    for layer in network:
        if _is_altered(layer):
            return False
        if type(layer) is nn.Linear:
            tensors += [layer.weight, layer.bias]
        elif type(layer) not in _ELEMENTWISE or vars(layer).get("inplace"):
            return False
    distinct = {id(tensor) for tensor in tensors if tensor is not None}
    return len(distinct) == len(tensors) and all(tensor.requires_grad for tensor in tensors)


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
        torch.stack([_factor_norms(rows) for rows in side]) for side in (layer_inputs, slopes)
    )
    if by_tensor:
        norms = torch.stack([input_norms * slope_norms, slope_norms], dim=1).flatten(0, 1)
    else:
        norms = ((input_norms.square() + 1) * slope_norms.square()).sum(0, keepdim=True).sqrt()
    factors = clip_factors(norms, clip / math.sqrt(len(norms)))[..., None].to(inputs.dtype)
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

    problems = [
        p for p in ModuleValidator.validate(network, strict=False) if "training mode" not in str(p)
    ]
    if problems:
        raise PrivacyError(f"This network cannot be clipped per example: {problems[0]}")


def clipped_draws(
    network: nn.Module, encoded: Encoded, loss: Callable[..., Tensor], clip: float, by_tensor: bool
) -> Tensor:
    """The same sum, for tensors shaped (records, draws, …). A record's loss is its draws' mean.

    Each record is a batch of its own, so the bound holds even if the network mixes its rows.
    Opacus's hooks would trust the network on that. Here, too, no gradient lands on any tensor,
    and the network's buffers stay as they were.
    """
    weights = trained(network)
    parts = (encoded,) if isinstance(encoded, Tensor) else tuple(encoded)

    def record_loss(parameters: dict[str, Tensor], record: tuple[Tensor, ...]) -> Tensor:
        inputs, target = (record[:-1], record[-1:]) if len(record) > 1 else (record, ())
        # Fresh ones each time, or a record's gradient would depend on its place in the batch.
        buffers = {name: buffer.clone() for name, buffer in network.named_buffers()}
        outputs = torch.func.functional_call(network, (parameters, buffers), inputs)
        return torch.vmap(loss, randomness="different")(outputs, *target).sum() / len(outputs)

    loss_of_record, tensors = partial(record_loss, {}), list(weights.values())
    (count, draws), bound = parts[0].shape[:2], clip / math.sqrt(len(tensors) if by_tensor else 1)
    if (
        draws == 1
        and _is_dense(network)
        and (
            outer := layers.record_gradients(loss_of_record, tensors, parts, count, only_outer=True)
        )
    ):
        return _clipped_sum(outer, bound, by_tensor, tensors[0].dtype)
    total = tensors[0].new_zeros(sum(weight.numel() for weight in tensors))
    for some in zip(*(part.split(_held_at_once(network, draws)) for part in parts), strict=True):
        gradients = layers.record_gradients(loss_of_record, tensors, some, len(some[0]))
        if gradients is None:
            each = torch.vmap(torch.func.grad(record_loss), (None, 0), randomness="different")
            with torch.no_grad():
                found = each({name: weight.detach() for name, weight in weights.items()}, some)
            gradients = [gradient.contiguous() for gradient in found.values()]
        total += _clipped_sum(gradients, bound, by_tensor, total.dtype)
    return total


def _clipped_sum(
    gradients: Sequence[Tensor | Outer], bound: float, by_tensor: bool, dtype: torch.dtype
) -> Tensor:
    norms = torch.stack([_record_norms(gradient) for gradient in gradients])
    scales = clip_factors(norms if by_tensor else norms.norm(dim=0).expand_as(norms), bound)
    # Finite norms mean finite gradients, which need no cleaning. A GPU would wait for this check.
    finite = not devices.is_gpu(norms.device) and bool(norms.isfinite().all())
    return torch.cat([*map(partial(_scaled_sum, finite=finite), gradients, scales.to(dtype))])


def _as_stored(gradient: Tensor) -> tuple[Tensor, list[int]]:
    """With a weight's axes in the order of its memory, so that it flattens without a copy."""
    axes = sorted(range(1, gradient.dim()), key=gradient.stride, reverse=True)
    return gradient.permute(0, *axes), axes


def _record_norms(gradient: Tensor | Outer) -> Tensor:
    """The norm of d ⊗ a is ‖d‖‖a‖, so such a gradient is never written out."""
    if isinstance(gradient, Outer):
        return _factor_norms(gradient.inputs) * _factor_norms(gradient.slopes)
    return _norms(_as_stored(gradient)[0].reshape(len(gradient), -1)).double()


def _scaled_sum(gradient: Tensor | Outer, scales: Tensor, finite: bool) -> Tensor:
    if isinstance(gradient, Outer):
        scaled = (gradient.slopes * scales[:, None]).nan_to_num_(0.0, 0.0, 0.0)
        return (scaled.T @ gradient.inputs.nan_to_num(0.0, 0.0, 0.0)).flatten()
    stored, axes = _as_stored(gradient)
    rows = stored.reshape(len(stored), -1)
    total = scales @ (rows if finite else rows.nan_to_num_(0.0, 0.0, 0.0))
    return total.view(stored.shape[1:]).permute([*map(axes.index, sorted(axes))]).flatten()
