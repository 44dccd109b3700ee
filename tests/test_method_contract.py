"""What every method must do."""

import math

import numpy as np
import pytest
import torch
from support import PRIVATE, SOK, blobs, fitted, method_of, same_state, sampled, schema_of

from ppds_bench.core import JobError, PrivacyError
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.runner.checkpoint import Session

SCHEMA = schema_of()
RECORDS = blobs(SCHEMA)
OTHERS = blobs(SCHEMA, seed=1, count=47, shares=[0.9, 0.1, 0])
SEVERAL = {"dp_gmm": ["method.components=3"]}


def replayed(method, monkeypatch):
    """Two generators: one fitted to the records, one to other rows under the first's releases."""
    tape, release = [], Ledger.release

    def record(self, *args, **options):
        tape.append(release(self, *args, **options))
        return tape[-1].clone()

    def replay(self, *args, **options):
        release(self, *args, **options)
        return tape.pop(0)

    monkeypatch.setattr(Ledger, "release", record)
    first = fitted(method, RECORDS, SCHEMA).state
    monkeypatch.setattr(Ledger, "release", replay)
    second = fitted(method, OTHERS, SCHEMA, secret_seed=2).state
    monkeypatch.setattr(Ledger, "release", release)
    assert not tape
    return first, second


@pytest.mark.parametrize("name", PRIVATE)
def test_the_generator_depends_on_the_records_only_through_the_releases(name, monkeypatch):
    method = method_of(name, *SEVERAL.get(name, []))
    first, second = replayed(method, monkeypatch)
    assert same_state(first, second)
    assert not same_state(first, fitted(method, OTHERS, SCHEMA).state)


@pytest.mark.parametrize("name", ["dpgen", "dpgen_control"])
def test_dpgen_fails_the_replay(name, monkeypatch):
    assert not same_state(*replayed(method_of(name), monkeypatch))


@pytest.mark.parametrize("shape", [(3, 32, 32), (2, 9, 14)])
@pytest.mark.parametrize("name", [*PRIVATE, "dpgen", "noise"])
def test_other_shapes_give_balanced_images_in_range(name, shape):
    schema, method = schema_of(shape), method_of(name)
    samples = sampled(method, fitted(method, blobs(schema), schema).state, schema, 501)
    assert (samples.x.shape, samples.x.dtype) == ((501, *shape), np.float32)
    assert 0 <= samples.x.min() < samples.x.max() <= 1
    assert name == "dpgen" or np.bincount(samples.y).tolist() == [167] * 3


class KilledError(Exception):
    pass


def kill_after(monkeypatch, step):
    save = Session._save

    def save_then_die(self, path, done):
        if done == step + 2:  # One step is lost, as after a real kill.
            monkeypatch.setattr(Session, "_save", save)
            raise KilledError
        if done == step:
            save(self, path, done)

    monkeypatch.setattr(Session, "_save", save_then_die)


@pytest.mark.parametrize("name", SOK)
def test_a_resumed_fit_equals_an_unbroken_one(name, tmp_path, monkeypatch):
    method, options = method_of(name), {"checkpoint": tmp_path / "state.pt", "interval": 0}
    whole = fitted(method, RECORDS, SCHEMA)
    kill_after(monkeypatch, 33)
    with pytest.raises(KilledError):
        fitted(method, RECORDS, SCHEMA, **options)

    # Fresh entropy on resuming shows that the secret stream comes from the checkpoint.
    noised, release = [], Ledger.release
    monkeypatch.setattr(Ledger, "release", lambda *a, **k: noised.append(1) or release(*a, **k))
    resumed = fitted(method, RECORDS, SCHEMA, secret_seed=None, **{**options, "interval": 99})
    assert same_state(whole.state, resumed.state)
    assert resumed.receipt == whole.receipt
    steps = {"dp_merf": 33, "dpgen": 33, "gs_wgan": 42, "dpgan": 60}.get(name, 40)
    assert len(noised) == steps - 33


def test_a_checkpoint_is_refused_under_another_budget(tmp_path):
    method, options = method_of("dp_merf"), {"checkpoint": tmp_path / "state.pt", "interval": 0}
    fitted(method, RECORDS, SCHEMA, math.inf, **options)
    with pytest.raises(PrivacyError, match="another privacy plan"):
        fitted(method, RECORDS, SCHEMA, 0.2, **options)


def test_a_resumed_fit_keeps_the_noise_that_it_began_with(tmp_path, monkeypatch):
    method, options = method_of("dp_merf"), {"checkpoint": tmp_path / "state.pt", "interval": 0}
    before = fitted(method, RECORDS, SCHEMA, **options).receipt
    monkeypatch.setattr("ppds_bench.privacy.accounting._noise_scale", lambda *budget: 50.0)
    assert fitted(method, RECORDS, SCHEMA, **options).receipt == before


def test_a_resumed_method_cannot_repeat_a_release(tmp_path, monkeypatch):
    method, options = method_of("dp_merf"), {"checkpoint": tmp_path / "state.pt", "interval": 0}
    kill_after(monkeypatch, 5)
    with pytest.raises(KilledError):
        fitted(method, RECORDS, SCHEMA, **options)
    monkeypatch.setattr(Session, "once", lambda self, name, release: release())
    with pytest.raises(PrivacyError, match="planned uses"):
        fitted(method, RECORDS, SCHEMA, **options)


@pytest.mark.parametrize("name", PRIVATE)
def test_a_fit_spends_its_whole_plan_and_no_more(name):
    method = method_of(name, *SEVERAL.get(name, []))
    receipt = fitted(method, RECORDS, SCHEMA, eps=1.0).receipt
    planned = {release.name: release.uses for release in method.plan(SCHEMA, 1.0).releases}
    assert {release["name"]: release["uses"] for release in receipt["releases"]} == planned
    assert receipt["guarantee"] == "dp"
    assert 0.99 < receipt["epsilon"] <= 1


@pytest.mark.parametrize("name", ["dpgan", "dp_cgan", "dp_sinkhorn", "gs_wgan"])
def test_twenty_records_with_an_expected_batch_of_one_train_to_the_end(name):
    schema = schema_of(classes=2, size=20)
    shards = ["method.critics=20"] if name == "gs_wgan" else []
    method = method_of(name, "method.batch_size=1", *shards)
    result = fitted(method, blobs(schema), schema)
    assert result.receipt["releases"][0]["uses"] == method.plan(schema, 10.0).releases[0].uses
    assert np.isfinite(sampled(method, result.state, schema, 10).x).all()


@pytest.mark.parametrize("name", SOK)
def test_divergence_fails_the_job_and_names_the_cause(name):
    method = method_of(name, "method.learning_rate=1e30")
    with pytest.raises(JobError, match="diverged"):
        sampled(method, fitted(method, RECORDS, SCHEMA).state, SCHEMA, 30)


LONGER = {
    "dp_merf": ["method.steps_per_epoch=150"],
    "gs_wgan": ["method.iterations=300", "method.learning_rate=0.002"],
    "dpgan": ["method.epochs=12"],
    "dp_cgan": ["method.steps=500", "method.batch_size=16"],
    "dp_sinkhorn": ["method.steps=300", "method.learning_rate=0.002"],
    "dpgen": ["method.steps=600", "method.labeller_steps=200", "method.levels=30"],
}


@pytest.mark.parametrize("name", [*SOK, "dp_gmm"])
def test_without_noise_a_method_learns_the_classes(name):
    method = method_of(name, *LONGER.get(name, []))
    samples = sampled(method, fitted(method, RECORDS, SCHEMA, math.inf).state, SCHEMA, 300)
    real, ours = (
        torch.tensor(np.stack([r.x[r.y == k].mean(0).ravel() for k in range(3)]))
        for r in (RECORDS, samples)
    )
    distances = torch.cdist(ours, real)
    assert distances.argmin(1).tolist() == [0, 1, 2]
    assert distances.diagonal().mean() < 0.6 * torch.pdist(real).mean()
