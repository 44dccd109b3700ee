"""Checksums, by which a damaged or edited file is never taken for a result."""

import hashlib
import json
import re
from pathlib import Path

from ppds_bench.core import Json
from ppds_bench.store.files import to_json

_CHECKSUM_FIELD = re.compile(rb'"seal":\s*"(\w*)"\s*}\s*$')
_QUICK_BYTES = 2**22
"""A larger file is hashed only when it is used, so that a repeated run stays quick."""


def sealed(text: str) -> str:
    """A JSON object's text, with its checksum added as the last field, `seal`."""
    body = text.rstrip().removesuffix("}").rstrip() + ",\n  "
    return f'{body}"seal": "{_hash(body.encode())}"\n}}\n'


def is_intact(content: bytes) -> bool:
    """Whether a record matches its checksum. One of format 1 has none, and passes."""
    found = _CHECKSUM_FIELD.search(content, max(len(content) - 64, 0))
    return not found or found[1].decode() == _hash(content[: found.start()].replace(b"\r", b""))


def of_fields(fields: Json) -> str:
    """The checksum of a JSON object without its field `seal`, whatever its spacing and order."""
    plain = json.loads(to_json({name: value for name, value in fields.items() if name != "seal"}))
    return _hash(json.dumps(plain, sort_keys=True).encode())


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def of_file(path: Path) -> Json:
    """A file's size and, unless it is large, its hash."""
    size = path.stat().st_size
    return {"bytes": size, "sha256": _hash(path.read_bytes()) if size <= _QUICK_BYTES else None}
