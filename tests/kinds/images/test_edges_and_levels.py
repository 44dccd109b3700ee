"""Edge features and their search, the diffusion model's plan, and images of other grounds."""

import numpy as np
import pytest
import torch
from support import blobs, fitted, image_contract, method_of, sampled, schema_of

from ppds_bench.core import Records
from ppds_bench.data import datasets
from ppds_bench.kinds.images.methods import contrast
from ppds_bench.kinds.images.methods.numerics import curvature, edges
from ppds_bench.kinds.images.methods.numerics.edge_space import EdgeSpace

DIGITS = datasets.load("digits", None, "train")
SCHEMA = schema_of(classes=10, size=len(DIGITS))


@pytest.mark.parametrize(("sides", "cell"), [((32, 32), 4), ((6, 10), 2), ((2, 2), 2)])
def test_the_compiled_slope_is_autograds(sides, cell):
    torch.manual_seed(0)
    x = torch.rand(3, 1, *sides, requires_grad=True)
    wanted = torch.rand_like(edges.energies(x, cell))
    ((edges.energies(x, cell) - wanted).square().sum() / 2).backward()
    torch.testing.assert_close(edges.slope(x.detach(), wanted, cell), x.grad, atol=1e-5, rtol=1e-3)


def test_stripes_have_their_energy_at_their_own_angle_whatever_their_sign():
    stripes = 0.5 + 0.4 * torch.cos(2.3 * torch.arange(16.0)).expand(1, 16, 16)
    upright, lying, negative = (edges.energies(x, 4) for x in (stripes, stripes.mT, 1 - stripes))
    assert (upright.mean((1, 2)).argmax(), lying.mean((1, 2)).argmax()) == (0, 2)
    torch.testing.assert_close(upright, negative)


def test_the_curvatures_slope_is_autograds():
    torch.manual_seed(0)
    # Differences of these levels are zero or large, so the smoothing near zero changes nothing.
    x = (torch.randint(5, (3, 1, 12, 8)) / 4).requires_grad_()
    wanted = torch.rand(3, 3, 3, 2)
    ((curvature.strengths(x, 4) - wanted).square().sum() / 2).backward()
    torch.testing.assert_close(curvature.slope(x.detach(), wanted, 4), x.grad)


def test_upright_lines_of_one_pixel_curve_only_across():
    lines = (torch.arange(12) % 2).expand(1, 12, 12) * 0.25
    middle = curvature.strengths(lines, 4)[:, 1, 1]
    assert middle.tolist() == pytest.approx([0.5, 0.01, 0.01], abs=1e-3)


@pytest.mark.parametrize("curved", [False, True])
@pytest.mark.parametrize("shape", [(3, 18, 23), (1, 16, 16)])
def test_the_search_finds_images_with_the_wanted_features(shape, curved):
    torch.manual_seed(0)
    space, x = EdgeSpace(shape, curved), torch.tensor(blobs(schema_of(shape, size=8)).x)
    wanted = torch.vmap(space.features)(x)
    start, found = (
        (torch.vmap(space.features)(space.images(wanted, steps, 0)) - wanted).norm()
        for steps in (0, 30)
    )
    assert found < (0.4 if space.colour else 0.25) * start  # Colours stay coarse.
    torch.testing.assert_close(
        space.basis.T @ space.basis, torch.eye(len(space.basis)), atol=1e-5, rtol=0
    )


@pytest.mark.parametrize("start", ["none", "dp_gmm", "dp_gmm_edges"])
def test_dpdm_keeps_the_contract_from_any_start(start):
    contract = image_contract(method_of("dpdm", f"method.pretraining={start}"))
    assert contract.replay().startswith("other records")
    assert contract.resume().startswith("from step")


def test_dpdm_learns_the_classes_by_private_steps_alone():
    schema = schema_of()
    settings = "pretraining=none steps=200 batch_size=16 draws=1 learning_rate=0.01"
    settings += " sampling_steps=12 patch=4 widths=[32] guidance=1"
    method, records = method_of("dpdm", *(f"method.{s}" for s in settings.split())), blobs(schema)
    samples = sampled(method, fitted(method, records, schema, 1000).state, schema, 90)
    real, ours = (
        np.stack([r.x[r.y == k].mean(0).ravel() for k in range(3)]) for r in (records, samples)
    )
    assert torch.cdist(torch.tensor(ours), torch.tensor(real)).argmin(1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("ground", "ink", "eps", "found"),
    [(0, 1, 50, None), (1, 0, 2, [1, 0]), (0.75, 0.5, 200, [0.75, 0.5]), (0.25, 0.5, 5, None)],
)
def test_the_levels_are_found_where_noise_allows_and_samples_have_them(ground, ink, eps, found):
    records = Records(ground + (ink - ground) * DIGITS.x**3, DIGITS.y)
    method = contrast.WithNormalisedContrast(method_of("dp_gmm"))
    state = fitted(method, records, SCHEMA, eps).state
    assert (state[contrast.KEY].tolist() if contrast.KEY in state else None) == found
    assert sampled(method, state, SCHEMA, 500).x.mean() == pytest.approx(records.x.mean(), abs=0.03)


def test_finding_levels_keeps_the_contract():
    contract = image_contract(contrast.WithNormalisedContrast(method_of("dp_merf")))
    assert contract.replay().startswith("other records")
    assert contract.resume().startswith("from step")
