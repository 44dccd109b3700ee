"""The generator network of CTGAN, which GEM uses too."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_BLOCKS = 2


class _Block(nn.Sequential):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(nn.Linear(inputs, width), nn.BatchNorm1d(width), nn.ReLU())

    def forward(self, rows: Tensor) -> Tensor:
        return torch.cat([super().forward(rows), rows], 1)


class ResidualNetwork(nn.Module):
    """Two blocks, each of whose output is joined to its input, and then a linear layer."""

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(_Block(inputs + k * width, width) for k in range(_BLOCKS)))
        self.last = nn.Linear(inputs + _BLOCKS * width, outputs)

    def forward(self, rows: Tensor) -> Tensor:
        logits: Tensor = self.last(self.blocks(rows))
        return logits


def chances_by_column(logits: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    """A softmax for each column's stretch of the logits."""
    return [part.softmax(1) for part in logits.split(list(sizes), 1)]
