"""An export's `export.json`, as its recipient's commands read it."""

import json
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import Field

from ppds_bench.core import UsageError
from ppds_bench.core.settings import Count, NonNegative, Positive
from ppds_bench.export.handout import FORMAT, MANIFEST, checksum


class _Privacy(pydantic.BaseModel):
    epsilon: NonNegative | None = None
    delta: Positive | None = None


class Method(pydantic.BaseModel):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    version: int
    settings: dict[str, Any]


class Manifest(pydantic.BaseModel):
    method: Method
    shape: tuple[Count, Count, Count]
    classes: Annotated[tuple[str, ...], Field(min_length=1)]
    size: Count
    warp_strength: NonNegative
    privacy: _Privacy
    labels: tuple[int, ...]
    balanced: bool
    checksums: dict[str, str]


def read(export: Path) -> Manifest:
    path = export / MANIFEST
    if not path.is_file():
        raise UsageError(f"{export} has no {MANIFEST}. Name a folder that `ppds export` wrote.")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UsageError(f"{export} is an export from a newer ppds. Upgrade ppds.")
        if fields["format"] == 1:
            fields |= {"labels": range(len(fields["classes"])), "balanced": False, "checksums": {}}
        if len(fields["labels"]) != len(fields["classes"]):
            raise ValueError
        return Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is damaged. Copy or export it again.") from None


def verified(export: Path, manifest: Manifest, name: str) -> Path:
    path = export / name
    if not path.exists() or manifest.checksums.get(name, checksum(path)) != checksum(path):
        raise UsageError(f"{path} is missing or damaged. Copy or export it again.")
    return path
