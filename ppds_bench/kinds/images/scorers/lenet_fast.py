"""LeNet's SGD steps on a CPU without autograd: compiled convolutions, and BLAS for the rest."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Records
from ppds_bench.kinds.images.scorers import lenet_kernels as kernels
from ppds_bench.kinds.images.scorers.lenet_kernels import Singles
from ppds_bench.kinds.images.scorers.lenet_model import KERNEL, MOMENTUM, WEIGHT_DECAY, LeNet
from ppds_bench.kinds.images.scorers.vectors import LANES

_IMAGES = 128
"""How many images the stages hold."""
_GROUPS = _IMAGES // LANES
_NEGLIGIBLE = 1e-20
"""Logit gradients below this become zero, before they turn into slow subnormal numbers."""


def _planes(channels: int, height: int, width: int) -> Singles:
    """Zeros in the kernels' layout. PyTorch aligns them to cache lines, which NumPy does not."""
    return torch.zeros(_GROUPS, channels, height, width, LANES, dtype=torch.float32).numpy()


class _Stage:
    """A convolution with its pooling and ReLU. It owns its padded input, `x`, and `d_x`."""

    def __init__(
        self, conv: nn.Conv2d, gradients: dict[Tensor, Tensor], size: tuple[int, ...], first: bool
    ) -> None:
        self.padding = int(conv.padding[0]), int(conv.padding[1])
        height, width = size[0] + 2 * self.padding[0], size[1] + 2 * self.padding[1]
        self.x = _planes(conv.in_channels, height, width)
        self.d_x = _planes(0 if first else conv.in_channels, height, width)
        self.out_size = rows, columns = (height - KERNEL + 1) // 2, (width - KERNEL + 1) // 2
        self._winners = np.zeros((_GROUPS, conv.out_channels, rows, columns * LANES), np.uint8)
        self._weight, self._bias = (p.detach().numpy() for p in conv.parameters())
        self._d_weight, self._d_bias = (gradients[p].numpy() for p in conv.parameters())

    def forward(self, out: Singles, padding: tuple[int, int]) -> None:
        top, left = padding
        kernels.forward(self.x, self._weight, self._bias, out, top, left, self._winners)

    def backward(self, d_out: Singles, padding: tuple[int, int]) -> None:
        top, left = padding
        kernels.backward(
            self.x,
            self._weight,
            d_out,
            top,
            left,
            self._winners,
            self._d_weight,
            self._d_bias,
            self.d_x,
        )


class FastTrainer:
    """The steps of `StockTrainer`, equal up to rounding, for a model on the CPU."""

    def __init__(self, model: LeNet, train: Records) -> None:
        self._train = train
        self._gradients: dict[Tensor, Tensor] = {p: torch.zeros_like(p) for p in model.parameters()}
        self._sgd_state = [
            (p.detach().view(-1).numpy(), d.view(-1).numpy(), np.zeros(p.numel(), np.float32))
            for p, d in self._gradients.items()
        ]
        self._first = _Stage(model.conv1, self._gradients, train.x.shape[2:], first=True)
        self._second = _Stage(model.conv2, self._gradients, self._first.out_size, first=False)
        self._features = _planes(model.conv2.out_channels, *self._second.out_size)
        self._columns = torch.from_numpy(self._features).view(_GROUPS, -1, LANES).transpose(0, 1)
        self._dense = model.dense1, model.dense2, model.dense3

    @torch.no_grad()
    def epoch(self, order: Tensor, batch: int, rate: float) -> None:
        """Take one step for each `batch` rows of `order`, and leave the weights in the model."""
        momentum, decay = np.float32(MOMENTUM), np.float32(WEIGHT_DECAY)
        for rows in order.split(batch):
            for part in rows.split(_IMAGES):
                self._add_gradients(part, 1 / len(rows))
            for weights, gradient, velocity in self._sgd_state:
                kernels.descend(weights, gradient, velocity, np.float32(rate), momentum, decay)

    @torch.no_grad()
    def logits(self, images: Singles) -> Tensor:
        """What the model returns for these images, which must have the training set's shape."""
        parts = torch.arange(len(images)).split(_IMAGES)
        return torch.cat([self._forward(images, part)[-1].T for part in parts])

    def _forward(self, images: Singles, rows: Tensor) -> list[Tensor]:
        """Each dense layer's input and then the logits, one column an image."""
        first, second = self._first, self._second
        kernels.load(np.asarray(images), rows.numpy(), first.x, *first.padding)
        first.forward(second.x, second.padding)
        second.forward(self._features, (0, 0))
        values = [self._columns.reshape(-1, _IMAGES)[:, : len(rows)]]
        for layer in self._dense:
            x = torch.addmm(layer.bias[:, None], layer.weight, values[-1])
            values.append(x if layer is self._dense[-1] else x.relu_())
        return values

    def _add_gradients(self, rows: Tensor, share: float) -> None:
        """Add the gradient of the summed loss of up to _IMAGES records, times `share`."""
        *inputs, logits = self._forward(self._train.x, rows)
        labels = torch.tensor(self._train.y[rows.numpy()], dtype=torch.int64)
        d = logits.softmax(0) - F.one_hot(labels, len(logits)).T
        d = F.hardshrink(d * share, _NEGLIGIBLE)
        for layer, x in zip(self._dense[::-1], inputs[::-1], strict=True):
            self._gradients[layer.weight].addmm_(d, x.T)
            self._gradients[layer.bias].add_(d.sum(1))
            d = layer.weight.T @ d
            if layer is not self._dense[0]:
                d *= x.sign()  # ReLU's derivative, from its output.

        # The features make way for their gradient, which is zero in the lanes that hold no image.
        self._columns.copy_(F.pad(d, (0, _IMAGES - len(rows))).view_as(self._columns))
        self._second.backward(self._features, (0, 0))
        self._first.backward(self._second.d_x, self._second.padding)
