"""The noised scores of dependence, and the selection by the worst cell."""

import numpy as np
import pytest
from own_tables import categories
from support import handle

from ppds_bench.core import Records
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Release

PAIRS = [(0, 1), (0, 2), (1, 2)]


def marginals(rows, multiplier=0.0, person=None, **more):
    records = Records(np.array(rows, float), person=person)
    schema = TableSchema.of(categories(3, 3, 3, **more), 10)
    return handle(records, schema, Release("m", "adaptive"), multiplier)[0].marginals("m")


def test_a_score_is_the_l1_distance_from_independence():
    rows = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]
    assert marginals(rows).measure_dependence(PAIRS, 1).tolist() == [4, 0, 0]


def test_the_scores_noise_follows_the_root_of_their_number():
    noise = marginals([[0, 0, 0]], 2.0).measure_dependence(PAIRS * 1200, 0.25)
    assert noise.std() == pytest.approx(4 * 60 * 2 / 0.5, rel=0.05)


def test_the_worst_cell_decides_and_not_the_sum_of_errors():
    own, spread = marginals([[0, 0, 0]] * 5), np.full((3, 3), 4.0)
    assert own.select_by_worst_cell(PAIRS[:2], [spread, np.zeros((3, 3))], 0.5) == 1
    assert own.select(PAIRS[:2], [spread, np.zeros((3, 3))], 0.5) == 0


def test_no_person_moves_an_answer_by_more_than_its_sensitivity(monkeypatch):
    asked, random = [], np.random.default_rng(0)
    monkeypatch.setattr(
        Ledger, "release", lambda _, r, exact, by, **how: asked.append(exact / by) or exact
    )
    moves = []
    for _ in range(150):
        person = np.repeat(np.arange(12), random.integers(1, 9, 12))
        # All others agree, and the first person holds values that nobody else does.
        rows = np.where(person[:, None] == 0, random.integers(1, 3, (len(person), 1)), [0, 0, 0])
        estimates, bound = (
            list(random.random((3, 3, 3)) * [[[30]], [[1]], [[9]]]),
            random.integers(1, 6),
        )
        estimates[0][0, 0] = 0
        for part in (person > 0, slice(None)):
            own = marginals(rows[part], 0, person[part], rows_per_person=3)
            own.clip_people(bound)
            own.measure_dependence(PAIRS, 0.5)
            own.select_by_worst_cell(PAIRS, estimates, 0.5)
        scores, worst, more_scores, more_worst = asked[-4:]
        moves.append([np.linalg.norm(more_scores - scores), np.abs(more_worst - worst).max()])
    assert np.max(moves) <= 1 + 1e-9
    assert (np.max(moves, 0) > 0.85).all()
