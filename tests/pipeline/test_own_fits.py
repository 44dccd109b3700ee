"""Fits on a user's own data: fresh noise, charged class shares, and the warnings."""

import math

import numpy as np
import pytest
import torch
from own_images import pictures, save_npz
from support import PRIVATE, blobs, fitted, method_of, same_state, sampled, schema_of

from ppds_bench.config import tuned
from ppds_bench.methods.shares import KEY, WithShares, apportioned
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.session import Session
from ppds_bench.privacy.ledger import Ledger

QUICK = "profile=smoke classifiers=[] --jobs 1 --json"
SCHEMA = schema_of((3, 6, 10), size=400)
RECORDS = blobs(SCHEMA, shares=[0.7, 0.25, 0.05])


@pytest.fixture
def data(tmp_path):
    return save_npz(tmp_path / "data.npz", *pictures(300))


def generator(record):
    with np.load(record["files"]["generator"]) as arrays:
        return {name: torch.from_numpy(arrays[name]) for name in arrays}


def test_one_seed_draws_new_noise_in_each_store_and_a_stored_fit_is_reused(ppds, data, tmp_path):
    line = f"run method=dp_gmm eps=1 seed=3 {QUICK} --train"
    first = ppds(line, data).record
    state = generator(first)
    second = ppds(line, data, "--store", tmp_path / "other").record
    assert first["stages"]["fit"] == second["stages"]["fit"]
    assert not torch.equal(state["means"], generator(second)["means"])
    assert same_state(state, generator(ppds(line, data, "samples=50").record))
    privacy = first["privacy"]
    assert (privacy["noise"], privacy["guarantee"]) == ("entropy", "dp")
    assert privacy["public"][:3] == ["class names", "image shape", "dataset size"]
    assert (
        privacy["releases"]
        == ppds("budget method=dp_gmm eps=1 profile=smoke --json --train", data).record["privacy"][
            "releases"
        ]
    )
    # All of its releases are plain Gaussians, and (1, 1e-5) is one of deviation 3.7306.
    mu = math.sqrt(sum(r["uses"] / r["noise_multiplier"] ** 2 for r in privacy["releases"]))
    assert (privacy["releases"][-1]["name"], 1 / mu) == (
        "class_shares",
        pytest.approx(3.7306, 1e-4),
    )


def test_another_black_level_spends_no_second_budget(ppds, data, store):
    line = f"run method=dp_cgan {QUICK} --train"
    first, second = (ppds(line, data, f"method.black={b}").record["files"] for b in (0, 0.5))
    assert first["generator"] == second["generator"]
    assert first["samples"] != second["samples"]
    assert len(list((store / "spending").iterdir())) == 1


@pytest.mark.parametrize("name", PRIVATE)
def test_unequal_classes_reach_a_method_only_through_releases(name, monkeypatch):
    method, tape, release = WithShares(method_of(name)), [], Ledger.release

    def record(*args, **options):
        tape.append(release(*args, **options))
        return tape[-1].clone()

    monkeypatch.setattr(Ledger, "release", record)
    first = fitted(method, RECORDS, SCHEMA, eps=2.0)
    assert 1.98 < first.receipt["epsilon"] <= 2
    assert first.receipt["releases"][-1]["uses"] == 1
    exact, counts = np.bincount(RECORDS.y), tape[0][:, 0].numpy()
    assert 0 < np.abs(counts - exact).max() < 4 * first.receipt["releases"][-1]["noise_multiplier"]
    samples = sampled(method, first.state, SCHEMA, 200)
    assert samples.x.shape == (200, 3, 6, 10)
    assert np.bincount(samples.y) == pytest.approx(200 * counts / counts.sum(), abs=1)

    monkeypatch.setattr(Ledger, "release", lambda *args, **options: tape.pop(0))
    others = blobs(SCHEMA, seed=1, count=47, shares=[0, 0.1, 0.9])
    assert same_state(first.state, fitted(method, others, SCHEMA, eps=2.0, secret_seed=2).state)


def test_dpgan_learns_a_small_class_beside_a_large_one():
    method = WithShares(method_of("dpgan", "method.epochs=8"))
    samples = sampled(method, fitted(method, RECORDS, SCHEMA, math.inf).state, SCHEMA, 1000)
    real, ours = (
        torch.tensor(np.stack([r.x[r.y == k].mean(0).ravel() for k in range(3)]))
        for r in (RECORDS, samples)
    )
    assert (real - ours).norm(dim=1).max() < 0.6 * torch.pdist(real).mean()


def test_labels_follow_the_shares_from_the_start_and_leave_no_class_out():
    labels = apportioned(torch.tensor([0.749, 0.25, 0.001]), 100)
    assert labels.bincount().tolist() == [74, 25, 1]
    assert labels[:20].bincount().tolist() == [15, 5]
    assert apportioned(torch.tensor([0.2, 0.7, 0.1]), 1).tolist() == [1]


def test_an_interrupted_fit_counts_its_classes_once(ppds, data, store, monkeypatch):
    line = f"run method=dp_cgan eps=1 checkpoint_seconds=0 {QUICK} --train"
    save, release, counts = Session._save, Ledger.release, []

    def interrupt(self, path, step):
        save(self, path, step)
        raise KeyboardInterrupt

    def watch(self, planned, *args, **options):
        answer = release(self, planned, *args, **options)
        if planned.name == "class_shares":
            counts.append(answer[:, 0].clamp(min=1))
        return answer

    monkeypatch.setattr(Ledger, "release", watch)
    monkeypatch.setattr(Session, "_save", interrupt)
    assert ppds(line, data).exit_code == 130
    monkeypatch.setattr(Session, "_save", lambda *args: None)
    record = ppds(line, data).record
    (count,) = counts
    assert generator(record)[KEY].tolist() == pytest.approx((count / count.sum()).tolist())
    assert 0.99 < record["privacy"]["epsilon"] <= 1
    assert len(list(store.glob("spending/*"))) == 1
    assert not list(store.rglob("checkpoint.pt"))


def test_a_failed_fit_counts_again_only_when_it_starts_afresh(ppds, data, store, monkeypatch):
    line, save = f"run method=dp_cgan eps=1 checkpoint_seconds=0 {QUICK} --train", Session._save

    def entries_after(error, *, afresh=False):
        def stop(self, path, step):
            save(self, path, step)
            raise error

        if afresh:
            next(store.rglob("checkpoint.pt")).unlink()
        monkeypatch.setattr(Session, "_save", stop)
        assert ppds(line, data).exit_code == (130 if error is KeyboardInterrupt else 1)
        return len(list(store.glob("spending/*")))

    assert entries_after(ValueError) == 1
    assert entries_after(ValueError) == 1
    assert entries_after(ValueError, afresh=True) == 2
    assert entries_after(KeyboardInterrupt) == 2
    assert entries_after(KeyboardInterrupt, afresh=True) == 3
    assert entries_after(KeyboardInterrupt, afresh=True) == 3


def test_a_saved_winner_is_named_without_a_hash_of_the_data(data, tmp_path):
    config = Paths(train=data).configure(["method=dp_gmm", "eps=1"])
    assert tuned.path_of(config, tmp_path).name == "dp_gmm-own-data-eps1-fast.yaml"


@pytest.mark.parametrize("name", ["dpgen", "dpgen_control"])
def test_a_method_without_a_guarantee_needs_an_opt_in(ppds, data, store, name):
    line = f"run method={name} {QUICK} --train"
    refused = ppds(line, data)
    assert (refused.exit_code, store.exists()) == (2, False)
    assert "allow_no_guarantee=true" in refused.stderr
    assert ppds(line, data, "allow_no_guarantee=true").record["privacy"]["guarantee"] == "none"
    assert ppds(line, data).exit_code == 2


def test_warnings_for_a_large_delta_and_a_useless_result(ppds, data):
    scored = "profile=smoke classifiers=[lda] metrics=[] --jobs 1 --json --train"
    poor = ppds(f"run method=noise delta=0.001 {scored}", data)
    large, useless = poor.record["warnings"]
    assert "N = 240" in large
    assert "delta=0.0001" in large
    assert poor.stderr.index(large) < poor.stderr.index("sample:")
    assert "no better than always guessing the largest class" in useless
    assert ppds(f"run method=real {scored}", data).record["warnings"] == []
