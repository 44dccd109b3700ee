"""An export's `export.json`, as its recipient's commands read it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import Field

from ppds_bench.config import plugins
from ppds_bench.core import Json, Schema, UsageError, registry
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.core.settings import NonNegative, Positive
from ppds_bench.exports.folder import FORMAT, MANIFEST, SHEET, checksum
from ppds_bench.store import checksums, migrations
from ppds_bench.store.run_table import epsilon_text

_Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class _Privacy(pydantic.BaseModel):
    epsilon: NonNegative | None = None
    delta: Positive | None = None


class Method(pydantic.BaseModel):
    name: _Name
    version: int
    settings: dict[str, Any]


class Manifest(pydantic.BaseModel):
    """The fields that are read back, beside those of the schema."""

    kind: _Name
    method: Method
    warp_strength: NonNegative
    privacy: _Privacy
    labels: tuple[int, ...]
    balanced: bool
    checksums: dict[str, str]


@dataclass(frozen=True)
class Export:
    folder: Path
    manifest: Manifest
    kind: Kind
    schema: Schema

    def verified(self, name: str) -> Path:
        """The path of one of its files, once its checksum has been checked."""
        path = self.folder / name
        found = checksum(path, self.kind) if path.exists() else None
        if not found or self.manifest.checksums.get(name, found) != found:
            raise UsageError(f"{path} is missing or damaged. Copy or export it again.")
        return path


def read(folder: Path, config_dir: Path | None = None) -> Export:
    path = folder / MANIFEST
    if not path.is_file():
        raise UsageError(f"{folder} has no {MANIFEST}. Name a folder that `ppds export` wrote.")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UsageError(f"{folder} is an export from a newer ppds. Upgrade ppds.")
        if not _is_unedited(folder, fields):
            raise ValueError
        migrations.export(fields)
        manifest = Manifest.model_validate(fields)
        if manifest.kind not in registry.names("kind", config_dir):
            raise UsageError(
                f"The export needs the kind of data {manifest.kind} installed, or in a "
                "--config-dir of your own. For `ppds evaluate`, then name it with data.kind."
            )
        kind = plugins.kind(manifest.kind, config_dir)
        schema = pydantic.TypeAdapter(kind.schema_type).validate_python(fields)
        has_labels = len(manifest.labels) == schema.n_classes
        if schema.size < 1 or not (has_labels and kind.writer.is_valid_schema(schema)):
            raise ValueError
    except (ValueError, KeyError, TypeError, OverflowError):
        raise UsageError(f"{path} is damaged or edited. Copy or export it again.") from None
    return Export(folder, manifest, kind, schema)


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
