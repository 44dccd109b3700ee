"""The privacy metrics of samples. docs/attacks.md says how to read them.

The membership attacks see the samples without their labels, and the reference data. The last three
work on its first 40 principal components, which LOGAN and DOMIAS whiten. An image's score is:

- `gan_leaks`: minus its squared distance to the closest sample, in pixels.
- `gan_leaks_calibrated`: the same, plus its squared distance to the mean of the five nearest
  reference records.
- `monte_carlo`: the share of samples within the median distance from a candidate to its closest.
- `logan`: the log odds of "synthetic", from an MLP with two layers of 256 that is trained on
  samples against reference images.
- `domias`: the log ratio of synthetic to reference density, both with one Gaussian kernel.

These are given for members, and as a gap from equally many non-members. The plain value also grows
with the number of samples, and the unrelated set is often smaller than the synthetic one.

- `attribute_inference`: the RMS error in an image's lower half, filled from the five samples that
  best match its upper half, weighted by inverse distance; on at most 2,500 images a side.
- `dcr`: the median distance from a sample to the closest record, for at most 10,000 samples.
  `dcr_share` is the share that are closer to a member than to any non-member.
- `disclosure`: the share of records with a sample within the 5th percentile of the distance from a
  reference record to its nearest neighbour.
- `collisions`: the share of records that a sample equals, at 8 bits a pixel.
- `identifiability`: the share of records nearer to a sample than to any other of their side.

The rest are:

- `set_membership`: the accuracy in naming which of two sets was trained on, by their Monte Carlo
  scores. A set has a tenth of the members, at most 100. It bounds no single record's ε.
- `property_inference`: the total variation between the samples' and the members' shares of labels.
  With equal samples for each class, it only shows how uneven the members are.
- `model_inversion`: the members' mean cosine to the image that 20 steps from grey give for their
  class, under a softmax classifier of the samples. `model_inversion_gap` is its lead over
  non-members of the same classes. `inversion.png` shows those images, except on private data.
- `generalisation_gap`: the Fréchet distance from the samples to the non-members, less that to the
  members.
- `dispersion`: the least distance among 20 samples, each the farthest from those before.

The last two use the run's feature space, on equally many samples and unrelated images. Its LeNet
trained on members and non-members alike, so it favours neither. No attack uses it, because no
attacker would have it.

The tests require that every attack catches `method=real`, and scores chance on `method=noise`.
"""

from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.feature_statistics import frechet
from ppds_bench.kinds.images.attacks import exposure
from ppds_bench.kinds.images.attacks.exposure import MembersAndOthers

if TYPE_CHECKING:  # It imports matplotlib and scikit-learn.
    from ppds_bench.kinds.images.attacks.context import AttackContext
    from ppds_bench.kinds.images.attacks.membership import Attacker


def _membership(label: str, summary: str, *, pairs: bool = False) -> Metric:
    """A membership metric, whose scores are the `Attacker`'s attribute of the metric's name."""

    def measure(metric: Metric, context: "AttackContext") -> Measured:
        values = context.membership(metric, attrgetter(metric.name))
        return Measured(values, figures=context.pairs if pairs else {})

    return Metric(label, "lower", summary, "attack", measure)


def _set_membership(metric: Metric, context: "AttackContext") -> Measured:
    outcomes = context.guesses(lambda attacker: attacker.monte_carlo)
    label = f"{metric.label}: accuracy on sets of {outcomes[0].set_size}"
    pair = [outcome.set_accuracy() for outcome in outcomes]
    return Measured({metric.name: context.estimate(metric, label, pair)})


def _property_inference(metric: Metric, context: "AttackContext") -> Measured:
    members, classes = context.game.members, context.n_classes
    pair = [exposure.class_share_error(a.released, members, classes) for a in context.attackers]
    return Measured({metric.name: context.value(metric, metric.label, pair)})


def _attribute_inference(metric: Metric, context: "AttackContext") -> Measured:
    return Measured(context.sides(metric, exposure.reconstruction_error))


def _dcr(metric: Metric, context: "AttackContext") -> Measured:
    found = {attacker: exposure.closest_record(attacker) for attacker in context.attackers}
    values = context.sides(metric, lambda attacker: found[attacker][0])
    label, shares = "Share of images closer to a member", [share for _, share in found.values()]
    values[f"{metric.name}_share"] = context.value(metric, label, shares, better="lower")
    return Measured(values, figures=context.pairs)


def _disclosure(metric: Metric, context: "AttackContext") -> Measured:
    radius = exposure.disclosure_radius(context.game)
    measure, label = partial(exposure.disclosed, radius=radius), f"Disclosed within {radius:.3g}"
    return Measured(context.sides(metric, measure, label), figures=context.pairs)


def _collisions(metric: Metric, context: "AttackContext") -> Measured:
    return Measured(context.sides(metric, exposure.collisions))


def _identifiability(metric: Metric, context: "AttackContext") -> Measured:
    measure = partial(exposure.identifiable, spacing=exposure.spacing_within_sides(context.game))
    return Measured(context.sides(metric, measure), figures=context.pairs)


def _generalisation_gap(metric: Metric, context: "AttackContext") -> Measured:
    game = context.game
    real = [context.features(side, game.targets) for side in (game.members, game.non_members)]
    sides = [
        MembersAndOthers(*(frechet(ours, side) for side in real))
        for ours in context.released_features
    ]
    gaps = [others - members for members, others in sides]
    return context.in_space(metric, gaps, parts=sides[0]._asdict())


def _dispersion(metric: Metric, context: "AttackContext") -> Measured:
    return context.in_space(metric, list(map(exposure.dispersion, context.released_features)))


def _model_inversion(metric: Metric, context: "AttackContext") -> Measured:
    from ppds_bench.evaluation.membership.caps import Caps
    from ppds_bench.kinds.images.attacks import inversion

    game = context.game
    images = {a: inversion.inverted(a.released, context.n_classes) for a in context.attackers}
    scores = {attacker: inversion.resemblance(game, found) for attacker, found in images.items()}

    def means(attacker: "Attacker") -> MembersAndOthers:
        cosines = scores[attacker]
        return MembersAndOthers(cosines[: game.targets].mean(), cosines[game.targets :].mean())

    values = context.sides(metric, means, f"{metric.label}: cosine")
    values |= context.membership(metric, scores.__getitem__)
    if context.budget:
        key = f"{metric.name}_advantage"
        values[key] = replace(values[key], cap=Caps(*context.budget).advantage())
    if context.private:
        return Measured(values)
    figure = inversion.inversion_figure(images[context.attackers[0]], game.members)
    return Measured(values, figures={"inversion": figure})


GAN_LEAKS = _membership(
    "GAN-Leaks", "Membership, by the distance to the closest synthetic image", pairs=True
)
GAN_LEAKS_CALIBRATED = _membership(
    "Calibrated GAN-Leaks", "GAN-Leaks, less the distance to reference data", pairs=True
)
MONTE_CARLO = _membership("Monte Carlo", "Membership, by the synthetic images within a radius")
LOGAN = _membership("LOGAN", "Membership, by a classifier of synthetic against reference data")
DOMIAS = _membership("DOMIAS", "Membership, by the ratio of synthetic to reference density")
MODEL_INVERSION = Metric(
    "Model inversion",
    "lower",
    "Likeness of members to the images that a classifier of the samples is surest of",
    "attack",
    _model_inversion,
)
SET_MEMBERSHIP = Metric(
    "Set membership",
    "lower",
    "Which of two sets of records was trained on",
    "attack",
    _set_membership,
)
PROPERTY_INFERENCE = Metric(
    "Error in guessed class shares",
    "higher",
    "Error in class shares guessed from synthetic labels",
    "attack",
    _property_inference,
)
ATTRIBUTE_INFERENCE = Metric(
    "Reconstruction error",
    "higher",
    "Error in filling the hidden half of a real image",
    "attack",
    _attribute_inference,
)
DCR = Metric(
    "Distance to closest record",
    "higher",
    "Distance from a synthetic image to the closest record",
    "attack",
    _dcr,
)
DISCLOSURE = Metric(
    "Disclosed",
    "lower",
    "Records with a synthetic image within a small radius",
    "attack",
    _disclosure,
)
COLLISIONS = Metric(
    "Copied exactly",
    "lower",
    "Records that a synthetic image copies exactly",
    "attack",
    _collisions,
)
IDENTIFIABILITY = Metric(
    "ε-identifiability",
    "lower",
    "Records nearer to a synthetic image than to a real one",
    "attack",
    _identifiability,
)
GENERALISATION_GAP = Metric(
    "Generalisation gap",
    "lower",
    "Fréchet distance to held-out less training records",
    "attack",
    _generalisation_gap,
    "chosen",
)
DISPERSION = Metric(
    "Dispersion",
    "higher",
    "How far apart the most distinct synthetic images lie",
    "attack",
    _dispersion,
    "chosen",
)
