"""Downloads into the user's cache. Each appears there whole and checked, or not at all."""

import hashlib
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs

from ppds_bench.core import UsageError, registry
from ppds_bench.data import sheets

Packing = Literal["zip", "tar", "gzip"]
_PACKINGS: dict[str, Packing] = {".zip": "zip", ".gz": "gzip"}
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Remote:
    """One place to download from. It needs a `checksum`, or else `is_right`."""

    url: str
    kept: str
    """The file's or folder's path in the cache."""
    checksum: str | None = None
    """Of the bytes at `url`, such as md5:HEX."""
    is_right: Callable[[Path], bool] | None = None
    """Checks the content, where the hash of those bytes is not known."""
    unpack: Packing | None = None
    """Of an archive, only the member that has the name of `kept` is kept."""


def cache() -> Path:
    return platformdirs.user_cache_path("ppds")


def fetch(what: str, remotes: Sequence[Remote], remedy: str) -> Path:
    """The first of `remotes` that the cache has, or else the first that can be downloaded."""
    for remote in remotes:
        if (path := cache() / remote.kept).exists():
            return path
    failures = []
    for remote in remotes:
        try:
            return _download(remote)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            failures.append(f"{remote.url} ({_reason(error)})")
    raise UsageError(f"Could not download {what} from {', nor from '.join(failures)}. {remedy}")


def _download(remote: Remote) -> Path:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    target = cache() / remote.kept
    cache().mkdir(parents=True, exist_ok=True)
    unpackers = {
        "zip": pooch.Unzip(),
        "tar": pooch.Untar(),
        "gzip": pooch.Decompress("gzip", target.name),
    }
    with tempfile.TemporaryDirectory(dir=cache(), prefix=".download") as scratch:
        pooch.retrieve(
            remote.url,
            remote.checksum,
            fname="packed" if remote.unpack else target.name,
            path=scratch,
            processor=unpackers[remote.unpack] if remote.unpack else None,
            downloader=pooch.HTTPDownloader(
                progressbar=sys.stderr.isatty(), chunk_size=2**16, timeout=_TIMEOUT_SECONDS
            ),
        )
        draft = next(Path(scratch).rglob(target.name), None)
        if not draft or (remote.is_right and not remote.is_right(draft)):
            raise ValueError("wrong content")  # As pooch does for a wrong hash.
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():  # Another process may have been quicker.
            draft.replace(target)
    return target


def _reason(error: Exception) -> str:
    """In a few words, since the libraries' own messages fill several lines."""
    import requests

    match error:
        case requests.HTTPError(response=response) if response is not None:
            return f"HTTP {response.status_code}"
        case requests.exceptions.ChunkedEncodingError():
            return "the transfer broke off"
        case requests.exceptions.SSLError():
            return "no secure connection"
        case requests.RequestException():
            return "no answer"
        case OSError(strerror=str(problem)):
            return f"cannot write to {cache()}: {problem}"
    return "it fails its checksum"


@dataclass(frozen=True)
class DatasetFile:
    """A dataset's file, whose content is known by checksum."""

    dataset: str
    name: str
    url: str
    """Of the file, or of a zip or gzip that holds it."""
    sha256: str
    instead: str = " dataset=clinic needs no download."

    def is_right(self, path: Path) -> bool:
        return hashlib.sha256(sheets.unpacked(path)).hexdigest() == self.sha256


def path_of(source: DatasetFile, data_dir: Path | None) -> Path:
    """In `data_dir`, to which nothing is written; or else in the user's cache."""
    path = found(source.dataset, (source.name,), data_dir) if data_dir else _downloaded(source)
    if not source.is_right(path):
        raise UsageError(
            f"{path} fails its checksum: it is truncated, changed or not {source.dataset}'s. "
            "Replace it with a fresh copy."
        )
    return path


def found(dataset: str, names: Sequence[str], root: Path) -> Path:
    """A dataset's file under any of its names, gzipped or not."""
    home = root / dataset
    of_kinds = (root / kind / dataset for kind in registry.built_in("kind"))
    for folder in (*of_kinds, home, home / "raw", root):
        for path in sorted(folder.glob("*")):
            if path.is_file() and path.name.lower().removesuffix(".gz") in names:
                return path
    raise UsageError(
        f"{names[0]} (or {names[0]}.gz) is missing from {home}. "
        "Put it there, or leave out --data-dir and PPDS_DATA_DIR to download the dataset."
    )


def _downloaded(source: DatasetFile) -> Path:
    remote = Remote(
        source.url,
        f"{source.dataset}/{source.name}",
        is_right=source.is_right,
        unpack=_PACKINGS.get(Path(source.url).suffix),
    )
    remedy = f"Check the network, or point --data-dir at a folder that has it.{source.instead}"
    return fetch(source.name, [remote], remedy)
