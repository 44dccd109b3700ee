"""Privacy gain on each kind of data, and the caps that stand beside the attacks."""

import numpy as np
import pytest

from ppds_bench.config import plugins
from ppds_bench.core import Records, Schema, registry
from ppds_bench.evaluation.comparison import Comparison
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.evaluation.membership.caps import Caps

RUN = "run classifiers=[] metrics=[privacy_gain] --jobs 1 --json"


def gain_of(train, test, samples):
    sets = {"train": train, "test": test, "synthetic": samples}
    sets = {role: Records(np.array(x, float)[:, None]) for role, x in sets.items()}
    comparison = Comparison(
        Schema((1,)),
        sets.get,
        len(samples),
        (),
        Evaluator().as_python,
        Evaluator().closest_distances,
        lambda: sets["train"],
        lambda: None,
    )
    metric = plugins.metric("privacy_gain", None)
    return metric.measure(metric, comparison).values


def test_a_worked_value():
    train, test = np.arange(20), 100 + np.arange(20)
    # The nearest half of the 40 targets has 15 members, so TPR − FPR is 0.75 − 0.25.
    values = gain_of(train, test, [*train[:15], *test[:5]])
    assert values["privacy_gain_advantage"].value == 0.5
    assert (values["privacy_gain"].value, values["privacy_gain"].parts["on_real"]) == (0.5, 1)


def test_records_that_all_share_a_value_leave_nothing_to_gain():
    gain = gain_of([1] * 500, [1] * 500, [7] * 50)["privacy_gain"]
    assert (gain.value, gain.parts["on_real"]) == (0, pytest.approx(0, abs=0.1))


def test_too_few_held_out_records_give_a_reason():
    assert "20 held-out" in gain_of(range(50), range(19), range(50))["privacy_gain"].reason


@pytest.mark.parametrize("kind", registry.built_in("kind"))
def test_a_copy_gains_nothing_and_held_out_records_gain_all(ppds, kind, request):
    dataset = plugins.kind(kind, None).small_dataset
    if kind == "text":  # Its made-up texts repeat, so a copy hardly shows who is a member.
        dataset = f"banking77 fraction=0.1 --data-dir {request.getfixturevalue('data_dir')}"
    details = ppds(f"{RUN} method=real dataset={dataset}").record["metric_details"]
    gain = details["privacy_gain"]
    assert gain["parts"]["on_real"] > 0.8
    assert gain["value"] == pytest.approx(0, abs=0.02) and gain["real"] > 0.6
    assert details["privacy_gain_advantage"]["cap"] is None


def test_a_private_fit_stays_within_its_cap(ppds):
    record = ppds(f"{RUN} method=independent dataset=clinic eps=1").record
    advantage = record["metric_details"]["privacy_gain_advantage"]
    assert advantage["value"] < advantage["cap"] == pytest.approx(0.1066, abs=1e-3)


def test_caps_agree_with_worked_values():
    general, gaussian = Caps(1, 1e-5), Caps(1, 1e-5, mu=0.268)
    assert general.tpr(0.001) == pytest.approx(0.002728, abs=1e-6)
    assert general.tpr(0.001, units=8) == 1
    assert general.advantage() == pytest.approx((np.e - 1 + 2e-5) / (np.e + 1))
    assert gaussian.tpr(0.01) == pytest.approx(0.0198, abs=1e-4)
    assert gaussian.tpr(0.5, units=2) == pytest.approx(0.704, abs=1e-3)
