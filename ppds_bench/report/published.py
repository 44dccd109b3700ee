"""The figures that Hu, Wu et al. publish with "SoK: Privacy-Preserving Data Synthesis"."""

import csv
from importlib import resources

from ppds_bench.core.protocol import CLASSIFIERS


def published_accuracy(method: str, dataset: str, scenario: str | None) -> dict[str, float]:
    """Classifier → accuracy in percent. It is empty for a cell that the SoK does not have."""
    text = resources.files("ppds_bench.report").joinpath("sok_published.csv").read_text("utf-8")
    for row in csv.DictReader(text.splitlines()):
        if (row["method"], row["dataset"], row["scenario"]) == (method, dataset, scenario):
            return {name: float(row[name]) for name in CLASSIFIERS}
    return {}
