"""The versions that a record lists: of ppds, Python, and the libraries that its work used."""

import importlib.metadata
import platform

_DISTRIBUTIONS = {"xgboost": ("xgboost-cpu", "xgboost")}
"""Either may have installed the library, depending on the platform."""


def versions(*used: str) -> dict[str, str]:
    listed = {name: _version(name) for name in ("ppds", "numpy", *used)}
    return {"python": platform.python_version(), **listed}


def _version(name: str) -> str:
    names = _DISTRIBUTIONS.get(name, (name,))
    found = (d.version for n in names for d in importlib.metadata.distributions(name=n))
    return next(found, "unknown")
