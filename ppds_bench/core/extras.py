"""Imports a library that only an extra installs."""

import importlib
from typing import Any

from ppds_bench.core.errors import UsageError


def imported(module: str, extra: str, purpose: str) -> Any:
    """The module, or else an error that names the install command."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise UsageError(f"{purpose} needs {module}. Run pip install 'ppds[{extra}]'.") from None
