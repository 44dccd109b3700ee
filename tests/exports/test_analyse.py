"""From a schema's analyses to a run, an export, and intervals with ppds and without it."""

import contextlib
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from own_tables import QUICK, as_csv
from own_trials import COLUMNS, DECLARED, SURVIVAL, trial_file

import ppds_bench

ODD_NAME, ODD_ARM = 'a"rm`é\\ $x$ {0}', "=1+1\"); stop('x') #```"


@pytest.fixture
def fit(ppds, tmp_path):
    def run(schema=DECLARED + SURVIVAL, words="method=aim eps=3", train=None, command="run"):
        (tmp_path / "schema.yaml").write_text(schema, encoding="utf-8")
        train = train or trial_file(tmp_path / "trial.csv")
        quick = QUICK if command == "run" else "--json"
        return ppds(
            f"{command} {words} {quick} --schema", tmp_path / "schema.yaml", "--train", train
        )

    return run


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """An export with each model, whose names and categories look like code."""
    folder = tmp_path_factory.mktemp("release")
    header = [ODD_NAME, *(column.name for column in COLUMNS[1:])]
    train = trial_file(folder / "trial.csv", arms=("control", ODD_ARM), header=header)
    analyses = (
        "  death: {model: logistic, outcome: died, terms: [arm, site]}\n"
        "  level: {model: Linear, outcome: Score, terms: [arm, age]}\n"
    )
    schema = re.sub(r"\barm\b", lambda _: json.dumps(ODD_NAME), DECLARED + SURVIVAL + analyses)
    (folder / "schema.yaml").write_text(schema.replace("drug", json.dumps(ODD_ARM)), "utf-8")
    options = {"profile": "smoke", "metrics": [], "store": folder / "store", "eps": 3}
    record = ppds_bench.run(method="aim", train=train, schema=folder / "schema.yaml", **options)
    ppds_bench.export(record["id"], folder / "out", store=folder / "store")
    return record, folder / "out"


def figures(analyses):
    terms = (term for analysis in analyses.values() for term in analysis.values())
    return [[term[name] for name in ("estimate", "low", "high")] for term in terms]


def program(folder, language):
    return re.findall(
        f"```{language}\n(.*?)\n```", (folder / "README.md").read_text("utf-8"), re.S
    )[-1]


def printed(text):
    rows = (line.split()[-3:] for line in text.splitlines() if not line.endswith("high"))
    return np.array(list(rows), float)


def test_a_run_sets_each_real_estimate_beside_the_synthetic_one(fit, store):
    record = fit(DECLARED + SURVIVAL, "method=aim eps=3 data.test_share=0").record
    rows = pd.read_csv(store.parent / "trial.csv")
    real = sm.PHReg(rows.days, (rows.arm == "drug") * 1.0, status=rows.died, ties="efron").fit()
    term = record["analyses"]["survival"]["arm=drug"]
    wanted = [real.params[0], *real.conf_int()[0]]
    assert list(term["real"].values()) == pytest.approx(wanted, abs=1e-3)
    assert term["low"] < real.params[0] < term["high"] < 0
    assert [each["name"] for each in record["privacy"]["releases"][-2:]] == [
        "analyses",
        "marginals",
    ]
    assert Path(record["files"]["forest_plot"]).read_bytes().startswith(b"\x89PNG")
    ratio = f"{np.exp(real.params[0]):.3f} ("
    assert ratio in Path(record["files"]["table_markdown"]).read_text("utf-8")


def test_analyse_gives_the_runs_intervals_and_nothing_real(release, ppds):
    record, folder = release
    found = ppds("analyse --json", folder).record
    assert found == ppds_bench.analyse(folder)
    assert figures(found["analyses"]) == figures(record["analyses"])
    assert list(found["analyses"]["death"]) == [f"{ODD_NAME}={ODD_ARM}", "site=b", "site=c"]
    assert "hazard ratio" in ppds("analyse", folder).stdout
    assert "real" not in found["analyses"]["level"]["age"]
    assert not list(folder.rglob("*.png"))
    assert len(list(folder.glob("replicates/*.csv"))) == 20


def test_the_readmes_python_gives_the_same_intervals(release):
    record, folder = release
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as out:
        exec(program(folder, "python"), {})
    np.testing.assert_allclose(printed(out.getvalue()), figures(record["analyses"]), atol=1e-4)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_readmes_r_gives_the_same_intervals(release, tmp_path):
    record, folder = release
    (tmp_path / "intervals.R").write_text(program(folder, "r"), "utf-8")
    out = subprocess.check_output(["Rscript", tmp_path / "intervals.R"], cwd=folder, text=True)
    np.testing.assert_allclose(printed(out), figures(record["analyses"]), atol=1e-4)


def test_samples_keep_the_estimates_and_more_than_the_size_bring_a_warning(release, ppds, tmp_path):
    record, folder = release
    few, many = (ppds(f"sample -n {n} --out", tmp_path / f"{n}.csv", folder) for n in (1000, 5000))
    assert "More rows add no information" in many.stderr
    assert "More rows" not in few.stderr
    rows = pd.read_csv(tmp_path / "5000.csv").dropna()
    inputs = np.column_stack([np.ones(len(rows)), rows[ODD_NAME] != "control", rows.age])
    wanted = [term["estimate"] for term in record["analyses"]["level"].values()]
    np.testing.assert_allclose(sm.OLS(rows.score, inputs).fit().params[1:], wanted, rtol=0.02)


def test_a_damaged_generator_is_refused(release, ppds, tmp_path):
    folder = shutil.copytree(release[1], tmp_path / "copy")
    (folder / "generator.npz").write_bytes(b"PK")
    result = ppds("analyse", folder)
    assert (result.exit_code, "damaged" in result.stderr) == (2, True)


def test_with_no_schema_but_the_analysis_the_effect_is_kept(fit):
    term = fit("unit: record\n" + SURVIVAL, "method=aim eps=1").record["analyses"]["survival"]
    assert term["arm=drug"]["low"] < -0.7 < term["arm=drug"]["high"] < 0


@pytest.mark.parametrize(
    ("schema", "words", "cause"),
    [
        (DECLARED + SURVIVAL, "method=mst", "does not measure"),
        (DECLARED, "method=aim", "no analyses"),
    ],
)
def test_an_export_that_measured_no_analysis_gives_no_interval(
    fit, ppds, tmp_path, schema, words, cause
):
    result = fit(schema, f"{words} eps=3")
    assert ("Use method=aim" in result.stderr) == ("analyses" in schema)
    assert all(term[1:] == [None, None] for term in figures(result.record["analyses"]))
    ppds("export", result.record["id"], "--out", tmp_path / "out")
    readme = (tmp_path / "out" / "README.md").read_text("utf-8")
    assert "No analysis of these rows has a valid interval" in readme
    assert "More rows add no information" in readme
    refused = ppds("analyse", tmp_path / "out")
    assert (refused.exit_code, cause in refused.stderr) == (2, True)


def test_people_with_several_rows_get_estimates_alone(fit, ppds, tmp_path):
    rows = pd.read_csv(trial_file(tmp_path / "t.csv", 4000), dtype=str, keep_default_na=False)
    rows["person"] = np.arange(len(rows)) // 2
    train = as_csv(tmp_path / "people.csv", rows.to_numpy().tolist(), list(rows))
    schema = DECLARED.replace("record", "person\nrows_per_person: 2") + SURVIVAL
    ppds("export", fit(schema, train=train).record["id"], "--out", tmp_path / "out")
    found = ppds("analyse --json", tmp_path / "out").record
    assert figures(found["analyses"]) == [[pytest.approx(-0.7, abs=0.2), None, None]]
    assert "several rows" in found["warnings"][0]
    assert not (tmp_path / "out" / "replicates").exists()


def test_budget_foretells_widths_from_the_declared_facts_alone(fit, tmp_path, store):
    schema = "size: 2000\n" + DECLARED + SURVIVAL
    other = trial_file(tmp_path / "other.csv", count=700, seed=3)
    strict, same, loose = (
        fit(schema, f"method=aim eps={eps}", train, "budget").record["interval_widths"]["survival"]
        for eps, train in ((0.3, None), (0.3, other), (3, None))
    )
    assert strict == same
    assert 1 < loose["arm=drug"] < 1.5 < 2 < strict["arm=drug"]
    assert not store.exists()


@pytest.mark.parametrize(
    ("facts", "old", "new", "cause"),
    [
        (DECLARED, "event: died", "event: site", "'site' must be binary"),
        ("unit: record\n", "event: died", "event: age", "'age' must be binary"),
        ("unit: record\n", "event: died", "event: site", "'site' must be binary"),
        (DECLARED, "outcome: days", "outcome: site", "must be a number"),
        (DECLARED, "[arm]", "[weight]", "weight"),
        (DECLARED, "[arm]", "[days]", "twice"),
        (DECLARED, "event: died, ", "", "needs an event"),
        (DECLARED, "cox", "poisson", "model"),
        ("unit: record\ncolumns: {arm: {kind: id}}\n", "", "", "'arm' is an id"),
        ("size: 300\n" + DECLARED, "[arm]", "[arm, age, site]", "too large for the size"),
        ("size: 200\nunit: record\n", "[arm]", "[arm, age, site]", "too large for the size"),
    ],
)
def test_a_bad_analysis_is_refused_before_any_epsilon_is_spent(fit, store, facts, old, new, cause):
    result = fit(facts + SURVIVAL.replace(old, new), "method=aim eps=1")
    assert (result.exit_code, cause in " ".join(result.stderr.split())) == (2, True)
    assert not list(store.glob("spending/*"))


def test_one_stray_event_does_not_decide_whether_a_fit_starts(fit, tmp_path):
    train = trial_file(tmp_path / "stray.csv")
    train.write_text(train.read_text() + "drug,50,10,2,3.0,a\n")
    assert fit("unit: record\n" + SURVIVAL, train=train).record["analyses"]["survival"]


def test_no_number_of_stray_events_refuses_an_event_with_declared_bounds(fit, tmp_path):
    train = trial_file(tmp_path / "stray.csv")
    train.write_text(train.read_text() + "drug,50,10,2,3.0,a\n" * 100)
    schema = "unit: record\ncolumns: {died: {kind: integer, bounds: [0, 1]}}\n" + SURVIVAL
    assert fit(schema, train=train, command="budget").exit_code == 0
    wider = fit(schema.replace("[0, 1]", "[0, 2]"), train=train, command="budget")
    assert (wider.exit_code, "binary" in wider.stderr) == (2, True)


@pytest.mark.parametrize("holders", [4, 5])
def test_a_rare_value_of_an_undeclared_term_does_not_decide_a_refusal(fit, tmp_path, holders):
    rows = [[k % 9, "north" if k < holders else f"place {k}"] for k in range(600)]
    train = as_csv(tmp_path / "sites.csv", rows, ["y", "site"])
    schema = (
        "unit: record\ncolumns: {y: {kind: integer, bounds: [0, 8], special: [], missing: []}}\n"
        "analyses: {it: {model: linear, outcome: y, terms: [site]}}"
    )
    assert fit(schema, train=train, command="budget").exit_code == 0


def test_a_draft_suggests_no_limit_that_one_person_holds(ppds, tmp_path):
    rows = [[k, 1000 + 7 * k, "low"] for k in range(300)]
    rows += [[300 + k, 60_000 + 7 * k, "high"] for k in range(300)] + [[999, 51_237, "high"]] * 25
    train = as_csv(tmp_path / "incomes.csv", rows, ["person", "income", "band"])
    ppds("describe data.unit=person --train", train, "--out", tmp_path / "draft.yaml")
    assert "51237" not in (tmp_path / "draft.yaml").read_text("utf-8").partition("rules:")[2]
