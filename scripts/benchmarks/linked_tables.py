"""`make bench-linked`: what releases of linked tables keep, and what they cost.

Usage: python -m scripts.benchmarks.linked_tables [CASE ...]
It writes results/linked_tables.json. It needs NAFLD, Foursquare and diabetes under PPDS_DATA_DIR.

Each release is made by the command line from the files, as private data with secret noise. Its
figures are then worked out from the exported CSV files, without ppds's own metrics.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import yaml

from ppds_bench.core import Json
from ppds_bench.core.registry import CONFIGS
from scripts import common

FITS = 3
_DEATH = {"model": "logistic", "outcome": "status", "terms": ['events.has(event="nafld")', "age"]}
_UNSCORED = "classifiers=[] metrics=[] data.test_share=0"


def _data(path: str) -> Path:
    assert common.DATA_DIR, "Set PPDS_DATA_DIR."
    return common.DATA_DIR / path


def _ppds(home: Path, words: str, *more: object) -> Json:
    """Run a command, and add the processor time that it took and the most memory so far."""
    command = [sys.executable, "-m", "ppds_bench", *words.split(), *map(str, more), "--json"]
    places = {"PPDS_STORE": str(home / "store"), "PPDS_HISTORY_DIR": str(home / "history")}
    with tempfile.TemporaryFile() as out:
        process = subprocess.Popen(command, stdout=out, env=os.environ | places)
        _, status, usage = os.wait4(process.pid, 0)
        assert not status, command
        out.seek(0)
        cost = {"seconds": usage.ru_utime + usage.ru_stime, "gigabytes": usage.ru_maxrss / 2**20}
        return json.load(out) | {"cost": cost}


def _release(home: Path, train: Path, schema: Json, words: str = "") -> Json:
    """Fit and export into `home`, and return the run's cost."""
    (home / "schema.yaml").write_text(yaml.safe_dump(schema, sort_keys=False), encoding="utf-8")
    paths = "--train", train, "--schema", home / "schema.yaml"
    run = _ppds(home, f"run method=linked_aim eps=1 {_UNSCORED} {words}", *paths)
    _ppds(home, "export", run["id"], "--out", home / "out")
    return dict(run["cost"])


def _nafld_schema(*, declared: bool, analysed: bool) -> Json:
    schema = yaml.safe_load((CONFIGS / "schema" / "nafld.yaml").read_bytes())
    for table in () if declared else schema["tables"].values():
        table.pop("series", None)
        del table["columns"]
    return {"tables": schema["tables"]} | ({"analyses": {"death": _DEATH}} if analysed else {})


def _nafld_tables(folder: Path) -> list[pd.DataFrame]:
    return [pd.read_csv(next(folder.glob(f"{name}.csv*"))) for name in ("people", "labs", "events")]


def _nafld_figures(folder: Path) -> Json:
    people, labs, events = _nafld_tables(folder)
    people, hdl = people.set_index("id"), labs[labs.test == "hdl"].sort_values(["id", "days"])
    for name in ("diabetes", "nafld"):
        people[name] = people.index.isin(events.id[events.event == name]) * 1.0
    cells = pd.crosstab(people.nafld, people.diabetes).to_numpy()
    death = sm.Logit(people.status, sm.add_constant(people[["nafld", "age"]])).fit(disp=False)
    found = {
        "successive_hdl": hdl.value.corr(hdl.groupby("id").value.shift()),
        "hdl_male": hdl.value.corr(hdl.id.map(people.male)),
        "hdl_diabetes": hdl.value.corr(hdl.id.map(people.diabetes)),
        "diabetes_odds": cells[0, 0] * cells[1, 1] / (cells[0, 1] * cells[1, 0]),
        "death_odds": np.exp(death.params["nafld"]),
    }
    real_people, *real = _nafld_tables(_data("linked/nafld"))
    for name, own, wanted in zip(("labs_tvd", "events_tvd"), (labs, events), real, strict=True):
        shares = _count_shares(own, people.index), _count_shares(wanted, real_people.id)
        found[name] = shares[0].sub(shares[1], fill_value=0).abs().sum() / 2
    return found


def _count_shares(rows: pd.DataFrame, ids: pd.Index) -> pd.Series:
    return rows.id.value_counts().reindex(ids, fill_value=0).value_counts(normalize=True)


def nafld(home: Path, *, declared: bool, analysed: bool) -> Json:
    cost = _release(
        home, _data("linked/nafld"), _nafld_schema(declared=declared, analysed=analysed)
    )
    return cost | _nafld_figures(home / "out" / "samples")


def ten_times(home: Path) -> Json:
    """Ten copies of each of NAFLD's people."""
    (home / "copies").mkdir()
    tables = _nafld_tables(_data("linked/nafld"))
    for name, rows in zip(("people", "labs", "events"), tables, strict=True):
        copies = pd.concat(rows.assign(id=rows.id + 100_000 * copy) for copy in range(10))
        copies.to_csv(home / "copies" / f"{name}.csv", index=False)
    return _release(home, home / "copies", _nafld_schema(declared=True, analysed=False))


def _stays_figures(path: Path) -> Json:
    stays = pd.read_csv(path, usecols=["patient_nbr", "readmitted"], keep_default_na=False)
    count = stays.groupby("patient_nbr").readmitted.transform("size")
    soon, groups = stays.readmitted == "<30", np.searchsorted([1, 2, 4], count)
    return {"rate": soon.mean()} | {f"rate_{k}": soon[groups == k].mean() for k in range(4)}


def diabetes(home: Path) -> Json:
    """One long file, with nothing declared but its unit, order and target."""
    schema = {"unit": "patient_nbr", "order": "encounter_id", "target": "readmitted"}
    return _release(home, _stays(), schema) | _stays_figures(home / "out" / "samples.csv")


def _stays() -> Path:
    return next(_data("tables/diabetes").glob("diabetic_data.csv*"))


def foursquare(home: Path, method: str) -> Json:
    seed = np.random.default_rng().integers(10**6)
    words = f"run method={method} dataset=foursquare eps=10 seed={seed}"
    run = _ppds(home, f"{words} metrics=[trips,range_queries,trip_lengths,popularity]")
    return dict(run["cost"] | run["metrics"])


CASES: dict[str, Callable[[Path], Json]] = {
    "nafld": partial(nafld, declared=True, analysed=False),
    "nafld with analysis": partial(nafld, declared=True, analysed=True),
    "nafld undeclared": partial(nafld, declared=False, analysed=False),
    "nafld undeclared with analysis": partial(nafld, declared=False, analysed=True),
    "diabetes": diabetes,
    "foursquare": partial(foursquare, method="linked_aim"),
    "foursquare independent": partial(foursquare, method="independent"),
    "ten times": ten_times,
}


def main(chosen: list[str]) -> None:
    path = common.RESULTS / "linked_tables.json"
    real = {"nafld": _nafld_figures(_data("linked/nafld")), "diabetes": _stays_figures(_stays())}
    for name in chosen or CASES:
        fits = []
        for _ in range(1 if name == "ten times" else FITS):
            with tempfile.TemporaryDirectory() as home:
                fits.append(CASES[name](Path(home)))
            print(
                name, {key: round(float(value), 3) for key, value in fits[-1].items()}, flush=True
            )
        cases = common.load(path.stem)["cases"] if path.exists() else {}
        common.save(
            path.stem, {"cases": cases | {name: fits}, "real": real, "hardware": common.hardware()}
        )


if __name__ == "__main__":
    main(sys.argv[1:])
