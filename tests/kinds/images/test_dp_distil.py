"""DP-Distil's releases, its optimised images, and what a run of it says and keeps."""

import json
import math

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import CPU, blobs, fitted, image_contract, method_of, sampled, schema_of
from torch.nn import functional as F

from ppds_bench.config import compose_run
from ppds_bench.core import PrivacyError, Records, hardware, public_models
from ppds_bench.kinds.images.encoders import dinov2
from ppds_bench.kinds.images.methods.networks.pyramid import random_views
from ppds_bench.kinds.images.methods.numerics import feature_moments
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget
from ppds_bench.privacy.stream import SecretStream

SCHEMA = schema_of()
RUN = "run method=dp_distil profile=smoke eps=10 classifiers=[lda] metrics=[] --jobs 1 --json"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_without_noise_the_targets_are_the_linear_discriminants():
    labels = torch.arange(2000) % 2
    spread = torch.randn(2000, 6) * torch.tensor([3.0, 1, 1, 1, 1, 1])
    features = 10 + spread + torch.tensor([1.0, 1, 0, 0, 0, 0]) * labels[:, None]
    plan, records = feature_moments.PLAN, Records(features.numpy(), labels.numpy())
    budget = Budget(plan, math.inf, 1e-5, {release.name: 0.0 for release in plan.releases})
    data = PrivateData(records, schema_of((6,), 2, 2000), Ledger(budget, SecretStream(CPU, 0)))
    centre, targets = feature_moments.released_directions(data, ridge=0.05)

    torch.testing.assert_close(centre, F.normalize(features).mean(0), atol=1e-4, rtol=0)
    directions = feature_moments.centred(features, centre).numpy()
    analysis = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.05).fit(directions, labels)
    ours, theirs = targets[1] - targets[0], torch.tensor(analysis.coef_[0])
    plain = torch.tensor(analysis.means_[1] - analysis.means_[0])
    assert torch.cosine_similarity(ours, theirs, dim=0) > 0.98
    assert torch.cosine_similarity(plain, theirs, dim=0) < 0.9


@pytest.mark.parametrize("deviation", [1e-4, 3e-3, 1.0])
def test_shrinking_brings_a_noised_covariance_nearer_to_the_truth(deviation):
    true = torch.diag(F.normalize(1 / torch.arange(1.0, 61), p=1, dim=0))
    noised = true + deviation * torch.randn(60, 60)
    error = (feature_moments.shrunk_covariance(noised, deviation) - true).norm()
    plain_errors = ((noised + noised.T) / 2 - true).norm(), (torch.eye(60) / 60 - true).norm()
    assert error < 1.05 * min(plain_errors)


def test_each_record_is_encoded_in_a_batch_of_its_own(monkeypatch):
    sizes, encode = [], dinov2.Dinov2.__call__

    def watched(encoder, images, side):
        if not images.requires_grad:
            sizes.append(len(images))
        return encode(encoder, images, side)

    monkeypatch.setattr(dinov2.Dinov2, "__call__", watched)
    fitted(method_of("dp_distil"), blobs(SCHEMA), SCHEMA)
    assert set(sizes) == {1}
    assert len(sizes) == SCHEMA.size + 1  # A blank image tells the features' shape.


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_mapped_encoder_is_the_plain_one_and_takes_one_record(dtype):
    encoder, images = dinov2.Dinov2(dinov2.random_weights(), CPU, dtype), torch.rand(4, 1, 9, 14)
    mapped = torch.vmap(encoder.of_one_image(28))
    assert torch.equal(mapped(images[:1]), encoder(images[:1], 28))
    with pytest.raises(PrivacyError, match="batch of its own"):
        mapped(images)


@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_the_encoder_sees_the_samples_as_it_sees_their_classes(monkeypatch, has_bfloat16):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda: has_bfloat16)
    weights, records = dinov2.random_weights(), blobs(SCHEMA)
    monkeypatch.setattr(dinov2, "random_weights", lambda: weights)
    method = method_of("dp_distil", "method.steps=60", "method.batch_size=5")
    samples = sampled(method, fitted(method, records, SCHEMA, math.inf).state, SCHEMA, 60)

    encoder = dinov2.Dinov2(weights, CPU, torch.float32)
    real, ours = (encoder(torch.tensor(each.x), 14).numpy() for each in (records, samples))
    judge = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5).fit(real, records.y)
    assert judge.score(ours, samples.y) > 0.9


def test_it_resumes_without_another_release():
    assert image_contract(method_of("dp_distil")).resume().endswith("with 0 more releases")


@pytest.mark.parametrize(("channels", "flipped"), [(1, 0.0), (3, 0.5)])
def test_only_colour_views_are_flipped(channels, flipped):
    views = random_views(torch.linspace(0, 1, 8).expand(400, channels, 8, 8), 0.2)
    assert (views[:, 0, 4, 1] > views[:, 0, 4, 6]).float().mean() == pytest.approx(flipped, abs=0.1)


@pytest.mark.parametrize(
    ("typed", "used"),
    [
        ("classifiers=[dinov2_probe]", ("dinov2_probe", "resnet50_probe")),
        ("classifiers=lda profile=paper", ("lda", "resnet50_probe")),
        ("classifiers=[]", ()),
    ],
)
def test_a_scored_run_has_a_probe_on_another_encoder(typed, used):
    assert compose_run(["method=dp_distil", *typed.split()]).classifiers == used


def test_a_private_run_names_its_encoder_and_keeps_no_features(ppds, store, tmp_path):
    import transformers

    config = transformers.Dinov2Config(
        hidden_size=24, num_hidden_layers=1, num_attention_heads=2, image_size=28, patch_size=14
    )
    transformers.Dinov2Model(config).save_pretrained(folder := tmp_path / "tiny")
    x, y = load_digits(return_X_y=True)
    np.savez(own := tmp_path / "own.npz", x=x[:400].reshape(-1, 8, 8) / 16, y=y[:400] % 2)

    record = ppds(RUN, f"method.encoder={folder}", "--train", own).record
    revision = public_models.fetched(str(folder)).revision
    assert record["privacy"]["guarantee"] == "dp"
    assert "levels" not in [release["name"] for release in record["privacy"]["releases"]]
    assert record["privacy"]["pretrained"]["source"] == f"tiny@{revision[:12]}"
    assert {path.name for path in store.rglob("*.np[yz]")} == {"generator.npz", "samples.npz"}
    with np.load(store / record["files"]["generator"]) as generator:
        assert [name for name in generator if not name.startswith("ppds.")] == ["images"]


@pytest.mark.parametrize(
    ("setting", "said"),
    [("method.side=100", "multiple of 14"), ("method.encoder={}", "does not hold a small, base")],
)
def test_a_wrong_setting_is_refused_before_any_fit(ppds, store, tmp_path, setting, said):
    (tmp_path / "model.safetensors").write_bytes(b"")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "vit", "patch_size": 16}))
    np.savez(
        own := tmp_path / "own.npz",
        x=np.random.default_rng(0).random((90, 8, 8)),
        y=np.arange(90) % 2,
    )
    result = ppds(RUN, setting.format(tmp_path), "--train", own)
    assert (result.exit_code, said in result.stderr) == (2, True)
    assert not list(store.glob("fits/*"))
