"""Made-up hospital stays, with a column of each kind. They are nobody's, and need no download."""

from pathlib import Path
from typing import Literal

import numpy as np

from ppds_bench.core import Records
from ppds_bench.kinds.tables import built_in_schemas

_FIRST_DAY = 18_262
"""2020-01-01."""


def clinic(data_dir: Path | None, part: Literal["train", "test"]) -> Records:
    count = 8000 if part == "train" else 2000
    random = np.random.RandomState(part == "test")  # Its streams never change.
    age = random.normal(58, 16, count).clip(18, 95).round()
    sex = random.randint(2, size=count)
    smoker = random.rand(count) < 0.18 + 0.14 * sex
    ward = np.digitize(age / 16 + smoker + random.normal(0, 1.2, count), [2.6, 3.8, 5])
    bmi = random.normal(26 + ward, 4, count).clip(15, 50).round(1)
    days = (1 + random.poisson(1 + 1.5 * ward)).clip(max=21)
    charge = (days * random.lognormal(5.5, 0.5, count)).round().clip(max=20_000)
    odds = -4.6 + 0.035 * age + 1.2 * smoker + 0.3 * days
    columns = {
        "age": age,
        "sex": sex,
        "smoker": smoker,
        "ward": ward,
        "admitted": _FIRST_DAY + random.randint(1461, size=count),
        "days": days,
        "bmi": np.where(random.rand(count) < 0.12, np.nan, bmi),
        "charge": np.where(random.rand(count) < 0.7, 0, charge),
        "readmitted": random.logistic(size=count) < odds,
    }
    names = built_in_schemas.table("clinic").names
    return Records(np.stack([columns[name] for name in names], 1).astype(float))
