"""Sweeps in real processes: killed, sharing a store, and on Slurm."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import wait_for
from whereabouts import Where

from ppds_bench.sweep import local

SWEEP = (
    "sweep method=dp_merf dataset=digits profile=smoke method.frequencies=100,200 "
    "classifiers=[lda] metrics=[] protocol.shortlist=1 --json"
)
SLURM = "executor=slurm executor.gpus=0 executor.memory_gb=2 executor.poll_seconds=0.5"
ON_SLURM = pytest.mark.skipif("PPDS_TEST_SLURM" not in os.environ, reason="see make test-slurm")


@pytest.fixture
def start():
    started = []

    def launch(store, more, line=SWEEP):
        command = [sys.executable, "-m", "ppds_bench", *line.split(), *more.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*command, "--store", store], **pipes))
        return started[-1]

    yield launch
    for process in started:
        process.kill()


def tables(process):
    """Every figure of the sweep, apart from its times."""
    output, errors = process.communicate(timeout=900)
    assert process.returncode == 0, errors
    (cell,) = json.loads(output)["cells"]
    trials = [trial | {"fit_seconds": None} for trial in cell["trials"]]
    runs = [(run["id"], run["accuracy"], run["metrics"]) for run in cell["results"]]
    return trials, cell["winner"], runs


def test_a_killed_sweep_ends_like_two_that_share_a_store(start, tmp_path):
    shared, store = tmp_path / "shared", tmp_path / "killed"
    first, second = map(tables, [start(shared, "--jobs 1"), start(shared, "--jobs 1")])
    assert first == second

    process = start(store, "--jobs 1")
    wait_for(store, "scores/*/record.json", process)
    process.kill()
    process.communicate(timeout=60)  # Raises if a worker lives on, because it holds the pipes.
    kept = {path: path.stat().st_mtime_ns for path in store.glob("*/*/record.json")}

    process = start(store, "--jobs 1")
    while len(list(store.glob("*/*/record.json"))) == len(kept):
        assert process.poll() is None
        time.sleep(0.002)
    children = psutil.Process(process.pid).children()
    (worker,) = [child for child in children if "spawn_main" in " ".join(child.cmdline())]
    worker.kill()
    assert tables(process) == first
    assert all(path.stat().st_mtime_ns == written for path, written in kept.items())


def test_a_gpu_has_one_job_at_a_time_and_a_new_worker_after_a_failure():
    executor, answers = local.LocalExecutor(3, ["5", "3"]), {}
    for turn in "12":
        for key, gpu in (("a", True), ("b", True), ("c", False)):
            assert (executor.has_room(gpu=True), executor.has_room(gpu=False)) == (gpu, True)
            executor.submit(key + turn, Where(), gpu=gpu)
        while len(answers) < 3 * int(turn):
            answers |= executor.wait()
    executor.close()
    assert [answers[f"{key}2"].error for key in "abc"] == ["3 auto", "5 auto", " cpu"]
    assert [answers[f"{key}1"].log == answers[f"{key}2"].log for key in "abc"] == [
        False,
        False,
        True,
    ]


@ON_SLURM
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_slurm_jobs_outlive_an_ended_sweep_and_are_adopted(start, tmp_path, slow, ending):
    store = tmp_path / "store"
    process = start(store, f"{SLURM} checkpoint_seconds=1", slow)
    wait_for(store, "work/fits-*/checkpoint.pt", process)
    process.send_signal(ending)
    process.communicate(timeout=30)
    tables(start(store, f"{SLURM} checkpoint_seconds=1", slow))
    assert len({line.split()[0] for line in (tmp_path / "steps").read_text().splitlines()}) == 1
    assert len(list(store.glob("work/slurm/*_submission.sh"))) == 6  # fit, four scores, record


@ON_SLURM
def test_slurm_gives_the_local_tables_and_keeps_classifiers_off_the_gpu_nodes(start, tmp_path):
    line = SWEEP.replace("metrics=[]", "")
    partitions = "executor.gpu_partition=gpu executor.cpu_partition=cpu"
    on_slurm = tables(start(tmp_path / "slurm", f"{SLURM} {partitions}", line))
    assert on_slurm == tables(start(tmp_path / "local", "--jobs 2", line))
    scripts = [path.read_text() for path in tmp_path.glob("slurm/work/slurm/*_submission.sh")]
    on_gpu = sum("--partition=gpu" in script for script in scripts)
    assert (on_gpu, len(scripts)) == (4, 15)  # two settings and two repeats


@pytest.fixture
def slow(tmp_path, monkeypatch):
    (tmp_path / "config" / "method").mkdir(parents=True)
    (tmp_path / "config" / "method" / "slow.yaml").write_text(
        f"target: slow_method.Slow\nsettings: {{steps: 28, log: {tmp_path / 'steps'}}}\n"
    )
    (tmp_path / "slow_method.py").write_text(SLOW_METHOD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return "sweep method=slow dataset=digits profile=smoke classifiers=[] repeats=1 --json"


@ON_SLURM
@pytest.mark.parametrize("cause", ["pre-empted", "timed out"])
def test_slurm_requeues_a_stopped_fit_which_resumes(start, tmp_path, slow, cause):
    minutes = 1 if cause == "timed out" else 10
    store = tmp_path / "store"
    process = start(store, f"{SLURM} executor.fit_minutes={minutes} checkpoint_seconds=1", slow)
    wait_for(store, "work/fits-*/checkpoint.pt", process)
    if cause == "pre-empted":
        (script,) = store.glob("work/slurm/*_submission.sh")
        subprocess.run(["scontrol", "requeue", script.name.partition("_")[0]], check=True)
    tables(process)
    pids, steps = zip(*map(str.split, (tmp_path / "steps").read_text().splitlines()), strict=True)
    assert len(set(pids)) > 1
    assert (steps.count("0"), steps[-1]) == (1, "27")


@ON_SLURM
def test_a_partition_that_slurm_refuses_is_a_mistake(start, tmp_path):
    process = start(tmp_path / "store", f"{SLURM} executor.gpu_partition=none_such")
    assert "Slurm refused a job" in process.communicate(timeout=120)[1]
    assert process.returncode == 2


SLOW_METHOD = """
import dataclasses, os, time
from ppds_bench.kinds.images.methods.noise import Noise

@dataclasses.dataclass(frozen=True)
class Slow(Noise):
    steps: int
    log: str

    def fit(self, data, run):
        for step in run.steps(self.steps):
            with open(self.log, "a") as log:
                print(os.getpid(), step, file=log)
            time.sleep(1.2)
        return super().fit(data, run)
"""
