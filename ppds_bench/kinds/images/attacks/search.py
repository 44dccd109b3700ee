"""How closely a generator can draw given images, for an attacker who holds it."""

from collections.abc import Callable

import torch
from torch import Tensor

from ppds_bench.core import Records, latent_replay
from ppds_bench.core.arrays import Floats

Decoder = Callable[[Tensor], Tensor]

GROUP = 5
_STARTS, _BATCH, _STEPS, _RATE = 1000, 500, 60, 0.1
_PRIOR_WEIGHT, _WIDTH = 1e-4, 16


def reconstruction_errors(decode: Decoder, records: Records) -> Floats:
    """Each image's least mean squared error over the codes, by descent from its nearest sample."""

    def free(x: Tensor, sizes: int) -> tuple[list[Tensor], Callable[[], Tensor]]:
        offsets = torch.zeros(len(x), sizes, requires_grad=True)
        return [offsets], lambda: offsets

    return _searched(decode, records, free, 1)


def group_errors(decode: Decoder, records: Records) -> Floats:
    """Like `errors`, for each `GROUP` records in turn, whose codes one small network must give."""

    def shared(x: Tensor, sizes: int) -> tuple[list[Tensor], Callable[[], Tensor]]:
        inputs = x.flatten(1).unflatten(0, (-1, GROUP))
        inputs = torch.nn.functional.normalize(inputs - inputs.mean(1, keepdim=True), dim=2)
        first = torch.randn(inputs.shape[2], _WIDTH).repeat(len(inputs), 1, 1).requires_grad_()
        second = torch.zeros(len(inputs), _WIDTH, sizes, requires_grad=True)

        def offsets() -> Tensor:
            return ((inputs @ first).tanh() @ second).flatten(0, 1) / _WIDTH**0.5

        return [first, second], offsets

    return _searched(decode, records[: len(records) // GROUP * GROUP], shared, GROUP)


def _searched(
    decode: Decoder,
    records: Records,
    mover: Callable[[Tensor, int], tuple[list[Tensor], Callable[[], Tensor]]],
    group: int,
) -> Floats:
    """Search the codes by gradient descent, and return each group's least error.

    `mover` gives the weights to train, and the offsets that they add to the codes.
    """
    x, y = torch.tensor(records.x), torch.tensor(records.y)
    starts, found = _nearest_codes(decode, x, y), []
    for rows in torch.arange(len(y)).split(_BATCH):
        images, labels, codes = x[rows], y[rows], [code[rows] for code in starts]
        sizes = [code[0].numel() if code.is_floating_point() else 0 for code in codes]
        weights, offsets = mover(images, sum(sizes))
        optimiser = torch.optim.Adam(weights, _RATE)
        best = torch.full((len(rows) // group,), torch.inf)
        for _ in range(_STEPS if sum(sizes) else 1):
            parts = zip(codes, offsets().split(sizes, 1), strict=True)
            moved = [code + part.view_as(code) if part.numel() else code for code, part in parts]
            error = (
                (latent_replay.replayed(decode, labels, moved) - images).flatten(1).square().mean(1)
            )
            best = torch.minimum(best, error.detach().view(-1, group).mean(1))
            if error.requires_grad:
                length = sum(m.square().sum() for m, size in zip(moved, sizes, strict=True) if size)
                optimiser.zero_grad()
                (error.sum() + _PRIOR_WEIGHT * length / sum(sizes)).backward()
                optimiser.step()
        found.append(best)
    return torch.cat(found).double().numpy()


@torch.no_grad()
def _nearest_codes(decode: Decoder, x: Tensor, y: Tensor) -> list[Tensor]:
    parts = []
    for label in y.unique():
        samples, codes = latent_replay.recorded(decode, label.expand(_STARTS))
        nearest = torch.cdist(x[y == label].flatten(1), samples.flatten(1)).argmin(1)
        parts.append([code[nearest] for code in codes])
    places = y.argsort(stable=True).argsort()
    return [torch.cat(code)[places] for code in zip(*parts, strict=True)]
