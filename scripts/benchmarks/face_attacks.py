"""`make bench-faces`: the attacks on faces, and privacy gain, with and without privacy."""

from typing import Any

import ppds_bench
from ppds_bench.core import devices
from scripts import common

SEEDS = range(3)
RELEASES: dict[str, dict[str, Any]] = {
    "copy": {"method": "real"},
    "no privacy": {"method": "dp_gmm", "eps": "inf"},
    "ε = 10": {"method": "dp_gmm", "eps": 10},
    "ε = 1": {"method": "dp_gmm", "eps": 1},
}
GAIN_METHODS = {"digits": "dp_gmm", "adult": "mst", "visits": "linked_aim"}
"""Datasets of three kinds, and the method that is fitted to each at ε = 1."""


def measured(dataset: str, metric: str, **settings: Any) -> dict[str, Any]:
    settings |= {"classifiers": [], "metrics": [metric], "tuned": False, "jobs": 1}
    record = ppds_bench.run(dataset=dataset, **settings)
    kept = "value", "real", "cap", "interval"
    return {name: {k: v[k] for k in kept} for name, v in record["metric_details"].items()}


def main() -> None:
    faces = {
        name: [measured("olivetti", "faces", seed=seed, **settings) for seed in SEEDS]
        for name, settings in RELEASES.items()
    }
    gains = {
        dataset: {
            "method": method,
            "copy": measured(dataset, "privacy_gain", method="real"),
            "private": measured(dataset, "privacy_gain", method=method, eps=1),
        }
        for dataset, method in GAIN_METHODS.items()
    }
    common.save("face_attacks", {"faces": faces, "gains": gains})


if __name__ == "__main__":
    with devices.threads(1):
        main()
