"""`make grounds`: how the defaults fare on MNIST when it is made to look like other data.

Each case is fitted as a user's own images are, with and without finding their levels.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional as F

from ppds_bench.check import trial
from ppds_bench.config import compose_run
from ppds_bench.core import Records, Schema, devices
from ppds_bench.core.arrays import Floats32
from ppds_bench.kinds.images.methods.contrast import WithNormalisedContrast
from ppds_bench.pipeline.sample import all_at_once
from ppds_bench.pipeline.scoring.score import job_of
from scripts import common

EPSILON = 2.0
CASES: dict[str, tuple[Callable[[Floats32], Floats32], int, int]] = {
    "bright on black": (lambda x: x, 20_000, 10),
    "dark on white": (lambda x: 1 - x, 20_000, 10),
    "faint, dark on grey": (lambda x: 0.7 - 0.2 * x, 20_000, 10),
    "dim on black": (lambda x: 0.15 * x, 20_000, 10),
    "dark on white, 14 × 14": (lambda x: 1 - F.avg_pool2d(torch.tensor(x), 2).numpy(), 20_000, 10),
    "dark on white, 2,000 images": (lambda x: 1 - x, 2000, 10),
    "dark on white, 3 classes": (lambda x: 1 - x, 6000, 3),
}
"""The change of pixels, the number of images and that of classes."""


def main() -> None:
    bare, found = compose_run(["method=dp_gmm", "tuned=false"]).method.build(), {}
    for name, (change, count, classes) in CASES.items():
        train, test = (
            Records(change(kept.x), kept.y)
            for kept in (part[part.y < classes][:count] for part in common.mnist())
        )
        schema, scores = Schema(train.x.shape[1:], tuple(map(str, range(classes))), count), {}
        for side, method in (("as_they_are", bare), ("levelled", WithNormalisedContrast(bare))):
            state = trial.fitted(method, train, schema, EPSILON).state
            samples, job = all_at_once(method, state, schema, count), job_of("mlp", "fast", 0)
            answers = job.predict(samples, test.x, np.zeros((len(test), classes)))
            scores[side] = float(np.mean(answers == test.y))
        found[name] = scores
        print(name, scores, flush=True)
    common.save("grounds", {"accuracy": found})


if __name__ == "__main__":
    with devices.threads(1):
        main()
