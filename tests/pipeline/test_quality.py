"""The fidelity, utility and fairness metrics of a run."""

import math
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from measuring import TEST, TRAIN, cell_of, measure
from PIL import Image
from scipy.spatial.distance import cdist
from support import blobs, metrics_needing, schema_of
from support import job as job_for
from support import scored as outcomes_of

from ppds_bench.core import Records, registry
from ppds_bench.core.interfaces.metric import Measured, Value
from ppds_bench.evaluation import feature_statistics
from ppds_bench.kinds.images.metrics import pixels, projection
from ppds_bench.pipeline.measuring import cache
from ppds_bench.store.folder import Store

NUMBERS = [
    name
    for name in registry.expand("metric", ["fidelity", "utility"], None, "metric")
    if name not in ("pca", "tsne")
]
ANSWERS = set(metrics_needing("answers"))


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(feature_statistics, "KERNEL_SUBSETS", 3)
    monkeypatch.setattr(projection, "PLOTTED", 20)


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Its store holds one LeNet for all the tests that use it."""
    return cell_of(tmp_path_factory.mktemp("store"), f"metrics=[{','.join(NUMBERS)}]")


def asking(cell, *names):
    return replace(cell, config=replace(cell.config, metrics=names))


def scored(records, name="lda", test=TEST):
    job = job_for(name, "fast", 0)
    ((_, outcome),) = outcomes_of([job], records, {"test": test})
    return {name: outcome}


def steadily_worse(cell, sets):
    """The values that get strictly worse from each set to the next, and all the values."""
    results = [measure(cell, records, scored(records)).values for records in sets]
    steps = {
        key: np.diff([r[key].value for r in results]) * (1 if v.better == "lower" else -1)
        for key, v in results[0].items()
    }
    return {key for key, step in steps.items() if (step > 0).all()}, set(steps)


def test_noise_worsens_everything_that_looks_at_pixels(cell):
    noise = np.random.default_rng(0).standard_normal(TRAIN.x.shape, dtype=np.float32)
    sets = [Records((TRAIN.x + s * noise).clip(0, 1), TRAIN.y) for s in (0, 0.35, 0.6, 1)]
    worse, keys = steadily_worse(cell, sets)
    assert {k for k in keys - worse if "labels" not in k and "class_recall_" not in k} == set()


def test_dropped_classes_worsen_everything_that_looks_at_the_whole_set(cell):
    worse, keys = steadily_worse(cell, [TRAIN[TRAIN.y < kept] for kept in (10, 8, 5, 2)])
    per_image = {"manifold_precision", "ssim", "psnr"}
    at_their_worst_at_once = {"worst_class_recall", "recall_drop"}
    rest = {key for key in keys - worse if "class_recall_" not in key}
    # Fewer classes may lie further apart or closer, so the silhouette can go either way.
    assert rest - {"silhouette"} == per_image | at_their_worst_at_once


def test_a_set_against_itself_is_at_distance_zero(cell):
    values = {k: v for k, v in measure(cell, TRAIN).values.items() if v.metric not in ANSWERS}
    distances = {key: v for key, v in values.items() if v.better == "lower"}
    assert len(distances) == 22
    assert {key for key, v in distances.items() if v.value != 0 or v.real == 0} == set()
    for key in ("manifold_precision", "manifold_recall", "ssim"):
        assert values[key].value == pytest.approx(1)
    assert values["psnr"].value == pytest.approx(20 * math.log10(255 * 12**0.5))


def test_the_real_value_is_the_test_sets_and_the_reference_is_the_training_set(cell):
    values = {k: v for k, v in measure(cell, TEST).values.items() if v.metric not in ANSWERS}
    assert all(v.value == v.real and v.samples == 360 for v in values.values())
    train, test = (records.x.reshape(-1, 64).astype(np.float64) for records in (TRAIN, TEST))
    shift = train.mean(0) - test.mean(0)
    with np.errstate(invalid="ignore"):
        a, b = (np.nan_to_num(np.corrcoef(x.T)) * (1 - np.eye(64)) for x in (train, test))
    shares = [np.bincount(records.y) / len(records) for records in (TRAIN, TEST)]
    expected = {
        "mean_euclidean": np.sqrt(shift @ shift),
        "mean_manhattan": np.abs(shift).sum(),
        "deviations": np.abs(train.std(0) - test.std(0)).mean(),
        "correlations": np.linalg.norm(a - b),
        "psnr": np.mean(10 * np.log10(64 / cdist(test, train, "sqeuclidean").min(1))),
        "total_variation_labels": np.abs(shares[0] - shares[1]).sum() / 2,
        "class_frechet": np.mean(list(values["class_frechet"].parts.values())),
    }
    assert {key: values[key].value for key in expected} == pytest.approx(expected)


def test_only_the_per_class_distance_sees_swapped_labels(cell):
    swapped = Records(TRAIN.x, np.where(TRAIN.y < 2, 1 - TRAIN.y, TRAIN.y))
    values = measure(asking(cell, "frechet", "class_frechet"), swapped).values
    assert values["frechet"].value == 0
    assert [name for name, part in values["class_frechet"].parts.items() if part] == ["0", "1"]


def test_the_cnn_gives_the_headline_and_every_classifier_a_part(cell):
    def outcome(f1, recalls):
        return {"accuracy": {"test": 0}, "classes": {"test": {"f1": f1, "class_recall": recalls}}}

    cell = asking(cell, "f1", "class_recall", "worst_class_recall", "recall_drop")
    outcomes = {"lda": outcome(0.5, [0.4] * 10), "cnn": outcome(0.7, [None, 0.25, *[0.9] * 8])}
    values = measure(cell, TEST, outcomes | {"mlp": {"failure": "no"}}).values
    f1, worst, drop = (values[key] for key in ("f1", "worst_class_recall", "recall_drop"))
    assert (f1.label, f1.value, f1.parts) == ("Macro F1 (cnn)", 0.7, {"cnn": 0.7, "lda": 0.5})
    assert f1.real > 0.95
    assert worst.real == min(values[f"class_recall_{k}"].real for k in range(10))
    assert (worst.value, drop.value, drop.real) == (0.25, worst.real - 0.25, 0)
    assert "lacks a class" in values["class_recall_0"].reason
    f1 = measure(cell, TEST, outcomes | {"cnn": {"failure": "no"}}).values["f1"]
    assert (f1.label, f1.value) == ("Macro F1 (lda)", 0.5)
    f1 = measure(cell, TEST).values["f1"]
    assert (f1.value, f1.real > 0.95) == (None, True)
    assert "classifiers=" in f1.reason


@pytest.mark.filterwarnings("ignore:Only one sample")
def test_fifty_images_give_finite_values_and_a_warning(cell):
    result = measure(cell, TRAIN[:50], scored(TRAIN[:50]))
    assert all(math.isfinite(v.value) and math.isfinite(v.real) for v in result.values.values())
    assert {v.metric for v in result.values.values()} == set(NUMBERS)
    (warning,) = result.warnings
    assert "only 50 synthetic images" in warning
    assert not measure(asking(cell, "kl"), TEST).warnings


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("records", "undefined"),
    [
        (Records(0 * TEST.x, TEST.y), {"mean_cosine"}),
        (Records(0 * TEST.x + 1, TEST.y), set()),
        (TEST[:1], {"kid", "manifold_recall"}),
    ],
    ids=["black", "white", "one"],
)
def test_blank_images_give_numbers_or_a_reason(cell, records, undefined):
    values = measure(cell, records).values
    reasons = {k: v.reason for k, v in values.items() if v.value is None and k in NUMBERS}
    assert set(reasons) - ANSWERS == undefined | {"silhouette"}
    assert all(reasons.values())
    assert not list(cell.store.unfinished())


def test_blank_real_images_give_a_reason_for_each_picture(store):
    blank = Records(0 * TEST.x, TEST.y)
    result = measure(cell_of(store, "metrics=[fidelity]", real=(blank, blank[:])), blank)
    assert [warning.split(".")[0] for warning in result.warnings] == [
        "There is no PCA picture",
        "There is no t-SNE picture",
    ]
    assert [key for key, v in result.values.items() if v.value is None] == ["mean_cosine"]


def test_colour_images_of_two_unequal_classes_get_values_and_pictures(store, monkeypatch):
    monkeypatch.setattr(pixels, "MATCHED", 30)
    schema = schema_of((3, 10, 7), classes=2)
    train, test, made = (blobs(schema, seed, shares=[0.85, 0.15]) for seed in range(3))
    cell = cell_of(store, "metrics=[fidelity,silhouette]", real=(train, test))
    result = measure(cell, made)
    assert all(math.isfinite(value.value) for value in result.values.values())
    assert 1.2 < result.values["is"].value < 2
    assert (result.values["ssim"].samples, result.values["frechet"].samples) == (30, 120)
    assert list(result.pictures) == ["pca", "tsne"]
    for path in result.pictures.values():
        red, _, blue = np.array(Image.open(path).convert("RGB"), int)[:450].transpose(2, 0, 1)
        left, right = np.split(red - blue, 2, axis=1)
        assert left.max() > 50 > -left.min(), "synthetic images are orange"
        assert right.max() < 50 < -right.min(), "test images are blue"

    assert measure(cell, made) == result
    result.pictures["pca"].unlink()
    assert measure(cell, made).pictures["pca"].exists()


def test_a_crash_loses_no_other_metric_and_is_not_stored(cell, monkeypatch):
    cell, records = asking(cell, "is", "frechet"), TEST[:300]
    with monkeypatch.context() as patch:
        patch.setattr(feature_statistics, "inception_scores", lambda logits: 1 / 0)
        broken = measure(cell, records)
    assert broken.values["is"].value is None
    assert "ZeroDivisionError" in broken.values["is"].reason
    assert "is failed" in broken.warnings[0]
    mended = measure(cell, records)
    assert mended.values["frechet"] == broken.values["frechet"]
    assert mended.values["is"].value > 7


def test_other_real_data_or_rounding_is_measured_again(store):
    made = Records(TEST.x / 3, TEST.y)
    cells = [
        cell_of(store, "metrics=[mean_manhattan]", *more, real=real)
        for more, real in [
            ([], (TRAIN, TEST)),
            ([], (TRAIN[:700], TEST)),
            ([], (TRAIN, TEST[:300])),
            (["evaluation.round_pixels=true"], (TRAIN, TEST)),
        ]
    ]
    values = [measure(cell, made).values["mean_manhattan"] for cell in cells]
    assert len({(value.value, value.real) for value in values}) == 4


def test_what_is_not_finite_is_stored_as_none_with_a_reason(cell):
    parts = {"a": np.array([1, np.nan])}
    value = Value("m", "M", "lower", np.float32("inf"), -math.inf, interval=(0, 1), parts=parts)
    (stored,) = cache.cached(cell, {}, lambda: Measured({"m": value})).values.values()
    assert (stored.value, stored.real, stored.parts) == (None, None, {"a": [1, None]})
    assert (stored.interval, "finite" in stored.reason) == ((0, 1), True)


def test_format_1_of_a_stored_metric_opens(store):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "metrics-v1", store)
    (record,) = Store(store).records("metrics")
    value = cache.restored(Store(store), record).values["class_frechet"]
    assert (value.label, value.extractor["name"]) == ("Per-class FD (lenet)", "lenet")
    assert value.value == pytest.approx(np.mean(list(value.parts.values())))


def test_a_default_run_has_both_metrics_and_a_repeat_imports_no_torch(ppds):
    line = "run method=real dataset=digits profile=smoke classifiers=[lda] --jobs 1 --json"
    details = ppds(line).record["metric_details"]
    assert [(k, v["label"]) for k, v in details.items()] == [
        ("is", "IS (lenet)"),
        ("frechet", "FD (lenet)"),
    ]
    line += " metrics=[frechet,f1,ssim]"
    first = ppds(line)
    assert first.record["metric_details"]["frechet"] == details["frechet"]
    command = [sys.executable, "-X", "importtime", "-m", "ppds_bench", *line.split()]
    again = subprocess.run(command, capture_output=True, check=True, env=os.environ, text=True)
    assert again.stdout == first.stdout
    assert " numpy\n" in again.stderr
    assert " torch\n" not in again.stderr
