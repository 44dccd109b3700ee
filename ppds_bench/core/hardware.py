"""The processor, as records name it, and the one choice of code that depends on it."""

import platform

from llvmlite import binding


def processor() -> str:
    """Its architecture and LLVM's name for its model, such as `x86_64 znver3`."""
    return f"{platform.machine()} {binding.get_host_cpu_name()}"


def vector_lanes() -> int:
    """How many float32 values the CNN's compiled kernels take at once."""
    return 16 if binding.get_host_cpu_features().get("avx512f") else 8
