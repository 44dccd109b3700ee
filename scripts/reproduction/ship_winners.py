"""Ship the winners of the committed sweeps, as files of configs/tuned. `make report` runs this.

A scenario without a sweep takes the same line of its own short grid as the nearest one with one.
"""

import itertools
from collections.abc import Iterator
from pathlib import Path

from ppds_bench.config import compose_run, grid, tuned
from ppds_bench.core.registry import CONFIGS
from ppds_bench.store.files import jsonable, replace_text
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import SWEEPS, StoredSweep
from scripts import common

NEAREST = {
    **dict.fromkeys(("eps10", "non_private", "half"), "eps10"),
    **dict.fromkeys(("eps1", "eps0.2"), "eps1"),
}


def _is_of_defaults(sweep: StoredSweep) -> bool:
    cell = f"method={sweep['method']}", f"dataset={sweep['dataset']}"
    config = compose_run([*cell, f"scenario={sweep['scenario']}", "tuned=false"])
    defaults = config.method.key_fields()["settings"]
    first = sweep["settings"]["method"]["settings"] | sweep["trials"][0]["changes"]
    return bool(first == jsonable(defaults))


def files() -> Iterator[tuple[Path, str]]:
    """A default that won needs none, and a variant's winner is no winner for the default."""
    sweeps = filter(_is_of_defaults, Store(common.RESULTS / "store").records(SWEEPS))
    for sweep, (scenario, nearest) in itertools.product(sweeps, NEAREST.items()):
        if nearest == sweep["scenario"] and (winner := sweep["winner"]):
            cell = [f"method={sweep['method']}", f"dataset={sweep['dataset']}"]
            config = compose_run([*cell, f"scenario={scenario}", "tuned=false"])
            yield tuned.path_of(config, CONFIGS), tuned.of_changes(grid.short(config)[winner])


def main() -> None:
    wanted = dict(files())
    (CONFIGS / "tuned").mkdir(exist_ok=True)
    for path in set(CONFIGS.glob("tuned/*.yaml")) - wanted.keys():
        path.unlink()
    for path, text in wanted.items():
        replace_text(path, text)


if __name__ == "__main__":
    main()
