"""The Slurm executor's answer to each of a cluster's faults, against made-up commands."""

import json
import os
import pickle
import sys
from types import SimpleNamespace

import pytest
import torch

from ppds_bench.config import compose_run
from ppds_bench.config.sweep import compose_sweep
from ppds_bench.core import JobError, UsageError
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store.folder import Store
from ppds_bench.sweep import slurm, slurm_job
from ppds_bench.sweep.tasks import Failure, Measure, Task

SBATCH = """
import json, os, pathlib, sys
home = pathlib.Path(__file__).parent
if (home / "refusal").exists():
    sys.exit((home / "refusal").read_text())
number = len(list(home.glob("job-*"))) + 1
job = {"script": pathlib.Path(sys.argv[1]).read_text(), "environment": dict(os.environ)}
(home / f"job-{number}").write_text(json.dumps(job))
with (home / "queue").open("a") as queue:
    print(f"{number}|PENDING|Priority", file=queue)
print("Submitted batch job", number)
"""
FULL = (
    "sbatch: error: QOSMaxSubmitJobPerUserLimit\nsbatch: error: Batch job submission failed: Job "
    "violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
)


class Cluster:
    def __init__(self, home, store):
        self.home, self.store, self.notes, self.now = home, store, [], 0.0
        commands = {
            "sbatch": f"#!{sys.executable} -S\n{SBATCH}",
            "squeue": f"#!/bin/sh\ncat '{home}/queue'\n",
            "scancel": f"#!/bin/sh\necho $1 >> '{home}/cancelled'\n",
            "srun": "#!/bin/sh\n",
        }
        for name, text in (commands | {"queue": "", "cancelled": ""}).items():
            (home / name).write_text(text)
            (home / name).chmod(0o700)

    def executor(self, *settings):
        words = ["method=dp_merf", "executor=slurm", "grid=none", *settings]
        chosen = compose_sweep(words, compose_run).slurm
        return slurm.SlurmExecutor(chosen, self.store / "slurm", self.notes.append)

    def task(self, *settings, kind=Task):
        config = compose_run(settings or ["method=noise", "dataset=digits", "profile=smoke"])
        return kind(config, Store(self.store), Paths())

    def write(self, name, text):
        (self.home / name).write_text(text)

    def finish(self, number):
        (self.store / "slurm" / f"{number}_0_result.pkl").write_bytes(
            pickle.dumps(("success", None))
        )

    @property
    def jobs(self):
        return [json.loads(path.read_text()) for path in sorted(self.home.glob("job-*"))]

    @property
    def cancelled(self):
        return (self.home / "cancelled").read_text().split()

    def started(self, *settings):
        executor = self.executor(*settings)
        executor.submit("a", self.task(), gpu=True)
        assert executor.wait() == {}
        return executor


@pytest.fixture
def cluster(tmp_path, store, monkeypatch):
    made = Cluster(tmp_path, store)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    clock = SimpleNamespace(monotonic=lambda: made.now, sleep=lambda seconds: None)
    for module in (slurm, slurm_job):
        monkeypatch.setattr(module, "time", clock)
    return made


@pytest.mark.parametrize(
    "refusal", [FULL, "sbatch: error: Socket timed out on send/recv operation"]
)
def test_a_refusal_that_may_pass_is_waited_out(cluster, refusal):
    executor = cluster.started()
    cluster.write("refusal", refusal)
    executor.submit("b", cluster.task(), gpu=True)
    for _ in range(3):
        assert executor.wait() == {}
        cluster.now += 1000
    (note,) = cluster.notes
    assert refusal.split()[2] in note
    (cluster.home / "refusal").unlink()
    executor.wait()
    cluster.finish(1), cluster.finish(2)
    assert (executor.wait(), cluster.cancelled) == ({"a": None, "b": None}, [])


def test_a_lasting_refusal_fails_its_own_job_alone(cluster):
    executor = cluster.started()
    cluster.write("refusal", FULL.replace("MaxSubmitJobPerUser", "MaxWallDurationPerJob"))
    executor.submit("b", cluster.task(), gpu=False)
    ((key, failure),) = executor.wait().items()
    assert (key, failure.blameless, cluster.cancelled) == ("b", True, [])
    assert "QOSMaxWallDurationPerJobLimit" in failure.error


def test_a_cluster_that_never_takes_a_job_is_given_up(cluster):
    cluster.write("refusal", FULL)
    executor = cluster.started()
    cluster.now += 1801
    with pytest.raises(UsageError, match="Slurm refused a job"):
        executor.wait()


def test_the_script_has_the_users_settings_and_one_task(cluster):
    executor = cluster.started(
        *("executor.qos=long", "executor.gpu_constraint=a100|h100", "executor.gpu_type=a100"),
        *("executor.account=0042", "executor.setup=[module load cuda, export A=b]"),
    )
    executor.submit("b", cluster.task(kind=Measure), gpu=False)
    executor.wait()
    fit, score = (job["script"].splitlines() for job in cluster.jobs)
    shared = {"#SBATCH --qos=long", "#SBATCH --account=0042", "#SBATCH --ntasks-per-node=1"}
    shared |= {"module load cuda", "export A=b"}
    gpu_only = {"#SBATCH --gres=gpu:a100:1", "#SBATCH --constraint='a100|h100'"}
    assert shared | gpu_only <= set(fit)
    assert shared <= set(score)
    assert not gpu_only & set(score)
    with pytest.raises(UsageError, match=r"executor\.qos"):
        cluster.executor("executor.qos=long\nrm x")


def test_a_job_inherits_nothing_of_the_job_that_submits_it(cluster, monkeypatch):
    inherited = {"SLURM_NTASKS": "8", "SBATCH_GRES": "gpu:4", "CUDA_VISIBLE_DEVICES": "3"}
    kept = {"SLURM_CONF": "slurm.conf", "SBATCH_ACCOUNT": "lab"}
    for name, value in (inherited | kept | {"SBATCH_QOS": "short"}).items():
        monkeypatch.setenv(name, value)
    cluster.started("executor.qos=long")
    environment = cluster.jobs[0]["environment"]
    assert not environment.keys() & {*inherited, "SBATCH_QOS"}
    assert environment.items() >= kept.items()
    assert os.environ["SLURM_NTASKS"] == "8"


def test_a_job_that_can_never_start_says_why_and_one_that_is_held_up_waits(cluster):
    executor = cluster.started()
    cluster.write("queue", "1|PENDING|ReqNodeNotAvail, Reserved for maintenance\n")
    assert executor.wait() == {}
    assert "Reserved for maintenance" in cluster.notes[0]
    cluster.write("queue", "1|PENDING|PartitionTimeLimit\n")
    assert "can never start: PartitionTimeLimit" in executor.wait()["a"].error
    assert cluster.cancelled == ["1"]


@pytest.mark.parametrize("reason", ["InvalidAccount", "PartitionNodeLimit"])
def test_a_job_whose_reason_can_pass_is_left_in_the_queue(cluster, reason):
    executor = cluster.started()
    cluster.write("queue", f"1|PENDING|{reason}\n")
    assert executor.wait() == {}
    assert cluster.notes == [f"Slurm is holding jobs back: {reason}."]
    cluster.finish(1)
    assert (executor.wait(), cluster.cancelled) == ({"a": None}, [])


def test_a_job_has_no_wckey_but_the_users(cluster, monkeypatch):
    monkeypatch.setenv("SBATCH_WCKEY", "project")
    cluster.started()
    (job,) = cluster.jobs
    assert "--wckey" not in job["script"]
    assert job["environment"]["SBATCH_WCKEY"] == "project"


def test_a_result_may_take_a_minute_to_show(cluster):
    executor = cluster.started()
    cluster.write("queue", "1|COMPLETED|None\n")
    cluster.now += 59
    assert executor.wait() == {}
    cluster.finish(1)
    assert executor.wait() == {"a": None}


def test_no_job_is_lost_while_squeue_does_not_answer(cluster):
    executor = cluster.started()
    (cluster.home / "queue").unlink()
    cluster.now += 1000
    assert executor.wait() == {}


def test_memory_follows_the_job_and_doubles_after_it_runs_out(cluster):
    executor = cluster.started()
    cluster.write("queue", "1|OUT_OF_MEMORY|OutOfMemory\n")
    cluster.now += 61
    failure = executor.wait()["a"]
    assert (failure.retry, "OUT_OF_MEMORY" in failure.error) == (True, True)
    large = "method=gs_wgan", "profile=paper"
    executor.submit("a", cluster.task(), gpu=True)
    executor.submit("b", cluster.task(*large), gpu=True)
    executor.submit("c", cluster.task(*large, kind=Measure), gpu=False)
    executor.submit("d", cluster.task("method=dp_merf", "samples=1000000", kind=Measure), gpu=False)
    executor.wait()
    asked = [int(job["script"].split("--mem=")[1].partition("M")[0]) / 1024 for job in cluster.jobs]
    assert asked[:2] == [8, 16]
    assert asked[2] > 2 * 12.9
    assert asked[3] == 8
    assert asked[4] > 4 * 3.1  # The samples alone take 3.1 GB.


def test_a_later_sweep_adopts_the_jobs_that_still_run(cluster):
    first = cluster.started()
    first.submit("b", cluster.task(), gpu=True)
    first.wait()
    cluster.write("queue", "1|RUNNING|None\n2|CANCELLED|None\n")
    second = cluster.started()
    second.submit("b", cluster.task(), gpu=True)
    second.wait()
    cluster.finish(1), cluster.finish(3)
    assert (second.wait(), len(cluster.jobs)) == ({"a": None, "b": None}, 3)


@pytest.mark.parametrize(
    ("kind", "minutes", "saves", "requeued"),
    [
        (Task, 59, True, True),
        (Task, 59, False, False),
        (Measure, 59, False, False),
        (Measure, 5, False, True),
    ],
)
def test_only_a_preemption_or_a_new_checkpoint_earns_a_requeue(
    cluster, monkeypatch, kind, minutes, saves, requeued
):
    task, answers = cluster.task(kind=kind), []
    job = slurm_job.SlurmTask(task, 60, needs_cuda=False)
    path = task.store.work("fits", task.run().key) / "checkpoint.pt"
    path.parent.mkdir(parents=True)
    path.write_text("of the last attempt")

    def work(self, run):
        cluster.now += 60 * minutes
        if saves:
            os.utime(path, (1, 1))
        answers.append(job.checkpoint())
        raise JobError("stopped")

    monkeypatch.setattr(kind, "work", work)
    failure = job()
    assert bool(answers) == requeued
    assert ("Raise executor." in failure.error) == failure.blameless == (not requeued)


def test_a_gpu_job_that_finds_no_cuda_fails_before_it_fits(cluster, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    cluster.started()
    job = pickle.loads((cluster.store / "slurm" / "1_submitted.pkl").read_bytes()).function
    failure = job()
    assert isinstance(failure, Failure)
    assert "no CUDA device" in failure.error
    assert not (cluster.store / "fits").exists()
