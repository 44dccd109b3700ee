"""`ppds export` and `ppds sample`, and the guide that leads to them."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from own_images import CLASSES, pictures, save_messy, save_npz

from ppds_bench.data.images.reading import folders
from ppds_bench.data.images.writing import folder_names
from ppds_bench.privacy.stream import SecretStream

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "tests" / "fixtures" / "export-v1"
QUICK = "profile=smoke classifiers=[] --jobs 1 --json"
X, LABELS = pictures(300)


@pytest.fixture
def data(tmp_path):
    return save_npz(tmp_path / "patients.npz", X, LABELS)


@pytest.fixture
def run(ppds, data):
    return lambda line, path=data: ppds(f"run {line} {QUICK} --train", path).record["id"]


def arrays(path):
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def test_the_guide(ppds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_messy(tmp_path / "scans", X, LABELS)
    guide, run_id = (ROOT / "docs" / "own-data.md").read_text(encoding="utf-8"), ""
    for line in re.findall(r"^ppds (.*)", guide.split("```")[1], re.MULTILINE):
        quick = "classifiers=[lda] metrics=[] --jobs 1" if line.startswith("run") else ""
        result = ppds("", *shlex.split(f"{line.replace('RUN', run_id)} {quick}"))
        assert result.exit_code == 0, result.stderr
        if line == "status":
            run_id = re.search(r"\b[0-9a-f]{16}\b", result.stdout)[0][:5]
    assert arrays("more.npz")["x"].shape == (5000, 3, 6, 10)
    assert np.bincount(arrays("more.npz")["y"]) / 5000 == pytest.approx([0.6, 0.3, 0.1], abs=0.3)
    assert all(f"`{path.name}`" in guide for path in Path("release").iterdir())


def test_an_export_holds_nothing_private(ppds, data, store, tmp_path, monkeypatch):
    seeds, start = [], SecretStream.__init__

    def watch(self, *args):
        start(self, *args)
        generator = self._random.bit_generator
        seeds.extend([generator.seed_seq.entropy, *generator.state["state"].values()])

    monkeypatch.setattr(SecretStream, "__init__", watch)
    line = "run method=dp_gmm eps=1 seed=987654 profile=smoke classifiers=[lda] metrics=[] --json"
    record = ppds(line, "--jobs", 1, "--train", data).record
    out = tmp_path / "out"
    assert ppds("export", record["id"], "--out", out).exit_code == 0

    names = ["export.json", "generator.npz", "privacy.md", "samples.npz", "samples.png"]
    assert sorted(path.name for path in out.iterdir()) == names
    content = b"".join(path.read_bytes() for path in out.iterdir())
    stored = "".join(path.read_text() for path in store.glob("*/*/record.json"))
    hashes = set(re.findall(r'"([0-9a-f]{16,})"', stored))
    assert len(hashes) > 6
    assert len(seeds) == 3
    words = [*(h[:12] for h in hashes), *seeds, 987654, "patients", tmp_path.name]
    words += [*record["seconds"].values(), "seconds", "accuracy"]
    assert [word for word in words if str(word).encode() in content] == []
    assert not any(seed.to_bytes(16, end) in content for seed in seeds for end in ("big", "little"))
    manifest = json.loads((out / "export.json").read_text())
    assert set(manifest) == {
        *("format", "method", "profile", "built_in_dataset", "shape", "classes", "size"),
        *("samples", "warp_strength", "privacy", "other_fits", "swept", "ppds"),
    }

    real = X.transpose(0, 3, 1, 2).reshape(300, -1) / 255
    held = [*arrays(out / "generator.npz").values(), arrays(out / "samples.npz")["x"]]
    held += [array.T for array in held if array.ndim == 2]
    rows = np.concatenate([a.reshape(-1, 180) for a in held if a.size % 180 == 0])
    assert min(np.abs(rows - image).max(1).min() for image in real) > 0.05


def test_the_sheet_adds_up_every_fit_on_private_images(ppds, run, data, store, tmp_path):
    exported = run("method=dp_gmm eps=1")
    run("method=dp_gmm eps=1 repeat=1")  # The same fit.
    run("method=dp_gmm eps=0.5 data.size=4 data.mode=grey fraction=0.5")
    run("method=dp_gmm eps=2", save_npz(tmp_path / "part.npz", X[::2], LABELS[::2]))
    run("method=dp_gmm eps=4", save_npz(tmp_path / "unrelated.npz", *pictures(300, seed=1)))
    failed = ppds(f"run method=dp_cgan eps=3 method.learning_rate=1e30 {QUICK} --train", data)
    assert failed.exit_code == 1
    run("method=dp_gmm eps=inf")
    others = ppds("export --json", exported, "--out", tmp_path / "a").record["other_fits"]
    assert others == {
        **{"private": 4, "unprotected": 1, "attacked": 0, "without_result": 1},
        **{"epsilon": 9.5, "delta": pytest.approx(4e-5)},
    }
    text = (tmp_path / "a" / "privacy.md").read_text(encoding="utf-8")
    for phrase in (
        "ε = 1 and δ = 1e-05",
        "while the declared size and the other public facts below are held fixed",
        "with those facts held fixed, whatever",
        "about 2ε = 2,",
        "range and depth, which this folder does not state",
        "All other fits on private images in this store: **5**",
        "one store for each dataset",
        "at most 10.5**, at δ = 5e-05. A combined ε does not cover choices made from scores",
        "no bound",
    ):
        assert phrase in text

    shutil.rmtree(store / "fits")
    run("method=dp_gmm eps=1 repeat=1")
    assert "no longer in the store" in ppds("export", exported, "--out", tmp_path / "b").stderr
    again = ppds("export --json", run("method=dp_gmm eps=1"), "--out", tmp_path / "b")
    assert again.record["other_fits"]["epsilon"] == 10.5


def test_an_export_does_not_show_whether_two_datasets_share_an_image(ppds, data, tmp_path):
    def exported(name, first):
        x, labels = pictures(300, seed=1)
        other = save_npz(tmp_path / f"{name}.npz", np.concatenate([first, x[1:]]), labels)
        place = ("--store", tmp_path / f"store-{name}")
        ppds(f"run method=noise {QUICK} --train", other, *place)
        run_id = ppds(f"run method=noise {QUICK} --train", data, *place).record["id"]
        ppds("export --out", tmp_path / name, run_id, *place)
        return [(tmp_path / name / file).read_bytes() for file in ("export.json", "privacy.md")]

    assert exported("shared", X[:1]) == exported("apart", 255 - X[:1])


def test_the_attacked_fit_has_no_bound(ppds, run, tmp_path):
    run_id = run("method=dp_gmm eps=1 metrics=[gan_leaks]")
    others = ppds("export --json --out", tmp_path / "a", run_id).record["other_fits"]
    assert [others[key] for key in ("private", "unprotected", "attacked")] == [0, 1, 1]
    text = (tmp_path / "a" / "privacy.md").read_text(encoding="utf-8")
    assert "combined ε is at most" not in text
    assert "Its generator cannot be exported" in text


@pytest.mark.parametrize(
    ("method", "digest", "said"),
    [("noise", "ab12", True), ("noise", None, False), ("dp_gmm", "ab12", False)],
)
def test_the_sheet_names_a_sweep_on_private_data(ppds, run, store, tmp_path, method, digest, said):
    shutil.copytree(FIXTURE.with_name("sweep-v1") / "sweeps", store / "sweeps")
    (path,) = store.glob("sweeps/*/record.json")
    sweep = json.loads(path.read_text()) | {"method": method}
    sweep["settings"]["dataset"]["digest"] = digest
    path.write_text(json.dumps(sweep))
    assert ppds("export --json --out", tmp_path / "a", run("method=noise")).record["swept"] is said
    assert ("holds a sweep" in (tmp_path / "a" / "privacy.md").read_text(encoding="utf-8")) is said


def test_a_damaged_or_missing_entry_stops_the_export(ppds, run, store, tmp_path):
    def refused():
        result = ppds("export --out", tmp_path / "out", run_id)
        return result.exit_code == 2 and "Restore it from a backup" in result.stderr

    run_id = run("method=noise")
    run("method=noise seed=1")
    shutil.copytree(FIXTURE.with_name("spending-v1"), store / "spending", dirs_exist_ok=True)
    own, other, without_fit = paths = sorted(
        store.glob("spending/*/record.json"), key=lambda path: "dp_gmm" in path.read_text()
    )
    for path in paths:
        whole = path.read_text()
        for damaged in (whole[:20], '{"format": 1}', whole.replace('"dp"', '"d"')):
            path.write_text(damaged)
            assert refused()
        path.unlink()
        assert refused()
        path.write_text(whole)
    for path in (own, other):
        aside = path.parent.rename(tmp_path / "aside")
        assert refused()
        aside.rename(path.parent)
    (without_fit.parents[1] / ".DS_Store").touch()
    assert ppds("export --out", tmp_path / "out", run_id).exit_code == 0


def test_sample_reads_a_config_folder_only_when_told(ppds, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURE, tmp_path / "release"))
    monkeypatch.delenv("PPDS_CONFIG_DIR")
    Path("ppds-config/method").mkdir(parents=True)
    (tmp_path / "mine_method.py").write_text(
        "from ppds_bench.methods.dp_gmm import DPGMM\nclass Mine(DPGMM): pass\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    manifest = json.loads(Path("export.json").read_text())
    settings = json.dumps(manifest["method"]["settings"])
    Path("ppds-config/method/mine.yaml").write_text(
        f"target: mine_method.Mine\nsettings: {settings}"
    )
    manifest["method"]["name"] = "mine"
    Path("export.json").write_text(json.dumps(manifest))

    refused = ppds("sample . --n 5 --out a.npz")
    assert (refused.exit_code, "--config-dir" in refused.stderr) == (2, True)
    assert "mine_method" not in sys.modules
    assert ppds("sample . --n 5 --out a.npz --config-dir ppds-config").exit_code == 0
    monkeypatch.setenv("PPDS_CONFIG_DIR", "ppds-config")
    assert ppds("sample . --n 5 --out b.npz").exit_code == 0


def test_what_may_reveal_records_is_refused(ppds, run, tmp_path):
    out, opt_in = tmp_path / "out", "--allow-no-guarantee"
    real, exact = run("method=real"), run("method=dp_gmm eps=inf")
    for words, cause in [
        ((real, opt_in), "never exported"),
        ((exact,), opt_in),
        (("zz",), "has no run"),
        (("",), "Give more"),
    ]:
        result = ppds("export --out", out, *words)
        assert (result.exit_code, out.exists()) == (2, False)
        assert cause in result.stderr
    assert ppds("export --out", out, exact, opt_in).exit_code == 0
    assert "**There is none**" in (out / "privacy.md").read_text(encoding="utf-8")


def test_a_run_of_the_first_store_format_exports_and_admits_its_seeded_noise(ppds, store, tmp_path):
    shutil.copytree(FIXTURE.with_name("store-v1"), store)
    assert ppds("export c7dd --out", tmp_path / "out").exit_code == 0
    assert "noise is seeded" in (tmp_path / "out" / "privacy.md").read_text(encoding="utf-8")


def test_class_names_stay_inside_the_folder_and_apart(ppds, run, tmp_path):
    names = dict(zip(CLASSES, ["../../up", "<b>`A`</b>", "<b>`a`</b>"], strict=True))
    run_id = run("method=dp_gmm", save_npz(tmp_path / "odd.npz", X, [names[n] for n in LABELS]))
    out = tmp_path / "deep" / "er" / "out"
    ppds("export --format png --out", out, run_id)
    ppds("export --out", tmp_path / "plain", run_id)
    assert all(out in path.parents for path in (tmp_path / "deep").rglob("*.png"))
    pngs = folders.read(out / "samples", size=None, mode="rgb")
    expected = arrays(tmp_path / "plain" / "samples.npz")
    order = expected["y"].argsort(kind="stable")
    assert [int(name[0]) for name in pngs.labels] == expected["y"][order].tolist()
    assert np.abs(pngs.x - expected["x"][order]).max() < 0.51 / 255
    assert "`` <b>`A`</b> ``" in (out / "privacy.md").read_text(encoding="utf-8")
    assert folder_names(CLASSES) == list(CLASSES)
    assert folder_names(["..", "NUL"]) == ["0___", "1_NUL"]


def test_nothing_is_overwritten(ppds, run, tmp_path):
    run_id, out = run("method=noise"), tmp_path / "out"
    out.mkdir()
    assert ppds("export --out", out, run_id).exit_code == 0
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert ppds("export --out", out, run_id).exit_code == 2
    assert ppds("sample --n 5 --out", out / "samples.npz", out).exit_code == 2
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_the_first_export_format_samples_without_data_or_store(ppds, store, tmp_path):
    def draw(name, *more):
        assert ppds("sample --n 300 --out", tmp_path / name, FIXTURE, *more).exit_code == 0
        return arrays(tmp_path / name)

    stored, same = arrays(FIXTURE / "samples.npz"), draw("same.npz", "--seed", 0)
    assert same["y"].tolist() == stored["y"].tolist()
    assert np.allclose(same["x"], stored["x"], atol=1e-4)
    assert not np.allclose(draw("a.npz")["x"], draw("b.npz")["x"], atol=0.1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.npz", "b.npz", "same.npz"]


def test_an_export_older_than_a_setting_samples_as_it_did(ppds, run, tmp_path):
    def darkest(name):
        assert ppds("sample --n 300 --seed 0 --out", tmp_path / name, out).exit_code == 0
        return arrays(tmp_path / name)["x"].min()

    out = tmp_path / "out"
    ppds("export --out", out, run("method=dp_cgan method.learning_rate=0.2"))
    assert darkest("new.npz") == 0
    manifest = json.loads((out / "export.json").read_bytes())
    del manifest["method"]["settings"]["black"]
    (out / "export.json").write_text(json.dumps(manifest))
    assert 0 < darkest("old.npz") < 0.1


def test_the_first_journal_format_is_counted(ppds, run, store, tmp_path):
    shutil.copytree(FIXTURE.with_name("spending-v1"), store / "spending")
    others = ppds("export --json --out", tmp_path / "a", run("method=noise")).record["other_fits"]
    assert (others["private"], others["epsilon"]) == (1, 10)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer ppds"),
        ({"shape": "wide"}, "damaged"),
        ({"shape": [1, 5, 5]}, "does not suit dp_gmm"),
        ({"method": {"name": "os:system", "version": 1, "settings": {}}}, "damaged"),
        ({"method": {"name": "x", "target": "this", "version": 1, "settings": {}}}, "installed"),
    ],
)
def test_an_altered_export_gets_a_message(ppds, tmp_path, change, cause):
    path = shutil.copytree(FIXTURE, tmp_path / "export") / "export.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    result = ppds("sample --n 5 --out", tmp_path / "a.npz", path.parent)
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["export"]
