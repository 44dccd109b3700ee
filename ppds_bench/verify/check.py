"""Put one method through every check of the contract, and say how each went."""

import math
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ppds_bench.config import RunConfig, compose
from ppds_bench.core import Json, PpdsError, UsageError, devices
from ppds_bench.core.names import plain
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import usable_cores
from ppds_bench.verify.contract import CHECKS, SCHEMA, Contract, NotApplicableError

FORMAT = 1
_LIBRARIES = {"ppds_bench", "torch", "numpy"}


def configure(method: str, overrides: Sequence[str], config_dir: Path) -> RunConfig:
    typed = set(map(plain, compose.split(overrides)))
    defaults = {"profile": "smoke", "dataset": "digits"}
    unset = [f"{key}={name}" for key, name in defaults.items() if key not in typed]
    chosen = f"method={method.removeprefix('method=')}"
    return Paths(config_dir=config_dir).configure([chosen, *unset, *overrides])


def check(config: RunConfig, progress: Progress, cores: int | None) -> Json:
    """Every check's result, on images of the dataset's shape."""
    if config.eps == math.inf:
        raise UsageError(
            "The contract is about private fits. Use a private method and a finite eps."
        )
    schema = replace(SCHEMA, shape=config.schema.shape)
    contract, results = Contract(config.method.build(), config.eps, schema), {}
    with devices.threads(usable_cores(cores)), progress.task("check", len(CHECKS)) as advance:
        for done, name in enumerate(CHECKS, 1):
            result, detail = _attempt(getattr(contract, name))
            results[name] = {"result": result, "detail": detail}
            advance(done)
    passed = all(found["result"] != "failed" for found in results.values())
    return {"format": FORMAT, "method": config.method.name, "passed": passed, "checks": results}


def _attempt(test: Callable[[], str]) -> tuple[str, str]:
    try:
        return "passed", test()
    except NotApplicableError as reason:
        return "skipped", str(reason)
    except UsageError:  # A setting that does not suit the small dataset.
        raise
    except PpdsError as error:
        return "failed", str(error)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if not _LIBRARIES & set(Path(f.filename).parts)] or frames
        where = f"{theirs[-1].filename}, line {theirs[-1].lineno}"
        return "failed", f"{type(error).__name__}: {error} ({where})"
