"""A task in a module of its own, so that a worker imports little to run it."""

import os

from ppds_bench.sweep.tasks import Failure


class Where:
    """A task that answers with its worker's process, GPU and device."""

    def __init__(self, device="auto"):
        self.device = device

    def on(self, device):
        return Where(device)

    def __call__(self):
        return Failure(f"{os.environ['CUDA_VISIBLE_DEVICES']} {self.device}", str(os.getpid()))
