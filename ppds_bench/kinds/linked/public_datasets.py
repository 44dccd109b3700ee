"""The built-in linked datasets. Their configs credit them, and configs/schema has their schemas."""

import functools
import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.names import match
from ppds_bench.core.registry import CONFIGS
from ppds_bench.data import downloads, schema_file
from ppds_bench.data.datasets import Part
from ppds_bench.kinds.linked import sources
from ppds_bench.kinds.linked.declaring import LinkedFields, LinkedOptions
from ppds_bench.kinds.linked.people import People
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.linked.units import LinkedUnits
from ppds_bench.kinds.tables.column_types import column_of
from ppds_bench.kinds.tables.facts import TableFields, TableOptions
from ppds_bench.kinds.tables.text import Cells, RawTable

_SURVIVAL = "https://vincentarelbundock.github.io/Rdatasets/csv/survival"
_TRAJGAN = (
    "https://raw.githubusercontent.com/GeoDS/LSTM-TrajGAN/"
    "c66e1fef1a169b2c21ab22287bae3d3f06932990/data"
)
_NAFLD_FILES = {"people": "nafld1", "labs": "nafld2", "events": "nafld3"}
_NAFLD_VALUES = "70ee3927d3915c86ebe4909c1880695a47ead4c592bfd35fa43f200c237fd7e1"
"""Of the values under its schema, since copies of these files spell their cells differently."""
_FOURSQUARE = {
    "train": "c7af0ec076f269da7ed0bc912585b5803b3966fa1288eb2d9b0c839b001a2e7b",
    "test": "22f9dff359f90f6d4aa98cfebe3212681aaa18b3954551dad19e2996c7ce720e",
}
_INSTEAD = " dataset=visits needs no download."


@functools.cache
def _declared(name: str) -> LinkedOptions:
    path = CONFIGS / "schema" / f"{name}.yaml"
    return LinkedOptions.parsed(schema_file.read(path, [TableFields, LinkedFields]))


def tree_of(name: str) -> Tree:
    specs, tables = _declared(name).tables or (), []
    for spec in specs:
        columns = tuple(column_of(column) for column in spec.columns if column.kind != "id")
        parent = [each.name for each in specs].index(spec.parent) if spec.parent else -1
        fields = spec.key, spec.link, spec.order, spec.series, spec.trace, spec.rules
        tables.append(LinkedTable(spec.name, columns, parent, *fields))
    target = _declared(name).target
    return Tree(tuple(tables), (0, target) if target else None, _declared(name).analyses or ())


def with_options(name: str, typed: LinkedOptions) -> tuple[Tree, LinkedOptions]:
    """The tree and its `data.*` settings, with any target that was typed."""
    tree = tree_of(name)
    if replace(typed, target=None) != LinkedOptions():
        raise UsageError(
            f"dataset={name} has its own schema, and takes only data.target. "
            "Name your own tables with --train."
        )
    if typed.target:
        columns = {f"{t.name}.{n}": (k, n) for k, t in enumerate(tree.tables) for n in t.names}
        columns |= {name: (0, name) for name in tree.tables[0].names}
        tree = replace(tree, target=columns[match(typed.target, list(columns), "target")])
    return tree, LinkedOptions(unit=tree.tables[0].key, target=tree.target and tree.target[1])


def _people(name: str, texts: list[RawTable]) -> People:
    units = LinkedUnits(_declared(name).tables or (), texts, is_long=False)
    return units.tables(np.arange(len(texts[0])), tree_of(name)).packed()


def nafld(data_dir: Path | None, part: Part) -> People:
    """Every fifth person is for testing."""
    people = _nafld(data_dir)
    return people[(np.arange(len(people)) % 5 == 4) == (part == "test")]


@functools.lru_cache(maxsize=1)
def _nafld(data_dir: Path | None) -> People:
    paths = [_nafld_file(data_dir, *pair) for pair in _NAFLD_FILES.items()]
    people = _people("nafld", [sources.whole(path, TableOptions()) for path in paths])
    if values_digest(people) != _NAFLD_VALUES:
        raise UsageError(
            f"The files in {paths[0].parent} fail their checksum: they are truncated, changed or "
            "not NAFLD's. Replace them with fresh copies."
        )
    return people


def values_digest(people: People) -> str:
    return hashlib.sha256(np.nan_to_num(people.x, nan=-1e9).round(4).tobytes()).hexdigest()


def _nafld_file(data_dir: Path | None, table: str, original: str) -> Path:
    url = f"{_SURVIVAL}/{original}.csv"
    if data_dir:
        return downloads.found("nafld", (f"{table}.csv", f"{original}.csv"), data_dir)
    remedy = f"Check the network, or point --data-dir at a folder that has it.{_INSTEAD}"
    remote = downloads.Remote(url, f"nafld/{original}.csv", is_right=_has_ids)
    return downloads.fetch(f"{original}.csv", [remote], remedy)


def _has_ids(path: Path) -> bool:
    """That it is no error page. The values are checked once all three files are read."""
    return b"id" in path.read_bytes().partition(b"\n")[0].replace(b'"', b"").split(b",")


def foursquare(data_dir: Path | None, part: Part) -> People:
    """The unit is a trip, which is one person's week. A point's time is its hour of that week."""
    name = f"{part}_latlon.csv"
    file = downloads.DatasetFile(
        "foursquare_nyc", name, f"{_TRAJGAN}/{name}", _FOURSQUARE[part], _INSTEAD
    )
    points = sources.whole(downloads.path_of(file, data_dir), TableOptions())
    day, hour = (
        cells.numbers.values[cells.index]
        for cells in map(points.columns.get, ("day", "hour"))
        if cells
    )
    times = Cells.of((24 * day + hour).astype(int).astype(str).tolist())
    trips = RawTable(points.source, {"tid": Cells.of(points.columns["tid"].texts)})
    return _people("foursquare", [trips, replace(points, columns=points.columns | {"time": times})])
