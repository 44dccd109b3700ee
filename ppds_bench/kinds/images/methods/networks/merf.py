"""The generator of DP-MERF's authors, which PEARL's and DP-MEPF's use too."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.kinds.images.methods.networks.shared import cropped, one_hot, reduced


class Generator(nn.Module):
    def __init__(self, schema: Schema, code_size: int) -> None:
        super().__init__()
        self.schema, self.code_size = schema, code_size
        height, width = reduced(schema, 4)
        self.dense = nn.Sequential(
            nn.Linear(code_size + schema.n_classes, 200),
            nn.BatchNorm1d(200),
            nn.ReLU(),
            nn.Linear(200, 16 * height * width),
            nn.BatchNorm1d(16 * height * width),
            nn.Unflatten(1, (16, height, width)),
        )
        self.upward = nn.Sequential(
            UpsampledConv(16, 8, height, width),
            nn.ReLU(),
            UpsampledConv(8, schema.shape[0], 2 * height, 2 * width),
            nn.Sigmoid(),
        )

    def forward(self, labels: Tensor) -> Tensor:
        code = torch.randn(len(labels), self.code_size, device=labels.device)
        inputs = torch.cat([code, one_hot(labels, self.schema.n_classes)], dim=1)
        return cropped(self.upward(self.dense(inputs)), self.schema)


class UpsampledConv(nn.Conv2d):
    """Bilinear doubling and a 5 × 5 convolution, as two matrix products.

    Both are linear along each axis, and with so few channels the products are several times
    faster than the convolution kernels.
    """

    rows: Tensor
    columns: Tensor

    def __init__(self, inputs: int, outputs: int, height: int, width: int) -> None:
        super().__init__(inputs, outputs, 5, padding=2)
        rows = self._taps(height).flatten(0, 1).T.contiguous()
        self.register_buffer("rows", rows, persistent=False)
        self.register_buffer("columns", self._taps(width), persistent=False)

    @staticmethod
    def _taps(size: int) -> Tensor:
        """[source, tap, target]: the doubled line, as each of the five taps sees it."""
        doubled = F.interpolate(torch.eye(size)[None], 2 * size, mode="linear", align_corners=True)
        return F.pad(doubled[0], (2, 2)).unfold(1, 2 * size, 1).contiguous()

    def forward(self, input: Tensor) -> Tensor:
        assert self.bias is not None
        across = torch.einsum("ocij,wjv->cwiov", self.weight, self.columns)
        lines = input.transpose(1, 2).flatten(2) @ across.flatten(0, 1).flatten(1)
        lines = lines.view(len(input), self.rows.shape[1], -1)
        image = torch.bmm(self.rows.expand(len(input), -1, -1), lines)
        return (image.unflatten(2, (self.out_channels, -1)) + self.bias[:, None]).transpose(1, 2)
