"""Follows the guides block by block, in a folder of its own. Only the sizes are made smaller."""

import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import own_clips
import own_genomes
import own_people
import own_texts
import own_trials
import pandas as pd
import pytest
import torch
import yaml
from own_data import as_folder, scans
from PIL import Image
from report_records import compiled
from support import blobs, handle, schema_of

from ppds_bench import Release, load

ROOT = Path(__file__).parents[1]
SCORING = "profile=smoke classifiers=[lda] metrics=[] --jobs 1"
SMALLER = {
    "run": SCORING,
    "evaluate": SCORING,
    "sweep": f"{SCORING} repeats=1 protocol.max_settings=2",
    "experiment": "profile=smoke --jobs 1",
    "audit": "profile=smoke method.steps=1 --runs 20 --jobs 1",
}
OFFLINE = "--quiet --no-index --no-deps --no-build-isolation --no-cache-dir --target site"


@pytest.fixture
def follow(ppds, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PPDS_CONFIG_DIR")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    def blocks(page):
        """Each command's output by its name, the text blocks, and the Python blocks' variables."""
        seen = {}
        text = (ROOT / "docs" / page).read_text("utf-8")
        for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if named := re.match(r"[#%] (\S+\.(?:yaml|py|tex))\n", block):
                Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
                Path(named[1]).write_text(block, "utf-8")
            elif block.startswith("@dataclass"):  # An excerpt from an example.
                seen["class"] = block
            elif language == "python":
                exec(block, seen)
            elif language == "sh":
                for line in block.splitlines():
                    if "RUN" in line:
                        seen.update([] if "status" in seen else [command("ppds", "status")])
                        line = line.replace("RUN", re.search(r"\b[0-9a-f]{16}", seen["status"])[0])
                    seen.update([command(*shlex.split(line, comments=True))])
            else:
                seen[language] = block
        return seen

    def command(program, name, *words):
        if program == "export":
            variable, folder = name.split("=")
            assert variable == "PYTHONPATH"
            monkeypatch.setenv(variable, str(Path(folder).absolute()), prepend=os.pathsep)
            monkeypatch.syspath_prepend(Path(folder).absolute())
            return variable, folder
        if program == "pdflatex":
            return program, compiled(Path(), name)
        if program == "python" or program.startswith(".venv-"):  # The test stands in for these.
            return program, ""
        if program == "pip":
            subprocess.run(
                [sys.executable, "-m", "pip", name, *words, *OFFLINE.split()], check=True
            )
            importlib.invalidate_caches()
            return name, ""
        typed = {word.partition("=")[0] for word in words if "=" in word}
        smaller = [w for w in SMALLER.get(name, "").split() if w.partition("=")[0] not in typed]
        result = ppds(name, *words, *smaller, as_typed=True)
        assert result.exit_code == 0, result.output
        return name, result.stderr + result.stdout

    yield blocks
    for module in ("ppds_example", "ppds_table_example", "my_measures", "my_data", "spots"):
        sys.modules.pop(module, None)


def pictures(folder, classes, seed=0):
    draw = np.random.default_rng(seed)
    for shade, name in enumerate(classes):
        Path(folder, name).mkdir(parents=True)
        for number in range(60):
            pixels = (draw.integers(0, 100, (8, 8)) + 150 * shade).astype(np.uint8)
            Image.fromarray(pixels).save(Path(folder, name, f"{number}.png"))


def reported(folder):
    return "".join(path.read_text("utf-8") for path in Path(folder).rglob("*.csv"))


def test_every_walk_through_is_followed():
    tabs = yaml.load((ROOT / "mkdocs.yml").read_text("utf-8"), yaml.BaseLoader)["nav"]
    (sections,) = (tab["Walk-throughs"] for tab in tabs if "Walk-throughs" in tab)
    pages = [page for section in sections for listed in section.values() for page in listed]
    assert pages
    assert [page for page in pages if f'follow("{page}")' not in Path(__file__).read_text()] == []


def test_compare(follow):
    shutil.rmtree("examples")  # Its reader has no clone.
    seen = follow("compare.md")
    assert "Guarantee: dp, ε = 1, δ = 1e-05, for adding or removing one record." in seen["run"]
    for method in ("Noise", "DP-GMM", "DP-MERF", "Real data"):
        assert re.search(rf"{method} +[\d.]+ ± [\d.]+ +[\d.]+ ± ", seen["experiment"])
    for file in ("tables/accuracy.tex", "figures/samples.pdf", "references.bib"):
        assert Path("paper", file).is_file()
    assert Path("report/index.html").exists()


def test_sweeps(follow):
    follow("sweeps.md")
    for method in ("DP-GMM", "DP-MERF"):
        assert re.search(
            rf"{method}.*tuned", Path("report/tables/digits-smoke-eps1.md").read_text()
        )


def hospital():
    x, y = scans(600)
    as_folder(Path("scans"), x, y, [f"patient{i // 3}/{i}.png" for i in range(600)])
    as_folder(Path("theirs"), *scans(40, seed=1))


def test_own_data(follow, store):
    hospital()
    seen = follow("own-data.md")
    assert "3,000 samples" in seen["run"]
    assert len(list((store / "spending").iterdir())) == 4
    assert "one person" in Path("handout/privacy.md").read_text("utf-8")
    with np.load("more.npz") as more:
        assert len(more["y"]) == 5000


def test_a_hospital_that_sweeps_first(follow, ppds, store, tmp_path):
    hospital()
    block = """```sh
ppds describe --train scans data.unit=folder --out schema.yaml
ppds sweep method=dp_gmm eps=2 method.clip=0.6,1.0 total_eps=4 --train scans --schema schema.yaml
ppds status
ppds export RUN --out handout
```"""
    (tmp_path / "page.md").write_text(block, "utf-8")
    follow(tmp_path / "page.md")
    assert "one of 2 settings" in Path("handout/privacy.md").read_text("utf-8")
    refused = ppds("run method=dp_gmm eps=2 --train scans --schema schema.yaml")
    assert (refused.exit_code, len(list(store.glob("fits/*")))) == (2, 2)
    assert "past this store's total" in refused.stderr


def test_own_dataset(follow):
    for seed, part in enumerate(("train", "test")):
        pictures(f"shapes/{part}", ["round", "square"], seed)
    seen = follow("own-dataset.md")
    assert "shapes" in seen["list"]
    assert "the noise is seeded" in seen["run"]
    assert not list(Path("trial").glob("spending/*"))
    assert seen["images"].shape == (120, 1, 8, 8)


def test_own_scoring(follow):
    seen = follow("own-scoring.md")
    for name in ("knn", "Contrast gap"):
        assert name in seen["run"]
        assert name in Path("trial-report/report.md").read_text("utf-8")


def test_plugins(follow, monkeypatch):
    seen, schema = follow("plugins.md"), schema_of()
    data, _ = handle(blobs(schema), schema, Release("critic", "gradient", rate=0.5))
    critic = torch.nn.Sequential(torch.nn.Linear(64, 1))
    assert seen["critic_gradient"](data, critic, torch.rand(4, 64)).shape == (65,)
    monkeypatch.syspath_prepend(Path.cwd())
    assert set(load("bits", "test").y) == {0, 1}


@pytest.mark.parametrize("page", ["metrics.md", "reports.md"])
def test_the_examples_of_the_reference(follow, page):
    assert follow(page)


def test_own_samples(follow):
    seen = follow("own-samples.md")
    assert seen["text"] in seen["evaluate"]
    assert "Guarantee: claimed, ε = 1" in seen["evaluate"]
    assert re.search(r"mine.*claimed", reported("report"))


@pytest.mark.skipif(os.name != "posix", reason="its stand-in for dpmm is a shell script")
def test_own_program(follow, monkeypatch):
    stand_in = Path(".venv-dpmm/bin/python")
    stand_in.parent.mkdir(parents=True)
    stand_in.write_text('#!/bin/sh\ncp "$2" "$4"\n')
    stand_in.chmod(0o755)
    monkeypatch.setitem(SMALLER, "audit", "profile=smoke --jobs 1")
    text = (ROOT / "docs/own-program.md").read_text("utf-8")
    assert sum(map(str.count, re.findall(r"```sh\n(.*?)```", text, re.DOTALL), "\n" * 9)) == 4
    for file in ("paper.yaml", "method/dpmm.yaml"):
        assert Path("examples/programs", file).read_text("utf-8") in text
    follow("own-program.md")
    table = Path("paper/tables/programs.md").read_text("utf-8")
    assert "| MST by dpmm (ε claimed) |" in table
    assert "Audit of MST by dpmm: at ε = 1, violated" in table


def test_own_table_method(follow, monkeypatch, ppds):
    monkeypatch.setitem(SMALLER, "audit", "--runs 20 --jobs 1")
    seen = follow("own-table-method.md")
    assert seen["class"] in Path("examples/table_plugin/ppds_table_example.py").read_text("utf-8")
    assert "Guarantee: dp, ε = 1," in seen["run"]
    assert ("failed" in seen["check"], seen["check"].count(" passed")) == (False, 9)
    assert "not refuted" in seen["audit"]
    line = "run dataset=clinic eps=1 classifiers=[linear] metrics=[auroc] --jobs 1 --json"
    assert ppds(line, "method=naive_bayes").record["metrics"]["auroc"] > 0.7


def test_own_method(follow):
    seen = follow("own-method.md")
    assert seen["class"] in Path("examples/plugin/ppds_example.py").read_text("utf-8")
    for line in seen["text"].replace("...", "").splitlines():
        assert line in seen["check"]
    assert seen["toml"] in Path("examples/plugin/pyproject.toml").read_text("utf-8")
    assert Path(sys.modules["ppds_example"].__file__).parent.name == "site"
    assert "method.speckle" in seen["list"]
    assert seen["check"].count(" passed") == 9
    assert "Guarantee: dp, ε = 1," in seen["run"]
    assert "not refuted" in seen["audit"]
    assert "speckle" in seen["sweep"]
    assert {"class_means", "smooth"} <= set(re.findall(r"\w+", reported("trial-report")))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_paper(follow):
    text = (ROOT / "docs" / "paper.md").read_text("utf-8")
    assert sum(map(str.count, re.findall(r"```sh\n(.*?)```", text, re.DOTALL), "\n" * 9)) <= 4
    seen = follow("paper.md")
    assert seen["yaml"] in Path("examples/paper.yaml").read_text("utf-8")
    assert re.search(r"twocolumn", Path("paper.tex").read_text("utf-8"))
    for words in ("DP-GMM", "Class means (ours)", "±", "MLP accuracy (%)", "speckle"):
        assert words in seen["pdflatex"]


def test_python(follow):
    seen = follow("python.md")
    assert seen["record"]["accuracy"]["lda"] > 0.5
    assert seen["sharper"]["privacy"]["guarantee"] == "claimed"
    assert seen["sharper"]["samples"] == len(seen["labels"])
    assert seen["half"].x.shape == (718, 1, 8, 8)


def test_own_simulator(follow):
    seen = follow("methods/sim_pe.md")
    assert "simulated spots" in seen["run"]


def test_tables_and_recipient(follow, monkeypatch):
    monkeypatch.setitem(SMALLER, "run", "profile=smoke classifiers=[] metrics=[] --jobs 1")
    held = follow("tables.md")
    assert "times as wide" in held["budget"]
    assert "Stays, 2024" in Path("release/privacy.html").read_text("utf-8")

    seen = follow("recipient.md")
    page = (ROOT / "docs/recipient.md").read_text("utf-8")
    listed = re.findall(r"`([\w.]+)/?`", " ".join(re.findall(r"^\|(.*?)\|", page, re.MULTILINE)))
    assert sorted(listed) == sorted(path.name for path in Path("received").iterdir())
    promise = " ".join(re.search(r"```text\n(.*?)```", page, re.DOTALL)[1].split())
    assert promise in Path("received/privacy.md").read_text("utf-8")
    ratio = re.search(r"(1\.\d+) \([^(]*odds ratio", seen["analyse"])
    assert float(ratio[1]) == pytest.approx(1.037, abs=0.01)
    assert len(pd.read_csv("more.csv")) == 10_000
    assert pd.read_csv("older.csv")["age"].min() >= 65
    if shutil.which("sha256sum"):
        found = subprocess.check_output(seen["bash"], shell=True, text=True)
        assert f"Checksum: {found.split()[0]}" in seen["export"]


def test_trial(follow, monkeypatch):
    monkeypatch.setitem(SMALLER, "run", "profile=smoke metrics=[] --jobs 1")
    rows = pd.DataFrame(own_trials.values(2139)[:, [0, 2, 3]], columns=["treat", "days", "cens"])
    rows.astype(int).assign(pidnum=range(2139)).to_csv("trial.csv", index=False)
    schema = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/trial.md").read_text("utf-8"), re.DOTALL)
    Path("schema.yaml").write_text(schema[1], "utf-8")
    seen = follow("trial.md")
    assert "times as wide" in seen["budget"]
    ratio = re.search(
        r"(0\.\d+) \(.*hazard ratio", seen["analyse"].rpartition("survival")[2].replace("-0.", "-")
    )
    assert float(ratio[1]) == pytest.approx(np.exp(-0.7), abs=0.15)


def test_linked(follow, monkeypatch):
    monkeypatch.setitem(SMALLER, "run", "profile=smoke metrics=[] --jobs 1")
    tables = own_people.study(3000)
    tables["events"] = tables["events"].rename(columns={"person": "id"})
    own_people.saved(Path("study"), tables)
    stays = tables["labs"].rename(columns={"id": "patient", "day": "admitted"})
    stays.to_csv("stays.csv", index=False)
    follow("linked.md")
    assert own_people.loaded(Path("release/samples")).keys() == tables.keys()
    assert len(own_people.loaded(Path("more"))["people"]) == 50_000
    assert Path("more.sqlite").is_file()


def test_speech(follow, monkeypatch):
    monkeypatch.setitem(SMALLER, "run", f"{SCORING} samples=30")
    own_clips.spoken(Path("clips"), range(120))
    own_clips.spoken(Path("held_out"), range(500, 505))
    seen = follow("speech.md")
    assert "360 clips of 120 speakers" in seen["budget"]
    assert len(list(Path("release/samples").glob("*/*.wav"))) == 30
    assert len(list(Path("more").glob("*/*.wav"))) == 200


def test_genomes(follow, monkeypatch):
    monkeypatch.setitem(SMALLER, "run", "classifiers=[] metrics=[allele_frequencies]")
    monkeypatch.setitem(SMALLER, "evaluate", "")
    x = own_genomes.two_populations(500, 20)
    own_genomes.saved(Path("cohort.vcf.gz"), own_genomes.lines_of(x[:400]))
    own_genomes.saved(Path("others.vcf"), own_genomes.lines_of(x[400:]))
    own_genomes.saved_sites(Path("panel.txt"), 20)
    own_genomes.saved_sheet(Path("people.tsv"), 400)
    seen = follow("genomes.md")
    assert "Read 400 people at 20 sites" in seen["budget"]
    assert "Nearest haplotype" in seen["evaluate"]
    assert Path("more.vcf").read_text("utf-8").count("synthetic_") == 2000


def test_text(follow, monkeypatch):
    models = own_texts.dp_text().removeprefix("method=dp_text ")
    monkeypatch.setitem(SMALLER, "run", f"{models} classifiers=[] metrics=[]")
    monkeypatch.setitem(SMALLER, "sample", f"--model {own_texts.models()[0]}")
    monkeypatch.setitem(SMALLER, "evaluate", "classifiers=[tfidf_svm] metrics=[accuracy]")
    for seed, name in enumerate(("tickets.csv", "later.csv", "theirs.csv")):
        own_texts.saved(Path(name), own_texts.rows(300, seed))
    assert "100.0" in follow("text.md")["evaluate"]
    assert list(own_texts.loaded(Path("release/samples.csv"))[0]) == ["message", "topic"]
    assert len(own_texts.loaded(Path("more.csv"))) == 200
