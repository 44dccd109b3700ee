"""Each attack on the generator finds a leak that is there by design, and none in noise."""

import numpy as np
import pytest
import torch
from support import blobs, fitted, method_of, schema_of

from ppds_bench.core import Records, latent_replay
from ppds_bench.core.errors import NotApplicableError
from ppds_bench.evaluation.membership import rates
from ppds_bench.evaluation.membership.guesses import AttackScores
from ppds_bench.kinds.images.attacks import identity, search, worst_case

RUN = "run dataset=digits profile=smoke classifiers=[] attack.members=200 --json"
MEMBERSHIP = ("latent_search", "likelihood", "co_membership", "worst_case")


def test_a_copier_is_caught_and_noise_is_not(ppds):
    real, noise = (
        ppds(f"{RUN} metrics=[white_box] method={name}").record for name in ("real", "noise")
    )
    for name in MEMBERSHIP:
        assert real["metrics"][f"{name}_auroc"] > 0.9, name
        low, high = noise["metric_details"][f"{name}_auroc"]["interval"]
        assert low - 0.03 < 0.5 < high + 0.03, name
    assert 5 * real["metrics"]["extraction_200_real"] < noise["metrics"]["extraction_200_real"]
    assert "data.unit" in real["metric_details"]["identity"]["reason"]


def test_odd_records_show_in_a_mixture_until_it_has_noise(ppds):
    bare, private = (
        ppds(f"{RUN} metrics=[worst_case] method=dp_gmm eps={eps}").record["metric_details"]
        for eps in ("inf", 1)
    )
    assert bare["worst_case_auroc"]["value"] > 0.9
    assert private["worst_case_auroc"]["cap"] == pytest.approx(0.575, abs=1e-3)
    assert private["worst_case_auroc"]["value"] < 0.575


def test_an_attack_that_cannot_apply_says_why_and_fits_nothing(ppds, store):
    record = ppds(f"{RUN} metrics=[likelihood] method=dp_merf").record
    assert "neither a likelihood nor a loss" in record["metric_details"]["likelihood"]["reason"]
    assert len(list(store.glob("fits/*"))) == 1


@pytest.mark.parametrize(
    "name", ["dp_gmm", "dp_merf", "dpgan", "dp_cgan", "p3gm", "dp_vae", "latent_gan"]
)
def test_the_search_finds_a_generators_own_images(name, monkeypatch):
    monkeypatch.setattr(search, "_STARTS", 3)
    schema, method, labels = schema_of(), method_of(name), torch.arange(20) % 3
    decode = method.decoder(fitted(method, blobs(schema), schema).state, schema)
    torch.manual_seed(0)
    own, others = (latent_replay.recorded(decode, labels)[0].detach() for _ in range(2))
    apart, records = float((own - others).square().mean()), Records(own.numpy(), labels.numpy())
    assert np.median(search.reconstruction_errors(decode, records)) < 0.1 * apart
    assert np.median(search.group_errors(decode, records)) < 0.2 * apart


@pytest.mark.parametrize("name", ["dp_gmm", "dp_gmm_edges", "dp_vae", "p3gm", "dpdm", "dpgen"])
def test_a_likelihood_prefers_the_data_to_speckle(name):
    schema, method = schema_of(), method_of(name)
    records = blobs(schema)
    state, y = fitted(method, records, schema, np.inf).state, torch.tensor(records.y)
    x, speckle = (
        torch.tensor(records.x),
        torch.tensor(records.x).add(torch.randn(records.x.shape)).clamp(0, 1),
    )
    scores = []
    for images in x, speckle:
        torch.manual_seed(0)
        scores.append(method.likelihood(state, schema, images, y))
    assert scores[0].shape == y.shape
    assert scores[0].mean() > scores[1].mean()


def test_a_shadow_score_never_sees_its_own_fit():
    inside, random = worst_case.in_out_mask(0), np.random.default_rng(0)
    assert set(inside.sum(0)) == {16}
    for shift, expected in (0, 0.5), (2, 0.92):  # Φ(2 / √2) is 0.92.
        ratios = worst_case.log_ratios(random.normal(size=inside.shape) + shift * inside, inside)
        guesses = AttackScores(np.append(ratios[inside], ratios[~inside]), 480, 0)
        assert guesses.auroc().value == pytest.approx(expected, abs=0.06)


def test_people_are_recognised_by_their_style():
    random, person = np.random.default_rng(0), np.repeat(np.arange(150), 10)
    x = (random.random((150, 1, 4, 4))[person] + 0.1 * random.normal(size=(1500, 1, 4, 4))).astype(
        np.float32
    )
    pool = Records(x, random.integers(2, size=1500), person)
    people = identity.split_by_identity(pool, 0)
    assert (len(people.members), len(people.gallery), people.side, people.most) == (250, 500, 50, 5)
    noise = Records(random.random(people.members.x.shape, np.float32), people.members.y)
    found = [
        AttackScores(identity.resemblance(people, r), 50, 0).auroc().value
        for r in (people.members, noise)
    ]
    assert found == [pytest.approx(1, abs=0.02), pytest.approx(0.5, abs=0.15)]
    with pytest.raises(NotApplicableError, match="9 people"):
        identity.split_by_identity(pool[:80], 0)


def test_a_group_has_a_weaker_guarantee():
    assert rates.group_privacy((1.0, 1e-5), 2) == (2, pytest.approx(2e-5 * np.e))


def test_mnist_has_539_writers(data_dir):
    from ppds_bench.kinds.images.mnist_writer_ids import writers

    counts = np.unique(writers(data_dir), return_counts=True)[1]
    assert (len(counts), counts.min(), counts.max()) == (539, 19, 131)
