import json
from pathlib import Path

import numpy as np
import pytest
from own_images import save_clean
from PIL import Image
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from torchvision.datasets import FashionMNIST, ImageFolder

import ppds_bench
from ppds_bench.config import compose_run
from ppds_bench.core import Schema, UsageError
from ppds_bench.data import datasets
from ppds_bench.data.reader import ExternalSamples
from ppds_bench.kinds.images import external_samples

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
    x, y = X[Y < 3], Y[Y < 3]
    np.savez("own.npz", x=x[:60], y=names[y[:60]])
    np.savez("held.npz", x=x[60:], y=names[y[60:]])
    np.savez("swapped.npz", x=x[:60], y=names[(y[:60] + 1) % 3])
    np.savez("both.npz", x_train=x[:60], y_train=y[:60], x_test=x[60:], y_test=y[60:])
    line = "eps=1 classifiers=[lda] metrics=[] --jobs 1 --json --train"
    right = ppds(f"evaluate own.npz {line} own.npz --test held.npz").record
    assert (right["accuracy"]["lda"] > 0.9, right["warnings"]) == (True, [])
    assert ppds(f"evaluate both.npz {line} both.npz").record["accuracy"] == right["accuracy"]
    wrong = ppds(f"evaluate swapped.npz {line} own.npz --test held.npz").record
    assert wrong["accuracy"]["lda"] < 0.1
    assert "in another order" in wrong["warnings"][0]
    assert "Add --test" in ppds(f"evaluate own.npz {line} own.npz").stderr


def test_a_recipient_tests_an_export_on_their_test_split(ppds):
    x, y = X[Y < 2], Y[Y < 2]
    np.savez("own.npz", x=x, y=y + 1)
    np.savez("splits.npz", x_train=x, y_train=y + 1, x_test=x[:20], y_test=2 - y[:20])
    facts = "data.classes=[1,2] data.count=60 classifiers=[] --jobs 1 --json"
    ran = ppds(f"run method=dp_gmm profile=smoke eps=100 {facts} --train own.npz").record
    assert ppds(f"export {ran['id']} --out handout").exit_code == 0
    line = "evaluate handout classifiers=[lda] --jobs 1 --json --test"
    right, swapped = (ppds(line, path).record for path in ("own.npz", "splits.npz"))
    assert swapped["accuracy"]["lda"] < 0.1 < 0.9 < right["accuracy"]["lda"]


def test_a_score_near_chance_names_its_likely_causes(ppds):
    np.savez("turned.npz", x=X.transpose(0, 1, 3, 2), y=Y)
    turned, right = (
        ppds(f"evaluate {name}.npz eps=1 {QUICK} --json").record for name in ("turned", "made")
    )
    assert (turned["accuracy"]["lda"] < 0.23, right["warnings"]) == (True, [])
    assert f"lda {turned['accuracy']['lda']:.1%}" in turned["warnings"][0]
    assert "transposed" in turned["warnings"][0]
    assert "too small an eps" in ppds(f"run method=noise {QUICK} --json").record["warnings"][-1]


def test_the_dataset_has_no_default(ppds, store):
    result = ppds("evaluate made.npz eps=1")
    assert (result.exit_code, store.exists()) == (2, False)
    assert "Name the real data" in result.stderr
    for call in ({"train": ""}, {"train": "made.npz", "test": " "}):
        with pytest.raises(UsageError, match="path is empty"):
            ppds_bench.evaluate("made.npz", eps=1, **call)


def test_labels_from_torchvision_are_asked_about(ppds):
    y = np.arange(96) % 12
    x = np.random.default_rng(0).integers(0, 40, (96, 4, 4), np.uint8)
    x.reshape(96, 16)[np.arange(96), y] = 255
    save_clean(Path("train"), x[:72], y[:72].astype(str))
    save_clean(Path("test"), x[72:], y[72:].astype(str))
    folder = ImageFolder("train")
    images = np.stack([np.asarray(image)[..., 0] for image, _ in folder])
    np.savez("s.npz", x=images, y=folder.targets)
    np.savez("named.npz", x=images, y=folder.targets, classes=folder.classes)
    line = "eps=1 classifiers=[gaussian_nb] metrics=[] --jobs 1 --train train --test test --json"
    asked = ppds(f"evaluate s.npz {line}")
    assert asked.exit_code == 2
    assert "--labels text-order: counted from 0 along 0, 1, 10, 11, 2" in asked.stderr
    for given, score in [("s.npz --labels text-order", 1), ("named.npz", 1)]:
        assert ppds(f"evaluate {given} {line}").record["mean_accuracy"] == score
    by_name = ppds(f"evaluate s.npz --labels names {line}").record
    assert by_name["mean_accuracy"] == pytest.approx(2 / 12)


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
        ("leak.npz eps=1", "exact copies of 40 of the 360 test images"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_store(ppds, store, line, cause):
    np.savez("from_one.npz", x=X, y=Y + 1)
    test = datasets.load("digits", None, "test")[:40]
    np.savez("leak.npz", x=np.r_[X, np.rint(255 * test.x)], y=np.r_[Y, test.y])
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
    samples, schema = ExternalSamples((X[:3], np.array(labels))), Schema((1, 8, 8), classes, 9)
    if indices is None:
        with pytest.raises(UsageError, match="names or the positions"):
            external_samples.read(samples, schema)
    else:
        assert sorted(external_samples.read(samples, schema)[0].y) == sorted(indices)


@pytest.mark.parametrize(
    ("y", "classes", "numbering", "indices"),
    [
        ([0, 1, 2], ["1", "2", "5"], None, [0, 1, 2]),  # As in a store.
        ([1, 2, 5], ["1", "2", "5"], None, [0, 1, 2]),  # As in an export.
        ([0, 0, 1], ["5", "2", "1"], None, [2, 2, 1]),
        ([1, 1, 2], ["1", "2", "5"], "names", [0, 0, 1]),
        ([1, 1, 2], ["1", "2", "5"], "positions", [1, 1, 2]),
        ([1, 1, 2], ["1", "2", "5"], None, "names or the positions"),
        ([0, 1, 5], ["1", "2", "5"], None, "do not fit its own classes"),
        ([0, 1, 1], ["0", "1"], None, "the label '0'"),
    ],
)
def test_a_files_own_classes_name_its_labels(y, classes, numbering, indices):
    np.savez("named.npz", x=X[:3], y=y, classes=classes)
    samples = ExternalSamples(Path("named.npz"), numbering=numbering)
    schema = Schema((1, 8, 8), ("1", "2", "5"), 9)
    if isinstance(indices, str):
        with pytest.raises(UsageError, match=indices):
            external_samples.read(samples, schema)
    else:
        records = external_samples.read(samples, schema)[0]
        labels = {
            np.rint(255 * x).astype(np.uint8).tobytes(): k
            for x, k in zip(records.x, records.y, strict=True)
        }
        assert [labels[x.tobytes()] for x in X[:3]] == indices


def test_torchvisions_class_names_are_known():
    schema = compose_run(["method=noise", "dataset=fashion_mnist"]).schema
    x = np.arange(100, 110, dtype=np.uint8).repeat(784).reshape(10, 28, 28)
    save_clean(Path("clothes"), x, FashionMNIST.classes)
    for given in (Path("clothes"), (x, np.array(FashionMNIST.classes)), (x, np.arange(10))):
        records = external_samples.read(ExternalSamples(given), schema)[0]
        assert (np.rint(255 * records.x[:, 0, 0, 0]) - 100).tolist() == records.y.tolist()


def test_a_name_stays_text_in_the_runs_own_tables(ppds, tmp_path):
    np.savez(tmp_path / "a.npz", x=np.linspace(0, 1, 40 * 64).reshape(40, 64), y=np.arange(40) % 10)
    line = "evaluate --json", tmp_path / "a.npz", "dataset=digits", "eps=1", "metrics=[]"
    files = ppds(*line, "classifiers=[gaussian_nb]", "--name", "=mine <b>|x").record["files"]
    assert "\n'=mine <b>|x," in Path(files["table_csv"]).read_text(encoding="utf-8")
    assert r"=mine \<b\>\|x" in Path(files["table_markdown"]).read_text(encoding="utf-8")
