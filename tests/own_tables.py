"""Small made-up tables, as files."""

import csv

import numpy as np

from ppds_bench.kinds.tables.columns import Column, Table

HEADER = ["id", "ward", "code", "age", "temp", "day", "cost", "ill"]
QUICK = "profile=smoke classifiers=[] metrics=[] --jobs 1 --json"


def stays(count=1500, seed=0):
    random, rows = np.random.default_rng(seed), []
    for number in range(count):
        age, paid = random.integers(20, 80), random.random() < 0.2
        rows.append(
            [
                f"P{number:05d}",
                random.choice(["None", "NA", "=1+1", "a, b"]),
                random.choice(["007", "012"]),
                "" if random.random() < 0.1 else str(age),
                f"{random.normal(100_037, 0.5):.2f}",
                str(np.datetime64("2021-01-01") + random.integers(365)),
                str(-random.integers(100, 900) * paid),
                "yes" if age + random.normal(0, 8) > 50 else "no",
            ]
        )
    return rows


def as_csv(path, rows, header=HEADER, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def columns_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def categories(*sizes, target=None, **more):
    columns = (Column(f"c{k}", "category", tuple(map(str, range(n)))) for k, n in enumerate(sizes))
    return Table(tuple(columns), target, **more)
