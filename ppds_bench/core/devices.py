"""Where PyTorch runs, and its public random stream."""

import contextlib
import ctypes
import functools
import logging
import os
import platform
import re
from collections.abc import Iterator

import numpy as np
import torch

from ppds_bench.core import UsageError
from ppds_bench.core.seeds import GENERATOR_SEEDS, public_seed

_TWISTER_START, _TWISTER_WORDS = 24, 624
"""Where PyTorch keeps the Mersenne Twister in its state, in bytes; and its 64-bit places."""
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def reuse_freed_memory() -> None:
    """Have glibc keep a step's tensors for the next step, up to 256 MB.

    It would hand them back to the system, and fault every page in again: a quarter of some fits.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**28)


def resolve(setting: str) -> torch.device:
    if setting == "cpu":
        return torch.device("cpu")
    if setting == "cuda" and not torch.cuda.is_available():
        raise UsageError("device=cuda, but PyTorch finds no CUDA device. Use device=cpu or auto.")
    if not torch.cuda.is_available():
        return torch.device("cpu")
    if problem := _missing_kernels():
        if setting == "cuda":
            raise UsageError(f"device=cuda, but {problem}, or use device=cpu.")
        _warn_once(f"Warning. The CPU is used, because {problem}.")
        return torch.device("cpu")
    # cuBLAS repeats its results only with a fixed workspace, and reads this when it starts.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    return torch.device("cuda")


def _missing_kernels() -> str:
    """Why this PyTorch cannot run on the GPU that it finds. Empty if it can.

    A binary, `sm_80`, runs on later minor versions only. PTX, `compute_80`, runs on all later ones.
    """
    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    if not built:  # ROCm's architectures have other names.
        return ""
    gpu = torch.cuda.get_device_capability()
    for form, major, minor in built:
        if (int(major), int(minor)) <= gpu and (form == "compute" or int(major) == gpu[0]):
            return ""
    return (
        f"this PyTorch has no kernels for the {torch.cuda.get_device_name()} (compute capability "
        f"{gpu[0]}.{gpu[1]}). Install a build that has them, from pytorch.org"
    )


@functools.cache
def _warn_once(text: str) -> None:
    logging.getLogger(__name__).warning(text)


def is_gpu(device: torch.device) -> bool:
    """Whether to take the code paths that suit a GPU. Each of them also runs on a CPU."""
    return device.type == "cuda"


def code_path(device: torch.device) -> str:
    """The kernels that PyTorch uses on this device, as records name them."""
    if device.type == "cuda":
        return f"PyTorch on {torch.cuda.get_device_name(device)}"
    return f"PyTorch on the CPU, {torch.backends.cpu.get_cpu_capability()}"


@contextlib.contextmanager
def deterministic(device: torch.device) -> Iterator[None]:
    """On CUDA, kernels that give the same result every time. PyTorch warns where it has none."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    cudnn = torch.backends.cudnn
    benchmark, cudnn.benchmark = cudnn.benchmark, False
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
        cudnn.benchmark = benchmark


def numpy_generator() -> np.random.Generator:
    """A NumPy generator that is seeded from PyTorch's global one, which is the public stream."""
    return np.random.default_rng(int(torch.randint(GENERATOR_SEEDS, ())))


@contextlib.contextmanager
def seeded(seed: int, stream: str, device: torch.device) -> Iterator[None]:
    """Seed PyTorch's global generators for one stage, and put them back afterwards."""
    forked = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(devices=forked), deterministic(device):
        torch.manual_seed(public_seed(seed, stream))
        yield


@contextlib.contextmanager
def secretly_seeded(key: int, device: torch.device) -> Iterator[None]:
    """The host's generator takes only 32 bits of a seed, so its whole state is filled instead."""
    words = np.random.SeedSequence(key).generate_state(_TWISTER_WORDS).astype(np.uint64)
    with seeded(0, "dropout", device):
        torch.manual_seed(key % 2**64)
        state = torch.get_rng_state()
        state[_TWISTER_START:][: words.nbytes] = torch.from_numpy(words.view(np.uint8))
        torch.set_rng_state(state)
        yield


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(min(count, before))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def random_state(device: torch.device) -> list[torch.Tensor]:
    """That of the public stream: the host's generator, and the device's if it has its own."""
    on_device = [torch.cuda.get_rng_state(device)] if device.type == "cuda" else []
    return [torch.get_rng_state(), *on_device]
