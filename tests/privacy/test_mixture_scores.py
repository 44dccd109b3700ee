"""A mixture's scores: against a loop over the rows, and within their sensitivity."""

import numpy as np
import pytest
from own_tables import categories
from scipy import stats
from support import handle

from ppds_bench.core import PrivacyError, Records
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.mixture_scores import Mixture, Scores
from ppds_bench.privacy.plan import Release

LINE = np.linspace(-2, 2, 5)
EMBEDDING = {0: LINE[:, None], 1: LINE[:, None]}


def queries(rows, multiplier=0.0, person=None, **more):
    schema = TableSchema.of(categories(5, 5, 3, **more), 10)
    records = Records(np.array(rows, float), person=person)
    return handle(records, schema, Release("m", "adaptive"), multiplier)[0].row_queries("m")


def mixture_of(random, scale=1.0):
    """The third class has no component."""
    factors = scale * (np.eye(2) + random.normal(size=(3, 2, 2)) / 4)
    return Mixture(np.array([0, 1, 0]), random.random(3) + 0.1, random.normal(size=(3, 2)), factors)


def densities(mixture, point):
    parts = zip(*mixture[1:], strict=True)
    return np.array([w * stats.multivariate_normal(m, f @ f.T).pdf(point) for w, m, f in parts])


def test_the_answers_are_those_of_a_loop_over_the_rows():
    random = np.random.default_rng(0)
    rows, mixture = random.integers((5, 5, 3), size=(40, 3)), mixture_of(random)
    wanted, right = np.zeros((3, 7)), 0.0
    for *codes, label in rows[rows[:, 2] < 2]:
        own = densities(mixture, LINE[codes]) * (mixture.classes == label)
        right += own.sum() / densities(mixture, LINE[codes]).sum()
        score = np.zeros((3, 7))
        for k in range(3):
            z = np.linalg.solve(mixture.factors[k], LINE[codes] - mixture.means[k])
            second = (np.outer(z, z) - np.eye(2)).ravel() / np.sqrt(2)
            score[k] = own[k] / own.sum() * np.array([1, *(1.5 * z), *second])
        wanted += score * min(1, 3 / np.linalg.norm(score))
    asked = queries(rows)
    np.testing.assert_allclose(asked.mixture_scores(mixture, EMBEDDING, 0.5, by=2, clip=3), wanted)
    assert asked.mixture_accuracy(mixture, EMBEDDING, 0.5, by=2) == pytest.approx(right)


def test_unclipped_scores_are_the_sums_of_residuals_and_of_their_products():
    single = Mixture(np.array([0]), np.ones(1), np.array([[1.0, 0]]), 0.5 * np.eye(2)[None])
    flat = queries([[4, 3, 0], [3, 1, 0]]).mixture_scores(single, EMBEDDING, 1, by=2, clip=99)
    counts, first, second = Scores.of(flat, 2)
    assert (counts.tolist(), first.tolist()) == ([2], [[2, 0]])
    np.testing.assert_allclose(second, [[[2, 4], [4, 6]]])


@pytest.mark.parametrize("scale", [1.0, 1e-3, 1e-90, 1e90])
def test_no_person_moves_an_answer_by_more_than_its_sensitivity(monkeypatch, scale):
    asked, random = [], np.random.default_rng(0)
    monkeypatch.setattr(
        Ledger, "release", lambda _, r, exact, by, **how: asked.append(exact / by) or exact
    )
    moves = []
    for _ in range(40):
        person = np.repeat(np.arange(5), random.integers(1, 6, 5))
        rows = random.integers((5, 5, 3), size=(len(person), 3)).astype(float)
        rows[person == 0] = rows[0]
        rows[random.random(rows.shape) < 0.05] = np.nan
        options = [mixture_of(random, scale) for _ in range(2)]
        for part in (person > 0, slice(None)):
            own = queries(rows[part], 0, person[part], rows_per_person=2)
            own.mixture_scores(options[0], EMBEDDING, 0.1, by=2, clip=0.7)
            own.select_mixture(options, EMBEDDING, 0.1, by=2, clip=0.7)
            own.mixture_accuracy(options[0], EMBEDDING, 0.1, by=2)
        sums, merits, right = (asked[k + 3] - asked[k] for k in range(-6, -3))
        moves.append([np.linalg.norm(sums), np.abs(merits).max(), np.abs(right).max()])
    assert np.max(moves) <= 1 + 1e-9
    assert scale != 1 or (np.max(moves, 0) > 0.9).all()


@pytest.mark.parametrize(
    "change",
    [
        {"weights": np.array([1.0, 0, 1])},
        {"means": np.full((3, 2), np.nan)},
        {"means": np.zeros((3, 3))},
        {"factors": np.ones((3, 2, 2))},
        {"classes": np.array([0, -1, 0])},
    ],
)
def test_a_faulty_mixture_is_refused(change):
    mixture = mixture_of(np.random.default_rng(0))._replace(**change)
    with pytest.raises(PrivacyError, match="needs"):
        queries([[0, 0, 0]]).mixture_scores(mixture, EMBEDDING, 1, by=2, clip=1)
