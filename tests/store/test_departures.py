"""The marks for what a method does otherwise than its authors."""

import pytest
import report_records as records

from ppds_bench.config import compose_run
from ppds_bench.core import published, registry
from ppds_bench.report.runs import run_of, spelled
from ppds_bench.store import run_table

DECLARED = [
    (name, kind)
    for name, entry in registry.built_in("method").items()
    for kind in filter(entry.takes, ("images", "tables"))
    if "departures" in entry.for_kind(kind)
]


def marks(method, *words, table=False):
    dataset = "dataset=adult" if table else "dataset=mnist"
    settings = compose_run([f"method={method}", dataset, "tuned=false", *words]).method.settings
    found = run_table.departures(method, settings, "tables" if table else "images")
    as_text = {key: spelled(value) for key, value in settings.items()}
    assert run_table.departures(method, as_text, "tables" if table else "images") == found
    return found


@pytest.mark.parametrize(("name", "kind"), DECLARED)
def test_paper_has_only_the_departures_that_no_setting_removes(name, kind):
    fields = registry.built_in("method")[name].for_kind(kind)
    lasting = [each["mark"] for each in fields["departures"] if each.keys() == {"mark"}]
    assert marks(name, "profile=paper", table=kind == "tables") == lasting
    for departure in fields["departures"]:
        assert departure.keys() <= {"mark", "when", "unless", "separate"}
        named = departure.get("when", {}) | departure.get("unless", {})
        assert named.keys() <= fields["settings"].keys()


@pytest.mark.parametrize("name", published.methods())
def test_paper_is_the_authors_algorithm_for_the_soks_methods(name):
    assert (marks(name, "profile=paper"), bool(marks(name))) == ([], True)


def test_a_mark_follows_its_settings():
    assert marks("dp_sinkhorn") == ["conv generator", "other loss", "pooled batches"]
    assert marks("dp_sinkhorn", "profile=paper", "method.coarse=true") == ["other loss"]
    assert marks("dpgan", "method.generator=linear") == ["linear generator"]
    assert marks("gs_wgan", "profile=paper", "method.critic=nearest") == ["closed-form critic"]
    assert marks("dp_merf", table=True) == ["learnt bins"]
    assert run_table.departures("dp_sinkhorn", {"steps": 9}, "images") == []


@pytest.mark.parametrize(("outside", "wanted"), [(False, ["bounded critic"]), (True, [])])
def test_runs_and_reports_mark_no_outside_samples(outside, wanted):
    record = records.run("pearl")
    record["settings"]["method"] |= {"outside": outside, "settings": {"generator": "authors"}}
    assert run_table.departures_of(record) == wanted
    assert run_of(record, committed=False).variant.departures == wanted
