"""Recognises the training, validation and test splits that a user has made, by their names."""

import functools
import re
from collections.abc import Sequence

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.readers.raw_images import RawImages

WHOLE, TRAIN, VALIDATION, TEST = "whole", "training", "validation", "test"
Parts = dict[str, RawImages]
"""By split, or else all under `WHOLE`."""
COLUMNS = ("split", "set", "subset", "partition", "usage", "dataset", "datasplit", "phase")

_WORDS = {
    **dict.fromkeys(("train", "training", "trn", "trainval"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev", "devel"), VALIDATION),
    **dict.fromkeys(("development", "eval", "evaluation"), VALIDATION),
    **dict.fromkeys(("test", "testing", "tst", "holdout", "heldout"), TEST),
}
_FILLER = "(?:set|dataset|data|split|images|imgs)"


@functools.lru_cache(maxsize=1024)
def parse_split_name(name: str) -> tuple[str | None, str]:
    """The split that a name mentions, and the letters and digits of the rest of it."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    spaced = re.sub(r"(hold|held)[\W_]out", r"\1out", spaced)
    spaced = re.sub(rf"(?<=[a-z])({_FILLER})\b", r" \1", spaced)
    words = re.findall(r"[^\W\d_]+|\d+", spaced)
    if len(named := [word for word in words if word in _WORDS]) != 1:
        return None, "".join(words)
    return _WORDS[named[0]], "".join(word for word in words if word not in named)


def mentioned(name: str) -> str | None:
    """The split that a name mentions, as in `seg_train` or `val2017`, but also in `test tube`."""
    return parse_split_name(name)[0]


def split_named(name: str) -> str | None:
    """The split that a name consists of, as in `Train` or `test_set`."""
    split, rest = parse_split_name(name)
    return split if re.fullmatch(f"{_FILLER}?", rest) else None


def by_record(place: object, found: RawImages, names: Sequence[str] | None) -> Parts:
    """Divide the images by `names`, which must name a split for every record or for none."""
    splits = [mentioned(name) for name in names or ()]
    if not names or not any(splits):
        return {WHOLE: found}
    if None in splits:
        raise UsageError(
            f"{place} gives some images a split, such as {next(filter(mentioned, names))!r}, and "
            f"others {names[splits.index(None)]!r}. Give each train, val or test."
        )
    return {
        split: found.taken([row for row, of_row in enumerate(splits) if of_row == split])
        for split in (TRAIN, VALIDATION, TEST)
        if split in splits
    }


def training(place: object, parts: Parts) -> RawImages:
    if WHOLE in parts:
        return parts[WHOLE]
    if TRAIN not in parts:
        raise UsageError(f"{place} has splits, but no training split. Name one that has.")
    return parts[TRAIN].noting(f"Training on the training split of {place}.")


def testing(place: object, parts: Parts) -> RawImages:
    """The test split, or else the validation split."""
    if WHOLE in parts:
        return parts[WHOLE]
    if not (held := [split for split in (TEST, VALIDATION) if split in parts]):
        raise UsageError(
            f"{place} has a training split, but no test or validation split. Name test images "
            "with --test; or, to have some held out, give images that have no split's name."
        )
    unused = ", and leaving out its validation split" if len(held) > 1 else ""
    return parts[held[0]].noting(f"Testing on the {held[0]} split of {place}{unused}.")
