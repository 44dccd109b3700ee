"""The methods that the SoK left out, against the figures of their own definitions."""

import math

import numpy as np
import pytest
import torch
from support import blobs, fitted, handle, image_contract, method_of, sampled, schema_of

from ppds_bench.config import compose_run
from ppds_bench.core import UsageError, latent_replay
from ppds_bench.kinds.images.methods import pearl
from ppds_bench.kinds.images.methods.networks import perceptual
from ppds_bench.kinds.images.methods.networks.small import Coarsen
from ppds_bench.kinds.images.methods.numerics.mixture import log_density
from ppds_bench.kinds.images.methods.numerics.prior import Prior
from ppds_bench.privacy import schedules
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.plan import Release

SCHEMA = schema_of()
RECORDS = blobs(SCHEMA)
LONGER = {
    "pearl": "steps=150",
    "dp_mepf": "steps=120 side=4",
    "dp_vae": "steps=100 learning_rate=0.03",
    "p3gm": "pretraining_steps=100",
    "g_pate": "rounds=40",
    "datalens": "rounds=40",
    "latent_gan": "steps=400 autoencoder_steps=300 code_size=16 hidden=64 "
    "batch_size=30 learning_rate=0.02",
    "rdp_gan": "steps=300",
}


def with_settings(name, settings):
    return method_of(name, *(f"method.{setting}" for setting in settings.split()))


@pytest.mark.parametrize("name", LONGER)
def test_without_noise_each_learns_the_classes(name):
    method = with_settings(name, LONGER[name])
    samples = sampled(method, fitted(method, RECORDS, SCHEMA, math.inf).state, SCHEMA, 300)
    real, ours = (
        torch.tensor(np.stack([r.x[r.y == k].mean(0).ravel() for k in range(3)]))
        for r in (RECORDS, samples)
    )
    assert torch.cdist(ours, real).argmin(1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, "") for name in LONGER if name != "rdp_gan"),
        ("dp_vae", "components=2"),
        ("g_pate", "critic=small warm_cycles=1 bins=4"),
        ("dp_cgan", "noise_decay=0.8 clip_decay=0.5"),
        ("dpgan", "noise_decay=0.8 clip_decay=0.5"),
    ],
)
def test_each_resumes_and_leaks_nothing_past_its_releases(name, settings):
    contract = image_contract(with_settings(name, settings))
    assert contract.resume().startswith("from step")
    assert not settings or (contract.replay() and contract.plan())


def test_falling_noise_is_priced_stage_by_stage():
    plan = schedules.staged(Release("steps", "gradient", 2000, 0.01), 0.8)
    noise = list(calibrate(plan, 1.0, 1e-5).multipliers.values())
    assert noise == pytest.approx([2.805, 2.244, 1.795, 1.436], rel=2e-3)
    assert [schedules.decayed(8, 0.25, step, 3) for step in range(3)] == [8, 4, 2]


def test_a_schedule_that_is_off_changes_no_key():
    off, on = (
        compose_run(["method=dpgan", f"method.noise_decay={d}"]).method.key_fields()
        for d in (1, 0.9)
    )
    assert on["settings"].keys() - off["settings"].keys() == {"noise_decay"}


def test_pearls_weights_and_its_distance():
    critic = pearl.Critic(torch.tensor([[1.0, 4.0]]))
    critic.change.data.fill_(math.log(0.5))
    assert critic().tolist() == pytest.approx([0.3208, 0.6792], abs=1e-4)
    data, _ = handle(RECORDS, SCHEMA, Release("distance", "sum"))
    rows = torch.tensor(RECORDS.x).flatten(1)
    found = pearl._mean_squared_distance(data, Coarsen(SCHEMA, 8))
    assert float(found) == pytest.approx(float(torch.cdist(rows, rows).square().mean()), rel=1e-3)


def test_p3gms_penalty_for_divergences_of_0_and_2():
    prior = Prior(1, 2, 1)
    prior.values = torch.tensor([[[0.0, 0, 1], [0, 2, 1]]])
    assert float(prior.divergence(torch.zeros(1), torch.ones(1), torch.tensor(0))) == pytest.approx(
        0.5662, abs=1e-4
    )


def test_a_mixtures_density():
    state = {
        "weights": torch.ones(1, 1),
        "means": torch.zeros(1, 2),
        "axes": torch.tensor([[1.0], [2]]) / 5**0.5,
        "factors": torch.full((1, 1, 1), 5**0.5),
        "texture": 0.5**0.5 * torch.eye(2),
    }
    assert float(log_density(state, torch.ones(1, 2), torch.tensor([0]))) == pytest.approx(
        -2.7073, abs=1e-4
    )


def test_the_votes_of_one_teacher():
    slopes, images = torch.tensor([0.1, -3.0, 0.0, 1.5]), torch.zeros(1, 4)
    signs = with_settings("datalens", "kept=2").ballot(images, (1, 2, 2))
    assert signs.cast(slopes).tolist() == [0, -1, 0, 1]
    bins = with_settings("g_pate", "projections=4 bins=4").ballot(images, (1, 2, 2))
    assert bins.cast(slopes).view(4, 4).tolist() == [
        [0, 0, 1, 0],
        [1, 0, 0, 0],
        [0] * 4,
        [0, 0, 0, 1],
    ]


def test_a_vote_is_clipped_whole_whatever_its_shape():
    class Idle:
        def initial(self):
            return {"w": torch.ones(8, 8)}

    data, _ = handle(RECORDS, SCHEMA, Release("v", "shard_vote", shards=5))
    bank = data.critics("v", Idle(), group_size=2, adam={})
    votes = bank.noised_vote(torch.zeros(1), lambda weights, x: weights["w"] + x, clip=1.0)
    assert float(votes.norm()) == pytest.approx(5, rel=1e-4)


def test_the_features_are_a_resnets_own():
    from torchvision.models import resnet18

    whole, seen, images = resnet18().eval(), [], torch.rand(2, 3, 32, 32)
    for name, layer in whole.named_modules():
        if "conv" in name:
            layer.register_forward_hook(
                lambda _, x, out: seen.append(out.movedim(1, -1).flatten(1))
            )
    ours = perceptual.Perceptual(8, 16, whole.state_dict())
    whole((images - ours.levels[0]) / ours.levels[1])
    assert ours(images).shape == (2, 47_104)
    torch.testing.assert_close(ours(images), torch.cat(seen, 1), atol=1e-4, rtol=1e-3)


def test_scaled_channels_are_those_of_the_normalisation_without_its_shift_and_gain():
    plain = perceptual.Perceptual(0, 16, None)
    plain.bn1.running_var.copy_(torch.linspace(0.1, 9, 64))
    scaled = perceptual.Perceptual(0, 16, plain.state_dict(), scaled=True)
    images = torch.rand(2, 3, 8, 8)
    normalised = plain.bn1(plain.conv1((images - plain.levels[0]) / plain.levels[1]))
    torch.testing.assert_close(scaled(images), normalised.movedim(1, -1).flatten(1))


@pytest.mark.parametrize("name", ["dp_vae", "p3gm"])
def test_pixel_noise_is_a_share_of_the_bernoulli_deviation(name):
    method = with_settings(name, "grain=0.2")
    state = {
        k: 0 * v if "decoder" in k else v for k, v in fitted(method, RECORDS, SCHEMA).state.items()
    }
    images = sampled(method, state, SCHEMA, 300).x  # A decoder of zeros gives every pixel p = 0.5.
    assert (images.mean(), images.std()) == pytest.approx((0.5, 0.1), abs=0.005)


def test_weights_that_cannot_be_had_are_refused_before_any_epsilon_is_spent(
    ppds, store, tmp_path, monkeypatch
):
    np.savez(data := tmp_path / "own.npz", x=RECORDS.x, y=RECORDS.y)
    (weights := tmp_path / "weights").write_bytes(b"other")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *names, revision: weights)
    result = ppds(
        "run method=dp_mepf profile=smoke eps=10 method.encoder=imagenet "
        "data.classes=[0,1,2] --train",
        data,
    )
    assert (result.exit_code, "fail their checksum" in result.stderr) == (2, True)
    assert not store.exists()
    weights.unlink()
    with pytest.raises(UsageError, match="Could not download"):
        perceptual.imagenet_weights()


def test_public_data_is_named_and_ranked_apart(ppds, tmp_path, monkeypatch):
    line = "run profile=smoke dataset=digits classifiers=[lda] metrics=[] --json method="
    assert "is being fitted" in ppds(f"{line}latent_gan method.public=[digits]").stderr
    monkeypatch.setattr("ppds_bench.kinds.images.idx.mnist", lambda folder, part: RECORDS)
    aided = ppds(f"{line}latent_gan method.public=[digits,mnist]").record["privacy"]["pretrained"]
    assert (aided["source"], len(aided["weights"])) == ("mnist", 16)
    assert "pretrained" not in ppds(f"{line}pearl").record["privacy"]
    assert ppds("report --out", tmp_path / "report").exit_code == 0
    text = (tmp_path / "report" / "report.md").read_text(encoding="utf-8")
    assert text.count("No other method was run") == 2
    assert "with public data" in text


def test_recorded_draws_play_again():
    def generator(labels):
        picked = torch.multinomial(torch.ones(len(labels), 9), 1)
        return (
            picked
            + torch.rand(len(labels), 2)
            + torch.normal(labels[:, None] + 0.0, torch.ones(4, 1))
        )

    images, codes = latent_replay.recorded(generator, labels := torch.arange(4))
    assert torch.equal(images, latent_replay.replayed(generator, labels, codes))
    assert not torch.equal(images, latent_replay.recorded(generator, labels)[0])
