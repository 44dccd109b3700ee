"""The pretrained feature networks: FID's Inception, and DINOv2."""

import io
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.encoders.inputs import IMAGENET_LEVELS, rgb

Network = Callable[[Tensor], Tensor]
"""Maps a batch of images in [0, 1] to their features."""
_DINOV2_SIDE = 224


def inception(weights: Path, device: torch.device) -> Network:
    from torch_fidelity.feature_extractor_inceptionv3 import (
        URL_INCEPTION_V3,
        FeatureExtractorInceptionV3,
    )

    try:
        # torch-fidelity would unpickle the file, so it gets a copy that holds only the tensors.
        tensors = io.BytesIO()
        torch.save(torch.load(weights, map_location="cpu", weights_only=True), tensors)
        tensors.seek(0)
        model = FeatureExtractorInceptionV3("inception", ["2048"], tensors)
    except Exception:
        raise UsageError(
            f"{weights} does not hold torch-fidelity's Inception weights. "
            f"Fetch {URL_INCEPTION_V3} and pass it with --inception-weights."
        ) from None
    model.to(device)
    return lambda images: model((255 * rgb(images)).round().to(torch.uint8))[0]


def dinov2(folder: Path, device: torch.device) -> Network:
    """The class token after the last normalisation. The image is resized whole, not cropped."""
    from transformers import Dinov2Model, logging

    logging.disable_progress_bar()
    model: torch.nn.Module = Dinov2Model.from_pretrained(folder, use_safetensors=True)
    model.to(device)
    mean, deviation = torch.tensor(IMAGENET_LEVELS, device=device)[:, :, None, None]

    def network(images: Tensor) -> Tensor:
        large = F.interpolate(rgb(images), _DINOV2_SIDE, mode="bicubic", antialias=True)
        return model((large.clamp(0, 1) - mean) / deviation).pooler_output

    return network
