"""A benchmark for differentially private data synthesis.

The names in `__all__` are public: see docs/python.md. Each is imported on first use, so that
importing the package does not import PyTorch.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = [
    "ArrayMethod",
    "ArrayUnits",
    "CountingHandle",
    "Destination",
    "Evaluator",
    "Fit",
    "Kind",
    "Labelled",
    "MadeUpData",
    "Method",
    "Plan",
    "PpdsError",
    "PrivateData",
    "PrivateEvolution",
    "ReadOptions",
    "Reader",
    "Records",
    "Release",
    "Schema",
    "TableSchema",
    "Term",
    "UsageError",
    "Weights",
    "Writer",
    "analyse",
    "dataset",
    "evaluate",
    "export",
    "load",
    "load_table",
    "metric",
    "run",
    "sample",
    "scorer",
]

if TYPE_CHECKING:
    from ppds_bench.api import analyse, evaluate, export, load, load_table, run, sample
    from ppds_bench.core import PpdsError, Records, Schema, UsageError
    from ppds_bench.core.facts import ReadOptions
    from ppds_bench.core.interfaces.dataset import dataset
    from ppds_bench.core.interfaces.kind import Kind
    from ppds_bench.core.interfaces.method import ArrayMethod, Fit, Method
    from ppds_bench.core.records import Labelled
    from ppds_bench.data.made_up import MadeUpData
    from ppds_bench.data.reader import Reader
    from ppds_bench.data.user_data import ArrayUnits
    from ppds_bench.data.writer import Destination, Writer
    from ppds_bench.evaluation.evaluator import Evaluator
    from ppds_bench.evaluation.plugin_metric import metric
    from ppds_bench.evaluation.scorers.base import scorer
    from ppds_bench.kinds.images.methods.private_evolution import PrivateEvolution
    from ppds_bench.kinds.tables.schema import TableSchema
    from ppds_bench.privacy.clipping import Term
    from ppds_bench.privacy.counting_handle import CountingHandle
    from ppds_bench.privacy.critics import Weights
    from ppds_bench.privacy.handle import PrivateData
    from ppds_bench.privacy.plan import Plan, Release
else:
    _HOMES = {
        "api": ("analyse", "evaluate", "export", "load", "load_table", "run", "sample"),
        "core": ("PpdsError", "Records", "Schema", "UsageError"),
        "core.facts": ("ReadOptions",),
        "core.interfaces.dataset": ("dataset",),
        "core.interfaces.kind": ("Kind",),
        "core.interfaces.method": ("ArrayMethod", "Fit", "Method"),
        "core.records": ("Labelled",),
        "data.made_up": ("MadeUpData",),
        "data.reader": ("Reader",),
        "data.user_data": ("ArrayUnits",),
        "data.writer": ("Destination", "Writer"),
        "evaluation.evaluator": ("Evaluator",),
        "evaluation.plugin_metric": ("metric",),
        "evaluation.scorers.base": ("scorer",),
        "kinds.images.methods.private_evolution": ("PrivateEvolution",),
        "kinds.tables.schema": ("TableSchema",),
        "privacy.counting_handle": ("CountingHandle",),
        "privacy.clipping": ("Term",),
        "privacy.critics": ("Weights",),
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
