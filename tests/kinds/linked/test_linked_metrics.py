"""The metrics of linked tables, against worked values and other libraries."""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

from ppds_bench.kinds.linked import visits
from ppds_bench.kinds.linked.made_up import MadeUpPeople
from ppds_bench.kinds.linked.metrics import attacks, links, order, pictures, series, traces
from ppds_bench.kinds.linked.metrics.sets import Sets
from ppds_bench.kinds.linked.people import Rows, Tables
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.columns import Column

SCHEMA = MadeUpPeople.schema
TREE = Tree(
    (
        LinkedTable("people", (Column("sex", "category", ("f", "m")),), key="id"),
        LinkedTable(
            "events",
            (Column("day", "integer", bounds=(0, 9)), Column("event", "category", ("a", "b"))),
            *(0, None, "id", "day", "event"),
        ),
    )
)


def people(*rows):
    """Each is a sex, and a list of days with their events."""
    events = [(k, *event) for k, (_, own) in enumerate(rows) for event in own]
    root = Rows(np.array([[sex] for sex, _ in rows], float), np.arange(len(rows)))
    return Tables(
        [root, Rows(np.array(events, float)[:, 1:], np.array(events)[:, 0])], TREE.parents
    )


def test_links_and_order_have_their_worked_values():
    real = people((0, [(0, 0), (2, 1), (2, 0)]), (1, [(1, 1)]))
    other = people((0, [(0, 0), (2, 1)]), (1, [(1, 1)]), (1, [(0, 0), (2, 1)]), (0, []))
    sets = Sets(TREE, {"train": real, "synthetic": other, "test": real}.get)
    assert links.children(sets, "synthetic") == {"events": 0.75}
    assert links.columns(sets, "synthetic")["events.event"] == pytest.approx(0.1)
    assert links.parent_child(sets, "synthetic")["events"] == pytest.approx((0.4 + 0.35) / 2)
    assert order.transitions(sets, "synthetic") == {"events.event": 0.5}
    assert order.gaps(sets, "synthetic") == {"events": 0.5}
    assert order.next_event(sets, "test") == {"events": 1.0}


def test_autocorrelation_is_that_of_pandas():
    values, parent = SCHEMA.tables(visits.drawn(300, 0)).rows[1]
    rows = pd.DataFrame({"pulse": values[:, 1], "parent": parent}).dropna()
    wanted = rows.pulse.corr(rows.groupby("parent").pulse.shift(2))
    assert order.autocorrelation(Rows(*rows.to_numpy().T), 2) == pytest.approx(wanted)


def test_edit_distances_are_the_recursive_ones():
    @functools.cache
    def distance(a, b):
        if not (a and b):
            return len(a) + len(b)
        return min(
            distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0])
        )

    random = np.random.default_rng(0)
    lines = random.integers(3, size=(2, 60, 7))
    lines[np.arange(7) >= random.integers(8, size=(2, 60, 1))] = -1
    wanted = [distance(tuple(a[a >= 0]), tuple(b[b >= 0])) for a, b in zip(*lines, strict=True)]
    assert series.edit_distances(*lines).tolist() == wanted


def test_windows_have_their_worked_values():
    rising, falling = np.array([[0, 0], [1, 1], [2, 4.0]]), np.array([[0, 4], [1, 1], [2, 0.0]])
    assert series.correlation_gap(rising, falling, by_rank=True) == pytest.approx(2)
    assert series.correlation_gap(rising, falling, by_rank=False) == pytest.approx(
        8 / (52 / 3) ** 0.5
    )
    assert series.mean_cosine(np.array([[1, 0.0]]), np.array([[1, 1.0]])) == pytest.approx(0.5**0.5)
    pair = np.array([[0.0], [1.0]])
    assert series.mmd(pair, pair + 100) == pytest.approx((1 + np.exp(-0.5)) ** 0.5)


def test_traces_have_their_worked_values():
    corner, far, parent = [0.01, 0.01], [0.99, 0.99], np.array([0, 0, 1, 1])
    real, other = (Rows(np.array([corner, corner, corner, end]), parent) for end in (corner, far))
    assert traces.trips(real, other) == pytest.approx(1.5 - 0.75 * np.log2(3))
    middle = Rows(np.full((2, 2), 0.5), np.array([0, 1]))
    half = Rows(np.array([[0.5, 0.5], [2, 2]]), np.array([0, 1]))
    # A random rectangle holds the middle a quarter of the time, and half of its count is then lost.
    assert traces.range_error(middle, half) == pytest.approx(0.125, abs=0.04)
    assert traces.popularity(other, other) == pytest.approx(1)


def test_the_survival_curve_is_that_of_statsmodels():
    random = np.random.default_rng(0)
    times, events = random.integers(20, size=200) * 1.0, random.integers(2, size=200) * 1.0
    wanted, (distinct, shares) = SurvfuncRight(times, events), pictures.kaplan_meier(times, events)
    np.testing.assert_allclose(shares[np.isin(distinct, wanted.surv_times)], wanted.surv_prob)


@pytest.mark.parametrize(("seed", "leaks"), [(0, True), (2, False)])
def test_the_attacks_find_copied_people_and_nothing_in_new_ones(seed, leaks):
    seeds = {"train": 0, "test": 1, "synthetic": seed}
    sets = Sets(SCHEMA.tree, lambda role: SCHEMA.tables(visits.drawn(500, seeds[role])))
    found = [
        m.measure(replace(m, name="it"), sets).values["it"]
        for m in (attacks.MEMBERSHIP, attacks.LINKAGE)
    ]
    gains = [value.value - value.real for value in found]
    if leaks:
        assert gains[0] > 0.45 and found[1].value > 0.95 > 0.7 > found[1].real
    else:
        assert gains == pytest.approx([0, 0], abs=0.1)


def test_every_metric_runs_and_the_real_people_beat_independent_rows(ppds):
    words = "dataset=visits eps=10 metrics=[all] classifiers=[linear] samples=1000 --jobs 1 --json"
    real, other = (ppds(f"run method={name} {words}").record for name in ("real", "independent"))
    assert not real["metric_failures"] and not other["metric_failures"]
    for name in (
        "parent_child",
        "gaps",
        "autocorrelation",
        "window_pearson",
        "trips",
        "range_queries",
    ):
        assert real["metrics"][name] < other["metrics"][name], name
    assert {"trajectories", "survival", "density_map"} <= real["files"].keys()
