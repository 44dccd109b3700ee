import importlib.metadata
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import yaml
from hatchling.builders.wheel import WheelBuilder

from ppds_bench.config import fingerprint
from scripts import wheel_pictures

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_on_its_own_from_any_folder(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}}
    where = "from ppds_bench.core.registry import CONFIGS; print(CONFIGS)"
    found = subprocess.check_output([sys.executable, "-c", where], text=True, **options)
    assert Path(found.strip()) == tmp_path / "site" / "ppds_bench" / "configs"
    line = "-m ppds_bench run method=dp_merf dataset=digits profile=smoke classifiers=[lda] --json"
    record = json.loads(subprocess.check_output([sys.executable, *line.split()], **options))
    assert record["privacy"]["guarantee"] == "dp"
    committed = {path.relative_to(ROOT) for path in ROOT.glob("results/store/*/*/*")}
    left_out = {path for path in committed if not (tmp_path / "site/ppds_bench" / path).is_file()}
    assert {path.name for path in left_out} == {"samples.png"}
    subprocess.run([sys.executable, "-m", "ppds_bench", "report"], check=True, **options)
    assert (tmp_path / "ppds-report" / "index.html").is_file()


def test_the_wheel_has_every_sheet_that_a_report_shows(ppds, tmp_path, monkeypatch):
    shown = set()

    def read(run, name):
        path = ROOT / "results" / "store" / run.files[name]
        if name != "picture" or not path.is_file():
            return None
        shown.add(path)
        return path.read_bytes()

    monkeypatch.setattr("ppds_bench.report.pictures.reader", lambda *stores: read)
    assert ppds("report --out", tmp_path / "report").exit_code == 0
    assert set() < shown <= set(wheel_pictures.first_sheets(ROOT))


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    needed = project["dependencies"] + [
        line for name in extras.keys() - {"dev", "docs"} for line in extras[name]
    ]
    declared = {re.match(r"[\w-]+", line)[0] for line in needed}
    imported = set().union(*map(fingerprint._imports, (ROOT / "ppds_bench").rglob("*.py")))
    providers = importlib.metadata.packages_distributions()
    for name in imported - sys.stdlib_module_names - {"ppds_bench"}:
        assert {p.lower().replace("_", "-") for p in providers[name]} & declared, name


def test_the_citation_and_the_changelog_have_the_version_of_the_package():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    newest = re.search(r"(?m)^## (\S+) \((.*)\)", (ROOT / "CHANGELOG.md").read_text("utf-8"))
    assert (citation["version"], citation["date-released"]) == (version, newest[2])
    assert newest[1] == version
