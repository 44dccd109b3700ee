"""The public encoders give what `transformers` gives, and the probes classify with them."""

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits
from support import CPU

from ppds_bench.core import UsageError, hardware, public_models
from ppds_bench.kinds.images.encoders import dinov2, inputs, resnet50
from ppds_bench.kinds.images.scorers import probes
from ppds_bench.pipeline.scoring import score

PROBED = "run method=real profile=smoke classifiers=[resnet50_probe] metrics=[] --jobs 1 --json"


def images(channels=3, height=20, width=24):
    return torch.rand(3, channels, height, width, generator=torch.Generator().manual_seed(0))


def folder_of(scorer):
    return public_models.fetched(score.public_model(scorer)).folder


def test_both_encoders_agree_with_transformers_in_both_precisions():
    import transformers

    for name, ours, theirs in (
        ("dinov2_probe", probes._dinov2, transformers.Dinov2Model),
        ("resnet50_probe", resnet50.ResNet50, transformers.ResNetModel),
    ):
        with torch.no_grad():
            model = theirs.from_pretrained(folder_of(name))
            expected = model(inputs.prepared(images(), 56)).pooler_output.flatten(1)
            exact = ours(folder_of(name), CPU, torch.float32)(images(), 56)
            rough = ours(folder_of(name), CPU, torch.bfloat16)(images(), 56)
        torch.testing.assert_close(exact, expected, atol=1e-3, rtol=1e-3)
        assert rough.dtype == torch.float32
        assert torch.cosine_similarity(rough, expected).min() > 0.95


@pytest.mark.parametrize(("native", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_the_processor_chooses_the_precision(monkeypatch, native, dtype):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda: native)
    assert inputs.precision(CPU) == dtype


@pytest.mark.parametrize("shape", [(1, 8, 8), (2, 20, 60), (3, 90, 70)])
def test_any_image_becomes_a_standardised_square(shape):
    ready = inputs.prepared(torch.full((2, *shape), 0.485), 28)
    assert ready.shape == (2, 3, 28, 28)
    assert ready.mean((0, 2, 3)).tolist() == pytest.approx([0, 0.129, 0.351], abs=1e-3)


def test_another_network_is_not_taken_for_dinov2():
    with pytest.raises(UsageError, match="does not hold a small, base or large DINOv2"):
        dinov2.read_weights(folder_of("resnet50_probe"))


def test_a_probe_ignores_the_scale_of_features_and_repeated_samples():
    x, y = load_digits(return_X_y=True)
    once = probes.probabilities(x[:200], y[:200], x[200:])
    again = probes.probabilities(9 * np.tile(x[:200], (3, 1)), np.tile(y[:200], 3), x[200:])
    assert (once.argmax(1) == y[200:]).mean() > 0.8
    np.testing.assert_allclose(once, again, atol=0.01)


def test_a_built_in_test_set_is_encoded_once_and_a_private_one_is_not_kept(ppds, store, tmp_path):
    for seed in (0, 1):
        record = ppds(PROBED, "dataset=digits", f"seed={seed}").record
        assert record["accuracy"]["resnet50_probe"] > 0.5
    assert len(list(store.glob("features/*/features.npy"))) == 1

    x, y = load_digits(return_X_y=True)
    np.savez(tmp_path / "own.npz", x=x[:300].reshape(-1, 8, 8) / 16, y=y[:300])
    record = ppds(PROBED, "--train", tmp_path / "own.npz", "--store", tmp_path / "own").record
    assert record["accuracy"]["resnet50_probe"] > 0.4
    assert not list((tmp_path / "own").glob("features/*"))


def test_a_probe_that_cannot_be_fetched_stops_the_run_before_its_fit(ppds, store, monkeypatch):
    def refuse(model):
        raise UsageError(f"Could not fetch the model {model}.")

    monkeypatch.setattr(public_models, "fetched", refuse)
    result = ppds(PROBED, "dataset=digits")
    assert result.exit_code == 2
    assert "microsoft/resnet-50" in result.stderr
    assert not list(store.glob("fits/*"))
