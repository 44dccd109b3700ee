"""The example's kind of data passes every command, with no line of ppds changed for it."""

import json
import re
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = Path(__file__).parents[1] / "examples/kind"
CHANCES = np.array([0.9, 0.7, 0.5, 0.3, 0.1, 0.0, 0.2, 0.4, 0.6, 0.8, 0.05, 0.95])
OWN = "data.largest=11 data.unit=record"


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """Each of the example's entry points, as a file in the config folder."""
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    for group, targets in points.items():
        folder = tmp_path / "config" / group.removeprefix("ppds.").removesuffix("s")
        folder.mkdir(parents=True)
        for name, target in targets.items():
            (folder / f"{name}.yaml").write_text(f"target: {target}")
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLE), prepend=":")
    monkeypatch.chdir(tmp_path)
    write("baskets.sets", 0, 4000)
    write("mine.sets", 1, 1000)
    yield
    sys.modules.pop("ppds_sets", None)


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
    assert (manifest["kind"], manifest["origins"]) == ("sets", {"size": "learnt"})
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
        ("method=aim eps=1 --train baskets.sets", "is no CSV"),
        ("method=frequencies dataset=digits", "The data holds images"),
        ("method=frequencies eps=1 data.target=a --train baskets.sets", "does not apply to sets"),
        ("method=frequencies augment=warp", "does not apply to sets"),
        ("method=frequencies metrics=[frechet]", "which frechet does not take"),
        ("method=frequencies classifiers=[lda]", "need something to predict"),
    ],
)
def test_a_mistake_is_named(line, message, ppds):
    result = ppds(f"run {line}")
    assert (result.exit_code, message in result.stderr) == (2, True)
