import re

import pytest

from ppds_bench.config import compose_run
from ppds_bench.core.keys import jsonable
from scripts import common
from scripts.benchmarks import whole_runs
from scripts.docs import fill_tables
from scripts.reproduction import reproduce

PAGES = pytest.mark.parametrize("page", fill_tables.pages(), ids=lambda page: page.name)


@PAGES
def test_the_tables_match_the_records(page):
    text = page.read_text(encoding="utf-8")
    assert fill_tables.filled(text) == text, "run `make docs`"


@PAGES
def test_links_lead_somewhere_and_example_settings_are_valid(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists(), target
    for settings in re.findall(r"ppds (?:run|budget)((?: [\w.]+=[^\s`]+)+)", text):
        if "method=frequencies" not in settings:  # An example that test_added_kind installs.
            assert compose_run(settings.split()).method.build()


@pytest.mark.parametrize("name", whole_runs.CELLS)
def test_a_record_was_made_with_todays_defaults(name):
    method = compose_run([word for word in whole_runs.CELLS[name].split() if "=" in word]).method
    stored = common.load(f"runs/{name}")["run"]["settings"]["method"]
    assert stored.items() >= jsonable(method.key_fields()).items()


def test_the_committed_records_were_made_with_todays_settings():
    assert reproduce.stale() == [], "delete these from results/store, and run `make reproduce`"


def test_the_committed_report_matches_the_records(ppds, tmp_path):
    def tables(folder):
        return {path.name: path.read_bytes() for path in (folder / "tables").iterdir()}

    assert ppds("report --store", reproduce.COMMITTED.root, "--out", tmp_path).exit_code == 0
    assert tables(tmp_path) == tables(common.RESULTS / "report"), "run `make report`"
