"""From a VCF file to a release, through the commands."""

import json

import allel
import numpy as np
import pytest
from own_genomes import (
    SECRET,
    lines_of,
    saved,
    saved_sheet,
    saved_sites,
    two_populations,
)

import ppds_bench
from ppds_bench.kinds.genomes import genomes805, sites

X = two_populations(600, 20)
LONE = "chr7 7654321 C CATTAG 1|1" + " 0|0" * 599


def read(path):
    return allel.read_vcf(str(path), ["samples", "variants/POS", "calldata/GT"])


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """With nothing declared."""
    home = tmp_path_factory.mktemp("release")
    given = {
        "train": saved(home / f"{SECRET}.vcf.gz", [*lines_of(X), LONE]),
        "store": home / "store",
    }
    record = ppds_bench.run({"data.unit": "record"}, method="dp_genomes", eps=10, **given)
    ppds_bench.export(record["id"], home / "out", store=home / "store")
    return record, home


def test_a_release_has_the_common_sites_and_nothing_else_of_the_file(release):
    record, home = release
    found = read(home / "out" / "samples.vcf")
    assert found["variants/POS"].tolist() == [100_000 * number for number in range(1, 21)]
    assert np.abs(found["calldata/GT"].mean((1, 2)) - X.mean((0, 1))).mean() < 0.02
    assert found["samples"].tolist() == [f"synthetic_{k + 1}" for k in range(record["samples"])]
    for path in (home / "out").iterdir():
        for text in (SECRET, "7654321", "CATTAG", "31.4159"):
            assert text.encode() not in path.read_bytes(), (path.name, text)
    manifest = json.loads((home / "out" / "export.json").read_bytes())
    assert manifest["phasing"] == "phased"
    assert {manifest["origins"][fact] for fact in ("size", "sites", "phasing")} == {"learnt"}
    assert [each["name"] for each in record["privacy"]["releases"]] == ["facts", "alleles"]


def test_each_metric_stands_beside_real_held_out_people_and_the_report_shows_pictures(
    release, ppds, tmp_path
):
    record, home = release
    assert len(record["metric_details"]) == 5
    assert all(value["real"] is not None for value in record["metric_details"].values())
    assert ppds("report --store", home / "store", "--out", tmp_path / "report").exit_code == 0
    page = (tmp_path / "report" / "index.html").read_text("utf-8")
    assert "principal components" in page and "Correlation agreement" in page
    assert page.count('src="pictures/') >= 2


def test_a_recipient_draws_more_and_scores_the_export(release, ppds, tmp_path):
    out, more = release[1] / "out", tmp_path / "more.vcf"
    assert ppds("sample --n 2600", out, "--out", more).exit_code == 0
    assert read(more)["calldata/GT"].shape == (20, 2600, 2)
    own = saved(tmp_path / "own.vcf", lines_of(two_populations(500, 20, seed=1)))
    scores = ppds("evaluate --json", out, "--test", own).record["metrics"]
    assert scores["allele_frequencies"] < 0.03 and scores["site_correlations"] > 0.8


def test_others_samples_are_scored_and_attacked(ppds, tmp_path):
    x = two_populations(200, 60)
    train, test = saved(tmp_path / "a.vcf", lines_of(x[:100])), tmp_path / "b.vcf"
    saved(test, lines_of(x[100:]))
    words = "eps=1", "metrics=[allele_frequencies,nearest_haplotype]"

    def evaluated(lines, *more):
        theirs = saved(tmp_path / "theirs.vcf", lines)
        return ppds("evaluate --json", theirs, *words, "--train", train, "--test", test, *more)

    record = evaluated(lines_of(x[:100])[:50]).record
    assert (record["metrics"]["allele_frequencies"], record["metrics"]["nearest_haplotype"]) == (
        0,
        1,
    )
    assert "50 of 60 sites" in record["reading"][0]
    declared = f"data.sites={saved_sites(tmp_path / 'sites.txt', 60)}"
    error = evaluated(lines_of(x[:100])[:50], declared).record["metrics"]["allele_frequencies"]
    assert error == pytest.approx(x[:100, :, 50:].mean() / 6)
    assert "exact copies of 100" in evaluated(lines_of(x[100:])).stderr
    assert "none of the real data's sites" in evaluated(["9 9 A C 0|1"]).stderr


def test_families_and_populations_come_from_a_sample_sheet(ppds, tmp_path):
    train = saved(tmp_path / "cohort.vcf", lines_of(X, "/"))
    saved_sheet(tmp_path / "people.tsv", 600)
    saved_sites(tmp_path / "sites.txt", 21)
    schema = tmp_path / "schema.yaml"
    schema.write_text(
        "{unit: family, people: people.tsv, population: ancestry, populations: [EUR, AFR], "
        "sites: sites.txt, phasing: unphased}"
    )
    words = "run --json method=dp_genomes eps=10 classifiers=[lda] --schema"
    record = ppds(words, schema, "--train", train).record
    assert (record["privacy"]["unit"], record["accuracy"]["lda"] > 0.95) == ("family", True)
    assert record["metrics"]["population_fixation"] < 0.03
    ppds("export", record["id"], "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "export.json").read_bytes())["size"] == pytest.approx(
        240, abs=35
    )
    found = read(tmp_path / "out" / "samples.vcf")
    is_european = np.char.startswith(found["samples"].astype(str), "EUR_")
    means = found["calldata/GT"][:, is_european].mean((1, 2))
    assert np.abs(means - np.append(X[1::2].mean((0, 1)), 0)).mean() < 0.04
    text = (tmp_path / "out" / "samples.vcf").read_text("utf-8")
    assert "0/1" in text and "1/0" not in text and "|" not in text
    assert all("people.tsv" not in path.read_text("latin-1") for path in tmp_path.glob("out/*"))


def test_haploid_people_give_haploid_samples(ppds, tmp_path):
    train = saved(tmp_path / "cohort.vcf", lines_of(X[:, :1]))
    record = ppds("run --json method=independent eps=10 metrics=[] --train", train).record
    ppds("export", record["id"], "--out", tmp_path / "out")
    calls = (tmp_path / "out" / "samples.vcf").read_text("utf-8").splitlines()[-1].split()[9:]
    assert set(calls) == {"0", "1"}
    assert calls.count("1") / len(calls) == pytest.approx(X[:, 0, -1].mean(), abs=0.04)


def test_a_fit_in_which_no_site_shows_warns_first_and_then_stops(ppds, tmp_path):
    train = saved(tmp_path / "cohort.vcf", lines_of(X[:30]))
    assert "will probably lose" in ppds("budget method=dp_genomes eps=1 --train", train).output
    result = ppds("run method=dp_genomes eps=1 --train", train)
    assert (result.exit_code, "data.sites=FILE" in result.stderr) == (1, True)


def test_a_draft_declares_nothing(ppds, tmp_path):
    train, draft = saved(tmp_path / "cohort.vcf", [*lines_of(X), LONE]), tmp_path / "schema.yaml"
    assert ppds("describe --train", train, "--out", draft).exit_code == 0
    lines = draft.read_text("utf-8").splitlines()
    assert [line for line in lines if not line.startswith("#")] == ["format: 4"]
    assert not any("chr" in line for line in lines)


def test_the_audit_from_files_finds_no_leak_but_a_planted_one(ppds, monkeypatch, tmp_path):
    words = "audit --files --json method=dp_genomes eps=1 --runs 16 --confidence 0.8 --store"
    monkeypatch.setattr("ppds_bench.kinds.genomes.writer.GenomeWriter.previews", {})
    monkeypatch.setattr(
        "ppds_bench.kinds.genomes.writer.GenomeWriter.store", ppds_bench.Writer.store
    )
    assert ppds(words, tmp_path / "sound").exit_code == 0
    monkeypatch.setattr(
        "ppds_bench.kinds.genomes.fact_learning.learnt_sites",
        lambda part, *_: sites.in_order(part.cohort.variants),
    )
    assert ppds(words, tmp_path / "leaky").exit_code == 1


def test_genomes805_is_split_by_person(data_dir):
    train, test = (genomes805.genomes805(data_dir, part) for part in ("train", "test"))
    assert (len(train), len(test)) == (genomes805.SCHEMA.size, 108)
    assert sum((part.x[:, :, 0] >= 0).sum() for part in (train, test)) == 961


def test_people_of_no_declared_population_are_not_counted(ppds, tmp_path):
    names = [f"{('AFR', 'EUR')[number % 2]}_{number}" for number in range(600)]
    train = saved(tmp_path / "cohort.vcf", lines_of(X), names)
    words = "run --json method=independent eps=10 data.populations=[EUR] classifiers=[] --train"
    assert ppds(words, train).record["samples"] == pytest.approx(240, abs=35)
