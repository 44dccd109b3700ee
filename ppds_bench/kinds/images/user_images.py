"""Loads a user's images as a dataset."""

import functools
import os
from pathlib import Path

import numpy as np

from ppds_bench.core import Records, UsageError
from ppds_bench.core.facts import Facts
from ppds_bench.core.interfaces.dataset import Supplier
from ppds_bench.data.user_data import DATASETS_KEPT, Rows, Units, UserData, hashed, name_of
from ppds_bench.kinds.images.class_counts import check_label_texts
from ppds_bench.kinds.images.facts import ImageFacts, ImageOptions
from ppds_bench.kinds.images.image_statistics import ImageStatistics
from ppds_bench.kinds.images.readers import arrays, finding
from ppds_bench.kinds.images.readers.raw_images import RawImages


class ImageUnits(Units):
    """The training images or the test images of a user's dataset."""

    def __init__(self, found: RawImages, *, distinct: bool) -> None:
        self.survey, self.column_names = ImageStatistics(found), found.column_names
        names, self.labels = np.unique(found.labels, return_inverse=True)
        self.names = names.tolist()
        people = None if found.people is None else hashed(found.people)
        super().__init__(self.survey.words, people, hashed(found.labels), distinct=distinct)

    def records(self, rows: Rows, facts: Facts) -> Records:
        """These rows as records, less those that are of none of the facts' classes."""
        assert isinstance(facts, ImageFacts)
        rows = self.among(rows, facts.classes)
        x = self.survey.converted(rows, facts.shape, dict(facts.ranges))
        return Records(
            x, self.indices(rows, facts.classes), self.units(rows) if self.has_people else None
        )

    def _form(self) -> object:
        images = self.survey.found.images
        return None if isinstance(images, list) else images.shape[1:]


UserImages = UserData[ImageUnits]
_kept: dict[object, tuple[object, UserImages]] = {}


def load(
    train: Path, test: Path | None, reading: ImageOptions, *, private: bool = True
) -> UserImages:
    """Load the images. They are read once in a process, and again only if a file has changed."""
    named = (reading.unit, reading.path_column, reading.label_column, reading.classes)
    key = (train, test, named, private)
    stamp, data = _kept.pop(key, (None, None))
    if not data or stamp != _stamp(train, test, data):
        del data
        training, testing = finding.find(train, test, reading)
        data = _surveyed(name_of(train), training, testing, private=private)
        stamp = _stamp(train, test, data)
    _kept[key] = stamp, data
    if len(_kept) > DATASETS_KEPT:
        del _kept[next(iter(_kept))]
    return data


@functools.lru_cache(maxsize=DATASETS_KEPT)
def supplied(name: str, read: Supplier, *, private: bool) -> UserImages:
    """The images of a plug-in's function, which may have no test set."""

    def found(part: str) -> RawImages | None:
        try:
            pair = read(part)
            images, labels = map(np.asarray, pair) if pair else (None, None)
        except Exception as error:  # The user's code may raise anything.
            problem = f"{type(error).__name__}: {error}"
            raise UsageError(f"Cannot read the dataset {name!r}. {problem}") from None
        if images is None or labels is None:
            return None
        try:
            form = arrays.form_of(name, images.shape, images.dtype, labels.shape, None, None)
        except arrays.AmbiguousError as error:
            raise UsageError(f"{error.cause} {arrays.PLAIN_SHAPE}") from None
        return arrays.as_found(name, images, form, labels, None)

    if not (train := found("train")):
        raise UsageError(f"The dataset {name!r} gave no training images.")
    return _surveyed(name, train, found("test"), private=private)


def _stamp(train: Path, test: Path | None, data: UserImages) -> int:
    """A hash that changes when a file that was read changes, or when a folder gains a file."""
    files = [file for part in (data.train, data.test) if part for file in _files_read(part)]
    given = [path for path in (train, test) if path]
    folders = [Path(name) for path in given for name, _, _ in os.walk(path)]
    states = (path.stat() for path in (*given, *folders, *files) if path.exists())
    return hash(tuple((s.st_ino, s.st_size, s.st_ctime_ns) for s in states))


def _files_read(part: ImageUnits) -> list[Path]:
    """The image files of a part, and the files that gave their labels."""
    found = part.survey.found
    images = found.images if isinstance(found.images, list) else []
    return [file for file in images if isinstance(file, Path)] + list(found.lists)


def _surveyed(name: str, train: RawImages, test: RawImages | None, *, private: bool) -> UserImages:
    check_label_texts(set(train.labels))
    return UserData(
        name,
        ImageUnits(train, distinct=private),
        ImageUnits(test, distinct=private) if test else None,
    )
