import re

import pytest

from ppds_bench.config import compose_run
from ppds_bench.runner.store import jsonable
from scripts import common, docs, measure

PAGES = pytest.mark.parametrize("page", docs.pages(), ids=lambda page: page.name)


@PAGES
def test_the_tables_match_the_records(page):
    text = page.read_text(encoding="utf-8")
    assert docs.filled(text) == text, "run `make docs`"


@PAGES
def test_links_lead_somewhere_and_example_settings_are_valid(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists(), target
    for settings in re.findall(r"ppds (?:run|budget)((?: [\w.]+=[^\s`]+)+)", text):
        assert compose_run(settings.split()).method.build()


@pytest.mark.parametrize("name", measure.CELLS)
def test_a_record_was_made_with_todays_defaults(name):
    method = compose_run([word for word in measure.CELLS[name].split() if "=" in word]).method
    assert common.load(f"runs/{name}")["run"]["settings"]["method"] == jsonable(vars(method))
