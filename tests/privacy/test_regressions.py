"""The sums that declared regressions release: their sensitivity, their noise and their cost."""

import numpy as np
import pytest
from own_trials import table, values

from ppds_bench.core import PrivacyError, Records
from ppds_bench.kinds.tables.analyses import terms
from ppds_bench.kinds.tables.analyses.weighting import Weighting
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Plan, Release
from ppds_bench.privacy.stream import SecretStream

TABLE = table("cox", "logistic", "linear", rows_per_person=2)
STATISTICS, _ = Weighting([r.design for r in terms.regressions(TABLE)], values(seed=1)).statistics()


def queries(rows, person=None, multiplier=0.0):
    budget = Budget(Plan((Release("it", "adaptive"),)), 1.0, 1e-5, {"it": multiplier})
    ledger = Ledger(budget, SecretStream(None, 0))
    data = CountingHandle(Records(rows, person=person), TableSchema.of(TABLE, len(rows)), ledger)
    return data.regressions("it", range(rows.shape[1]))


@pytest.mark.parametrize("odd", [0, 1e6, -1e6, 1e160, 1e308, np.inf, np.nan])
@pytest.mark.parametrize("column", [1, 2, 4])
def test_no_row_moves_a_sum_by_more_than_the_bound(odd, column):
    rows, added = values(300), np.array([[1, 90, 1, 1, 40, 2.0]])
    added[0, column] = odd
    before, after = (
        queries(some).noised_sum(STATISTICS, 2.0, 1) for some in (rows, np.vstack([rows, added]))
    )
    moved = np.linalg.norm(after - before)
    assert moved <= 2 + 1e-9
    assert moved > 0 or odd > 1e100  # A row whose statistics overflow adds nothing.


def test_a_person_with_many_rows_moves_a_sum_by_the_bound():
    rows = np.vstack([values(300), np.tile([1, 90, 1, 1, -20, 2], (50, 1))])
    person = np.minimum(np.arange(350), 300)
    before = queries(rows[:300], person[:300]).noised_sum(STATISTICS, 2.0, 1)
    after = queries(rows, person).noised_sum(STATISTICS, 2.0, 1)
    assert np.linalg.norm(after - before) == pytest.approx(2)


def test_the_noise_grows_with_the_bound_and_shares_one_total_with_the_marginals():
    exact, noisy = queries(values(50)).noised_sum(STATISTICS, 3.0, 1), queries(values(50), None, 2)
    errors = [noisy.noised_sum(STATISTICS, 3.0, 0.01) - exact for _ in range(90)]
    assert np.std(errors) == pytest.approx(2 * 3 / 0.1, rel=0.06)
    noisy.marginals.measure((0,), 0.1)
    with pytest.raises(PrivacyError, match="cannot pay"):
        noisy.noised_sum(STATISTICS, 3.0, 0.01)


@pytest.mark.parametrize("bound", [0, -1, np.inf, np.nan])
def test_a_sum_needs_a_bound(bound):
    with pytest.raises(PrivacyError, match="clipping norm"):
        queries(values(5)).noised_sum(STATISTICS, bound, 1)


@pytest.mark.parametrize("change", [np.flip, lambda times: times * np.nan])
def test_the_times_of_risk_sets_must_rise(change):
    cox = STATISTICS[0]
    unsorted = cox._replace(risk_sets=cox.risk_sets._replace(times=change(cox.risk_sets.times)))
    with pytest.raises(PrivacyError, match="must rise"):
        queries(values(5)).noised_sum([unsorted], 1, 1)
