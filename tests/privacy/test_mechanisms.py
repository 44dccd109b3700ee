"""Each mechanism's sensitivity on neighbouring datasets, its noise, and its charges."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from opacus import GradSampleModule
from support import blobs, handle, per_example_loop, same_state, schema_of
from torch import nn

from ppds_bench.core import PrivacyError, Records
from ppds_bench.kinds.images.methods.networks.gs_wgan import ConvCritic, SmallCritic
from ppds_bench.kinds.images.methods.numerics.transport import Transport
from ppds_bench.privacy.clipping import Term, clip_rows, clipped_gradient
from ppds_bench.privacy.plan import Release
from ppds_bench.privacy.stream import SecretStream

SCHEMA = schema_of(size=12)
BASE = blobs(SCHEMA)
CLIP = 0.7
HOSTILE = [0.0, 1.0, -40.0, 1e6, 1e30, math.inf, math.nan]


def plus(value, label=1):
    extra = np.full((1, *SCHEMA.shape), value, np.float32)
    return Records(np.concatenate([BASE.x, extra]), np.append(BASE.y, label))


def stack():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(64, 16), nn.LeakyReLU(0.2), nn.Linear(16, 1))


def convolutional():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Unflatten(1, (1, 8, 8)), nn.Conv2d(1, 4, 3), nn.Tanh(), nn.Flatten(), nn.Linear(144, 1)
    )


class Mixing(nn.Module):
    """Centres its batch, so that one row changes every other row's gradient."""

    def forward(self, x):
        return x + 50 * x.mean(0)


def mixing():
    return nn.Sequential(Mixing(), *stack())


def flat(x, y):
    return x.flatten()


def ask_sum(data, outer=False):
    return data.noised_sum("a", lambda x, y: (x.flatten(), y), clip=CLIP, groups=3, outer=outer)


def ask_gradient(data, network=stack, **options):
    public = [Term(torch.ones(3, 64), torch.positive, 2.0)]
    return data.noised_gradient(
        "a", network(), flat, torch.neg, clip=CLIP, public=public, **options
    )


def ask_block(data):
    fakes = torch.linspace(0, 1, 5 * 64).view(5, 64)
    transport = Transport(64, 1.0, 16.0, 0.05)

    def feedback(x, y):
        return transport.slopes(fakes, x.flatten(1), both=False)[0]

    return data.noised_feedback("a", fakes, feedback, clip=CLIP)


def bank_of(data, critic=SmallCritic, cycles=3):
    torch.manual_seed(0)
    bank = data.critics("a", critic(SCHEMA, 4, 10.0), group_size=4, adam={"lr": 0.1})
    for _ in range(cycles):
        bank.train_next(16, torch.rand(1, 3, 2, 1, 8, 8), torch.rand(1, 16))
    return bank


def ask_critics(data):
    images, labels = torch.full((8, 1, 8, 8), 0.5), torch.arange(8) % 3
    return bank_of(data).noised_feedback(images, labels, clip=CLIP)


CASES = {
    "sum": (Release("a", "sum"), ask_sum, CLIP),
    "outer": (Release("a", "sum"), lambda data: ask_sum(data, outer=True), CLIP**2),
    "one-pass": (Release("a", "gradient"), ask_gradient, CLIP),
    "row-by-row": (Release("a", "gradient"), lambda data: ask_gradient(data, convolutional), CLIP),
    "mixing": (Release("a", "gradient"), lambda data: ask_gradient(data, mixing), CLIP),
    "block": (Release("a", "batch_feedback"), ask_block, 2 * CLIP),
    "critics": (Release("a", "shard_feedback", 8, 1 / 4), ask_critics, 2 * CLIP),
}


@pytest.mark.parametrize("case", ["sum", "outer", "one-pass", "row-by-row", "mixing", "block"])
def test_one_record_moves_a_release_by_at_most_its_sensitivity(case):
    release, ask, sensitivity = CASES[case]
    before = ask(handle(BASE, SCHEMA, release)[0])
    moves = [float((ask(handle(plus(v), SCHEMA, release)[0]) - before).norm()) for v in HOSTILE]
    assert all(move <= sensitivity for move in moves), moves
    assert max(moves) > (0.5 if case == "block" else 0.999) * sensitivity


def test_a_block_can_move_by_twice_the_clipping_norm():
    def answer(records):
        data, _ = handle(records, SCHEMA, Release("a", "batch_feedback"))
        images = torch.zeros(5, 64)
        return data.noised_feedback("a", images, lambda x, y: images + (-9) ** len(y), clip=CLIP)

    assert 1.999 * CLIP < (answer(BASE) - answer(plus(0))).norm() <= 2 * CLIP


@pytest.mark.parametrize("critic", [SmallCritic, ConvCritic])
@pytest.mark.parametrize("value", [1.0, -40.0, math.nan])
def test_one_record_changes_one_critic_and_its_answers_by_at_most_twice_the_norm(
    critic, value, monkeypatch
):
    """The two runs share their coins: each draw's uniform number is fixed by its position."""
    monkeypatch.setattr(
        SecretStream,
        "integers",
        lambda self, high, size: (np.random.default_rng(5).random(size) * high).astype(int),
    )
    release = Release("a", "shard_feedback", 40, 1 / 4)
    banks = [bank_of(handle(rows, SCHEMA, release)[0], critic) for rows in (BASE, plus(value))]
    changed = {
        k
        for name, weight in banks[0]._weights.items()
        for k in range(4)
        if not torch.equal(weight[k], banks[1]._weights[name][k])
    }
    assert changed == {banks[1]._shards[-1]}

    images, labels = torch.rand(40, 1, 8, 8), torch.arange(40) % 3
    first, second = (bank.noised_feedback(images, labels, clip=CLIP) for bank in banks)
    moves = (first - second).flatten(1).norm(dim=1)
    drawn = SecretStream.integers(None, 4, (40,))
    assert ((moves > 0).numpy() == (drawn == banks[1]._shards[-1])).all()
    assert moves.max() <= 2 * CLIP


@pytest.mark.parametrize("critic", [SmallCritic, ConvCritic])
def test_a_query_leaves_the_critics_as_they_were(critic):
    bank = bank_of(handle(BASE, SCHEMA, Release("a", "shard_feedback", 8, 1 / 4))[0], critic)
    before = {name: weight.clone() for name, weight in bank._weights.items()}
    bank.noised_feedback(torch.rand(8, 1, 8, 8), torch.zeros(8, dtype=torch.long), clip=CLIP)
    assert all(torch.equal(before[name], bank._weights[name]) for name in before)


def test_each_image_draws_its_own_critic_uniformly():
    bank = bank_of(handle(BASE, SCHEMA, Release("a", "shard_feedback", 2000, 1 / 4))[0])
    images, labels = torch.full((2000, 1, 8, 8), 0.5), torch.zeros(2000, dtype=torch.long)
    answers = bank.noised_feedback(images, labels, clip=CLIP).flatten(1)
    same = torch.cdist(answers, answers) < 0.01
    assert (same.sum(1) - 500).abs().max() < 80
    assert same.diagonal(1).float().mean() == pytest.approx(1 / 4, abs=0.04)


def test_records_pick_their_shards_independently():
    schema = schema_of(size=4000)
    data, _ = handle(blobs(schema), schema, Release("a", "shard_feedback", 1, 1 / 400))
    sizes = bank_of(data, cycles=0)._sizes
    assert sizes.var() == pytest.approx(10, rel=0.25)  # Equal shards would have none.


@pytest.mark.parametrize("records", [BASE, BASE[:0]], ids=["full", "empty"])
@pytest.mark.parametrize("case", CASES)
def test_the_noise_drawn_has_the_charged_variance(case, records):
    release, ask, sensitivity = CASES[case]
    exact, draws = ask(handle(records, SCHEMA, release)[0]), []
    while sum(map(len, draws)) < 8000:
        data, ledger = handle(records, SCHEMA, release, multiplier=300.0, seed=len(draws))
        draws.append((ask(data) - exact).flatten())
        assert ledger.uses == {"a": release.uses}
    noise = torch.cat(draws) / (300 * sensitivity)
    assert float(noise.var()) == pytest.approx(1, abs=0.05)
    assert float(noise.mean()) == pytest.approx(0, abs=0.04)


def test_successive_releases_draw_fresh_noise():
    data, _ = handle(BASE[:0], SCHEMA, Release("a", "gradient", 2), multiplier=1.0)
    first, second = (data.noised_gradient("a", stack(), flat, abs, clip=1.0) for _ in range(2))
    assert torch.cosine_similarity(first, second, dim=0).abs() < 0.12


def test_batches_are_poisson_samples_at_the_planned_rate():
    schema = schema_of(size=50)
    records = Records(np.eye(64, dtype=np.float32)[:50].reshape(50, 1, 8, 8), np.zeros(50, int))
    data, _ = handle(records, schema, Release("a", "gradient", 1000, 0.1))
    probe = nn.Sequential(nn.Linear(64, 1))
    members = torch.stack(
        [data.noised_gradient("a", probe, flat, torch.positive, clip=9.0) for _ in range(1000)]
    )[:, :50]
    assert set(members.unique().tolist()) == {0, 1}
    assert (members.mean(0) - 0.1).abs().max() < 0.035
    assert float(members.sum(1).var()) == pytest.approx(50 * 0.1 * 0.9, rel=0.15)


def test_a_per_class_release_reads_one_class_and_has_uses_for_each():
    release = Release("a", "gradient", per_class=True)
    (data, ledger), (other, _) = (handle(rows, SCHEMA, release) for rows in (BASE, plus(1.0, 1)))
    moves = [(ask_gradient(data, label=k) - ask_gradient(other, label=k)).norm() for k in range(3)]
    assert [bool(move > 1e-4) for move in moves] == [False, True, False]
    assert ledger.uses == {"a": 1}
    for options in ({"label": 0}, {"label": -1}, {"label": 3}, {}):
        with pytest.raises(PrivacyError):
            ask_gradient(data, **options)


def test_the_ledger_refuses_what_was_not_planned():
    data, ledger = handle(BASE, SCHEMA, Release("a", "sum"), multiplier=1.0)
    with pytest.raises(PrivacyError, match="no gradient release"):
        ask_gradient(data)
    with pytest.raises(PrivacyError, match="no sum release named 'b'"):
        data.noised_sum("b", lambda x, y: (x.flatten(), y), clip=1.0, groups=3)
    with pytest.raises(PrivacyError, match="finite"):
        data.noised_sum("a", lambda x, y: (x.flatten(), y), clip=math.inf, groups=3)
    with pytest.raises(PrivacyError, match="raw_access"):
        data.raw()
    ask_sum(data)
    with pytest.raises(PrivacyError, match="1 planned use"):
        ask_sum(data)
    assert ledger.uses == {"a": 1}


def test_a_sum_matches_numpy_and_drops_groups_out_of_range():
    data, _ = handle(BASE, SCHEMA, Release("a", "sum", 2))
    rows = BASE.x.reshape(12, -1)[BASE.y == 1]

    def ask(outer):
        return data.noised_sum(
            "a", lambda x, y: (x.flatten(), y - 1), clip=99, groups=1, outer=outer
        )

    assert np.allclose(ask(False)[0], rows.sum(0), atol=1e-5)
    assert np.allclose(ask(True)[0], rows.T @ rows, atol=1e-5)


@pytest.mark.parametrize("network", [stack, convolutional])
@pytest.mark.parametrize("clip", [0.05, 2.0, 1e9])
def test_clipped_gradients_equal_a_per_example_loop(network, clip):
    inputs, loss = torch.from_numpy(BASE.x).flatten(1), nn.functional.softplus
    terms = [Term(inputs[:7], loss), Term(inputs[7:], torch.neg, 2.5)]
    expected = sum(w * per_example_loop(network(), rows, f, clip) for rows, f, w in terms)
    assert torch.allclose(clipped_gradient(network(), terms, clip), expected, atol=2e-4)


@pytest.mark.filterwarnings("ignore:Full backward hook")
@pytest.mark.parametrize("network", [stack, convolutional])
def test_clipped_gradients_equal_those_of_opacus(network):
    inputs, oracle = torch.from_numpy(BASE.x).flatten(1), GradSampleModule(network())
    nn.functional.softplus(oracle(inputs)).mean().backward()
    rows = torch.cat([p.grad_sample.flatten(1) for p in oracle.parameters()], dim=1)
    expected = rows.renorm(2, 0, 0.5).sum(0)
    found = clipped_gradient(network(), [Term(inputs, nn.functional.softplus)], 0.5)
    assert torch.allclose(found, expected, atol=1e-4)


def normalised():
    return nn.Sequential(nn.utils.parametrizations.spectral_norm(nn.Linear(64, 9)), nn.Linear(9, 1))


@pytest.mark.parametrize("network", [stack, convolutional, normalised])
def test_a_batch_leaves_no_trace_on_the_network_or_the_loss(network):
    shared, head = network(), nn.Linear(1, 1)
    before = {name: tensor.clone() for name, tensor in shared.state_dict().items()}
    data, _ = handle(BASE, SCHEMA, Release("a", "gradient"))
    assert not data.noised_gradient("a", shared, flat, head, clip=CLIP).requires_grad
    assert all(p.grad is None for p in (*shared.parameters(), *head.parameters()))
    assert same_state(before, shared.state_dict())


def test_a_batchs_feedback_cannot_draw_from_the_public_stream():
    data, _ = handle(BASE, SCHEMA, Release("a", "batch_feedback"))
    with pytest.raises(PrivacyError, match="random"):
        data.noised_feedback("a", torch.zeros(1), lambda x, y: torch.rand_like(x).sum(), clip=1.0)


def test_rounding_in_a_long_sum_does_not_add_to_the_sensitivity():
    schema = schema_of(classes=1, size=60_000)
    records, release = blobs(schema), Release("a", "sum")
    exact = []
    for rows in (records, records[1:]):
        data, ledger = handle(rows, schema, release)
        ledger.release = lambda release, total, sensitivity, share: exact.append(total) or total
        ask_sum(data)
    assert 0.999 * CLIP < (exact[0] - exact[1]).norm() <= CLIP


def test_batch_norm_is_refused():
    network = nn.Sequential(nn.Linear(64, 4), nn.BatchNorm1d(4), nn.Linear(4, 1))
    with pytest.raises(PrivacyError, match="per example"):
        ask_gradient(handle(BASE, SCHEMA, Release("a", "gradient"))[0], lambda: network)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(arrays(np.float32, (3, 7)), st.floats(1e-3, 1e3))
def test_no_row_escapes_clipping(rows, clip):
    assert (clip_rows(torch.from_numpy(rows), clip).double().norm(dim=1) <= clip).all()


def test_a_hook_cannot_mix_records():
    def hooked():
        network = stack()
        network[1].register_forward_pre_hook(lambda layer, inputs: Mixing()(*inputs))
        return network

    def patched():
        network = stack()
        network[1].forward = Mixing()
        return network

    for network in (hooked, patched):
        handles = (handle(rows, SCHEMA, Release("a", "gradient"))[0] for rows in (BASE, plus(9.0)))
        before, after = (ask_gradient(data, network) for data in handles)
        assert 0 < (before - after).norm() <= CLIP
