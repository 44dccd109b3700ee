"""`make dp-cgan-steps`: how DP-CGAN's samples improve with the steps, at its authors' settings.

It repeats the fit of a committed cell, scores the generator along the way on the selection split,
and writes results/dp_cgan_steps.json.
"""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from ppds_bench.check import trial
from ppds_bench.config import compose_run
from ppds_bench.core import Json, devices
from ppds_bench.core.interfaces.method import State
from ppds_bench.core.progress import Progress
from ppds_bench.evaluation.scorers.linear import lda
from ppds_bench.kinds.images.scorers import cnn
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.pipeline.sample import all_at_once
from ppds_bench.pipeline.training_context import TrainingContext
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.stream import SecretStream
from scripts import common
from scripts.reproduction import reproduce

CELL = "dp_cgan-mnist-half-authors"
STEPS = (13_994, 19_426, 23_528, 27_011)
SAMPLES, EPOCHS, RATES = 20_000, 10, (0.02, 0.1)


class _KeepsGenerators(TrainingContext):
    def __init__(self, data: PrivateData) -> None:
        super().__init__(data, trial.CPU, Progress())
        self.generators: dict[int, State] = {}

    def steps(self, total: int, **parts: Any) -> Iterator[int]:
        for step in super().steps(total, **parts):
            yield step
            if step + 1 in STEPS:
                self.generators[step + 1] = copy.deepcopy(parts["generator"].state_dict())


def _scores(run: Run, generator: State) -> Json:
    """Label fidelity is the share of samples that an LDA of real images gives their own label."""
    schema, real = run.config.schema, run.splits.selection
    samples = all_at_once(run.method, generator, schema, SAMPLES)
    real_x, sampled_x = (records.x.reshape(len(records), -1) for records in (real, samples))
    options: Json = {"n_classes": schema.n_classes, "epochs": EPOCHS, "seed": 0, "backend": "fast"}
    answers = {r: cnn.predict(samples, real.x, rate=r, device="cpu", **options) for r in RATES}
    return {
        "label_fidelity": float(np.mean(lda.stock(real_x, real.y, sampled_x, 0)[0] == samples.y)),
        "cnn": {str(rate): float(np.mean(labels == real.y)) for rate, labels in answers.items()},
    }


def cell() -> Run:
    common.STORE.create()
    config = compose_run(reproduce.CELLS[CELL][1:])
    return Run(config, common.STORE, 1, Progress(), Paths(common.DATA_DIR))


def generators(run: Run) -> dict[int, State]:
    """Fit with the cell's own noise, and return the generator after each of `STEPS`."""
    ledger = Ledger(run.budget, SecretStream(trial.CPU, int(run.key, 16)))
    data = PrivateData(run.splits.train, run.config.schema, ledger)
    session = _KeepsGenerators(data)
    with devices.seeded(run.config.seed, "fit", trial.CPU):
        run.method.fit(data, session)
    return session.generators


def save(run: Run, states: dict[int, State]) -> None:
    scores = [{"steps": steps, **_scores(run, state)} for steps, state in states.items()]
    common.save("dp_cgan_steps", {"cell": CELL, "samples": SAMPLES, "scores": scores})


if __name__ == "__main__":
    chosen = cell()
    save(chosen, generators(chosen))
