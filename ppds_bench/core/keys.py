"""Keys: hashes of named values, under which work is stored."""

import functools
import hashlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ppds_bench.core.registry import CONFIGS


def jsonable(value: Any) -> Any:
    """Plain JSON values. JSON has no infinity, so that becomes the text "inf"."""
    if isinstance(value, dict):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return "inf" if value == math.inf else value


def key_of(inputs: Mapping[str, Any]) -> str:
    """A hash in which 10 equals 10.0, and the order of names does not matter."""
    numbers_alike = json.loads(json.dumps(jsonable(inputs)), parse_int=float)
    return hashlib.sha256(json.dumps(numbers_alike, sort_keys=True).encode()).hexdigest()[:16]


@functools.cache
def code_digest() -> str:
    """A hash of ppds's code and configs, which tells its versions apart. No key holds it."""
    files = [*Path(__file__).parents[1].rglob("[!.]*.py"), *CONFIGS.rglob("[!.]*.yaml")]
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]
