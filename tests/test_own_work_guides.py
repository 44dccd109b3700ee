"""Follows the guides block by block, in a folder of its own. Only the sizes are made smaller."""

import importlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCORING = "profile=smoke classifiers=[lda] metrics=[] --jobs 1"
SMALLER = {
    "run": SCORING,
    "evaluate": SCORING,
    "sweep": f"{SCORING} repeats=1",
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
            if language == "python":
                exec(block, seen)
            elif language == "yaml":
                path = Path(block.splitlines()[0].removeprefix("# "))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(block, "utf-8")
            elif language == "sh":
                seen.update(command(*shlex.split(line)) for line in block.splitlines())
            else:
                seen[language] = block
        return seen

    def command(program, name, *words):
        if program == "pip":
            subprocess.run(
                [sys.executable, "-m", "pip", name, *words, *OFFLINE.split()], check=True
            )
            importlib.invalidate_caches()
            return name, ""
        result = ppds(name, *words, *SMALLER.get(name, "").split())
        assert result.exit_code == 0, result.output
        return name, result.output

    yield blocks
    sys.modules.pop("ppds_example", None)


def reported(folder):
    return "".join(path.read_text("utf-8") for path in Path(folder).rglob("*.csv"))


def test_own_samples(follow):
    seen = follow("own-samples.md")
    assert seen["text"] in seen["evaluate"]
    assert "Guarantee: claimed, ε = 1" in seen["evaluate"]
    assert re.search(r"mine.*claimed", reported("report"))


def test_own_method(follow):
    seen = follow("own-method.md")
    assert seen["toml"] in Path("examples/plugin/pyproject.toml").read_text("utf-8")
    assert Path(sys.modules["ppds_example"].__file__).parent.name == "site"
    assert "method.speckle" in seen["list"]
    assert seen["check"].count(" passed") == 9
    assert "Guarantee: dp, ε = 1," in seen["run"]
    assert "not refuted" in seen["audit"]
    assert "speckle" in seen["sweep"]
    assert {"class_means", "smooth"} <= set(re.findall(r"\w+", reported("trial-report")))


def test_python(follow):
    seen = follow("python.md")
    assert seen["record"]["accuracy"]["lda"] > 0.5
    assert seen["sharper"]["privacy"]["guarantee"] == "claimed"
    assert seen["sharper"]["samples"] == len(seen["labels"])
