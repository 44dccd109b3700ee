"""Chooses the arrays to read from an .npz, by their names and shapes and never by their values."""

from collections.abc import Callable
from typing import NamedTuple

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import splits

KEYS = (("data", "labels"), ("data_x", "data_y"), ("x", "y"))
"""DP-MERF's, GS-WGAN's, and ours. One of these wins over other names."""
_IMAGES = ("x", "xs", "data", "datax", "images", "image", "imgs", "img", "samples", "inputs")
_LABELS = ("y", "ys", "datay", "labels", "label", "targets", "target")
_CLASSES = ("classes", "class_names", "label_names", "target_names")
_UNNAMED = ("arr_0", "arr_1")

_Group = dict[str, str]
"""The keys of one split, each with its name less the word for that split."""


class Keys(NamedTuple):
    images: str
    labels: str
    people: str | None
    split: str | None
    """Of an array with each image's split."""
    classes: str | None
    """Of an array with the classes' names."""


def chosen(
    name: str, held: list[str], axes: Callable[[str], int], options: ImageOptions
) -> dict[str, Keys]:
    """The keys of each split's arrays. A setting `patient` names `train_patient` too."""
    groups: dict[str, _Group] = {}
    for key in held:
        split, rest = splits.parse_split_name(key)
        groups.setdefault(split or splits.WHOLE, {})[key] = rest
    found = {}
    for split, group in groups.items():
        images, labels = _candidates(group, axes, options)
        pairs = _pairs(images, labels)
        if len(pairs) > 1 or (images and not pairs and split != splits.TEST):
            raise _unclear(name, held, axes)
        if pairs:
            found[split] = _keys_of(name, held, group, pairs[0], options.unit)
    if not found or (splits.WHOLE in found and splits.TRAIN in found):
        raise _unclear(name, held, axes)
    if len(found) == 1:
        return {splits.WHOLE: found.popitem()[1]}
    return {splits.TRAIN if split == splits.WHOLE else split: k for split, k in found.items()}


def _matching(group: _Group, wanted: str | None, usual: tuple[str, ...]) -> list[str]:
    """The keys with the name that the user wants, or else those with a usual name."""
    if wanted in group:
        return [wanted]
    names = (splits.parse_split_name(wanted)[1],) if wanted else usual
    return [key for key in group if group[key] in names]


def _candidates(
    group: _Group, axes: Callable[[str], int], options: ImageOptions
) -> tuple[list[str], list[str]]:
    """The keys that may hold a split's images, and those that may hold its labels."""
    images = _matching(group, options.path_column, _IMAGES)
    labels = _matching(group, options.label_column, _LABELS)
    if set(group) - {options.unit, *_CLASSES} == set(_UNNAMED):
        more_axes, fewer_axes = sorted(_UNNAMED, key=axes, reverse=True)
        if not options.path_column:
            images = [more_axes]
        if not options.label_column:
            labels = [fewer_axes]
    return images, labels


def _pairs(images: list[str], labels: list[str]) -> list[tuple[str, str]]:
    """The possible pairs of keys for images and labels. Those in `KEYS` win over the rest."""
    pairs = [(x, y) for x in images for y in labels if x != y]
    return [pair for pair in pairs if pair in KEYS] or pairs


def _keys_of(
    name: str, held: list[str], group: _Group, pair: tuple[str, str], unit: str | None
) -> Keys:
    """All the keys of a split, given those of its images and labels."""
    images, labels = pair
    people = _matching(group, unit, ())
    if unit and len(people) != 1:
        raise UsageError(
            f"{name} has no array {unit!r} for {images!r}. Save each image's person in it."
        )
    return Keys(
        images=images,
        labels=labels,
        people=people[0] if people else None,
        split="split" if "split" in group else None,
        classes=next((key for key in _CLASSES if key in held and key != labels), None),
    )


def _unclear(name: str, held: list[str], axes: Callable[[str], int]) -> UsageError:
    for key in held:  # A dictionary saved whole is one pickled array, which is the real cause.
        axes(key)
    return UsageError(
        f"{name} has the keys {held[:8]}, which do not show one array of images and one of labels. "
        "Save them as x and y; or, for --train, name them with data.path_column and "
        "data.label_column."
    )
