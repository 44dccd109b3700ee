"""Facts about a user's images, read without noise: for public data, checks and the terminal."""

from collections.abc import Callable

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.errors import refuse
from ppds_bench.core.facts import Origin
from ppds_bench.kinds.images.class_counts import exact_classes, exact_size
from ppds_bench.kinds.images.exact_histograms import ExactHistograms, sides_of
from ppds_bench.kinds.images.facts import ImageFacts, ImageOptions, Range
from ppds_bench.kinds.images.image_statistics import (
    DEFAULT_SIDE,
    KINDS,
    RANGES,
    SCALED,
    USUAL,
    ImageStatistics,
)
from ppds_bench.kinds.images.readers.arrays import DIMMEST_WHITE
from ppds_bench.kinds.images.user_images import UserImages

MAX_SIDE = 256
MAX_VALUES = 2**31
"""Images × channels × pixels, after resizing: 8.6 GB as records."""
STRAY_SHARE = 0.05
"""On private data, fewer units than this share do not decide the colour or the range."""


def exact_facts(
    data: UserImages,
    reading: ImageOptions,
    *,
    private: bool,
    report: Callable[[str], None] = refuse,
) -> ImageFacts:
    """The declared facts, and the rest as the records show them. No `read` fact may be exported.

    A problem that one record could cause or cure goes to `report`.
    """
    part, origins = data.train, origins_of(data.train.survey, reading)
    tallies = ExactHistograms(part, part.among(part.rows, reading.classes))
    classes = exact_classes(data, reading, private, report, "images")
    stray = max(STRAY_SHARE * tallies.units, 1) if private else 0
    images = part.survey.found.images
    if isinstance(images, list):
        coloured, sides = tallies.colour()[0] > stray, sides_of(int(tallies.sides().argmax()))
    else:
        coloured, sides = images.shape[1] == 3, tuple(part.survey.fitted_sides()[0].tolist())
    channels = 3 if reading.mode == "rgb" or (reading.mode == "auto" and coloured) else 1
    shape = (channels, *(reading.sides or sides))
    largest = shape
    if private:  # One image could tip a vote, so the limit holds for whatever may be learnt.
        most_sides = (DEFAULT_SIDE, DEFAULT_SIDE) if origins["sides"] == "read" else shape[1:]
        largest = (3 if origins["colour"] == "read" else channels, *most_sides)
    _check_size(len(part.rows), largest)
    size = exact_size(data, reading, classes, report, "images")
    ranges = ranges_of(tallies, reading.range, stray, report)
    return ImageFacts(
        classes=classes,
        shape=shape,
        size=size,
        ranges=tuple(ranges.items()),
        origins=tuple(origins.items()),
    )


def origins_of(survey: ImageStatistics, options: ImageOptions) -> dict[str, Origin]:
    """Whether each fact is declared, fixed by the file, or read from the records.

    An array's type and shape belong to the file, and no record can change them.
    """
    of_file: Origin = "file" if survey.is_array else "read"
    of_bytes = survey.is_array and survey.kinds[0] == KINDS.index("byte")
    of_range: Origin = "file" if of_bytes else "read"
    return {
        "classes": "declared" if options.classes else "read",
        "size": "declared" if options.count else "read",
        "colour": of_file if options.mode == "auto" else "declared",
        "sides": "declared" if options.sides else of_file,
        "range": "declared" if options.range else of_range,
    }


def declared_ranges(survey: ImageStatistics, declared: Range | None) -> dict[str, Range]:
    """For each kind of value, the declared range, or else the usual one."""
    if not declared:
        return dict(USUAL)
    # Beside deep files, an 8-bit one keeps its 8-bit scale.
    for_bytes = survey.is_array or 1 < declared[1] <= 255
    return dict.fromkeys(KINDS, declared) | ({} if for_bytes else {"byte": USUAL["byte"]})


def ranges_of(
    tallies: ExactHistograms,
    declared: Range | None,
    stray: float,
    report: Callable[[str], None] = refuse,
) -> dict[str, Range]:
    """For each kind of value, the first usual range that holds all but `stray` units."""
    if declared:
        return declared_ranges(tallies.part.survey, declared)
    survey, ranges, unclear = tallies.part.survey, dict(USUAL), []
    for kind, votes in tallies.ranges().items():
        if (beyond := np.flatnonzero(np.cumsum(votes[::-1])[::-1] > stray)).size:
            if beyond[-1] == len(RANGES[kind]):
                unclear.append(kind)
            else:
                ranges[kind] = RANGES[kind][beyond[-1]]
    for kind, (black, white) in ranges.items():
        least, most = survey.extremes[survey.kinds == KINDS.index(kind)].T
        dim = white == 255 and len(most) > stray and 0 < most.max() < DIMMEST_WHITE
        if kind in unclear or dim or (black < 0 and least.min() >= -0.5):
            report(
                f"The pixels run from {least.min():.4g} to {most.max():.4g}, which does not show "
                "what black and white are. Declare them: data.range=[BLACK,WHITE], such as [0,255]."
            )
    return ranges


def _check_size(count: int, shape: tuple[int, ...]) -> None:
    if max(shape) > MAX_SIDE:
        raise UsageError(f"data.size may be at most {MAX_SIDE} pixels a side. Choose less.")
    if count * int(np.prod(shape)) > MAX_VALUES:
        raise UsageError(
            f"{count:,} images of {' × '.join(map(str, shape))} are over the limit of "
            f"{MAX_VALUES:,} values. Set a smaller data.size, or data.mode=grey."
        )


def notes(data: UserImages, facts: ImageFacts) -> list[str]:
    """Sentences on how the images are read. They count real records, so they are never stored."""
    part, (channels, height, width) = data.train, facts.shape
    survey, rows = part.survey, part.among(part.rows, facts.classes)
    people = f" of {ExactHistograms(part, rows).units:,} people" if part.has_people else ""
    lines = [
        f"Read {len(rows):,} images{people} in {len(facts.classes)} classes as {height} × {width}, "
        f"{'grey' if channels == 1 else 'RGB'} (data.size, data.mode)."
    ]
    lines += dict.fromkeys(n for p in (part, data.test) if p for n in p.survey.found.notes)
    black, white = survey.levels(rows, dict(facts.ranges)).T
    scaled = survey.kinds[rows] == SCALED
    (least, most), margin = survey.extremes[rows].T, 1e-3 * (white - black)
    resized = (survey.shapes[rows, 1:] != (height, width)).any(1)
    was = " × ".join(map(str, survey.shapes[rows[resized.argmax()], 1:])) if len(rows) else ""
    dark = ~scaled & (white > 4095) & (most > 0) & (most < white / 16)
    others = ", ".join(repr(name) for name in part.names if name not in facts.classes)
    skipped = [file.name for p in (part, data.test) if p for file in p.survey.found.skipped]
    for count, text in [
        (resized.sum(), f"Resized, from such as {was}"),
        ((survey.shapes[rows, 0] > channels).sum(), "Turned grey"),
        (((least < black - margin) | (most > white + margin)).sum(), "Clipped to data.range"),
        (dark.sum(), "Nearly black (data.range)"),
        (scaled.sum(), "Scaled by their own DICOM window or depth, and not by data.range"),
        (part.copies, "Left out as exact copies"),
        (len(survey.words) - part.copies - len(part.rows), "Left out, past a person's 1,000th"),
        (len(part.rows) - len(rows), f"Left out, being of other classes ({others[:200]})"),
        (len(skipped), f"Skipped as not images, such as {', '.join(map(repr, skipped[:3]))}"),
        (data.of_training_people.sum(), "Left out of the test set, being of training people"),
    ]:
        if count:
            lines.append(f"{text}: {count:,}.")
    return lines


def warnings(data: UserImages) -> list[str]:
    """The warnings that bear on a run's scores, and so are stored with its record."""
    found, pixels = [], data.train.survey.words[:, 0]
    if data.test and (both := np.isin(data.test.survey.words[:, 0], pixels).sum()):
        found.append(f"{both:,} test images are also training images, which flatters scores.")
    return found
