"""The figures that Hu, Wu et al. publish with "SoK: Privacy-Preserving Data Synthesis"."""

import csv
from functools import cache
from importlib import resources

from ppds_bench.core.protocol import CLASSIFIERS

METHODS = ("dpgan", "dp_cgan", "gs_wgan", "dp_merf", "dp_sinkhorn", "dpgen")


@cache
def _cells() -> dict[tuple[str, str, str | None], dict[str, float]]:
    text = resources.files("ppds_bench.core").joinpath("sok_published.csv").read_text("utf-8")
    cells = {}
    for row in csv.DictReader(text.splitlines()):
        cell = row.pop("method"), row.pop("dataset"), row.pop("scenario")
        cells[cell] = {name: float(figure) for name, figure in row.items()}
    return cells


def published(method: str, dataset: str, scenario: str | None) -> dict[str, float]:
    """Each classifier's accuracy in percent, `fid`, `is` and `train_seconds`; or nothing."""
    return dict(_cells().get((method, dataset, scenario), {}))


def published_accuracy(method: str, dataset: str, scenario: str | None) -> dict[str, float]:
    """Classifier → accuracy in percent. It is empty for a cell that the SoK does not have."""
    figures = published(method, dataset, scenario)
    return {name: figures[name] for name in CLASSIFIERS} if figures else {}
