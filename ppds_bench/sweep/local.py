"""Jobs on this machine. Each worker is a pool of its own, so that a kill costs one job."""

import concurrent.futures as futures
import contextlib
import multiprocessing
import os
import signal

import threadpoolctl

from ppds_bench.pipeline.scoring.workers import follow_parent
from ppds_bench.sweep.tasks import Failure, Task

_KILLED = "Its process was killed, perhaps for lack of memory; fewer --jobs use less."


def visible_gpus() -> list[str]:
    """The values of CUDA_VISIBLE_DEVICES that each give a process one GPU."""
    import torch

    count = torch.cuda.device_count()
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(index) for index in range(count)]


def _start(parent: int, gpu: str | None) -> None:
    follow_parent(parent)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # The parent's stdout is for its result.
    if gpu is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    for library in ("OMP", "MKL", "OPENBLAS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    threadpoolctl.threadpool_limits(1)


class _Worker:
    def __init__(self, gpu: str | None) -> None:
        context = multiprocessing.get_context("spawn")
        self.pool = futures.ProcessPoolExecutor(1, context, _start, (os.getpid(), gpu))
        self._pid = self.pool.submit(os.getpid)

    def stop(self, *, busy: bool) -> None:
        if busy:
            with contextlib.suppress(futures.BrokenExecutor, OSError):  # It has just ended.
                os.kill(self._pid.result(), signal.SIGTERM)
        self.pool.shutdown()


class LocalExecutor:
    """Runs jobs in worker processes. The first have one GPU each, and take the GPU jobs."""

    def __init__(self, capacity: int, gpus: list[str]) -> None:
        self._capacity, self._gpus = capacity, gpus[:capacity]
        self._workers: dict[int, _Worker] = {}
        self._running: dict[futures.Future[Failure | None], tuple[int, str]] = {}

    def _free(self, gpu: bool) -> set[int]:
        slots = range(len(self._gpus) if gpu and self._gpus else self._capacity)
        return set(slots) - {slot for slot, _ in self._running.values()}

    def has_room(self, *, gpu: bool) -> bool:
        return bool(self._free(gpu))

    def submit(self, key: str, task: Task, *, gpu: bool) -> None:
        slot = max(self._free(gpu))
        if slot not in self._workers:
            visible = self._gpus[slot] if slot < len(self._gpus) else ""
            self._workers[slot] = _Worker(visible if self._gpus else None)
        try:
            job = task if gpu or not self._gpus else task.on("cpu")
            self._running[self._workers[slot].pool.submit(job)] = slot, key
        except futures.BrokenExecutor:  # It was killed while it had no job.
            self._workers.pop(slot).stop(busy=False)
            self.submit(key, task, gpu=gpu)

    def wait(self) -> dict[str, Failure | None]:
        answers = {}
        for future in futures.wait(self._running, 1.0, futures.FIRST_COMPLETED).done:
            slot, key = self._running.pop(future)
            try:
                answers[key] = future.result()
            except futures.BrokenExecutor:
                answers[key] = Failure(_KILLED, f"{_KILLED}\n", blameless=True, retry=True)
            # An error on a GPU can fail every later call in its process.
            if (failure := answers[key]) and (failure.retry or slot < len(self._gpus)):
                self._workers.pop(slot).stop(busy=False)
        return answers

    def close(self) -> None:
        busy = {slot for slot, _ in self._running.values()}
        for slot, worker in self._workers.items():
            worker.stop(busy=slot in busy)
