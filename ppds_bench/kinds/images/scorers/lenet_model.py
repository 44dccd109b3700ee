"""LeNet as a plain PyTorch module, and the constants of its training."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.evaluation.scorers.kernels import PIXEL_DEVIATION, PIXEL_MEAN

MOMENTUM = 0.9
WEIGHT_DECAY = 1e-4
KERNEL = 5


def _axis(size: int) -> tuple[int, int, int]:
    """Along one axis of the image: each convolution's padding, and the size that is left."""
    first = 2 if size >= 4 else 4  # Two poolings need four pixels.
    size = (size + 2 * first - KERNEL + 1) // 2
    second = 0 if size > KERNEL else 2
    return first, second, (size + 2 * second - KERNEL + 1) // 2


class LeNet(nn.Module):
    """Maps images in [0, 1], shaped (n, channels, height, width), to class logits."""

    def __init__(self, shape: tuple[int, ...], n_classes: int, generator: torch.Generator) -> None:
        super().__init__()
        channels, height, width = shape
        first, second, left = zip(_axis(height), _axis(width), strict=True)
        # Layers built on the meta device draw nothing from the global random state.
        self.conv1 = nn.Conv2d(channels, 6, KERNEL, padding=first, device="meta")
        self.conv2 = nn.Conv2d(6, 16, KERNEL, padding=second, device="meta")
        self.dense1 = nn.Linear(16 * left[0] * left[1], 120, device="meta")
        self.dense2 = nn.Linear(120, 84, device="meta")
        self.dense3 = nn.Linear(84, n_classes, device="meta")
        for layer in (self.conv1, self.conv2, self.dense1, self.dense2, self.dense3):
            bound = layer.weight.shape[1:].numel() ** -0.5  # PyTorch's default distribution.
            for name, blank in list(layer.named_parameters()):
                values = torch.empty(blank.shape).uniform_(-bound, bound, generator=generator)
                setattr(layer, name, nn.Parameter(values))

    def forward(self, images: Tensor) -> Tensor:
        x = (images - PIXEL_MEAN) / PIXEL_DEVIATION
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.max_pool2d(F.relu(self.conv2(x)), 2)
        x = F.relu(self.dense1(x.flatten(1)))
        return self.dense3(F.relu(self.dense2(x)))
