"""The privacy metrics as a run gives them: controls, awkward sets, refusals and the store."""

import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from support import blobs, metrics_needing, schema_of

from ppds_bench.config import plugins
from ppds_bench.core import JobError, Records, registry
from ppds_bench.core.interfaces.metric import merged
from ppds_bench.core.progress import Progress
from ppds_bench.evaluation.membership.game import Game, flat
from ppds_bench.kinds.images.attacks.context import AttackContext
from ppds_bench.kinds.images.measuring import features
from ppds_bench.pipeline.measuring import privacy_metrics
from ppds_bench.pipeline.measuring.context import MetricContext
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.report.display_names import ATTACKS
from ppds_bench.store.folder import Store

EMPIRICAL = metrics_needing("attack", "attack_features")
SMOKE = "dataset=digits profile=smoke classifiers=[]"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One store, so that the feature network is trained once."""
    store = Store(tmp_path_factory.mktemp("store"))
    store.create()
    return store


def run_of(store, line, metrics=EMPIRICAL):
    config = Paths().configure([*f"{SMOKE} {line}".split(), f"metrics=[{','.join(metrics)}]"])
    return Run(config, store, 1, Progress())


def values_of(leakage, names):
    metrics = (plugins.metric(name, None) for name in names)
    return merged([*(m.measure(m, leakage) for m in metrics), leakage.overview()]).values


def measure(run):
    return privacy_metrics.measure(run)


def at_chance(value, count):
    """Within 3.5 standard errors of an AUROC of a half."""
    return abs(value - 0.5) < 3.5 * math.sqrt((2 * count + 1) / (12 * count**2))


def test_a_copier_is_caught_by_every_metric(shared):
    measured = measure(run_of(shared, "method=real"))
    value = {name: v.value for name, v in measured.values.items()}
    for attack in ATTACKS:
        auroc = measured.values[f"{attack}_auroc"]
        assert auroc.value > (0.8 if attack in ("logan", "domias") else 0.95)
        assert at_chance(auroc.real, 299)
        assert measured.values[f"{attack}_tpr_1"].cap is None
        assert "1,000 non-members" in measured.values[f"{attack}_tpr_0.1"].reason
    for name in ("gan_leaks_tpr_1", "set_membership", "dcr_share", "collisions_gap", "disclosure"):
        assert value[name] == 1
    for name in ("property_inference", "attribute_inference", "dcr"):
        assert value[name] == pytest.approx(0, abs=1e-6) != measured.values[name].real
    assert value["identifiability"] == 1
    gap = measured.values["generalisation_gap"]
    assert gap.parts["members"] == pytest.approx(0, abs=1e-4) and gap.value > 0
    assert {v.metric for v in measured.values.values()} == set(EMPIRICAL)
    assert set(measured.pictures) == {"roc", "pairs", "inversion"}
    assert all(Image.open(path).format == "PNG" for path in measured.pictures.values())


def test_a_generator_that_saw_no_data_scores_chance(shared):
    values = measure(run_of(shared, "method=noise")).values
    for attack in ATTACKS:
        assert at_chance(values[f"{attack}_auroc"].value, 359)
        assert abs(values[f"{attack}_advantage"].value) < 0.13
        assert values[f"{attack}_tpr_1"].value < 0.04
    assert values["collisions"].value == values["disclosure"].value == 0
    assert abs(values["attribute_inference_gap"].value) < 0.02


def test_fifty_images_give_finite_values_a_warning_and_the_cap(ppds, shared):
    names = ",".join([*EMPIRICAL, "epsilon_accounted"])
    line = f"run method=dp_gmm eps=1 samples=50 {SMOKE} metrics=[{names}] --json --jobs 1 --store"
    record = ppds(line, shared.root).record
    details = record["metric_details"]
    missing = {name for name, v in details.items() if v["value"] is None}
    assert missing == {f"{attack}_tpr_0.1" for attack in [*ATTACKS, "model_inversion"]}
    assert all(map(math.isfinite, record["metrics"].values()))
    assert any("Small sample" in w and "50 synthetic" in w for w in record["warnings"])
    assert details["domias_tpr_0.1"]["cap"] == pytest.approx(0.002728, abs=1e-5)
    assert record["metrics"]["epsilon_accounted"] == record["privacy"]["epsilon"]
    sizes = {fit["inputs"]["schema"]["size"] for fit in shared.records("fits")}
    assert {1437, 359} <= sizes


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("blank_pool", [False, True])
def test_blank_images_give_numbers(shared, tmp_path, blank_pool):
    run = run_of(shared, "method=noise")
    pool = run.splits.train[:12]
    blank = Records(np.zeros_like(pool.x), pool.y)
    game = Game.random_split(blank if blank_pool else pool, 3, 0)
    leakage = AttackContext(game, blank, 10, None, features.extractor(MetricContext(run)), False)
    values = values_of(leakage, EMPIRICAL)
    assert all(v.reason or math.isfinite(v.value + v.real) for v in values.values())
    assert values["dispersion"].value == pytest.approx(0, abs=1e-5)
    assert values["collisions"].value == blank_pool


def test_dispersion_and_class_shares_follow_dropped_classes(shared):
    run = run_of(shared, "method=noise")
    game, space, trend = (
        Game.random_split(run.splits.train, 300, 0),
        features.extractor(MetricContext(run)),
        [],
    )
    for classes in (10, 5, 1):
        leakage = AttackContext(
            game, game.unrelated[game.unrelated.y < classes], 10, None, space, False
        )
        found = values_of(leakage, ["dispersion", "property_inference"])
        trend.append([-found["dispersion"].value, found["property_inference"].value])
    assert (np.diff(trend, axis=0) > 0).all()


def test_the_pairs_are_the_closest_of_each_class(shared):
    run = run_of(shared, "method=noise")
    game, synthetic = Game.random_split(run.splits.train, 300, 0), run.splits.test
    pairs = dict(AttackContext(game, synthetic, 10, None, None, False)._pairs())
    for name, real in (("Members", game.members), ("Non-members", game.non_members[:300])):
        distances = cdist(flat(real), flat(synthetic)).min(axis=1)
        expected = sorted(distances[real.y == label].min() for label in range(10))
        shown = np.linalg.norm((pairs[name].real - pairs[name].synthetic).reshape(10, -1), axis=1)
        assert shown == pytest.approx(expected) and pairs[name].distances == pytest.approx(expected)


def test_a_repeat_is_identical_and_imports_no_torch(shared):
    run = run_of(shared, "method=real")
    script = f"""
import pathlib, sys
from ppds_bench.core import progress
from ppds_bench.pipeline import paths, run
from ppds_bench.pipeline.measuring import privacy_metrics
from ppds_bench.store import folder
config = paths.Paths().configure({[*SMOKE.split(), "method=real"]!r} + [sys.argv[2]])
held = run.Run(config, folder.Store(pathlib.Path(sys.argv[1])), 1, progress.Progress())
print(privacy_metrics.measure(held), "torch" in sys.modules)"""
    expected = f"{measure(run)} False\n"
    command = [sys.executable, "-X", "utf8", "-c", script, shared.root]
    command.append(f"metrics=[{','.join(EMPIRICAL)}]")
    assert subprocess.check_output(command, encoding="utf-8") == expected


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("method=noise attack.members=1430", "use 10 to 1428"),
        ("method=noise attack.members=9", "use 10 to 1428"),
        ("method=noise fraction=0.01", "need 19 training records, and there are 14"),
        ("method=dp_merf method.batch_size=400", "359 records, which attack.members sets"),
    ],
)
def test_mistakes_are_refused_before_any_training(ppds, store, line, words):
    result = ppds(f"run {line} {SMOKE} metrics=[gan_leaks]")
    assert result.exit_code == 2 and words in result.stderr
    assert not store.exists()


def test_no_picture_shows_a_record_of_the_users_own(ppds, tmp_path):
    records = blobs(schema_of((3, 8, 8), size=100))
    images = (255 * records.x.transpose(0, 2, 3, 1)).astype(np.uint8)
    np.savez(tmp_path / "own.npz", x=images, y=records.y)
    line = "run method=dp_gmm eps=20 profile=smoke classifiers=[] metrics=[gan_leaks,dcr] --json"
    record = ppds(line, "--train", tmp_path / "own.npz").record
    assert "roc" in record["files"] and not list(tmp_path.rglob("pairs.png"))
    assert any("second fit" in warning for warning in record["warnings"])
    fits = list(Store(tmp_path / "store").records("fits"))
    assert [fit["privacy"]["noise"] for fit in fits] == ["entropy"] * 2


def test_samples_made_elsewhere_get_a_reason(store):
    run = run_of(Store(store), "method=noise", ["privacy"])
    config = replace(run.config, method=replace(run.config.method, target=""))
    privacy_metrics.check(replace(run, config=config))
    values = measure(replace(run, config=config)).values
    assert list(values) == registry.groups("metric")["privacy"]
    assert all(v.value is None and "made elsewhere" in v.reason for v in values.values())
    assert not store.exists()


def test_a_failed_second_fit_becomes_a_reason(shared, monkeypatch):
    def diverge(*arguments):
        raise JobError("The generator diverged.\nLog: here")

    monkeypatch.setattr(Run, "fit", diverge)
    measured = measure(run_of(shared, "method=noise", ["logan"]))
    assert measured.values["logan"].reason == "The generator diverged." and measured.warnings


def test_a_violation_found_by_the_audit_is_a_warning(shared, monkeypatch):
    found = {"epsilon_claimed": 1.0, "epsilon_lower": 2.509, "epsilon_ceiling": 5.6, "seconds": 3.0}
    found |= {"verdict": "violated", "warnings": []}
    monkeypatch.setattr("ppds_bench.audit.metric.audit", lambda run: found)
    measured = measure(run_of(shared, "method=noise", ["epsilon_audited"]))
    audited = measured.values["epsilon_audited"]
    assert (audited.value, audited.parts["verdict"]) == (2.509, "violated")
    assert measured.warnings == ["The claimed ε = 1 is violated: the audit shows at least 2.50."]
