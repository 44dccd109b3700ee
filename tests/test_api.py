import math
import subprocess
import sys

import numpy as np
import pytest
import torch

import ppds_bench
from ppds_bench.data import datasets

QUICK = {"profile": "smoke", "classifiers": ["lda"], "metrics": [], "jobs": 1}


def test_run_returns_what_the_command_prints(ppds):
    record = ppds_bench.run(
        {"method.components": np.int64(2), "samples": None, "evaluation.round_pixels": True},
        method="DP-GMM",
        dataset="digits",
        eps=math.inf,
        **QUICK,
    )
    line = "method=dp_gmm method.components=2 dataset=digits eps=inf profile=smoke samples=null"
    more = "evaluation.round_pixels=true classifiers=[lda] metrics=[] --json"
    assert record == ppds(f"run {line} {more}").record


def test_run_takes_paths_to_own_images(tmp_path):
    for part in ("train", "test"):
        records = datasets.load("digits", None, part)[:200]
        np.savez(tmp_path / f"{part}=.npz", x=records.x, y=records.y % 2)
    paths = {"train": tmp_path / "train=.npz", "test": str(tmp_path / "test=.npz")}
    record = ppds_bench.run(
        {"data.unit": "record"}, method="dp_gmm", eps=10, store=tmp_path / "mine", **paths, **QUICK
    )
    assert record["privacy"]["noise"] == "entropy"
    assert record["settings"]["dataset"]["size"] == pytest.approx(200, abs=60)  # It is noised.
    assert record["files"]["samples"].startswith(str(tmp_path / "mine"))


def test_a_mistake_raises_the_public_error():
    with pytest.raises(ppds_bench.UsageError, match="did you mean 'eps'"):
        ppds_bench.run(method="dp_gmm", epz=1)
    with pytest.raises(ppds_bench.UsageError, match="set twice"):
        ppds_bench.run({"eps": 2}, method="dp_gmm", eps=1)
    with pytest.raises(ppds_bench.UsageError, match="as a pair"):
        ppds_bench.evaluate(np.zeros((2, 8, 8)), eps=1)


def test_the_public_names_exist_and_the_import_needs_no_torch():
    assert ppds_bench.Weights == dict[str, torch.Tensor]
    named = [name for name in dir(ppds_bench) if name != "Weights"]
    assert [getattr(ppds_bench, name).__name__ for name in named] == named
    assert {"Term", "load", "scorer", "metric", "dataset"} <= set(named)
    code = "import sys; from ppds_bench import run, scorer, metric; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
