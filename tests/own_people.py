"""A made-up study in three files, and the means to fit it."""

import numpy as np
import pandas as pd

TREE = """\
tables:
  people: {key: id}
  labs: {parent: people, order: day}
  events: {parent: people, link: person}
"""
DECLARED = """\
tables:
  people:
    key: id
    columns:
      age: {kind: integer, bounds: [20, 90], special: [], missing: []}
      died: {kind: integer, bounds: [0, 1], special: [], missing: []}
      followed: {kind: integer, bounds: [0, 400], special: [], missing: []}
  labs:
    parent: people
    order: day
    columns:
      day: {kind: integer, bounds: [0, 400], special: [], missing: []}
      test: {categories: [hdl, sbp]}
      value: {kind: integer, bounds: [0, 200], special: [], missing: []}
  events:
    parent: people
    link: person
    columns:
      event: {categories: [diabetes, stroke]}
"""


def study(count=1500, seed=0):
    """Diabetes lowers HDL and triples the odds of death. A person's HDL values correlate at 0.8."""
    random, ids = np.random.default_rng(seed), np.arange(count) + 1001
    diabetes, stroke = random.random((2, count)) < [[0.35], [0.2]]
    died = random.random(count) < np.where(diabetes, 0.5, 0.25)
    followed = random.integers(200, 400, count)
    people = {
        "id": ids,
        "age": random.integers(20, 91, count),
        "died": died * 1,
        "followed": followed,
    }
    owner = np.repeat(np.arange(count), 2 * random.integers(4, size=count))
    is_hdl, level = np.arange(len(owner)) % 2 == 0, random.normal(55, 8, count) - 12 * diabetes
    value = np.where(is_hdl, level[owner], 130) + random.normal(0, 5, len(owner))
    day = (random.random(len(owner) // 2).repeat(2) * followed[owner]).astype(int)
    labs = {"id": ids[owner], "day": day, "test": np.where(is_hdl, "hdl", "sbp")}
    events = {"person": [*ids[diabetes], *ids[stroke]]}
    events["event"] = ["diabetes"] * diabetes.sum() + ["stroke"] * stroke.sum()
    tables = {"people": people, "labs": labs | {"value": value.astype(int)}, "events": events}
    return {name: pd.DataFrame(columns) for name, columns in tables.items()}


def saved(folder, tables):
    folder.mkdir()
    for name, rows in tables.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    return folder


def loaded(folder):
    return {path.stem: pd.read_csv(path) for path in folder.glob("*.csv")}
