"""One job on a cluster: what it asks Slurm for, and what it does on its node."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import submitit

from ppds_bench.config.sweep import Slurm
from ppds_bench.core import JobError, Json, registry
from ppds_bench.store.formats import CHECKPOINT, FITS
from ppds_bench.sweep.tasks import Failure, Task

_WARNING_SECONDS = 30
_LEAST_GB, _PROGRAM_GB, _COPIES = 8, 4, 8
"""The classifiers hold several copies of the images, some in double precision."""
_NO_CUDA = (
    "The job has a GPU, but PyTorch finds no CUDA device. Load the driver's modules with "
    "executor.setup, or set executor.gpus=0."
)


def memory_gb(task: Task) -> float:
    config = task.config
    images = 4e-9 * config.schema.features * max(config.samples, config.schema.size)
    entry = registry.built_in("method").get(config.method.name)
    stated = entry.fields.get("memory_gb", {}).get(config.profile, 0) if entry else 0
    return float(max(_LEAST_GB, _PROGRAM_GB + _COPIES * images, stated if task.is_fit else 0))


def minutes(settings: Slurm, task: Task) -> int:
    return settings.fit_minutes if task.is_fit else settings.score_minutes


def request(settings: Slurm, task: Task, *, gpu: bool, more_memory: int) -> Json:
    """Return the parameters that submitit needs for a task."""
    memory = more_memory * memory_gb(task) if settings.memory_gb is None else settings.memory_gb
    kind = ":".join(filter(None, ("gpu", settings.gpu_type, str(settings.gpus))))
    return {
        "job_name": "ppds",
        "partition": settings.gpu_partition if gpu else settings.cpu_partition,
        "constraint": settings.gpu_constraint if gpu else settings.cpu_constraint,
        "account": settings.account,
        "qos": settings.qos,
        "wckey": None,  # A cluster that enforces its keys refuses submitit's own.
        "gres": kind if gpu and settings.gpus else None,
        "ntasks_per_node": 1,
        "cpus_per_task": 1,
        "mem": f"{round(memory * 1024)}M",
        "time": minutes(settings, task),
        "signal_delay_s": _WARNING_SECONDS,
        "stderr_to_stdout": True,
        "setup": [
            *settings.setup,
            "export OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1",
        ],
        "additional_parameters": {"requeue": True},
    }


class SlurmTask:
    """A task as it runs on a cluster's node.

    It is requeued after a pre-emption, and after a time-out only if its fit got further.
    """

    def __init__(self, task: Task, limit_minutes: int, *, needs_cuda: bool) -> None:
        self.task = task
        self.limit_minutes = limit_minutes
        self.needs_cuda = needs_cuda
        self._started, self._stalled = 0.0, False
        self._files: list[Path] = []
        self._written: list[int] = []

    def __call__(self) -> Failure | None:
        self._started, task = time.monotonic(), self.task
        if self.needs_cuda:
            import torch

            if not torch.cuda.is_available():
                return Failure(_NO_CUDA, f"{_NO_CUDA}\n", blameless=True)
            task = task.on("cuda")
        if task.is_fit:
            key = task.run().key
            self._files = [task.store.work(FITS, key) / CHECKPOINT, task.store.folder(FITS, key)]
        self._written = self._times()
        failure = task()
        if failure and self._stalled:
            return replace(failure, error=self.out_of_time(), blameless=True)
        return failure

    def _times(self) -> list[int]:
        return [path.stat().st_mtime_ns if path.exists() else 0 for path in self._files]

    def out_of_time(self) -> str:
        key = "fit_minutes" if self.task.is_fit else "score_minutes"
        return f"It ran out of time, and has no new checkpoint to go on from. Raise executor.{key}."

    def checkpoint(self) -> Any:
        """Requeue the job, unless it has stalled. submitit calls this on Slurm's warning."""
        # The warning may come a minute early, and starting up takes time too.
        late = time.monotonic() - self._started > 0.9 * 60 * self.limit_minutes - 120
        if late and self._times() == self._written:
            self._stalled = True
            raise JobError(self.out_of_time())
        return submitit.helpers.DelayedSubmission(self)
