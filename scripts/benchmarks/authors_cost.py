"""`make authors-cost`: what the three largest methods would take at their authors' size.

It times the last steps of each `paper` fit on one core and made-up images of MNIST's shape, and
writes results/authors_cost.json. GS-WGAN's critics need 13 GB.
"""

import torch

from ppds_bench.config import compose_run
from ppds_bench.core import Json, devices
from ppds_bench.pipeline import step_timing
from scripts import common

METHODS = ("gs_wgan", "dp_sinkhorn", "dpgen")


def measure(name: str) -> Json:
    config = compose_run([f"method={name}", "profile=paper", "dataset=mnist", "eps=10"])
    method, records = config.method.build(), config.kind.made_up.records(config.schema)
    with devices.threads(1):
        seconds, steps = step_timing.measure(
            method, config.schema, records, torch.device("cpu"), untimed=1, timed=3
        )
    return {"step_seconds": seconds, "steps": steps}


if __name__ == "__main__":
    methods = {name: measure(name) for name in METHODS}
    common.save("authors_cost", {"hardware": common.hardware(), "methods": methods})
