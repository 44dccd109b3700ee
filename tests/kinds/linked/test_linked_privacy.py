"""That each view is one of single people, and that the audit sees what clipping is for."""

import numpy as np
import pytest
from support import CPU

from ppds_bench.core import PrivacyError
from ppds_bench.kinds.linked import views
from ppds_bench.kinds.linked.made_up import MadeUpPeople
from ppds_bench.kinds.linked.methods import scaling
from ppds_bench.kinds.linked.people import People, Rows, Tables
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.fact_queries import Portion, Queries
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.marginals import Marginals
from ppds_bench.privacy.plan import Budget, Plan, Release
from ppds_bench.privacy.stream import SecretStream

MADE_UP = MadeUpPeople()
SCHEMA = MADE_UP.schema


def handle(records):
    names = [scaling.release_of(table) for table in SCHEMA.tree.tables]
    plan = Plan(tuple(Release(name, "adaptive") for name in names))
    budget = Budget(plan, 1.0, 1e-5, dict.fromkeys(names, 0.0))
    return CountingHandle(records, SCHEMA, Ledger(budget, SecretStream(None, 0)))


SCALES = scaling.measure(handle(MADE_UP.records(SCHEMA)))
NUMBERS = views.Numbers(np.arange(4), np.array([np.nan, 0, 0, np.nan]), np.ones(4), np.ones(4))
OF_ROWS = [
    *(views.Totals(table, 2) for table in (1, 2, 3)),
    *(views.Columns(table, 2) for table in range(4)),
    *(views.Features(table, 2, SCALES) for table in (1, 2, 3)),
    views.Squares(2, 2, SCALES[2].quadtree.squares),
]


@pytest.mark.parametrize("view", [*OF_ROWS, views.Root(SCALES), views.Scores(SCALES, NUMBERS)])
def test_a_view_of_many_people_is_their_own_views_together(view):
    people = People.joined([MADE_UP.records(SCHEMA, count=8), MADE_UP.other_records(SCHEMA)[:8]])
    whole = SCHEMA.viewed(people, view)[0]
    parts = [SCHEMA.viewed(people[k : k + 1], view)[0] for k in range(len(people))]
    np.testing.assert_equal(whole.x, np.concatenate([part.x for part in parts]))
    owners = np.repeat(np.arange(len(people)), [len(part) for part in parts])
    np.testing.assert_equal(
        np.arange(len(people)) if whole.person is None else whole.person, owners
    )
    assert not len(SCHEMA.viewed(people[:0], view)[0])


@pytest.mark.parametrize("view", OF_ROWS)
def test_a_person_of_many_rows_moves_a_marginal_by_at_most_1(view):
    many, own = np.zeros(300, np.int64), np.arange(300)
    rows = [([[90, 1]], [0]), ([[19_000, 120]], many), ([[60, 51, 8]], many), ([[1, 160]], own)]
    target = [Rows(np.repeat(values, len(p), 0).astype(float), np.array(p)) for values, p in rows]
    others = MADE_UP.records(SCHEMA, count=30)
    worlds = others, People.joined([others, Tables(target, SCHEMA.tree.parents).packed()])
    before, after = (
        handle(world).view(view).marginals("rows of visits").measure((0,), 1) for world in worlds
    )
    assert 0.4 < np.linalg.norm(after - before) <= 1 + 1e-9


@pytest.mark.parametrize(
    "view",
    [
        lambda tables: tables,
        (1, 2),
        views.Columns(1, 0),
        views.Columns(1, np.nan),
        views.Totals(0, 1),
        views.Features(-1, 1, SCALES),
        views.Squares(2, 1, np.ones((40_000, 3), int)),
    ],
)
def test_nothing_else_is_a_view(view):
    with pytest.raises(PrivacyError, match="own views"):
        handle(MADE_UP.records(SCHEMA, count=3)).view(view)


def test_a_portion_is_charged_to_the_whole():
    whole = Queries(2.0)
    portion = Portion(whole, 0.25, 3)
    portion.cells(np.ones(1), 0.4)
    assert (portion.spent, whole.spent, portion.deviation(1)) == pytest.approx((0.4, 0.1, 4.0))


@pytest.mark.parametrize("method", ["linked_aim", "independent"])
def test_the_methods_keep_the_contract(ppds, method):
    assert ppds(f"check {method} dataset=visits").exit_code == 0


@pytest.mark.parametrize("is_clipped", [True, False])
def test_the_audit_refutes_a_version_without_clipping(ppds, monkeypatch, is_clipped):
    def unclipped(self, columns):
        parts = [
            (codes, np.full(len(person), self._row_weight)) for codes, person in self._long_parts
        ]
        return self._count([columns], parts)[0]

    if not is_clipped:
        monkeypatch.setattr(Marginals, "_clipped_count", unclipped)
    result = ppds("audit method=independent dataset=visits eps=1 --runs 40 --jobs 1")
    assert result.exit_code == (0 if is_clipped else 1)


def test_the_mechanisms_on_tensors_see_no_line():
    budget = Budget(Plan((Release("it", "sum"),)), 1.0, 1e-5, {"it": 0.0})
    data = PrivateData(
        MADE_UP.records(SCHEMA, count=9), SCHEMA, Ledger(budget, SecretStream(CPU, 0))
    )
    assert not data.noised_sum("it", lambda x, y: (x.new_ones(1), y), groups=1, clip=1.0).any()


def test_people_are_counted_only_between_rising_numbers_of_rows():
    data = handle(MADE_UP.records(SCHEMA, count=9)).view(views.Columns(1, 2))
    with pytest.raises(PrivacyError, match="must rise"):
        data.marginals("rows of visits").people_by_rows(np.array([4, 2, 8]), 1)


@pytest.mark.parametrize(
    "view",
    [
        views.Scores(SCALES, NUMBERS._replace(centre=np.ones((3, 4)))),
        views.Root({1: SCALES[1]}),
        views.Root(SCALES | {1: SCALES[1]._replace(histograms=SCALES[1].histograms * 2)}),
        views.Root(SCALES | {3: SCALES[3]._replace(frequent=np.array([2]))}),
        views.Root(SCALES | {2: SCALES[2]._replace(quadtree=None)}),
    ],
)
def test_a_views_arrays_must_suit_the_tree(view):
    with pytest.raises(PrivacyError, match="own views"):
        handle(MADE_UP.records(SCHEMA, count=3)).view(view)


def test_numbers_at_which_floats_would_lose_the_noise_are_refused():
    marginals = (
        handle(MADE_UP.records(SCHEMA, count=9))
        .view(views.Columns(0, 1))
        .marginals("rows of visits")
    )
    for estimate, offset in ((-(2.0**60), 0.0), (0.0, 2.0**60)):
        with pytest.raises(PrivacyError, match="at most"):
            marginals.select([(1,)], [np.full(2, estimate)], 0.1, offsets=offset)
    with pytest.raises(PrivacyError, match="needs a group"):
        marginals.merge(1, np.array([0, 32_767]))
    release = Release("it", "adaptive")
    ledger = Ledger(Budget(Plan((release,)), 1.0, 1e-5, {"it": 1.0}), SecretStream(None, 0))
    for norm in (1e-315, 1e160):
        with pytest.raises(PrivacyError, match="clipping norm"):
            ledger.release(release, np.zeros(1), norm, share=0.1)
