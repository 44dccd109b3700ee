"""The replay test and the audit see the answers to each of a method's own adaptive questions."""

import pytest
from asking_methods import RECORD_QUESTIONS, ROW_QUESTIONS, AskingRecords, AskingRows

from ppds_bench.audit import short_fits, trials
from ppds_bench.check.contract import Contract
from ppds_bench.config import compose_run
from ppds_bench.kinds.images.made_up import MadeUpImages
from ppds_bench.kinds.tables.made_up import MadeUpTables

METHODS = [*map(AskingRows, ROW_QUESTIONS), *map(AskingRecords, RECORD_QUESTIONS)]
EACH = pytest.mark.parametrize("method", METHODS, ids=str)


def short_fit(method, eps):
    name, dataset = ("mst", "clinic") if type(method) is AskingRows else ("noise", "digits")
    config = compose_run([f"method={name}", f"dataset={dataset}", f"eps={eps}"])
    return short_fits.shrink(config, method, white_box=True)


@EACH
def test_the_answers_are_all_that_the_fit_learns(method):
    made_up = MadeUpTables() if type(method) is AskingRows else MadeUpImages()
    contract = Contract(method, made_up, made_up.schema, eps=0.1)
    assert contract.replay().startswith("other records")
    assert contract.plan().endswith("ε = 0.1")
    with short_fits.isolated_torch_state():
        assert trials.Replay(short_fit(method, 1))(1, 0) == [0]


@EACH
def test_the_audits_attacker_tells_the_worlds_apart_where_the_noise_is_small(method):
    with short_fits.isolated_torch_state():
        attack = trials.ReleaseAttack(short_fit(method, 100))
        without, within = ([attack(world, seed)[0] for seed in range(10)] for world in (0, 1))
    assert sum(without) < 0 < sum(within)
