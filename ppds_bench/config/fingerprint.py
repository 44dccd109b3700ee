"""Hashes a plug-in's code into its version, so that edited code never reuses an old fit."""

import ast
import hashlib
import inspect
from pathlib import Path
from typing import Any

from ppds_bench.core import UsageError

_at_import: dict[object, bytes] = {}


def version(kind: Any, stated: int) -> int:
    """A hash of the source files of a class or function, and of its `stated` version.

    `stated` marks a change elsewhere, such as in a file of weights.

    The hash covers the `.py` files of the plug-in's package. If that is not installed, it also
    covers the modules beside it that it imports. An upgrade of ppds leaves it alone.
    """
    content = hashlib.sha256(kind.__name__.encode())
    for path in _sources(kind):
        content.update(hashlib.sha256(path.read_bytes()).digest())
    if _at_import.setdefault(kind, content.digest()) != content.digest():
        raise UsageError("Its code changed after it was imported. Restart Python.")
    content.update(str(stated).encode())
    return int(content.hexdigest()[:12], 16)  # Few enough bits to survive as a JSON number.


def _sources(kind: Any) -> list[Path]:
    """The files of its package and, unless that is installed, of the local modules it imports."""
    file = Path(inspect.getfile(kind))
    package, *inner = kind.__module__.split(".")
    depth = len(inner) + 1 if file.stem == "__init__" else len(inner)
    root = file.parents[depth]
    installed = any(root.glob("*.dist-info"))
    names, found = [package], []
    for name in names:  # It grows on the way.
        files = [*root.glob(f"{name}.py"), *sorted(root.glob(f"{name}/**/[!.]*.py"))]
        files = [path for path in files if ".ipynb_checkpoints" not in path.parts]
        found += files
        if not installed:
            names += sorted({n for path in files for n in _imports(path)} - {*names, "ppds_bench"})
    return found


def _imports(path: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except SyntaxError:  # A draft that nothing imports, or the class would not have loaded.
        return set()
    names = [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    names += [n.module for n in nodes if isinstance(n, ast.ImportFrom) and n.module and not n.level]
    return {name.partition(".")[0] for name in names}
