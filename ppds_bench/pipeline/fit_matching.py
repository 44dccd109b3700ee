"""Whether a stored fit suits a command, and if not, why."""

from dataclasses import replace
from typing import Literal

from ppds_bench.config import RunConfig
from ppds_bench.core import Json
from ppds_bench.core.keys import key_of
from ppds_bench.pipeline import migrations
from ppds_bench.pipeline.run import Run
from ppds_bench.store.fits import FitInStore
from ppds_bench.store.formats import StartedFit, StoredRun

OTHER_DATA = "it was fitted to other records. Name the same data, with the same data.* settings"


def mismatch(run: Run, fit: FitInStore, stored_run: StoredRun | None) -> str:
    """Why the command cannot use this fit, or an empty string if it can."""
    config = run.config
    if config.dataset.private != bool(fit.entry):
        return "only one of them is on private data"
    if fit.entry and fit.entry["attacked"]:
        return "it was made to test attacks on"
    if fit.entry and fit.entry["unit"] != config.unit:
        return f"its unit is {fit.entry['unit']}"
    if not fit.made:  # It recorded no inputs. Its checkpoint is checked as well, later.
        same_delta = not fit.entry or fit.entry["delta"] == config.delta
        if fit.label == config.label("fit") and same_delta:
            return ""
        return f"it is an unfinished {fit.label}. Repeat the command that started it"
    return (
        _inputs_mismatch(run, fit.made, fit.finished)
        or _settings_mismatch(run, fit.made)
        or _profile_mismatch(config, fit, stored_run)
    )


def _inputs_mismatch(run: Run, made: StartedFit, finished: bool) -> str:
    """How the fit's method, data or version differs from the run's, or an empty string."""
    theirs: Json = dict(made["inputs"])
    ours: Json = dict(run.inputs)
    if (method := theirs["method"])["name"] != run.config.method.name:
        return f"it is a fit of {method['name']}"
    if not has_same_data(run, made):
        return OTHER_DATA
    versions = [(side["version"], side["method"]["version"]) for side in (theirs, ours)]
    if not finished and versions[0] != versions[1]:
        return "it is unfinished, and only the version that started it can go on with it"
    return ""


def _settings_mismatch(run: Run, made: StartedFit) -> str:
    """The first typed setting that the fit contradicts or lacks, or an empty string."""
    config = run.config
    theirs: Json = dict(made["inputs"])
    ours: Json = dict(run.inputs)
    had: Json = {name: float(theirs[name]) for name in ("eps", "delta", "seed")}
    had["noise"] = noise_of(made)
    had |= {f"method.{k}": v for k, v in (config.method.off | made["settings"]).items()}
    if config.facts and config.facts != theirs.get("facts_of"):
        return "it has other facts"
    ours["noise"] = config.noise
    typed = config.typed | {name: ours[name] for name in had.keys() & ours & config.typed.keys()}
    if "scenario" in typed:
        typed["eps"] = config.eps
    for name in sorted(had.keys() & typed.keys()):
        if had[name] != typed[name]:
            return f"it has {name}={had[name]}"
    if unknown := [name for name in typed if name.startswith("method.") and name not in had]:
        return f"it is older than the setting {unknown[0]}"
    return ""


def _profile_mismatch(config: RunConfig, fit: FitInStore, stored_run: StoredRun | None) -> str:
    """The fit's profile if the user typed another, or an empty string."""
    profile = profile_of(fit, stored_run)
    if profile is None or profile == config.typed.get("profile", profile):
        return ""
    return f"it has profile={profile}"


def noise_of(made: StartedFit) -> Literal["calibrated", "authors"]:
    return "authors" if "multiplier" in made["inputs"] else "calibrated"


def has_same_data(run: Run, made: StartedFit) -> bool:
    if run.config.kind.name != made["kind"]:
        return False
    if migrations.is_first_format(run.config, made):
        return migrations.has_same_data(made, run.paths.user_data(run.config))
    names = ["data", "declared", "noise", "class_shares", "held_out"]
    if not made["facts"]:
        names.append("schema")
    ours = replace(run, config=replace(run.config, split=made["split"])).inputs
    sides: list[Json] = [dict(made["inputs"]), dict(ours)]
    keys = {key_of({name: side.get(name) for name in names}) for side in sides}
    return len(keys) == 1


def has_other_schema(run: Run, made: StartedFit) -> bool:
    """Whether the fit is of the same records, of which something else was declared."""
    theirs: Json = dict(made["inputs"])
    ours: Json = dict(run.inputs)
    is_same_file = theirs.get("data") == ours["data"]
    return is_same_file and key_of({"of": theirs.get("declared")}) != key_of(
        {"of": ours["declared"]}
    )


def profile_of(fit: FitInStore, stored_run: StoredRun | None) -> str | None:
    request = fit.made and fit.made["request"]
    if request:
        return request["profile"]
    return stored_run["profile"] if stored_run else None
