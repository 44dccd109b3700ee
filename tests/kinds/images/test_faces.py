"""Re-identification, model inversion and MS-SSIM, on made-up faces and against known values."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import torch
from measuring import cell_of, measure
from PIL import Image
from skimage.metrics import structural_similarity
from sklearn.metrics import roc_curve

from ppds_bench.core import Records
from ppds_bench.evaluation.membership.game import Game
from ppds_bench.evaluation.membership.guesses import AttackScores
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.images.attacks import inversion
from ppds_bench.kinds.images.attacks.recognition import Matches, most_units_of_a_class
from ppds_bench.kinds.images.metrics.diversity import ms_ssim, pairs_within_classes


def faces(people, photos, seed, looks=0):
    """Each person has a pattern of their own, and each photograph adds speckle to it."""
    labels = np.repeat(np.arange(people), photos)
    own = np.random.default_rng(looks).normal(size=(people, 1, 12, 12))[labels]
    speckle = np.random.default_rng([seed, 1]).normal(size=own.shape)
    return Records((0.5 + 0.1 * (own + speckle)).clip(0, 1).astype(np.float32), labels)


def test_recall_and_true_acceptance_by_hand():
    scores = np.array([[0.9, 0.1], [0.2, 0.6], [0.7, 0.3], [0.4, 0.5]])
    matches = Matches(scores, np.array([0, 0, 0, 1]))
    assert matches.recall().value == pytest.approx((2 / 3 + 1) / 2)
    # The false pairs score 0.6, 0.4, 0.3 and 0.1. One may pass, so the threshold is 0.4.
    assert matches.true_acceptance(0.25).value == 3 / 4
    with pytest.raises(Undefined, match="100 pairs"):
        matches.true_acceptance(0.01)


@pytest.mark.parametrize("rate", [0.001, 0.01])
def test_true_acceptance_is_a_point_of_scikit_learns_roc_curve(rate):
    truth = np.arange(400) % 20
    is_true = truth[:, None] == np.arange(20)
    scores = np.random.default_rng(0).normal(size=is_true.shape) + 3 * is_true
    fpr, tpr, _ = roc_curve(is_true.ravel(), scores.ravel(), drop_intermediate=False)
    assert Matches(scores, truth).true_acceptance(rate).value == tpr[fpr <= rate].max()


def test_other_photographs_of_the_same_people_are_recognised_and_strangers_are_not(store):
    cell = cell_of(
        store, "metrics=[reidentification,parrot]", real=(faces(10, 8, 0), faces(10, 3, 1))
    )
    leak, strangers = (measure(cell, faces(10, 20, 2, looks)).values for looks in (0, 1))
    for attack in ("reidentification", "parrot"):
        assert leak[f"{attack}_recall"].value > 0.95 and leak[f"{attack}_tar_1"].value > 0.95
        assert strangers[f"{attack}_recall"].real > 0.95
        assert strangers[f"{attack}_recall"].value < 0.35
        assert strangers[f"{attack}_tar_1"].value < 0.15
    assert leak["reidentification_tar_0.1"].value > 0.9
    assert "there are 720" in leak["parrot_tar_0.1"].reason


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_blank_samples_score_chance_and_one_class_gives_a_reason():
    real = faces(10, 4, 0)
    blank = Records(0 * real.x, real.y)
    assert Matches.of(real, blank).recall().value == pytest.approx(0.1)
    assert Matches.of(blank, real).recall().value == pytest.approx(0.1)
    assert np.isfinite(inversion.inverted(blank, 10)).all()
    with pytest.raises(Undefined, match="two classes"):
        Matches.of(real, real[real.y == 3])


def test_a_person_counts_as_their_photographs_unless_people_are_the_unit():
    x, labels = np.zeros((5, 1)), np.array([0, 0, 0, 1, 1])
    assert most_units_of_a_class(Records(x, labels)) == 3
    assert most_units_of_a_class(Records(x, labels, np.array([0, 0, 0, 1, 2]))) == 2


def test_inversion_recovers_the_members_and_not_other_photographs_of_them():
    game = Game.random_split(faces(20, 12, 0), 60, 0)
    found = [
        AttackScores(inversion.resemblance(game, inversion.inverted(released, 20)), 60, 0)
        for released in (game.members, game.unrelated)
    ]
    assert found[0].auroc().value > 0.9
    assert found[1].auroc().value == pytest.approx(0.5, abs=0.15)


def test_inversion_of_two_plain_classes_moves_only_the_pixel_that_tells_them_apart():
    x = np.full((2, 1, 2, 2), 0.3, np.float32)
    x[1, 0, 0, 0] = 0.8
    # Twenty strides, each with a root mean square of 0.01 over four pixels, move one by 0.4.
    expected = [[0.1, 0.5, 0.5, 0.5], [0.9, 0.5, 0.5, 0.5]]
    np.testing.assert_allclose(inversion.inverted(Records(x, np.arange(2)), 2), expected, atol=1e-5)


def test_the_group_catches_a_copier_and_stays_within_its_caps_at_eps_1(ppds, data_dir, store):
    line = "run dataset=olivetti samples=400 classifiers=[] metrics=[faces] --jobs 1 --json"
    real, private = (
        ppds(f"{line} {method} --data-dir", data_dir).record
        for method in ("method=real", "method=private_teacher eps=1")
    )
    for name in ("reidentification_recall", "reidentification_tar_0.1", "parrot_tar_0.1"):
        assert real["metrics"][name] > 0.95 and real["metric_details"][name]["cap"] is None
        assert private["metrics"][name] < private["metric_details"][name]["cap"] < 0.6
    assert real["metrics"]["model_inversion_auroc"] > 0.9
    advantage = private["metric_details"]["model_inversion_advantage"]
    assert advantage["value"] < advantage["cap"] == pytest.approx(0.4621, abs=1e-3)
    # Eight photographs at μ = 0.268 each: Φ(Φ⁻¹(1 / 40) + 8μ).
    assert private["metric_details"]["parrot_recall"]["cap"] == pytest.approx(0.573, abs=2e-3)
    assert Image.open(store / real["files"]["inversion"]).format == "PNG"


def alike_pairs(shape):
    random = np.random.default_rng(0)
    first = torch.nn.functional.interpolate(
        torch.tensor(random.random((2, shape[0], 6, 6))), shape[1:], mode="bilinear"
    ).numpy()
    return first, (first + 0.1 * random.normal(size=first.shape)).clip(0, 1)


def test_five_scales_agree_with_pytorch_msssim():
    import pytorch_msssim

    first, second = alike_pairs((3, 176, 192))
    theirs = pytorch_msssim.ms_ssim(*map(torch.tensor, (first, second)), 1, size_average=False)
    # The published weights sum to 1.0001.
    np.testing.assert_allclose(ms_ssim(first, second) ** 1.0001, theirs, rtol=1e-5)


def test_one_scale_agrees_with_scikit_image():
    first, second = alike_pairs((1, 15, 21))
    options = {"data_range": 1, "gaussian_weights": True, "use_sample_covariance": False}
    theirs = [
        structural_similarity(a[0], b[0], **options) for a, b in zip(first, second, strict=True)
    ]
    np.testing.assert_allclose(ms_ssim(first, second), theirs)


@pytest.mark.parametrize(
    ("side", "weight"),
    [(8, 1), (28, 0.2856 / 0.3304), (45, 0.3001 / 0.6305), (64, 0.3001 / 0.6305)],
)
def test_plain_images_differ_only_in_the_luminance_of_the_last_scale_that_fits(side, weight):
    dark, light = (np.full((1, 1, side, side), level) for level in (0.2, 0.6))
    assert ms_ssim(dark, light)[0] == pytest.approx((0.2401 / 0.4001) ** weight)


def test_pairs_share_a_class_and_a_collapsed_generator_scores_1(store):
    labels = np.array([2, 0, 1, 0, 2, 2])
    first, second = pairs_within_classes(labels)
    assert sorted(labels[first]) == sorted(labels[second]) == [0, 2, 2]
    assert (labels[first] == labels[second]).all() and (first != second).all()
    train = faces(10, 8, 0)
    cell = cell_of(store, "metrics=[ms_ssim]", real=(train, faces(10, 3, 1)))
    collapsed = measure(cell, train[8 * train.y]).values["ms_ssim"]
    # Half of a made-up face's variance is the person's.
    assert (collapsed.value, collapsed.real) == (pytest.approx(1), pytest.approx(0.5, abs=0.1))
    assert (
        "two images of one class"
        in measure(cell, train[8 * np.arange(10)]).values["ms_ssim"].reason
    )


@pytest.mark.parametrize("page", ["faces.md", "methods/private_teacher.md"])
def test_the_pages_commands_run(ppds, data_dir, page):
    text = (Path(__file__).parents[3] / "docs" / page).read_text("utf-8")
    [command] = re.findall(r"```sh\nppds (.*)\n```", text)
    smaller = [] if "classifiers=" in command else ["classifiers=[lda]", "metrics=[]"]
    words = [*shlex.split(command), *smaller, "samples=200", "--jobs", 1, "--data-dir", data_dir]
    record = ppds(f"{words[0]} --json", *words[1:]).record
    assert record["privacy"]["guarantee"] == "dp" and not record["metric_failures"]
    assert record["accuracy"]["lda"] > 0.5 if smaller else "parrot_recall" in record["metrics"]


def test_your_own_faces_get_a_cap_and_other_codes_samples_get_none(ppds, tmp_path):
    for seed, name in enumerate(["train", "test", "other"]):
        records = faces(4, 30, seed)
        np.savez(tmp_path / name, x=records.x, y=records.y)
    line = "classifiers=[] metrics=[faces] data.classes=[0,1,2,3] --jobs 1 --json"
    real = "--train", tmp_path / "train.npz", "--test", tmp_path / "test.npz"
    ours = ppds(f"run method=dp_gmm eps=0.2 samples=100 {line}", *real).record
    assert ours["metric_details"]["parrot_tar_1"]["cap"] < 0.4
    assert "inversion" not in ours["files"] and not ours["metric_failures"]
    theirs = ppds(f"evaluate {tmp_path / 'other.npz'} eps=1 {line}", *real).record["metric_details"]
    assert (theirs["parrot_recall"]["value"], theirs["parrot_recall"]["cap"]) == (1, None)
    assert "made elsewhere" in theirs["model_inversion"]["reason"]
