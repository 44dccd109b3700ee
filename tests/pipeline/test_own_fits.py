"""Fits on a user's own data: their facts, their noise, and what is refused before any spending."""

import copy
import math
import shlex
import stat

import numpy as np
import pytest
import torch
from own_data import QUICK, arrays, as_folder, as_npz, entries, scans, uncommented
from support import PRIVATE, blobs, fitted, method_of, same_state, sampled, schema_of

from ppds_bench.kinds.images.methods.class_proportions import KEY, WithClassProportions, apportioned
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run_accounting import RunAccounting
from ppds_bench.pipeline.training_context import TrainingContext
from ppds_bench.privacy import noised_counts
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.noised_counts import NoisedCounts
from ppds_bench.store.folder import Store

SCHEMA = schema_of((3, 6, 10), size=400)
RECORDS = blobs(SCHEMA, shares=[0.7, 0.25, 0.05])
X, Y = scans()


@pytest.fixture
def data(tmp_path):
    return as_npz(tmp_path / "data.npz", X, Y)


def test_one_seed_draws_new_noise_in_each_store_and_a_stored_fit_is_reused(ppds, data, tmp_path):
    line = f"run method=dp_gmm eps=1 seed=3 {QUICK} --train"
    first = ppds(line, data, "--store", tmp_path / "a").record
    assert ppds(line, data, "--store", tmp_path / "a").record == first
    second = ppds(line, data, "refit=true", "--store", tmp_path / "b").record
    states = [arrays(record["files"]["generator"]) for record in (first, second)]
    assert not np.array_equal(states[0]["means"], states[1]["means"])
    privacy = first["privacy"]
    assert [privacy[k] for k in ("noise", "epsilon", "unit", "public")] == [
        "entropy",
        1,
        "record",
        [],
    ]
    mu = math.sqrt(sum(r["uses"] / r["noise_multiplier"] ** 2 for r in privacy["releases"]))
    assert mu == pytest.approx(0.2664, abs=1e-4)
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o700


def test_the_noise_and_thresholds_of_the_facts(tmp_path, monkeypatch):
    paths = Paths(train=as_folder(tmp_path / "f", X[:40], Y[:40], [f"{i}_.png" for i in range(40)]))
    for more, sigma, tau in [
        ("eps=1", 11.87, 68),
        ("eps=10", 1.587, 9.96),
        ("eps=1 data.unit=prefix", 11.87, 72.6),
    ]:
        pricing = RunAccounting(paths.configure(["method=dp_gmm", *more.split()]), paths)
        learner, asked = pricing.learner, []
        monkeypatch.setattr(
            noised_counts.NoisedCounts,
            "of_names",
            lambda *given, asked=asked: asked.append(given) or {},
        )
        facts, _ = learner.learn(learner.data, 1)
        ((mechanism, name, _, threshold, share),) = asked
        assert mechanism.budget.multipliers[name] / share**0.5 == pytest.approx(sigma, rel=1e-3)
        assert threshold == pytest.approx(tau, rel=1e-3)
        assert facts.cost == pricing.facts_cost == pytest.approx(0.16)
    assert noised_counts.threshold(1, 0.025, 1) == pytest.approx(1 + 1.96 + 1 / 32, abs=1e-3)


def test_learnt_facts_are_those_of_the_images(ppds, tmp_path):
    deep = [image.astype(np.uint16) * 16 for image in X[:300]]
    folder = as_folder(tmp_path / "deep", deep, Y[:300])
    (folder / "ill" / "Jane Roe.txt").touch()
    result = ppds(f"run method=dp_gmm eps=20 {QUICK} --train", folder)
    dataset, x = (
        result.record["settings"]["dataset"],
        arrays(result.record["files"]["samples"])["x"],
    )
    assert (dataset["classes"], dataset["shape"]) == (["ill", "well"], [1, 6, 8])
    assert (dataset["size"], x.mean()) == (
        pytest.approx(240, abs=30),
        pytest.approx(X.mean() / 255, abs=0.09),  # The next range up would halve it.
    )
    assert "Jane Roe" in result.stderr
    assert not any(b"Jane" in p.read_bytes() for p in (tmp_path / "store").rglob("*.*"))


def test_a_fact_that_noise_would_lose_is_foretold_with_the_setting_that_declares_it(
    ppds, tmp_path, store
):
    colour = np.stack([X[:80], X[:80], 255 - X[:80]], axis=-1)
    folder = as_folder(tmp_path / "f", colour, np.where(Y[:80] == "ill", "Crohn's, mild", "01"))
    line = f"run method=dp_gmm eps=1 {QUICK} --train"
    foretold = ppds("budget method=dp_gmm eps=1 --train", folder)
    assert (foretold.exit_code, entries(store)) == (0, [])
    declared = shlex.split(foretold.stdout.partition("declare it: ")[2].splitlines()[0])
    assert [word.partition("=")[0] for word in declared] == [
        "data.classes",
        "data.count",
        "data.mode",
        "data.size",
    ]
    dataset = ppds(line, folder, *declared).record["settings"]["dataset"]
    assert (dataset["classes"], dataset["shape"]) == (["01", "Crohn's, mild"], [3, 6, 8])


def test_another_split_is_another_fit_wherever_the_records_fall(ppds, data, store):
    for share in (0.2, 0.2000001):
        ppds(f"run method=dp_gmm eps=1 data.test_share={share} {QUICK} --train", data)
    assert len(entries(store)) == 2


def test_other_classes_and_copies_are_left_out_and_only_the_terminal_says_so(ppds, data, tmp_path):
    line = f"run method=dp_gmm eps=1 data.classes=[ill,well] {QUICK} --train"
    plain = ppds(line, data).record
    x, y = np.r_[X, X[:50], 255 - X[:30]], np.r_[Y, Y[:50], ["secret"] * 30]
    result = ppds(line.replace("eps=1", "eps=2"), as_npz(tmp_path / "more.npz", x, y))
    assert "exact copies: 50" in result.stderr
    assert "('secret'): 30" in result.stderr
    assert "secret" not in result.stdout
    again = ppds(line, as_npz(tmp_path / "copies.npz", x[:950], y[:950])).record
    assert again["stages"]["fit"] == plain["stages"]["fit"]


def test_describe_leaves_out_what_one_record_could_decide(ppds, tmp_path):
    x, y = scans(3001)
    y = np.where(np.arange(3001) < 3, "Jane Roe", y)
    texts = []
    for count in (3000, 3001):
        out, train = (
            tmp_path / f"{count}.yaml",
            as_npz(tmp_path / "a.npz", x[:count] / 510, y[:count]),
        )
        drafted = ppds("describe --json --train", train, "--out", out).record["schema"]
        texts.append(out.read_text())
    assert texts[0] == texts[1]
    assert [drafted[k] for k in ("size", "classes", "range")] == [3000, ["ill", "well"], [0, 1]]
    assert ppds("describe --train", train, "--out", out).exit_code == 2
    line = "budget method=dp_gmm eps=1 data.unit=record --json --train"
    releases = ppds(line, train, "--schema", uncommented(out)).record
    assert not [r for r in releases["privacy"]["releases"] if r["name"].startswith("facts/")]


@pytest.mark.parametrize("command", ["run", "sweep total_eps=9", "budget"])
def test_eps_has_no_default(command, ppds, data, store):
    result = ppds(f"{command} method=dp_gmm --train", data)
    assert (result.exit_code, store.exists(), "no default" in result.stderr) == (2, False, True)


def test_people_are_split_whole_and_named_in_the_receipt(ppds, tmp_path, store):
    patient = np.arange(len(X)) // 5
    paths = Paths(train=as_npz(tmp_path / "a.npz", X, Y, patient=patient))
    config = paths.configure(["method=dp_gmm", "eps=10", "data.unit=patient"])
    train, _, test = paths.with_split(config, Store(store)).divide(config.data, 1.0)
    assert (len(train) + len(test), set(patient[train]) & set(patient[test])) == (len(X), set())
    record = ppds(f"run method=dp_gmm eps=10 data.unit=patient {QUICK} --train", paths.train).record
    assert record["privacy"]["unit"] == "patient"
    assert record["settings"]["dataset"]["size"] == pytest.approx(len(train) / 5, abs=12)
    overlap = Paths(
        train=paths.train,
        test=as_npz(tmp_path / "t.npz", 255 - X[:20], Y[:20], patient=np.arange(170, 190)),
    )
    config = overlap.configure(["method=real", "data.unit=patient"])
    assert len(overlap.splits(config, Store(store)).test) == 10


def test_without_a_test_share_it_trains_on_everything(ppds, data):
    line = "run method=dp_gmm eps=20 data.test_share=0 --json --train"
    record = ppds(line, data).record
    assert (record["accuracy"], record["settings"]["dataset"]["size"]) == (
        {},
        pytest.approx(900, abs=8),
    )
    assert ppds(line, data, "classifiers=[lda]").exit_code == 2


def test_rare_classes_get_their_own_figures_and_may_be_sampled_equally(ppds, tmp_path):
    train = as_npz(tmp_path / "a.npz", *scans(1200, (0.95, 0.05)))
    line = "run method=noise eps=10 classifiers=[gaussian_nb] metrics=[] samples=400 --jobs 1"
    record = ppds(f"{line} --json --train", train).record
    metrics = record["metrics"]
    assert metrics["balanced_accuracy"] == pytest.approx(
        (metrics["class_recall_0"] + metrics["class_recall_1"]) / 2
    )
    assert 0 <= metrics["auroc"] <= 1
    assert "Recall of class ill" in ppds(f"{line} --train", train).stdout
    equal = ppds(f"{line} balanced=true --json --train", train).record
    shares = [np.bincount(arrays(r["files"]["samples"])["y"]).tolist() for r in (record, equal)]
    assert shares == [pytest.approx([20, 380], abs=10), [200, 200]]
    assert equal["stages"]["fit"] == record["stages"]["fit"]


def test_another_black_level_spends_no_second_budget(ppds, data, store):
    line = f"run method=dp_cgan eps=10 {QUICK} --train"
    first, second = (ppds(line, data, f"method.black={b}").record["files"] for b in (0, 0.5))
    assert first["generator"] == second["generator"]
    assert first["samples"] != second["samples"]
    assert len(entries(store)) == 1


@pytest.mark.parametrize("name", PRIVATE)
def test_unequal_classes_reach_a_method_only_through_releases(name, monkeypatch):
    method, tape, release = WithClassProportions(method_of(name)), [], Ledger.release

    def record(*args, **options):
        tape.append(release(*args, **options))
        return copy.deepcopy(tape[-1])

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
    method = WithClassProportions(method_of("dpgan", "method.epochs=8"))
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


def test_a_fit_is_charged_again_only_if_it_has_lost_its_checkpoint(ppds, data, store, monkeypatch):
    line = f"run method=dp_cgan eps=10 checkpoint_seconds=0 {QUICK} --train"
    save, of_names, answers = TrainingContext._save, NoisedCounts.of_names, []
    monkeypatch.setattr(
        NoisedCounts, "of_names", lambda *a: answers.append(of_names(*a)) or answers[-1]
    )

    def after(error, *more, saves=True):
        def stop(self, path, step):
            if saves:
                save(self, path, step)
            raise error

        monkeypatch.setattr(TrainingContext, "_save", stop)
        return ppds(line, data, *more).exit_code, len(entries(store)), len(answers)

    assert after(KeyboardInterrupt, saves=False) == (130, 1, 1)
    assert after(ValueError) == (1, 1, 1)
    assert after(KeyboardInterrupt) == (130, 1, 1)
    next(store.rglob("checkpoint.pt")).unlink()
    assert after(KeyboardInterrupt) == (2, 1, 1)
    assert after(KeyboardInterrupt, "refit=true") == (130, 2, 2)
    monkeypatch.setattr(TrainingContext, "_save", lambda *args: None)
    shares = arrays(ppds(line, data).record["files"]["generator"])[KEY]
    assert shares == pytest.approx(np.divide(list(answers[1].values()), sum(answers[1].values())))
    assert (len(entries(store)), list(store.glob("work/fits-*/*"))) == (2, [])


@pytest.mark.parametrize("name", ["dpgen", "dpgen_control"])
def test_a_method_without_a_guarantee_needs_an_opt_in(ppds, data, store, name):
    line = f"run method={name} eps=10 {QUICK} --train"
    refused = ppds(line, data)
    assert (refused.exit_code, store.exists()) == (2, False)
    assert "allow_no_guarantee=true" in refused.stderr
    assert ppds(line, data, "allow_no_guarantee=true").record["privacy"]["guarantee"] == "none"
    assert ppds(line, data).exit_code == 2


def test_a_large_delta_is_warned_of_before_the_fit_and_by_budget(ppds, data):
    poor = ppds(f"run method=noise eps=5 delta=0.001 {QUICK} --train", data)
    assert "delta=0.0001" in poor.record["warnings"][0]
    assert poor.stderr.index("delta=0.0001") < poor.stderr.index("sample:")
    said = ppds("budget method=noise eps=5 delta=0.001 data.size=4 --train", data).stdout
    assert all(text in said for text in ("delta=0.0001", "Resized, from such as 6 × 8: 900"))
