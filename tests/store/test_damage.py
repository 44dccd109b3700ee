"""Whatever happens to a stored file, no command crashes, gives a wrong result or spends again."""

import json
import random
import shutil

import numpy as np
import pytest
from command_line import RUNNER
from own_data import arrays, as_npz, scans

from ppds_bench.cli import app
from ppds_bench.pipeline.training_context import TrainingContext

RUN = (
    "run method=dp_gmm eps=2 total_eps=9 profile=smoke classifiers=[lda] metrics=[frechet] --jobs 1"
)
STOPPED = (
    "run method=dp_cgan eps=5 method.steps=4 profile=smoke classifiers=[] checkpoint_seconds=0"
)
KINDS = [
    "journal.json",
    *(
        f"{stage}/*/record.json"
        for stage in ("spending", "fits", "samples", "scores", "metrics", "extractors", "runs")
    ),
    *("fits/*/generator.npz", "samples/*/samples.npz", "samples/*/samples.png"),
    *("extractors/*/weights.npz", "runs/*/table.csv", "runs/*/samples.png"),
    *(f"work/fits-*/{name}" for name in ("checkpoint.pt", "fit.json", "job.json", "spending")),
]


def invoke(line, *more):
    """A traceback would be raised here."""
    unit = ["data.unit=record"] if "--train" in more else []
    words = [*line.split(), *unit, *map(str, more), "--json"]
    result = RUNNER.invoke(app, words, catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout or "{}"), result.stderr


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    home, save = tmp_path_factory.mktemp("whole"), TrainingContext._save
    store, train = home / "store", as_npz(home / "a.npz", *scans(400))

    def stop(self, path, step):
        save(self, path, step)
        raise KeyboardInterrupt

    _, run, _ = invoke(RUN, "--train", train, "--store", store)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TrainingContext, "_save", stop)
        assert invoke(STOPPED, "--train", train, "--store", store)[0] == 130
    _, export, _ = invoke("export", run["id"], "--store", store, "--out", home / "export")
    return store, train, run, export


def spoil(path, how):
    content = bytearray(path.read_bytes())
    if how == "delete":
        return path.unlink()
    if how == "flip":  # A digit where there is one, since that leaves the syntax whole.
        digits = [i for i, byte in enumerate(content) if chr(byte) in "23456789"]
        content[random.Random(str(path.name)).choice(digits)] ^= 1
    return path.write_bytes(
        {"flip": content, "truncate": content[: len(content) // 2], "empty": b""}[how]
    )


@pytest.mark.parametrize("how", ["truncate", "flip", "empty", "delete"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_command_after_damage(kind, how, whole, store, tmp_path):
    source, train, run, export = whole
    shutil.copytree(source, store)
    spoil(min(store.glob(kind)), how)
    paid = sorted(store.glob("spending/*"))

    code, status, _ = invoke("status")
    assert (code, status["spent"] in (None, export["other_fits"]["spent"])) == (0, True)
    assert all(found["accuracy"] == run["accuracy"] for found in status["runs"])
    if (
        kind.endswith("json")
        and how != "delete"
        and not kind.startswith(("metrics", "extractors", "work/fits-*/fit"))
    ):
        assert status["damaged"]
    assert invoke("report --no-committed --out", tmp_path / "report")[0] == 0

    code, made, _ = invoke("export", run["id"], "--out", tmp_path / "out")
    needed = kind.startswith(("journal", "spending", "fits", "runs/*/record"))
    assert code == 2 * needed
    if not code:
        assert made["privacy"] == export["privacy"]
        ours, theirs = (arrays(record["files"]["samples"]) for record in (made, export))
        np.testing.assert_allclose(ours["x"], theirs["x"], atol=1e-5)

    code, again, said = invoke(RUN, "--train", train)
    assert code == 2 * kind.startswith(("journal", "spending", "fits")), said
    if not code:
        assert (again["accuracy"], again["privacy"]) == (run["accuracy"], run["privacy"])
        assert again["metrics"] == pytest.approx(run["metrics"])
        assert len(arrays(again["files"]["samples"])["y"]) == run["samples"]
    if kind.startswith(("work", "journal", "spending")):
        code, _, said = invoke(STOPPED, "--train", train)
        assert code == 2 * (not kind.endswith("job.json")), said
        assert not code or "refit=true" in said or "backup" in said
    assert sorted(store.glob("spending/*")) == paid


def test_a_receipt_that_was_edited_is_not_exported(whole, store, tmp_path):
    shutil.copytree(whole[0], store)
    (path,) = store.glob("fits/*/record.json")
    record = json.loads(path.read_bytes())
    del record["seal"]
    record["privacy"]["epsilon"] = 0.1
    path.write_text(json.dumps(record))
    code, _, said = invoke("export", whole[2]["id"], "--out", tmp_path / "out")
    assert (code, "damaged" in said) == (2, True)


@pytest.mark.parametrize("how", ["truncate", "flip", "empty", "delete"])
def test_a_damaged_export_is_not_sampled(how, whole, tmp_path):
    export = shutil.copytree(whole[0].with_name("export"), tmp_path / "export")
    spoil(export / "generator.npz", how)
    code, _, said = invoke("sample --n 5", export, "--out", tmp_path / "a.npz")
    assert (code, "generator.npz is missing or damaged" in said) == (2, True)
