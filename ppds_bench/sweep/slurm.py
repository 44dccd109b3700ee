"""Jobs on a Slurm cluster whose nodes see the store, the data and this Python environment."""

import contextlib
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError, UncompletedJobError

from ppds_bench.config.sweep import Slurm
from ppds_bench.core import UsageError
from ppds_bench.sweep import slurm_job, slurm_queue
from ppds_bench.sweep.slurm_queue import Entry
from ppds_bench.sweep.tasks import Failure, Task

FILE_DELAY_SECONDS = 60
"""How long a shared file system may take to show the result of a job that has ended."""
PATIENCE_SECONDS = 1800
"""How long Slurm may refuse every job, while none of the sweep's is in its queue."""
_KEPT = (
    "SLURM_CONF",
    "SLURM_CONF_SERVER",
    "SLURM_CLUSTERS",
    "SLURM_JWT",
    "SBATCH_ACCOUNT",
    "SBATCH_PARTITION",
    "SBATCH_QOS",
    "SBATCH_RESERVATION",
    "SBATCH_WCKEY",
)
"""These say which cluster to use, and as whom. Slurm's other variables describe some other job."""


def check() -> None:
    if not all(map(shutil.which, ("sbatch", "squeue", "srun"))):
        raise UsageError(
            "executor=slurm needs Slurm's sbatch, squeue and srun. Use executor=local."
        )


@contextlib.contextmanager
def _clean_environment(request: dict[str, object]) -> Iterator[None]:
    # To sbatch a variable outranks the script, so one that a setting replaces goes too.
    kept = {
        name: os.environ[name]
        for name in _KEPT
        if name in os.environ and not request.get(name.removeprefix("SBATCH_").lower())
    }
    with submitit.helpers.clean_env(["CUDA_VISIBLE_DEVICES"]):
        os.environ.update(kept)
        yield


@dataclass
class _Job:
    slurm: "submitit.Job[Failure | None]"
    alive_at: float
    entry: Entry | None = None


class SlurmExecutor:
    """Runs jobs through Slurm, keeping their ids in `folder` so that a restart can find them.

    Jobs do not inherit the Slurm variables of a job that submits them. Troubles are met as follows:

    - If `sbatch` refuses a job for now, as at a limit on queued jobs, the sweep says so and waits.
      It gives up after half an hour with none of its jobs queued.
    - If `sbatch` refuses the request itself, or a queued job can never start, that job fails with
      Slurm's reason. A refusal of the first job ends the command with exit code 2.
    - If a job waits for a reason that can pass, the sweep names the reason once, and waits.
    - A pre-empted job is requeued. So is a fit that runs out of time, if it has a new checkpoint.
      Any other job that runs out of time fails.
    - A job that runs out of memory is tried once more, with twice as much unless
      `executor.memory_gb` is set.
    - If a job ends and its result does not show, the file system is allowed a minute.
    - A GPU job that finds no CUDA device fails, and does not fall back on the CPU.
    """

    def __init__(self, settings: Slurm, folder: Path, note: Callable[[str], None]) -> None:
        self._settings = settings
        self._folder = folder
        self._note = note
        self._jobs: dict[str, _Job] = {}
        self._unsent: dict[str, tuple[Task, bool]] = {}
        self._out_of_memory = Counter[str]()
        self._said: set[str] = set()
        self._accepted_any = False
        self._accepted_at = time.monotonic()

    def has_room(self, *, gpu: bool) -> bool:
        return len(self._jobs) + len(self._unsent) < self._settings.max_jobs

    def submit(self, key: str, task: Task, *, gpu: bool) -> None:
        self._unsent[key] = task, gpu

    def wait(self) -> dict[str, Failure | None]:
        answers = self._send()
        time.sleep(self._settings.poll_seconds)
        if (queue := slurm_queue.read()) is not None:
            for job in self._jobs.values():
                job.entry = queue.get(job.slurm.job_id)
        for key, job in list(self._jobs.items()):
            entry, name = job.entry, f"Slurm job {job.slurm.job_id}"
            if queue is None or (entry and not entry.ended):
                job.alive_at = self._accepted_at = time.monotonic()
            if job.slurm.paths.result_pickle.exists():
                answers[key] = _result(job.slurm)
            elif entry and entry.never_starts:
                job.slurm.cancel(check=False)
                why = f"{name} can never start: {entry.reason}. Check the executor.* settings."
                answers[key] = Failure(why, f"{why}\n", blameless=True)
            elif time.monotonic() - job.alive_at > FILE_DELAY_SECONDS:
                answers[key] = self._without_result(key, job)
            elif entry and entry.held_up:
                self._say(f"Slurm is holding jobs back: {entry.reason}.")
        for key in answers:
            self._jobs.pop(key, None)
            self._id_file(key).unlink(missing_ok=True)
        return answers

    def close(self) -> None:
        for key, job in self._jobs.items():
            job.slurm.cancel(check=False)
            self._id_file(key).unlink(missing_ok=True)

    def _id_file(self, key: str) -> Path:
        return self._folder / f"{key}.job"

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._note(text)

    def _send(self) -> dict[str, Failure | None]:
        """Submit what waits, up to a refusal that may pass. Returns the jobs that are given up."""
        self._adopt()
        refused: dict[str, Failure | None] = {}
        for key in [key for key in self._unsent if not self._id_file(key).exists()]:
            try:
                task, gpu = self._unsent[key]
                job = self._sbatch(key, task, gpu)
            except FailedJobError as error:
                reason = " ".join(str(error).split())
                patient = time.monotonic() - self._accepted_at < PATIENCE_SECONDS
                if patient and not slurm_queue.is_permanent_refusal(reason):
                    self._say(f"Slurm takes no job for now, so the sweep waits: {reason}")
                    break
                why = f"Slurm refused a job: {reason} Check the executor.* settings."
                if not self._accepted_any:
                    raise UsageError(why) from None
                refused[key] = Failure(why, f"{why}\n", blameless=True)
            else:
                self._jobs[key] = _Job(job, time.monotonic())
                self._accepted_any = True
                self._accepted_at = time.monotonic()
                self._id_file(key).write_text(job.job_id, encoding="utf-8")
            del self._unsent[key]
        return refused

    def _adopt(self) -> None:
        """Take over the jobs that an earlier start of this sweep left in Slurm's queue."""
        earlier = [key for key in self._unsent if self._id_file(key).exists()]
        if not earlier:
            return
        if (queue := slurm_queue.read()) is None:
            self._say("squeue does not answer, so the sweep waits.")
            return
        for key in earlier:
            job_id = self._id_file(key).read_text(encoding="utf-8")
            if job_id in queue and not queue[job_id].ended:
                self._jobs[key] = _Job(submitit.SlurmJob(self._folder, job_id), time.monotonic())
                self._accepted_any = True
                self._say("Going on with the jobs that this sweep has in Slurm's queue.")
                del self._unsent[key]
            else:
                self._id_file(key).unlink()

    def _sbatch(self, key: str, task: Task, gpu: bool) -> "submitit.Job[Failure | None]":
        settings = self._settings
        request = slurm_job.request(
            settings, task, gpu=gpu, more_memory=2 ** self._out_of_memory[key]
        )
        executor = submitit.SlurmExecutor(self._folder, max_num_timeout=settings.requeues)
        executor.update_parameters(**request)
        work = slurm_job.SlurmTask(
            task if gpu else task.on("cpu"), request["time"], needs_cuda=bool(request["gres"])
        )
        with _clean_environment(request):
            return executor.submit(work)

    def _without_result(self, key: str, job: _Job) -> Failure:
        state = job.entry.state if job.entry else "gone"
        log = job.slurm.stdout() or ""
        out_of_memory = state == "OUT_OF_MEMORY" or "oom-kill" in log or "oom_kill" in log
        advice = ""
        if out_of_memory:
            self._out_of_memory[key] += 1
            advice += " Raise executor.memory_gb."
        if state == "TIMEOUT":
            advice += " Raise its limit in minutes."
        why = f"Slurm job {job.slurm.job_id} ended without a result ({state}).{advice}"
        return Failure(why, f"{why}\n{log}", blameless=True, retry=state != "TIMEOUT")


def _result(job: "submitit.Job[Failure | None]") -> Failure | None:
    try:
        return job.result()
    except UncompletedJobError as error:
        log = f"{error}\n{job.stdout() or ''}"
        return Failure(f"Slurm job {job.job_id} failed.", log, blameless=True)
