"""Methods, scorers, metrics and datasets join one registry, from inside the package or outside."""

import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from report_records import read_csv

import ppds_bench
from ppds_bench.core import Records, registry
from ppds_bench.pipeline import fit

ROOT = Path(__file__).parents[2]
SHAPES = '''

from ppds_bench import dataset


@dataset(public=True)
def stripes(part):
    """Bright upper or lower halves"""
    random = np.random.default_rng(len(part))
    labels = np.arange(200) % 2
    images = 0.3 * random.random((200, 8, 8))
    images[labels == 0, :4] += 0.6
    images[labels == 1, 4:] += 0.6
    return images, np.array(["upper", "lower"])[labels]
'''
TARGETS = {
    "method": ("class_means", "ClassMeans"),
    "scorer": ("nearest_mean", "nearest_mean"),
    "metric": ("brightness_gap", "brightness_gap"),
    "dataset": ("stripes", "stripes"),
}
CHOSEN = "method=class_means dataset=stripes classifiers=[nearest_mean] metrics=[brightness_gap]"
QUICK = "profile=smoke samples=60 --jobs 1 --json"


def declare(tmp_path, kind, name, text):
    (tmp_path / "config" / kind).mkdir(parents=True, exist_ok=True)
    (tmp_path / "config" / kind / f"{name}.yaml").write_text(text)


@pytest.fixture
def plugged(tmp_path, monkeypatch):
    def install(how="files", *change):
        code = (ROOT / "examples/plugin/ppds_example.py").read_text("utf-8") + SHAPES
        (tmp_path / "theirs.py").write_text(code.replace(*change) if change else code, "utf-8")
        points = ""
        for kind, (name, attribute) in TARGETS.items():
            points += f"[ppds.{kind}s]\n{name} = theirs:{attribute}\n"
            if how == "files":
                declare(tmp_path, kind, name, f"target: theirs:{attribute}")
        if how == "package":
            (tmp_path / "theirs-1.dist-info").mkdir()
            (tmp_path / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
            (tmp_path / "theirs-1.dist-info/entry_points.txt").write_text(points)
        sys.modules.pop("theirs", None)
        importlib.invalidate_caches()

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield install
    sys.modules.pop("theirs", None)


@pytest.mark.parametrize("how", ["files", "package"])
def test_plug_ins_of_each_kind_reach_the_list_a_sweep_and_a_report(how, plugged, ppds, tmp_path):
    plugged(how)
    listed = ppds("list").stdout
    assert all(name in listed for name, _ in TARGETS.values())
    assert "Public: Bright upper or lower halves" in listed
    rates = "evaluation.cnn_rates=[0.02]"
    (cell,) = ppds(f"sweep {CHOSEN} repeats=1 {rates} {QUICK}").record["cells"]
    (run,) = cell["results"]
    assert run["accuracy"] == {"nearest_mean": 1.0}
    synthetic = np.load(tmp_path / "store" / run["files"]["samples"])["x"]
    gap = abs(ppds_bench.load("stripes", "train").x.mean() - synthetic.mean())
    assert run["metrics"]["brightness_gap"] == pytest.approx(gap, abs=1e-6)

    (section,) = ppds("report --json --out", tmp_path / "report").record["sections"]
    assert (section["dataset"], section["own_data"]) == ("stripes", False)
    assert section["rows"][0]["accuracy"]["nearest_mean"]["mean"] == 1
    (row,) = read_csv(next(tmp_path.glob("report/tables/stripes*-eps10.csv")))
    assert (row["method"], float(row["nearest_mean"])) == ("class_means", 100)
    assert "Brightness gap" in (tmp_path / "report/report.md").read_text("utf-8")
    assert not list(tmp_path.glob("store/spending/*"))


def test_an_edited_scorer_or_metric_is_run_again(plugged, ppds):
    plugged()
    first = ppds(f"run {CHOSEN} {QUICK}").record
    plugged("files", "return -np.stack", "return np.stack")
    assert (first["mean_accuracy"], ppds(f"run {CHOSEN} {QUICK}").record["mean_accuracy"]) == (1, 0)
    plugged("files", "return abs(", "return 7 + 0 * abs(")
    assert ppds(f"run {CHOSEN} {QUICK}").record["metrics"] == {"brightness_gap": 7}


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        (("@scorer\n", ""), 2, "must be a function under @ppds_bench.scorer"),
        (('better="lower"', 'better="less"'), 2, "must be 'higher' or 'lower'"),
        (("len(part)", "1 / 0"), 2, "Cannot read the dataset 'stripes'. ZeroDivisionError"),
        (("means], axis=1)", "means], axis=0)"), 1, "not queries × classes"),
        (("    return abs(", "    real.x[:] = 0\n    return abs("), 1, "brightness_gap failed"),
    ],
)
def test_a_faulty_plug_in_is_named(change, code, message, plugged, ppds):
    plugged("files", *change)
    result = ppds(f"run {CHOSEN} {QUICK}")
    assert (result.exit_code, message in result.stderr) == (code, True), result.stderr


@pytest.fixture
def named(tmp_path):
    def write(more=""):
        for part in ("train", "test"):
            images, labels = ppds_bench.load("digits", part)
            np.savez(tmp_path / f"{part}.npz", x=images[:300], y=labels[:300] % 3)
        declare(tmp_path, "dataset", "mine", f"train: train.npz\ntest: ../../test.npz\n{more}")

    return write


GMM = "run method=dp_gmm dataset=mine data.unit=record eps=5 classifiers=[lda] metrics=[] " + QUICK


def test_a_public_dataset_repeats_in_another_store_and_spends_nothing(named, ppds, tmp_path):
    named("public: true")
    first, second = (ppds(GMM, "--store", tmp_path / name).record for name in "ab")
    assert first["privacy"]["noise"] == "seeded"
    assert (first["stages"], first["accuracy"]) == (second["stages"], second["accuracy"])
    assert not list(tmp_path.glob("*/spending"))
    assert ppds("budget method=dp_gmm dataset=mine --json").record["records"] == 300
    assert ppds("check dp_gmm dataset=mine").exit_code == 0
    line = "evaluate --json"
    scored = ppds(line, first["files"]["samples"], "dataset=mine", "eps=5", "classifiers=[lda]")
    assert scored.record["accuracy"] == first["accuracy"]


def test_a_dataset_is_private_unless_its_file_says_otherwise(named, ppds, store):
    named("public: true")
    public = ppds(GMM).record
    named()
    private = ppds(GMM).record
    assert private["privacy"]["noise"] == "entropy"
    assert private["stages"]["fit"] != public["stages"]["fit"]
    assert len(list(store.glob("spending/*"))) == 1
    assert ppds(f"{GMM} fit={public['id']}").exit_code == 2
    named("public: maybe")
    assert ppds(GMM).exit_code == 2


@pytest.mark.parametrize("name", ["digits", "mine"])
def test_load_gives_the_records_that_a_run_uses(name, named, ppds, store, monkeypatch):
    fitted_to, plain = [], fit.fit
    monkeypatch.setattr(
        fit,
        "fit",
        lambda m, rows, *a, **k: fitted_to.append(rows.digest()) or plain(m, rows, *a, **k),
    )
    named("public: true")
    ppds(GMM.replace("mine data.unit=record", name) + " fraction=0.5")
    (score,) = (json.loads(path.read_bytes()) for path in store.glob("scores/*/record.json"))
    train, test = (Records(*ppds_bench.load(name, s, fraction=0.5)) for s in ("train", "test"))
    assert (train.digest(), test.digest()) == (*fitted_to, score["inputs"]["splits"]["test"])


def test_a_built_in_needs_only_its_file_and_its_config(tmp_path):
    for folder in ("ppds_bench", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    files = {
        "ppds_bench/kinds/images/methods/grey.py": "from .noise import Noise as Grey",
        "configs/method/grey.yaml": "target: ppds_bench.kinds.images.methods.grey.Grey\n"
        "version: 1\nsettings: {}",
        "ppds_bench/evaluation/scorers/linear/ridge.py": ""
        "from sklearn.linear_model import RidgeClassifier\n"
        "from ppds_bench.evaluation.scorers.base import estimator, flat_scorer\n"
        "SCORER = flat_scorer(estimator(RidgeClassifier))",
        "configs/scorer/ridge.yaml": "target: ppds_bench.evaluation.scorers.linear.ridge:SCORER",
        "ppds_bench/kinds/images/metrics/count.py": "from ppds_bench import metric\n"
        "COUNT = metric(label='Count', better='higher')(lambda real, other: len(other.y))",
        "configs/metric/count.yaml": "target: ppds_bench.kinds.images.metrics.count:COUNT",
        "ppds_bench/kinds/images/twin.py": "from ppds_bench.kinds.images.digits import digits",
        "configs/dataset/twin.yaml": (ROOT / "configs/dataset/digits.yaml")
        .read_text()
        .replace("images.digits", "images.twin"),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    line = f"-m ppds_bench run method=grey dataset=twin classifiers=[ridge] metrics=[count] {QUICK}"
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path)}}
    record = json.loads(subprocess.check_output([sys.executable, *line.split()], **options))
    assert (list(record["accuracy"]), record["metrics"]) == (["ridge"], {"count": 60})


def test_all_keeps_the_meaning_that_commands_rely_on():
    sizes = {kind: len(registry.groups(kind)["all"]) for kind in ("method", "scorer", "dataset")}
    assert sizes == {"method": 7, "scorer": 13, "dataset": 2}


ON_TABLES = """
import numpy as np
import pyarrow.compute as pc

import ppds_bench


@ppds_bench.scorer(takes=["tables"])
def least_squares(x, labels, queries, seed):
    return queries @ np.linalg.lstsq(x, np.eye(labels.max() + 1)[labels], rcond=None)[0]


@ppds_bench.metric(label="Mean age", better="lower", takes=["tables"])
def mean_age(real, synthetic):
    return pc.mean(synthetic["age"]).as_py()
"""


def test_a_scorer_and_a_metric_take_a_table(ppds, tmp_path, monkeypatch):
    (tmp_path / "on_tables.py").write_text(ON_TABLES)
    monkeypatch.syspath_prepend(tmp_path)
    for part, name in (("scorer", "least_squares"), ("metric", "mean_age")):
        (tmp_path / "config" / part).mkdir(parents=True, exist_ok=True)
        (tmp_path / "config" / part / f"{name}.yaml").write_text(f"target: on_tables:{name}")
    line = "run method=real classifiers=[linear,lda,least_squares] metrics=[mean_age] --jobs 1"
    record = ppds(f"{line} dataset=clinic --json").record
    accuracy = record["accuracy"]
    assert accuracy["least_squares"] == pytest.approx(accuracy["linear"], abs=0.015)
    assert accuracy["lda"] == pytest.approx(accuracy["linear"], abs=0.015)
    held_out = ppds_bench.load_table("clinic", "test")["age"].to_numpy().mean()
    assert record["metric_details"]["mean_age"]["real"] == pytest.approx(held_out)
    for more, message in (
        ("dataset=digits", "does not take"),
        ("dataset=clinic data.target=age", "only classifies"),
    ):
        result = ppds(f"{line} {more}")
        assert (result.exit_code, message in result.stderr) == (2, True)
