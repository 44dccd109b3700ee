"""Users' folders, CSVs and arrays → records."""

import csv
import io
import struct
import zlib

import numpy as np
import pytest
from own_images import CLASSES, pictures, save_clean, save_messy, save_npz
from PIL import ExifTags, Image

from ppds_bench.core import UsageError
from ppds_bench.data.images import decoding, own
from ppds_bench.data.images.reading import folders, manifest, npz
from ppds_bench.data.images.reading import pictures as files
from ppds_bench.pipeline.paths import Paths

X, LABELS = pictures()


def load(train, test=None, size=None, mode="auto"):
    return own.load(train, test, size, mode)


def as_set(*parts):
    return sorted((x.tobytes(), y) for part in parts for x, y in zip(part.x, part.y, strict=True))


@pytest.fixture
def clean(tmp_path):
    return save_clean(tmp_path / "clean", X, LABELS)


def one_image(tmp_path, name, image, size=None, **options):
    (tmp_path / "one" / "a").mkdir(parents=True)
    image.save(tmp_path / "one" / "a" / name, **options)
    return folders.read(tmp_path / "one", size=size, mode="auto").x[0]


def test_every_form_gives_the_same_records(clean, tmp_path):
    messy = save_messy(tmp_path / "mes sy=é,", X, LABELS)
    with (tmp_path / "list.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [(p.relative_to(tmp_path), p.parent.name) for p in clean.glob("*/*")]
        csv.writer(file).writerows([("path", "label"), *rows])
    data = load(clean)
    splits = data.splits(0.2, 1, hold_out=False)
    truth = X.transpose(0, 3, 1, 2).astype(np.float32) / 255
    expected = [(x.tobytes(), CLASSES.index(name)) for x, name in zip(truth, LABELS, strict=True)]
    assert as_set(splits.train, splits.test) == sorted(expected)
    for twin in (messy, tmp_path / "list.csv", save_npz(tmp_path / "a.npz", X[::-1], LABELS[::-1])):
        other = load(twin)
        assert (other.classes, other.digest, other.warnings()) == (CLASSES, data.digest, [])
        assert other.splits(0.2, 1, hold_out=False).train.digest() == splits.train.digest()


@pytest.mark.parametrize("fraction", [1, 0.5])
def test_one_record_more_moves_no_other(tmp_path, fraction):
    def train(rows, name):
        path = save_npz(tmp_path / f"{name}.npz", X[rows], np.array(LABELS)[rows])
        return set(as_set(load(path).splits(0.2, fraction, hold_out=False).train))

    whole = train(np.arange(60), "whole")
    assert abs(len(whole) - 48 * fraction) < 12
    lost = []
    for gone in range(0, 60, 4):
        rest = train(np.delete(np.arange(60), gone), gone)
        assert rest <= whole
        lost.append(len(whole - rest))
    assert set(lost) == {0, 1}


def test_copies_stay_on_one_side_and_are_reported(tmp_path):
    data = load(save_npz(tmp_path / "a.npz", np.concatenate([X, X]), LABELS + LABELS[::-1]))
    splits = data.splits(0.2, 1, hold_out=False)
    assert len(splits.train) + len(splits.test) == 120
    assert not {x.tobytes() for x in splits.train.x} & {x.tobytes() for x in splits.test.x}
    assert "60 images repeat another" in data.warnings()[0]
    assert data.describe(0.2)["size"] == 96


def test_the_real_baseline_leaves_out_the_selection_split(clean):
    whole, held = (load(clean).splits(0.2, 1, hold_out=hold) for hold in (False, True))
    assert as_set(held.train, held.selection) == as_set(whole.train)


def test_a_test_set_is_read_like_the_training_set(clean, tmp_path):
    test = save_clean(tmp_path / "test", X[-6:].repeat(2, 1).repeat(2, 2), LABELS[-6:])
    data = load(clean, test)
    splits = data.splits(0.2, 1, hold_out=False)
    assert (len(splits.train), splits.test.x.shape) == (60, (6, 3, 6, 10))
    assert splits.test.y.tolist() == [2] * 6
    assert data.warnings() == ["6 test images are also training images, which flatters scores."]
    save_clean(test, X[:1], ["unseen"])
    with pytest.raises(UsageError, match=r"'unseen' is in .*test but not"):
        load(clean, test)


def test_sixteen_bits_are_scaled_and_keep_their_depth(tmp_path):
    values = np.array([[0, 1, 300], [4095, 40000, 65535]], np.uint16)
    assert np.allclose(one_image(tmp_path, "a.png", Image.fromarray(values)), values / 65535)


def test_transparent_pixels_are_white(tmp_path):
    image = Image.fromarray(np.array([[[9, 0, 0, 0], [255, 0, 0, 255]]], np.uint8))
    assert one_image(tmp_path, "a.png", image)[:, 0].T.tolist() == [[1, 1, 1], [1, 0, 0]]


@pytest.mark.parametrize("name", ["a.JPG", "a.tif", "a.png"])
def test_a_turned_photo_comes_upright_at_the_default_size(tmp_path, name):
    stored, exif = np.zeros((400, 800), np.uint8), Image.Exif()
    stored[:, :400], exif[ExifTags.Base.Orientation] = 255, 6
    x = one_image(tmp_path, name, Image.fromarray(stored), exif=exif)
    assert x.shape == (1, 32, 16)
    assert x[0, :16].min() > 0.95 > 0.05 > x[0, 16:].max()


def test_size_and_mode_are_settings(clean):
    source = Paths(train=clean)
    config = source.configure(["method=noise", "data.size=[3,5]", "data.mode=gray"])
    assert config.schema.shape == (1, 3, 5)
    means = (X @ [0.299, 0.587, 0.114] / 255).reshape(60, 3, 2, 5, 2).mean((2, 4))
    distances = np.abs(source.splits(config).train.x - means).max((2, 3))
    assert distances.min(1).max() < 2 / 255


def test_images_are_decoded_once_and_a_change_is_noticed(clean, monkeypatch):
    decoded, decode, source = [], files.decode, Paths(train=clean)
    monkeypatch.setattr(files, "decode", lambda path: decoded.append(path) or decode(path))
    config = source.configure(["method=noise"])
    source.splits(source.configure(["method=dp_gmm", "fraction=0.5"]))
    assert len(decoded) == 60
    Image.fromarray(X[1]).save(clean / "plain" / "59.png")
    with pytest.raises(UsageError, match="changed while ppds ran"):
        source.splits(config)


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
    "hollow/.DS_Store": (b"", "has no images"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_before_anything_is_stored(ppds, clean, store, name):
    content, cause = BAD_FILES[name]
    (clean / name).parent.mkdir(exist_ok=True)
    (clean / name).write_bytes(content)
    result = ppds("run method=dp_gmm --train", clean)
    assert (result.exit_code, store.exists()) == (2, False)
    assert cause in result.stderr
    assert name.removesuffix("/.DS_Store") in result.stderr


def test_mistaken_folders(clean, tmp_path):
    (clean / "plain" / "notes.txt").write_text("seen twice")
    assert "'notes.txt'" in load(clean).warnings()[0]
    assert "'Plain.' and 'plain'" in load(save_clean(clean, 255 - X[:1], ["Plain."])).warnings()[0]
    with pytest.raises(UsageError, match="no class folders"):
        load(clean / "plain")
    with pytest.raises(UsageError, match="holds splits"):
        load(save_clean(tmp_path / "splits", X[:2], ["train", "test"]))
    with pytest.raises(UsageError, match="2 to 1,000 classes"):
        load(save_clean(tmp_path / "single", X[:2], ["a", "a"]))
    with pytest.raises(UsageError, match="goes with --train"):
        Paths(test=clean).configure(["method=noise"])
    (clean / "plain" / "loop").symlink_to(clean)
    with pytest.raises(UsageError, match="reached twice"):
        load(clean)


def test_the_total_size_is_refused_from_headers(clean, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_VALUES", X.size - 1)
    monkeypatch.delattr(files, "decode")
    with pytest.raises(UsageError, match="over the limit"):
        load(clean)


def test_arrays_with_numbers_for_labels_and_an_unclear_range(tmp_path):
    assert load(save_npz(tmp_path / "a.npz", X[:3], [10, 2, -1])).classes == ("-1", "2", "10")
    with pytest.raises(UsageError, match=r"Save floats in \[0, 1\]") as error:
        load(save_npz(tmp_path / "b.npz", X * 9.0, LABELS))
    assert "--range" not in str(error.value)


@pytest.mark.parametrize("x", [X, X.transpose(0, 3, 1, 2), X[..., 0]])
def test_a_large_array_of_bytes_is_read_like_a_small_one(tmp_path, monkeypatch, x):
    plain = load(save_npz(tmp_path / "a.npz", x, LABELS), size=(4, 4)).digest
    monkeypatch.setattr(npz, "LARGE", 1)
    monkeypatch.delattr("ppds_bench.data.images.reading.npz.read")
    assert load(save_npz(tmp_path / "b.npz", x, LABELS), size=(4, 4)).digest == plain


def listed(tmp_path, text):
    (tmp_path / "d").mkdir()
    for name in ("a.png", "b, c.png"):
        (tmp_path / "d" / name).touch()
    (tmp_path / "list.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    found = manifest.listing(tmp_path / "list.csv")
    return [(file.name, label) for file, label in zip(found.files, found.labels, strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        'path,label\nd/a.png,é\n"d/b, c.png",3\n',
        "\ufeffMy scans\r\n\r\nClass;File name;Age\r\né;d\\a.png;7\r\n;;\r\n3.0;d/b, c.png;9",
        "d/a.png\té\nd/b, c.png\t3.00E+00\n",
        ',image,diagnosis\n,d/a.png, e\u0301 \n, "d/b, c.png",3\n',
        ',image,diagnosis\n0,d/a.png,é\n1,"d/b, c.png",3\n',
    ],
)
def test_a_csv_as_people_save_it(tmp_path, text):
    assert listed(tmp_path, text) == [("a.png", "é"), ("b, c.png", "3")]


def test_a_csv_finds_a_file_whose_accents_are_spelled_otherwise(tmp_path):
    (tmp_path / "e\u0301.png").touch()
    assert len(listed(tmp_path, "path,label\n\u00e9.png,x\n")) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,label\nd/a.png,x\nd/gone.png,y\n", r"line 3: there is no file 'd/gone.png'"),
        ("d/a.pn,x\nd/a.png,y\n", "line 1: there is no file"),
        ("path,label\nd/a.png\n", "line 2: the label '' is missing"),
        ("path,label\nd/a.png,x,y\n", "line 2 has too many cells"),
        ('path,label\nd/a.png,"x\nd/a.png,y\n', "quotes"),
        ("path,age,sex\nd/a.png,1,f\n", "which columns"),
        ("path,label,class\nd/a.png,1,f\n", "which columns"),
        ("path,label\n", "lists no image"),
        ("path,label\nd/a.png,é\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_csv_names_its_line(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause):
        listed(tmp_path, text)
