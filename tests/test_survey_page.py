"""docs/survey.md names only what the registry has, for the kinds of data that it lists."""

import re
from pathlib import Path

import pytest

from ppds_bench.config import compose_run, plugins
from ppds_bench.core import registry

PAGE = (Path(__file__).parents[1] / "docs/survey.md").read_text("utf-8")


def listed(key):
    """Each name in the tables whose second column is `key`, with each kind of data beside it."""
    tables = re.findall(rf"\| `{key}=` \| Data \|\n.*\n((?:\|.*\n)+)", PAGE)
    rows = [line.split("|")[2:4] for table in tables for line in table.splitlines()]
    return [
        (name, kind.strip())
        for names, kinds in rows
        for name in re.findall(r"`(.+?)`", names)
        for kind in kinds.split(",")
    ]


def test_every_name_on_the_page_is_in_one_of_its_tables():
    names = {name for key in ("metrics", "method") for name, _ in listed(key)}
    assert set(re.findall(r"`(.+?)`", PAGE)) == names | {"metrics=", "method="}
    assert len(names) > 80


def test_each_metric_exists_for_its_kinds_of_data():
    for name, kind in listed("metrics"):
        assert kind in registry.built_in("kind")
        assert registry.built_in("metric")[name].takes(kind), (name, kind)
        assert plugins.metric(name, None, kind).name == name


@pytest.mark.parametrize(("line", "kind"), listed("method"))
def test_each_method_exists_with_its_settings(line, kind):
    name, *settings = line.split()
    assert registry.built_in("method")[name].takes(kind)
    built = compose_run([f"method={name}", *settings]).method.build()
    for setting in settings:
        key, value = setting.removeprefix("method.").split("=")
        assert getattr(built, key) == float(value)
