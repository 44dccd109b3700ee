"""Samples written to a place that the user names: whole or not at all, and over nothing."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ppds_bench.core import UsageError


@contextlib.contextmanager
def placed(out: Path, *, folder: bool) -> Iterator[Path]:
    """Yields a draft, which becomes `out`. That must be new, or an empty folder."""

    def require_free(draft: Path | None = None) -> None:
        free = folder and out.is_dir() and all(entry == draft for entry in out.iterdir())
        if not free and (out.exists() or out.is_symlink()):
            raise UsageError(f"{out} exists, and ppds overwrites nothing. Choose a new --out.")

    try:
        require_free()
        filling = out.is_dir()
        out.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".ppds-", dir=out if filling else out.parent)
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from None
    with scratch:
        draft = Path(scratch.name) / "draft"
        if folder:
            draft.mkdir()
        yield draft
        require_free(draft.parent)
        if out.is_dir():
            for entry in list(draft.iterdir()):
                entry.rename(out / entry.name)
        else:
            draft.rename(out)
