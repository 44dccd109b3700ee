"""The commands, as a user meets them."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from command_line import RUNNER
from PIL import Image

from ppds_bench.cli import app
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.kinds.images.methods.noise import Noise
from ppds_bench.report.display_names import CLASSIFIERS
from ppds_bench.store import run_table

SMALL = "dataset=digits profile=smoke classifiers=[lda] --jobs 1"
SCENARIOS = {"non_private": None, "eps10": 10, "eps1": 1, "eps0.2": 0.2, "half": 10}


def test_a_run_leaves_its_record_samples_picture_and_tables(ppds):
    result = ppds("run method=dp_gmm dataset=digits eps=10 samples=700 --json")
    record, files = result.record, result.record["files"]
    assert result.exit_code == 0
    assert (record["format"], record["scenario"], record["profile"]) == (8, "eps10", "fast")
    assert record["privacy"]["guarantee"] == "dp"
    assert 9.99 < record["privacy"]["epsilon"] <= 10
    assert list(record["accuracy"]) == list(CLASSIFIERS)
    assert min(record["accuracy"][name] for name in ("cnn", "mlp", "lda")) > 0.85
    assert record["mean_accuracy"] == pytest.approx(np.mean(list(record["accuracy"].values())))
    assert list(record["seconds"]) == ["fit", "sample", "score"]
    assert record["versions"]["xgboost"][0].isdigit()
    few = ppds("run method=dp_gmm dataset=digits samples=700 classifiers=[lda] metrics=[] --json")
    assert record["versions"].keys() - few.record["versions"].keys() == {
        "xgboost",
        "numba",
        "scipy",
    }
    assert record["versions"]["torch"].startswith(torch.__version__.split("+")[0])

    assert json.loads(Path(files["record"]).read_text())["accuracy"] == record["accuracy"]
    with np.load(files["samples"]) as samples:
        assert samples["x"].shape == (700, 1, 8, 8)
        assert np.bincount(samples["y"]).tolist() == [70] * 10
        third = samples["x"][samples["y"] == 3][0, 0]
    with Image.open(files["picture"]) as picture:
        assert np.allclose(np.array(picture)[:56:7, 3 * 56 : 4 * 56 : 7] / 255, third, atol=0.003)
    table = list(csv.DictReader(Path(files["table_csv"]).read_text().splitlines()))
    assert [row["classifier"] for row in table] == [*CLASSIFIERS, "mean"]
    assert float(table[1]["accuracy_percent"]) == round(100 * record["accuracy"]["mlp"], 2)
    markdown = Path(files["table_markdown"]).read_text(encoding="utf-8")
    assert f"| mlp | {100 * record['accuracy']['mlp']:.1f} |" in markdown


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize(
    "method", ["dpgan", "dp_cgan", "gs_wgan", "dp_merf", "dp_sinkhorn", "dp_gmm", "dpgen"]
)
def test_every_method_runs_in_every_scenario(ppds, method, scenario):
    record = ppds(f"run method={method} scenario={scenario} {SMALL} --json").record
    privacy, eps = record["privacy"], SCENARIOS[scenario]
    assert (record["scenario"], privacy["nominal_epsilon"]) == (scenario, eps)
    if eps is None or method == "dpgen":
        assert privacy["guarantee"] == ("none" if eps else "non_private")
        assert privacy["epsilon"] is None
    else:
        assert privacy["guarantee"] == "dp"
        assert 0.99 * eps < privacy["epsilon"] <= eps
    assert list(record["accuracy"]) == ["lda"]


def test_dpgen_says_why_it_has_no_guarantee_and_its_control_shares_its_labeller(ppds):
    line = "Guarantee: none, ε = 1 nominal: DPGEN trains on real images and real labels"
    assert line in ppds(f"run method=dpgen eps=1 {SMALL}").stdout
    runs = [ppds(f"run method={m} eps=1 {SMALL} --json") for m in ("dpgen", "dpgen_control")]
    assert line in runs[0].stderr
    first, control = (dict(np.load(run.record["files"]["generator"])) for run in runs)
    labeller = [name for name in first if name.startswith("labeller")]
    assert labeller
    assert all(np.array_equal(first[name], control[name]) for name in labeller)
    assert np.load(runs[1].record["files"]["samples"])["x"].var() == pytest.approx(1 / 12, rel=0.05)


def test_the_baselines_are_a_ceiling_and_a_floor(ppds):
    real, noise = (
        ppds(f"run method={m} eps=1 {SMALL} samples=5000 --json").record for m in ("real", "noise")
    )
    assert real["accuracy"]["lda"] > 0.93
    assert (real["privacy"]["guarantee"], real["samples"]) == ("non_private", 1437 - 239)
    assert noise["accuracy"]["lda"] < 0.3
    assert (noise["privacy"]["guarantee"], noise["privacy"]["epsilon"]) == ("dp", 0)


def test_warping_reuses_the_fit_and_is_named_everywhere(ppds):
    plain, warped = (
        ppds(f"run method=dp_gmm augment={a} {SMALL} --json").record for a in ("none", "warp")
    )
    assert plain["files"]["generator"] == warped["files"]["generator"]
    assert plain["privacy"] == warped["privacy"]
    before, after = (np.load(record["files"]["samples"])["x"] for record in (plain, warped))
    assert 0.8 < np.corrcoef(before.ravel(), after.ravel())[0, 1] < 0.999
    rows = csv.DictReader(Path(warped["files"]["table_csv"]).read_text().splitlines())
    assert {row["augment"] for row in rows} == {warped["augment"]} == {"warp"}
    assert "augment warp" in ppds(f"run method=dp_gmm augment=warp {SMALL}").stdout


def test_only_a_stage_whose_inputs_changed_runs_again(ppds):
    def stored_after(settings):
        assert ppds(f"run method=dp_gmm dataset=digits --jobs 1 {settings}").exit_code == 0
        return list(ppds("status --json").record["stored"].values())

    assert stored_after("eps=10 samples=99 classifiers=[lda]") == [1, 1, 1]
    assert stored_after("eps=10.0 samples=99 classifiers=LDA device=cpu") == [1, 1, 1]
    assert stored_after("samples=99 classifiers=[lda,gaussian_nb]") == [1, 1, 2]
    assert stored_after("samples=99 classifiers=[lda] evaluation.round_pixels=true") == [1, 1, 3]
    assert stored_after("samples=98 classifiers=[lda]") == [1, 2, 4]
    assert stored_after("samples=99 classifiers=[lda] method.spread=2") == [2, 3, 5]
    assert stored_after("samples=99 classifiers=[lda] seed=1") == [3, 4, 6]


def test_samples_that_were_moved_away_are_drawn_again(ppds, tmp_path):
    samples = Path(ppds(f"run method=dp_gmm {SMALL} --json").record["files"]["samples"])
    moved = samples.rename(tmp_path / "mine.npz")
    assert ppds(f"run method=dp_gmm {SMALL}").exit_code == 0
    assert np.array_equal(np.load(samples)["x"], np.load(moved)["x"])


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("method=dp_merf epz=1", "did you mean 'eps'"),
        ("methd=dp_merf", "did you mean 'method'"),
        ("method=dp_merf +epz=1", "did you mean 'eps'"),
        ("method=dp_murf", "did you mean 'dp_merf'"),
        ("method=dp_merf dataset=minst", "did you mean 'mnist'"),
        ("method=dp_merf method.epoch=1", "did you mean 'method.epochs'"),
        ("method=dp_merf batch_size=1", "did you mean 'method.batch_size'"),
        ("method=dp_merf classifiers=[cnn,xgbost]", "did you mean 'xgboost'"),
        ("method=dp_merf device=tpu", "device"),
        ("eps=1", "Name a method"),
        ("dp_merf", "key=value"),
        *(
            (f"method=dp_merf eps={e}", "above 0")
            for e in ("0", "-1", "nan", "ten", "true", "null")
        ),
        ("method=dp_merf eps=0,2", "decimals with a point"),
        ("method=dp_merf eps=1e9", "eps=inf"),
        ("method=dp_merf eps=1 eps=2", "twice"),
        ("method=dp_merf eps=[1", "brackets"),
        *((f"method=dp_merf delta={d}", "between 0 and 1") for d in ("0", "1", "nan", "1/60000")),
        ("method=dp_merf fraction=1.5", "fraction"),
        ("method=dp_merf fraction=1e-9", "larger fraction"),
        ("method=dp_merf samples=1000000000", "out of range"),
        ("method=dp_merf seed=-1", "seed"),
        ("method=dp_merf method.learning_rate=nan", "method.learning_rate"),
        ("method=dp_merf method.epochs=1.5", "method.epochs"),
        *(
            (f"method={m} method.batch_size=60001", "larger than")
            for m in ("dp_merf", "dpgan", "dp_cgan", "dp_sinkhorn", "dpgen")
        ),
        ("method=gs_wgan method.critic_batch_size=60001", "larger than"),
        ("method=dp_cgan delta=1e-10 method.steps=5000", "cannot be met"),
        ("method=dp_merf eps=1e-9 delta=1e-10", "cannot be met"),
        ("method=dp_gmm delta=1e-40", "1e-10 or more"),
        ("method=dp_gmm total_delta=9e-11", "1e-10 or more"),
        ("method=dp_merf store=elsewhere", "--store"),
        ("method=dp_merf --data-dir no-such-folder", "--data-dir"),
        ("method=dp_merf", "Could not download"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_the_store_untouched(ppds, store, line, advice):
    result = ppds(f"run {line} --json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert advice in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not store.exists()


def test_cuda_without_a_gpu_is_refused(ppds, store, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    result = ppds(f"run method=dp_gmm device=cuda {SMALL}")
    assert (result.exit_code, store.exists()) == (2, False)
    assert "device=cpu" in result.stderr


def test_an_unwritable_store_is_refused(ppds, tmp_path):
    (tmp_path / "file").touch()
    result = ppds(f"run method=dp_gmm {SMALL} --store", tmp_path / "file" / "store")
    assert result.exit_code == 2
    assert "Cannot write to the store" in result.stderr


def test_a_store_may_have_any_name(ppds, tmp_path):
    odd = tmp_path / "my [ré=sults], ${x}"
    assert str(odd) in ppds(f"run method=noise {SMALL} --store", odd).stdout
    assert len(ppds("status --json --store", odd).record["runs"]) == 1


def generating(monkeypatch, change):
    sample = Noise.sample
    monkeypatch.setattr(Noise, "sample", lambda *args: (change(*b) for b in sample(*args)))


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda x, y: (x, y.clamp(max=8)), "no sample of class 9."),
        (lambda x, y: (x, 0 * y), "no sample of class 1, 2, 3"),
        (lambda x, y: (0 * x, y), "constant within class 0, 1"),
        (lambda x, y: (0 * x + y.view(-1, 1, 1, 1) / 16, y), "constant within class 0, 1"),
    ],
    ids=["class missing", "one class", "constant", "one image per class"],
)
def test_collapse_is_warned_of_and_every_classifier_answers(ppds, monkeypatch, change, warning):
    generating(monkeypatch, change)
    result = ppds("run method=noise dataset=digits profile=smoke samples=100 --jobs 1 --json")
    record = result.record
    assert warning in record["warnings"][0]
    assert warning in result.stderr
    assert {*record["accuracy"], *record["failures"]} == set(CLASSIFIERS)
    assert "log" not in record["files"]
    assert result.exit_code == bool(record["failures"]) == (record["mean_accuracy"] is None)


def test_pixels_that_are_not_finite_fail_the_run(ppds, monkeypatch):
    generating(monkeypatch, lambda x, y: (x / 0, y))
    result = ppds(f"run method=noise {SMALL}")
    assert result.exit_code == 1
    assert "not finite" in result.stderr
    status = ppds("status --json").record
    assert (status["runs"], status["unfinished"][0]["state"]) == ([], "failed")


def test_a_diverged_fit_is_a_failed_job_and_no_result(ppds):
    result = ppds(f"run method=dp_cgan method.learning_rate=1e12 {SMALL}")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "failed: fit of dp_cgan on digits at eps=10: The fit diverged" in ppds("status").stdout
    assert ppds("status --json").record["runs"] == []


def test_a_crashed_classifier_empties_the_mean_and_is_tried_again(ppds, monkeypatch):
    line = "run method=noise dataset=digits classifiers=[lda,gaussian_nb] --jobs 1"
    predict = Job.predict
    with monkeypatch.context() as patch:
        patch.setattr(
            Job, "predict", lambda job, *a: 1 / 0 if job.classifier == "lda" else predict(job, *a)
        )
        result = ppds(line)
    assert result.exit_code == 1
    assert "failed: ZeroDivisionError" in result.stdout
    assert "none: 1 of 2 failed" in result.stdout
    assert ppds(f"{line} --json").record["failures"] == {}


def test_the_published_figure_stands_beside_ours(ppds):
    record = ppds(f"run method=dp_merf eps=1 {SMALL} --json").record
    assert "published" not in run_table.as_markdown(record)
    header, row = run_table.grid({**record, "dataset": "mnist"})
    assert (header[2], row[0], row[2]) == ("SoK, published %", "lda", "80.7")
    assert len(run_table.grid({**record, "dataset": "mnist", "scenario": None})[0]) == 3


@pytest.mark.parametrize(("spent", "shown"), [(0.99991, "1"), (1.0, "1"), (0.12341, "0.1235")])
def test_epsilon_is_never_rounded_down(spent, shown):
    assert run_table.epsilon_text({"guarantee": "dp", "epsilon": spent}) == shown


def test_budget_needs_no_data_and_matches_the_fit(ppds, store):
    assert "3.7306" in ppds("budget method=dp_merf eps=1").stdout
    assert not store.exists()
    settings = "method=dpgan dataset=digits profile=smoke eps=2 classifiers=[] --json"
    planned, spent = (ppds(f"{verb} {settings}").record["privacy"] for verb in ("budget", "run"))
    assert {**planned, "noise": "seeded"} == spent


def test_list_shows_choices_and_settings(ppds):
    listed = ppds("list --json").record
    assert listed["scenarios"]["non_private"] == {"eps": "inf", "fraction": 1.0}
    assert all(name in ppds("list").stdout for name in (*listed["methods"], "fashion_mnist"))
    assert ppds("list DP-MERF --json").record["settings"]["paper"]["frequencies"] == 5000
    assert "method.frequencies" in ppds("list dp_merf").stdout


def test_list_shows_no_group_for_a_metric_that_is_in_none(ppds):
    rows = [line.split() for line in ppds("list").stdout.splitlines()]
    after_name = {row[0]: row[1] for row in rows if len(row) > 1}
    assert (after_name["kl"], after_name["fid"]) == ("fidelity", "lower")


def test_status_shows_only_the_columns_that_a_run_fills(ppds):
    ppds(f"run method=noise {SMALL}")
    assert not {"Augment", "CNN"} & set(ppds("status").stdout.split())
    ppds(f"run method=noise augment=warp {SMALL}")
    assert {"Augment", "warp"} <= set(ppds("status").stdout.split())


def test_help_and_a_finished_run_do_not_import_torch(ppds):
    ppds(f"run method=dp_merf {SMALL}")
    for line in ("--help", f"run method=dp_merf {SMALL}"):
        command = [sys.executable, "-X", "importtime", "-m", "ppds_bench", *line.split()]
        imports = subprocess.run(command, capture_output=True, check=True, env=os.environ).stderr
        assert b" typer\n" in imports
        assert b" torch\n" not in imports


def test_runs_that_differ_in_their_sample_count_are_both_kept(ppds):
    line = "run method=noise dataset=digits profile=smoke classifiers=[] --json"
    assert [ppds(f"{line} samples={n}").record["samples"] for n in (30, 40)] == [30, 40]
    assert sorted(run["samples"] for run in ppds("status --json").record["runs"]) == [30, 40]


def test_a_metric_that_crashes_fails_the_command_and_is_tried_again(ppds, monkeypatch):
    line = "run method=noise dataset=digits profile=smoke classifiers=[lda] metrics=[kl] --json"
    with monkeypatch.context() as patch:
        patch.setattr("ppds_bench.kinds.images.metrics.sets.Sets.derived", lambda *_: 1 / 0)
        failed = ppds(line)
    assert (failed.exit_code, list(failed.record["accuracy"])) == (1, ["lda"])
    assert "ZeroDivisionError" in failed.record["metric_failures"]["kl"]
    assert ppds(line).record["metric_failures"] == {}


@pytest.mark.parametrize("option", ["--train", "--test", "--schema", "--store", "--config-dir"])
def test_an_empty_path_is_not_the_current_folder(tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    result = RUNNER.invoke(app, ["run", "method=dp_gmm", "eps=1", option, ""])
    assert result.exit_code == 2
    assert "The path is empty" in result.stderr
    assert not list(tmp_path.iterdir())
