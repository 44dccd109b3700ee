"""What every method must do."""

import functools
import math

import numpy as np
import pytest
import torch
from support import PRIVATE, SOK, blobs, fitted, image_contract, method_of, sampled, schema_of

from ppds_bench.check.contract import BreachError
from ppds_bench.core import JobError, PrivacyError
from ppds_bench.pipeline.training_context import TrainingContext

SCHEMA = schema_of()
RECORDS = blobs(SCHEMA)
SEVERAL = {"dp_gmm": ["method.components=3"]}


@functools.cache
def contract(name):
    return image_contract(method_of(name, *SEVERAL.get(name, [])))


@pytest.mark.parametrize("name", PRIVATE)
def test_the_generator_depends_on_the_records_only_through_the_releases(name):
    assert "give the same generator" in contract(name).replay()


@pytest.mark.parametrize("name", ["dpgen", "dpgen_control"])
def test_dpgen_fails_the_replay(name):
    with pytest.raises(BreachError, match="without noise"):
        contract(name).replay()


@pytest.mark.parametrize("shape", [(3, 32, 32), (2, 9, 14)])
@pytest.mark.parametrize("name", [*PRIVATE, "dpgen", "noise"])
def test_other_shapes_give_balanced_images_in_range(name, shape):
    seen = image_contract(method_of(name), schema=schema_of(shape)).samples()
    assert seen.startswith("501 images of {} × {} × {} in [0, 1]".format(*shape))
    assert name == "dpgen" or seen.endswith("[167, 167, 167]")


class KilledError(Exception):
    pass


def kill_after(monkeypatch, step):
    save = TrainingContext._save

    def save_then_die(self, path, done):
        if done == step + 2:  # One step is lost, as after a real kill.
            monkeypatch.setattr(TrainingContext, "_save", save)
            raise KilledError
        if done == step:
            save(self, path, done)

    monkeypatch.setattr(TrainingContext, "_save", save_then_die)


@pytest.mark.parametrize("name", SOK)
def test_a_resumed_fit_equals_an_unbroken_one(name):
    step, total = {"gs_wgan": (35, 42), "dpgan": (50, 60), "dpgen": (50, 60)}.get(name, (33, 40))
    releases = 0 if name in ("dp_merf", "dpgen") else total - step
    assert contract(name).resume() == f"from step {step} of {total}, with {releases} more releases"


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
    monkeypatch.setattr(TrainingContext, "once", lambda self, name, release: release())
    with pytest.raises(PrivacyError, match="planned uses"):
        fitted(method, RECORDS, SCHEMA, **options)


@pytest.mark.parametrize("name", PRIVATE)
def test_a_fit_spends_its_whole_plan_and_no_more(name):
    spent = image_contract(contract(name).method, eps=1.0).plan()
    assert 0.99 < float(spent.rpartition("ε = ")[2]) <= 1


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


@pytest.mark.parametrize(
    "line",
    [
        "gs_wgan method.critic=small method.generator=linear",
        "gs_wgan method.critic=nearest",
        "dp_sinkhorn method.batches=1 method.mirrors=0 method.coarse=false",
        "dp_merf method.generator=authors method.averaging=0",
        "dp_cgan method.clip_tensors=true",
    ],
)
def test_the_settings_that_are_no_default_keep_the_contract(line):
    other = image_contract(method_of(*line.split()))
    assert other.replay().startswith("other records")
    assert other.resume().startswith("from step")
