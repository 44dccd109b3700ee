"""`make large-images`: DP-GMM on images of 64 × 64 pixels, with and without a flattened spectrum.

No built-in dataset is that large, so two are enlarged.
"""

import itertools

import numpy as np
import torch
from torch.nn import functional as F

from ppds_bench.check import trial
from ppds_bench.config import compose_run
from ppds_bench.core import Records, Schema, devices, registry
from ppds_bench.core.arrays import Floats32
from ppds_bench.data import datasets
from ppds_bench.evaluation.feature_statistics import frechet
from ppds_bench.kinds.images.methods.networks import perceptual
from ppds_bench.pipeline.sample import all_at_once
from ppds_bench.pipeline.scoring.score import job_of
from scripts import common

SIDE, TRAIN, TEST, SAMPLES, COMPARED, FITS = 64, 10_000, 2000, 3000, 500, 3


def resized(x: Floats32, side: int) -> Floats32:
    mode = "bicubic" if side > x.shape[-1] else "area"
    return F.interpolate(torch.tensor(x), side, mode=mode).clamp_(0, 1).numpy()


def enlarged(name: str, part: datasets.Part, count: int) -> Records:
    records = datasets.load(name, common.DATA_DIR, part)
    kept = records[np.random.default_rng(0).permutation(len(records))[:count]]
    return Records(resized(kept.x, SIDE), kept.y)


@torch.no_grad()
def features(encoder: perceptual.Perceptual, records: Records) -> Floats32:
    """The mean of each of the last 128 feature maps."""
    batches = torch.tensor(records.x[:COMPARED]).split(100)
    return torch.cat([encoder(batch)[:, -128:] for batch in batches]).numpy()


def accuracy(samples: Records, test: Records) -> float:
    """Of an MLP, which sees the images at half their side."""
    train, queries = Records(resized(samples.x, SIDE // 2), samples.y), resized(test.x, SIDE // 2)
    answers = job_of("mlp", "fast", 0).predict(train, queries, np.zeros((len(test), 10)))
    return float(np.mean(answers == test.y))


def main() -> None:
    encoder, found = perceptual.Perceptual(4, 1, perceptual.imagenet_weights()), []
    default = registry.built_in("method")["dp_gmm"].fields["large_records"]["settings"]
    for name in ("fashion_mnist", "cifar10"):
        train, test = enlarged(name, "train", TRAIN), enlarged(name, "test", TEST)
        schema, real = (
            Schema(train.x.shape[1:], tuple("0123456789"), TRAIN),
            features(encoder, test),
        )
        for eps, flattening, seed in itertools.product(
            (1, 10), (0, default["flattening"]), range(FITS)
        ):
            typed = ["method=dp_gmm", "tuned=false", f"method.flattening={flattening}"]
            method = compose_run(typed).method.build()
            state = trial.fitted(method, train, schema, eps, seed=seed, secret_seed=seed).state
            samples = all_at_once(method, state, schema, SAMPLES)
            found.append(
                {
                    "dataset": name,
                    "eps": eps,
                    "flattening": flattening,
                    "frechet": frechet(real, features(encoder, samples)),
                    "accuracy": accuracy(samples, test),
                }
            )
            print(found[-1], flush=True)
    common.save("large_images", {"fits": found})


if __name__ == "__main__":
    with devices.threads(1):
        main()
