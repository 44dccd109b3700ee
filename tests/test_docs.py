import re

import pytest
from pymdownx.slugs import slugify

import ppds_bench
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


def test_the_links_of_the_readme_lead_somewhere():
    """`make site` checks those of the manual and the changelog."""
    links = re.findall(r"\]\(([^)#]+)#?([^)]*)\)", (common.ROOT / "README.md").read_text("utf-8"))
    assert links
    for target, anchor in links:
        assert (common.ROOT / target).exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (common.ROOT / target).read_text("utf-8"))
            assert anchor in [slugify(case="lower")(heading, "-") for heading in headings], target


def test_the_api_page_has_every_public_name():
    page = (common.ROOT / "docs" / "api.md").read_text("utf-8")
    assert sorted(re.findall(r"::: ppds_bench\.(\w+)", page)) == sorted(ppds_bench.__all__)


@PAGES
def test_example_settings_are_valid(page):
    text = page.read_text(encoding="utf-8")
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
