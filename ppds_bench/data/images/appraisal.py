"""The facts as the holder sees them, without noise: for public data, checks and the terminal."""

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.facts import Facts, Origin, Range, Reading, in_order
from ppds_bench.data.images.own import OwnImages, Part
from ppds_bench.data.images.reading import labels
from ppds_bench.data.images.reading.arrays import DIMMEST_WHITE
from ppds_bench.data.images.survey import KINDS, RANGES, USUAL, Survey
from ppds_bench.data.images.tallies import Tallies, sides_of

MAX_SIDE = 256
MAX_VALUES = 2**31
"""Images × channels × pixels, after resizing: 8.6 GB as records."""
STRAY_SHARE = 0.05
"""On private data, fewer units than this share do not decide the colour or the range."""


def expected(data: OwnImages, reading: Reading, *, private: bool) -> Facts:
    """What is declared, and what the records show of the rest. No `read` fact may be exported."""
    part, origins = data.train, origins_of(data.train.survey, reading)
    tallies = Tallies(part, part.among(part.rows, reading.classes))
    classes = _classes(data, reading, private)
    stray = max(STRAY_SHARE * tallies.units, 1) if private else 0
    images = part.survey.found.images
    coloured = tallies.colour()[0] > stray if isinstance(images, list) else images.shape[1] == 3
    channels = 3 if reading.mode == "rgb" or (reading.mode == "auto" and coloured) else 1
    shape = (channels, *(reading.sides or sides_of(int(tallies.sides().argmax()))))
    _check_size(len(part.rows), shape)
    units = reading.count or Tallies(part, part.among(part.rows, classes)).units
    size = round(units * data.training_share(reading))
    if size < len(classes):
        raise UsageError(
            f"That leaves {size} to train on, for {len(classes)} classes. "
            "Lower data.test_share, or add images."
        )
    ranges = ranges_of(tallies, reading.range, stray)
    return Facts(classes, shape, size, tuple(ranges.items()), tuple(origins.items()))


def origins_of(survey: Survey, reading: Reading) -> dict[str, Origin]:
    """An array's type and shape belong to the file, and no record can change them."""
    of_file: Origin = "file" if survey.is_array else "read"
    of_bytes = survey.is_array and survey.kinds[0] == KINDS.index("byte")
    return {
        "classes": "declared" if reading.classes else "read",
        "size": "declared" if reading.count else "read",
        "colour": of_file if reading.mode == "auto" else "declared",
        "sides": "declared" if reading.sides else of_file,
        "range": "declared" if reading.range else "file" if of_bytes else "read",
    }


def ranges_of(tallies: Tallies, declared: Range | None, stray: float) -> dict[str, Range]:
    """For each kind of value, the first usual range that holds all but `stray` units."""
    survey = tallies.part.survey
    if declared:
        # Beside deep files, an 8-bit one keeps its own scale.
        for_bytes = survey.is_array or 1 < declared[1] <= 255
        return dict.fromkeys(KINDS, declared) | ({} if for_bytes else {"byte": USUAL["byte"]})
    ranges = dict(USUAL)
    for kind, votes in tallies.ranges().items():
        if (beyond := np.flatnonzero(np.cumsum(votes[::-1])[::-1] > stray)).size:
            if beyond[-1] == len(RANGES[kind]):
                raise _unclear(survey, kind)
            ranges[kind] = RANGES[kind][beyond[-1]]
    for kind, (black, white) in ranges.items():
        least, most = survey.extremes[survey.kinds == KINDS.index(kind)].T
        dim = white == 255 and len(most) > stray and 0 < most.max() < DIMMEST_WHITE
        if dim or (black < 0 and least.min() >= -0.5):
            raise _unclear(survey, kind)
    return ranges


def _unclear(survey: Survey, kind: str) -> UsageError:
    least, most = survey.extremes[survey.kinds == KINDS.index(kind)].T
    return UsageError(
        f"The pixels run from {least.min():.4g} to {most.max():.4g}, which does not show what "
        "black and white are. Declare them: data.range=[BLACK,WHITE], such as [0,255]."
    )


def _classes(data: OwnImages, reading: Reading, private: bool) -> tuple[str, ...]:
    held = Tallies(data.train, data.train.rows).holders()
    # One unit's own label could never be kept, and must not be declared.
    classes = reading.classes or in_order(name for name, n in held.items() if n > private)
    labels.check([*held, *(data.test.names if data.test else ())], reading.classes)
    unknown = sorted(set(data.test.names) - held.keys()) if data.test else []
    if unknown and not reading.classes:
        raise UsageError(
            f"The label {unknown[0]!r} is in the test set but not in the training set. "
            "Give both the same class names, or remove that class."
        )
    if len(present := held.keys() & set(classes)) < 2:
        raise UsageError(
            f"ppds needs images of at least 2 classes, and finds {len(present)}. Check the labels"
            + (", and data.classes." if reading.classes else ".")
        )
    return classes


def _check_size(count: int, shape: tuple[int, ...]) -> None:
    if max(shape) > MAX_SIDE:
        raise UsageError(f"data.size may be at most {MAX_SIDE} pixels a side. Choose less.")
    if count * int(np.prod(shape)) > MAX_VALUES:
        raise UsageError(
            f"{count:,} images of {' × '.join(map(str, shape))} are over the limit of "
            f"{MAX_VALUES:,} values. Set a smaller data.size, or data.mode=grey."
        )


def notes(data: OwnImages, facts: Facts) -> list[str]:
    """How the images are read. These count and name real records, so they are never stored."""
    part, (channels, height, width) = data.train, facts.shape
    survey, rows = part.survey, part.among(part.rows, facts.classes)
    people = f" of {Tallies(part, rows).units:,} people" * part.has_people
    lines = [
        f"Read {len(rows):,} images{people} in {len(facts.classes)} classes as {height} × {width}, "
        f"{'grey' if channels == 1 else 'RGB'} (data.size, data.mode)."
    ]
    lines += dict.fromkeys(n for p in (part, data.test) if p for n in p.survey.found.notes)
    black, white = np.array([dict(facts.ranges)[kind] for kind in KINDS])[survey.kinds[rows]].T
    (least, most), margin = survey.extremes[rows].T, 1e-3 * (white - black)
    resized = (survey.shapes[rows, 1:] != (height, width)).any(1)
    was = " × ".join(map(str, survey.shapes[rows[resized.argmax()], 1:])) if len(rows) else ""
    others = ", ".join(repr(name) for name in part.names if name not in facts.classes)
    skipped = [file.name for p in (part, data.test) if p for file in p.survey.found.skipped]
    for count, text in [
        (resized.sum(), f"Resized, from such as {was}"),
        ((survey.shapes[rows, 0] > channels).sum(), "Turned grey"),
        (((least < black - margin) | (most > white + margin)).sum(), "Clipped to data.range"),
        (((white > 4095) & (most > 0) & (most < white / 16)).sum(), "Nearly black (data.range)"),
        (part.copies, "Left out as exact copies"),
        (len(survey.words) - part.copies - len(part.rows), "Left out, past a person's 1,000th"),
        (len(part.rows) - len(rows), f"Left out, being of other classes ({others[:200]})"),
        (len(skipped), f"Skipped as not images, such as {', '.join(map(repr, skipped[:3]))}"),
        (_shared_people(part, data.test), "Left out of the test set, being of training people"),
    ]:
        lines += [f"{text}: {count:,}."] if count else []
    return lines


def _shared_people(train: Part, test: Part | None) -> int:
    return (
        int(np.isin(test.words[:, 0], train.words[:, 0]).sum()) if test and test.has_people else 0
    )


def warnings(data: OwnImages) -> list[str]:
    """Those that bear on a run's scores, and so stay with its record."""
    found, pixels = [], data.train.survey.words[:, 0]
    if data.test and (both := np.isin(data.test.survey.words[:, 0], pixels).sum()):
        found.append(f"{both:,} test images are also training images, which flatters scores.")
    return found
