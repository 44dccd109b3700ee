"""Which arrays of an .npz hold what. Their names and shapes decide, and never their values."""

from collections.abc import Callable
from typing import NamedTuple

from ppds_bench.core import UsageError
from ppds_bench.core.facts import ReadOptions
from ppds_bench.kinds.images.readers import splits

KEYS = (("data", "labels"), ("data_x", "data_y"), ("x", "y"))
"""DP-MERF's, GS-WGAN's, and ours. One of these wins over other names."""
_IMAGES = ("x", "xs", "data", "datax", "images", "image", "imgs", "img", "samples", "inputs")
_LABELS = ("y", "ys", "datay", "labels", "label", "targets", "target")
_CLASSES = ("classes", "class_names", "label_names", "target_names")
_UNNAMED = ("arr_0", "arr_1")


class Keys(NamedTuple):
    images: str
    labels: str
    people: str | None
    split: str | None
    """Of an array with each image's split."""
    classes: str | None
    """Of an array with the classes' names."""


def chosen(
    name: str, held: list[str], axes: Callable[[str], int], reading: ReadOptions
) -> dict[str, Keys]:
    """By split. In the settings, `patient` names `train_patient` and `patient_test` too."""
    groups: dict[str, dict[str, str]] = {}
    for key in held:
        split, rest = splits.parted(key)
        groups.setdefault(split or splits.WHOLE, {})[key] = rest

    def among(group: dict[str, str], wanted: str | None, usual: tuple[str, ...]) -> list[str]:
        if wanted in group:
            return [wanted]
        return [k for k in group if group[k] in ([splits.parted(wanted)[1]] if wanted else usual)]

    found = {}
    for split, group in groups.items():
        images = among(group, reading.path_column, _IMAGES)
        labels = among(group, reading.label_column, _LABELS)
        if set(group) - {reading.unit, *_CLASSES} == set(_UNNAMED):
            first, second = sorted(_UNNAMED, key=axes, reverse=True)
            images = images if reading.path_column else [first]
            labels = labels if reading.label_column else [second]
        pairs = [(x, y) for x in images for y in labels if x != y]
        pairs = [pair for pair in pairs if pair in KEYS] or pairs
        if len(pairs) > 1 or (images and not pairs and split != splits.TEST):
            raise _unclear(name, held, axes)
        if pairs:
            people = among(group, reading.unit, ())
            if reading.unit and len(people) != 1:
                raise UsageError(
                    f"{name} has no array {reading.unit!r} for {pairs[0][0]!r}. "
                    "Save each image's person in it."
                )
            found[split] = Keys(
                *pairs[0],
                next(iter(people), None),
                "split" if "split" in group else None,
                next((key for key in _CLASSES if key in held and key != pairs[0][1]), None),
            )
    if not found or (splits.WHOLE in found and splits.TRAIN in found):
        raise _unclear(name, held, axes)
    if len(found) == 1:
        return {splits.WHOLE: found.popitem()[1]}
    return {splits.TRAIN if split == splits.WHOLE else split: k for split, k in found.items()}


def _unclear(name: str, held: list[str], axes: Callable[[str], int]) -> UsageError:
    for key in held:  # A dictionary saved whole is one pickled array, which is the real cause.
        axes(key)
    return UsageError(
        f"{name} has the keys {held[:8]}, which do not show one array of images and one of labels. "
        "Save them as x and y; or, for --train, name them with data.path_column and "
        "data.label_column."
    )
