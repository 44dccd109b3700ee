"""The feature spaces. Describing one that is stored or downloaded does not import PyTorch."""

from __future__ import annotations

import hashlib
import importlib.util
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ppds_bench.core import Json, Records, UsageError
from ppds_bench.core.arrays import Floats, Floats32, read_arrays
from ppds_bench.core.keys import key_of
from ppds_bench.data import downloads

if TYPE_CHECKING:
    from ppds_bench.kinds.images.metrics.pretrained import Network
    from ppds_bench.pipeline.measuring.context import MetricContext

RECIPE = 1
"""Raise it whenever a network's training, or the way that images reach it, changes."""
DINOV2 = "facebook/dinov2-small"
DINOV2_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
INCEPTION = (
    "https://github.com/toshas/torch-fidelity/releases/download/v0.2.0/"
    "weights-inception-2015-12-05-6726825d.pth"
)
"""torch-fidelity's weights. The name ends in the start of their SHA-256."""
LIMITS = {"inception": 10_000, "dinov2": 2_000}
"""The most images of one set that go through a pretrained network."""
_BATCH = {"cpu": 16, "cuda": 256}


def extractor(context: MetricContext, name: str | None = None) -> Lenet | Pretrained:
    """The named feature space, or else the run's."""
    name = name or context.config.evaluation.features
    return Lenet(context, context.whole_train) if name == "lenet" else Pretrained(context, name)


class Lenet:
    """Trained on first use, and then shared through the store by every run on the dataset."""

    limit: int | None = None

    def __init__(self, context: MetricContext, train: Records) -> None:
        n_classes = context.config.schema.n_classes
        inputs = {"version": RECIPE, "data": train.digest(), "classes": n_classes}

        def make(path: Path) -> Json:
            from ppds_bench.core import devices
            from ppds_bench.kinds.images.metrics import lenet_features

            with devices.threads(1):
                weights = lenet_features.train(train, n_classes)
            np.savez(path, allow_pickle=False, **weights)
            digest = hashlib.sha256(b"".join(values.tobytes() for values in weights.values()))
            return {"digest": digest.hexdigest()}

        label = f"LeNet features of {context.config.dataset.name}"
        path, record = context.stored_file("extractors", inputs, label, "weights.npz", make)
        weights = record["digest"][:16]
        self.description: Json = {"name": "lenet", "weights": weights, "recipe": record["id"]}
        self._weights = read_arrays(path)

    def features(self, x: Floats32) -> Floats32:
        from ppds_bench.core import devices
        from ppds_bench.kinds.images.metrics import lenet_features

        with devices.threads(1):
            return lenet_features.features(self._weights, x)

    def logits(self, features: Floats32) -> Floats:
        weight, bias = self._weights["dense3.weight"], self._weights["dense3.bias"]
        return features.astype(np.float64) @ weight.T + bias


class Pretrained:
    """Inception or DINOv2. Missing weights are downloaded, or refused with a `UsageError`."""

    def __init__(self, context: MetricContext, name: str) -> None:
        self._context, self._name = context, name
        self.limit: int | None = LIMITS[name]
        self._path = _inception_file(context) if name == "inception" else _dinov2_file()
        try:
            with self._path.open("rb") as file:
                weights = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        except OSError as error:
            raise UsageError(
                f"Cannot read the weights {self._path}: {error.strerror}. Check the path."
            ) from None
        recipe = key_of({"version": RECIPE, "weights": weights})
        self.description: Json = {"name": name, "weights": weights, "recipe": recipe}

    @cached_property
    def network(self) -> Network:
        from ppds_bench.core import devices
        from ppds_bench.kinds.images.metrics import pretrained

        device = devices.resolve(self._context.config.device)
        if self._name == "inception":
            network = pretrained.inception(self._path, device)
        else:
            network = pretrained.dinov2(self._path.parent, device)
        return lambda images: network(images.to(device)).cpu()

    def features(self, x: Floats32) -> Floats32:
        """Slow on a CPU, so callers keep to `limit`, and the result is kept in the store."""
        inputs = {"extractor": self.description, "images": Records(x, np.empty(0, int)).digest()}

        def make(path: Path) -> Json:
            np.save(path, self._compute(x))
            return {}

        label = self._context.config.label(f"{self._name} features")
        path, _ = self._context.stored_file("features", inputs, label, "features.npy", make)
        return np.load(path, allow_pickle=False)

    def _compute(self, x: Floats32) -> Floats32:
        import torch

        from ppds_bench.core import devices
        from ppds_bench.privacy.precision import full_precision

        network, parts = self.network, []
        batch = _BATCH[devices.resolve(self._context.config.device).type]
        task = self._context.progress.task(self._name, len(x))
        # By default cuDNN convolves in TF32, which would give other features than a CPU's.
        with (
            devices.threads(self._context.cores),
            torch.no_grad(),
            full_precision(),
            task as advance,
        ):
            for start in range(0, len(x), batch):
                parts.append(network(torch.tensor(x[start : start + batch])).numpy().copy())
                advance(min(start + batch, len(x)))
        return np.concatenate(parts)


def _inception_file(context: MetricContext) -> Path:
    if context.paths.inception_weights:
        return context.paths.inception_weights

    def is_right(file: Path) -> bool:
        start = Path(INCEPTION).stem.rpartition("-")[2]
        return hashlib.sha256(file.read_bytes()).hexdigest().startswith(start)

    remote = downloads.Remote(INCEPTION, "inception-2015-12-05.pth", is_right=is_right)
    if not (path := downloads.cache() / remote.kept).exists():
        context.progress.note(f"Downloading the Inception weights to {path}.")
    remedy = (
        "Fetch them and pass them with --inception-weights, or use metrics=[frechet] with "
        "evaluation.features=lenet."
    )
    return downloads.fetch("the Inception weights", [remote], remedy)


def _dinov2_file() -> Path:
    if not importlib.util.find_spec("transformers"):
        raise UsageError(
            "evaluation.features=dinov2 needs transformers. "
            "Run pip install 'ppds[dinov2]', or use evaluation.features=lenet."
        )
    import huggingface_hub as hub

    for name in ("config.json", "model.safetensors"):
        try:
            path = hub.hf_hub_download(DINOV2, name, revision=DINOV2_REVISION)
        except Exception as error:
            raise UsageError(
                f"Could not download {hub.hf_hub_url(DINOV2, name, revision=DINOV2_REVISION)} "
                f"({type(error).__name__}). Copy it into the Hugging Face cache (HF_HOME) from a "
                "machine that can, or use evaluation.features=lenet."
            ) from None
    return Path(path)
