"""The example's kind of data passes every command, with no line of ppds changed for it."""

import json
import os
import re
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from support import job

from ppds_bench import Evaluator, Records, Schema

EXAMPLE = Path(__file__).parents[1] / "examples/kind"
CHANCES = np.array([0.9, 0.7, 0.5, 0.3, 0.1, 0.0, 0.2, 0.4, 0.6, 0.8, 0.05, 0.95])
OWN = "data.largest=11 data.unit=record"


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """What `pip install` would leave of the example: its entry points, and its module."""
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    package = tmp_path / "site/ppds_sets-0.1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: ppds-sets\nVersion: 0.1.0\n")
    with (package / "entry_points.txt").open("w") as file:
        for group, targets in points.items():
            print(f"[{group}]", *(f"{k} = {v}" for k, v in targets.items()), sep="\n", file=file)
    for folder in (EXAMPLE, package.parent):
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    write("baskets.sets", 0, 4000)
    write("mine.sets", 1, 1000)
    yield
    for module in ("ppds_sets", "variant"):
        sys.modules.pop(module, None)


def write(name, seed, count):
    held = np.random.default_rng(seed).random((count, len(CHANCES))) < CHANCES
    Path(name).write_text(
        "\n".join(f"{{{str(np.flatnonzero(row).tolist())[1:-1]}}}" for row in held)
    )


def frequencies(path):
    lines = Path(path).read_text().splitlines()
    members = [int(member) for line in lines for member in re.findall(r"\d+", line)]
    return np.bincount(members, minlength=len(CHANCES)) / len(lines)


def test_it_goes_from_a_file_to_an_export_and_a_report(ppds):
    fit = f"method=frequencies eps=2 {OWN} --train baskets.sets --json"
    priced = ppds(f"budget {fit}").record
    assert [release["name"] for release in priced["privacy"]["releases"]] == ["facts", "counts"]

    run = ppds(f"run {fit}").record
    assert (run["privacy"]["guarantee"], run["privacy"]["epsilon"]) == ("dp", 2)
    assert 0 < run["metrics"]["frequency_gap"] < 0.06
    assert ppds(f"run {fit}").record["spent"] == run["spent"] == pytest.approx(2)

    assert ppds("export", run["id"], "--out", "out").exit_code == 0
    manifest = json.loads(Path("out/export.json").read_text())
    assert (manifest["kind"], manifest["origins"]["size"]) == ("sets", "learnt")
    assert manifest["size"] == pytest.approx(3200, abs=150)
    assert "sets were trained on: learnt with noise" in Path("out/privacy.md").read_text()
    np.testing.assert_allclose(frequencies("out/samples.sets"), CHANCES, atol=0.07)

    assert ppds("sample out --n 5000 --out more.sets --json").record["samples"] == 5000
    np.testing.assert_allclose(frequencies("more.sets"), CHANCES, atol=0.07)

    theirs = ppds("evaluate out --test mine.sets --json").record
    gap = np.abs(frequencies("out/samples.sets") - frequencies("mine.sets")).max()
    assert theirs["metrics"]["frequency_gap"] == pytest.approx(gap, abs=1e-5)
    other = ppds(f"evaluate more.sets eps=2 {OWN} --train baskets.sets --test mine.sets --json")
    assert other.record["privacy"]["guarantee"] == "claimed"

    assert ppds("report --out report").exit_code == 0
    text = Path("report/report.md").read_text()
    assert "Frequency gap" in text
    assert f"{run['metrics']['frequency_gap']:.3f}" in text


def test_it_is_swept_on_its_made_up_records(ppds):
    assert ppds("sweep method=frequencies eps=0.05,10 repeats=2 --jobs 1").exit_code == 0
    gaps = {0.05: [], 10: []}
    for run in ppds("status --json").record["runs"]:
        gaps[run["settings"]["eps"]].append(run["metrics"]["frequency_gap"])
    assert [len(found) for found in gaps.values()] == [2, 2]
    assert max(gaps[10]) < min(gaps[0.05])


def test_it_is_described_and_has_the_real_baseline(ppds):
    drafted = ppds("describe --train baskets.sets --json").record
    assert drafted["schema"] == {"unit": None, "size": 4000}
    real = ppds(f"run method=real {OWN} --train baskets.sets --json").record
    assert real["metrics"]["frequency_gap"] < 0.01


def test_it_keeps_the_contract(ppds):
    checks = ppds("check frequencies --json").record["checks"]
    results = {name: found["result"] for name, found in checks.items()}
    passed = dict.fromkeys(("samples", "plan", "determinism", "replay", "few_records"), "passed")
    assert results == passed | {"resume": "skipped"}


@pytest.mark.parametrize("how", ["", "--black-box", "--files"])
def test_its_audit_refutes_only_a_leak(how, ppds, monkeypatch, tmp_path):
    audit = f"audit method=frequencies eps=0.5 --runs 30 --jobs 1 --json {how}"
    assert ppds(audit).record["verdict"] == "not refuted"
    monkeypatch.setattr("ppds_bench.privacy.stream.SecretStream.noised", lambda _, exact, __: exact)
    if how != "--black-box":  # One set among 500 hardly shows in the samples.
        assert ppds(audit, "--store", tmp_path / "leaky").record["verdict"] == "violated"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("method=aim eps=1 --train baskets.sets", "The data holds sets"),
        ("method=frequencies dataset=digits", "The data holds images"),
        ("method=frequencies eps=1 data.target=a --train baskets.sets", "does not apply to sets"),
        ("method=frequencies eps=1 data.unit=id --train baskets.sets", "names no people"),
        ("method=frequencies augment=warp", "is for images, and the data is sets"),
        ("method=frequencies metrics=[frechet]", "which frechet does not take"),
        ("method=frequencies classifiers=[lda]", "need something to predict"),
    ],
)
def test_a_mistake_is_named(line, message, ppds):
    result = ppds(f"run {line}")
    assert (result.exit_code, message in result.stderr) == (2, True)


VARIANT = """
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from ppds_sets import *

Path("imported").touch()


class LabelledReader(SetReader):
    def owns(self, path):
        return path.suffix == ".labelled"

    def declared_schema(self, options):
        return Schema((options.largest,), ("with", "without"))

    def read(self, path, options):
        x = super().read(path, options)._x
        return ArrayUnits(x[:, 1:], np.where(x[:, 0], "with", "without").tolist())

    {more}


class Variant(Sets):
    reader, evaluator = LabelledReader(), Evaluator()


@dataclass(frozen=True)
class ByClass(Frequencies):
    takes = ("variant",)
    swap: bool = False

    def fit(self, data, run):
        sums = data.noised_sum("counts", lambda x, y: (x, y), clip=3.0, groups=2)
        return dict(frequencies=(sums.flip(0) if self.swap else sums) / data.schema.size * 2)

    def sample(self, state, schema, labels):
        chances = state["frequencies"][labels]
        yield (torch.rand_like(chances) < chances).float(), labels
"""
LABELLED = "method=by_class eps=5 data.unit=record --train tied.labelled --jobs 1"


def add_variant(more=""):
    """A labelled kind in the config folder. In its data, 0 comes with 1 and nothing else does."""
    Path("site/variant.py").write_text(VARIANT.format(more=more))
    for name, target in {"kind/variant": "Variant", "method/by_class": "ByClass"}.items():
        Path(f"config/{name}").parent.mkdir(parents=True)
        Path(f"config/{name}.yaml").write_text(f"target: variant:{target}")
    Path("tied.labelled").write_text("{0, 1}\n{2}\n" * 1000)


def test_a_labelled_kind_is_classified_and_a_private_sweep_chooses(ppds):
    add_variant()
    result = ppds(f"sweep {LABELLED} method.swap=true,false total_eps=20 repeats=1 --json")
    assert result.exit_code == 0
    (run,) = ppds("status --json").record["runs"]
    assert run["settings"]["method"]["settings"] == {"swap": False}
    assert run["accuracy"] == {"mlp": 1, "logistic_reg": 1, "lda": 1}


def test_one_odd_record_does_not_fail_a_scorer():
    x, y = np.repeat([[0.0], [1.0]], 20, axis=0), np.repeat([0, 1], 20)
    train = Records(x + np.linspace(0, 0.1, 40)[:, None], y)
    x[:3, 0] = np.nan, np.inf, 1e300
    splits, schema = {"choosing": Records(x, y)}, Schema((1,), ("a", "b"))
    outcome = Evaluator().outcome(job("lda"), train, splits, schema, "cpu")
    assert outcome["accuracy"]["choosing"] >= 37 / 40


def test_a_kind_in_the_config_folder_is_imported_only_if_chosen(ppds):
    add_variant()
    run = ppds("run method=independent dataset=clinic classifiers=[] --json").record
    assert ppds("export", run["id"], "--out", "out").exit_code == 0
    assert ppds("evaluate out --test out/samples.csv classifiers=[]").exit_code == 2  # Copies.
    assert ppds("describe --train baskets.sets").exit_code == 0
    assert not Path("imported").exists()
    assert ppds("describe data.kind=variant --train tied.labelled --out s.yaml").exit_code == 0
    assert Path("imported").exists()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (
            "exact_facts = lambda *given: "
            'replace(SetReader.exact_facts(*given), origins=(("classes", "read"),))',
            "cannot learn it within ε",
        ),
        (
            "learn_facts = lambda _, given, queries: "
            "(given.declared, queries.cells(np.ones(1), 0.3) and None)",
            "only for facts whose origin is `read`",
        ),
    ],
)
def test_a_kind_can_neither_export_an_exact_fact_nor_ask_for_free(more, message, ppds, store):
    add_variant(more)
    assert message in ppds(f"run {LABELLED} data.count=2000").stderr
    assert not list(store.glob("spending/*"))
