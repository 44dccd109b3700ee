"""Sweeps, reports and experiments on a table."""

import csv

import pytest

EXPERIMENT = """
datasets: [clinic]
budgets: [1, 10]
seeds: 2
settings: {profile: smoke}
methods: {mst: , independent: }
tables: {main: {score: [auroc, tvd_2, linear]}}
figures: {curve: {kind: epsilon}}
"""


def test_a_report_ranks_by_auroc_and_shows_the_histograms(ppds, tmp_path):
    words = "dataset=clinic eps=10 profile=smoke classifiers=[linear] --jobs 1 --json"
    swept = ppds(f"sweep method=mst method.bins=2,16 repeats=2 {words}")
    floor = ppds(f"run method=independent metrics=[auroc,linkability] {words}").record
    result = ppds("report --no-committed --out", tmp_path / "out")
    assert (swept.exit_code, result.exit_code, "AUROC (linear) (fits)" in result.stdout) == (
        0,
        0,
        True,
    )
    with (tmp_path / "out/tables/clinic-smoke-summary.csv").open(encoding="utf-8") as file:
        rows = {row["method"]: row for row in csv.DictReader(file)}
    assert list(rows) == ["mst", "independent"]
    assert float(rows["independent"]["auroc"]) == pytest.approx(floor["metrics"]["auroc"], abs=1e-4)
    assert float(rows["mst"]["auroc"]) > 0.7
    page = (tmp_path / "out/index.html").read_text("utf-8")
    assert ("Each column, real and synthetic" in page, "Linkability risk 0.0" in page) == (
        True,
        True,
    )
    assert "DP-CGAN" not in page


def test_an_experiment_gives_tables_and_figures(ppds, tmp_path):
    (tmp_path / "paper.yaml").write_text(EXPERIMENT)
    result = ppds("experiment --jobs 1 --out", tmp_path / "out", tmp_path / "paper.yaml")
    assert result.exit_code == 0, result.stderr
    table = (tmp_path / "out/tables/main.md").read_text("utf-8")
    assert all(word in table for word in ("AUROC", "2-way TVD", "MST", "over 2 fits"))
    assert (tmp_path / "out/figures/curve.pdf").stat().st_size > 2000
