"""The scoring pool, in a process of its own: joblib's helpers write to the real stderr."""

import json
import subprocess
import sys

import pytest

SCRIPT = """
import json, os, sys, time
import numpy as np
from ppds_bench.core import JobError, Records
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.pipeline.scoring import workers
from ppds_bench import Schema
from ppds_bench.kinds.images.evaluator import ImageEvaluator

class Probe(Job):
    def predict(self, train, queries, scores, device):
        if self.classifier == "lda":  # Each one grows its worker by more than loky allows.
            sys.kept = [*getattr(sys, "kept", []), np.ones(45_000_000)]
            time.sleep(1.1)
        raise JobError(f"{os.getpid()} {os.stat(train.x.filename).st_mtime_ns}")

train = Records(np.zeros((1000, 1, 28, 28), np.float32), np.zeros(1000, np.int64))
names = ["lda"] * 6 + ["xgboost", "resnet"]
target = "ppds_bench.evaluation.scorers.linear.lda:SCORER"
jobs = [Probe(name, target, 1, "fast", seed) for seed, name in enumerate(names)]
options = {"evaluator": ImageEvaluator(), "schema": Schema(classes=("a", "b")), "device": "cpu"}
found = workers.score(jobs, train, {"test": train[:2]}, cores=2, **options)
print(json.dumps([outcome["failure"].split() for _, outcome in found]))
"""


@pytest.fixture(scope="module")
def done():
    return subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True
    )


def test_scorers_that_run_alone_share_the_others_copy_of_the_samples(done):
    written = [time for _, time in json.loads(done.stdout)]
    assert written == written[:1] * 8


def test_a_worker_that_grew_is_replaced_without_a_word(done):
    assert len({process for process, _ in json.loads(done.stdout)}) > 2
    assert done.stderr == ""
