"""An upgrade never spends ε unasked. Format 1 made the fixture, which must not be regenerated."""

import copy
import json
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ppds_bench.config import plugins
from ppds_bench.core.keys import key_of
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline import inputs, reuse
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.store.folder import Store

ROOT = Path(__file__).parents[2]
FIXTURE = ROOT / "tests/fixtures/own-store-v1"
COMMANDS = json.loads((FIXTURE / "commands.json").read_bytes())
FINISHED = [name for name, known in COMMANDS.items() if known["run"]]
TRAIN = FIXTURE / "train.npz"
DECLARED = r'data.classes=["a=b,\x20c","café\x20crème",plain] data.count=200'
GMM = f"run method=dp_gmm eps=1 {DECLARED} profile=smoke samples=30 classifiers=[] --json"


@pytest.fixture
def old(store, tmp_path, monkeypatch):
    shutil.copytree(FIXTURE / "store", store)
    shutil.copytree(FIXTURE / "config", tmp_path / "config")
    monkeypatch.syspath_prepend(ROOT / "examples/plugin")
    yield store
    sys.modules.pop("ppds_example", None)


@pytest.fixture
def on_user_data(ppds):
    return lambda line, train=TRAIN: ppds(line, "--train", train, "--jobs", 1)


def spent(store):
    return sorted(path.name for path in store.glob("spending/*"))


def arrays(path):
    with np.load(path) as file:
        return dict(file)


@pytest.mark.parametrize("name", COMMANDS)
def test_an_old_command_stops_and_offers_its_fit(name, old, on_user_data):
    known, before = COMMANDS[name], spent(old)
    result = on_user_data(known["command"])
    assert result.exit_code == 2
    assert f"fit={known['run'] or known['fit']}" in result.stderr
    assert "refit=true" in result.stderr
    assert on_user_data(known["command"].replace("run", "sweep total_eps=99", 1)).exit_code == 2
    assert spent(old) == before


@pytest.mark.parametrize("name", FINISHED)
def test_fit_gives_the_stored_generator_and_its_samples(name, old, on_user_data, ppds, tmp_path):
    known, before = COMMANDS[name], spent(old)
    record = on_user_data(f"{known['command']} fit={known['run']} --json").record
    assert record["stages"]["fit"] == known["fit"]
    stored = FIXTURE / "store/fits" / known["fit"] / "generator.npz"
    assert Path(record["files"]["generator"]).read_bytes() == stored.read_bytes()
    earlier = json.loads((old / "runs" / known["run"] / "record.json").read_bytes())
    ours, theirs = arrays(record["files"]["samples"]), arrays(old / earlier["files"]["samples"])
    np.testing.assert_allclose(ours["x"], theirs["x"], atol=1e-4)
    assert record["metrics"].items() >= earlier["metrics"].items()
    assert record["accuracy"] == earlier["accuracy"]
    for run in (known["run"], record["id"]):
        assert ppds("export", run, "--out", tmp_path / run).exit_code == 0
        assert ppds("sample -n 5 --out", tmp_path / f"{run}.npz", tmp_path / run).exit_code == 0
    assert spent(old) == before


@pytest.mark.parametrize("name", ["interrupted", "interrupted_critics"])
def test_an_interrupted_fit_resumes_under_its_entry(name, old, on_user_data, ppds):
    known, before = COMMANDS[name], spent(old)
    assert f"fit={known['fit']}" in ppds("status").stdout
    result = on_user_data(f"{known['command']} fit={known['fit']} --json")
    assert "Resuming the fit from step" in result.stderr
    ours, theirs = arrays(result.record["files"]["generator"]), arrays(FIXTURE / f"{name}.npz")
    assert {k: v.shape for k, v in ours.items()} == {k: v.shape for k, v in theirs.items()}
    # The noise is new from the checkpoint on, but what was released before it is kept.
    np.testing.assert_array_equal(ours["ppds.class_shares"], theirs["ppds.class_shares"])
    assert "earlier version started this fit" in result.record["warnings"][-1]
    assert ("Nothing is scored" in result.stderr, result.record["accuracy"]) == (True, {})
    assert 2.99 < result.record["privacy"]["epsilon"] <= 3
    assert spent(old) == before


def test_a_fit_is_scored_on_the_images_that_its_own_split_held_out(old, on_user_data):
    known = COMMANDS["built_in"]
    before = {path.parent.name for path in old.glob("scores/*/record.json")}
    on_user_data(f"{known['command']} fit={known['run']} --json")

    def tested(keys):
        records = (json.loads((old / "scores" / key / "record.json").read_bytes()) for key in keys)
        return {record["inputs"]["splits"]["test"] for record in records}

    new = {path.parent.name for path in old.glob("scores/*/record.json")} - before
    assert len(new) == 1
    assert tested(new) == tested(before)
    other = on_user_data(f"{known['command']} fit={known['run']} data.test_share=0.5 --json")
    assert ("Nothing is scored" in other.stderr, other.record["accuracy"]) == (True, {})


def test_the_id_is_enough_and_a_sampling_setting_may_change(old, on_user_data):
    line = f"run fit={COMMANDS['black']['run'][:6]} classifiers=[] --json"
    settings = on_user_data(line).record["settings"]
    assert (settings["eps"], settings["profile"]) == (2, "smoke")
    assert settings["method"]["settings"]["black"] == 0.3
    assert (
        on_user_data(f"{line} method.black=0").record["settings"]["method"]["settings"]["black"]
        == 0
    )


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("built_in", ("eps=1", "eps=0.5"), "it has eps=1"),
        ("built_in", ("eps=1", "scenario=eps10"), "it has eps=1"),
        ("built_in", ("eps=1", "eps=1 seed=4"), "it has seed=0"),
        ("built_in", ("eps=1", "eps=1 method.components=9"), "it has method.components="),
        ("built_in", ("dp_gmm", "dpgan"), "a fit of dp_gmm"),
        ("built_in", ("smoke", "fast"), "profile=smoke"),
        ("built_in", ("eps=1", "eps=1 refit=true"), "Keep one"),
        ("interrupted", ("eps=3", "eps=9"), "an unfinished fit of dp_cgan"),
        ("interrupted", ("eps=3", "eps=3 method.steps=99"), "other settings or data"),
        ("interrupted", ("eps=3", "eps=3 data.test_share=0.5"), "other settings or data"),
    ],
)
def test_a_fit_that_does_not_suit_is_refused(name, change, cause, old, on_user_data):
    known, before = COMMANDS[name], spent(old)
    result = on_user_data(f"{known['command'].replace(*change)} fit={known['fit']}")
    assert (result.exit_code, spent(old)) == (2, before)
    assert cause in result.stderr


def test_refit_spends_once_and_another_eps_needs_no_consent(old, on_user_data):
    before = len(spent(old))
    first = on_user_data(f"{GMM} refit=true").record
    assert first["stages"]["fit"] != COMMANDS["built_in"]["fit"]
    assert (
        on_user_data(f"{GMM} refit=true").record["id"]
        == on_user_data(GMM).record["id"]
        == first["id"]
    )
    assert len(spent(old)) == before + 1
    assert on_user_data(GMM.replace("eps=1", "eps=1.5")).exit_code == 0


def test_status_and_report_open_all_of_it_and_change_nothing(old, ppds, tmp_path):
    status = ppds("status --json").record
    assert {run["id"] for run in status["runs"]} == {COMMANDS[name]["run"] for name in FINISHED}
    assert [job["state"] for job in status["unfinished"]] == ["interrupted"] * 2
    (section,) = ppds("report --json --out", tmp_path / "report").record["sections"]
    assert ["; older code" in row["setting"] for row in section["rows"]] == [True] * 4
    for path in (FIXTURE / "store").rglob("*.json"):
        assert (old / path.relative_to(FIXTURE / "store")).read_bytes() == path.read_bytes()


@pytest.fixture
def upgrade(monkeypatch):
    """Makes ppds a later version, in which `change(method)` has altered a method's config."""

    def apply(change):
        def declared(part_type, *more, plain=plugins.config_fields):
            fields = copy.deepcopy(plain(part_type, *more))
            if part_type == "method":
                change(fields)
            return fields

        monkeypatch.setattr(plugins, "config_fields", declared)
        monkeypatch.setattr(reuse, "code_digest", lambda: "later")

    return apply


UPGRADES = {
    "default": lambda method: method["settings"].update(rounds=1),
    "new setting": lambda method: method["settings"].update(brand_new=3),
    "version": lambda method: method.update(version=99),
}


@pytest.mark.parametrize("change", UPGRADES)
def test_the_same_command_keeps_its_fit_after_an_upgrade(change, on_user_data, upgrade, store):
    first = on_user_data(GMM).record
    upgrade(UPGRADES[change])
    result = on_user_data(GMM)
    assert "earlier version" in result.stderr
    assert result.record["stages"]["fit"] == first["stages"]["fit"]
    made, recorded = first["settings"]["method"], result.record["settings"]["method"]
    assert recorded["version"] == made["version"]
    assert recorded["settings"].items() >= made["settings"].items()
    assert on_user_data(f"{GMM} seed=1").exit_code == 2
    assert len(spent(store)) == 1
    assert on_user_data(f"{GMM} refit=true").record["stages"]["fit"] != first["stages"]["fit"]
    assert len(spent(store)) == 2


def test_a_new_schedule_refits_nothing(on_user_data, upgrade, store):
    line = GMM.replace("profile=smoke", "")
    first = on_user_data(line).record
    upgrade(lambda method: method.update(budgets={"eps1": {"components": 1}}))
    assert on_user_data(line).record["stages"] == first["stages"]
    assert len(spent(store)) == 1


def test_fit_refuses_other_records(on_user_data):
    first = on_user_data(GMM).record
    assert "other records" in on_user_data(f"{GMM} fit={first['id']} data.test_share=0.5").stderr


def test_a_changed_config_file_is_an_upgrade_too(on_user_data, store, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/plugin")
    path, line = tmp_path / "config/method/mine.yaml", GMM.replace("dp_gmm", "mine")
    path.parent.mkdir(parents=True)
    path.write_text("target: ppds_example:ClassMeans")
    first = on_user_data(f"{line} metrics=[collisions]").record
    path.write_text("target: ppds_example:ClassMeans\nsettings: {speckle: 0.1}")
    again = on_user_data(f"{line} metrics=[collisions]").record
    assert (again["stages"], again["metrics"]) == (first["stages"], first["metrics"])
    assert (on_user_data(f"{line} seed=0").exit_code, len(spent(store))) == (2, 2)
    sys.modules.pop("ppds_example")


def test_a_winner_of_format_1_on_private_data_is_named_and_left_out(on_user_data, tmp_path):
    saved = tmp_path / "config/tuned/dp_gmm-own-train-eps1-smoke.yaml"
    saved.parent.mkdir(parents=True)
    saved.write_text("format: 1\nchosen_on: selection\nsettings: {rounds: 1}\n")
    result = on_user_data(GMM)
    assert f"{saved} is not used" in result.stderr
    assert result.record["settings"]["method"]["settings"]["rounds"] != 1


def test_a_fit_from_before_a_mended_leak_is_only_offered(on_user_data, upgrade, monkeypatch):
    first = on_user_data(GMM).record
    upgrade(lambda method: None)
    monkeypatch.setitem(inputs.VERSIONS, "fits", 99)
    result = on_user_data(GMM)
    assert (result.exit_code, f"fit={first['id']}" in result.stderr) == (2, True)


def test_moving_a_class_changes_no_key(on_user_data, upgrade):
    first = on_user_data(GMM).record
    upgrade(lambda method: method.update(target=":".join(method["target"].rsplit(".", 1))))
    assert on_user_data(GMM).record["id"] == first["id"]


@pytest.mark.parametrize("lost", ["generator.npz", "record.json"])
def test_a_fit_that_lost_a_file_is_not_made_again_unasked(lost, on_user_data, store):
    Path(on_user_data(GMM).record["files"]["generator"]).with_name(lost).unlink()
    assert (on_user_data(GMM).exit_code, len(spent(store))) == (2, 1)
    assert (on_user_data(f"{GMM} refit=true").exit_code, len(spent(store))) == (0, 2)


KEYED = {"b70a5b90abd17d2b": "d4c62c4e8dc92581", "846616bd4b8f0c8f": "c4b19952a6dea030"}
"""A private fit's key under the public split → under the keyed one."""
TRAINED = (
    "method.critic=small method.generator=linear method.code_size=24 method.learning_rate=0.004 "
    "method.averaging=0.9995"
)


@pytest.mark.parametrize(
    ("train", "settings", "fit", "samples"),
    [
        (TRAIN, "method=dp_gmm eps=1", "b70a5b90abd17d2b", "362a02e0cb1a8435"),
        (
            TRAIN,
            "method=gs_wgan eps=3 method.black=0.2 " + TRAINED,
            "846616bd4b8f0c8f",
            "aee047142286f2a0",
        ),
        (
            None,
            "method=dpgan dataset=digits method.generator=linear",
            "edfe2c92cbc5c024",
            "953f43f6ba066412",
        ),
    ],
)
def test_golden_keys(train, settings, fit, samples):
    """A change here costs users time, or ε if it also changes what a fit records as typed."""
    paths = Paths(train=train)
    config = paths.configure([*settings.split(), "profile=smoke"])
    for split, key in (("public", fit), ("keyed", KEYED.get(fit, fit))):
        assert Run(replace(config, split=split), Store(Path()), 1, Progress(), paths).key == key
    assert key_of(inputs.of_samples(config, "generator")) == samples


def test_a_refusal_names_another_schema_as_the_cause(on_user_data, upgrade, store):
    on_user_data(GMM)
    upgrade(UPGRADES["default"])
    assert "another schema" not in on_user_data(f"{GMM} seed=1").stderr
    refused = on_user_data(re.sub(r"data\.count=\d+", "data.count=777", GMM))
    assert (refused.exit_code, len(spent(store))) == (2, 1)
    assert "with another schema" in refused.stderr
