"""A public dataset's file, whose content is known by checksum."""

import gzip
import hashlib
import http.client
import io
import tempfile
import urllib.request
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from ppds_bench.core import UsageError
from ppds_bench.data import sheets

_TIMEOUT_SECONDS, _MOST_BYTES = 30, 2**26


@dataclass(frozen=True)
class Source:
    dataset: str
    name: str
    url: str
    """Of the file, or of a zip or gzip that holds it."""
    sha256: str
    instead: str = " dataset=clinic needs no download."


def path_of(source: Source, data_dir: Path | None) -> Path:
    """In `data_dir`, to which nothing is written; or else in the user's cache."""
    path = _found(source, data_dir) if data_dir else _downloaded(source)
    if hashlib.sha256(sheets.unpacked(path)).hexdigest() != source.sha256:
        raise UsageError(
            f"{path} fails its checksum: it is truncated, changed or not {source.dataset}'s. "
            "Replace it with a fresh copy."
        )
    return path


def _found(source: Source, root: Path) -> Path:
    home = root / source.dataset
    for folder in (root / "tables" / source.dataset, home, home / "raw", root):
        for path in sorted(folder.glob("*")):
            if path.is_file() and path.name.lower().removesuffix(".gz") == source.name:
                return path
    raise UsageError(
        f"{source.name} (or {source.name}.gz) is missing from {root / source.dataset}. "
        "Put it there, or leave out --data-dir and PPDS_DATA_DIR to download the dataset."
    )


def _downloaded(source: Source) -> Path:
    """A download appears whole and checked, or not at all."""
    path = platformdirs.user_cache_path("ppds") / source.dataset / source.name
    if path.exists():
        return path
    try:
        with urllib.request.urlopen(source.url, timeout=_TIMEOUT_SECONDS) as response:
            content = response.read(_MOST_BYTES)
        if source.url.endswith(".zip"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            members = {Path(name).name: name for name in archive.namelist()}
            content = archive.open(members[source.name]).read(_MOST_BYTES)
        elif source.url.endswith(".gz"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MOST_BYTES)
        if hashlib.sha256(content).hexdigest() != source.sha256:
            raise OSError("it fails its checksum")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".download") as scratch:
            (draft := Path(scratch, source.name)).write_bytes(content)
            draft.replace(path)
    except (
        OSError,
        http.client.HTTPException,
        zipfile.BadZipFile,
        KeyError,
        EOFError,
        zlib.error,
    ) as error:
        raise UsageError(
            f"Could not download {source.name} ({error}). Check the network, or point --data-dir "
            f"at a folder that has it.{source.instead}"
        ) from None
    return path
