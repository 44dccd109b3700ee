"""An experiment file, from its text to its tables and figures."""

import json
import shutil
import statistics
from pathlib import Path

import numpy as np
import pyarrow.csv
import pytest
from own_data import as_npz, entries, scans
from report_records import read_csv
from two_columns import compiled_in_two_columns

from ppds_bench import load, load_table
from ppds_bench.core import JobError
from ppds_bench.pipeline import commands
from ppds_bench.report import reading

FIXTURES = Path(__file__).parents[1] / "fixtures"
START = "datasets: [digits]\nbudgets: [1]\nsettings: {profile: smoke, samples: 200}\n"
TABLE = "tables: {t: {score: lda}}\n"


@pytest.fixture
def experiment(ppds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reading, "COMMITTED", tmp_path / "committed")

    def run_it(text, *more):
        (tmp_path / "study.yaml").write_text(text, "utf-8")
        return ppds("experiment study.yaml --jobs 1 --json", *more)

    return run_it


def written(folder):
    return {str(p.relative_to(folder)) for p in folder.rglob("[!.]*") if p.is_file()}


def test_it_runs_what_is_missing_and_writes_just_what_is_asked_for(experiment, ppds, tmp_path):
    x, y = load("digits", "train")
    for seed in (0, 1):
        np.savez(tmp_path / f"digits-1-{seed}.npz", x=x[seed::4], y=y[seed::4])
    text = f"""{START}seeds: 2
methods:
  "=1+1": {{samples: "{{dataset}}-{{budget}}-{{seed}}.npz"}}
  DP-GMM: {{budgets: [10, eps1]}}
  noise: {{name: <b>}}
tables:
  main:
    methods: {{noise: , dp_gmm: 50%_a&b, "=1+1": }}
    score: lda
    caption: 100% <mine>
figures: {{curve: {{kind: epsilon, score: lda}}}}
"""
    dry = experiment(text, "--dry-run").record
    assert [cell["state"] for cell in dry["cells"]] == ["to score"] * 2 + ["missing"] * 6
    assert {path.name for path in tmp_path.iterdir()} == {
        "study.yaml",
        "digits-1-0.npz",
        "digits-1-1.npz",
    }
    result, out = experiment(text), tmp_path / "study"
    assert result.exit_code == 0 and sorted(result.record["files"]) == sorted(dry["files"])
    tables = {f"tables/main.{suffix}" for suffix in ("csv", "md", "tex")}
    assert written(out) == tables | {"figures/curve.pdf", "figures/curve.png", "references.bib"}

    line = (
        "run method=dp_gmm dataset=digits profile=smoke samples=200 eps=1 classifiers=[lda] "
        "metrics=[] --json"
    )
    runs = [ppds(f"{line} seed={seed}").record for seed in (0, 1)]
    assert {r["id"] for r in runs} < {
        key for cell in result.record["cells"] for key in cell["runs"]
    }
    rows = read_csv(out / "tables" / "main.csv")
    assert [row["method"] for row in rows] == ["<b>", "50%_a&b", "'=1+1 (ε claimed)"]
    assert float(rows[1]["digits_eps1_lda"]) == pytest.approx(
        statistics.mean(100 * r["accuracy"]["lda"] for r in runs), abs=1e-3
    )
    assert [(row["digits_eps1_lda_n"], row["digits_eps10_lda_n"]) for row in rows] == [
        ("2", "0"),
        ("2", "2"),
        ("2", "0"),
    ]
    assert float(rows[2]["digits_eps1_lda"]) > 85 and not rows[2]["digits_eps1_lda_mark"]
    if shutil.which("pdflatex"):
        printed = compiled_in_two_columns(out, r"\input{tables/main}")
        assert all(words in printed for words in ("100% <mine>", "<b>", "a&b", "=1+1"))

    again = experiment(text.partition("figures")[0])
    assert [cell["state"] for cell in again.record["cells"]][2:] == ["stored"] * 6
    assert not list(out.glob("figures/*"))
    (out / "tables" / "main.tex").write_text("edited")
    refused = experiment(text.replace("[10, eps1]", "[3, 1]"))
    assert refused.exit_code == 2 and "main.tex" in refused.stderr and "eps=3" not in refused.stderr


def test_an_ablation_scores_every_value_and_chooses_none(experiment, store, tmp_path):
    text = START + (
        "seeds: [4, 5]\nablations:\n  a: "
        "{method: dp_gmm, setting: method.clip, values: [0.1, 1], score: lda}"
    )
    assert experiment(text).exit_code == 0
    scores = {}
    for path in store.glob("runs/*/record.json"):
        record = json.loads(path.read_bytes())
        scores.setdefault(record["settings"]["method"]["settings"]["clip"], []).append(
            record["accuracy"]["lda"]
        )
    rows = read_csv(tmp_path / "study" / "tables" / "a.csv")
    assert {float(r["clip"]): float(r["digits_eps1_lda"]) for r in rows} == pytest.approx(
        {clip: 100 * statistics.mean(found) for clip, found in scores.items()}, abs=1e-3
    )
    assert [(r["digits_eps1_lda_n"], r["digits_eps1_lda_mark"]) for r in rows] == [("2", "")] * 2
    assert (tmp_path / "study" / "figures" / "a.pdf").exists() and not (store / "sweeps").exists()


def test_a_committed_run_that_scored_enough_is_not_repeated(experiment, ppds, store, tmp_path):
    ppds(
        "run method=dp_gmm dataset=digits eps=1 profile=smoke samples=200 "
        "classifiers=[lda,gaussian_nb] metrics=[] --jobs 1 --store committed"
    )

    def state(text, *more):
        return experiment(f"{START}methods: [dp_gmm]\n{text}", *more).record["cells"][0]["state"]

    assert state(TABLE) == "committed" and not store.exists()
    assert state(TABLE, "--no-committed", "--dry-run") == "missing"
    assert state(TABLE, "method.clip=0.123", "--dry-run") == "missing"
    assert state(TABLE.replace("lda", "mlp"), "--dry-run") == "missing"


def test_a_failed_run_is_named_and_the_rest_is_written(experiment, tmp_path, monkeypatch):
    def fail(config, *more, **options):
        if config.method.name == "dp_gmm":
            raise JobError("It diverged.")
        return real(config, *more, **options)

    real = commands.run
    monkeypatch.setattr(commands, "run", fail)
    result = experiment(f"{START}methods: [dp_gmm, noise]\n{TABLE}")
    assert result.exit_code == 1 and "DP-GMM digits eps=1 seed=0: It diverged." in result.stderr
    text = (tmp_path / "study" / "tables" / "t.md").read_text("utf-8")
    assert "| DP-GMM | failed |" in text and "| Noise | " in text


def test_a_tuned_row_is_the_sweeps_winner(experiment, store, tmp_path):
    tuned = "{tune: true, settings: {method.clip: '0.5,1', protocol.shortlist: 1}}"
    result = experiment(f"{START}seeds: 2\nmethods: {{dp_gmm: {tuned}}}\n{TABLE}")
    [sweep] = (json.loads(path.read_bytes()) for path in store.glob("sweeps/*/record.json"))
    assert result.record["cells"][0]["runs"] == sweep["runs"] and len(sweep["trials"]) == 2
    assert read_csv(tmp_path / "study" / "tables" / "t.csv")[0]["digits_eps1_lda_n"] == "2"


def test_a_row_can_be_tuned_at_some_budgets_and_run_at_the_rest(experiment, store, tmp_path):
    text = (FIXTURES / "experiment-v2.yaml").read_text("utf-8")
    assert experiment(text).exit_code == 0
    [sweep] = (json.loads(path.read_bytes()) for path in store.glob("sweeps/*/record.json"))
    [row] = read_csv(tmp_path / "study" / "tables" / "t.csv")
    assert (sweep["scenario"], row["digits_eps1_lda_n"], row["digits_eps10_lda_n"]) == (
        "eps1",
        "2",
        "1",
    )
    refused = experiment(text.replace("[eps1]", "[3]"))
    assert refused.exit_code == 2 and "tuned at eps=3, where it is not run" in refused.stderr


def test_a_file_of_format_1_names_the_same_cells(experiment):
    cells = experiment((FIXTURES / "experiment-v1.yaml").read_text("utf-8"), "--dry-run").record
    assert len(cells["cells"]) == 2 + 2 * 2  # A sweep for each budget, and a run for each seed too.


def test_a_latex_caption_is_typeset_and_a_plain_one_stays_text(experiment, tmp_path):
    result = experiment((FIXTURES / "experiment-v3.yaml").read_text("utf-8"))
    assert result.exit_code == 0, result.stderr
    out = tmp_path / "study"
    text = (out / "tables" / "typeset.md").read_text("utf-8")
    assert text.startswith("### LDA accuracy (%) on Digits") and "emph" not in text
    assert "δ = 1e-05. One fit each" in text
    assert "Stricter: δ = 1e-06" in text and "Real data: not private" in text
    if shutil.which("pdflatex"):
        printed = compiled_in_two_columns(out, r"\input{tables/typeset}\input{tables/plain}")
        assert "Table 1: Ours gain 5%" in printed and r"\emph{Ours}" in printed


def test_private_fits_that_pass_the_total_together_are_refused_before_the_first(
    experiment, store, tmp_path
):
    data = as_npz(tmp_path / "scans.npz", *scans())
    text = f"methods: [dp_gmm]\nbudgets: 2\nseeds: 2\nsettings: {{profile: smoke}}\n{TABLE}"
    refused = experiment(text, "total_eps=2.5", "--train", data)
    assert (refused.exit_code, entries(store)) == (2, []) and "total" in refused.stderr
    result = experiment(text, "total_eps=4", "--train", data)
    assert len(entries(store)) == 2 and 2.5 < result.record["spent_after"] < 4
    assert "not covered by" in (tmp_path / "study" / "tables" / "t.tex").read_text("utf-8")
    if shutil.which("pdflatex"):
        assert "own data" in compiled_in_two_columns(tmp_path / "study", r"\input{tables/t}")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("methods: [dp_gmm", "Cannot read"),
        ("- dp_gmm", "Cannot read"),
        (f"{START}methods: [dp_gmm]", "asks for nothing"),
        (f"{START}method: [dp_gmm]\n{TABLE}", "did you mean 'methods'"),
        (f"{START}methods: [dp_gmn]\n{TABLE}", "did you mean 'dp_gmm'"),
        (f"{START}methods: [dp_gmm]\nformat: 4\nnew: 1\n{TABLE}", "newer ppds"),
        (f"{START}methods: [dp_gmm]\ntables: {{t: {{latex_caption: 5% more}}}}", "bare %"),
        (f"{START}methods: [dp_gmm]\ntables: {{t: {{latex_caption: 'a}} {{b'}}}}", "braces"),
        (f'{START}methods: [dp_gmm]\ntables: {{t: {{latex_caption: "\\textbf x"}}}}', "quotes"),
        (f"{START}methods: [dp_gmm]\ntables: {{../t: }}", "should match pattern"),
        (f"{START}methods: [dp_gmm]\ntables: {{t: , T: }}", "two outputs named t"),
        (f"{START}methods: [dp_gmm]\ntables: {{t: {{score: lad}}}}", "Unknown score"),
        (f"{START}methods: [dp_gmm]\ntables: {{t: {{methods: [real]}}}}", "Unknown row"),
        (f"{START}methods: [dp_gmm]\ntables: {{t: {{budgets: 3}}}}", "eps=3, on which none"),
        (f"{START}methods: [dp_gmm]\nseeds: 10000\n{TABLE}", "at most 1000"),
        (f"{START}methods: [all]\nseeds: 1000\n{TABLE}", "the limit is 5,000"),
        (f"{START}methods: {{noise: , dp_gmm: {{budgets: [-1]}}}}\n{TABLE}", "eps=-1 is not valid"),
        (
            f"{START}methods: {{noise: , dp_gmm: {{settings: {{method.clip: x}}}}}}\n{TABLE}",
            "method.clip=x",
        ),
        (f"{START}methods: {{noise: {{settings: {{seed: 1}}}}}}\n{TABLE}", "under seeds"),
        (f"{START}methods: {{noise: , a: {{samples: a.npz}}}}\n{TABLE}", "a.npz"),
        (
            f"{START}methods: {{a: {{samples: a.npz, budgets: [1, 2]}}}}\n{TABLE}",
            "one file for several",
        ),
        (f"{START}methods: {{Real data: {{samples: a.npz}}}}\n{TABLE}", "would pass for"),
        (
            f"{START}ablations: {{a: {{method: dp_gmm, setting: method.x, values: [1, 2]}}}}",
            "Unknown setting",
        ),
        (f"datasets: [digits]\nmethods: [noise]\n{TABLE}", "State the budgets"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(experiment, tmp_path, text, words):
    result = experiment(text)
    assert result.exit_code == 2 and words in result.stderr and "study.yaml" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["study.yaml"]


ROWS = "methods: {Theirs: {samples: release}, independent: }\nbudgets: [1]\n"


@pytest.fixture
def release(ppds, tmp_path):
    made = ppds("run method=independent dataset=clinic eps=1 classifiers=[] samples=500 --json")
    ppds("export --out", tmp_path / "release", made.record["id"])


def test_a_table_shows_the_chosen_classifiers_auroc(experiment, release, ppds, tmp_path):
    text = f"{ROWS}datasets: [clinic]\ntables: {{t: {{score: auroc}}}}\n"
    assert experiment(f"{text}settings: {{classifiers: [linear]}}").exit_code == 0
    alone = ppds("run method=independent dataset=clinic eps=1 classifiers=[linear] --json").record
    table = (tmp_path / "study/tables/t.md").read_text("utf-8")
    assert "AUROC (linear)" in table
    assert f"{alone['metrics']['auroc']:.3f}" in table
    mixed = experiment(
        text.replace("independent: ", "independent: {settings: {classifiers: linear}}")
    )
    assert (mixed.exit_code, "boosted_trees and linear" in mixed.stderr) == (2, True)


def test_an_exported_table_is_a_row_under_its_own_target(experiment, release, tmp_path):
    for part in ("train", "test"):
        pyarrow.csv.write_csv(load_table("clinic", part)[:400], tmp_path / f"{part}.csv")
    text = ROWS.replace(", independent: ", "") + "tables: {t: {score: accuracy}}"
    result = experiment(text, "--train", "train.csv", "--test", "test.csv")
    assert [cell["state"] for cell in result.record["cells"]] == ["done"]
    (tmp_path / "release/samples.csv").write_text("age\n1")
    assert (
        experiment(text, "--train", "train.csv", "--test", "test.csv", "--dry-run").exit_code == 2
    )
