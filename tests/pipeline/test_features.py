"""The feature spaces. The pretrained networks get random weights, and nothing is downloaded."""

import hashlib
import io
import os
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
from measuring import TEST, TRAIN, cell_of, measure
from support import blobs, schema_of
from torch_fidelity import feature_extractor_inceptionv3 as library

from ppds_bench.core.progress import Progress
from ppds_bench.evaluation import feature_statistics, subsets
from ppds_bench.kinds.images.measuring import features
from ppds_bench.kinds.images.metrics import lenet_features, pretrained
from ppds_bench.kinds.images.scorers.lenet_model import LeNet
from ppds_bench.pipeline.measuring.context import MetricContext
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.store.folder import Store

RUN = "run method=noise dataset=digits profile=smoke classifiers=[] --jobs 1"
FIXTURE = Path(__file__).parents[1] / "fixtures" / "metrics-v1"


def extractor(run, *name):
    return features.extractor(MetricContext(run), *name)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def refuse(*args, **options):
        raise OSError("no network")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *args: None)


def test_runs_on_a_dataset_share_one_lenet_and_another_store_gets_the_same(store, tmp_path):
    def description(root, line):
        Store(root).create()
        config = Paths().configure(["dataset=digits", *line.split()])
        return extractor(Run(config, Store(root), 1, Progress())).description

    first = description(store, "method=noise")
    assert description(store, "method=real fraction=0.5 seed=3") == first
    assert len(list(store.glob("extractors/*"))) == 1
    assert description(tmp_path / "other", "method=dp_gmm fraction=0.3 seed=4") == first
    other = extractor(cell_of(store, real=(TRAIN[:50], TEST))).description
    assert [key for key in first if first[key] == other[key]] == ["name"]


def test_format_1_of_a_lenet_gives_the_features_of_the_plain_module():
    (path,) = FIXTURE.glob("extractors/*/weights.npz")
    weights, seen = dict(np.load(path)), []
    model = LeNet((1, 8, 8), 10, torch.Generator())
    model.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    model.dense3.register_forward_pre_hook(lambda _, given: seen.append(given[0].detach()))
    assert np.mean(model(torch.tensor(TEST.x)).argmax(1).numpy() == TEST.y) > 0.95
    assert np.allclose(lenet_features.features(weights, TEST.x), seen[0], atol=1e-4)


def test_pretrained_features_are_never_computed_in_tf32(store, monkeypatch):
    convolutions, seen = torch.backends.cudnn.conv, set()

    def network(images):
        seen.add(convolutions.fp32_precision)
        return images.flatten(1)

    monkeypatch.setattr(pretrained, "inception", lambda *args: network)
    space = extractor(cell_of(store, inception_weights=Path(__file__)), "inception")
    space.features(TEST.x[:3])
    assert (seen, convolutions.fp32_precision) == ({"ieee"}, "tf32")


def test_fid_is_measured_in_torch_fidelitys_inception(store, tmp_path, monkeypatch):
    empty, path = io.BytesIO(), tmp_path / "weights.pth"
    torch.save({}, empty)
    empty.seek(0)
    with monkeypatch.context() as patch, torch.random.fork_rng():
        torch.manual_seed(0)
        patch.setattr(torch.nn.Module, "load_state_dict", lambda *args: None)
        model = library.FeatureExtractorInceptionV3("made", ["2048"], empty)
    for weight in (p for p in model.parameters() if p.ndim == 4):
        weight *= 6**0.5  # Keeps the signal's size from layer to layer.
    torch.save(model.state_dict(), path)

    monkeypatch.setitem(features.LIMITS, "inception", 2)
    chosen = ["metrics=[frechet,fid,kid]", "evaluation.features=inception"]
    result = measure(cell_of(store, *chosen, inception_weights=path), TEST)
    a, b = (
        model(torch.tensor(np.rint(255 * r.x[subsets.subset(len(r), 2)]).repeat(3, 1)).byte())[0]
        for r in (TRAIN, TEST)
    )
    fid = result.values["fid"]
    assert fid.value == pytest.approx(feature_statistics.frechet(a.numpy(), b.numpy()), rel=1e-3)
    assert (fid.value > 1e-3, fid.samples) == (True, 2)
    assert fid.extractor["weights"] == hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    assert [value.label for value in result.values.values()] == ["FID", "FID", "KID"]
    assert "Below 2,048" in result.warnings[0]


class Runs:
    """Unpickling it makes a folder."""

    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


@pytest.mark.parametrize(
    ("settings", "file", "advice"),
    [
        ("metrics=[fid]", None, "--inception-weights"),
        ("metrics=[kid] evaluation.features=inception", "absent", "Check the path"),
        ("metrics=[fid]", "other", "does not hold"),
        ("metrics=[fid]", "code", "does not hold"),
        ("metrics=[frechet] evaluation.features=dinov2", None, "evaluation.features=lenet"),
    ],
)
def test_missing_or_wrong_weights_are_refused_first(ppds, store, tmp_path, settings, file, advice):
    torch.save({"weight": torch.ones(3)}, tmp_path / "other")
    torch.save(Runs(tmp_path / "ran"), tmp_path / "code")
    result = ppds(f"{RUN} {settings}", *(["--inception-weights", tmp_path / file] if file else []))
    assert (result.exit_code, store.exists(), (tmp_path / "ran").exists()) == (2, False, False)
    assert advice in result.stderr.splitlines()[-1]


def test_no_group_and_no_pixel_metric_needs_a_download(store):
    assert "fid" not in cell_of(store, "metrics=[all]").config.metrics
    cell = cell_of(store, "metrics=[kl]", "evaluation.features=inception")
    cell.config.kind.evaluator.check(MetricContext(cell))
    assert measure(cell, TEST).values["kl"].extractor is None


def test_dinov2_has_its_own_name_and_its_features_are_kept(store, tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "patch_size": 56}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = transformers.Dinov2Model(transformers.Dinov2Config(**sizes)).eval()
    model.save_pretrained(tmp_path / "model")
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda _, f, revision: tmp_path / "model" / f
    )
    monkeypatch.setitem(features.LIMITS, "dinov2", 20)
    cell = cell_of(store, "metrics=[frechet]", "evaluation.features=dinov2")
    value = measure(cell, TRAIN).values["frechet"]
    assert (value.label, value.samples, value.value) == ("FD (dinov2)", 20, 0)
    assert value.real > 0

    grey = np.full((1, 1, 8, 8), 0.5, np.float32)
    standard = (0.5 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    expected = model(standard[None, :, None, None].expand(1, 3, 224, 224)).last_hidden_state[:, 0]
    assert np.allclose(extractor(cell).features(grey), expected.detach(), atol=1e-4)
    monkeypatch.setattr(pretrained, "dinov2", None)
    assert np.allclose(extractor(cell).features(grey), expected.detach(), atol=1e-4)


def test_format_1_of_stored_features_is_used_without_a_network(store):
    shutil.copytree(FIXTURE, store)
    (record,) = Store(store).records("features")
    space = extractor(cell_of(store, inception_weights=Path(__file__)), "inception")
    space.description = record["inputs"]["extractor"]
    assert space.features(TEST.x[:2]).shape == (2, 384)


def test_a_rate_that_kills_the_lenet_gives_way_to_a_lower_one(monkeypatch):
    records = blobs(schema_of())
    monkeypatch.setattr(lenet_features, "_RATES", (50.0, 0.03))
    weights = lenet_features.train(records, 3)
    logits = lenet_features.features(weights, records.x) @ weights["dense3.weight"].T
    assert ((logits + weights["dense3.bias"]).argmax(axis=1) == records.y).mean() > 0.9
