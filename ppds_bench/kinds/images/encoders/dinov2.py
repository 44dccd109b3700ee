"""DINOv2's vision transformer, from the weights that Hugging Face holds.

It gives what `transformers` gives. It is written out so that it needs no extra, and avoids
PyTorch's fused attention, whose gradient is slow on a CPU.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.core import PrivacyError, UsageError
from ppds_bench.kinds.images.encoders.inputs import prepared

PATCH = 14
"""The side of the squares that an image is cut into."""
_EPSILON = 1e-6
Layer = tuple[Tensor, Tensor]
"""A weight and a bias."""


class Block(NamedTuple):
    attention_norm: Layer
    queries_keys_values: Layer
    attention_output: Layer
    mlp_norm: Layer
    mlp_hidden: Layer
    mlp_output: Layer


class Weights(NamedTuple):
    patches: Layer
    class_token: Tensor
    """With its position added."""
    positions: Tensor
    """Of the patches: width × rows × columns."""
    blocks: list[Block]
    norm: Layer
    heads: int


def read_weights(folder: Path) -> Weights:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        if (config["model_type"], config["patch_size"]) != ("dinov2", PATCH):
            raise ValueError
        return _arranged(load_file(folder / "model.safetensors"), config)
    except (OSError, ValueError, KeyError, SafetensorError):
        raise UsageError(
            f"{folder} does not hold a small, base or large DINOv2 in model.safetensors. "
            "Name one, such as facebook/dinov2-small."
        ) from None


def _arranged(stored: dict[str, Tensor], config: dict[str, int]) -> Weights:
    def layer(name: str) -> Layer:
        return stored[f"{name}.weight"].float(), stored[f"{name}.bias"].float()

    def scaled(name: str, scale: str) -> Layer:
        (weight, bias), factors = layer(name), stored[f"{scale}.lambda1"].float()
        return weight * factors[:, None], bias * factors

    def block(name: str) -> Block:
        parts = [layer(f"{name}.attention.attention.{part}") for part in ("query", "key", "value")]
        return Block(
            layer(f"{name}.norm1"),
            (torch.cat([weight for weight, _ in parts]), torch.cat([bias for _, bias in parts])),
            scaled(f"{name}.attention.output.dense", f"{name}.layer_scale1"),
            layer(f"{name}.norm2"),
            layer(f"{name}.mlp.fc1"),
            scaled(f"{name}.mlp.fc2", f"{name}.layer_scale2"),
        )

    weight, bias = layer("embeddings.patch_embeddings.projection")
    positions = stored["embeddings.position_embeddings"][0].float()
    rows = math.isqrt(len(positions) - 1)
    return Weights(
        (weight.flatten(1), bias),
        stored["embeddings.cls_token"][0, 0].float() + positions[0],
        positions[1:].T.reshape(-1, rows, rows),
        [block(f"encoder.layer.{number}") for number in range(config["num_hidden_layers"])],
        layer("layernorm"),
        config["num_attention_heads"],
    )


def random_weights(width: int = 16) -> Weights:
    """One narrow block that has learnt nothing, for trials that must be quick."""

    def linear(inputs: int, outputs: int) -> Layer:
        return torch.randn(outputs, inputs) / math.sqrt(inputs), torch.zeros(outputs)

    norm, square = (torch.ones(width), torch.zeros(width)), (width, width)
    block = Block(
        norm, linear(width, 3 * width), linear(*square), norm, linear(*square), linear(*square)
    )
    patches = linear(3 * PATCH**2, width)
    return Weights(patches, torch.randn(width), torch.randn(width, 2, 2), [block], norm, heads=1)


class Dinov2:
    """Maps images in [0, 1] to the class token after the last normalisation, in float32."""

    def __init__(self, weights: Weights, device: torch.device, dtype: torch.dtype) -> None:
        def placed(layer: Layer) -> Layer:
            return layer[0].to(device, dtype), layer[1].to(device, dtype)

        self._weights, self._device, self._dtype = weights, device, dtype
        self._patches = placed(weights.patches)
        self._class_token = weights.class_token.to(device, dtype)
        self._blocks = [Block(*map(placed, block)) for block in weights.blocks]
        self._norm = weights.norm[0].to(device), weights.norm[1].to(device)
        self._positions_by_rows: dict[int, Tensor] = {}

    def __call__(self, images: Tensor, side: int) -> Tensor:
        """The images are first resized to `side`, which is a multiple of `PATCH`."""
        rows = side // PATCH
        pixels = prepared(images, side).to(self._dtype).reshape(-1, 3, rows, PATCH, rows, PATCH)
        patches = pixels.permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2)
        tokens = F.linear(patches, *self._patches) + self._positions(rows)
        tokens = torch.cat([self._class_token.expand(len(tokens), 1, -1), tokens], 1)
        for block in self._blocks:
            wanted = 1 if block is self._blocks[-1] else tokens.shape[1]
            tokens = tokens[:, :wanted] + self._attention(tokens, block, wanted)
            hidden = F.gelu(F.linear(_normalised(tokens, block.mlp_norm), *block.mlp_hidden))
            tokens = tokens + F.linear(hidden, *block.mlp_output)
        return _normalised(tokens[:, 0].float(), self._norm)

    def of_one_image(self, side: int) -> Callable[[Tensor], Tensor]:
        """The same for a single image, as a function for `data.transformed(…, alone=True)`."""

        class Mapped(torch.autograd.Function):
            """vmap's own rules split each layer into steps, which are slower and round more."""

            @staticmethod
            def forward(image: Tensor) -> Tensor:
                return self(image[None], side)[0]

            @staticmethod
            def setup_context(ctx: object, inputs: object, output: Tensor) -> None:
                """There is no gradient."""

            @staticmethod
            def vmap(info: object, axes: tuple[int], images: Tensor) -> tuple[Tensor, int]:
                if images.shape[axes[0]] != 1:
                    raise PrivacyError("Each record must be encoded in a batch of its own.")
                return self(images.movedim(axes[0], 0), side), 0

        return Mapped.apply

    def _attention(self, tokens: Tensor, block: Block, wanted: int) -> Tensor:
        """What attention adds to the first `wanted` tokens."""
        joined = F.linear(_normalised(tokens, block.attention_norm), *block.queries_keys_values)
        by_head = joined.unflatten(-1, (3, self._weights.heads, -1))
        queries, keys, values = by_head.permute(2, 0, 3, 1, 4)
        queries = queries[:, :, :wanted] / math.sqrt(keys.shape[-1])
        mixed = (queries @ keys.mT).softmax(-1) @ values
        return F.linear(mixed.transpose(1, 2).flatten(2), *block.attention_output)

    def _positions(self, rows: int) -> Tensor:
        if rows not in self._positions_by_rows:
            grid = F.interpolate(self._weights.positions[None], rows, mode="bicubic")[0]
            self._positions_by_rows[rows] = grid.flatten(1).T.to(self._device, self._dtype)
        return self._positions_by_rows[rows]


def _normalised(tokens: Tensor, layer: Layer) -> Tensor:
    return F.layer_norm(tokens, tokens.shape[-1:], *layer, _EPSILON)
