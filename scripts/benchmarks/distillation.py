"""`make distillation`: DP-Distil's committed records, with each dataset encoded only once.

`make reproduce` makes the same fits, but encodes the training images again for each. The features
are a fixed function of each image, and these datasets are public, so here the store keeps them.
Each fit still draws its own noise, and its recorded time includes that of the encoding.
It also times the encoder, as this processor runs it and when limited to AVX2.
Usage: python -m scripts.benchmarks.distillation [PATTERN ...]
With patterns, it only runs the cells whose names match.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor

from ppds_bench.config import RunConfig, compose_run
from ppds_bench.core import Json, devices, public_models
from ppds_bench.core.keys import key_of
from ppds_bench.kinds.images.encoders import dinov2, inputs
from ppds_bench.pipeline import commands, stages
from ppds_bench.pipeline.array_stages import Trained
from ppds_bench.pipeline.paths import Paths
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.store.formats import FEATURES
from scripts import common
from scripts.reproduction import reproduce

_FILE = "features.npy"
_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
_train, _mapped = stages.train, PrivateData._mapped


def _train_on_stored_features(method: Any, config: RunConfig, *more: Any, **named: Any) -> Trained:
    assert not config.dataset.from_user
    recipe = {name: config.method.settings[name] for name in ("encoder", "side")}
    saved_seconds = 0.0

    def mapped(data: PrivateData, function: Callable[[Tensor], Tensor], at_once: int) -> Tensor:
        nonlocal saved_seconds
        assert at_once == 1, "only the encoder may map the records"
        precision = str(inputs.precision(data._x.device))
        needs = {"extractor": recipe | {"precision": precision}, "images": data._records.digest()}

        def make(work: Path, out: Path) -> Json:
            started = time.monotonic()
            np.save(out / _FILE, _mapped(data, function, at_once).cpu().numpy())
            return {"inputs": needs, "seconds": time.monotonic() - started}

        key = key_of(needs)
        earlier: Any = common.STORE.read(FEATURES, key, _FILE)
        saved_seconds = earlier["seconds"] if earlier else 0.0
        common.STORE.produce(FEATURES, key, "training features", (_FILE,), make, print)
        features = np.load(common.STORE.folder(FEATURES, key) / _FILE)
        return torch.from_numpy(features).to(data._x.device)

    with mock.patch.object(PrivateData, "_mapped", mapped):
        trained = _train(method, config, *more, **named)
    return trained._replace(seconds=trained.seconds + saved_seconds)


def milliseconds(precision: str) -> list[float]:
    """Processor time for one image: to encode it, and to take a mean step of optimising it."""
    torch.set_num_threads(1)
    devices.reuse_freed_memory()
    method = compose_run(["method=dp_distil"]).method.build()
    weights = dinov2.read_weights(public_models.fetched(method.encoder).folder)
    encoder = dinov2.Dinov2(weights, torch.device("cpu"), getattr(torch, precision))
    images = torch.rand(method.batch_size, 3, 32, 32, requires_grad=True)

    def encode() -> None:
        for image in images.detach().split(1):
            torch.vmap(encoder.of_one_image(method.side))(image)

    def optimise() -> None:
        for side in method.sides:
            encoder(images, side).square().sum().backward()

    found = []
    for work, passes in ((encode, 1), (optimise, len(method.sides))):
        work()
        started = time.process_time()
        work()
        found.append(1000 * (time.process_time() - started) / (passes * len(images)))
    return found


def time_encoder() -> None:
    """Each precision has a process of its own, because PyTorch reads its limits as it starts."""
    rows = []
    native = str(inputs.precision(torch.device("cpu"))).removeprefix("torch.")
    for kernels, precision, limits in (("all", native, {}), ("AVX2", "float32", _AVX2)):
        code = f"from {__spec__.name} import milliseconds; print(*milliseconds({precision!r}))"
        printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | limits)
        encode, step = map(float, printed.split())
        rows.append({"kernels": kernels, "precision": precision, "encode": encode, "step": step})
    common.save("distillation_speed", {"hardware": common.hardware(), "milliseconds": rows})


def main(patterns: list[str]) -> None:
    if not patterns:
        time_encoder()
    for name in reproduce.matching(patterns or ["dp_distil-*"]):
        if reproduce.runs_of(name):
            continue
        config = compose_run(reproduce.CELLS[name][1:])
        with mock.patch.object(stages, "train", _train_on_stored_features):
            record = commands.run(config, common.STORE, Paths(common.DATA_DIR), cores=1)
        reproduce.keep(*reproduce.place(name))
        print(name, record["accuracy"], record["seconds"], flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
