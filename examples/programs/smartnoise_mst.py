"""smartnoise-synth's MST as a program for ppds. It runs in its own environment, without ppds."""

import json
import sys
from pathlib import Path

import pandas as pd
from snsynth import Synthesizer

train, schema, out, eps, delta, samples, bounds_share = sys.argv[1:]
columns = json.loads(Path(schema).read_text("utf-8"))["columns"]
numbers = [name for name, column in columns.items() if column["kind"] in ("integer", "real")]
dates = {name: column["format"] for name, column in columns.items() if column["kind"] == "date"}
continuous = [*numbers, *dates]

rows = pd.read_csv(train, dtype=str, keep_default_na=False)
rows[numbers] = rows[numbers].apply(pd.to_numeric, errors="coerce")
for name, form in dates.items():
    days = pd.to_datetime(rows[name], format=form, errors="coerce")
    rows[name] = (days - pd.Timestamp(columns[name]["bounds"][0])).dt.days

# It takes no seed. It spends preprocessor_eps, out of epsilon, on the bounds of the numbers.
model = Synthesizer.create("mst", epsilon=float(eps), delta=float(delta))
model.fit(
    rows,
    categorical_columns=[name for name in columns if name not in continuous],
    continuous_columns=continuous,
    preprocessor_eps=float(bounds_share) * float(eps),
    nullable=any(columns[name]["missing"] for name in continuous),
)
made = model.sample(int(samples))
for name, form in dates.items():
    days = pd.to_timedelta(made[name], unit="D")
    made[name] = (pd.Timestamp(columns[name]["bounds"][0]) + days).dt.strftime(form)
made.to_csv(out, index=False)
