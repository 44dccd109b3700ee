"""Samples written to a place that the user names: whole or not at all, and over nothing."""

import contextlib
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ppds_bench.core import Records, UsageError

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[. ]|[. ]$')
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|", re.IGNORECASE)
"""Names that Windows reserves, and the empty one."""
_LONGEST = 60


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


def folder_names(classes: Sequence[str]) -> list[str]:
    """Each class's name where any file system takes it. If two would meet, all are numbered."""
    names = [_UNSAFE.sub("_", name[:_LONGEST]) for name in classes]
    distinct = {unicodedata.normalize("NFKC", name).casefold() for name in names}
    if len(distinct) < len(names) or any(_DEVICES.fullmatch(name) for name in names):
        return [f"{index}_{name}" for index, name in enumerate(names)]
    return names


def write_pngs(batches: Iterable[Records], classes: Sequence[str], out: Path) -> list[int]:
    """Class folders of 8-bit images. Returns how many each class has."""
    folders, counts = [out / name for name in folder_names(classes)], [0] * len(classes)
    for batch in batches:
        for image, label in zip(batch.x, batch.y, strict=True):
            pixels = np.rint(255 * image.clip(0, 1)).astype(np.uint8).transpose(1, 2, 0)
            if not counts[label]:
                folders[label].mkdir(parents=True)
            picture = Image.fromarray(pixels[..., 0] if len(image) == 1 else pixels)
            picture.save(folders[label] / f"{counts[label]:06}.png")
            counts[label] += 1
    return counts
