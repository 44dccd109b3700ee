"""`make bench-programs`: audits two public packages, with their own defaults.

It needs the environments that the configs in examples/programs name.
"""

from ppds_bench.audit import stage
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline.commands import usable_cores
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from scripts import common

PACKAGES = {"dpmm": "dpmm 0.1.9", "smartnoise": "smartnoise-synth 1.0.8"}
RUNS = 30


def main() -> None:
    paths, audits = Paths(config_dir=common.ROOT / "examples" / "programs"), {}
    for name, package in PACKAGES.items():
        config = paths.configure([f"method={name}", "eps=1"])
        run = Run(config, common.STORE, usable_cores(None), Progress(), paths)
        audits[package] = stage.audit(run, RUNS)
    common.save("outside_programs", {"hardware": common.hardware(), "audits": audits})


if __name__ == "__main__":
    main()
