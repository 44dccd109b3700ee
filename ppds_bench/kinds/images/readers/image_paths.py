"""Finds the image file that a name in a table refers to.

A name may lack its suffix. Paths start at the table's folder, and for train.csv also at train/,
train_images/ or images/ beside it.
"""

import os
import unicodedata
from pathlib import Path

from ppds_bench.kinds.images.readers.image_files import SUFFIXES


class Locator:
    """Looks names up in the table's folder, and in the usual folders of images beside it."""

    def __init__(self, listing: Path) -> None:
        self.folder, stem = listing.parent, listing.stem
        beside = dict.fromkeys((stem, f"{stem}_images", "images"))
        self._beside = [self.folder / name for name in beside if (self.folder / name).is_dir()]
        self._stems: dict[Path, dict[str, list[Path]]] = {}

    def files(self, name: str) -> list[Path]:
        """The files that the name could mean, with or without its suffix."""
        if not name:
            return []
        name = name.replace("\\", "/")
        found = [f for folder in (self.folder, *self._beside) for f in self._within(folder, name)]
        return found if len(found) < 2 else list({f.resolve(): f for f in found}.values())

    def _within(self, folder: Path, name: str) -> list[Path]:
        # macOS and Windows spell accents differently, in lists and in file names.
        forms = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
        paths = [folder / form for form in dict.fromkeys(forms)]
        if exact := next(filter(os.path.isfile, paths), None):
            return [exact]
        found = (self._by_stem(path.parent).get(path.name) for path in paths)
        return next(filter(None, found), [])

    def _by_stem(self, folder: Path) -> dict[str, list[Path]]:
        """A folder's images by name without suffix. Each folder is listed only once."""
        if folder not in self._stems:
            stems = self._stems.setdefault(folder, {})
            for name in sorted(next(os.walk(folder), ("", [], []))[2]):
                if name.lower().endswith(SUFFIXES):
                    stems.setdefault(name.rpartition(".")[0], []).append(folder / name)
        return self._stems[folder]
