"""`make bench-rules`: count the broken rules in a million rows, with and without `rules:`.

Usage: python -m scripts.benchmarks.table_rules [FILE]. A CSV file with the columns of `stays` takes
the place of the made-up table, and its figures are only printed. The checks here use pandas alone.
"""

import contextlib
import io
import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import ppds_bench
from ppds_bench.core import Json
from scripts import common

ROWS, DRAWN, BINS, EPS = 8000, 1_000_000, 20, 1
FITS = {"aim": 8, "mst": 8, "privbayes": 8, "independent": 8, "dp_merf": 2, "pate_gan": 2}
"""Each fit has fresh noise, so each figure is a mean over so many."""
RULES = """\
rules:
  - discharged >= admitted
  - total == drugs + theatre
  - {if: sex == "male", then: pregnant == "no"}
  - {if: smoker == "no", then: missing(packs)}
"""
_DATES = 'kind: date, bounds: [2022-01-01, 2025-12-31], format: "%Y-%m-%d"'
_PLAIN = "special: [], missing: []"
COLUMNS = f"""\
columns:
  sex: {{categories: [female, male]}}
  pregnant: {{categories: [no, yes]}}
  admitted: {{{_DATES}, weekdays: [1, 1, 1, 1, 1, 0, 0], {_PLAIN}}}
  discharged: {{{_DATES}, weekdays: [], {_PLAIN}}}
  drugs: {{kind: integer, bounds: [0, 1100], {_PLAIN}}}
  theatre: {{kind: integer, bounds: [0, 1100], {_PLAIN}}}
  total: {{kind: integer, bounds: [0, 2200], {_PLAIN}}}
  smoker: {{categories: [no, yes]}}
  packs: {{kind: integer, bounds: [1, 60], special: [], missing: [""]}}
"""


def stays() -> pd.DataFrame:
    """Made-up hospital stays that obey the four rules."""
    random = np.random.default_rng(0)
    is_male, smokes = random.random(ROWS) < 0.5, random.random(ROWS) < 0.25
    admitted = np.busday_offset(np.datetime64("2022-01-03"), random.integers(780, size=ROWS))
    drugs, theatre = (random.beta(2, b, ROWS) * 1000 for b in (5, 2))
    columns = {
        "sex": np.where(is_male, "male", "female"),
        "pregnant": np.where(~is_male & (random.random(ROWS) < 0.1), "yes", "no"),
        "admitted": admitted,
        "discharged": admitted + random.geometric(0.25, ROWS) - 1,
        "drugs": drugs.astype(int),
        "theatre": theatre.astype(int),
        "total": drugs.astype(int) + theatre.astype(int),
        "smoker": np.where(smokes, "yes", "no"),
        "packs": pd.Series(random.integers(1, 60, ROWS), dtype="Int64").where(smokes),
    }
    return pd.DataFrame(columns)


def broken(rows: pd.DataFrame) -> int:
    """The rows that break any of the four rules."""
    wrong = (rows.discharged < rows.admitted) | ((rows.total - rows.drugs - rows.theatre).abs() > 0)
    wrong |= (rows.sex == "male") & (rows.pregnant != "no")
    return int((wrong | (rows.smoker == "no") & rows.packs.notna()).sum())


def tvd(real: pd.Series, drawn: pd.Series) -> float:
    """Numbers fall into equal bins of the real range. Missing, below and above are bins too."""
    if pd.api.types.is_numeric_dtype(real):
        edges = np.linspace(real.min() - 0.5, real.max() + 0.5, BINS + 1)
        real, drawn = (
            pd.Series(np.where(each.isna(), -1, np.digitize(each, edges))) for each in (real, drawn)
        )
    shares = [each.value_counts(normalize=True) for each in (real, drawn)]
    return float(shares[0].sub(shares[1], fill_value=0).abs().sum() / 2)


def _with_days(rows: pd.DataFrame) -> pd.DataFrame:
    dates = {name: pd.to_datetime(rows[name]) for name in ("admitted", "discharged")}
    return rows.assign(**{n: (d - pd.Timestamp(0)).dt.days for n, d in dates.items()})


def _release(train: Path, real: pd.DataFrame, method: str, schema: str, seed: int) -> Json:
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stderr(io.StringIO()):
        folder = Path(name)
        (folder / "schema.yaml").write_text(f"unit: record\n{schema}", encoding="utf-8")
        settings = {"method": method, "eps": EPS, "seed": seed, "data.test_share": 0, "metrics": []}
        store, declared = folder / "store", folder / "schema.yaml"
        run = ppds_bench.run(settings, train=train, schema=declared, store=store, refit=True)
        ppds_bench.export(run["id"], folder / "release", store=store)
        started = time.monotonic()
        table = ppds_bench.sample(folder / "release", DRAWN, seed=seed)
        seconds = time.monotonic() - started
    rows = _with_days(table.to_pandas(date_as_object=False))
    return {
        "broken": broken(rows),
        "tvd_1": np.mean([tvd(real[name], rows[name]) for name in real]),
        "tvd_stay": tvd(real.discharged - real.admitted, rows.discharged - rows.admitted),
        "seconds": seconds,
    }


def measure(train: Path) -> list[Json]:
    real, found = _with_days(pd.read_csv(train)), []
    for method, columns in itertools.product(FITS, ("declared", "learnt")):
        line: Json = {"method": method, "columns": columns, "fits": FITS[method]}
        for name, rules in (("without", ""), ("with", RULES)):
            schema = COLUMNS * (columns == "declared") + rules
            fits = pd.DataFrame(
                _release(train, real, method, schema, k) for k in range(FITS[method])
            )
            line[name] = fits.mean().to_dict() | {"tvd_1_error": fits.tvd_1.sem()}
        print(line, flush=True)
        found.append(line)
    return found


def main(files: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PPDS_HISTORY_DIR"] = folder
        stays().to_csv(made_up := Path(folder) / "stays.csv", index=False)
        found = measure(Path(files[0]) if files else made_up)
    if not files:
        sizes = {"rows": ROWS, "drawn": DRAWN, "eps": EPS}
        common.save("table_rules", sizes | {"releases": found, "hardware": common.hardware()})
    if any(line["with"]["broken"] for line in found):
        raise SystemExit("Some rows break a declared rule.")


if __name__ == "__main__":
    main(sys.argv[1:])
