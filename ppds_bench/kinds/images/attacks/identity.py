"""Whether synthetic images resemble the people who were trained on more than those who were not."""

from typing import NamedTuple

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.core.errors import NotApplicableError
from ppds_bench.evaluation.membership.game import flat
from ppds_bench.evaluation.neighbours import nearest

_AXES, _LEAST_PEOPLE, _MOST_RELEASED = 60, 9, 20_000


class IdentitySplit(NamedTuple):
    """People split in thirds: the members, the absent, and the attacker's reference data."""

    members: Records
    """Half of each member's images. The generator is fitted to them."""
    gallery: Records
    """The other half, and as many of each absent person. Members have the lower numbers."""
    reference: Records
    side: int
    """How many people are members."""
    most: int
    """Of one member's images in the fit."""


def split_by_identity(pool: Records, seed: int) -> IdentitySplit:
    assert pool.person is not None
    random = np.random.default_rng([seed, 6])
    _, person, counts = np.unique(pool.person, return_inverse=True, return_counts=True)
    people = random.permutation(np.flatnonzero(counts > 1))
    if len(people) < _LEAST_PEOPLE:
        raise NotApplicableError(f"it needs {_LEAST_PEOPLE} people with two images or more")
    numbers, side = np.full(len(counts), -1), len(people) // 3
    numbers[people] = np.arange(len(people))
    order = np.lexsort((random.random(len(pool)), numbers[person]))
    person = numbers[person][order]
    pool = Records(pool.x[order], pool.y[order], person)
    fitted = np.arange(len(pool)) % 2 == 0
    members = pool[fitted & (person >= 0) & (person < side)]
    others = pool[fitted & (person >= 2 * side)]
    assert members.person is not None
    gallery = pool[~fitted & (person >= 0) & (person < 2 * side)]
    return IdentitySplit(
        Records(members.x, members.y), gallery, others, side, int(np.bincount(members.person).max())
    )


def resemblance(people: IdentitySplit, released: Records) -> Floats:
    """How much more each person resembles the released images than the reference ones.

    For each person, their images' mean cosine similarity to the best released image of the same
    class, less that to the best reference image.
    """
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    gallery, pixels = people.gallery, flat(people.gallery)
    assert gallery.person is not None
    means = {label: pixels[gallery.y == label].mean(0) for label in np.unique(gallery.y)}
    offsets = pixels - np.stack([means[label] for label in gallery.y])
    pca = PCA(min(_AXES, *offsets.shape), random_state=0).fit(offsets)
    # The identifier: the directions in which people differ most, beside the variation in one.
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto")
    lda.fit(pca.transform(offsets), gallery.person)
    axes = lda.scalings_[:, : len(lda.explained_variance_ratio_)]
    axes = pca.components_.T @ (axes * np.abs(lda.explained_variance_ratio_) ** 0.25)

    def styles(records: Records, label: int) -> Floats32:
        rows = (flat(records)[records.y == label] - means[label]) @ axes
        return (rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)).astype(np.float32)

    leads = np.zeros(len(gallery))
    for label in means:
        for sign, others in (1, released[:_MOST_RELEASED]), (-1, people.reference):
            if (others.y == label).any():
                distances = nearest(styles(gallery, label), styles(others, label))[0][:, 0]
                leads[gallery.y == label] += sign * (1 - distances**2 / 2)
    return np.bincount(gallery.person, leads) / np.bincount(gallery.person)
