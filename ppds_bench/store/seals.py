"""Checksums, by which a damaged or edited file is never taken for a result."""

import hashlib
import re
from pathlib import Path

from ppds_bench.core import Json

_SEAL = re.compile(rb'"seal":\s*"(\w*)"\s*}\s*$')
_QUICK_BYTES = 2**22
"""A larger file is hashed only when it is used, so that a repeated run stays quick."""


def sealed(text: str) -> str:
    """A JSON object's text, with a hash of it as its last field."""
    body = text.rstrip().removesuffix("}").rstrip() + ",\n  "
    return f'{body}"seal": "{_hash(body.encode())}"\n}}\n'


def is_intact(content: bytes) -> bool:
    """A record of format 1 has no seal."""
    seal = _SEAL.search(content, max(len(content) - 64, 0))
    return not seal or seal[1].decode() == _hash(content[: seal.start()].replace(b"\r", b""))


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def of_file(path: Path) -> Json:
    size = path.stat().st_size
    return {"bytes": size, "sha256": _hash(path.read_bytes()) if size <= _QUICK_BYTES else None}
