"""Format 1 of everything in a store keeps opening. The fixture must never be regenerated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from support import fitted, sampled

from ppds_bench.config.settings import MethodSpec
from ppds_bench.core import Schema
from ppds_bench.data import datasets
from ppds_bench.pipeline import fit
from ppds_bench.store import run_table
from ppds_bench.store.files import read_samples

FIXTURE = Path(__file__).parents[1] / "fixtures" / "store-v1"


@pytest.fixture
def old(store):
    shutil.copytree(FIXTURE, store)
    return store


def only(store, pattern):
    (path,) = store.glob(pattern)
    return path


def test_status_and_tables_read_the_records(old, ppds):
    status = ppds("status --json").record
    assert status["stored"] == {"fits": 1, "samples": 1, "scores": 1}
    assert [(job["stage"], job["state"]) for job in status["unfinished"]] == [
        ("fits", "interrupted")
    ]
    (run,) = status["runs"]
    assert (run["method"], run["privacy"]["nominal_epsilon"]) == ("dp_cgan", 10)
    assert run_table.as_csv(run) == (old / run["files"]["table_csv"]).read_text(encoding="utf-8")
    assert run["id"] in ppds("status").stdout


def test_the_checkpoint_resumes_to_the_generator_that_draws_the_samples(old):
    inputs = json.loads(only(old, "fits/*/record.json").read_text())["inputs"]
    method = MethodSpec(**inputs["method"]).build()
    schema = Schema((1, 8, 8), tuple(inputs["schema"]["classes"]), inputs["schema"]["size"])
    stored = fit.load_state(only(old, "fits/*/generator.npz"))

    checkpoint = only(old, "work/*/checkpoint.pt")
    resumed = fitted(method, datasets.load("digits", None, "train"), schema, checkpoint=checkpoint)
    assert all(torch.allclose(resumed.state[name], stored[name], atol=5e-3) for name in stored)
    assert resumed.receipt["releases"][0]["uses"] == 40

    samples = read_samples(only(old, "samples/*/samples.npz"), round_pixels=False)
    assert np.allclose(sampled(method, stored, schema, len(samples)).x, samples.x, atol=1e-4)


@pytest.mark.parametrize(("text", "advice"), [('{"format": 2}', "Upgrade"), ("{", "damaged")])
def test_a_newer_or_damaged_record_is_named(old, ppds, text, advice):
    path = only(old, "runs/*/record.json")
    path.write_text(text)
    result = ppds("status")
    assert result.exit_code == 2
    assert advice in result.stderr
    assert str(path.parent) in result.stderr
