"""Jobs on a Slurm cluster whose nodes see the store, the data and this Python environment."""

import getpass
import shutil
import subprocess
import time
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError, UncompletedJobError

from ppds_bench.config.sweep import Slurm
from ppds_bench.core import UsageError
from ppds_bench.sweep.tasks import Failure, Task

_FILE_DELAY_SECONDS = 15
"""How long a shared file system may take to show the result of a job that has ended."""
_WARNING_SECONDS = 30


class _Requeued(submitit.helpers.Checkpointable):
    """Submitted again after a time-out or a pre-emption. The store holds the fit's checkpoint."""

    def __call__(self, task: Task) -> Failure | None:
        return task()


def check() -> None:
    if not all(map(shutil.which, ("sbatch", "squeue", "srun"))):
        raise UsageError(
            "executor=slurm needs Slurm's sbatch, squeue and srun. Use executor=local."
        )


class SlurmExecutor:
    def __init__(self, settings: Slurm, folder: Path) -> None:
        self.capacity, self._settings, self._folder = settings.max_jobs, settings, folder
        self._jobs: dict[str, submitit.Job[Failure | None]] = {}
        self._queued_at: dict[str, float] = {}

    def submit(self, key: str, task: Task, *, gpu: bool) -> None:
        settings = self._settings
        executor = submitit.SlurmExecutor(self._folder, max_num_timeout=settings.requeues)
        executor.update_parameters(
            job_name="ppds",
            partition=settings.gpu_partition if gpu else settings.cpu_partition,
            account=settings.account,
            gres=f"gpu:{settings.gpus}" if gpu and settings.gpus else None,
            cpus_per_task=1,
            mem=f"{round(settings.memory_gb * 1024)}M",
            time=settings.fit_minutes if type(task) is Task else settings.score_minutes,
            signal_delay_s=_WARNING_SECONDS,
            stderr_to_stdout=True,
            setup=["export OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1"],
            additional_parameters={"requeue": True},
        )
        try:
            self._jobs[key] = executor.submit(_Requeued(), task if gpu else task.without_gpu())
        except FailedJobError as error:
            reason = " ".join(str(error).split())
            raise UsageError(
                f"Slurm refused a job: {reason} Check the executor.* settings."
            ) from None
        self._queued_at[key] = time.monotonic()

    def wait(self) -> dict[str, Failure | None]:
        """submitit would ask sacct, which needs an accounting database; squeue does not."""
        time.sleep(self._settings.poll_seconds)
        command = ["squeue", "--noheader", "--all", "--format=%i", f"--user={getpass.getuser()}"]
        queue = subprocess.run(command, capture_output=True, text=True, check=False)
        queued, answers = set(queue.stdout.split()), {}
        for key, job in list(self._jobs.items()):
            if queue.returncode or job.job_id in queued:
                self._queued_at[key] = time.monotonic()
            late = time.monotonic() - self._queued_at[key] > _FILE_DELAY_SECONDS
            if job.paths.result_pickle.exists() or late:
                answers[key] = _answer(self._jobs.pop(key))
        return answers

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancel(check=False)


def _answer(job: "submitit.Job[Failure | None]") -> Failure | None:
    if not job.paths.result_pickle.exists():
        reason = f"Slurm job {job.job_id} ended without a result: cancelled, or out of memory."
        return Failure(reason, f"{reason}\n{job.stdout() or ''}", killed=True)
    try:
        return job.result()
    except UncompletedJobError as error:
        return Failure(f"Slurm job {job.job_id} failed.", f"{error}\n{job.stdout() or ''}")
