"""`make distillation`: DP-Distil's committed records, with each dataset encoded only once.

`make reproduce` makes the same fits, but encodes the training images again for each. The features
are a fixed function of each image, and these datasets are public, so here the store keeps them.
Each fit still draws its own noise, and its recorded time includes that of the encoding.
Usage: python -m scripts.benchmarks.distillation [PATTERN ...]
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor

from ppds_bench.config import RunConfig, compose_run
from ppds_bench.core import Json
from ppds_bench.core.keys import key_of
from ppds_bench.kinds.images.encoders import inputs
from ppds_bench.pipeline import commands, stages
from ppds_bench.pipeline.array_stages import Trained
from ppds_bench.pipeline.paths import Paths
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.store.formats import FEATURES
from scripts import common
from scripts.reproduction import reproduce

_FILE = "features.npy"
_train, _mapped = stages.train, PrivateData._mapped


def _train_on_stored_features(method: Any, config: RunConfig, *more: Any, **named: Any) -> Trained:
    assert not config.dataset.from_user
    recipe = {name: config.method.settings[name] for name in ("encoder", "side")}
    saved_seconds = 0.0

    def mapped(data: PrivateData, function: Callable[[Tensor], Tensor], at_once: int) -> Tensor:
        nonlocal saved_seconds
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
    return replace(trained, seconds=trained.seconds + saved_seconds)


def main(patterns: list[str]) -> None:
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
