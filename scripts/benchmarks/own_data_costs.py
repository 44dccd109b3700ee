"""`make own-data`: what the protections of private data cost. It writes results/own_data.json.

Usage: python -m scripts.benchmarks.own_data_costs [facts|people|noise ...]
With arguments, it reruns only the parts named. `people` needs QMNIST's labels, which say who wrote
each MNIST digit, under PPDS_DATA_DIR/QMNIST/raw.
"""

import contextlib
import gzip
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch

import ppds_bench
from ppds_bench.check import trial
from ppds_bench.config import compose_run
from ppds_bench.core import Json
from ppds_bench.data import datasets
from ppds_bench.kinds.images import writer
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.stream import SecretStream
from ppds_bench.store import history
from scripts import common

FITS = 5
_SHORTENED = {
    "dp_gmm": "",
    "dp_merf": "method.epochs=1 method.steps_per_epoch=100",
    "dp_cgan": "method.steps=600",
    "dpgan": "method.epochs=3",
    "gs_wgan": "method.iterations=300 method.warm_cycles=0 method.critic=nearest",
    "dp_sinkhorn": "method.steps=300",
}


def _accuracies(folder: Path, settings: Json, **more: Any) -> list[float]:
    """Of fits that each draw noise of their own."""
    options = {"method": "dp_gmm", "classifiers": ["cnn"], "metrics": [], "jobs": 1, **more}
    store = tempfile.mkdtemp(dir=folder)
    os.environ[history.VARIABLE] = tempfile.mkdtemp(dir=folder)  # These images are public.
    runs = (ppds_bench.run(settings, seed=seed, store=store, **options) for seed in range(FITS))
    return [run["accuracy"]["cnn"] for run in runs]


def facts(folder: Path) -> Json:
    """6,000 Fashion-MNIST images in class folders, where the plain command learns every fact."""
    images, schema = folder / "images", folder / "schema.yaml"
    records = datasets.load("fashion_mnist", common.DATA_DIR, "train")[:6000]
    writer.write_pngs([records], list("0123456789"), images)
    schema.write_text(
        f"size: 6000\nclasses: {list(range(10))}\nshape: [1, 28, 28]\nrange: [0, 255]"
    )
    sides = {"learnt": None, "declared": schema}
    return {
        side: _accuracies(folder, {"data.unit": "record"}, eps=3, train=images, schema=s)
        for side, s in sides.items()
    }


def people(folder: Path) -> Json:
    """MNIST with its 539 writers as the unit, tested on the usual 10,000 digits of other
    writers."""
    assert common.DATA_DIR
    for part, records in zip(("train", "test"), common.mnist(), strict=True):
        table = next((common.DATA_DIR / "QMNIST/raw").glob(f"qmnist-{part}-labels*.gz"))
        rows = np.frombuffer(gzip.decompress(table.read_bytes()), ">i4", offset=12).reshape(-1, 8)
        pixels = np.rint(255 * records.x).astype(np.uint8)
        np.savez(folder / f"{part}.npz", x=pixels, y=records.y, writer=rows[: len(records), 2])
    paths = {part: folder / f"{part}.npz" for part in ("train", "test")}
    return {"writers": _accuracies(folder, {"data.unit": "writer"}, eps=10, **paths)}


def _plain_noise(stream: SecretStream, exact: torch.Tensor, deviation: float) -> torch.Tensor:
    return exact.add_(torch.randn_like(exact), alpha=deviation)


def noise(folder: Path) -> Json:
    """CPU seconds of shortened MNIST fits, against PyTorch's own noise added in place."""
    train, found = common.mnist()[0], {}
    for name, shorter in _SHORTENED.items():
        config = compose_run([f"method={name}", "tuned=false", *shorter.split()])
        method = config.method.build()
        calibrate(method.plan(config.schema, 10), 10, 1e-5)
        seconds: dict[str, list[float]] = {"plain": [], "secure": []}
        for side in [*seconds] * 2:
            patch = mock.patch.object(SecretStream, "noised", _plain_noise)
            with patch if side == "plain" else contextlib.nullcontext():
                started = time.process_time()
                trial.fitted(method, train, config.schema)
                seconds[side].append(time.process_time() - started)
        found[name] = {side: min(times) for side, times in seconds.items()}
    return found


def main(chosen: list[str]) -> None:
    torch.set_num_threads(1)
    for part in (part for part in (facts, people, noise) if part.__name__ in chosen or not chosen):
        with tempfile.TemporaryDirectory() as folder:
            measured = {part.__name__: part(Path(folder))}
        earlier = common.load("own_data") if (common.RESULTS / "own_data.json").exists() else {}
        common.save("own_data", earlier | measured | {"hardware": common.hardware()})
        print(measured, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
