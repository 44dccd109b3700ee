"""Each record's gradient from one backward pass, for convolutions, linear layers, group norm
and embeddings.

The network runs under `torch.vmap`, so it cannot mix records. Only inside those four layers are
the records one batch, and there each weight's gradient is kept apart by record.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from ppds_bench.core import devices

_CACHED_VALUES = 2**18


class _Call(NamedTuple):
    apply: Callable[[Tensor], Tensor]
    weights: tuple[Tensor | None, ...]
    gradients: Callable[[Tensor, Tensor, int], Sequence[Tensor]]
    """From its input, its output's slope and the number of records to those of its weights."""
    least_axes: int
    linear: bool = False


def _plain(weight: Tensor | None) -> Any:
    return None if weight is None else weight.detach()


def _pair(value: int | Sequence[int]) -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else (value[0], value[-1])


def _linear(weight: Tensor, bias: Tensor | None = None) -> _Call | None:
    def gradients(x: Tensor, slope: Tensor, count: int) -> list[Tensor]:
        x, slope = (rows.reshape(count, -1, rows.shape[-1]) for rows in (x, slope))
        return [slope.mT @ x, slope.sum(1)]

    return _Call(
        lambda x: F.linear(x, _plain(weight), _plain(bias)),
        (weight, bias),
        gradients,
        2,
        linear=True,
    )


def _conv2d(
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> _Call | None:
    if groups != 1 or isinstance(padding, str) or _pair(dilation) != (1, 1):
        return None
    (down, across), (top, left), (height, width) = _pair(stride), _pair(padding), weight.shape[2:]

    def apply(x: Tensor) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        return F.conv2d(x, _plain(weight), _plain(bias), stride, padding)

    def gradients(x: Tensor, slope: Tensor, count: int) -> list[Tensor]:
        """With the channels last, each line of a patch is one run of memory."""
        x = F.pad(x.permute(0, 2, 3, 1), (0, 0, left, left, top, top)).contiguous()
        patches = x.unfold(1, height, down).unfold(2, width, across).permute(0, 1, 2, 4, 5, 3)
        slope = slope.permute(0, 2, 3, 1).reshape(count, -1, len(weight))
        products = x.new_empty(count, len(weight), weight[0].numel())
        cached = max(_CACHED_VALUES * count // patches.numel(), 1)
        step = count if devices.is_gpu(x.device) else cached
        parts = (
            patches.unflatten(0, (count, -1)).split(step),
            slope.split(step),
            products.split(step),
        )
        for record_inputs, slopes, out in zip(*parts, strict=True):
            torch.bmm(
                slopes.mT, record_inputs.reshape(len(record_inputs), slope.shape[1], -1), out=out
            )
        return [
            products.view(count, len(weight), height, width, -1).permute(0, 1, 4, 2, 3),
            slope.sum(1),
        ]

    return _Call(apply, (weight, bias), gradients, 4)


def _group_norm(
    num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> _Call | None:
    def apply(x: Tensor) -> Tensor:
        return F.group_norm(x, num_groups, _plain(weight), _plain(bias), eps)

    def gradients(x: Tensor, slope: Tensor, count: int) -> list[Tensor]:
        terms = F.group_norm(x, num_groups, eps=eps).mul_(slope), slope
        return [term.movedim(1, -1).reshape(count, -1, x.shape[1]).sum(1) for term in terms]

    return _Call(apply, (weight, bias), gradients, 2)


def _embedding(
    weight: Tensor,
    padding_idx: Any = None,
    max_norm: Any = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> _Call | None:
    if padding_idx is not None or max_norm is not None or scale_grad_by_freq:
        return None

    def gradients(x: Tensor, slope: Tensor, count: int) -> list[Tensor]:
        slope = slope.reshape(count, -1, weight.shape[1])
        places = x.reshape(count, -1, 1).long().expand_as(slope)
        return [slope.new_zeros(count, *weight.shape).scatter_add_(1, places, slope)]

    return _Call(lambda x: F.embedding(x, _plain(weight)), (weight,), gradients, 1)


_LAYERS: dict[Any, Callable[..., _Call | None]] = {
    F.linear: _linear,
    F.conv2d: _conv2d,
    F.group_norm: _group_norm,
    F.embedding: _embedding,
}


class _Together(torch.autograd.Function):
    """Hands a function all the records' rows as one batch. It exists only under `vmap`."""

    @staticmethod
    def forward(x: Tensor, record: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
        raise NotImplementedError

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def vmap(info: Any, in_dims: Any, *inputs: Any) -> tuple[Tensor, int]:
        x, _, function = inputs
        x = x.expand(info.batch_size, *x.shape) if in_dims[0] is None else x.movedim(in_dims[0], 0)
        return function(x.flatten(0, 1)).unflatten(0, x.shape[:2]), 0


class Use(NamedTuple):
    """One call of a layer: all the records' inputs and output slopes."""

    inputs: Tensor
    slopes: Tensor


class Outer(NamedTuple):
    """The gradients slope ⊗ input of a linear layer that meets one row of each record, once."""

    inputs: Tensor
    slopes: Tensor


class _NotOuterError(Exception):
    """Ends a forward pass at the first layer whose gradients would have to be written out."""


class _Taps(TorchFunctionMode):
    """Calls `meet` with each trained layer's input, and `collect` once its slope is known."""

    def __init__(
        self,
        weights: Sequence[Tensor],
        meet: Callable[[_Call, Tensor], None],
        collect: Callable[[_Call, Use], None],
    ) -> None:
        super().__init__()
        self._own, self._meet, self._collect = set(map(id, weights)), meet, collect
        self.start = weights[0].new_zeros((), requires_grad=True)
        """The backward pass goes to this, and so passes every tapped layer."""
        self.record = self.start

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        call = _LAYERS[func](*args[1:], **kwargs or {}) if func in _LAYERS and args else None
        if call and args[0].dim() >= call.least_axes and self._are_own(call.weights):
            return _Together.apply(args[0], self.record, lambda x: self._tapped(call, x))
        return func(*args, **kwargs or {})

    def _are_own(self, weights: Sequence[Tensor | None]) -> bool:
        """A weight that was computed may differ from record to record."""
        given = [weight for weight in weights if weight is not None]
        return all(isinstance(w, torch.nn.Parameter) for w in given) and any(
            id(w) in self._own for w in given
        )

    def _tapped(self, call: _Call, x: Tensor) -> Tensor:
        self._meet(call, x)
        out, version = call.apply(x) + self.start, x._version

        def collect(slope: Tensor) -> None:
            if x._version != version:
                raise RuntimeError("A layer's input was changed in place, so its gradient is lost.")
            self._collect(call, Use(x.detach(), slope))

        out.register_hook(collect)
        return out


@torch.enable_grad()
def _backward(
    loss: Callable[..., Tensor], weights: Sequence[Tensor], records: Any, count: int, taps: _Taps
) -> bool:
    """Whether the taps have met every use of a weight."""

    def tapped(record: Any, marker: Tensor) -> Tensor:
        taps.record = marker
        with taps:
            return loss(record)

    total = torch.vmap(tapped, randomness="different")(records, weights[0].new_zeros(count)).sum()
    if not total.requires_grad:
        return True
    _, *untapped = torch.autograd.grad(total, [taps.start, *weights], allow_unused=True)
    return all(gradient is None for gradient in untapped)


def record_gradients(
    loss: Callable[..., Tensor],
    weights: Sequence[Tensor],
    records: Any,
    count: int,
    only_outer: bool = False,
) -> list[Tensor | Outer] | None:
    """For each weight, every record's gradient of `loss(record)`, along a first axis.

    None if a weight is used in any other way than by these layers. With `only_outer`, which is for
    more records than memory could hold the gradients of, also if one would be written out.
    """
    found: dict[int, Tensor | Outer] = {}
    weight_ids, met = set(map(id, weights)), set[int]()

    def is_outer(call: _Call, inputs: Tensor) -> bool:
        return call.linear and inputs.shape[:-1] == (count,)

    def meet(call: _Call, inputs: Tensor) -> None:
        weight = id(call.weights[0])
        if only_outer and (not is_outer(call, inputs) or weight in met & weight_ids):
            raise _NotOuterError
        met.add(weight)

    def collect(call: _Call, use: Use) -> None:
        gradients: Sequence[Tensor | Outer]
        if is_outer(call, use.inputs):
            gradients = [Outer(use.inputs, use.slopes.clone()), use.slopes.clone()]
        else:
            gradients = call.gradients(use.inputs, use.slopes, count)
        for weight, gradient in zip(call.weights, gradients, strict=False):
            if (key := id(weight)) in weight_ids:
                found[key] = _whole(found[key]) + _whole(gradient) if key in found else gradient

    try:
        if not _backward(loss, weights, records, count, _Taps(weights, meet, collect)):
            return None
    except _NotOuterError:
        return None
    if only_outer and len(found) < len(weight_ids):
        return None
    return [found[id(w)] if id(w) in found else w.new_zeros(count, *w.shape) for w in weights]


def _whole(gradient: Tensor | Outer) -> Tensor:
    if isinstance(gradient, Outer):
        return gradient.slopes[:, :, None] * gradient.inputs[:, None]
    return gradient
