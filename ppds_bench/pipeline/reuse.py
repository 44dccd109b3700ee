"""Which fit a run uses, so that an upgrade never spends ε unasked. docs/store.md has the rules."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ppds_bench.config import RunConfig, compose
from ppds_bench.core import Json, Records, UsageError
from ppds_bench.pipeline import inputs
from ppds_bench.store import fits, spending
from ppds_bench.store.fits import GENERATOR, HeldFit
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS, StoredRun
from ppds_bench.store.keys import code_digest, key_of

_OFFERED = 3
_SAME_DATA = ("data", "schema", "noise", "class_shares")


def completed(overrides: Sequence[str], store: Store, *, own_data: bool) -> list[str]:
    """With fit=ID, what picks the config files may be left out: the stored run has it."""
    typed = {key.lower(): text for key, text in compose.split(overrides).items()}
    if typed.get("fit", "null") == "null":
        return list(overrides)
    fit, run = fits.named(store, typed["fit"])
    known: Json = {"method": fit.inputs["method"]["name"]} if fit.inputs else {}
    if profile := _profile(fit, run):
        known["profile"] = profile
    if run and not own_data and not run["dataset"].startswith("own-"):
        known["dataset"] = run["dataset"]
    if run and "scenario" not in typed:
        known["fraction"] = run["settings"]["fraction"]
    return [*overrides, *(f"{key}={value}" for key, value in known.items() if key not in typed)]


def chosen(
    config: RunConfig, store: Store, train: Records, note: Callable[[str], None]
) -> RunConfig:
    """The run's settings: as they are, or those of the earlier fit that it is to use."""
    if config.fit:
        fit, run = fits.named(store, config.fit)
        if mismatch := _mismatch(config, train, fit, run):
            raise UsageError(f"fit={config.fit} does not suit this command: {mismatch}.")
        return _adopted(config, fit, run)
    if not config.dataset.private:
        return config
    if _is_paid(config, store, train):
        if config.refit:
            note("The store has this very fit, so nothing is spent. Another seed= makes a new one.")
        return config
    if not config.refit and (same := _same_command(config, store, train)):
        note(
            f"Using the fit {same.id}, which this command made under an earlier version of ppds, "
            "of the method or of its defaults. Nothing is spent; "
            "refit=true spends ε on a new fit."
        )
        return _adopted(config, same, None)
    require_consent(config, store, train)
    return config


def beside(config: RunConfig, store: Store, train: Records) -> RunConfig:
    """The settings of a second fit on other records, for a run that may use an earlier fit."""
    if not config.fit:
        return config
    wanted = key_of(inputs.of_fit(config, train))
    for fit in fits.held(store):
        if fit.finished and fit.inputs and key_of(fit.inputs) == wanted:
            return replace(config, fit=fit.id)
    version = config.method.sampled_by or config.method.version
    return replace(
        config, fit=None, method=replace(config.method, version=version, sampled_by=None)
    )


def require_consent(config: RunConfig, store: Store, train: Records) -> None:
    """Refuse a new fit on private data that may repeat one which the user has paid for."""
    if not config.dataset.private or config.fit or config.refit or _is_paid(config, store, train):
        return
    if (folder := store.folder(FITS, key_of(inputs.of_fit(config, train)))).exists():
        raise UsageError(
            f"The fit in {folder} has lost a file. Restore it from a backup, "
            "or add refit=true to spend ε on a new fit."
        )
    method, eps = config.method, f"{config.eps:g}"
    if any(
        (entry["method"], f"{float(entry['eps']):g}") == (method.name, eps)
        and (entry["code"], entry["method_version"]) != (code_digest(), method.version)
        and (entry["guarantee"], entry["epsilon"]) != ("dp", 0)
        for entry in spending.entries(store).values()
    ):
        offers = " or ".join(f"fit={key}" for key in _offers(config, store, train)[:_OFFERED])
        use = f"To use its fit, add {offers} to `ppds run`. " if offers else ""
        raise UsageError(
            f"An earlier version spent ε = {eps} on {method.name} in this store.\n"
            f"{use}To spend ε again on a new fit, add refit=true."
        )


def _is_paid(config: RunConfig, store: Store, train: Records) -> bool:
    key = key_of(inputs.of_fit(config, train))
    return bool(store.read(FITS, key, GENERATOR) or spending.open_entry(store.work(FITS, key)))


def _same_command(config: RunConfig, store: Store, train: Records) -> HeldFit | None:
    """The latest fit that the same typed settings made from the same records."""
    found = {
        fit.request["time"]: fit
        for fit in fits.held(store)
        if fit.request
        and fit.inputs
        and key_of(fit.request["typed"]) == key_of(config.typed)
        and fit.inputs["version"] == inputs.VERSIONS["fits"]
        # A checkpoint suits only the code that wrote it.
        and (fit.finished or fit.inputs["method"]["version"] == config.method.version)
        and not _mismatch(config, train, fit, None)
    }
    return found[max(found)] if found else None


def _offers(config: RunConfig, store: Store, train: Records) -> list[str]:
    runs, at_eps = (
        fits.runs_by_fit(store),
        replace(config, typed=config.typed | {"eps": config.eps}),
    )
    suited = [
        fit for fit in fits.held(store) if not _mismatch(at_eps, train, fit, runs.get(fit.id))
    ]
    return [runs[fit.id]["id"] if fit.id in runs else fit.id for fit in suited]


def _mismatch(config: RunConfig, train: Records, fit: HeldFit, run: StoredRun | None) -> str:
    """Why the command cannot use this fit, or nothing."""
    if not fit.finished and config.dataset.private != bool(fit.entry):
        return "only one of them is on private data"
    if not fit.inputs:
        return _unknown_mismatch(config, fit)
    theirs: Json = dict(fit.inputs)
    ours: Json = dict(inputs.of_fit(config, train))
    if (method := theirs["method"])["name"] != config.method.name:
        return f"it is a fit of {method['name']}"
    if any(theirs[name] != ours[name] for name in _SAME_DATA):
        return "it was fitted to other records. Name the same data, with the same data.* settings"
    had = {name: float(theirs[name]) for name in ("eps", "delta", "seed")}
    had |= {f"method.{name}": value for name, value in method["settings"].items()}
    typed = config.typed | {name: ours[name] for name in had.keys() & ours & config.typed.keys()}
    if "scenario" in typed:
        typed["eps"] = config.eps
    for name in had.keys() & typed.keys():
        if had[name] != typed[name]:
            return f"it has {name}={had[name]}"
    if unknown := [name for name in typed if name.startswith("method.") and name not in had]:
        return f"it is older than the setting {unknown[0]}"
    profile = _profile(fit, run)
    return (
        f"it has profile={profile}" if profile not in (None, typed.get("profile", profile)) else ""
    )


def _unknown_mismatch(config: RunConfig, fit: HeldFit) -> str:
    """For an interrupted fit that recorded no inputs. Its checkpoint is checked as well, later."""
    if fit.label != config.label("fit") or (fit.entry and fit.entry["attacked"]):
        return f"it is an unfinished {fit.label}. Repeat the command that started it"
    return ""


def _profile(fit: HeldFit, run: StoredRun | None) -> str | None:
    return fit.request["profile"] if fit.request else run["profile"] if run else None


def _adopted(config: RunConfig, fit: HeldFit, run: StoredRun | None) -> RunConfig:
    """The run's record then describes the fit that it has, and not today's defaults."""
    if not fit.inputs:
        return replace(config, fit=fit.id)
    today, theirs, eps = config.method, fit.inputs["method"], float(fit.inputs["eps"])
    earlier = run["settings"]["method"]["settings"] if run else {}
    untyped = set(today.sampling_only) - set(config.typed_sampling)
    sampling = {name: earlier[name] for name in untyped & earlier.keys()}
    typed = {name: today.settings[name] for name in config.typed_sampling}
    method = replace(
        today,
        version=theirs["version"],
        settings=today.settings | theirs["settings"] | sampling | typed,
        sampled_by=None if today.version == theirs["version"] else today.version,
    )
    return replace(
        config,
        fit=fit.id,
        method=method,
        eps=eps,
        delta=fit.inputs["delta"],
        seed=fit.inputs["seed"],
        scenario=compose.scenario_of(eps, fit.inputs["delta"], config.fraction),
        profile=_profile(fit, run) or config.profile,
    )
