"""Writes a file or folder atomically, and never overwrites anything."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ppds_bench.core import UsageError

_DRAFT = ".ppds-"


@contextlib.contextmanager
def atomic_output(out: Path, *, folder: bool) -> Iterator[Path]:
    """Yields a draft, which becomes `out`. That must be new, or an empty folder.

    The hidden draft that a killed command left in that folder does not count, and is removed.
    """

    def require_free() -> None:
        free = folder and out.is_dir() and all(map(_is_draft, out.iterdir()))
        if not free and (out.exists() or out.is_symlink()):
            raise UsageError(f"{out} exists, and ppds overwrites nothing. Choose a new --out.")

    try:
        require_free()
        filling = out.is_dir()
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=_DRAFT, dir=out if filling else out.parent)
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from None
    with scratch:
        draft = Path(scratch.name) / "draft"
        if folder:
            draft.mkdir()
        yield draft
        require_free()
        if out.is_dir():
            for stale in set(out.iterdir()) - {draft.parent}:
                shutil.rmtree(stale)
            for entry in list(draft.iterdir()):
                entry.rename(out / entry.name)
        else:
            draft.rename(out)


def _is_draft(path: Path) -> bool:
    is_folder = path.name.startswith(_DRAFT) and path.is_dir() and not path.is_symlink()
    return is_folder and {entry.name for entry in path.iterdir()} <= {"draft"}
