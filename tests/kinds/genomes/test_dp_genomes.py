"""What the methods for genomes keep, and their contract."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from own_genomes import site_names, two_populations
from support import fitted, handle, method_of, sampled

from ppds_bench.core import Records
from ppds_bench.kinds.genomes import made_up
from ppds_bench.kinds.genomes.methods import denoising, model
from ppds_bench.kinds.genomes.methods.queries import PLAN, Groups, Queries
from ppds_bench.kinds.genomes.schema import UNKNOWN, GenomeSchema


def released(records, schema, eps, *settings, name="dp_genomes"):
    method = method_of(name, "dataset=panel", *settings, profile="fast")
    return sampled(method, fitted(method, records, schema, eps).state, schema, 3000)


def correlations(x):
    return np.corrcoef(x.reshape(-1, x.shape[2]).T)


@pytest.mark.parametrize("name", ["dp_genomes", "independent"])
def test_the_contract_is_kept(ppds, name):
    result = ppds(f"check {name} dataset=panel")
    assert result.exit_code == 0, result.stdout
    assert "other records under the same releases" in " ".join(result.stdout.split())


def test_frequencies_and_structure_are_kept_and_the_baseline_has_only_the_first():
    x, schema = two_populations(1000, 200), GenomeSchema.of(site_names(200), 1000)
    pairs = np.triu_indices(200, 1)
    for name, least, most in (("dp_genomes", 0.9, 1), ("independent", -0.05, 0.05)):
        samples = released(Records(x), schema, 3, name=name).x
        assert np.abs(samples.mean((0, 1)) - x.mean((0, 1))).mean() < 0.012
        assert (
            least < np.corrcoef(correlations(x)[pairs], correlations(samples)[pairs])[0, 1] < most
        )


@pytest.mark.parametrize("phasing", ["unphased", "haploid"])
def test_close_sites_keep_their_correlation_without_the_phase(phasing):
    schema = GenomeSchema.of(made_up.made_up_sites(60), 3000, phasing=phasing)
    x = made_up.drawn(schema, 3000, 0).x[:, : schema.ploidy]
    shuffled = np.random.default_rng(0).permuted(x, axis=1).repeat(3 - schema.ploidy, 1)
    errors = []
    for within in (50_000, 0):
        samples = released(Records(shuffled), schema, 10, f"method.linked_within={within}")
        gaps = correlations(samples.x[:, : schema.ploidy]) - correlations(x)
        errors.append(np.abs(np.diag(gaps, 1)).mean())
    assert errors[0] < 0.05 < 0.12 < errors[1]


def test_populations_keep_their_shares_and_frequencies_even_with_one_group():
    x, y = two_populations(1500, 50), np.arange(1500) % 2
    kept = (y == 0) | (np.arange(1500) < 500)
    real = Records(x, y)[kept]
    schema = GenomeSchema.of(site_names(50), len(real), ("a", "b"))
    for groups in ("null", 1):
        samples = released(real, schema, 10, f"method.groups={groups}")
        assert samples.y.mean() == pytest.approx(0.25, abs=0.01)
        for label in (0, 1):
            own, expected = (each.x[each.y == label].mean((0, 1)) for each in (samples, real))
            assert np.abs(own - expected).mean() < 0.02


def test_unknown_alleles_hardly_move_a_frequency():
    x = two_populations(1000, 50)
    gapped = np.where(np.random.default_rng(1).random(x.shape) < 0.15, UNKNOWN, x).astype(np.int8)
    samples = released(Records(gapped), GenomeSchema.of(site_names(50), 1000), math.inf)
    assert np.abs(samples.x.mean((0, 1)) - x.mean((0, 1))).mean() < 0.008


@pytest.mark.parametrize("members", [1, 5])
def test_one_unit_moves_each_sum_by_no_more_than_its_noise_is_scaled_to(members, monkeypatch):
    x = np.concatenate([two_populations(20, 12) * 0, np.ones((members, 2, 12), np.int8)])
    x[-1, :, :3] = UNKNOWN
    people = Records(x, np.arange(len(x)) % 2, np.minimum(np.arange(len(x)), 20))
    schema, asked = GenomeSchema.of(site_names(12), 20, ("a", "b")), []
    groups = Groups(np.array([[0.0] * 12, [0.1] * 12]))
    for records in (people[:20], people if members > 1 else replace(people, person=None)):
        data, ledger = handle(records, schema, PLAN.releases[0])

        def release(_, exact, sensitivity, share):
            asked.append((exact.clone(), sensitivity))
            return exact

        monkeypatch.setattr(ledger, "release", release)
        queries = Queries(data)
        queries.means(groups, 0.7, 0.1)
        queries.means(groups, 0.7, 0.1, of_populations=True)
        queries.mean_length(groups, 0.1)
        queries.shares(groups, 0.1)
        queries.products(groups, np.arange(1, 12), 0.3, 0.1)
    for (without, bound), (within, _) in zip(asked[:5], asked[5:], strict=True):
        assert 0.6 * bound < torch.dist(without, within) <= bound * (1 + 1e-9)


def test_pooling_is_nearly_as_good_as_inverse_variance_with_the_groups_known():
    random = np.random.default_rng(0)
    truth = random.uniform(0.2, 0.8, (2, 5000))[[0, 0, 0, 1, 1, 1]]
    deviations = np.array([0.02, 0.04, 0.08, 0.05, 0.05, 0.05])
    rows = truth + deviations[:, None] * random.standard_normal(truth.shape)
    errors = (denoising.pooled(rows, deviations) - truth).std(1)
    best = (deviations.reshape(2, 3) ** -2).sum(1).repeat(3) ** -0.5
    np.testing.assert_allclose(errors, best, rtol=0.05)


def test_samples_have_the_models_frequencies_to_within_a_few_alleles():
    frequencies = np.random.default_rng(0).uniform(0.3, 0.7, (2, 30))
    linkage = np.where(np.arange(30) == 29, -0.4, 0.0)
    mixture = model.Mixture(np.array([[0.25, 0.75]]), frequencies, np.zeros((1, 30)), linkage)
    schema, labels = GenomeSchema.of(site_names(30), 1), torch.zeros(2000)
    torch.manual_seed(0)
    ((x, _),) = model.sampled(mixture.state(), schema, labels)
    x, means = x.numpy(), [0.25, 0.75] @ frequencies
    assert np.abs(x.sum((0, 1)) - 4000 * means).max() < 3
    between = np.cov(frequencies.T, aweights=[0.25, 0.75], ddof=0)
    within = -0.4 * np.sqrt((frequencies * (1 - frequencies))[:, 28:].prod(1)) @ [0.25, 0.75]
    found = np.cov(x.reshape(-1, 30).T)
    assert found[28, 29] == pytest.approx(between[28, 29] + within, abs=0.002)
    assert np.abs(found - between)[np.triu_indices(29, 1)].mean() < 0.004


def test_a_residual_is_that_from_the_nearest_group():
    random = np.random.default_rng(0)
    groups = Groups(random.random((4, 30)))
    for calls in random.integers(UNKNOWN, 2, (20, 2, 30), np.int8):
        filled = np.where(calls < 0, groups.frequencies.mean(0), calls).mean(0)
        nearest = np.linalg.norm(groups.frequencies - filled, axis=1).argmin()
        expected = np.where(calls < 0, 0, calls - groups.frequencies[nearest]).mean(0)
        residual, group = groups.residual(torch.from_numpy(calls))
        assert (group, residual.tolist()) == (nearest, expected.tolist())
