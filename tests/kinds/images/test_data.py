import gzip
import hashlib
import struct

import numpy as np
import pytest

from ppds_bench.config import compose_run
from ppds_bench.core import UsageError
from ppds_bench.data import datasets
from ppds_bench.kinds.images import idx

PIXELS = np.arange(4 * 2 * 3, dtype=np.uint8).reshape(4, 2, 3) * 10
IMAGES = struct.pack(">4I", 0x803, 4, 2, 3) + PIXELS.tobytes()
LABELS = struct.pack(">2I", 0x801, 4) + bytes([3, 1, 4, 1])
CONTENT = dict(zip(idx.FILES, [IMAGES, LABELS] * 2, strict=True))
SOURCE = idx.Archive("MNIST", tuple(hashlib.md5(c).hexdigest() for c in CONTENT.values()))


def lay(folder, rename=lambda name: name + ".gz"):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in CONTENT.items():
        path = folder / rename(name)
        path.write_bytes(gzip.compress(content) if path.suffix.lower() == ".gz" else content)
    return folder


def both(load, *arguments):
    return load(*arguments, "train"), load(*arguments, "test")


def assert_loaded(loaded):
    for records in loaded:
        assert np.allclose(records.x, PIXELS[:, None] / 255)
        assert records.y.tolist() == [3, 1, 4, 1]


@pytest.mark.parametrize("place", ["MNIST/raw", "mnist", "raw", "."])
@pytest.mark.parametrize(
    "rename",
    [str, lambda n: n + ".gz", lambda n: n.upper() + ".GZ", lambda n: n.replace("-idx", ".idx")],
)
def test_idx_files_load_as_people_keep_them_and_nothing_is_written(tmp_path, place, rename):
    folder = lay(tmp_path / place, rename)
    for stray in (".DS_Store", "._train-images-idx3-ubyte", "Thumbs.db"):
        (folder / stray).write_bytes(b"junk")
    before = sorted(tmp_path.rglob("*"))
    assert_loaded(both(idx.load, SOURCE, tmp_path))
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-12]), "truncated"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: path.write_bytes(b"<html>"), "corrupt"),
        (lambda path: path.write_bytes(gzip.compress(IMAGES[:-1] + b"\0")), "checksum"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, damage, message):
    damage(lay(tmp_path / "MNIST" / "raw") / "t10k-images-idx3-ubyte.gz")
    with pytest.raises(UsageError, match=f"t10k-images-idx3-ubyte.*{message}"):
        both(idx.load, SOURCE, tmp_path)


@pytest.mark.parametrize("place", ["MNIST/raw", "MNIST"])
@pytest.mark.parametrize("rename", [str, lambda n: n + ".gz"])
def test_a_copy_in_the_cache_needs_no_download(tmp_path, place, rename):
    lay(tmp_path / "cache" / place, rename)
    assert_loaded(both(idx.load, SOURCE, None))


@pytest.mark.parametrize(("name", "mean"), [("mnist", 0.1307), ("fashion_mnist", 0.2860)])
def test_the_real_files_have_their_known_sizes_and_means(data_dir, name, mean):
    train, test = both(datasets.load, name, data_dir)
    assert (train.x.shape, len(test)) == ((60_000, 1, 28, 28), 10_000)
    assert train.x.mean(dtype=float) == pytest.approx(mean, abs=1e-4)
    assert len(datasets.split(train, lambda: test, 30_000, hold_out=False).selection) == 10_000


def rows(records):
    return {image.tobytes() for image in records.x}


def test_the_splits_of_digits():
    train, test = both(datasets.load, "digits", None)
    schema = compose_run(["method=noise", "dataset=digits"]).schema
    assert (train.x.shape, len(test), train.x.max()) == ((schema.size, *schema.shape), 360, 1)
    whole, half = (datasets.split(train, lambda: test, n, hold_out=False) for n in (1437, 718))
    held = datasets.split(train, lambda: test, 1437, hold_out=True)
    assert rows(half.train) < rows(whole.train)
    assert len(half.train) == 718
    assert rows(whole.selection) == rows(half.selection) == rows(whole.train) - rows(held.train)
    assert not rows(whole.train) & rows(test)
