"""Users' folders and arrays → records."""

import csv
import io
import struct
import zlib

import numpy as np
import pytest
from own_images import CLASSES, pictures, save_clean, save_messy, save_npz
from PIL import Image
from reading import Loaded

from ppds_bench.core import UsageError
from ppds_bench.kinds.images import exact_summary
from ppds_bench.kinds.images.readers import pictures as files
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store.folder import Store

X, LABELS = pictures()


def as_set(*parts):
    return sorted((x.tobytes(), y) for part in parts for x, y in zip(part.x, part.y, strict=True))


@pytest.fixture
def clean(tmp_path):
    return save_clean(tmp_path / "clean", X, LABELS)


def test_every_form_gives_the_same_records(clean, tmp_path):
    messy = save_messy(tmp_path / "mes sy=é,", X, LABELS)
    with (tmp_path / "list.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [(p.relative_to(tmp_path), p.parent.name) for p in clean.glob("*/*")]
        csv.writer(file).writerows([("path", "label"), *rows])
    data = Loaded(clean)
    splits = data.splits()
    truth = X.transpose(0, 3, 1, 2).astype(np.float32) / 255
    expected = [(x.tobytes(), CLASSES.index(name)) for x, name in zip(truth, LABELS, strict=True)]
    assert as_set(splits.train, splits.test) == sorted(expected)
    for twin in (messy, tmp_path / "list.csv", save_npz(tmp_path / "a.npz", X[::-1], LABELS[::-1])):
        other = Loaded(twin)
        assert (other.classes, other.warnings) == (CLASSES, [])
        assert as_set(other.splits().train, other.splits().test) == sorted(expected)
    assert Loaded(tmp_path / "list.csv").digest == data.digest


@pytest.mark.parametrize("fraction", [1, 0.5])
def test_one_record_more_moves_no_other(tmp_path, fraction):
    def train(rows, name):
        path = save_npz(tmp_path / f"{name}.npz", X[rows], np.array(LABELS)[rows])
        return set(as_set(Loaded(path).splits(fraction).train))

    whole = train(np.arange(60), "whole")
    assert abs(len(whole) - 48 * fraction) < 12
    lost = []
    for gone in range(0, 60, 4):
        rest = train(np.delete(np.arange(60), gone), gone)
        assert rest <= whole
        lost.append(len(whole - rest))
    assert set(lost) == {0, 1}


def test_copies_stay_on_one_side_and_count_once_for_each_label(tmp_path):
    data = Loaded(save_npz(tmp_path / "a.npz", np.concatenate([X, X]), LABELS + LABELS[::-1]))
    splits, same = data.splits(), sum(map(str.__eq__, LABELS, LABELS[::-1]))
    assert len(splits.train) + len(splits.test) == 120 - same
    assert not {x.tobytes() for x in splits.train.x} & {x.tobytes() for x in splits.test.x}
    assert f"Left out as exact copies: {same}." in data.notes


def test_the_real_baseline_leaves_out_the_selection_split(clean):
    whole, held = (Loaded(clean).splits(hold_out=hold) for hold in (False, True))
    assert as_set(held.train, held.selection) == as_set(whole.train)


def test_a_test_set_is_read_like_the_training_set(clean, tmp_path):
    test = save_clean(tmp_path / "test", X[-6:].repeat(2, 1).repeat(2, 2), LABELS[-6:])
    data = Loaded(clean, test)
    splits = data.splits()
    assert (len(splits.train), splits.test.x.shape) == (60, (6, 3, 6, 10))
    assert splits.test.y.tolist() == [2] * 6
    save_clean(test, X[:2], LABELS[:2])
    assert Loaded(clean, test).warnings == [
        "2 test images are also training images, which flatters scores."
    ]
    save_clean(test, X[:1], ["unseen"])
    with pytest.raises(UsageError, match="'unseen' is in the test set but not"):
        Loaded(clean, test)


def test_size_and_mode_are_settings(clean, store):
    source = Paths(train=clean)
    config = source.configure(["method=noise", "eps=1", "data.size=[3,5]", "data.mode=gray"])
    assert config.schema.shape == (1, 3, 5)
    means = (X @ [0.299, 0.587, 0.114] / 255).reshape(60, 3, 2, 5, 2).mean((2, 4))
    distances = np.abs(source.splits(config, Store(store)).train.x - means).max((2, 3))
    assert distances.min(1).max() < 2 / 255


def test_images_are_decoded_once_and_a_change_is_noticed(clean, monkeypatch, store):
    decoded, decode, source = [], files.decode, Paths(train=clean)
    monkeypatch.setattr(files, "decode", lambda path: decoded.append(path) or decode(path))
    config = source.configure(["method=noise", "eps=1"])
    source.splits(source.configure(["method=dp_gmm", "eps=1", "fraction=0.5"]), Store(store))
    assert len(decoded) == 60
    Image.fromarray(X[1]).save(clean / "plain" / "59.png")
    with pytest.raises(UsageError, match="changed while ppds ran"):
        source.splits(config, Store(store))


def saved(image, form, **options):
    image.save(file := io.BytesIO(), form, **options)
    return file.getvalue()


PICTURE = Image.fromarray(X[1])
PNG = saved(PICTURE, "PNG")
HUGE = b"IHDR" + struct.pack(">II", 10_000, 9_000) + PNG[24:29]
BAD_FILES = {
    "plain/empty.png": (b"", "not a readable image"),
    "plain/scan.dcm": (b"DICM", "not a readable image"),
    "plain/cut.png": (PNG[:90], "Cannot read"),
    "plain/huge.png": (PNG[:12] + HUGE + struct.pack(">I", zlib.crc32(HUGE)) + PNG[33:], "limit"),
    "plain/stack.tif": (saved(PICTURE, "TIFF", save_all=True, append_images=[PICTURE]), "several"),
    "plain/nan.tif": (saved(Image.new("F", (2, 2), float("nan")), "TIFF"), "NaN"),
    "loose.png": (PNG, "in no class folder"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_before_anything_is_stored(ppds, clean, store, name):
    content, cause = BAD_FILES[name]
    (clean / name).parent.mkdir(exist_ok=True)
    (clean / name).write_bytes(content)
    result = ppds("run method=dp_gmm eps=1 --train", clean)
    assert (result.exit_code, store.exists()) == (2, False)
    assert cause in result.stderr
    assert name in result.stderr


def test_mistaken_folders(clean, tmp_path):
    (clean / "plain" / "notes.txt").write_text("seen twice")
    assert "'notes.txt'" in Loaded(clean).notes[-1]
    with pytest.raises(UsageError, match="no class folders"):
        Loaded(clean / "plain")
    with pytest.raises(UsageError, match="holds splits"):
        Loaded(save_clean(tmp_path / "splits", X[:2], ["train", "test"]))
    with pytest.raises(UsageError, match="at least 2 classes"):
        Loaded(save_clean(tmp_path / "single", X[:2], ["a", "a"]))
    with pytest.raises(UsageError, match="goes with --train"):
        Paths(test=clean).configure(["method=noise", "eps=1"])
    (clean / "plain" / "loop").symlink_to(clean)
    with pytest.raises(UsageError, match="reached twice"):
        Loaded(clean)


def test_the_total_size_is_limited(clean, monkeypatch):
    monkeypatch.setattr(exact_summary, "MAX_VALUES", X.size - 1)
    with pytest.raises(UsageError, match="over the limit"):
        Loaded(clean)


def test_arrays_with_numbers_for_labels_and_an_unclear_range(tmp_path):
    numbered = save_npz(tmp_path / "a.npz", X[:6], [10, 2, -1] * 2)
    assert Loaded(numbered).classes == ("-1", "2", "10")
    with pytest.raises(UsageError, match=r"data\.range=\[BLACK,WHITE\]"):
        Loaded(save_npz(tmp_path / "b.npz", X * 9.0, LABELS))
