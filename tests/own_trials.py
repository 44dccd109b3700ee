"""A made-up trial, whose regressions have known coefficients."""

import numpy as np
from own_tables import as_csv

from ppds_bench.kinds.tables.columns import Analysis, Column, Table

COLUMNS = (
    Column("arm", "category", ("control", "drug")),
    Column("age", "integer", bounds=(20, 90), missing=("NA",)),
    Column("days", "integer", bounds=(0, 1000)),
    Column("died", "integer", bounds=(0, 1)),
    Column("score", "real", bounds=(-20, 40), decimals=1),
    Column("site", "category", ("a", "b", "c")),
)
ANALYSES = {
    "cox": Analysis("survival", "cox", "days", ("arm", "age"), "died"),
    "logistic": Analysis("death", "logistic", "died", ("arm", "site")),
    "linear": Analysis("level", "linear", "score", ("arm", "age")),
}
DECLARED = """\
unit: record
columns:
  arm: {kind: category, categories: [control, drug]}
  age: {kind: integer, bounds: [20, 90], special: [], missing: [NA]}
  days: {kind: integer, bounds: [0, 1000], special: [], missing: []}
  died: {kind: integer, bounds: [0, 1], special: [], missing: []}
  score: {kind: real, bounds: [-20, 40], decimals: 1, special: [], missing: []}
  site: {kind: category, categories: [a, b, c]}
"""
SURVIVAL = "analyses:\n  survival: {model: cox, outcome: days, event: died, terms: [arm]}\n"


def table(*models, **more):
    return Table(COLUMNS, analyses=tuple(ANALYSES[model] for model in models), **more)


def values(count=2000, seed=0):
    """The drug's log hazard ratio is −0.7, and it adds 2 to the score. The site has no effect."""
    random = np.random.default_rng(seed)
    arm, age = random.integers(2, size=count), random.normal(55, 10, count).clip(20, 90).round()
    time = random.exponential(900 * np.exp(0.7 * arm - 0.03 * (age - 55)))
    end = random.integers(600, 1000, count)
    score = (2 * arm + 0.2 * age + random.normal(0, 4, count)).round(1)
    age[random.random(count) < 0.05] = np.nan
    site = random.integers(3, size=count)
    return np.column_stack([arm, age, np.minimum(time, end).round(), time < end, score, site])


def trial_file(path, count=2000, seed=0, arms=("control", "drug"), header=None):
    rows = [
        [
            arms[int(arm)],
            "NA" if np.isnan(age) else int(age),
            int(days),
            int(died),
            score,
            "abc"[int(site)],
        ]
        for arm, age, days, died, score, site in values(count, seed).tolist()
    ]
    return as_csv(path, rows, header or [column.name for column in COLUMNS])
