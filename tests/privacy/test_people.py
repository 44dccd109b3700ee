"""One person moves each mechanism no further than one record does, however many they bring."""

import copy

import numpy as np
import pytest
import torch
from support import CPU, PRIVATE, blobs, handle, method_of, same_state, schema_of

from ppds_bench.core import Records
from ppds_bench.core.progress import Progress
from ppds_bench.kinds.images.methods.class_proportions import WithClassProportions
from ppds_bench.pipeline import fit
from ppds_bench.privacy import people
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Release, with_clip_estimates
from ppds_bench.privacy.stream import SecretStream

SCHEMA = schema_of()


def crowd(seed=0, sizes=(1, 2, 700, 5, 40)):
    records = blobs(SCHEMA, seed, sum(sizes))
    return Records(records.x, records.y, np.repeat(3 * np.arange(len(sizes)), sizes))


def exact_sum(records, clip, outer=False):
    data, _ = handle(records, SCHEMA, Release("a", "sum"))
    return data.noised_sum("a", lambda x, y: (x.flatten()[:2], y), clip=clip, groups=3, outer=outer)


def test_a_persons_mean_is_clipped_over_all_groups():
    rows, group = torch.tensor([[3.0, 0], [0, 4]]).double(), torch.tensor([0, 1])
    clipped = people.weighted(rows, group, torch.tensor([0, 0]), 1.0, outer=False)
    assert clipped.flatten().tolist() == pytest.approx([0.6, 0, 0, 0.8], abs=1e-4)


@pytest.mark.parametrize(("outer", "wanted"), [(False, [2.5, 2]), (True, [337**0.5 / 2, 4])])
def test_norms_need_no_weighted_bincount_which_cuda_cannot_repeat(monkeypatch, outer, wanted):
    monkeypatch.setattr(torch.Tensor, "bincount", lambda values: torch.bincount(values))
    rows = torch.tensor([[3.0, 0], [0, 4], [2, 0]]).double()
    norms = people.norms(rows, torch.tensor([0, 1, 1]), torch.tensor([0, 0, 1]), outer=outer)
    assert norms.tolist() == pytest.approx(wanted)


@pytest.mark.parametrize("outer", [False, True])
@pytest.mark.parametrize("bound", [0.05, 9.0])
def test_the_fast_sum_is_the_plain_one(outer, bound):
    records = crowd()
    rows, group = torch.tensor(records.x[:, 0, 0, :4]).double() - 0.4, torch.tensor(records.y)
    person = torch.tensor(records.person // 3)

    def laid_out(vectors, mine):
        terms = vectors[:, :, None] * vectors[:, None] if outer else vectors
        return torch.stack([terms[mine & (group == k)].sum(0) for k in range(3)])

    ours = people.weighted(rows, group, person, bound, outer=outer)
    for one in range(5):
        mean = laid_out(rows, person == one) / (person == one).sum()
        expected = mean * min(1, bound / mean.norm())
        assert torch.allclose(laid_out(ours, person == one), expected, rtol=1e-4)


@pytest.mark.parametrize("outer", [False, True])
def test_one_person_moves_a_sum_by_one_bound(outer):
    whole = crowd()
    for gone in np.unique(whole.person):
        gap = exact_sum(whole, 0.3, outer) - exact_sum(whole[whole.person != gone], 0.3, outer)
        assert 0 < gap.norm() <= (0.09 if outer else 0.3) * (1 + 1e-5)


def test_a_batch_has_a_person_at_the_rate_and_at_most_once():
    records, stream = crowd(), SecretStream(CPU, 0)
    everyone = people.People(records.person, records.y)
    batches = [records.person[everyone.everyone.batch(stream, 0.3)].ravel() for _ in range(3000)]
    assert all(len(set(batch)) == len(batch) for batch in batches)
    assert np.bincount(np.concatenate(batches) // 3) / 3000 == pytest.approx([0.3] * 5, abs=0.03)
    pools = [everyone.of_class(label).rows for label in range(3)]
    assert sorted(p for rows in pools for p in set(records.person[rows])) == [0, 3, 6, 9, 12]
    assert all((records.y[rows] == label).all() for label, rows in enumerate(pools))


def test_a_persons_records_share_a_shard():
    class Critic:
        def initial(self):
            return {"w": torch.zeros(1)}

    records = crowd()
    data, _ = handle(records, SCHEMA, Release("a", "shard_feedback", rate=1 / 50))
    shards = data.critics("a", Critic(), group_size=5, adam={})._shards
    assert len(set(zip(records.person, shards, strict=True))) == 5
    assert len(set(shards)) > 1


def test_the_class_shares_of_people_use_their_own_release():
    method = WithClassProportions(method_of("dp_merf"))
    budget = calibrate(with_clip_estimates(method.plan(SCHEMA, 10)), 10, 1e-5)
    options = {"seed": 0, "secret_seed": 0, "device": CPU, "progress": Progress()}
    receipt = fit.fit(method, crowd(0, [3] * 120), SCHEMA, budget, **options).receipt
    assert [release["uses"] for release in receipt["releases"]] == [1] * 4


@pytest.mark.parametrize("name", PRIVATE)
def test_people_reach_a_method_only_through_releases(name, monkeypatch):
    method, tape, release = method_of(name), [], Ledger.release
    budget = calibrate(with_clip_estimates(method.plan(SCHEMA, 10)), 10, 1e-5)
    options = {"seed": 0, "secret_seed": None, "device": CPU, "progress": Progress()}

    def record(*args, **more):
        tape.append(release(*args, **more))
        return copy.deepcopy(tape[-1])

    monkeypatch.setattr(Ledger, "release", record)
    first = fit.fit(method, crowd(0, [3] * 120), SCHEMA, budget, **options)
    assert 9.9 < first.receipt["epsilon"] <= 10
    monkeypatch.setattr(Ledger, "release", lambda *args, **more: tape.pop(0))
    assert same_state(first.state, fit.fit(method, crowd(1), SCHEMA, budget, **options).state)
