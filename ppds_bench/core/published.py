"""The figures that Hu, Wu et al. publish with "SoK: Privacy-Preserving Data Synthesis", and the
accuracies of later work that uses no public data."""

import csv
from functools import cache
from importlib import resources
from typing import NamedTuple

from ppds_bench.core import registry

_NO_ACCURACY = ("fid", "is", "train_seconds")


@cache
def _cells() -> dict[tuple[str, str, str | None], dict[str, float]]:
    text = resources.files("ppds_bench.core").joinpath("sok_published.csv").read_text("utf-8")
    cells = {}
    for row in csv.DictReader(text.splitlines()):
        cell = row.pop("method"), row.pop("dataset"), row.pop("scenario")
        cells[cell] = {name: float(figure) for name, figure in row.items()}
    return cells


def methods() -> list[str]:
    """The SoK's own, in the order of its tables."""
    return list(dict.fromkeys(method for method, _, _ in _cells()))


def published(method: str, dataset: str, scenario: str | None) -> dict[str, float]:
    """Each classifier's accuracy in percent, `fid`, `is` and `train_seconds`; or nothing."""
    return dict(_cells().get((method, dataset, scenario), {}))


def published_accuracy(method: str, dataset: str, scenario: str | None) -> dict[str, float]:
    """Classifier → accuracy in percent. It is empty for a cell that the SoK does not have."""
    figures = published(method, dataset, scenario)
    return {name: figure for name, figure in figures.items() if name not in _NO_ACCURACY}


def of_authors(method: str, dataset: str, eps: float) -> list[tuple[str, float, str]]:
    """Classifier, accuracy in percent and source, from `published` in the method's config."""
    entry = registry.built_in("method").get(method)
    said = entry.fields.get("published", {}) if entry else {}
    return [(*pair, said["source"]) for pair in said.get(dataset, {}).get(eps, {}).items()]


class BestPublished(NamedTuple):
    method: str
    classifier: str
    accuracy: float
    delta: float
    source: str


@cache
def best_published_result(dataset: str, eps: float) -> BestPublished | None:
    text = resources.files("ppds_bench.core").joinpath("published_records.csv").read_text("utf-8")
    found = (
        BestPublished(
            r["method"], r["classifier"], float(r["accuracy"]), float(r["delta"]), r["source"]
        )
        for r in csv.DictReader(text.splitlines())
        if (r["dataset"], float(r["eps"])) == (dataset, eps)
    )
    return max(found, key=lambda record: record.accuracy, default=None)
