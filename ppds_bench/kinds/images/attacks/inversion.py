"""Model inversion: for each class, the image that a classifier of the released set is surest of."""

import numpy as np
import torch
from matplotlib.figure import Figure
from torch.nn import functional as F

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.evaluation.membership.game import Game, flat, subsample
from ppds_bench.kinds.images.attacks.recognition import unit_rows

_MOST_IMAGES, _TRAINING_STEPS, _DECAY = 4000, 40, 1e-3
_GREY, _CLIMBING_STEPS, _STRIDE = 0.5, 20, 0.01
"""A stride is the root mean square change of the pixels in one step."""
_SHOWN = 10


def _softmax_regression(records: Records, classes: int) -> torch.Tensor:
    """Its weights, with a column for each class, for images less their mean."""
    x, y = torch.tensor(flat(records)), torch.tensor(records.y)
    x = x - x.mean(0)
    scale = x.square().sum(1).mean().sqrt().clamp(min=1e-6)
    weights = torch.zeros(x.shape[1], classes, requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weights], max_iter=_TRAINING_STEPS, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = F.cross_entropy(x @ weights / scale, y) + _DECAY * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach() / scale


def inverted(released: Records, classes: int) -> Floats32:
    """For each class, a flat image that climbs a classifier's confidence from plain grey."""
    weights = _softmax_regression(subsample(released, _MOST_IMAGES, 0), classes)
    images, is_own = torch.full_like(weights.T, _GREY), torch.eye(classes, dtype=torch.bool)
    for _ in range(_CLIMBING_STEPS):
        logits = (images.requires_grad_() - _GREY) @ weights
        # The log odds rise with the confidence, and do not flatten out as it nears 1.
        log_odds = logits.diagonal() - logits.masked_fill(is_own, -1e9).logsumexp(1)
        (slope,) = torch.autograd.grad(log_odds.sum(), images)
        step = _STRIDE * len(weights) ** 0.5 * F.normalize(slope, dim=1)
        images = (images.detach() + step).clamp(0, 1)
    return images.contiguous().numpy()


def resemblance(game: Game, images: Floats32) -> Floats:
    """Each candidate's cosine to its class's inverted image, both less what all images share."""
    labels = np.append(game.members.y[: game.targets], game.non_members.y)
    offsets = unit_rows(game.candidates - flat(game.reference).mean(0))
    return np.einsum("ij,ij->i", offsets, unit_rows(images - _GREY)[labels], dtype=np.float64)


def inversion_figure(images: Floats32, members: Records) -> Figure:
    """The first classes' inverted images, below the mean of each one's members."""
    shown = np.unique(members.y)[:_SHOWN]
    means = [members.x[members.y == label].mean(0) for label in shown]
    sheet = np.block([means, list(images[shown].reshape(-1, *members.x.shape[1:]))])
    figure = Figure(figsize=(6.4, 1.75), dpi=100, layout="constrained")
    axes = figure.subplots()
    pixels = sheet.transpose(1, 2, 0) if len(sheet) == 3 else sheet.mean(0)
    axes.imshow(pixels, cmap="gray", vmin=0, vmax=1, extent=(0, len(shown), 2, 0))
    axes.set_xticks([])
    axes.set_yticks([0.5, 1.5], ["members' mean", "inverted"])
    axes.tick_params(length=0, labelsize=8)
    axes.set_title("Model inversion of a classifier of the samples", fontsize=10)
    return figure
