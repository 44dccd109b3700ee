"""Real processes, stopped by real signals, and sharing one store."""

import json
import signal
import subprocess
import sys

import pytest
from support import wait_for

RUN = (
    "run method=gs_wgan dataset=digits profile=smoke method.iterations=300 samples=40000 "
    "classifiers=[random_forest,lda,gaussian_nb] augment=warp checkpoint_seconds=0.2 --json"
)


@pytest.fixture
def start():
    started = []

    def launch(store):
        command = [sys.executable, "-m", "ppds_bench", *RUN.split(), "--store", store]
        started.append(
            subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                # A test runner in the background passes on an ignored SIGINT.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            )
        )
        return started[-1]

    yield launch
    for process in started:
        process.kill()


def outcome(process):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    record = json.loads(output)
    return record["privacy"], record["accuracy"], record["files"]["samples"].split("/")[-2]


def test_a_run_stopped_in_every_stage_ends_like_two_that_share_a_store(start, ppds, tmp_path):
    shared, store = tmp_path / "shared", tmp_path / "stopped"
    first, second = map(outcome, [start(shared), start(shared)])
    assert first == second

    def states():
        jobs = ppds("status --json --store", store).record["unfinished"]
        return [(job["stage"], job["state"]) for job in jobs]

    process = start(store)
    wait_for(store, "work/fits-*/checkpoint.pt", process)
    process.send_signal(signal.SIGSTOP)
    assert states() == [("fits", "running")]
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGCONT)
    assert "same command to resume" in process.communicate(timeout=60)[1]
    assert (process.returncode, states()) == (130, [("fits", "interrupted")])

    process = start(store)
    wait_for(store, "work/samples-*/out", process)
    process.kill()
    assert "Resuming the fit from step" in process.communicate(timeout=60)[1]
    assert states() == [("samples", "interrupted")]

    process = start(store)
    wait_for(store, "scores/*/record.json", process)
    process.kill()
    process.communicate(timeout=60)  # Raises if a worker lives on, because it holds the pipes.
    kept = {path: path.stat().st_mtime_ns for path in store.glob("*/*/record.json")}

    assert outcome(start(store)) == first
    assert all(path.stat().st_mtime_ns == written for path, written in kept.items())
    assert states() == []
