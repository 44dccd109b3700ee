"""dataset=visits: made-up patients, with their visits, each visit's tests, and a walk."""

from pathlib import Path

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.data.datasets import Part
from ppds_bench.kinds.linked.people import People, Rows, Tables, places_in_runs

PARENTS = (-1, 0, 0, 1)
_FIRST_DAY = 18_262
"""1 January 2020."""


def visits(data_dir: Path | None, part: Part) -> People:
    return drawn(4000, 0) if part == "train" else drawn(1000, 1)


def drawn(count: int, seed: int) -> People:
    """The ill are older, come more often and have more glucose. Each has a usual pulse."""
    random = np.random.default_rng(seed)
    age = random.integers(20, 91, count)
    ill = random.random(count) < age / 150
    patients = Rows(np.column_stack([age, ill]).astype(float), np.arange(count))

    patient, number = _children(random.poisson(1.5 + 3 * ill).clip(max=12))
    day = _FIRST_DAY + random.integers(300, size=count)[patient] + 90 * number
    pulse = (random.normal(72, 10, count) + 8 * ill)[patient] + random.normal(0, 4, len(patient))
    pulse = np.where(random.random(len(patient)) < 0.05, np.nan, pulse.round().clip(40, 120))
    stays = Rows(np.column_stack([day + random.integers(60, size=len(day)), pulse]), patient)

    visit, test = _children(random.integers(3, size=len(patient)))
    glucose = random.normal(5 + 3 * ill[patient[visit]], 0.8)
    result = np.where(test, random.normal(140, 3, len(test)), glucose).round(1)
    tests = Rows(np.column_stack([test, result]), visit)
    return Tables([patients, stays, _walks(count, random), tests], PARENTS).packed()


def _children(counts: Ints) -> tuple[Ints, Ints]:
    return np.repeat(np.arange(len(counts)), counts), places_in_runs(counts)


def _walks(count: int, random: np.random.Generator) -> Rows:
    """Six points, ten minutes apart, near one of three towns."""
    patient, number = _children(np.full(count, 6))
    towns: Floats = np.array([(50.2, 7.2), (50.8, 7.3), (50.4, 7.8)])
    points = towns[random.integers(3, size=count)][patient] + random.normal(0, 0.02, (6 * count, 2))
    return Rows(np.column_stack([10 * number, points.round(5)]), patient)
