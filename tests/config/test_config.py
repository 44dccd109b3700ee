import math

import pytest

from ppds_bench.config import compose_run
from ppds_bench.config.files import choices
from ppds_bench.core.keys import key_of


def compose(line):
    return compose_run(line.split())


@pytest.mark.parametrize(
    ("line", "method", "dataset"),
    [
        ("method=DP-MERF dataset=FashionMNIST", "dp_merf", "fashion_mnist"),
        ("method=DPCGAN dataset=Fashion-MNIST", "dp_cgan", "fashion_mnist"),
        ("Method=gswgan", "gs_wgan", "mnist"),
    ],
)
def test_names_match_whatever_their_case_and_separators(line, method, dataset):
    config = compose(line)
    assert (config.method.name, config.dataset.name) == (method, dataset)


@pytest.mark.parametrize(
    ("budget", "scenario", "eps", "size"),
    [
        ("eps=inf", "non_private", math.inf, 60_000),
        ("scenario=non-private", "non_private", math.inf, 60_000),
        ("eps=10", "eps10", 10, 60_000),
        ("eps=.2", "eps0.2", 0.2, 60_000),
        ("scenario=eps0.2", "eps0.2", 0.2, 60_000),
        ("eps=10 fraction=0.5", "half", 10, 30_000),
        ("eps=1 scenario=half", None, 1, 30_000),
        ("eps=3", None, 3, 60_000),
        ("eps=1 delta=1e-6", None, 1, 60_000),
    ],
)
def test_a_budget_has_one_scenario_however_it_is_typed(budget, scenario, eps, size):
    config = compose(f"method=dp_merf {budget}")
    assert (config.scenario, config.eps, config.schema.size) == (scenario, eps, size)


def test_a_typed_setting_beats_the_profile_which_beats_the_default():
    config = compose("method.batch_size=7 method=dpgan profile=paper")
    method = config.method.build()
    assert (method.batch_size, method.critic_hidden, method.grid) == (7, (512, 256), 14)
    assert config.evaluation.cnn_epochs == 50


@pytest.mark.parametrize(
    ("line", "samples"),
    [
        ("method=dp_merf scenario=half", 60_000),
        ("method=dpgen", 10_000),
        ("method=dpgen profile=paper", 60_000),
        ("method=dpgen samples=20000", 20_000),
    ],
)
def test_the_number_of_samples(line, samples):
    assert compose(line).samples == samples


@pytest.mark.parametrize("method", choices("method"))
def test_every_setting_in_a_file_is_a_setting_of_its_method(method):
    for profile in choices("profile"):
        spec = compose(f"method={method} profile={profile}").method
        assert vars(spec.build()).keys() == spec.settings.keys()


def test_keys_ignore_spelling_and_order_but_not_values():
    assert key_of({"eps": 10, "a": [1]}) == key_of({"a": (1.0,), "eps": 10.0})
    assert len({key_of({"eps": eps}) for eps in (10, 10.000001, math.inf, None, True, 1)}) == 6


@pytest.mark.parametrize(
    ("line", "steps"),
    [
        ("eps=10", 8000),
        ("scenario=half", 8000),
        ("eps=3.2", 8000),
        ("eps=3.1", 6000),
        ("eps=0.01", 3000),
        ("eps=10000", 8000),
        ("eps=inf", 3000),
        ("eps=inf method.Steps=7", 7),
        ("eps=1 profile=smoke", 40),
        ("eps=1 profile=paper", 3446400),
        ("eps=inf fraction=0.04", 3000),
        ("eps=inf fraction=0.039", 8000),  # Twice that schedule's batch exceeds a quarter of them.
        ("eps=inf attack.members=200", 8000),
        ("eps=1 fraction=0.002", 6000),  # Its batch is smaller than the usual one.
    ],
)
def test_the_fast_schedule_is_that_of_the_nearest_budget(line, steps):
    assert compose(f"method=dp_sinkhorn {line}").method.settings["steps"] == steps


@pytest.mark.parametrize("method", choices("method"))
@pytest.mark.parametrize("scenario", choices("scenario"))
def test_a_budget_changes_only_settings_that_the_method_has(method, scenario):
    spec = compose(f"method={method} scenario={scenario}").method
    assert spec.settings.keys() == compose(f"method={method}").method.settings.keys()
    assert spec.build()
