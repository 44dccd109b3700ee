"""Private k-means within each class, on the leading principal axes."""

import math

import torch
from torch import Tensor

from ppds_bench.kinds.images.methods.numerics.moments import Moments, row


class Clusters:
    def __init__(
        self, class_means: Tensor, axes: Tensor, variances: Tensor, active: Tensor
    ) -> None:
        """`active` is a [class, centre] mask of the centres that may take records."""
        self._class_means, self._axes = class_means, axes.contiguous()
        self._origins = class_means @ axes
        self._count = active.shape[1]
        self._barred = 1e30 * ~active
        self._reach = 0.8 * float(variances.sum().sqrt())
        self._centres = 0.1 * variances.sqrt() * torch.randn(active.numel(), len(variances))

    def _locate(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        point = x @ self._axes - row(self._origins, y)
        centres = row(self._centres.view(len(self._origins), -1), y).view(self._count, -1)
        distances = (centres - point).square().sum(1) + row(self._barred, y)
        return point, y * self._count + distances.argmin()

    def component(self, x: Tensor, y: Tensor) -> Tensor:
        return self._locate(x, y)[1]

    def improve(self, ask: Moments, name: str) -> None:
        """Run one round of k-means. A constant beside each offset carries the count with it."""
        constant = 0.4 * self._reach

        def offset(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
            point, group = self._locate(x, y)
            step = point - row(self._centres, group)
            step = step * (self._reach / step.norm()).clamp(max=1)
            return torch.cat([step, step.new_full((1,), constant)]), group

        clip = math.hypot(self._reach, constant)
        sums = ask.sums(name, offset, clip, len(self._centres))
        noise = ask.deviation(name) / constant
        self._centres += sums[:, :-1] / (sums[:, -1:] / constant).clamp(min=max(3 * noise, 1.0))

    def anchors(self) -> Tensor:
        """The centres as patterns."""
        origins = self._class_means.repeat_interleave(self._count, dim=0)
        return origins + self._centres @ self._axes.T
