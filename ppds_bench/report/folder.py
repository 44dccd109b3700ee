"""Write the folder of a report or an experiment, without touching any file of the user's."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ppds_bench.core import UsageError
from ppds_bench.store.files import replace_file, to_json
from ppds_bench.store.folder import Store

FORMAT = 1
MANIFEST = ".ppds-report.json"
"""Lists the files that a report wrote, with their hashes: the only ones that the next may touch."""
_OUR_NAME = re.compile(
    r"index\.html|report\.(md|tex)|references\.bib"
    r"|tables/[\w.-]+\.(csv|md|tex)|figures/[\w.-]+\.(pdf|png)"
    r"|sections/[\w.-]+\.html|pictures/[\w.-]+\.(png|wav)"
)


def check(out: Path, *stores: Store) -> None:
    """Refuse an output folder that lies in a store or in an export."""
    inside = [out / name for name in (".", "tables", "figures", "sections", "pictures")]
    for place in stores:
        if any(p.resolve().is_relative_to(place.root.resolve()) for p in inside):
            raise UsageError(
                f"{out} would write into the store {place.root}. Choose another --out."
            )
    for parent in (out.resolve(), *out.resolve().parents):
        if (parent / "export.json").exists():
            raise UsageError(
                f"{parent} is an export, and a report holds scores on real data. "
                "Choose another --out."
            )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _manifest(out: Path, path: Path) -> dict[str, list[str]]:
    """Return the hashes of the files that ppds wrote earlier, by their names."""
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != FORMAT:
            raise UsageError(f"{out} was written by a newer ppds. Upgrade, or use another --out.")
        return {name: list(h) for name, h in record["files"].items() if _OUR_NAME.fullmatch(name)}
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UsageError(f"{path} is damaged. Use another --out, or empty this one.") from None


def _refuse_clashes(out: Path, clashes: Sequence[str]) -> None:
    if clashes:
        more = f" (and {len(clashes) - 1} more)" if len(clashes) > 1 else ""
        raise UsageError(
            f"{out / clashes[0]}{more} is not as ppds wrote it, and would be overwritten. "
            "Move or delete it, or choose another --out."
        )


def require_free(out: Path, names: Sequence[str], manifest: str) -> None:
    """Refuse now what `write` would refuse after hours of training."""
    nearest = next(place for place in (out, *out.parents) if place.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"Cannot write to {nearest}. Choose another --out.")
    ours = _manifest(out, out / manifest)
    found = _digests_on_disk(out, names)
    _refuse_clashes(out, [name for name in found if found[name] not in ours.get(name, ())])


def _digests_on_disk(out: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: _digest((out / name).read_bytes()) for name in names if (out / name).exists()}


def write(out: Path, files: Mapping[str, bytes], manifest: str = MANIFEST) -> list[str]:
    """Replace the files that `manifest` lists, and no others. Returns warnings."""

    def put(name: str, content: bytes) -> None:
        try:
            replace_file(out / name, lambda path: path.write_bytes(content))
        except PermissionError:
            raise UsageError(
                f"Cannot write {out / name}. Close it if it is open, or choose another --out."
            ) from None

    def declare(hashes: Mapping[str, list[str]]) -> None:
        put(manifest, to_json({"format": FORMAT, "files": dict(sorted(hashes.items()))}).encode())

    try:
        old = _manifest(out, out / manifest)
        new = {name: [_digest(content)] for name, content in files.items()}
        known = {name: old.get(name, []) + new.get(name, []) for name in old | new}
        found = _digests_on_disk(out, known)
        foreign = [name for name, digest in found.items() if digest not in known[name]]
        _refuse_clashes(out, [name for name in foreign if name in files])
        for folder in {(out / name).parent for name in files}:
            folder.mkdir(parents=True, exist_ok=True)
        declare(known)  # After a kill, both the old files and the new ones are known to be ours.
    except OSError as error:
        raise UsageError(
            f"Cannot write to {error.filename or out}: {error.strerror}. Choose another --out."
        ) from None
    for name, content in files.items():
        if [found.get(name)] != new[name]:
            put(name, content)
    for name in found.keys() - files.keys() - set(foreign):
        (out / name).unlink()
    declare(new)
    return [f"{out / name} is out of date, and was kept because you edited it." for name in foreign]
