"""`ppds export` and `ppds sample`, and the guide that leads to them."""

import hashlib
import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from own_data import as_npz, scans
from own_images import CLASSES, pictures, save_npz
from PIL import Image

import ppds_bench
from ppds_bench.core.interfaces.kind import built_in_kind
from ppds_bench.exports.folder import checksum
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import finding
from ppds_bench.kinds.images.writer import folder_names
from ppds_bench.privacy.stream import SecretStream
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "tests" / "fixtures" / "export-v1"
QUICK = "profile=smoke classifiers=[] --jobs 1 --json"
X, LABELS = pictures(300)


@pytest.fixture
def data(tmp_path):
    return save_npz(tmp_path / "patients.npz", X, LABELS)


def declared(path):
    return "data.count=300", f"data.classes={json.dumps(sorted(set(arrays(path)['y'].tolist())))}"


@pytest.fixture
def run(ppds, data):
    return lambda line, path=data: ppds(
        f"run {line} {QUICK}", *["eps=20"] * ("eps" not in line), "--train", path, *declared(path)
    ).record["id"]


def arrays(path):
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def test_an_export_holds_nothing_private(ppds, data, store, tmp_path, monkeypatch):
    seeds, start = [], SecretStream.__init__

    def watch(self, device, seed=None, key=None):
        start(self, device, seed, key)
        seeds.append(key)

    monkeypatch.setattr(SecretStream, "__init__", watch)
    line = "run method=dp_gmm eps=20 seed=987654 profile=smoke classifiers=[lda] metrics=[] --json"
    record = ppds(line, "--jobs", 1, "--train", data).record
    out = tmp_path / "out"
    assert ppds("export", record["id"], "--out", out).exit_code == 0

    names = [
        "README.md",
        "export.json",
        "generator.npz",
        "privacy.html",
        "privacy.md",
        "samples.npz",
        "samples.png",
    ]
    assert sorted(path.name for path in out.iterdir()) == names
    content = b"".join(path.read_bytes() for path in out.iterdir())
    stored = "".join(path.read_text() for path in store.glob("*/*/record.json"))
    copied = {checksum(path, built_in_kind("images"))[:16] for path in out.iterdir()}
    hashes = set(re.findall(r'"([0-9a-f]{16,})"', stored)) - copied
    assert len(hashes) > 6
    assert len(seeds) == 2
    words = [*(h[:12] for h in hashes), *seeds, 987654, "patients", tmp_path.name]
    words += [*record["seconds"].values(), "seconds", "accuracy"]
    assert [word for word in words if str(word).encode() in content] == []
    assert not any(seed.to_bytes(16, end) in content for seed in seeds for end in ("big", "little"))
    manifest = json.loads((out / "export.json").read_text())
    assert set(manifest) == {
        *("format", "method", "profile", "built_in_dataset", "shape", "classes", "size"),
        *("samples", "warp_strength", "privacy", "other_fits", "ppds", "date", "plug_in"),
        *("labels", "ranges", "origins", "balanced", "checksums", "keyed_split", "seal", "kind"),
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
    line = f"run method=dp_cgan eps=3 method.learning_rate=1e30 {QUICK} --train"
    assert ppds(line, data, *declared(data)).exit_code == 1

    def sheet(name):
        others = ppds("export --json", exported, "--out", tmp_path / name).record["other_fits"]
        return others, (tmp_path / name / "privacy.md").read_text(encoding="utf-8")

    others, text = sheet("a")
    assert [others[k] for k in ("private", "without_result", "spent")] == [4, 1, 10.5]
    assert "ε = 1 and δ = 1e-05" in text
    assert "combined ε of at most 10.5**, at δ = 5e-05" in text
    assert "one store for each set of people" in text
    groups = [float(figure) for figure in re.search(r"\| ε \| (.*) \|", text)[1].split("|")]
    assert groups[1:] == pytest.approx([6.2, 14.4, 36.5, 146], rel=0.01)
    for name in ("samples.npz", "generator.npz", "samples.png", "README.md"):
        assert hashlib.sha256((tmp_path / "a" / name).read_bytes()).hexdigest() in text
    run("method=dp_gmm eps=inf")
    assert "no combined ε holds" in sheet("b")[1]


@pytest.mark.parametrize("budget", ["eps=1 delta=0.5", "eps=1 delta=0.002", "eps=101"])
def test_an_empty_promise_is_exported_only_as_none(budget, ppds, run, tmp_path):
    words = "export --json", run(f"method=dp_gmm {budget}"), "--out", tmp_path / "out"
    assert ppds(*words).exit_code == 2
    assert ppds(*words, "--allow-no-guarantee").record["privacy"]["guarantee"] == "none"
    assert "**There is none**" in (tmp_path / "out" / "privacy.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["npz", "png"])
def test_the_recipient_loads_scores_and_draws_with_the_labels_that_were_given(
    kind, ppds, tmp_path, monkeypatch
):
    x, names = scans()
    y = np.where(names == "ill", 2, 10)
    options = {"profile": "smoke", "classifiers": [], "train": as_npz(tmp_path / "a.npz", x, y)}
    ppds_bench.export(
        ppds_bench.run({"data.unit": "record"}, method="dp_gmm", eps=10, **options)["id"],
        tmp_path / "out",
        format=kind,
    )
    assert ppds("report --out", tmp_path / "out" / "report").exit_code == 2
    monkeypatch.chdir(tmp_path / "out")
    exec(Path("README.md").read_text("utf-8").split("```")[1].removeprefix("python"), seen := {})
    assert {int(label) for label in seen["labels"]} == {2, 10}
    assert len(seen["images"]) == 300
    mine = as_npz(tmp_path / "mine.npz", 1 + x[:100], y[:100])
    scored = ppds("evaluate . classifiers=[lda] --json --store ../theirs --test", mine).record
    assert (scored["accuracy"]["lda"], scored["privacy"]["nominal_epsilon"]) == (1, 10)
    ppds_bench.sample(".", 50, "../more.npz", balanced=True)
    more = arrays("../more.npz")
    assert (sorted(more["y"]), list(more["classes"])) == ([2] * 25 + [10] * 25, ["2", "10"])
    assert more["x"][more["y"] == 2, 0, 1].mean() > 0.6


def test_an_export_does_not_show_whether_two_datasets_share_an_image(ppds, data, tmp_path):
    def exported(name, first):
        x, labels = pictures(300, seed=1)
        other = save_npz(tmp_path / f"{name}.npz", np.concatenate([first, x[1:]]), labels)
        place = ("--store", tmp_path / f"store-{name}")
        ppds(f"run method=noise eps=1 {QUICK} --train", other, *place, *declared(data))
        run_id = ppds(
            f"run method=noise eps=1 {QUICK} --train", data, *place, *declared(data)
        ).record["id"]
        ppds("export --out", tmp_path / name, run_id, *place)
        return [(tmp_path / name / file).read_bytes() for file in ("export.json", "privacy.md")]

    assert exported("shared", X[:1]) == exported("apart", 255 - X[:1])


def test_the_attacked_fit_claims_no_guarantee_and_leaves_the_total_whole(
    ppds, run, store, tmp_path
):
    run_id = run("method=dp_gmm eps=1 total_eps=1 metrics=[gan_leaks]")
    others = ppds("export --json --out", tmp_path / "a", run_id).record["other_fits"]
    assert [others[key] for key in ("private", "unprotected")] == [0, 0]
    assert {others[key] for key in others if type(others[key]) is int} == {0}
    fits = {fit["privacy"]["guarantee"]: fit["id"] for fit in Store(store).records(FITS)}
    assert fits.keys() == {"dp", "none"}
    train = tmp_path / "patients.npz"
    assert ppds(f"run fit={fits['none']} --train", train, *declared(train)).exit_code == 2


def test_the_winner_of_an_earlier_versions_sweep_has_no_guarantee(ppds, store, tmp_path):
    shutil.copytree(FIXTURE.with_name("own-store-v1") / "store", store)
    shutil.copytree(FIXTURE.with_name("sweep-v1") / "sweeps", store / "sweeps")
    (path,) = store.glob("sweeps/*/record.json")
    sweep = json.loads(path.read_text()) | {"runs": ["e643835086493638"]}
    sweep["settings"]["dataset"]["digest"] = "ab12"
    path.write_text(json.dumps(sweep | {"trials": sweep["trials"] * 2}))
    assert "scores that had no noise" in ppds("export e643 --out", tmp_path / "a").stderr
    assert ppds("export 8846 --out", tmp_path / "a").exit_code == 0
    assert "without noise, and so not protected" in (tmp_path / "a/privacy.md").read_text("utf-8")


def test_sample_reads_a_config_folder_only_when_told(ppds, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURE, tmp_path / "release"))
    monkeypatch.delenv("PPDS_CONFIG_DIR")
    Path("ppds-config/method").mkdir(parents=True)
    (tmp_path / "mine_method.py").write_text(
        "from ppds_bench.kinds.images.methods.dp_gmm import DPGMM\nclass Mine(DPGMM): pass\n"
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
    pngs = finding.find(
        out / "samples",
        None,
        ImageOptions(classes=tuple(p.name for p in (out / "samples").iterdir())),
    )[0]
    pixels = np.stack([np.asarray(Image.open(file)) for file in pngs.images]).transpose(0, 3, 1, 2)
    expected = arrays(tmp_path / "plain" / "samples.npz")
    order = expected["y"].argsort(kind="stable")
    assert [int(name[0]) for name in pngs.labels] == expected["y"][order].tolist()
    assert np.abs(pixels / 255 - expected["x"][order]).max() < 0.51 / 255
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

    out, grey = tmp_path / "out", save_npz(tmp_path / "grey.npz", X[..., 0], LABELS)
    ppds("export --out", out, run("method=dp_cgan method.learning_rate=0.2", grey))
    assert darkest("new.npz") == 0
    manifest = json.loads((out / "export.json").read_bytes())
    del manifest["method"]["settings"]["black"], manifest["seal"]
    (out / "export.json").write_text(json.dumps(manifest | {"format": 2}))
    assert 0 < darkest("old.npz") < 0.1


def test_the_first_journal_format_is_counted(ppds, run, store, tmp_path):
    shutil.copytree(FIXTURE.with_name("spending-v1"), store / "spending")
    others = ppds("export --json --out", tmp_path / "a", run("method=noise")).record["other_fits"]
    assert (others["private"], others["spent"]) == (1, 10)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 9}, "newer ppds"),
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


def test_the_second_export_format_samples_with_its_labels(ppds, tmp_path):
    fixture = FIXTURE.with_name("export-v2")
    assert ppds("sample --n 40 --seed 0 --out", tmp_path / "a.npz", fixture).exit_code == 0
    stored, same = arrays(fixture / "samples.npz"), arrays(tmp_path / "a.npz")
    assert same["y"].tolist() == stored["y"].tolist()
    assert np.allclose(same["x"], stored["x"], atol=1e-4)
