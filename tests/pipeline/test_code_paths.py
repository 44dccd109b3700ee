"""Every code path that the hardware chooses, forced on any machine, at the default sizes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support import fitted, method_of, sampled, schema_of
from torch.nn import functional as F

from ppds_bench.core import Records, devices, hardware
from ppds_bench.data import datasets
from ppds_bench.kinds.images.methods import dp_merf
from ppds_bench.kinds.images.scorers import cnn

SCHEMA = schema_of((1, 28, 28), 10, 1437)


def digits(part):
    """At MNIST's size, with its black background and white strokes."""
    small = datasets.load("digits", None, part)
    x = F.interpolate(torch.from_numpy(small.x), (20, 20), mode="bilinear")
    return Records(F.pad(2 * x - 0.5, (4, 4, 4, 4)).clamp(0, 1).numpy(), small.y)


def accuracy(train, backend="fast"):
    test, settings = digits("test"), {"rate": 0.02, "epochs": 10, "seed": 0, "device": "cpu"}
    labels = cnn.predict(train, test.x, n_classes=10, backend=backend, **settings)
    return float(np.mean(labels == test.y))


def test_dp_merfs_default_learns_from_pixels_that_pass_one(monkeypatch):
    method, slope, brightest = (
        method_of("dp_merf", "method.epochs=1", "tuned=false", profile="fast"),
        dp_merf.embedding_slope,
        [],
    )

    def watched(images, labels, projection, target):
        brightest.append(float(images.detach().max()))
        found = slope(images, labels, projection, target)
        if len(brightest) % 200 == 0:
            leaf = images.detach().requires_grad_()
            angles = leaf @ projection
            features = torch.cat([angles.cos(), angles.sin()], 1) / projection.shape[1] ** 0.5
            embedding = F.one_hot(labels, 10).T.float() @ features / len(leaf)
            (plain,) = torch.autograd.grad((embedding - target).square().sum(), leaf)
            assert (found - plain).norm() < 1e-3 * plain.norm()
        return found

    monkeypatch.setattr(dp_merf, "embedding_slope", watched)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_vnni": True})
    state = fitted(method, digits("train"), SCHEMA).state
    assert (len(brightest), max(brightest) > 1.9) == (600, True)
    assert accuracy(sampled(method, state, SCHEMA, 2000)) > 0.85


@pytest.mark.parametrize("lanes", [8, 16])
def test_the_cnn_learns_at_each_vector_width(lanes, tmp_path):
    code = (
        f"from ppds_bench.core import hardware; hardware.vector_lanes = lambda: {lanes}\n"
        "import json, test_code_paths as paths, test_lenet\n"
        "test_lenet.test_fast_steps_equal_autograds((1, 28, 28), 10, 150, 128)\n"
        "test_lenet.test_fast_steps_equal_autograds((3, 32, 32), 10, 150, 128)\n"
        "print(json.dumps([paths.cnn.LANES, paths.accuracy(paths.digits('train'))]))"
    )
    tests = Path(__file__).parents[1]
    folders = (tests, tests / "pipeline", tests / "kinds" / "images")
    environment = {"PYTHONPATH": os.pathsep.join(map(str, folders)), "OMP_NUM_THREADS": "1"}
    if lanes != hardware.vector_lanes():  # numba's cache would give the other width's kernels.
        environment["NUMBA_CACHE_DIR"] = str(tmp_path)
    said = subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment)
    used, score = json.loads(said)
    assert (used, score > 0.95) == (lanes, True)


def test_the_cnn_learns_as_it_does_on_a_gpu(monkeypatch):
    monkeypatch.setattr(devices, "is_gpu", lambda device: True)
    monkeypatch.setattr(cnn, "FastTrainer", None)
    assert accuracy(digits("train")) > 0.95


@pytest.mark.parametrize(
    ("name", "shorter"),
    [
        ("dp_cgan", "method.steps=30"),
        ("gs_wgan", "method.iterations=30"),
        ("dp_sinkhorn", "method.steps=10"),
        ("dpdm", "method.steps=2 method.batch_size=200 method.pretraining_steps=1"),
    ],
)
def test_a_fit_with_a_gpus_batches_and_draws_is_the_cpus(monkeypatch, name, shorter):
    method = method_of(name, "tuned=false", *shorter.split(), profile="fast")
    plain = fitted(method, digits("train"), SCHEMA).state
    monkeypatch.setattr(devices, "is_gpu", lambda device: True)
    torch.testing.assert_close(
        fitted(method, digits("train"), SCHEMA).state, plain, atol=1e-3, rtol=0
    )


def test_a_record_names_the_processor_and_the_paths(ppds):
    line = "run method=dp_gmm dataset=digits profile=smoke classifiers=[cnn] metrics=[] --json"
    record = ppds(line, "--jobs", 1).record
    assert record["processor"] == hardware.processor()
    assert record["code_paths"] == {
        "fit": f"PyTorch on the CPU, {torch.backends.cpu.get_cpu_capability()}",
        "cnn": f"compiled kernels, {hardware.vector_lanes()} lanes",
    }
