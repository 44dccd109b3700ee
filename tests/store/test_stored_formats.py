"""Format 1 of everything in a store keeps opening. The fixture must never be regenerated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from support import fitted, sampled

from ppds_bench.config import compose_run
from ppds_bench.core import Schema, gaussian_dp
from ppds_bench.data import datasets
from ppds_bench.pipeline import fit
from ppds_bench.store import added_settings, run_table
from ppds_bench.store.files import read_samples
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS

DECLARED = "--schema", Path(__file__).parents[1] / "fixtures" / "schema-v1.yaml"
FIXTURE = Path(__file__).parents[1] / "fixtures" / "store-v1"


@pytest.fixture
def old(store):
    shutil.copytree(FIXTURE, store)
    return store


def only(store, pattern):
    (path,) = store.glob(pattern)
    return path


def test_status_and_tables_read_the_records(old, ppds):
    status = ppds("status --json").record
    assert status["stored"] == {"fits": 1, "samples": 1, "scores": 1}
    assert [(job["stage"], job["state"]) for job in status["unfinished"]] == [
        ("fits", "interrupted")
    ]
    (run,) = status["runs"]
    assert (run["method"], run["privacy"]["nominal_epsilon"]) == ("dp_cgan", 10)
    stored = (old / run["files"]["table_csv"]).read_text(encoding="utf-8").splitlines()
    assert [line.rsplit(",", 2)[0] for line in run_table.as_csv(run).splitlines()] == stored
    assert run["id"] in ppds("status").stdout


def test_the_checkpoint_resumes_to_the_generator_that_draws_the_samples(old):
    (inputs,) = (fit["inputs"] for fit in Store(old).records(FITS))
    settings = added_settings.method_settings("dp_cgan", inputs["method"]["settings"])
    method = compose_run(["method=dp_cgan"]).with_settings(settings).method.build()
    schema = Schema((1, 8, 8), tuple(inputs["schema"]["classes"]), inputs["schema"]["size"])
    stored = fit.load_state(only(old, "fits/*/generator.npz"))

    checkpoint = only(old, "work/*/checkpoint.pt")
    resumed = fitted(method, datasets.load("digits", None, "train"), schema, checkpoint=checkpoint)
    assert all(torch.allclose(resumed.state[name], stored[name], atol=0.05) for name in stored)
    assert resumed.receipt["releases"][0]["uses"] == 40

    samples = read_samples(only(old, "samples/*/samples.npz"), round_pixels=False)
    assert np.allclose(sampled(method, stored, schema, len(samples)).x, samples.x, atol=1e-4)


def test_a_newer_record_is_refused_and_a_damaged_one_is_listed(old, ppds):
    path = only(old, "runs/*/record.json")
    path.write_text('{"format": 9}')
    result = ppds("status")
    assert (result.exit_code, f"{path} has format 9" in result.stderr) == (2, True)
    path.write_text('{"format": 1}')
    assert f"damaged: {path}" in ppds("status").stdout


def test_format_2_of_a_private_store_opens_and_spends_nothing(store, ppds, tmp_path):
    fixture, train = (
        FIXTURE.with_name("own-store-v2"),
        FIXTURE.with_name("own-store-v1") / "train.npz",
    )
    shutil.copytree(fixture, store)
    status = ppds("status --json").record
    ((run,), (job,)) = status["runs"], status["unfinished"]
    assert ppds("export", run["id"], "--out", tmp_path / "export").exit_code == 0
    assert ppds("report --out", tmp_path / "report").exit_code == 0
    for key, fit_id in ((run["id"], run["stages"]["fit"]), (job["id"], job["id"])):
        record = ppds(f"run fit={key} classifiers=[] --json --train", train, *DECLARED).record
        assert record["stages"]["fit"] == fit_id
    assert len(list(store.glob("spending/*"))) == 2


def test_format_3_keeps_the_authors_noise_apart_and_its_generator_samples(store, ppds, tmp_path):
    shutil.copytree(FIXTURE.with_name("store-v3"), store)
    (run,) = ppds("status --json").record["runs"]
    assert (run["settings"]["noise"], run["privacy"]["nominal_epsilon"]) == ("authors", 1)
    assert "ε = 0.3407" in run_table.as_markdown(run)
    assert ppds("report --no-committed --out", tmp_path / "report").exit_code == 0
    assert "really ε = 0.3407; conv generator" in (tmp_path / "report" / "report.md").read_text(
        "utf-8"
    )
    config = compose_run(["method=dp_merf"]).with_settings(run["settings"]["method"]["settings"])
    state = fit.load_state(only(store, "fits/*/generator.npz"))
    samples = read_samples(only(store, "samples/*/samples.npz"), round_pixels=False)
    assert np.allclose(
        sampled(config.method.build(), state, config.schema, 10).x, samples.x, atol=1e-4
    )


@pytest.mark.parametrize(("backend", "marked"), [("fast", True), ("stock", False)])
def test_an_earlier_xgboost_score_from_ppdss_own_trees_says_so(
    old, ppds, tmp_path, backend, marked
):
    path = only(old, "runs/*/record.json")
    record = json.loads(path.read_bytes())
    record["accuracy"]["xgboost"] = 0.5
    record["settings"]["classifiers"].append("xgboost")
    record["settings"]["evaluation"]["backend"] = backend
    path.write_text(json.dumps(record))
    (run,) = ppds("status --json").record["runs"]
    ppds("report --no-committed --out", tmp_path / "report")
    for text in (run_table.as_csv(run), (tmp_path / "report" / "report.md").read_text("utf-8")):
        assert ("own trees in place of XGBoost" in text) == marked


def test_format_4_of_a_table_opens_with_its_schema_and_its_export(store, ppds, tmp_path):
    fixture = FIXTURE.with_name("table-v4")
    shutil.copytree(fixture / "store", store)
    (run,) = ppds("status --json").record["runs"]
    files = "--train", fixture / "rows.csv", "--schema", fixture / "schema.yaml"
    again = ppds(f"run fit={run['id']} classifiers=[] metrics=[] --json", *files).record
    assert (again["stages"]["fit"], len(list(store.glob("spending/*")))) == (
        run["stages"]["fit"],
        1,
    )
    assert ppds("report --no-committed --out", tmp_path / "report").exit_code == 0
    assert ppds("export", run["id"], "--out", tmp_path / "export").exit_code == 0
    assert (
        ppds(
            "sample --n 100 --seed 0", fixture / "export", "--out", tmp_path / "more.csv"
        ).exit_code
        == 0
    )
    stored = (fixture / "export" / "samples.csv").read_bytes()
    assert (tmp_path / "export" / "samples.csv").read_bytes() == stored
    assert (tmp_path / "more.csv").read_bytes() == stored


def test_format_5_keeps_its_keyed_split(store, ppds):
    fixture = FIXTURE.with_name("own-store-v5")
    shutil.copytree(fixture, store)
    (run,) = ppds("status --json").record["runs"]
    rows = FIXTURE.with_name("own-store-v4") / "rows.csv"
    line = f"run fit={run['id']} classifiers=[linear] metrics=[] samples=60 --json --train"
    again = ppds(line, rows).record
    assert (again["id"], again["accuracy"]) == (run["id"], pytest.approx(run["accuracy"]))
    (stored,) = fixture.glob("scores/*/record.json")
    assert [path.parent.name for path in store.glob("scores/*/record.json")] == [stored.parent.name]


def test_an_earlier_fit_of_images_is_given_the_share_that_its_facts_took():
    """A resumed fit's method gets the rest of the budget, so too small a share would leak."""
    fits = [
        fit
        for name in ("own-store-v2", "own-store-v4/store")
        for fit in Store(FIXTURE.parent / name).records(FITS)
        if fit["kind"] == "images" and fit["learning"]
    ]
    assert fits
    for fit_record in fits:
        mu = gaussian_dp.mu_of(fit_record["inputs"]["eps"], fit_record["inputs"]["delta"])
        spent = sum(release["noise_multiplier"] ** -2 for release in fit_record["learning"])
        assert fit_record["facts"]["cost"] == pytest.approx(spent / mu**2)


def test_format_6_and_its_export_name_their_kind(store, ppds, tmp_path):
    fixture = FIXTURE.with_name("own-store-v6")
    shutil.copytree(fixture / "store", store)
    (run,) = ppds("status --json").record["runs"]
    train = FIXTURE.with_name("own-store-v1") / "train.npz"
    again = ppds(f"run fit={run['id']} classifiers=[] samples=6 --json --train", train).record
    assert (again["id"], again["settings"]["kind"]) == (run["id"], "images")
    assert len(list(store.glob("spending/*"))) == 1
    ppds("sample --n 6 --seed 0", fixture / "export", "--out", tmp_path / "more.npz")
    ours, theirs = (
        np.load(p)["x"] for p in (tmp_path / "more.npz", fixture / "export/samples.npz")
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_a_schema_of_format_3_and_an_export_with_its_columns_open(ppds, tmp_path):
    export, schema = FIXTURE.with_name("export-v5"), FIXTURE.with_name("schema-v3.yaml")
    ppds("sample --n 20 --seed 0", export, "--out", tmp_path / "more.csv")
    assert (tmp_path / "more.csv").read_bytes() == (export / "samples.csv").read_bytes()
    words = "run method=independent eps=1 metrics=[] --json --train", export / "samples.csv"
    record = ppds(*words, "--schema", schema).record
    ours = ppds("export --json", record["id"], "--out", tmp_path / "out").record
    assert ours["table"] == json.loads((export / "export.json").read_bytes())["table"]


@pytest.mark.parametrize(
    ("name", "train", "out", "samples"),
    [
        ("table-v7", "rows.csv", "samples.csv", 40),
        ("linked-v7", "study", "samples", 20),
        ("text-v7", "tickets.csv", "samples.csv", 4),
        ("speech-v7", "clips", "samples", 4),
        ("genomes-v7", "cohort.vcf", "samples.vcf", 20),
    ],
)
def test_format_7_opens_with_its_schema_and_its_export(
    store, ppds, tmp_path, name, train, out, samples
):
    fixture = FIXTURE.with_name(name)
    shutil.copytree(fixture / "store", store)
    (run,) = ppds("status --json").record["runs"]
    files = "--train", fixture / train, "--schema", fixture / "schema.yaml"
    again = ppds(f"run fit={run['id']} classifiers=[] metrics=[] --json", *files).record
    assert again["stages"]["fit"] == run["stages"]["fit"]
    assert len(list(store.glob("spending/*"))) == 1
    assert ppds("export", run["id"], "--out", tmp_path / "export").exit_code == 0
    forms = "csv", "wav", "vcf"
    stored = [path for form in forms for path in (fixture / "export").rglob(f"*.{form}")]
    for path in stored:
        assert (tmp_path / path.relative_to(fixture)).read_bytes() == path.read_bytes()
    more = ppds(f"sample --n {samples} --json", fixture / "export", "--out", tmp_path / out)
    assert more.record["samples"] == samples


def test_an_export_of_format_6_gives_the_interval_that_it_gave(ppds):
    found = ppds("analyse --json", FIXTURE.with_name("table-v7") / "export").record["analyses"]
    wanted = {"estimate": -0.42922, "low": -0.94821, "high": 0.08977}
    assert found["survival"]["arm=drug"] == pytest.approx(wanted, abs=1e-5)
