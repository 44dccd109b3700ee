"""The first layers of a ResNet-18, as features of small images."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.encoders.inputs import IMAGENET_LEVELS

REPOSITORY = "timm/resnet18.a1_in1k"
REVISION = "491b427b45c94c7fb0e78b5474cc919aff584bbf"
_SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"


def imagenet_weights() -> dict[str, Tensor]:
    import huggingface_hub as hub
    from safetensors.torch import load

    name = "model.safetensors"
    try:
        content = Path(hub.hf_hub_download(REPOSITORY, name, revision=REVISION)).read_bytes()
    except Exception as error:
        raise UsageError(
            f"Could not download {hub.hf_hub_url(REPOSITORY, name, revision=REVISION)} "
            f"({type(error).__name__}). Copy it into the Hugging Face cache (HF_HOME) from a "
            "machine that can, or use method.encoder=random."
        ) from None
    if hashlib.sha256(content).hexdigest() != _SHA256:
        raise UsageError(f"The weights of {REPOSITORY} fail their checksum. Download them again.")
    return load(content)


class Perceptual(nn.Module):
    """Each convolution's output before its normalisation, averaged down to at most `side`.

    If `scaled`, each channel is divided by its deviation on the data that the weights learnt from.
    Otherwise a few loud channels make up most of the features' length.
    """

    levels: Tensor

    def __init__(
        self, blocks: int, side: int, weights: dict[str, Tensor] | None, *, scaled: bool = False
    ) -> None:
        from torchvision.models.resnet import BasicBlock

        super().__init__()
        self.side, self.scaled, self.blocks = side, scaled, nn.ModuleDict()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        for number in range(blocks):
            stage, place = divmod(number, 2)
            width, halves, skip = 64 * 2**stage, bool(stage and not place), None
            if halves:
                skip = nn.Sequential(
                    nn.Conv2d(width // 2, width, 1, 2, bias=False), nn.BatchNorm2d(width)
                )
            block = BasicBlock(width // (1 + halves), width, 1 + halves, skip)
            self.blocks[f"layer{stage + 1}-{place}"] = block
        if weights:
            names = {
                ours: ours.removeprefix("blocks.").replace("-", ".") for ours in self.state_dict()
            }
            self.load_state_dict({ours: weights[theirs] for ours, theirs in names.items()})
        self.register_buffer(
            "levels", torch.tensor(IMAGENET_LEVELS)[..., None, None], persistent=False
        )
        self.eval().requires_grad_(False).to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        rgb = images if images.shape[1] == 3 else images.mean(1, keepdim=True)
        norms = [self.bn1]
        maps = [self.conv1((rgb - self.levels[0]) / self.levels[1])]
        x = F.max_pool2d(self.bn1(maps[0]).relu(), 3, 2, 1)
        for block in cast(Iterable[Any], self.blocks.values()):
            norms += [block.bn1, block.bn2]
            maps.append(block.conv1(x))
            maps.append(block.conv2(block.bn1(maps[-1]).relu()))
            x = (block.bn2(maps[-1]) + (block.downsample(x) if block.downsample else x)).relu()
        if self.scaled:
            maps = [one / _deviations(norm) for one, norm in zip(maps, norms, strict=True)]
        return torch.cat([self._pooled(one) for one in maps], 1)

    def _pooled(self, maps: Tensor) -> Tensor:
        window = [-(-size // self.side) for size in maps.shape[2:]]
        return (
            (F.avg_pool2d(maps, window, ceil_mode=True) if max(window) > 1 else maps)
            .movedim(1, -1)
            .flatten(1)
        )


def _deviations(norm: nn.BatchNorm2d) -> Tensor:
    return (cast(Tensor, norm.running_var) + norm.eps).sqrt()[:, None, None]
