"""The report's figures, against planted records."""

import json
import re
import shutil

import numpy as np
import pytest
from pybtex.database import parse_file
from report_records import FIXTURE, LENET, audit, read_csv, run, save, sweep, trial, value
from scipy import stats

from ppds_bench.kinds.images.facts import usual_samples
from ppds_bench.report import display_names, document, reading
from ppds_bench.report.leaderboard import Board, DatasetBudget, Entry, score_named
from ppds_bench.report.rows import rows_of
from ppds_bench.report.runs import BudgetAndFraction, DataName, Variant, run_of
from ppds_bench.report.stats import kendall_tau, mark_best, mean_of
from ppds_bench.report.tables.paper import paper_table


@pytest.fixture(autouse=True)
def committed(monkeypatch, tmp_path):
    monkeypatch.setattr(reading, "COMMITTED", tmp_path / "committed")
    monkeypatch.setattr(document, "figures_of", lambda *_: list)  # They have tests of their own.
    return tmp_path / "committed"


@pytest.fixture
def tables(ppds, store, tmp_path):
    """Stores the records and reports. Gives a function from a table's name to its rows."""

    def make(*records, options=""):
        save(store, *records)
        result = ppds(f"report {options} --out", tmp_path / "out")
        assert result.exit_code == 0, result.output

        def table(name, section="mnist-fast", *, absent=False):
            rows = read_csv(tmp_path / "out" / "tables" / f"{section}-{name}.csv")
            return [row for row in rows if absent or row.get("setting") != "not run"]

        table.result, table.out = result, tmp_path / "out"
        return table

    return make


def repeats(method, scores, **options):
    return [run(method, score, seed=seed, **options) for seed, score in enumerate(scores)]


def of_fits(values):
    return mean_of((str(fit), value) for fit, value in enumerate(values))


def test_a_mean_and_its_t_interval_are_over_fits_whose_redraws_are_averaged_first(tables):
    records = [
        run(accuracy=0.80),
        run(accuracy=0.83, seed=1),
        run(accuracy=0.89, seed=1, repeat=1, failures={"lda": "singular"}),
        run(accuracy=0.71, seed=2, failures={"lda": "singular"}),
    ]
    table = tables(*records)
    [row] = table("eps1")
    low, high = stats.ttest_1samp([80, 86, 71], 0).confidence_interval()
    assert float(row["cnn"]) == pytest.approx(79)
    assert float(row["cnn_ci95"]) == pytest.approx((high - low) / 2, rel=1e-5)
    assert (row["n"], row["cnn_n"], row["lda_n"], row["lda"]) == ("3", "3", "2", "81.5")
    assert "2 failed" in row["lda_mark"]
    assert row["setting"] == "one setting; 4 draws from 3 fits"
    assert table("summary")[0]["others_n"] == "2"
    assert table("time")[0]["fit_seconds_n"] == "3"
    assert [(r["message"], r["seeds"]) for r in table("problems")] == [("singular", "1, 2")]
    assert "| 81.5 ± 19.1 (n=2) |" in (table.out / "report.md").read_text("utf-8")
    assert {row["run"] for row in table("receipts")} == {record["id"] for record in records}


def test_one_fit_has_no_interval_and_no_bold_in_any_format(tables, ppds):
    def redraws(method, level, **options):
        found = []
        for i in range(5):
            metrics = {"frechet": value(level + i), "logan_tpr_1": value(0.01 * i)}
            found.append(run(method, level + i / 500, repeat=i, metrics=metrics, **options))
            found[-1]["seconds"]["sample"] = 1.0 + i
        return found

    outside = [run("mine", 0.5 + seed / 100, seed=seed, guarantee="claimed") for seed in range(3)]
    for record in outside:
        del record["files"]["generator"]
        record["files"]["samples"] = "one file"
    table = tables(*redraws("dp_merf", 0.67), *redraws("dpgan", 0.82), *outside)
    assert [(r["cnn"], r["n"]) for r in table("eps1")] == [
        ("67.4", "1"),
        ("82.4", "1"),
        ("51", "1"),
    ]
    for path in table.out.glob("tables/*.csv"):
        for row in read_csv(path):
            assert not any(row[key] for key in row if key.endswith(("_ci95", "_mark"))), path
    for path in (*table.out.glob("tables/*.md"), *table.out.glob("tables/*.tex")):
        assert not re.search(r"\d (±|\$?\\pm)|\*\*\d|bf\{\d", path.read_text("utf-8")), path
    assert not re.search(r"± ?\d|<b>\d", (table.out / "index.html").read_text("utf-8"))
    assert "±" not in table.result.stdout and "82.4 (1)" in table.result.stdout
    [section] = ppds("report --json --out", table.out).record["sections"]
    assert [
        (r["n"], r["draws"], r["accuracy"]["cnn"]["ci95"]) for r in section["rows"] if r["n"]
    ] == [
        (1, 5, None),
        (1, 5, None),
        (1, 3, None),
    ]


def test_the_summary_averages_the_eleven_others(tables):
    scores = run()["accuracy"] | {"cnn": 0.1, "mlp": 0.2, "lda": 0.25}
    [row] = tables(run(accuracy=scores))("summary")
    assert [row[name] for name in ("cnn", "mlp", "others")] == ["10", "20", "75"]


def test_parts_of_one_result_are_merged_and_counted_once(tables):
    table = tables(
        run(accuracy={"cnn": 0.7, "lda": 0.6}, failures={"mlp": "crashed"}),
        run(accuracy={"lda": 0.6, "mlp": 0.5}),
        run(accuracy={}, metrics={"frechet": value(12.0)}),
    )
    [row] = table("eps1")
    assert [row[k] for k in ("n", "lda_n", "cnn", "mlp")] == ["1", "1", "70", "50"]
    assert (row["frechet_lenet"], row["mlp_mark"], row["gbm"]) == ("12", "", "")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"knobs": {"clip": 2.0}}, "clip=2"),
        ({"augment": "warp", "warp_strength": 1.0}, "augment=warp"),
        ({"balanced": True}, "balanced=true"),
        ({"optimistic": True}, "tuned on test (optimistic)"),
        ({"attack": {"members": 50}}, "attack.members=50"),
        ({"samples": 70000}, "samples=70000"),
        ({"evaluation": {"round_pixels": True}}, "evaluation.round_pixels=true"),
        ({"evaluation": {"cnn_epochs": 5}}, "evaluation.cnn_epochs=5"),
    ],
)
def test_other_settings_are_other_rows_and_say_so(tables, change, words):
    rows = tables(run(accuracy=0.5), run(accuracy=0.9, **change))("eps1")
    assert {(row["cnn"], words in row["setting"]) for row in rows} == {("50", False), ("90", True)}


@pytest.mark.parametrize(
    ("name", "values"), [("test_share", (0.2, 0.9)), ("size", (None, 16)), ("unit", (None, "id"))]
)
def test_other_readings_of_own_data_are_other_rows_and_say_so(tables, name, values):
    records = [
        run(accuracy=a, digest="d", data={name: v}) for a, v in zip((0.5, 0.9), values, strict=True)
    ]
    table = tables(*records)
    rows = {row["cnn"]: row["setting"] for row in table("eps1", "mnist-own-data-fast")}
    text = (table.out / "report.md").read_text("utf-8").replace("\\", "")
    [usual] = [line for line in text.splitlines() if line.startswith("Unless")]
    assert rows.keys() == {"50", "90"} and rows["50"] != rows["90"]
    assert f"data.{name}={values[1]}" in rows["90"] + usual * (rows["90"] == "one setting")


def test_private_fits_share_a_row_whatever_size_each_learnt(tables):
    sizes = (2430, 2480, 2530)
    assert [usual_samples(size) for size in sizes] == [2000, 2000, 3000]
    table = tables(
        *(run(digest="d", seed=n, size=n, samples=usual_samples(n)) for n in sizes),
        run(digest="d", size=2510, samples=9000),
    )
    rows = table("eps1", "mnist-own-data-fast")
    assert sorted(row["n"] for row in rows) == ["1", "3"]
    assert "samples=2000 or 3000" in (table.out / "report.md").read_text("utf-8")


def test_a_winner_that_was_chosen_on_the_test_set_is_marked_everywhere(tables, ppds):
    table = tables(run(optimistic=True), run("dpgan", optimistic=True), run("dpgan", 0.3))
    assert [row["setting"] for row in table("summary")] == [
        "tuned on test (optimistic)",
        "one setting",
        "tuned on test (optimistic)",
    ]
    for words in ("80.0 (1)†", "30.0 (1) ", "† tuned on test (optimistic)"):
        assert words in table.result.stdout
    [section] = ppds("report --json --out", table.out).record["sections"]
    assert [row["optimistic"] for row in section["rows"] if row["n"]] == [True, False, True]


def test_profiles_guarantees_and_custom_budgets_are_kept_apart(tables):
    table = tables(
        run(accuracy=0.5),
        run(accuracy=0.6, seed=1, guarantee="none"),
        run(accuracy=0.7, profile="paper"),
        run(accuracy=0.8, scenario=None, eps=1.0, delta=1e-6),
        run(accuracy=0.9, scenario=None, eps=3.0),
    )
    assert {(r["guarantee"], r["cnn"]) for r in table("eps1")} == {("dp", "50"), ("none", "60")}
    assert [row["cnn"] for row in table("eps1", "mnist-paper")] == ["70"]
    assert [(r["eps"], r["delta"], r["cnn"], r["cnn_mark"]) for r in table("other-budgets")] == [
        ("3", "1e-05", "90", ""),
        ("1", "1e-06", "80", ""),
    ]


def test_bold_is_the_best_dp_row_if_its_lead_is_beyond_the_scatter_of_fits(tables):
    rows = tables(
        *repeats("dp_merf", [0.80, 0.82, 0.84], metrics={"frechet": value(90.0)}),
        *repeats("dpgan", [0.78, 0.80, 0.83], metrics={"frechet": value(20.0)}),
        *repeats("gs_wgan", [0.60, 0.61, 0.62]),
        run("dp_sinkhorn", 0.70, metrics={"frechet": value(200.0)}),
        run("dpgen", 0.99, guarantee="none", metrics={"frechet": value(1.0)}),
        run("mine", 0.99, guarantee="claimed"),
    )("eps1")
    assert not any(row["cnn_mark"] for row in rows)
    assert {row["method"] for row in rows if row["frechet_lenet_mark"]} == {"dpgan"}


@pytest.mark.parametrize(
    "rows",
    [
        [[80], [79], [80]],
        [[80, 81], [60]],
        [[90], [80, 81], [60, 61]],
        [[90, 90.2], [90], [60, 61]],  # The second best has no interval.
        [[31, 32, 31.5], [25, 25.1, 25.2], [-70, -40, 5]],  # The worst is too noisy to be told.
        [[80, 80], [80, 80]],
    ],
)
def test_nothing_is_bold_unless_a_test_shows_the_lead(rows):
    means = [of_fits(values) for values in rows]
    mark_best(means)
    assert not any(mean.best for mean in means)


def test_the_statistics_agree_with_scipy():
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(60):
        a, b = (random.normal(m, random.uniform(0.3, 2), random.integers(2, 7)) for m in (0, 2))
        means = [of_fits(a.tolist()), of_fits(b.tolist())]
        mark_best(means)
        alike = stats.ttest_ind(a, b, equal_var=False).pvalue > 0.05
        ahead = [a.mean() > b.mean(), b.mean() > a.mean()]
        assert [mean.best for mean in means] == [leads and not alike for leads in ahead]
        outcomes.add(bool(alike))
        x, y = random.integers(0, 5, (2, 7)).tolist()
        tau = stats.kendalltau(x, y).statistic
        assert kendall_tau(list(zip(x, y, strict=True))) == pytest.approx(tau)
    assert outcomes == {True, False}
    assert kendall_tau([(1, 2), (1, 3)]) is None


def test_missing_methods_and_failed_jobs_stay_visible(tables, store):
    job = store / "work" / "fits-1"
    job.mkdir(parents=True)
    error = f"No space left: {store}/work/fits-1/out"
    label = "fit of gs_wgan on mnist at eps=1"
    (job / "job.json").write_text(
        json.dumps({"format": 2, "stage": "fits", "label": label, "error": error})
    )
    table = tables(run(accuracy={}, failures={"cnn": "diverged"}))
    assert {row["method"]: row["setting"] for row in table("eps1", absent=True)} == {
        **dict.fromkeys(("dpgan", "dp_cgan", "dp_sinkhorn", "dpgen"), "not run"),
        **{"gs_wgan": "failed", "dp_merf": "one setting"},
    }
    assert "| DP-MERF | dp | 1 | failed | – |" in (table.out / "report.md").read_text("utf-8")
    [listed] = read_csv(table.out / "tables" / "unfinished.csv")
    assert listed["error"] == "No space left: work/fits-1/out"
    assert listed["log"] == "work/fits-1/log.txt"


def test_a_sweep_has_its_own_row_and_lists_every_setting(tables):
    won = [run(accuracy=0.8, repeat=i, knobs={"clip": 2.0}) for i in range(3)]
    trials = [trial({}), trial({"method.clip": 2.0}, 0.9), trial({"method.clip": 4.0}, None, "NaN")]
    lost = {"job": "repeat 4", "error": "killed", "log": "/some/where/work/runs-1/log.txt"}
    table = tables(
        *won,
        sweep(run(), won, trials, 1, failures=[lost]),
        run(accuracy={}, knobs={"clip": 2.0}, metrics={"frechet": value(7.0)}),
        run(accuracy=0.5, knobs={"clip": 2.0}, seed=9),
        sweep(run("dpgan"), [], trials[2:], None, choose_on="test"),
    )
    rows = [(r["setting"], r["cnn"], r["cnn_n"], r["frechet_lenet"]) for r in table("eps1")]
    assert rows == [
        ("tuned; 3 of 5 repeats; 3 draws from 1 fit", "80", "1", "7"),
        ("one setting", "50", "1", ""),
        ("tuned on test (optimistic); failed: no winner; clip=4", "", "0", ""),
    ]
    tried = [
        (r["changes"], r["cnn_0.05"], r["score"], r["outcome"]) for r in table("eps1-settings")
    ]
    assert tried[:3] == [
        ("defaults", "", "", ""),
        ("clip=2", "90", "75", "winner"),
        ("clip=4", "", "", "failed: NaN"),
    ]
    assert table("problems")[0]["log"] == "work/runs-1/log.txt"


def test_a_failed_sweep_shows_the_settings_that_it_tried(tables):
    failure = {"job": "setting 1: fit", "error": "NaN", "log": None}
    failure |= {"seed": 7, "repeat": 0, "changes": {"clip": 9.0}}
    trials = [trial({"clip": 9.0}, None, "NaN"), trial({}, None, "NaN")]
    base = run(knobs={"clip": 1.5})
    table = tables(base, sweep(base, [], trials, None, failures=[failure]))
    assert [row["setting"] for row in table("eps1")] == [
        "tuned; failed: no winner; clip=9,1.5",
        "one setting; clip=1.5",
    ]
    [problem] = table("problems")
    assert (problem["what"], problem["seeds"]) == ("setting 1: fit failed with clip=9", "7")


def test_published_against_ours(tables):
    inception = {"name": "inception", "weights": "bb"}
    table = tables(
        run("dp_merf", 0.80, metrics={"frechet": value(5.0)}),
        run("dp_merf", 0.99, augment="warp"),
        run("dpgan", 0.50, metrics={"fid": value(400.0, "FID", extractor=inception)}),
        run("gs_wgan", 0.60),
        run("dp_cgan", 0.99, guarantee="claimed"),
    )
    cells = {(r["method"], r["figures"]): r for r in table("eps1-published", absent=True)}
    assert float(cells["dp_merf", "published"]["cnn"]) == 83.9
    assert float(cells["dp_merf", "difference"]["cnn"]) == pytest.approx(-3.9)
    assert cells["dp_merf", "difference"]["fid"] == ""  # Ours is not on Inception features.
    assert float(cells["dpgan", "difference"]["fid"]) == pytest.approx(400 - 387.1)
    assert cells["dp_cgan", "ours"]["setting"] == "not run"
    [agreement] = table("agreement")
    # Published CNN: dp_merf 83.9, dpgan 58.6, gs_wgan 13.2. One of three pairs is reversed.
    assert float(agreement["tau_cnn"]) == pytest.approx(1 / 3)
    assert (agreement["methods"], agreement["cells"]) == ("3", "39")
    assert {r["method"]: r["sok_published_seconds"] for r in table("time")} == {
        **{"dpgan": "927.3", "gs_wgan": "1344.3", "dp_merf": "39", "dp_cgan": ""}
    }


def test_extractors_are_never_mixed(tables):
    retrained, other = LENET | {"weights": "zz"}, LENET | {"recipe": "r2"}
    table = tables(
        run(metrics={"frechet": value(10.0, real=1.0), "kl": value(0.5, extractor=None, real=0.1)}),
        run(seed=1, metrics={"frechet": value(20.0, real=3.0, extractor=retrained)}),
        run(seed=2, metrics={"frechet": value(900.0, extractor=other)}),
        run(seed=3, metrics={"kl": value(None, extractor=None, reason="blank images")}),
    )
    [row] = table("eps1")
    assert (row["frechet_lenet"], row["frechet_lenet_n"]) == ("15", "2")
    found = [table(f"eps1-metrics-{name}") for name in ("lenet", "lenet-2", "plain")]
    assert [(r["value"], r["real_against_real"], r["note"]) for [r] in found] == [
        ("15", "2", ""),
        ("900", "", ""),
        ("0.5", "0.1", "blank images"),
    ]


def test_a_lower_bound_is_shown_rounded_down_and_kept_whole_in_csv(tables):
    table = tables(run(), audit("dp_merf", 1.0, 0.999))
    assert table("privacy")[0]["epsilon_lower"] == "0.999"
    assert "| 0.99 |" in (table.out / "tables" / "mnist-fast-privacy.md").read_text("utf-8")


def test_a_separate_variant_has_its_own_name_and_keeps_its_audit_to_itself(tables):
    of_variant = audit("gs_wgan", 1.0, 0.74)
    of_variant["inputs"]["method"]["settings"] = {"critic": "nearest"}
    table = tables(
        run("gs_wgan", 0.7, knobs={"critic": "per_class"}),
        run("gs_wgan", 0.9, knobs={"critic": "nearest"}),
        of_variant,
    )
    rows = [("closed-form" in row["setting"], row["verdict"]) for row in table("privacy")]
    assert rows == [(False, "not audited"), (True, "not refuted")]
    text = (table.out / "report.md").read_text(encoding="utf-8")
    assert "| GS-WGAN with closed-form critic |" in text and "GS-WGAN \\#2" not in text


def test_one_row_has_the_claim_the_strongest_attack_and_the_audit(tables):
    metrics = {
        "logan_tpr_1": value(0.011, cap=0.027),
        "logan_auroc": value(0.60),
        "domias_tpr_0.1": value(0.002),
        "domias_tpr_1": value(0.02, cap=0.027, interval=[0.01, 0.03]),
        "domias_auroc": value(0.51),
    }
    rows = tables(
        run(metrics=metrics),
        run(scenario="eps10"),
        run("mine", guarantee="claimed"),
        audit("dp_merf", 1.0, 0.74),
        audit("dpgan", 2.0, 3.5, "violated"),
    )("privacy")
    names = ("method", "epsilon_claimed", "attack", "tpr_at_1", "epsilon_lower", "verdict")
    assert [tuple(row[name] for name in names) for row in rows] == [
        ("dpgan", "2", "", "", "3.5", "violated"),
        ("dp_merf", "10", "", "", "", "audited only at ε = 1"),
        ("dp_merf", "1", "domias", "2", "0.74", "not refuted"),
        ("mine", "1 claimed", "", "", "", "not audited"),
    ]
    assert (rows[2]["tpr_at_1_interval"], rows[2]["tpr_at_1_cap"]) == ("1.00 to 3.00", "2.7")


def test_committed_results_stand_beside_the_stores(tables, committed):
    shared = run(accuracy=0.8)
    save(committed, shared, run(accuracy=0.9, seed=1), run("dpgan"), run(dataset="fashion_mnist"))
    alone = tables()
    assert [row["setting"] for row in alone("eps1")] == ["one setting; committed"] * 2
    assert alone("eps1", "fashion_mnist-fast")

    both = tables(shared)
    assert [(row["setting"], row["n"]) for row in both("eps1")] == [
        ("one setting; 1 of 2 committed", "2"),
        ("one setting; committed", "1"),
    ]
    assert not list(both.out.glob("tables/fashion*"))
    assert [row["n"] for row in tables(options="--no-committed")("eps1")] == ["1"]


def test_claimed_rows_meet_the_committed_results_whatever_their_profile(tables, committed):
    save(committed, run())
    rows = tables(run("mine", guarantee="claimed", profile="smoke"))("eps1")
    assert [(row["method"], row["setting"]) for row in rows] == [
        ("dp_merf", "one setting; committed"),
        ("mine", "outside samples; profile=smoke"),
    ]


def test_own_data_is_never_taken_for_its_namesake(tables, committed):
    save(committed, run("dpgan"))
    table = tables(run(accuracy=0.3, digest="1111feed"), run(accuracy=0.4, digest="2222feed"))
    scores = [[r["cnn"] for r in table("eps1", f"mnist-own-data-{i}-fast")] for i in (1, 2)]
    assert scores == [["30"], ["40"]]
    assert "not covered by ε" in table.result.stderr
    for path in filter(lambda path: path.suffix not in (".json", ".bib"), table.out.rglob("*.*")):
        content = path.read_bytes()
        assert b"1111feed" not in content and "1111feed" not in path.name, path
        assert b"not covered by" in content or path.suffix == ".png", path
        assert "published" not in path.name and "agreement" not in path.name


def test_an_older_record_is_marked_and_kept_apart(ppds, store, tmp_path):
    shutil.copytree(FIXTURE, store)
    options = {"dataset": "digits", "scenario": "eps10", "profile": "smoke", "samples": 30}
    save(store, run("dp_cgan", {"lda": 0.1}, seed=1, **options))
    [section] = ppds("report --json --out", tmp_path / "out").record["sections"]
    means = {r["setting"]: r["accuracy"]["lda"]["mean"] for r in section["rows"] if r["runs"]}
    marks = "Adam discriminator; weighted label"
    assert means == pytest.approx(
        {
            f"one setting; {marks}; generator=authors": 0.1,
            f"one setting; older code; linear generator; {marks}": 28 / 360,
        }
    )


def test_a_real_run_is_reported(ppds, tmp_path):
    line = "run method=noise dataset=digits profile=smoke classifiers=[gaussian_nb] metrics=[]"
    record = ppds(f"{line} --jobs 1 --json").record
    result = ppds("report --out", tmp_path / "out")
    assert f"{100 * record['accuracy']['gaussian_nb']:.1f} (1)" in result.stdout
    assert 'src="pictures/' in (tmp_path / "out" / "index.html").read_text("utf-8")


def test_long_tables_are_cut_for_reading_and_whole_in_csv(tables):
    many = [run(accuracy=0.5 + i / 1000, knobs={"steps": i}) for i in range(80)]
    table = tables(*many, run("dpgan", 0.1))
    assert len(table("eps1")) == 81
    text = (table.out / "tables" / "mnist-fast-eps1.md").read_text("utf-8")
    assert "60 of 85 rows are shown" in text
    assert "steps=79 " in text and "| DPGAN | dp" in text


def outside(name, score, seed, file):
    record = run(name, score, seed=seed, guarantee="claimed", knobs={"file": file})
    record["files"] = {"samples": f"samples/{file}"}
    return record


def test_files_of_one_outside_tool_are_repeats_unless_two_share_a_seed(tables):
    table = tables(
        *(outside("mine", s, seed, f"m{seed}") for seed, s in enumerate((0.5, 0.6, 0.7))),
        *(outside("redone", s, 0, f"r{s}") for s in (0.1, 0.9)),
    )
    rows = sorted((r["method"], r["cnn"], r["n"], r["cnn_ci95"][:5]) for r in table("eps1"))
    assert rows == [
        ("mine", "60", "3", "24.84"),
        ("redone", "10", "1", ""),
        ("redone", "90", "1", ""),
    ]
    assert "'redone' have the same seed" in table.result.stderr
    assert "'mine'" not in table.result.stderr


def test_rows_that_protect_different_units_are_not_ranked_together(tables):
    people = repeats("dpgan", [0.5, 0.51, 0.52]) + repeats("gs_wgan", [0.2, 0.21, 0.22])
    for record in people:
        record["privacy"]["unit"] = "patient"
    table = tables(*repeats("dp_merf", [0.9, 0.91, 0.92]), *people)
    assert {row["method"] for row in table("eps1") if row["cnn_mark"]} == {"dpgan"}
    answers = read_csv(table.out / "tables" / "answers.csv")
    assert {r["unit"]: r["method"] for r in answers} == {"record": "dp_merf", "patient": "dpgan"}


@pytest.mark.parametrize(
    ("best", "second", "verdict"),
    [
        ([0.90, 0.91, 0.92], [0.80, 0.81, 0.82], "Yes, over 3 and 3 fits."),
        ([0.71, 0.91, 1.11], [0.80, 0.81, 0.82], "No: it ties with DP-MERF."),
        ([0.91], [0.80, 0.81, 0.82], "Unknown: DPGAN has only one fit."),
        ([0.91], [0.81], "Unknown: DPGAN and DP-MERF have only one fit."),
    ],
)
def test_the_answer_is_the_best_sound_method_its_lead_and_whether_that_is_real(
    tables, best, second, verdict
):
    table = tables(
        *repeats("dpgan", best),
        *repeats("dp_merf", second),
        run("dp_merf", 0.99, augment="warp"),
        run("dpgen", 0.99, guarantee="none"),
        run("mine", 0.99, guarantee="claimed"),
        run("gs_wgan", 0.5, scenario="eps10"),
        run("noise", 0.1, scenario="eps10"),
    )
    alone, answer = read_csv(table.out / "tables" / "answers.csv")
    assert (answer["method"], answer["runner_up"], answer["beyond_scatter"]) == (
        "dpgan",
        "dp_merf",
        verdict,
    )
    assert (float(answer["value"]), float(answer["lead"])) == pytest.approx((91, 10))
    assert (alone["method"], alone["runner_up"]) == ("gs_wgan", "")


def test_each_methods_privacy_is_put_in_words_with_the_worst_first(tables, committed):
    leak = {
        "logan_tpr_1": value(
            0.0202, "LOGAN: TPR at 1% FPR", extractor=None, interval=[0.0175, 0.0232]
        )
    }
    save(committed, audit("dp_merf", 1.0, 0.749, dataset="fashion_mnist"))
    table = tables(
        run(),
        run("dpgen", guarantee="none", metrics=leak),
        audit("dpgen", 1.0, 2.719, "violated") | {"guarantee": "none"},
        run("mine", guarantee="claimed"),
    )
    unsound, sound, claimed = read_csv(table.out / "tables" / "assurance.csv")
    assert unsound == {
        "method": "dpgen",
        "promise": "No guarantee: why.",
        "audit": "Violated: ε = 1 is false, since ε is at least 2.71.",
        "attacks": "MNIST, ε = 1: found 2.02% of the training records "
        "(95% interval: 1.75 to 2.32); chance is 1%.",
    }
    assert "for each record, at ε = 1 and δ = 1e-05" in sound["promise"]
    assert "not refuted" in sound["audit"] and "0.74" in sound["audit"]
    assert "author's word" in claimed["promise"] and sound["attacks"] == "No attack was run."
    text = (table.out / "report.md").read_text("utf-8")
    assert text.count("| 2.02% |") == 2 and "0.0202" not in text
    assert table("eps1-metrics-plain")[0]["value"] == "0.0202"


def test_the_papers_table_has_real_names_and_notes_what_sets_a_figure_apart(tables):
    table = tables(
        *repeats("dp_merf", [0.80, 0.82, 0.84], knobs={"generator": "conv"}),
        *repeats("dpgan", [0.60, 0.61, 0.62]),
        run("dpgan", 0.5, dataset="fashion_mnist", scenario="eps10", optimistic=True),
        *repeats("dpgen", [0.9, 0.9, 0.9], guarantee="none"),
    )
    text = (table.out / "tables" / "paper-fast-cnn.md").read_text("utf-8")
    for words in (
        "| Method | MNIST, ε = 1 | Fashion-MNIST, ε = 10 |",
        "| DP-MERF | **82.0 ± 5.0** | – |",
        "| DPGAN | 61.0 ± 2.5 | 50.0 (a) |",
        "| DPGEN (not DP) | 90.0 ± 0.0 | – |",
        "δ = 1e-05. Mean ± half the 95% t-interval over 3 fits. A figure without an interval is of",
        "DP-MERF: conv generator. (a) tuned on test (optimistic).",
    ):
        assert words in text


def test_the_bibliography_has_what_was_used_and_nothing_else(tables):
    table = tables(
        run(), run("dp_gmm"), run("dpgan", guarantee="claimed"), run(dataset="digits", digest="d")
    )
    entries = parse_file(table.out / "references.bib").entries
    assert set(entries) == {"hu2024sok", "harder2021dpmerf", "lecun1998mnist", "gong2026fetapro"}
    sok = entries["hu2024sok"]
    assert (len(sok.persons["author"]), sok.fields["pages"]) == (10, "4696--4713")
    assert sok.persons["author"][4].last_names == ["Munilla", "Garrido"]
    assert entries["harder2021dpmerf"].persons["author"][2].last_names == ["Park"]


def markdown(table, name):
    return (table.out / "tables" / f"{name}.md").read_text("utf-8").replace("\\", "")


def test_notes_follow_from_the_rows_that_are_shown(tables):
    strict = {"scenario": None, "eps": 1.0, "delta": 1e-6}
    single = [run(method, **strict) for method in ("dp_merf", "dpgan")]
    table = tables(
        *single,
        *(run(method, scenario="eps10") for method in ("dp_merf", "dpgan", "gs_wgan")),
        *repeats("dp_merf", [0.80, 0.81, 0.82]),
        *repeats("dpgan", [0.60, 0.61, 0.62]),
    )
    phrases = ("One fit each", "t-interval", "without an interval", "Bold", "δ = 1e-05", "no other")
    said = {
        name: [words for words in phrases if words in markdown(table, name).splitlines()[-1]]
        for name in (
            "mnist-fast-other-budgets",
            "mnist-fast-eps10",
            "mnist-fast-eps1",
            "paper-fast-cnn",
        )
    }
    assert said == {
        "mnist-fast-other-budgets": ["One fit each"],
        "mnist-fast-eps10": ["One fit each", "δ = 1e-05"],
        "mnist-fast-eps1": ["t-interval", "Bold", "δ = 1e-05"],
        "paper-fast-cnn": ["t-interval", "without an interval", "Bold", "δ = 1e-05", "no other"],
    }
    privacy = markdown(table, "mnist-fast-privacy")
    assert not any(words in privacy for words in ("left out", "strongest attack has", "An audit"))


def test_an_audit_holds_on_every_dataset_and_a_violation_is_named_at_every_budget(tables):
    unsound = {"guarantee": "none", "dataset": "fashion_mnist"}
    older = audit("gs_wgan", 1.0, 0.5)
    older["inputs"]["method"]["version"] = 99
    table = tables(
        *(run("dpgen", scenario=name, **unsound) for name in ("eps1", "eps0.2")),
        audit("dpgen", 1.0, 2.7, "violated") | {"guarantee": "none"},
        run("dpgan", dataset="fashion_mnist", scenario=None, eps=1.0, delta=1e-6),
        audit("dpgan", 1.0, 0.5),
        run("gs_wgan", dataset="fashion_mnist"),
        older,
        run("dp_merf", dataset="fashion_mnist"),
        audit("dp_merf", 1.0, 3.0, "violated", dataset="adult"),  # Other code, for tables.
    )
    rows = table("privacy", "fashion_mnist-fast")
    assert {(row["method"], row["eps"]): row["verdict"] for row in rows} == {
        ("dpgen", "1"): "violated",
        ("dpgen", "0.2"): "violated at ε = 1",
        ("dpgan", "1"): "audited only at ε = 1, δ = 1e-05",
        ("gs_wgan", "1"): "audited only in another version",
        ("dp_merf", "1"): "not audited",
    }
    found = {r["method"]: r["audit"] for r in read_csv(table.out / "tables" / "assurance.csv")}
    assert found["dpgen"].startswith("Violated")
    assert found["gs_wgan"] == "Audited only in another version."


def test_a_comparison_says_how_many_of_our_rows_are_no_reproduction(tables):
    authors = {"profile": "paper", "noise": "authors"}
    table = tables(
        *(run(method) for method in ("dp_merf", "gs_wgan")),
        run("dp_merf", **authors),
        run("gs_wgan", knobs={"generator": "conv"}, **authors),
    )
    for name in ("mnist-fast-eps1-published", "mnist-fast-agreement"):
        assert "None of our rows is a reproduction" in markdown(table, name)
    text = markdown(table, "mnist-paper-noise-authors-eps1-published")
    assert "1 of our 2 rows" in text and "profile fast" not in text


@pytest.mark.parametrize(
    ("scores", "delta", "ahead"),
    [
        ([0.980, 0.981, 0.982], 1e-6, "yes"),
        ([0.980, 0.981, 0.982], 1e-5, "only at a larger δ"),
        ([0.970, 0.975, 0.980], 1e-6, "within the interval"),
        ([0.900, 0.901, 0.902], 1e-6, "no"),
        ([0.990], 1e-6, "unknown: one fit"),
    ],
)
def test_a_record_is_beaten_only_by_a_whole_interval_at_its_delta(tables, scores, delta, ahead):
    scores = [{"cnn": 0.5, "wide_resnet": score} for score in scores]
    table = tables(*repeats("dp_gmm", scores, scenario=None, eps=1.0, delta=delta))
    cnn, wide = table("records")
    assert (cnn["classifier"], cnn["ahead"]) == ("CNN", "no")
    assert (wide["published"], wide["ahead"]) == ("97.1", ahead)
    assert wide["classifier"] == display_names.scorer_heading("wide_resnet")
    assert "cite gong2026fetapro" in markdown(table, "mnist-fast-records")


def test_the_summary_has_the_classifiers_that_were_run_and_no_others(tables):
    table = tables(run("dp_gmm", {"resnet": 0.6, "dinov2_probe": 0.9}, dataset="cifar10"))
    text = markdown(table, "cifar10-fast-summary")
    assert "| n | DINOv2 probe | ResNet | Setting |" in text and "| 90.0 | 60.0 |" in text
    assert "eleven" not in text and "not run: DPGAN, DP-CGAN" in text


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("tables", "Independent columns"),
        ("text", "Independent tokens"),
        ("genomes", "Independent sites"),
    ],
)
def test_a_baseline_is_named_for_its_kind_of_data(kind, name):
    budget = BudgetAndFraction("eps1", 1, 1e-5, 1)
    assert (
        Variant(DataName("d", kind_name=kind), budget, "independent", False, "dp", {}).printed
        == name
    )


def leaderboard(entries):
    """A board with one column for each dataset, from each method's lists of records."""
    board = Board([], [])
    for name, cells in entries.items():
        rows = [rows_of([run_of(r, committed=False) for r in cell], [])[0] for cell in cells]
        board.places = board.places or [
            DatasetBudget(r.variant.dataset.name, r.variant.budget) for r in rows
        ]
        board.entries.append(Entry(name, dict(zip(board.places, rows, strict=True))))
    return board


def test_a_papers_table_shows_a_metric_in_each_datasets_own_feature_space():
    other = value(20.0, extractor=LENET | {"recipe": "r2"})
    cells = [
        [run(metrics={"frechet": value(10.0)})],
        [run(dataset="cifar10", metrics={"frechet": other})],
    ]
    board = leaderboard({"Ours": cells})
    table = paper_table("t", board, [score_named("frechet", board.rows)])
    assert [cell.text for cell in table.body[0]] == ["Ours", "10.0", "20.0"]


def test_a_row_with_another_delta_than_its_column_is_not_ranked():
    board = leaderboard(
        {
            "Strict": [repeats("dp_gmm", [0.90, 0.91], scenario=None, eps=1.0, delta=1e-6)],
            "Second": [repeats("dp_merf", [0.70, 0.71])],
            "Third": [repeats("dpgan", [0.20, 0.21])],
        }
    )
    table = paper_table("t", board, [score_named("cnn", board.rows)])
    assert not any(cell.bold for line in table.body for cell in line)
    assert "Second, Third: δ = 1e-05, so not ranked." in table.notes


def test_a_papers_table_keeps_the_budgets_with_the_most_fits_and_counts_the_others(tables):
    single = [run(scenario=None, eps=float(eps)) for eps in range(2, 10)]
    table = tables(
        *single, *repeats("dp_merf", [0.7, 0.71], scenario=None, eps=0.5), run(dataset="digits")
    )
    text = markdown(table, "paper-fast-cnn")
    assert "ε = 0.5 |" in text and "ε = 2 |" not in text and "has 1 more budget." in text
    assert "Digits" not in text and "Digits" in markdown(table, "paper-fast-cnn-digits")
