import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import ppds_bench
from ppds_bench.core import Schema, UsageError
from ppds_bench.data import datasets
from ppds_bench.data.images.outside import Samples

QUICK = "dataset=digits profile=smoke classifiers=[lda,gaussian_nb] metrics=[] --jobs 1"
KEYWORDS = {"dataset": "digits", "profile": "smoke", "metrics": [], "jobs": 1}
REAL = datasets.load("digits", None, "train")[:300]
SPECKLE = np.random.default_rng(0).integers(0, 16, REAL.x.shape)
X, Y = (REAL.x * 240 + SPECKLE).astype(np.uint8), REAL.y


@pytest.fixture(autouse=True)
def made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("made.npz", x=X, y=Y)


def test_the_score_is_the_librarys_and_the_budget_is_only_claimed(ppds):
    result = ppds(f"evaluate made.npz eps=1 delta=1e-6 {QUICK} --json --name", "my | *GAN*")
    record, test = result.record, datasets.load("digits", None, "test")
    model = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.5).fit(
        X.reshape(300, -1) / 255, Y
    )
    assert record["accuracy"]["lda"] == pytest.approx(model.score(test.x.reshape(-1, 64), test.y))
    assert (record["method"], record["samples"], record["stages"]["fit"]) == (
        "my | *GAN*",
        300,
        None,
    )
    claim = {"guarantee": "claimed", "epsilon": None, "nominal_epsilon": 1, "delta": 1e-6}
    assert claim.items() <= record["privacy"].items()
    assert "made.npz is read as: keys x and y; 300 images of 8 × 8" in result.stderr
    assert "generator" not in record["files"]
    assert "1 claimed" in ppds("status").stdout


def test_every_layout_and_class_folders_are_one_run(ppds):
    by_class = np.argsort(Y, kind="stable")
    np.savez("merf.npz", data=X.reshape(300, 64) / 255, labels=np.eye(10)[Y])
    np.savez("gs.npz", data_x=X.reshape(300, 8, 8, 1) / 127.5 - 1, data_y=Y[:, None])
    np.savez("sorted.npz", x=X[by_class, 0], y=Y[by_class].astype(str))
    np.savez("other.npz", x=255 - X, y=Y)
    for row, (image, label) in enumerate(zip(X, Y, strict=True)):
        Path(f"folder/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[0]).save(f"folder/{label}/{row:03}.png")
    *same, other = (
        ppds(f"evaluate {path} eps=1 {QUICK} --name mine --json").record
        for path in ("made.npz", "merf.npz", "gs.npz", "sorted.npz", "folder", "other.npz")
    )
    same.append(
        ppds_bench.evaluate(
            (X, Y), eps=1, name="mine", classifiers=("lda", "gaussian_nb"), **KEYWORDS
        )
    )
    assert len({json.dumps({**record, "reading": None}) for record in same}) == 1
    assert other["id"] != same[0]["id"]
    assert other["accuracy"]["lda"] < 0.2 < same[0]["accuracy"]["lda"]


def test_a_runs_own_samples_score_as_in_the_run(ppds):
    ran = ppds(f"run method=dp_gmm eps=1 {QUICK} --json").record
    again = ppds(f"evaluate {ran['files']['samples']} scenario=eps1 {QUICK} --json").record
    assert (again["method"], again["accuracy"]) == ("samples", ran["accuracy"])


def test_a_flag_settles_the_range(ppds):
    np.savez("wide.npz", x=X / 51 - 2, y=Y)
    assert "--range" in ppds(f"evaluate wide.npz eps=inf {QUICK}").stderr
    result = ppds(f"evaluate wide.npz eps=inf {QUICK} --range -2:3 --name made --json")
    assert result.record["id"] == ppds(f"evaluate made.npz eps=inf {QUICK} --json").record["id"]


def test_samples_are_scored_against_own_images(ppds):
    names = np.array(["été", "b, c", "=a"])
    np.savez("own.npz", x=X[Y < 3], y=names[Y[Y < 3]])
    np.savez("swapped.npz", x=X[Y < 3], y=names[(Y[Y < 3] + 1) % 3])
    line = "eps=1 classifiers=[lda] metrics=[] --jobs 1 --train own.npz --json"
    assert ppds(f"evaluate own.npz {line}").record["accuracy"]["lda"] > 0.9
    assert ppds(f"evaluate swapped.npz {line}").record["accuracy"]["lda"] < 0.1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("made.npz", "State the budget"),
        ("made.npz epz=1", "did you mean 'eps'"),
        ("made.npz eps=1 method=dp_merf", "method does not apply"),
        ("made.npz eps=1 samples=100", "samples does not apply"),
        ("made.npz eps=1 --name DP-MERF", "would pass for the method dp_merf"),
        ("made.npz eps=1 --name ｒｅａｌ.", "would pass for the method real"),
        ("made.npz eps=1 --name a\x1b[2Jb", "visible characters"),
        ("made.npz eps=1 --range 0,1", "BLACK:WHITE"),
        ("made.npz eps=1 --range 1:1", "not valid"),
        ("missing.npz eps=1", "missing.npz: No such file"),
        ("from_one.npz eps=1", "the label '10'"),
        ("few.npz eps=1", "5 images for 10 classes"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_store(ppds, store, line, cause):
    np.savez("from_one.npz", x=X, y=Y + 1)
    np.savez("few.npz", x=X[:5], y=Y[:5])
    result = ppds(f"evaluate {line} {QUICK}")
    assert (result.exit_code, result.stdout, store.exists()) == (2, "", False)
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("classes", "labels", "indices"),
    [
        (("1", "2", "3"), [3, 3, 1], [2, 2, 0]),
        (("1", "2", "3"), [2, 2, 0], [2, 2, 0]),
        (("1", "2", "3"), ["2", "2", "1"], [1, 1, 0]),
        (("1", "2", "3"), [2, 2, 1], None),
        (("é", "x"), ["x", "x", "e\u0301"], [1, 1, 0]),
        (("cat", "dog"), ["1", "1", "0"], [1, 1, 0]),
    ],
)
def test_labels_are_names_or_positions(classes, labels, indices):
    samples, schema = Samples((X[:3], np.array(labels))), Schema((1, 8, 8), classes, 9)
    if indices is None:
        with pytest.raises(UsageError, match="names or the positions"):
            samples.read(schema)
    else:
        assert sorted(samples.read(schema)[0].y) == sorted(indices)


def test_a_name_stays_text_in_the_runs_own_tables(ppds, tmp_path):
    np.savez(tmp_path / "a.npz", x=np.linspace(0, 1, 40 * 64).reshape(40, 64), y=np.arange(40) % 10)
    line = "evaluate --json", tmp_path / "a.npz", "dataset=digits", "eps=1", "metrics=[]"
    files = ppds(*line, "classifiers=[gaussian_nb]", "--name", "=mine <b>|x").record["files"]
    assert "\n'=mine <b>|x," in Path(files["table_csv"]).read_text(encoding="utf-8")
    assert r"=mine \<b\>\|x" in Path(files["table_markdown"]).read_text(encoding="utf-8")
