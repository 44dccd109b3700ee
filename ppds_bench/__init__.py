"""A benchmark for differentially private data synthesis.

The names in `__all__` are public: see docs/python.md. Each is imported on first use, so that
importing the package does not import PyTorch.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = [
    "Fit",
    "Method",
    "Plan",
    "PpdsError",
    "PrivateData",
    "Release",
    "Schema",
    "UsageError",
    "evaluate",
    "run",
]

if TYPE_CHECKING:
    from ppds_bench.api import evaluate, run
    from ppds_bench.core import PpdsError, Schema, UsageError
    from ppds_bench.methods.base import Fit, Method
    from ppds_bench.privacy.handle import PrivateData
    from ppds_bench.privacy.plan import Plan, Release
else:
    _HOMES = {
        "api": ("evaluate", "run"),
        "core": ("PpdsError", "Schema", "UsageError"),
        "methods.base": ("Fit", "Method"),
        "privacy.handle": ("PrivateData",),
        "privacy.plan": ("Plan", "Release"),
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
