"""ResNet-50 without its last layer, from the weights that Hugging Face holds."""

import re
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models import resnet50

from ppds_bench.kinds.images.encoders.inputs import prepared


class ResNet50:
    """Maps images in [0, 1] to the mean of the last feature map, in float32."""

    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        with torch.device("meta"):
            network = resnet50()
        network.fc = nn.Identity()
        stored = load_file(folder / "model.safetensors")
        weights = {name: stored[_stored_name(name)] for name in network.state_dict()}
        network.load_state_dict(weights, assign=True)
        self._network = network.eval().to(device, dtype, memory_format=torch.channels_last)
        self._dtype = dtype

    def __call__(self, images: Tensor, side: int) -> Tensor:
        pixels = prepared(images, side).to(self._dtype, memory_format=torch.channels_last)
        features: Tensor = self._network(pixels)
        return features.float()


def _stored_name(name: str) -> str:
    """Hugging Face's name for what torchvision calls, say, `layer2.0.bn3.bias`."""
    name = name.replace("downsample.0", "conv0").replace("downsample.1", "bn0")
    found = re.fullmatch(r"(?:layer(\d)\.(\d)\.)?(conv|bn)(\d)\.(\w+)", name)
    assert found
    stage, block, operation, number, tensor = found.groups()
    place = "embedder.embedder"
    if stage:
        branch = "shortcut" if number == "0" else f"layer.{int(number) - 1}"
        place = f"encoder.stages.{int(stage) - 1}.layers.{block}.{branch}"
    return f"resnet.{place}.{'convolution' if operation == 'conv' else 'normalization'}.{tensor}"
