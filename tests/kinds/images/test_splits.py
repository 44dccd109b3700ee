"""Splits that a user has made are used or named, and never become classes."""

import numpy as np
import pytest
from own_images import save_clean
from reading import Loaded

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import finding

X = np.random.default_rng(0).integers(0, 256, (24, 4, 5), np.uint8)
Y = np.array(["ill", "well"] * 12)
PARTS = np.repeat([0, 1, 2], [12, 4, 8])
"""Training, validation and test."""


def folders(root, pattern, names):
    kept = len(names) > PARTS
    places = [pattern.format(split=names[p], label=y) for p, y in zip(PARTS[kept], Y, strict=False)]
    return save_clean(root / "scans", X[kept], places)


def assert_split(data, tested):
    splits = data.splits()
    assert data.classes == ("ill", "well")
    for records, part in ((splits.train, 0), (splits.test, tested)):
        pixels = np.rint(255 * records.x).astype(np.uint8)
        found = {x.tobytes(): data.classes[y] for x, y in zip(pixels, records.y, strict=True)}
        assert found == dict(zip(map(bytes, X[part == PARTS]), Y[part == PARTS], strict=True))


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("{split}/{label}", ("train", "dev", "test")),
        ("{split}/{label}", ("Training", "Validation")),
        ("{split}/{label}", ("seg_train", "val2017", "TestSet")),
        ("{split}/{label}/batch", ("trainset", "eval", "hold-out")),
        ("{label}/{split}", ("train", "val", "test")),
        ("{label}/{split}", ("TRAIN", "testing_data")),
    ],
)
def test_folders_of_splits_are_used(tmp_path, pattern, names):
    data = Loaded(folders(tmp_path, pattern, names))
    assert_split(data, len(names) - 1)
    assert any("leaving out its validation" in note for note in data.notes) == (len(names) == 3)


@pytest.mark.parametrize(
    ("pattern", "names", "cause"),
    [
        (
            "{split}/{label}",
            ("train", "extra", "test"),
            "--train .*scans/train --test .*scans/test",
        ),
        ("{split}/{label}", ("train", "unsorted"), "--train .*scans/train"),
        ("{split}/{label}", ("train",), "--train .*scans/train"),
        ("{split}/{split}/{label}", ("seg_train", "seg_test"), "--train .*/seg_(.*)/seg_"),
        ("data/{split}/{label}", ("train", "test"), "Name that one: .*scans/data"),
        ("{split}/{label}", ("fold1", "fold2"), "either level could be the classes"),
        ("{split}", ("train", "test"), "holds splits, not classes"),
        ("{label}/{split}", ("train", ""), "is in a split's folder, and .* is not"),
        ("{label}/{split}", ("train",), "no test or validation split"),
    ],
)
def test_other_nestings_are_named(tmp_path, pattern, names, cause):
    with pytest.raises(UsageError, match=cause):
        Loaded(folders(tmp_path, pattern, names))


@pytest.mark.parametrize(
    ("pattern", "names", "declared"),
    [
        ("{split}", ("car", "test tube", "train"), False),
        ("{split}", ("test", "train"), True),
        ("{split}/{label}", ("cat", "dog"), True),
    ],
)
def test_a_class_may_look_like_a_split(tmp_path, pattern, names, declared):
    path = folders(tmp_path, pattern, names)
    assert Loaded(path, classes=names if declared else None).classes == names


def test_people_are_found_below_a_split(tmp_path):
    path = folders(tmp_path, "{label}/{split}/p-{split}", ("train", "test"))
    train, test = finding.find(path, None, ImageOptions(unit="folder"))
    assert (set(train.people), set(test.people)) == ({"p-train"}, {"p-test"})


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        (("x_{}", "y_{}", "patient_{}"), ("train", "test")),
        (("{}_images", "{}_labels", "{}_patient"), ("train", "val", "test")),
        (("X_{}", "Y_{}", "Patient_{}"), ("train", "valid")),
    ],
)
def test_an_npz_may_hold_every_split(tmp_path, keys, names):
    columns = (X, (Y == "well")[:, None].astype(np.uint8), np.arange(24) // 2)
    arrays = {
        key.format(name): column[part == PARTS]
        for part, name in enumerate(names)
        for key, column in zip(keys, columns, strict=True)
    }
    np.savez(path := tmp_path / "all.npz", **arrays, classes=["ill", "well"])
    for test in (None, path):
        assert_split(Loaded(path, test), len(names) - 1)
    assert Loaded(path, unit="patient").data.train.survey.found.people == list("001122334455")


def test_arrays_may_be_named_and_may_give_each_images_split(tmp_path):
    path, split = tmp_path / "a.npz", np.array(["train", "val", "test"])[PARTS]
    np.savez(path, scans=X, finding=Y, age=np.arange(24), split=split)
    with pytest.raises(UsageError, match=r"data\.path_column and data\.label_column"):
        Loaded(path)
    assert_split(Loaded(path, path_column="scans", label_column="finding"), 2)


def test_a_table_may_give_each_images_split(tmp_path):
    save_clean(tmp_path, X, ["all"] * 24)
    rows = [f"all/{i}.png,{Y[i]},{('train', 'dev', 'test')[PARTS[i]]}\n" for i in range(24)]
    (path := tmp_path / "list.csv").write_text("".join(["path,label,split\n", *rows]))
    assert_split(Loaded(path), 2)
    path.write_text("".join(["path,label,split\n", *rows, "all/0.png,ill,later\n"]))
    with pytest.raises(UsageError, match="and others 'later'"):
        Loaded(path)


def test_an_image_folder_may_bring_its_own_list(tmp_path):
    for part, name in enumerate(("train", "validation", "test")):
        rows = np.flatnonzero(part == PARTS)
        save_clean(tmp_path, X[rows], [name] * len(rows))
        lines = [f"{i}.png,{label}\n" for i, label in enumerate(Y[rows])]
        (tmp_path / name / "metadata.csv").write_text("".join(["file_name,label\n", *lines]))
    assert_split(Loaded(tmp_path), 2)
    assert_split(Loaded(tmp_path / "train", tmp_path / "validation"), 1)
    (tmp_path / "test/metadata.csv").write_text("".join(["file_name,label\n", *lines[1:]]))
    with pytest.raises(UsageError, match=r"no row for .*0\.png"):
        Loaded(tmp_path)
    (tmp_path / "test/metadata.csv").write_text("file_name,text\n0.png,a small scan\n")
    with pytest.raises(UsageError, match=r"data\.label_column"):
        Loaded(tmp_path / "test")


def test_captions_beside_class_folders_are_a_document(tmp_path):
    save_clean(tmp_path, X, Y)
    (tmp_path / "metadata.csv").write_text("file_name,text\nill/0.png,a small scan\n")
    assert Loaded(tmp_path).classes == ("ill", "well")
