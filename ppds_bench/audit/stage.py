"""The audit stage: a lower bound on a method's ε, from games on made-up records.

A stored audit costs no import of PyTorch, so those imports sit inside the stage.
"""

import functools
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ppds_bench.audit.verdict import combine_games
from ppds_bench.config import RunConfig, catalogue, made_up_images
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.keys import key_of
from ppds_bench.pipeline.run import FIT_LIBRARIES, Run
from ppds_bench.store.formats import AUDITS, StoredAudit
from ppds_bench.store.libraries import versions

if TYPE_CHECKING:
    from ppds_bench.audit.files import Commands

VERSION = 2
"""Raise it whenever a game changes, with `version` in configs/metric/epsilon_audited.yaml."""
FILES_VERSION = 2
"""The same for the games from files alone."""
FEWEST_RUNS, MOST_RUNS = 10, 1_000_000


def audit(
    run: Run,
    runs: int | None = None,
    confidence: float = 0.95,
    black_box: bool = False,
    holder: "Commands | None" = None,
) -> StoredAudit:
    """The run's audit, stored or new. It uses the dataset's schema, and reads no record.

    With the `holder`'s commands, it plays the games from files instead. An outside program has
    a game of its own.
    """
    if runs is not None and not FEWEST_RUNS <= runs <= MOST_RUNS:
        raise UsageError(f"--runs {runs} is out of range: use {FEWEST_RUNS} to {MOST_RUNS}.")
    if not 0.5 <= confidence <= 0.999999:
        raise UsageError(f"--confidence {confidence:g} is out of range: use 0.5 to 0.999999.")
    if run.config.noise == "authors":
        raise UsageError("An audit tests the ε that ppds calibrates to. Drop noise=authors.")
    if run.config.method.program:
        from ppds_bench.audit import programs

        return programs.audit(run, runs, confidence)
    config, schema, smaller = run.config, run.config.schema, _smaller_settings(run)
    names = {
        "method": config.method.name,
        "dataset": config.dataset.name,
        "profile": config.profile,
    }
    inputs = {
        "version": VERSION,
        "method": config.method.key_fields(),
        "smaller": smaller,
        "schema": {"shape": schema.shape, "classes": schema.n_classes, "size": schema.size},
        "own_data": config.dataset.from_user,
        "eps": config.eps,
        "delta": config.delta,
        "seed": config.seed,
        "runs": runs,
        "confidence": confidence,
        "black_box": black_box,
    }
    if holder:
        inputs["files"] = FILES_VERSION
    # The seed leaves out the public images, so that they change only the audits that use them.
    seed = int(key_of({**inputs, "names": names}), 16)
    if not holder and _may_use_public_images(config, smaller):
        inputs["public_images"] = made_up_images.VERSION
    key = key_of({**inputs, "names": names})
    if record := run.store.read(AUDITS, key):
        return record
    budget = run.budget  # Mistakes in the settings surface here, before the store is touched.
    method = replace(run, config=config.with_settings(smaller)).method
    run.store.create()

    def make(work: Path, out: Path) -> Json:
        from ppds_bench.audit import file_games, files, games, short_fits

        started, records = time.monotonic(), config.kind.records
        beta, plan = 1 - confidence, replace(budget.plan, releases=())
        if holder:
            played = files.play(run, holder, runs, beta)
            steps, shrunk = 0, file_games.files_of(config.kind).schema
        else:
            with short_fits.isolated_torch_state():
                white_box = not (black_box or budget.plan.raw_access)
                small = short_fits.shrink(config, method, white_box)
                if white_box and not small.calls:
                    white_box, small = False, short_fits.shrink(config, method, False)
                referee = games.GameRunner(small, runs, beta, seed, run.cores, run.progress)
                played = referee.white_box(budget) if white_box else referee.black_box(records)
            plan, steps, shrunk = small.budget.plan, small.steps, small.schema
        return {
            **names,
            "guarantee": budget.guarantee,
            "epsilon_claimed": config.eps,
            "delta": config.delta,
            "confidence": confidence,
            **combine_games(config.eps, played, plan, steps),
            "games": played,
            "shrunk": {
                "data": config.kind.made_up.schema_text(shrunk),
                "shape": shrunk.shape,
                "classes": shrunk.n_classes,
                "most_steps": steps or None,
                "settings": smaller,
            },
            "seconds": time.monotonic() - started,
            "inputs": inputs,
            "versions": versions(*FIT_LIBRARIES, "scipy"),
        }

    return run.store.produce(AUDITS, key, run.label("audit"), (), make, run.progress.note)


def _may_use_public_images(config: RunConfig, smaller: Json) -> bool:
    """Whether the audit may depend on the made-up public images.

    Any plug-in may ask for them. A built-in method names their datasets in its setting `public`.
    """
    if config.method.name not in registry.built_in("method"):
        return True
    return bool((config.method.settings | smaller).get("public"))


def _smaller_settings(run: Run) -> Json:
    """The settings that the method's smoke profile shrinks, but for those the user changed."""
    method = run.config.method
    listed = functools.partial(
        catalogue.method_settings, method.name, run.paths.config_dir, kind=run.config.kind.name
    )
    try:
        profiles, suited = listed()["settings"], listed(run.config.eps)["settings"]
    except UsageError:  # A method without a config file has no profiles.
        return {}
    defaults = profiles[run.config.profile], suited[run.config.profile]
    return {
        key: value
        for key, value in profiles["smoke"].items()
        if key in method.settings
        and value not in (profiles["fast"][key], method.settings[key])
        and any(method.settings[key] == default[key] for default in defaults)
    }
