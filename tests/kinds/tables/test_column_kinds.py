"""A column's type, from planted noised counts of its cells' forms."""

from types import SimpleNamespace

import numpy as np
import pytest

from ppds_bench.kinds.tables.column_forms import Form
from ppds_bench.kinds.tables.column_kinds import KindEstimator
from ppds_bench.kinds.tables.text import Cells


@pytest.mark.parametrize(
    ("others", "kind"),
    [
        # Four counts of pure noise add up to 7.7, which is under four deviations of their sum.
        ({Form.INTEGER: 1.5, Form.REAL: 1.5, Form.TEXT: 1.5, Form.TIME: 3.2}, "date"),
        ({Form.INTEGER: 0.5, Form.REAL: -0.5, Form.TEXT: 12}, "category"),
    ],
)
def test_noise_in_the_other_forms_does_not_turn_dates_into_categories(others, kind):
    deviations = np.zeros(len(Form))
    deviations[[Form.DATE, *others]] = [200, *others.values()]
    queries = SimpleNamespace(
        tally=lambda *question: deviations,
        deviation=lambda part: 30.0,
        names={},
        named=Cells.of([]),
        names_deviation=30.0,
    )
    assert KindEstimator("admitted", queries, is_target=False).kind() == kind
