"""A generator that is a set of synthetic images, with equally many for each class."""

import torch
from torch import Tensor

from ppds_bench.core.interfaces.method import Batches, State
from ppds_bench.models.training import SAMPLE_BATCH


def as_state(images: Tensor, classes: int) -> State:
    """`images` are in [0, 1], class after class. They are stored in 8 bits."""
    return {"images": images.mul(255).round().byte().unflatten(0, (classes, -1))}


def drawn(state: State, labels: Tensor) -> Batches:
    """A class's stored images in a random order. None comes twice before all have come."""
    images, wanted_labels = state["images"], labels.cpu()
    places = torch.empty_like(wanted_labels)
    for label in range(len(images)):
        order, wanted = torch.randperm(images.shape[1]), wanted_labels == label
        places[wanted] = order[torch.arange(int(wanted.sum())) % len(order)]
    for batch, place in zip(labels.split(SAMPLE_BATCH), places.split(SAMPLE_BATCH), strict=True):
        yield images[batch.cpu(), place].to(labels.device) / 255, batch
