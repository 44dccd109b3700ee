"""Downloads, from a server on loopback that stands in for every publisher."""

import gzip
import hashlib
import http.server
import io
import pickle
import struct
import subprocess
import sys
import tarfile
import threading
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import parquet

from ppds_bench.core import UsageError
from ppds_bench.core.progress import Progress
from ppds_bench.data import downloads
from ppds_bench.kinds.genomes import genomes805
from ppds_bench.kinds.images import cifar10, idx, olivetti
from ppds_bench.kinds.images.measuring import features
from ppds_bench.kinds.images.methods.networks import perceptual
from ppds_bench.kinds.speech import fsdd, sound_files
from ppds_bench.kinds.text import banking77
from ppds_bench.kinds.text.schema import decoded
from ppds_bench.pipeline.paths import Paths

IMAGES = struct.pack(">4I", 0x803, 4, 2, 3) + bytes(range(24))
LABELS = struct.pack(">2I", 0x801, 4) + bytes([3, 1, 4, 1])
CONTENT = dict(zip(idx.FILES, [IMAGES, LABELS] * 2, strict=True))
PHOTOS = np.random.default_rng(0).integers(256, size=(4, 3, 32, 32), dtype=np.uint8)
FAULTS = {
    "absent": "HTTP 404",
    "truncated": "the transfer broke off",
    "wrong": "it fails its checksum",
    "silent": "no answer",
}


def md5(content):
    return hashlib.md5(content).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """Serves `files[NAME]` at /good/NAME, and with one of the `FAULTS` at /FAULT/NAME."""
    files, asked = {}, []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            _, fault, name = self.path.split("/")
            if fault == "absent":
                self.send_error(404)
            elif fault != "silent":
                content = b"<html>" if fault == "wrong" else files[name]
                self.send_response(200)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content[:-5] if fault == "truncated" else content)

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{running.server_port}"
        yield SimpleNamespace(url=url, files=files, asked=asked)
        running.shutdown()


def cached():
    root = downloads.cache()
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())


def mnist_at(server, *mirrors):
    packed = {f"{name}.gz": gzip.compress(content) for name, content in CONTENT.items()}
    server.files.update(packed)
    return idx.Archive(
        "MNIST",
        tuple(map(md5, CONTENT.values())),
        tuple(f"{server.url}/{mirror}/" for mirror in mirrors),
        tuple(map(md5, packed.values())),
    )


def test_a_dataset_lands_in_the_cache_and_only_what_is_missing_is_downloaded(server):
    archive = mnist_at(server, "good", "absent")
    for part in ("train", "test"):
        assert idx.load(archive, None, part).y.tolist() == [3, 1, 4, 1]
        assert len(server.asked) == 4
    assert cached() == sorted(f"MNIST/raw/{name}.gz" for name in idx.FILES)
    (downloads.cache() / cached()[0]).unlink()
    idx.load(archive, None, "test")
    assert len(server.asked) == 5


@pytest.mark.parametrize("fault", FAULTS)
def test_the_next_mirror_stands_in_for_one_that_fails(server, fault):
    assert len(idx.load(mnist_at(server, fault, "good"), None, "train")) == 4
    assert [path.split("/")[1] for path in server.asked] == [fault, "good"] * 4


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_is_one_line_with_each_address_and_leaves_nothing(
    ppds, server, monkeypatch, fault
):
    monkeypatch.setitem(idx.ARCHIVES, "mnist", mnist_at(server, fault, "absent"))
    result = ppds("run method=noise dataset=mnist profile=smoke")
    [line] = result.stderr.splitlines()
    assert f"{server.url}/{fault}/{idx.FILES[0]}.gz ({FAULTS[fault]})" in line
    assert f"{server.url}/absent/{idx.FILES[0]}.gz (HTTP 404)" in line
    assert (result.exit_code, "--data-dir" in line) == (2, True)
    assert not list(downloads.cache().iterdir())


def test_a_cache_that_cannot_be_written_is_named(server):
    downloads.cache().write_text("a file")
    with pytest.raises(UsageError, match=r"cannot write to .*cache"):
        idx.load(mnist_at(server, "good"), None, "train")


def test_a_download_is_quiet_and_imports_pooch_but_not_pytorch(server, tmp_path):
    code = (
        "import sys, pathlib; from ppds_bench.kinds.images import cifar10, idx; "
        "idx.downloads.cache = lambda: pathlib.Path(sys.argv[1]); "
        f"idx.load(idx.{mnist_at(server, 'good')!r}, None, 'train'); "
        "print(*sys.modules.keys() & {'pooch', 'torch', 'torchvision'})"
    )
    command = [sys.executable, "-c", code, tmp_path]
    first, again = (subprocess.check_output(command, stderr=subprocess.STDOUT) for _ in range(2))
    assert (first.split(), again.split()) == ([b"pooch"], [])


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.zip"])
def test_a_table_is_known_by_its_unpacked_content(server, name):
    content = b"a,b\n1,2\n"
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("inner/t.csv", content)
    server.files.update(
        {"t.csv": content, "t.csv.gz": gzip.compress(content), "t.zip": zipped.getvalue()}
    )
    good = downloads.DatasetFile(
        "t", "t.csv", f"{server.url}/good/{name}", hashlib.sha256(content).hexdigest()
    )
    for fault, reason in FAULTS.items():
        with pytest.raises(UsageError, match=rf"/{fault}/{name} \({reason}\)"):
            downloads.path_of(replace(good, url=f"{server.url}/{fault}/{name}"), None)
    with pytest.raises(UsageError, match="checksum"):
        downloads.path_of(replace(good, sha256="0" * 64), None)
    assert not cached()
    assert (downloads.path_of(good, None).read_bytes(), cached()) == (content, ["t/t.csv"])


def parquet_of(photos):
    images = []
    for photo in photos:
        Image.fromarray(photo.transpose(1, 2, 0)).save(png := io.BytesIO(), "PNG")
        images.append({"bytes": png.getvalue(), "path": None})
    table = pa.table({"img": images, "label": ["airplane"] * len(photos)})
    parquet.write_table(table, file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def cifar_at(server, monkeypatch):
    """Both parts hold `PHOTOS`. It takes the faults of Hugging Face and of the publisher."""
    batch = pickle.dumps({"data": PHOTOS.reshape(4, -1), "labels": [0] * 4})
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("cifar-10-batches-py/batch")
        member.size = len(batch)
        archive.addfile(member, io.BytesIO(batch))
    server.files["c.tar.gz"] = packed.getvalue()
    rows = sorted(hashlib.sha256(b"\0" + photo.tobytes()).digest() for photo in PHOTOS)
    for part in ("train", "test"):
        server.files[f"{part}-00000-of-00001.parquet"] = parquet_of(PHOTOS[::-1])
        monkeypatch.setitem(cifar10.DIGESTS, part, hashlib.sha256(b"".join(rows)).hexdigest())
        monkeypatch.setitem(cifar10.BATCHES, part, {"batch": md5(batch)})

    def point(hub, publisher):
        url, checksum = f"{server.url}/{publisher}/c.tar.gz", f"md5:{md5(packed.getvalue())}"
        monkeypatch.setattr(cifar10, "HUB", f"{server.url}/{hub}")
        monkeypatch.setattr(
            cifar10, "PUBLISHER", replace(cifar10.PUBLISHER, url=url, checksum=checksum)
        )

    return point


def assert_photos(data_dir=None):
    for part in ("train", "test"):
        pixels = np.rint(255 * cifar10.cifar10(data_dir, part).x).astype(np.uint8)
        assert sorted(map(bytes, pixels)) == sorted(map(bytes, PHOTOS))


def test_cifar10_comes_from_hugging_face_first(server, cifar_at):
    cifar_at("good", "good")
    assert_photos()
    assert_photos(downloads.cache())
    assert cached() == [f"cifar10/{part}-00000-of-00001.parquet" for part in ("test", "train")]
    assert len(server.asked) == 2


@pytest.mark.parametrize("fault", [*FAULTS, "other rows"])
def test_cifar10_comes_from_its_publisher_otherwise(server, cifar_at, fault):
    server.files["train-00000-of-00001.parquet"] = parquet_of(PHOTOS[1:])
    cifar_at(fault if fault in FAULTS else "good", "good")
    assert_photos()
    assert_photos(downloads.cache())
    assert (cached(), len(server.asked)) == (["cifar-10-batches-py/batch"], 2)


def test_cifar10_names_both_addresses_and_leaves_nothing(cifar_at):
    cifar_at("truncated", "wrong")
    with pytest.raises(UsageError, match=r"parquet \(the transfer broke.*tar.gz \(it fails its"):
        cifar10.cifar10(None, "train")
    assert not list(downloads.cache().iterdir())


def test_a_changed_batch_of_cifar10_is_not_unpickled(tmp_path, monkeypatch):
    (folder := tmp_path / "cifar-10-batches-py").mkdir()
    (folder / "test_batch").write_bytes(pickle.dumps({}))
    monkeypatch.setattr(cifar10, "pickle", None)
    with pytest.raises(UsageError, match="damaged"):
        cifar10.cifar10(tmp_path, "test")


def test_the_pinned_hashes_are_those_of_the_libraries():
    from torch_fidelity.feature_extractor_inceptionv3 import URL_INCEPTION_V3
    from torchvision import datasets

    for archive in idx.ARCHIVES.values():
        theirs = dict(getattr(datasets, archive.folder).resources)
        assert archive.packed_checksums == tuple(theirs[f"{name}.gz"] for name in idx.FILES)
    cifar = datasets.CIFAR10
    assert cifar10.PUBLISHER.checksum == f"md5:{cifar.tgz_md5}"
    assert {"train": dict(cifar.train_list), "test": dict(cifar.test_list)} == cifar10.BATCHES
    assert features.INCEPTION == URL_INCEPTION_V3


def test_inception_is_kept_only_if_its_hash_starts_as_its_name_ends(server, monkeypatch):
    right = f"weights-{hashlib.sha256(b'weights').hexdigest()[:8]}.pth"
    server.files.update(dict.fromkeys((right, "weights-00000000.pth"), b"weights"))
    run = SimpleNamespace(paths=Paths(), progress=Progress())
    monkeypatch.setattr(features, "INCEPTION", f"{server.url}/good/weights-00000000.pth")
    with pytest.raises(UsageError, match=r"checksum.*--inception-weights"):
        features.Pretrained(run, "inception")
    assert not cached()
    monkeypatch.setattr(features, "INCEPTION", f"{server.url}/good/{right}")
    features.Pretrained(run, "inception")
    assert cached() == ["inception-2015-12-05.pth"]


@pytest.mark.parametrize(
    ("load", "revision"),
    [
        (perceptual.imagenet_weights, perceptual.REVISION),
        (lambda: features.Pretrained(None, "dinov2"), features.DINOV2_REVISION),
    ],
)
def test_a_model_is_asked_for_at_its_revision(monkeypatch, load, revision):
    asked = []

    def refuse(*names, revision):
        asked.append(revision)
        raise OSError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(UsageError, match=f"Could not download .*/resolve/{revision}/"):
        load()
    assert asked == [revision]


def olivetti_at(server, monkeypatch, fault):
    """Face n has a white pixel at row 0 and column n % 64, on a ground that darkens downwards."""
    from scipy.io import savemat

    faces = np.tile(np.arange(100, 36, -1, dtype=np.uint8)[:, None], (400, 1, 64))
    faces[np.arange(400), 0, np.arange(400) % 64] = 242
    savemat(file := io.BytesIO(), {"faces": faces.transpose(2, 1, 0).reshape(4096, 400)})
    server.files["5976027"] = content = file.getvalue()
    url, checksum = f"{server.url}/{fault}/5976027", hashlib.sha256(content).hexdigest()
    monkeypatch.setattr(olivetti, "SOURCE", replace(olivetti.SOURCE, url=url, sha256=checksum))


def test_the_faces_are_downloaded_once_and_two_of_each_person_are_held_out(server, monkeypatch):
    olivetti_at(server, monkeypatch, "good")
    train, test = (olivetti.olivetti(None, part) for part in ("train", "test"))
    assert (len(server.asked), cached()) == (1, ["olivetti/olivettifaces.mat"])
    assert (train.x.shape, train.person) == ((320, 1, 64, 64), None)
    assert set(np.bincount(train.y)) == {8} and set(np.bincount(test.y)) == {2}
    columns = [part.x[part.y == 3, 0, 0].argmax(1) for part in (train, test)]
    assert sorted(np.concatenate(columns)) == list(range(30, 40))
    assert (train.x[:, 0, 0].max(1) == 1).all() and not train.x[:, 0, -1].any()


@pytest.mark.parametrize("fault", FAULTS)
def test_faces_that_cannot_be_downloaded_stop_the_run(ppds, server, monkeypatch, fault):
    olivetti_at(server, monkeypatch, fault)
    result = ppds("run method=noise dataset=olivetti profile=smoke")
    assert (result.exit_code, cached()) == (2, [])
    assert f"({FAULTS[fault]})" in result.stderr


def test_the_faces_checksum_is_scikit_learns():
    from sklearn.datasets._olivetti_faces import FACES

    assert (FACES.url, FACES.checksum) == (olivetti.SOURCE.url, olivetti.SOURCE.sha256)


@pytest.mark.parametrize("name", ["olivetti.tar.gz", "olivettifaces.mat"])
def test_a_damaged_copy_of_the_faces_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b"no faces"))
    with pytest.raises(UsageError, match=f"{name} fails its checksum"):
        olivetti.olivetti(tmp_path, "train")


def fsdd_at(server, monkeypatch, fault):
    """Serve an archive as GitHub packs it, with four recordings."""
    sound = sound_files.as_wav(np.sin(np.arange(800)) / 2, 8000)
    names = ["3_ann_4.wav", "3_ann_5.wav", "7_bo_0.wav", "8_bo_12.wav"]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in ("README.md", *(f"recordings/{name}" for name in reversed(names))):
            member = tarfile.TarInfo(f"digits-26eb9aa/{name}")
            member.size = len(sound)
            archive.addfile(member, io.BytesIO(sound))
    server.files["fsdd.tar.gz"] = packed.getvalue()
    lines = "".join(f"{name} {hashlib.sha256(sound).hexdigest()}\n" for name in names)
    monkeypatch.setattr(fsdd, "SHA256", hashlib.sha256(lines.encode()).hexdigest())
    monkeypatch.setattr(fsdd, "URL", f"{server.url}/{fault}/fsdd.tar.gz")


def test_the_spoken_digits_are_downloaded_once_and_split_by_their_index(server, monkeypatch):
    fsdd_at(server, monkeypatch, "good")
    train, test = (fsdd.fsdd(None, part) for part in ("train", "test"))
    assert (len(server.asked), cached()) == (1, ["speech/fsdd.tar.gz"])
    assert (train.y.tolist(), test.y.tolist()) == ([3, 8], [3, 7])


@pytest.mark.parametrize("fault", FAULTS)
def test_spoken_digits_that_cannot_be_downloaded_stop_the_run(ppds, server, monkeypatch, fault):
    fsdd_at(server, monkeypatch, fault)
    result = ppds("run method=noise dataset=fsdd profile=smoke")
    assert (result.exit_code, cached()) == (2, [])
    assert f"({FAULTS[fault]})" in result.stderr


def test_a_damaged_copy_of_the_spoken_digits_is_named(tmp_path):
    (tmp_path / "fsdd.tar.gz").write_bytes(gzip.compress(b"no sound"))
    with pytest.raises(UsageError, match=r"fsdd\.tar\.gz fails its checksum"):
        fsdd.fsdd(tmp_path, "train")


def test_genomes_are_downloaded_checked_and_split_by_person(server, monkeypatch):
    ids = [f"HG{person}_{side}" for person in range(8) for side in "AB"][1:]
    lines = [f"Real {name}{(' 1' if name[-1] == 'A' else ' 0') * 805}" for name in ids]
    server.files["hapt"] = content = "\n".join(lines).encode()
    source = replace(genomes805.SOURCE, sha256=hashlib.sha256(content).hexdigest())
    monkeypatch.setattr(genomes805, "SOURCE", replace(source, url=f"{server.url}/wrong/hapt"))
    with pytest.raises(UsageError, match=r"fails its checksum.*dataset=panel"):
        genomes805.genomes805(None, "train")
    monkeypatch.setattr(genomes805, "SOURCE", replace(source, url=f"{server.url}/good/hapt"))
    train, test = (genomes805.genomes805(None, part).x[:, :, 0] for part in ("train", "test"))
    assert (train.tolist(), test.tolist()) == ([[0, -2]] + [[1, 0]] * 6, [[1, 0]])
    assert (len(server.asked), cached()) == (2, [f"genomes/{source.name}"])


def banking77_at(server, monkeypatch, fault):
    content = b'text,category\r\n"Where is\nmy card?",card_arrival\r\nHow old?,age_limit\r\n'
    server.files["train.csv"] = content
    url, sha256 = f"{server.url}/{fault}/train.csv", hashlib.sha256(content).hexdigest()
    source = replace(banking77.SOURCES["train"], url=url, sha256=sha256)
    monkeypatch.setitem(banking77.SOURCES, "train", source)


def test_banking77_is_downloaded_once(server, monkeypatch):
    banking77_at(server, monkeypatch, "good")
    _, records = (banking77.banking77(None, "train") for _ in range(2))
    assert (len(server.asked), cached()) == (1, ["banking77/train.csv"])
    assert decoded(records.x) == ["Where is my card?", "How old?"]
    assert records.y[0] > records.y[1]


@pytest.mark.parametrize("fault", FAULTS)
def test_banking77_is_not_kept_unless_it_is_whole(server, monkeypatch, fault):
    banking77_at(server, monkeypatch, fault)
    with pytest.raises(UsageError, match=FAULTS[fault]):
        banking77.banking77(None, "train")
    assert cached() == []
