"""Work on tables imports no PyTorch, and gives what the way through tensors does."""

import importlib.metadata
import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from own_tables import as_csv, stays
from support import CPU, fitted, sampled

from ppds_bench.config import compose_run
from ppds_bench.core import JobError, devices, seeds
from ppds_bench.kinds.tables.made_up import MadeUpTables, rows
from ppds_bench.kinds.tables.methods import quantile_sampling
from ppds_bench.pipeline import array_stages
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.stream import SecretStream


@pytest.mark.parametrize("seed", [0, 1, 2**32 - 1])
def test_the_public_generator_is_the_one_that_pytorch_would_seed(seed):
    with devices.seeded(seed, "sample", CPU):
        expected = devices.numpy_generator().random(5)
    assert (seeds.public_generator(seed, "sample").random(5) == expected).all()


def test_arrays_and_tensors_get_the_same_noise():
    exact = np.random.default_rng(0).integers(0, 50_000, 100_000) / 3
    of_arrays = SecretStream(None, 7).noised(exact, 11.87)
    stream = SecretStream(CPU, 7)
    assert (of_arrays == stream.noised(stream.to_device(exact), 11.87).numpy()).all()


@pytest.mark.parametrize("name", ["aim", "mst", "privbayes", "independent", "noise"])
def test_a_fit_and_its_samples_are_those_that_checks_and_audits_see(name, monkeypatch):
    config = compose_run([f"method={name}", "dataset=clinic"])
    method, schema, real = config.method.build(), config.schema, rows(config.schema)
    budget = calibrate(method.plan(schema, 1), 1, 1e-5)
    fast = array_stages.fit(method, real, schema, budget, seed=0, secret_seed=1, secret_key=None)
    plain = fitted(method, real, schema, eps=1)
    assert fast.receipt == plain.receipt
    np.testing.assert_equal(fast.state, {key: value.numpy() for key, value in plain.state.items()})
    expected = sampled(method, plain.state, schema, 1500).x
    for compiled_from in (0, 10**9):
        monkeypatch.setattr(quantile_sampling, "COMPILED_FROM", compiled_from)
        (drawn,) = array_stages.draw(method, fast.state, schema, 1500, seed=0)
        np.testing.assert_equal(drawn.x, expected)


def drawn_from(rows):
    method = SimpleNamespace(sample_arrays=lambda *arguments: [rows])
    (batch,) = array_stages.draw(method, {}, MadeUpTables.schema, len(rows), seed=0)
    return batch.x


def test_samples_are_contiguous_doubles_and_never_infinite():
    rows = np.array([[1, 2, 3, 4, 5], [4, np.nan, 6, 7, 8]], np.float32, order="F")
    x = drawn_from(rows)
    assert x.flags.c_contiguous and x.dtype == np.float64
    np.testing.assert_equal(x, rows)
    with pytest.raises(JobError, match="diverged"):
        drawn_from(np.array([[1, np.inf, 0, 0, 0]]))


def test_no_command_on_a_table_imports_pytorch(tmp_path):
    as_csv(tmp_path / "t.csv", stays())
    fit = "method=aim eps=5 data.unit=record data.target=ill profile=smoke --train t.csv"
    code = f"""
import sys
import ppds_bench
from ppds_bench.cli import app
for line in ["describe --train t.csv", "budget {fit}", "run {fit} --jobs 1", "status"]:
    assert not app(line.split(), standalone_mode=False), line
run = ppds_bench.run(method="mst", dataset="clinic", eps=1, classifiers=[], jobs=1)
ppds_bench.export(run["id"], "out")
ppds_bench.sample("out", 10, "more.csv")
assert "torch" not in sys.modules
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "out" / "export.json").read_bytes())["samples"] == 8000


def test_the_version_is_shown(ppds):
    assert ppds("--version").stdout == f"ppds {importlib.metadata.version('ppds')}\n"
