"""What other systems do differently, imitated here.

Windows has code pages, parents that linger and files held open. macOS has two OpenMP runtimes.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from report_records import run, save

from ppds_bench.core import JobError
from ppds_bench.evaluation.scorers.trees import xgboost
from ppds_bench.kinds.tables.scorers import models
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import SCORES

RUN = "run method=noise dataset=digits profile=smoke classifiers=[lda] metrics=[] --jobs 1 --json"


def test_no_output_needs_more_than_a_code_page(ppds, store, tmp_path):
    def output(line):
        command = [sys.executable, "-m", "ppds_bench", *line.split()]
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run(command, env=environment, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode("cp1252")

    assert output("--help").count(" eps") == ppds("--help").stdout.count(" ε") > 0
    save(store, run(dataset="Łódź"))
    assert "eps = 1" in output(f"report --no-committed --out {tmp_path / 'report'}")
    record = json.loads(output(f"report --no-committed --json --out {tmp_path / 'ε中é'}"))
    assert record["out"] == str(tmp_path / "ε中é")


WORKER = """
import os, sys, time
from ppds_bench.pipeline.scoring.workers import follow_parent
parent = int(sys.argv[1])
os.getppid = lambda: parent
follow_parent(parent)
print("following", flush=True)
time.sleep(60)
"""


def test_a_worker_ends_with_its_parent_where_getppid_never_changes():
    parent = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    command = [sys.executable, "-c", WORKER, str(parent.pid)]
    with parent, subprocess.Popen(command, stdout=subprocess.PIPE) as worker:
        try:
            assert worker.stdout.readline().strip() == b"following"
            with pytest.raises(subprocess.TimeoutExpired):
                worker.wait(0.6)
            parent.kill()
            assert worker.wait(10) == 1
        finally:
            parent.kill()
            worker.kill()


@pytest.fixture
def held(monkeypatch):
    """The files in this set can be read, but not deleted or replaced."""
    files, rmtree, replace = set(), shutil.rmtree, Path.replace

    def remove(folder, **options):
        if not any(file.parent == folder for file in files):
            return rmtree(folder, **options)
        for path in set(folder.iterdir()) - files:
            path.unlink()
        return None

    def move(path, target):
        if target in files:
            raise PermissionError(13, "The file is in use", str(target))
        return replace(path, target)

    monkeypatch.setattr(shutil, "rmtree", remove)
    monkeypatch.setattr(Path, "replace", move)
    return files


def test_a_table_that_is_open_in_a_spreadsheet_does_not_fail_a_run(ppds, held):
    def again():
        (table.parent / "samples.png").unlink()  # So that the run is committed anew.
        result = ppds(RUN)
        assert result.exit_code == 0, result.stderr
        assert all(Path(path).is_file() for path in result.record["files"].values())
        return Path(result.record["files"]["table_csv"])

    table = Path(ppds(RUN).record["files"]["table_csv"])
    content = table.read_bytes()
    held.add(table)
    assert again() == table
    table.write_text("earlier figures")
    beside = again()
    assert (beside.name, beside.read_bytes()) == ("table-2.csv", content)
    held.clear()
    assert Path(ppds(RUN).record["files"]["table_csv"]).read_bytes() == content
    assert (table.read_bytes(), beside.exists()) == (content, False)


def test_an_old_file_that_is_read_by_its_name_never_gets_a_new_record(store, held):
    def produce(text):
        def make(out):
            (out / "values.npz").write_text(text)
            return {"seconds": 1.0}

        with folder.job(SCORES, "key", "a job", print) as work:
            folder.commit(SCORES, "key", work, make)

    folder = Store(store)
    folder.create()
    produce("old")
    held.add(store / "scores" / "key" / "values.npz")
    with pytest.raises(JobError, match=r"values\.npz"):
        produce("new")
    assert folder.read(SCORES, "key") is None


X = np.random.default_rng(0).random((40, 3), np.float32)
Y = (X[:, 0] > 0.5).astype(np.int64)
BOOSTERS = pytest.mark.parametrize(
    "chances",
    [
        lambda: xgboost.stock(X, Y, X, 0, 1)[1],
        lambda: models.xgboost(X, Y, X, [False] * 3, True, 0),
    ],
    ids=["images", "tables"],
)


@pytest.fixture
def macos(monkeypatch):
    return lambda: monkeypatch.setattr(xgboost, "sys", SimpleNamespace(platform="darwin"))


@BOOSTERS
def test_on_macos_xgboost_answers_alike_from_another_process(chances, macos, monkeypatch):
    expected = chances()
    macos()
    monkeypatch.setitem(sys.modules, "xgboost", None)
    np.testing.assert_array_equal(chances(), expected)


def test_on_macos_that_process_has_no_pytorch(macos):
    pytest.importorskip("torch")
    macos()
    assert not xgboost.with_xgboost(lambda: "torch" in sys.modules)


@BOOSTERS
def test_on_macos_a_missing_libomp_gives_one_line(chances, macos, monkeypatch, tmp_path):
    (tmp_path / "xgboost.py").write_text("raise ValueError('Likely causes:\\n- libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    macos()
    with pytest.raises(ImportError, match=r"^XGBoost needs .* `brew install libomp`\.$"):
        chances()
