"""A fit with two training loops, a sampled sum between them, and a frozen backbone."""

from dataclasses import dataclass

import pytest
import torch
from support import CPU, blobs, fitted, image_contract, schema_of
from torch import nn

from ppds_bench import Method, Plan, Release
from ppds_bench.audit import short_fits, trials
from ppds_bench.check.contract import BreachError
from ppds_bench.config import compose_run
from ppds_bench.core import JobError
from ppds_bench.models.training import descend_flat
from ppds_bench.pipeline import step_timing

SCHEMA = schema_of()


@dataclass(frozen=True)
class TwoLoops(Method):
    """Trains one head twice. What it does between the loops uses the head and random numbers."""

    habit: str = ""

    def plan(self, schema, epsilon):
        first, second = Release("first", "gradient", 12, 0.5), Release("second", "gradient", 6, 0.2)
        return Plan((first, Release("centre", "sum", 1, 0.5), second))

    def fit(self, data, run):
        backbone = nn.Linear(data.schema.features, 8).requires_grad_(False)
        head = nn.Linear(8, 1)
        optimiser, network = torch.optim.Adam(head.parameters(), 0.1), nn.Sequential(backbone, head)

        def train(name, target):
            gradient = data.noised_gradient(
                name,
                network,
                lambda x, y: x.flatten(),
                lambda out: (out - target - torch.ones(1)).square().sum(),
                clip=1.0,
                trained_only=True,
            )
            descend_flat(optimiser, gradient + 0.1 * torch.randn(9))

        for step in run.steps(20 if self.habit == "break" else 12, head=head, optimiser=optimiser):
            if self.habit == "nest":
                list(run.steps(2))
            if step == 12:
                break
            train("first", 0)
        centre = run.once(
            "centre", lambda: data.noised_sum("centre", lambda x, y: (x[0, 0], y), clip=1, groups=1)
        )
        target = (head(torch.randn(8)) + centre.mean()).detach()
        parts = {} if self.habit == "forget" else {"optimiser": optimiser}
        for _ in run.steps(6, head=head, **parts):
            train("second", target)
        return {"weight": head.weight, "target": target}

    def sample(self, state, schema, labels):
        yield torch.rand(len(labels), *schema.shape), labels


def test_a_fit_resumes_in_either_loop():
    assert image_contract(TwoLoops()).resume() == (
        "from step 10 of 12, with 9 more releases; from step 5 of 6, with 1 more releases"
    )


def test_a_fit_resumes_after_a_loop_that_it_left_early():
    assert image_contract(TwoLoops("break"))._resume_in(1).startswith("from step 5 of 6")


def test_a_part_that_the_second_loop_does_not_save_is_noticed():
    with pytest.raises(BreachError, match="A resumed fit differs"):
        image_contract(TwoLoops("forget")).resume()


def test_both_loops_are_charged_and_pass_the_replay():
    contract = image_contract(TwoLoops(), eps=1.0)
    assert 0.99 < float(contract.plan().rpartition("ε = ")[2]) <= 1
    assert contract.replay().startswith("other records")


def test_the_audit_shortens_both_loops():
    config = compose_run(["method=noise", "dataset=digits", "eps=1"])
    with short_fits.isolated_torch_state():
        short = short_fits.shrink(config, TwoLoops(), white_box=True)
        assert [release.uses for release in short.budget.plan.releases] == [3, 1, 3]
        assert trials.Replay(short)(1, 0) == [0]


def test_the_pace_counts_the_steps_of_both_loops():
    assert step_timing.measure(TwoLoops(), SCHEMA, blobs(SCHEMA), CPU).steps == 18


def test_a_loop_within_a_loop_is_refused():
    with pytest.raises(JobError, match="cannot start within another"):
        fitted(TwoLoops("nest"), blobs(SCHEMA), SCHEMA)
