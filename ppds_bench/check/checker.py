"""Put one method through every check of the contract, and say how each went."""

import math
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ppds_bench.check.contract import Contract
from ppds_bench.config import RunConfig, made_up_images, plugins
from ppds_bench.config.overrides import split
from ppds_bench.core import Json, PpdsError, UsageError, devices, registry
from ppds_bench.core.errors import NotApplicableError
from ppds_bench.core.names import match, normalise_name
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline.commands import usable_cores
from ppds_bench.pipeline.paths import Paths

FORMAT = 1
_LIBRARIES = {"ppds_bench", "torch", "numpy"}


def configure(method: str, overrides: Sequence[str], config_dir: Path) -> RunConfig:
    typed = set(map(normalise_name, split(overrides)))
    name = match(method.removeprefix("method="), registry.names("method", config_dir), "method")
    takes = plugins.config_fields("method", name, config_dir)["takes"]
    kind = plugins.kind(
        next(k for k in registry.names("kind", config_dir) if k in takes), config_dir
    )
    defaults = {"profile": "smoke", "dataset": kind.small_dataset}
    unset = [f"{key}={value}" for key, value in defaults.items() if value and key not in typed]
    return Paths(config_dir=config_dir).configure([f"method={name}", *unset, *overrides])


def check(config: RunConfig, progress: Progress, cores: int | None) -> Json:
    """Run every check, on made-up records of the dataset's kind."""
    if config.method.program:
        raise UsageError(
            f"{config.method.name} is an outside program, which has no plan to check. "
            f"Test its claim with `ppds audit method={config.method.name} eps=1`."
        )
    if config.eps == math.inf:
        raise UsageError(
            "The contract is about private fits. Use a private method and a finite eps."
        )
    method = config.method.build()
    public = partial(made_up_images.public_images, fitted=config.dataset.name)
    made_up = config.kind.made_up
    schema = made_up.contract_schema(config.schema)
    checks = Contract(method, made_up, schema, config.eps, public=public).checks()
    results = {}
    with devices.threads(usable_cores(cores)), progress.task("check", len(checks)) as advance:
        for done, (name, test) in enumerate(checks.items(), 1):
            result, detail = _attempt(test)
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
