"""Distillation from private teachers. The contract's tests cover its replay and its plan."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import logsumexp
from support import blobs, fitted, image_contract, method_of, sampled, schema_of

from ppds_bench.kinds.images.methods.private_teacher import correction
from ppds_bench.privacy.ledger import Ledger

SCHEMA = schema_of()
RECORDS = blobs(SCHEMA)


def test_a_teacher_corrects_the_classes_that_it_holds_and_abstains_on_the_rest():
    rows = torch.tensor([[3.0, 4.0], [2.0, 0.0], [0.0, 5.0], [7.0, 0.0]])
    shard = {"rows": rows, "squares": rows.square().sum(1), "labels": torch.tensor([0, 0, 2, -1.0])}
    found = correction(shard, torch.tensor([1.0, 0.0]), torch.tensor([0.5, 0.3, 0.2]))
    first = logsumexp([20 * 0.6, 20 * 1.0], b=0.5) / 20
    assert found.tolist() == pytest.approx([first - 0.5, 0, 0 - 0.2], abs=1e-6)


@pytest.mark.parametrize("teachers", [1, 10])
def test_each_query_is_one_unsampled_use_at_twice_the_clipping_norm(teachers, monkeypatch):
    asked, release = [], Ledger.release

    def noted(ledger, what, exact, sensitivity, **how):
        asked.append((float(exact.norm(dim=1).max()), sensitivity, how["uses"]))
        return release(ledger, what, exact, sensitivity, **how)

    monkeypatch.setattr(Ledger, "release", noted)
    method = replace(method_of("private_teacher"), teachers=teachers, clip=0.01)
    [scores] = fitted(method, RECORDS, SCHEMA, 1.0).receipt["releases"]
    bound = 0.01 * math.sqrt(3)
    assert [each[1:] for each in asked] == [(pytest.approx(2 * bound), 8)] * 3
    assert 0 < max(each[0] for each in asked) <= teachers * bound * (1 + 1e-6)
    assert (scores["uses"], scores["rate"]) == (24, 1)
    # One Gaussian release at ε = 1 and δ = 1e-5 needs a multiplier of 3.73.
    assert scores["noise_multiplier"] == pytest.approx(3.7306 * math.sqrt(24), rel=0.01)


@pytest.mark.parametrize("settings", [{}, {"rounds": 3, "queries": 300, "prototypes": 3}])
def test_without_noise_the_samples_are_nearest_to_their_own_class(settings):
    method = replace(method_of("private_teacher", profile="fast"), steps=100, **settings)
    result = fitted(method, RECORDS, SCHEMA, math.inf)
    samples = sampled(method, result.state, SCHEMA, 300)
    means = np.stack([RECORDS.x[RECORDS.y == k].mean(0).ravel() for k in range(3)])
    directions = means / np.linalg.norm(means, axis=1, keepdims=True)
    assert np.mean((samples.x.reshape(300, -1) @ directions.T).argmax(1) == samples.y) > 0.8
    assert list(result.state) == ["prototypes"] and "pretrained" not in result.receipt


def test_a_resumed_fit_asks_only_the_rounds_that_are_left():
    contract = image_contract(method_of("private_teacher"))
    assert contract.resume() == "from step 2 of 3, with 1 more releases"
