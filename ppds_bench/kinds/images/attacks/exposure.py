"""What released images give away about real records, short of a membership attack.

A function that returns `MembersAndOthers` measures members and equally many non-members alike.
"""

from typing import NamedTuple

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.evaluation.membership.game import LARGEST_PART, Game, flat, subsample
from ppds_bench.evaluation.neighbours import nearest
from ppds_bench.kinds.images.attacks.membership import Attacker

DISPERSED = 20
_FILLED, _DONORS = 2500, 5
_RADIUS_QUANTILE = 0.05


class MembersAndOthers(NamedTuple):
    members: float
    non_members: float


def _means(per_record: np.ndarray) -> MembersAndOthers:
    return MembersAndOthers(*per_record.reshape(2, -1).mean(axis=1).tolist())


def class_share_error(released: Records, members: Records, classes: int) -> float:
    """The total variation between the shares of the released labels and those of the members."""
    guess, truth = (np.bincount(r.y, minlength=classes) / len(r) for r in (released, members))
    return float(np.abs(guess - truth).sum() / 2)


def reconstruction_error(attacker: Attacker) -> MembersAndOthers:
    """The error in filling an image's lower half from the released images nearest its upper half.

    The error is each image's root mean square over the hidden pixels, averaged.
    """
    game, released = attacker.game, flat(attacker.released)
    channels = game.members.x.shape[1]
    places = released.shape[1] // channels
    hidden = np.tile(np.arange(places) >= places // 2, channels)
    images = np.concatenate([side[:_FILLED] for side in np.split(game.balanced, 2)])
    shown = images.compress(~hidden, axis=1)
    shown_of_released = released.compress(~hidden, axis=1)
    distances, donors = nearest(shown, shown_of_released, min(_DONORS, len(released)))
    weights = 1 / np.maximum(distances, 1e-12)
    weights /= weights.sum(axis=1, keepdims=True)
    filled = sum(
        w[:, None] * released[i][:, hidden] for w, i in zip(weights.T, donors.T, strict=True)
    )
    return _means(np.sqrt(np.square(filled - images[:, hidden]).mean(axis=1)))


def closest_record(attacker: Attacker) -> tuple[MembersAndOthers, float]:
    """How close the released images come to members, and to non-members.

    The median distance from a released image to the closest record of each side, and the share of
    released images that are closer to a member. A tie counts half.
    """
    game = attacker.game
    images = flat(subsample(attacker.released, LARGEST_PART, game.seed))
    members, others = (nearest(images, side)[0][:, 0] for side in np.split(game.balanced, 2))
    closer = (1 + np.sign(others - members).mean()) / 2
    return MembersAndOthers(float(np.median(members)), float(np.median(others))), float(closer)


def disclosure_radius(game: Game) -> float:
    """The distance within which one reference record in twenty has another."""
    return float(np.quantile(_spacing(flat(game.reference)), _RADIUS_QUANTILE))


def disclosed(attacker: Attacker, radius: float) -> MembersAndOthers:
    """The share of records with a released image within the radius."""
    return _means(attacker.closest[0][: 2 * attacker.game.targets] <= radius)


def collisions(attacker: Attacker) -> MembersAndOthers:
    """The share of records that some released image equals, at 8 bits a pixel."""
    records = [_stored(image) for image in attacker.game.balanced]
    copied = set(records).intersection(map(_stored, flat(attacker.released)))
    return _means(np.array([record in copied for record in records]))


def spacing_within_sides(game: Game) -> Floats:
    """Each record's distance to the closest other record on the same side."""
    return np.concatenate([_spacing(side) for side in np.split(game.balanced, 2)])


def identifiable(attacker: Attacker, spacing: Floats) -> MembersAndOthers:
    """The share of records nearer to a released image than to any other record of their side."""
    return _means(attacker.closest[0][: len(spacing)] < spacing)


def dispersion(features: Floats32, count: int = DISPERSED) -> float:
    """The least distance among `count` points, each chosen as the farthest from those before.

    The best choice of points would give at most twice as much.
    """
    chosen = np.linalg.norm(features - features.mean(axis=0), axis=1).argmax()
    gaps = np.full(len(features), np.inf)
    for _ in range(min(count, len(features)) - 1):
        gaps = np.minimum(gaps, np.linalg.norm(features - features[chosen], axis=1))
        chosen = gaps.argmax()
    return float(gaps[chosen])


def _spacing(images: Floats32) -> Floats:
    return nearest(images, images, skip_self=True)[0][:, 0]


def _stored(image: Floats32) -> bytes:
    return np.rint(255 * image).astype(np.uint8).tobytes()
