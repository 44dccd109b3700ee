"""The metrics against scikit-allel, and the attacks on planted leaks."""

import math
from dataclasses import replace

import allel
import numpy as np
import pytest
from own_genomes import two_populations
from scipy import stats
from support import fitted, method_of, sampled

from ppds_bench.config import plugins
from ppds_bench.core import Records
from ppds_bench.kinds.genomes import made_up
from ppds_bench.kinds.genomes.metrics import attacks, pictures
from ppds_bench.kinds.genomes.metrics.sets import Sets
from ppds_bench.kinds.genomes.schema import HAPLOID, GenomeSchema

SCHEMA = GenomeSchema.of(made_up.made_up_sites(40), 200, ("a", "b"))
PEOPLE = {
    "train": made_up.drawn(SCHEMA, 200, 0),
    "test": made_up.drawn(SCHEMA, 90, 1),
    "synthetic": Records(two_populations(150, 40), np.arange(150) % 2),
}


def measured(name, people=PEOPLE, schema=SCHEMA, guarantee=None):
    metric = plugins.metric(name, None, "genomes")
    return metric.measure(metric, Sets(schema, people.get, guarantee)).values


def genotypes(records):
    return allel.GenotypeArray(records.x.transpose(2, 0, 1).clip(-1))


def with_gaps(records, seed):
    """Some alleles are missing, and some people haploid."""
    x = np.where(np.random.default_rng(seed).random(records.x.shape) < 0.1, -1, records.x)
    x[::7, 1] = HAPLOID
    return replace(records, x=x.astype(np.int8))


def frequency_error(real, other):
    first, second = (genotypes(each).count_alleles(1).to_frequencies() for each in (real, other))
    major = np.arange(len(first)), first.argmax(1)
    return np.abs(first[major] - second[major]).mean()


def fixation_index(real, other):
    above, below = allel.hudson_fst(*(genotypes(each).count_alleles(1) for each in (real, other)))
    return above.sum() / below.sum()


def population_fixation(*sides):
    real, other = (fixation_index(each[each.y == 0], each[each.y == 1]) for each in sides)
    return abs(real - other)


def heterozygosity(*sides):
    counts = [
        (genotypes(each).count_het(axis=0), genotypes(each).count_called(axis=0)) for each in sides
    ]
    return stats.ks_2samp(*(het[called > 0] / called[called > 0] for het, called in counts))[0]


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("allele_frequencies", frequency_error),
        ("fixation_index", fixation_index),
        ("population_fixation", population_fixation),
        ("heterozygosity", heterozygosity),
    ],
)
def test_a_metric_of_single_sites_agrees_with_scikit_allel(name, oracle):
    people = {role: with_gaps(each, len(each)) for role, each in PEOPLE.items()}
    value = measured(name, people)[name]
    expected = [oracle(people["train"], people[role]) for role in ("synthetic", "test")]
    assert [value.value, value.real] == pytest.approx(expected)


@pytest.mark.parametrize("phasing", ["phased", "unphased"])
def test_the_metrics_of_pairs_agree_with_scikit_allel(phasing):
    def correlations(role):
        calls = genotypes(PEOPLE[role])
        return allel.rogers_huff_r(
            np.asarray(calls.to_haplotypes() if phasing == "phased" else calls.to_n_alt())
        )

    positions = np.array([int(name.split(":")[1]) for name in SCHEMA.sites])
    first, second = np.triu_indices(40, 1)
    bins = np.log2(positions[second] - positions[first]).astype(int)
    near = [(bins == power) & (second - first <= 16) for power in set(bins[second - first <= 16])]
    real, agreements, errors = correlations("train"), [], []
    for other in map(correlations, ("synthetic", "test")):
        agreements.append(stats.pearsonr(real, other)[0])
        errors.append(
            np.mean([abs((real[pairs] ** 2 - other[pairs] ** 2).mean()) for pairs in near])
        )
    for name, expected in (("site_correlations", agreements), ("r2_by_distance", errors)):
        value = measured(name, schema=replace(SCHEMA, phasing=phasing))[name]
        assert [value.value, value.real] == pytest.approx(expected, abs=1e-5)


def test_the_principal_components_agree_with_scikit_allel():
    real, other = (genotypes(PEOPLE[role]).to_n_alt() / 2 for role in ("train", "test"))
    expected, model = allel.pca(real, 2, scaler="center")
    found = pictures.coordinates({role: PEOPLE[role] for role in ("train", "test")})
    np.testing.assert_allclose(abs(found["train"]), abs(expected), atol=0.01)
    np.testing.assert_allclose(abs(found["test"]), abs(model.transform(other)), atol=0.01)


@pytest.mark.parametrize(
    "name",
    [name for name in plugins.registry.groups("metric", "genomes")["all"] if "eps" not in name],
)
def test_a_metric_copes_with_one_constant_site_and_nobody_held_out(name):
    nothing = Records(np.zeros((30, 2, 1), np.int8))
    people = {"train": nothing, "synthetic": nothing, "test": nothing[:0]}
    for value in measured(name, people, GenomeSchema.of(["1:1:A:G"], 30)).values():
        assert value.real is None and value.reason
        assert value.value == (0 if name in ("allele_frequencies", "heterozygosity") else None)


def test_the_attacks_scores_are_worked_values():
    member, others = np.int8([[[1], [1]]]), np.int8([[[0], [0]], [[0], [1]]])
    samples = np.int8([[[1], [1]], [[1], [0]]])
    # With half an allele added, the samples have 0.7 and the others 0.3. Without one, 1/2 or 1/6.
    expected = [(0.7 / 0.3) ** 2, (0.3 / 0.5) ** 2, 0.7 * 0.3 / (1 / 6 * 5 / 6)]
    # Each is divided by the ratio of two reference alleles, which is what frequencies of 0 expect.
    expected = np.divide(expected, [(0.3 / 0.7) ** 2, (0.3 / 0.5) ** 2, (0.3 / (5 / 6)) ** 2])
    found = attacks.log_ratios(member, others, samples, np.zeros((3, 1)))
    assert np.exp(found) == pytest.approx(expected)
    targets = np.int8([[[1, 1, 1, 0], [0, 1, 1, 0]], [[1, 1, 1, 1], [HAPLOID] * 4]])
    samples = np.int8([[[0, 0, 0, 0], [0, 1, 0, 0]]])
    assert attacks.closeness(targets[:1], targets[1:], samples, "phased").tolist() == [-1, -3]


@pytest.fixture(scope="module")
def cohort():
    schema = GenomeSchema.of(made_up.made_up_sites(2000), 100)
    return schema, {"train": made_up.drawn(schema, 100, 0), "test": made_up.drawn(schema, 300, 1)}


def test_each_attack_finds_its_planted_leak_and_nothing_in_other_people(cohort):
    schema, people = cohort
    random, members = np.random.default_rng(0), people["train"].x
    leaks = {
        "likelihood_ratio": random.permuted(members, axis=0),  # Only the frequencies are left.
        "nearest_haplotype": members ^ (random.random(members.shape) < 0.05),
    }
    for name, leak in leaks.items():
        found = measured(name, people | {"synthetic": Records(leak)}, schema)
        assert found[name].value > 0.95 and found[f"{name}_tpr_1"].value > 0.5
        unrelated = measured(name, people | {"synthetic": made_up.drawn(schema, 100, 2)}, schema)
        assert unrelated[name].value == pytest.approx(0.5, abs=0.1)


def test_the_attacks_are_within_their_caps_at_eps_1_and_one_passes_them_without_noise(cohort):
    (schema, people), method = cohort, method_of("dp_genomes", profile="fast")

    def attacked(name, eps):
        samples = sampled(method, fitted(method, people["train"], schema, eps).state, schema, 200)
        return measured(name, people | {"synthetic": samples}, schema, (1, 1e-5)).values()

    for name in ("likelihood_ratio", "nearest_haplotype"):
        area, rate = attacked(name, 1)
        caps = [math.e / (1 + math.e), math.e * 4 / 301]  # The fourth highest of 300 non-members
        assert [area.cap, rate.cap] == pytest.approx(caps, 1e-3)
        assert area.value < area.cap and rate.interval[0] < rate.cap
    assert all(value.interval[0] > value.cap for value in attacked("likelihood_ratio", math.inf))
