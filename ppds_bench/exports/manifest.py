"""An export's `export.json`, as its recipient's commands read it."""

import json
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import Field

from ppds_bench.config import schema_columns
from ppds_bench.core import Json, Schema, UsageError
from ppds_bench.core.settings import Count, NonNegative, Positive
from ppds_bench.core.tables.columns import Table
from ppds_bench.exports.folder import FORMAT, MANIFEST, SHEET, checksum
from ppds_bench.store import checksums
from ppds_bench.store.run_table import epsilon_text


class _Privacy(pydantic.BaseModel):
    epsilon: NonNegative | None = None
    delta: Positive | None = None


class Method(pydantic.BaseModel):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
    version: int
    settings: dict[str, Any]


class Manifest(pydantic.BaseModel):
    method: Method
    shape: tuple[Count, ...]
    classes: tuple[str, ...]
    size: Count
    warp_strength: NonNegative
    privacy: _Privacy
    labels: tuple[int, ...]
    balanced: bool
    checksums: dict[str, str]
    table: Table | None = None

    @property
    def data(self) -> Schema:
        return Schema(self.shape, self.classes, self.size, self.table)

    @pydantic.model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.table:
            _require_table(self.table)
            whole = self.data == Schema.of_table(self.table, self.size)
        else:
            whole = len(self.shape) == 3 and bool(self.classes)
        if not whole:
            raise ValueError
        return self


def _require_table(table: Table) -> None:
    """Raise ValueError unless a schema file could declare this table."""
    for column in table.columns:
        fields = schema_columns.as_fields(column.declared())
        try:
            schema_columns.read(
                MANIFEST,
                column.name,
                json.loads(json.dumps(fields), parse_int=str, parse_float=str),
            )
        except (UsageError, OverflowError):
            raise ValueError from None
    if len(set(table.names)) < len(table.names) or table.target not in (None, *table.names):
        raise ValueError


def read(export: Path) -> Manifest:
    path = export / MANIFEST
    if not path.is_file():
        raise UsageError(f"{export} has no {MANIFEST}. Name a folder that `ppds export` wrote.")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UsageError(f"{export} is an export from a newer ppds. Upgrade ppds.")
        if not _is_unedited(export, fields):
            raise ValueError
        if fields["format"] == 1:
            fields |= {"labels": range(len(fields["classes"])), "balanced": False, "checksums": {}}
        if len(fields["labels"]) != len(fields["classes"]):
            raise ValueError
        return Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError, OverflowError):
        raise UsageError(f"{path} is damaged or edited. Copy or export it again.") from None


def _is_unedited(export: Path, fields: Json) -> bool:
    """Whether the manifest is as ppds wrote it.

    Before format 4 it had no checksum, so only the sheet can show that a claim was edited.
    """
    if fields["format"] > 3 or "seal" in fields:
        return bool(fields["seal"] == checksums.of_fields(fields))
    privacy, sheet = fields["privacy"], export / SHEET
    if privacy["epsilon"] is None or not sheet.is_file():
        return True
    claim = f"ε = {epsilon_text(privacy | {'guarantee': 'dp'})} and δ = {privacy['delta']:g}**"
    return claim in sheet.read_text("utf-8")


def verified(export: Path, manifest: Manifest, name: str) -> Path:
    """The path of an export's file, once its checksum has been checked."""
    path = export / name
    if not path.exists() or manifest.checksums.get(name, checksum(path)) != checksum(path):
        raise UsageError(f"{path} is missing or damaged. Copy or export it again.")
    return path
