"""What the encoders share: how an image is prepared, and the precision in which they compute."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.core import devices, hardware
from ppds_bench.core.interfaces.scorer import Job

IMAGENET_LEVELS = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
"""Each channel's mean and deviation, as the encoders were trained."""


def rgb(images: Tensor) -> Tensor:
    """The images in RGB. Those that are not RGB become their mean channel, three times."""
    return images if images.shape[1] == 3 else images.mean(1, keepdim=True).expand(-1, 3, -1, -1)


def prepared(images: Tensor, side: int) -> Tensor:
    """Images in [0, 1], resized whole to a square and standardised."""
    mean, deviation = images.new_tensor(IMAGENET_LEVELS)[:, :, None, None]
    shrinks = max(images.shape[2:]) > side
    resized = F.interpolate(rgb(images), (side, side), mode="bicubic", antialias=shrinks)
    return (resized - mean) / deviation


def precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies in it. Elsewhere it would be slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = hardware.has_bfloat16()
    return torch.bfloat16 if is_native else torch.float32


def code_path(job: Job, device: str) -> str:
    """The code that a scorer runs if it computes in that precision."""
    chosen = devices.resolve(device)
    return f"{devices.code_path(chosen)}, {str(precision(chosen)).removeprefix('torch.')}"
