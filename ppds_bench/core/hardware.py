"""The processor, as records name it, and the choices of code that depend on it."""

import platform

from llvmlite import binding


def processor() -> str:
    """Its architecture and LLVM's name for its model, such as `x86_64 znver3`."""
    return f"{platform.machine()} {binding.get_host_cpu_name()}"


def vector_lanes() -> int:
    """How many float32 values the CNN's compiled kernels take at once."""
    return 16 if binding.get_host_cpu_features().get("avx512f") else 8


def has_bfloat16() -> bool:
    """Whether it has instructions that multiply bfloat16 values, as AVX2 alone does not."""
    return bool(binding.get_host_cpu_features().get("avx512bf16"))
