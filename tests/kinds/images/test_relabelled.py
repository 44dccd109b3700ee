import math

import numpy as np
import torch
from support import fitted, method_of, sampled, schema_of

from ppds_bench.data import datasets
from ppds_bench.kinds.images.methods.dp_gmm_relabelled import matched
from ppds_bench.kinds.images.methods.numerics.edge_space import EdgeSpace

DIGITS, HELD_OUT = (datasets.load("digits", None, part) for part in ("train", "test"))
SCHEMA = schema_of(classes=10, size=len(DIGITS))
METHOD = method_of(
    "dp_gmm_relabelled", "method.classifier_steps=60", "method.whitening_samples=300"
)


def classified(state, images):
    features = torch.vmap(EdgeSpace(SCHEMA.shape, curved=True).features)(torch.tensor(images))
    return (features @ state["classifier"] + state["intercepts"]).argmax(1).numpy()


def test_each_image_serves_one_label_at_most():
    wanted, given = torch.tensor([0, 1, 0, 2, 0]), torch.tensor([1, 0, 1, 0, 3])
    assert matched(wanted, given).tolist() == [1, 0, 3, -1, -1]


def test_the_classifier_knows_real_digits_and_labels_the_samples():
    state = fitted(METHOD, DIGITS, SCHEMA, math.inf).state
    assert np.mean(classified(state, HELD_OUT.x) == HELD_OUT.y) > 0.9
    # With the classes swapped in pairs, hardly any draw of the mixture has its own label.
    swapped = torch.arange(10) ^ 1
    state |= {
        "classifier": state["classifier"][:, swapped],
        "intercepts": state["intercepts"][swapped],
    }
    samples = sampled(METHOD, state, SCHEMA, 300)
    assert np.bincount(samples.y).tolist() == [30] * 10
    assert np.mean(classified(state, samples.x) == samples.y) > 0.9


def test_a_class_that_the_classifier_never_gives_keeps_the_mixtures_images():
    state = fitted(METHOD, DIGITS, SCHEMA, math.inf).state
    blind = state | {"intercepts": state["intercepts"] - 1e6 * torch.eye(10)[7]}
    samples = sampled(METHOD, blind, SCHEMA, 200)
    means = np.stack([DIGITS.x[DIGITS.y == label].mean(0) for label in range(10)])
    sevens = samples.x[samples.y == 7]
    nearest = np.square(sevens[:, None] - means).sum((2, 3, 4)).argmin(1)
    assert len(sevens) == 20 and np.mean(nearest == 7) > 0.8


def test_no_image_is_given_twice_when_the_classifier_seldom_agrees():
    state = fitted(METHOD, DIGITS, SCHEMA, math.inf).state
    shifted = {name: state[name].roll(1, -1) for name in ("classifier", "intercepts")}
    shifted["intercepts"][0] -= 1e6
    samples = sampled(METHOD, state | shifted, SCHEMA, 300)
    assert len(np.unique(samples.x.reshape(300, -1), axis=0)) == 300
