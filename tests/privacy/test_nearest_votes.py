"""The nearest-neighbour vote of rows and of images: its counts, sensitivity, noise and refusals."""

import math

import numpy as np
import pytest
import torch
from own_tables import categories
from scipy.spatial import distance
from support import blobs, handle, schema_of

from ppds_bench.core import PrivacyError, Records
from ppds_bench.core.records import SampledRecords
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.nearest_votes import NO_VOTE, Candidates
from ppds_bench.privacy.plan import Plan, Release

OWN, IMAGES = Release("own", "adaptive"), schema_of()
LINE = {0: np.arange(10.0)[:, None]}


def of_rows(rows, person=None, multiplier=0.0, **more):
    schema = TableSchema.of(categories(10, 2, **more), 10)
    records = Records(np.array(rows, float).reshape(-1, 2), person=person)
    return handle(records, schema, OWN, multiplier)[0].row_queries("own")


def of_images(records, multiplier=0.0):
    return handle(records, IMAGES, OWN, multiplier)[0].record_queries("own")


def test_the_nearest_candidate_is_scipys():
    random = np.random.default_rng(0)
    points, candidates = 1e6 + random.normal(size=(3000, 40)), 1e6 + random.normal(size=(900, 40))
    groups, of_candidates = random.integers(4, size=3000), random.integers(3, size=900)
    distances = distance.cdist(points, candidates) + 1e9 * (groups[:, None] != of_candidates)
    wanted = np.where(groups == 3, NO_VOTE, distances.argmin(1))
    assert (Candidates(candidates, of_candidates, 40).nearest(points, groups) == wanted).all()


def test_equal_candidates_leave_every_vote_to_the_first():
    random = np.random.default_rng(0)
    candidates = Candidates(np.tile(random.random((7, 333)), (41, 1)), None, 333)
    assert candidates.nearest(random.random((501, 333)), np.zeros(501, int)).max() == 6


def test_rows_vote_within_their_group_and_a_cell_without_a_code_lies_at_zero():
    rows = [[0, 0], [3, 0], [9, 0], [9, 1], [np.nan, 0], [4, np.nan]]
    candidates = [[1.0], [4.0], [1.8]]
    assert of_rows(rows).nearest_votes(candidates, LINE, 1).tolist() == [2, 4, 0]
    within = of_rows(rows).nearest_votes(candidates, LINE, 1, by=1, groups=[0, 0, 1])
    assert within.tolist() == [2, 2, 1]


def test_a_persons_votes_are_cut_to_a_norm_of_one():
    """At a bound of 2, one row weighs a half, and votes of (3, 4) are cut to (0.6, 0.8)."""
    rows, person = [[0, 0]] + [[1, 0]] * 3 + [[2, 0]] * 4, np.repeat([5, 9], [1, 7])
    votes = of_rows(rows, person, rows_per_person=2).nearest_votes(LINE[0][:3], LINE, 1)
    assert votes.tolist() == pytest.approx([0.5, 0.6, 0.8])


def test_a_table_in_parts_is_counted_whole():
    schema = TableSchema.of(categories(10, 2), 10)
    parts = [Records(np.array([[code, 0.0]] * (code + 1))) for code in range(3)]
    records = SampledRecords(parts[0].x, parts=lambda: iter(parts))
    queries = CountingHandle(records, schema, handle(parts[0], schema, OWN)[1]).row_queries("own")
    for _ in range(2):
        assert queries.nearest_votes(LINE[0][:3], LINE, 0.5).tolist() == [1, 2, 3]


def test_images_vote_within_their_class():
    records, candidates = blobs(IMAGES), blobs(IMAGES, 1, 12)
    distances = distance.cdist(records.x.reshape(120, -1), candidates.x.reshape(12, -1))
    labels = np.roll(candidates.y, 1)
    wanted = (distances + 99 * (records.y[:, None] != labels)).argmin(1)
    votes = of_images(records).nearest_votes(
        torch.tensor(candidates.x), 1, labels=torch.tensor(labels)
    )
    assert votes.tolist() == np.bincount(wanted, minlength=12).tolist()


@pytest.mark.parametrize(
    ("value", "move"), [(0.5, 1), (-40, 1), (3e38, 1), (math.inf, 0), (math.nan, 0)]
)
def test_one_more_image_adds_one_vote_or_none(value, move):
    records, candidates = blobs(IMAGES), torch.tensor(blobs(IMAGES, 1, 12).x).repeat(3, 1, 1, 1)
    x = np.concatenate([np.full((1, 1, 8, 8), value, np.float32), records.x])
    more = Records(x, np.append(0, records.y))
    without, within = (of_images(r).nearest_votes(candidates, 1) for r in (records, more))
    assert (within - without).abs().sum() == move


def test_an_images_features_are_the_same_to_the_last_bit_among_any_others():
    weights, records = (
        torch.randn(64, 37, generator=torch.Generator().manual_seed(0)),
        blobs(IMAGES),
    )
    whole, part = (
        handle(some, IMAGES, OWN)[0].record_queries("own", lambda x: (x.flatten() @ weights).exp())
        for some in (records, records[7:8])
    )
    assert torch.equal(whole._x[7:8], part._x)


def test_one_person_moves_the_votes_of_images_by_a_norm_of_one():
    records, candidates = blobs(IMAGES), torch.tensor(blobs(IMAGES, 1, 12).x)
    whole = Records(records.x, records.y, np.repeat([0, 3, 4, 8], [1, 2, 17, 100]))
    votes = of_images(whole).nearest_votes(candidates, 1)
    for gone in (0, 3, 4, 8):
        others = of_images(whole[whole.person != gone]).nearest_votes(candidates, 1)
        assert float((votes - others).norm()) == pytest.approx(1)


def test_four_votes_at_epsilon_one_have_the_known_noise_and_a_fifth_is_refused():
    """A Gaussian release at ε = 1 and δ = 1e-5 needs 3.7306, so four need 7.461."""
    multiplier = calibrate(Plan((OWN,)), 1, 1e-5).multipliers["own"]
    rows, images = of_rows([], None, multiplier), of_images(blobs(IMAGES)[:0], multiplier)
    for queries, arguments in [
        (rows, (np.zeros((5000, 1)), LINE)),
        (images, (torch.zeros(5000, 64),)),
    ]:
        assert queries.deviation(1 / 4) == pytest.approx(7.461, abs=1e-3)
        noise = [np.asarray(queries.nearest_votes(*arguments, 1 / 4)) for _ in range(4)]
        assert np.std(noise) == pytest.approx(7.461, rel=0.02)
        with pytest.raises(PrivacyError, match="cannot pay"):
            queries.nearest_votes(*arguments, 1e-6)


@pytest.mark.parametrize(
    ("candidates", "embedding", "options", "message"),
    [
        ([[0.0, 1.0]], LINE, {}, "1 finite coordinates"),
        ([[math.nan]], LINE, {}, "1 finite coordinates"),
        (np.zeros((0, 1)), LINE, {}, "needs candidates"),
        ([[0.0]], {0: np.zeros((3, 1))}, {}, "needs 10 lines"),
        ([[0.0]], {2: np.zeros((3, 1))}, {}, "no column 2"),
        ([[0.0]], LINE, {"by": 1}, "both"),
        ([[0.0]], LINE, {"by": 1, "groups": [-1]}, "one group"),
    ],
)
def test_a_malformed_vote_is_refused_and_costs_nothing(candidates, embedding, options, message):
    queries = of_rows([[1, 0]])
    with pytest.raises(PrivacyError, match=message):
        queries.nearest_votes(candidates, embedding, 1, **options)
    assert queries.nearest_votes([[0.0]], LINE, 1).tolist() == [1]
