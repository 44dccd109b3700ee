"""GEM's marginals against a full joint table, and what its rounds choose."""

import numpy as np
import pytest
import torch
from own_tables import categories
from support import fitted, method_of

from ppds_bench.core import Records
from ppds_bench.kinds.tables.methods.gem import marginal_of
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.marginals import Marginals


@pytest.mark.parametrize("columns", [(2,), (0, 3), (0, 1, 3), (0, 1, 2, 3)])
def test_a_marginal_is_that_of_the_mixtures_joint_table(columns):
    random = np.random.default_rng(0)
    chances = [random.dirichlet(np.ones(size), 5) for size in (2, 3, 4, 2)]
    joint = np.einsum("ka,kb,kc,kd->abcd", *chances) / 5
    found = marginal_of([*map(torch.tensor, chances)], columns)
    np.testing.assert_allclose(found, np.einsum(joint, range(4), columns).ravel())


def test_the_tied_pair_is_measured_first_and_no_pair_twice(monkeypatch):
    asked, measure = [], Marginals.measure
    monkeypatch.setattr(
        Marginals, "measure", lambda own, c, share: asked.append(c) or measure(own, c, share)
    )
    rows = np.random.default_rng(0).integers(2, size=(3000, 2))[:, [0, 1, 0]].astype(float)
    schema = TableSchema.of(categories(2, 2, 2), len(rows))
    fitted(method_of("gem", "dataset=clinic"), Records(rows), schema)
    assert (asked[3], sorted(asked[3:])) == ((0, 2), [(0, 1), (0, 2), (1, 2)])
