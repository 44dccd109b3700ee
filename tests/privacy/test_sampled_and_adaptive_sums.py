"""Sums of a Poisson batch, and sums that take shares of an adaptive total."""

import numpy as np
import pytest
import torch
from opacus.accountants import PRVAccountant
from support import blobs, handle, schema_of

from ppds_bench.audit import probes
from ppds_bench.core import PrivacyError, Records
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.plan import Plan, Release, with_clip_estimates

SCHEMA = schema_of()
RECORDS = blobs(SCHEMA)
PEOPLE = Records(RECORDS.x, RECORDS.y, np.repeat([0, 4, 5, 9], [1, 2, 17, 100]))


def numbered(person=None):
    """Each record holds its unit's number."""
    units = np.arange(4) if person is None else np.unique(person, return_inverse=True)[1]
    x = np.ones((len(units), *SCHEMA.shape), np.float32) * units[:, None, None, None].astype("f")
    return Records(x, np.zeros(len(units), np.int64), person)


def by_unit(data, name="a", **options):
    """For each unit, the norm of what it added."""

    def vector(x, y):
        return torch.full((2,), 1e4) + x[0, 0, :2], x[0, 0, 0].long()

    return data.noised_sum(name, vector, clip=3.0, groups=4, **options).flatten(1).norm(dim=1)


@pytest.mark.parametrize("outer", [False, True])
@pytest.mark.parametrize("person", [None, PEOPLE.person])
def test_each_unit_joins_a_sum_independently_at_the_rate_and_adds_one_bound(person, outer):
    data, ledger = handle(numbered(person), SCHEMA, Release("a", "sum", 1000, 0.3))
    added = torch.stack([by_unit(data, outer=outer) for _ in range(1000)]) / (9 if outer else 3)
    assert added.round(decimals=3).unique().tolist() == [0, 1]
    assert added.mean(0).tolist() == pytest.approx([0.3] * 4, abs=0.045)
    assert (added.sum(1) == 0).float().mean() == pytest.approx(0.7**4, abs=0.04)
    assert ledger.uses == {"a": 1000}
    with pytest.raises(PrivacyError, match="planned uses"):
        by_unit(data)


@pytest.mark.filterwarnings("ignore")
def test_a_sampled_sum_has_the_noise_that_opacus_asks_for():
    plan = Plan((Release("a", "sum", 5, 0.1),))
    assert with_clip_estimates(plan) == plan
    multiplier, accountant = calibrate(plan, 1, 1e-5).multipliers["a"], PRVAccountant()
    accountant.history = [(multiplier, 0.1, 5)]
    assert accountant.get_epsilon(1e-5) == pytest.approx(1, abs=0.02)
    data, _ = handle(RECORDS[:0], SCHEMA, plan.releases[0], multiplier)
    noise = data.noised_sum("a", lambda x, y: (x.flatten(), y), clip=2.0, groups=100)
    assert (noise.std(), data.deviation("a")) == pytest.approx([2 * multiplier] * 2, rel=0.03)


def test_the_audits_canaries_show_in_a_sampled_sum():
    included = np.arange(200) % 2 == 0
    scores = probes.scores(calibrate(Plan((Release("a", "sum", 40, 0.3),)), 50, 1e-5), included, 0)
    assert np.mean((scores > 0) == included) > 0.9


@pytest.mark.parametrize("person", [None, PEOPLE.person])
def test_each_unit_adds_one_bound_to_an_adaptive_sum(person):
    data, _ = handle(numbered(person), SCHEMA, Release("a", "adaptive"))
    assert by_unit(data, share=0.5).tolist() == pytest.approx([3] * 4, rel=1e-4)


def test_an_adaptive_sums_noise_follows_its_share_of_one_total():
    """One Gaussian release at ε = 1 and δ = 1e-5 needs a multiplier of 3.7306."""
    release = Release("a", "adaptive")
    multiplier = calibrate(Plan((release,)), 1, 1e-5).multipliers["a"]
    data, _ = handle(RECORDS[:0], SCHEMA, release, multiplier)
    noise = data.noised_sum("a", lambda x, y: (x.flatten(), y), clip=2.0, groups=100, share=0.25)
    assert (noise.std(), data.deviation("a")) == pytest.approx([2 * 2 * 3.7306] * 2, rel=0.03)
    data.record_queries("a").laplace_counts(lambda x, y: y, 3, 0.7)
    with pytest.raises(PrivacyError, match="cannot pay"):
        by_unit(data, share=0.06)


@pytest.mark.parametrize(("mechanism", "share"), [("sum", 0.5), ("adaptive", None)])
def test_only_an_adaptive_sum_takes_a_share(mechanism, share):
    with pytest.raises(PrivacyError, match="only if it is adaptive"):
        by_unit(handle(RECORDS, SCHEMA, Release("a", mechanism))[0], share=share)
