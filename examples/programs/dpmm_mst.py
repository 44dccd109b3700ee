"""dpmm's MST as a program for ppds. It runs in dpmm's environment, and imports no ppds."""

import json
import sys
from pathlib import Path

import pandas as pd
from dpmm.pipelines import MSTPipeline

train, schema, out, eps, delta, seed, samples, use_schema = sys.argv[1:]
columns = json.loads(Path(schema).read_text("utf-8"))["columns"]
numbers = [name for name, column in columns.items() if column["kind"] in ("integer", "real")]
dates = {name: column["format"] for name, column in columns.items() if column["kind"] == "date"}

rows = pd.read_csv(train, dtype=str, keep_default_na=False)
rows[numbers] = rows[numbers].apply(pd.to_numeric, errors="coerce")
for name, form in dates.items():
    rows[name] = pd.to_datetime(rows[name], format=form, errors="coerce")

domain: dict[str, dict[str, object]] = {}
if use_schema == "true":
    for name, column in columns.items():
        if "categories" in column:
            domain[name] = {"categories": column["categories"]}
        elif name in numbers:
            domain[name] = dict(zip(("lower", "upper"), column["bounds"], strict=True))

# dpmm spends proc_epsilon on its bins, on top of epsilon. Its default is 0.1.
binning = min(0.1, float(eps) / 2)
model = MSTPipeline(
    epsilon=float(eps) - binning, delta=float(delta), proc_epsilon=binning, n_jobs=1
)
model.fit(rows, domain, random_state=int(seed))
made = model.generate(int(samples), random_state=model.random_state)
for name, form in dates.items():
    made[name] = made[name].dt.strftime(form)
made.to_csv(out, index=False)
