"""Images in Hugging Face's Parquet layout, and CIFAR-10."""

import hashlib
import io
import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from own_data import QUICK, as_folder, scans
from PIL import Image
from pyarrow import parquet

from ppds_bench.core import UsageError
from ppds_bench.data import datasets
from ppds_bench.kinds.images import cifar10
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store.folder import Store

X, NAMES = scans(60)
Y = (NAMES == "well").astype(int)


def png(image):
    Image.fromarray(image).save(file := io.BytesIO(), "PNG")
    return {"bytes": file.getvalue(), "path": None}


def write(path, images, labels, classes=("ill", "well"), **more):
    features = {"label": {"names": list(classes), "_type": "ClassLabel"}} if classes else {}
    table = pa.table({"img": images, "label": labels, **more})
    path.parent.mkdir(parents=True, exist_ok=True)
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(table.replace_schema_metadata(about), path)
    return path


def splits(train, *settings, test=None):
    paths = Paths(train=train, test=test)
    config = paths.configure(["method=dp_merf", "eps=1", *settings])
    found = paths.splits(config, Store(Path(os.environ["PPDS_STORE"])))
    return config.schema.classes, found.train.digest(), found.test.digest()


def test_shards_give_what_class_folders_do(tmp_path):
    images = [*map(png, X)]
    for name, rows in (
        ("train-00000-of-00002", slice(20)),
        ("train-00001-of-00002", slice(20, 40)),
        ("test-00000-of-00001", slice(40, 60)),
    ):
        write(tmp_path / "hub" / "data" / f"{name}.parquet", images[rows], Y[rows])
    (tmp_path / "hub" / "README.md").write_text("A card.")
    train, test = (
        as_folder(tmp_path / "a", X[:40], NAMES[:40]),
        as_folder(tmp_path / "b", X[40:], NAMES[40:]),
    )
    assert splits(tmp_path / "hub") == splits(train, test=test)
    texts = write(
        tmp_path / "one.parquet", [image["bytes"] for image in images[:40]], NAMES[:40], ()
    )
    assert splits(texts) == splits(train)


def test_a_column_names_the_people(ppds, tmp_path):
    file = write(tmp_path / "d.parquet", [*map(png, X)], Y, patient=np.arange(60) // 2)
    result = ppds(f"run method=dp_gmm eps=90 data.unit=patient {QUICK} --train", file)
    assert (result.record["privacy"]["unit"], "30 people" in result.stderr) == ("patient", True)


@pytest.mark.parametrize(
    ("image", "label", "message"),
    [
        ({"bytes": None, "path": "a.png"}, 0, "row 2: 'img' holds no image"),
        ({"bytes": b"text", "path": None}, 0, "row 2 is not a readable image"),
        (png(X[1]), -1, "row 2: -1 is no class"),
        (png(X[1]), None, "row 2: 'label' is missing"),
    ],
)
def test_a_bad_row_is_named(tmp_path, image, label, message):
    with pytest.raises(UsageError, match=message):
        splits(write(tmp_path / "d.parquet", [png(X[0]), image], [1, label]))


def test_cifar10_is_known_by_its_content_in_any_order(tmp_path, monkeypatch):
    x = np.random.default_rng(0).integers(256, size=(6, 32, 32, 3), dtype=np.uint8)
    rows = sorted(
        hashlib.sha256(bytes([k % 2]) + x[k].transpose(2, 0, 1).tobytes()).digest()
        for k in range(6)
    )
    monkeypatch.setitem(cifar10.DIGESTS, "test", hashlib.sha256(b"".join(rows)).hexdigest())

    def load(name, order):
        write(
            tmp_path / name / "CIFAR-10" / "test-0.parquet",
            [png(x[k]) for k in order],
            [k % 2 for k in order],
            ("airplane", "automobile"),
        )
        return datasets.load("cifar10", tmp_path / name, "test").digest()

    assert load("a", range(6)) == load("b", [4, 2, 5, 0, 3, 1])
    with pytest.raises(UsageError, match="there are 5"):
        load("c", range(5))
    with pytest.raises(UsageError, match="missing from"):
        datasets.load("cifar10", tmp_path / "a", "train")
    with pytest.raises(UsageError, match="Could not download"):
        datasets.load("cifar10", None, "train")


def test_cifar10_has_its_well_known_means(data_dir):
    train = datasets.load("cifar10", data_dir, "train")
    assert train.x.mean((0, 2, 3), dtype=float) == pytest.approx([0.4914, 0.4822, 0.4465], abs=1e-4)
