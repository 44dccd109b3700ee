"""The CNN classifier: LeNet, trained by SGD at one learning rate."""

import math
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from ppds_bench.core import JobError, Records, devices
from ppds_bench.core.arrays import Floats, Floats32, Ints
from ppds_bench.core.interfaces.scorer import Job, Scorer
from ppds_bench.kinds.images.scorers.lenet_fast import FastTrainer
from ppds_bench.kinds.images.scorers.lenet_model import MOMENTUM, WEIGHT_DECAY, LeNet
from ppds_bench.kinds.images.scorers.vectors import LANES

BATCH = 128
MIN_STEPS = 500


class StockTrainer:
    """SGD steps by autograd, on the device that holds the model."""

    def __init__(self, model: LeNet, train: Records) -> None:
        self._model = model
        self._train = train
        self._device = model.conv1.weight.device
        self._resident = self._tensors(train) if devices.is_gpu(self._device) else None
        self._sgd = torch.optim.SGD(
            model.parameters(), momentum=MOMENTUM, weight_decay=WEIGHT_DECAY
        )

    def _tensors(self, records: Records) -> tuple[Tensor, Tensor]:
        return (
            torch.tensor(records.x, dtype=torch.float32, device=self._device),
            torch.tensor(records.y, dtype=torch.int64, device=self._device),
        )

    def epoch(self, order: Tensor, batch: int, rate: float) -> None:
        """Take one step for each `batch` rows of `order`, and leave the weights in the model."""
        self._sgd.param_groups[0]["lr"] = rate
        for rows in order.to(self._device).split(batch):
            if self._resident is None:
                x, y = self._tensors(self._train[rows.numpy()])
            else:
                x, y = (values[rows] for values in self._resident)
            self._sgd.zero_grad()
            F.cross_entropy(self._model(x), y).backward()
            self._sgd.step()


def _compiled(backend: str, device: str) -> bool:
    return backend == "fast" and not devices.is_gpu(torch.device(device))


def schedule(size: int, rate: float, epochs: int) -> list[float]:
    """Each epoch's learning rate. Small sets get more epochs, to reach `MIN_STEPS` steps."""
    epochs = max(epochs, math.ceil(MIN_STEPS / math.ceil(size / BATCH)))
    return [rate if 5 * epoch < 4 * epochs else rate / 10 for epoch in range(epochs)]


def fit(
    train: Records,
    *,
    n_classes: int,
    rate: float,
    epochs: int,
    seed: int,
    device: str,
    backend: Literal["fast", "stock"],
) -> LeNet:
    """Train LeNet. The module that comes back is on `device` and takes images in [0, 1].

    The backends take the same steps up to rounding. Off the CPU, both are plain PyTorch.
    """
    if train.x.ndim != 4:
        raise JobError(f"LeNet needs images (channels, height, width), not {train.x.shape[1:]}.")
    if len(train) == 0:
        raise JobError("LeNet has no records to train on.")
    if train.y.min() < 0 or train.y.max() >= n_classes:
        raise JobError(f"LeNet needs labels from 0 to {n_classes - 1}.")
    generator = torch.Generator().manual_seed(seed)
    model = LeNet(train.x.shape[1:], n_classes, generator).to(device)
    trainer = (FastTrainer if _compiled(backend, device) else StockTrainer)(model, train)
    for epoch, epoch_rate in enumerate(schedule(len(train), rate, epochs), start=1):
        trainer.epoch(torch.randperm(len(train), generator=generator), BATCH, epoch_rate)
        if not torch.nn.utils.parameters_to_vector(model.parameters()).isfinite().all():
            raise JobError(
                f"LeNet diverged at learning rate {rate:g}: "
                f"its weights are not finite after epoch {epoch}."
            )
    return model.eval()


def predict(
    train: Records,
    queries: NDArray[np.float32],
    *,
    n_classes: int,
    rate: float,
    epochs: int,
    seed: int,
    device: str,
    backend: Literal["fast", "stock"],
    scores: NDArray[np.float64] | None = None,
) -> NDArray[np.int64]:
    """Train LeNet, and return the class that the last epoch's weights give each query.

    `scores`, queries × classes, receives the probabilities.
    """
    if queries.shape[1:] != train.x.shape[1:]:
        raise JobError(
            f"LeNet trains on images of shape {train.x.shape[1:]}, "
            f"but the queries have shape {queries.shape[1:]}."
        )
    model = fit(
        train,
        n_classes=n_classes,
        rate=rate,
        epochs=epochs,
        seed=seed,
        device=device,
        backend=backend,
    )
    if _compiled(backend, device) and len(queries):
        logits = FastTrainer(model, train).logits(queries)
    else:
        logits = torch.empty(len(queries), n_classes, device=device)
        with torch.no_grad():
            for start in range(0, len(queries), BATCH):
                rows = slice(start, start + BATCH)
                logits[rows] = model(
                    torch.tensor(queries[rows], dtype=torch.float32, device=device)
                )
    if scores is not None:
        scores[:] = logits.cpu().double().softmax(1).numpy()
    return logits.argmax(1).cpu().numpy()


def _device(job: Job, setting: str) -> torch.device:
    # A LeNet's steps are too small for a GPU to gain on the compiled kernels and their many cores.
    return devices.resolve("cpu" if setting == "auto" and job.backend == "fast" else setting)


def _code_path(job: Job, device: str) -> str:
    chosen = _device(job, device)
    if _compiled(job.backend, chosen.type):
        return f"compiled kernels, {LANES} lanes"
    return devices.code_path(chosen)


def _score(job: Job, train: Records, queries: Floats32, scores: Floats, device: str) -> Ints:
    assert job.rate and job.epochs
    chosen = _device(job, device)
    with devices.threads(1), devices.deterministic(chosen):
        return predict(
            train,
            queries,
            n_classes=scores.shape[1],
            rate=job.rate,
            epochs=job.epochs,
            seed=job.seed,
            device=chosen.type,
            backend=job.backend,
            scores=scores,
        )


SCORER = Scorer(_score, code_path=_code_path)
