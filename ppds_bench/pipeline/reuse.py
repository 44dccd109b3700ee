"""Picks the fit that a run uses, so that an upgrade never spends ε unasked. See docs/store.md."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ppds_bench.config import RunConfig, scenarios, tuned
from ppds_bench.config.overrides import split
from ppds_bench.core import Json, UsageError
from ppds_bench.core.errors import StoppedError
from ppds_bench.core.facts import Split
from ppds_bench.core.keys import code_digest, key_of
from ppds_bench.data import made_up
from ppds_bench.pipeline import inputs, migrations
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.store import fits, spending
from ppds_bench.store.fits import FitInStore
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS, STARTED, StartedFit, StoredRun
from ppds_bench.store.spending import Charge

_OFFERED = 3
_OTHER_DATA = "it was fitted to other records. Name the same data, with the same data.* settings"


def configure(overrides: Sequence[str], store: Store, paths: Paths) -> RunConfig:
    """The run's config. With fit=ID, the stored run supplies the settings that were left out."""
    typed = {key.lower(): text for key, text in split(overrides).items()}
    if typed.get("fit", "null") == "null":
        return paths.configure(overrides)
    fit, stored_run = fits.find_by_id(store, typed["fit"])
    known: Json = {"method": fit.made["inputs"]["method"]["name"]} if fit.made else {}
    if profile := _profile(fit, stored_run):
        known["profile"] = profile
    settings: Json = dict(stored_run["settings"]) if stored_run else {}
    if stored_run and not paths.train:
        if stored_run["dataset"].startswith("own-"):
            raise UsageError("That fit is of your own data. Name them with --train, as before.")
        if stored_run["dataset"] != made_up.DATASET:
            known["dataset"] = stored_run["dataset"]
    if stored_run and "scenario" not in typed:
        known["fraction"] = settings["fraction"]
    more = [f"{key}={value}" for key, value in known.items() if key not in typed]
    from_user = stored_run and stored_run["settings"]["dataset"]["digest"]
    return paths.configure([*overrides, *more], settings.get("data") if from_user else None)


def chosen(run: Run, winner: tuned.Winner | None = None) -> Run:
    """The run as it is, or with the settings of the earlier fit that it is to reuse."""
    config, note = run.config, run.progress.note
    if config.fit:
        fit, stored_run = fits.find_by_id(run.store, config.fit)
        if mismatch := _mismatch(run, fit, stored_run):
            raise UsageError(f"fit={config.fit} does not suit this command: {mismatch}.")
        run = _reused(run, fit, stored_run)
        if not config.dataset.private:
            return run
        data = run.paths.user_data(config)
        return replace(run, config=migrations.with_fair_scores(run.config, fit, data, run.progress))
    if not config.dataset.private:
        return run
    if not config.refit and winner and (won := _of_winner(run, winner)):
        _refuse_faulty(won)
        return won
    run = replace(run, config=replace(config, split=split_of([run])))
    if _is_paid(run):
        if config.refit:
            note("The store has this very fit, so nothing is spent. Another seed= makes a new one.")
        return run
    if not config.refit and (same := _same_command(run)):
        _refuse_faulty(_reused(run, same, None))
        note(
            f"Using the fit {same.id}, which this command made under an earlier version of ppds, "
            "of the method or of its defaults. Nothing is spent; refit=true spends ε on a new fit."
        )
        return _reused(run, same, None)
    return run


def split_of(runs: Sequence[Run]) -> Split:
    """The keyed split, unless the store has paid for all these fits under the public one."""
    earlier = [replace(run, config=replace(run.config, split="public")) for run in runs]
    if not all(map(_is_paid, earlier)):
        return "keyed"
    is_replaced = runs[0].config.refit or all(map(_is_paid, runs))
    if is_replaced and any(map(_fault, earlier)):
        return "keyed"
    for run in earlier:
        _refuse_faulty(run)
    return "public"


def _fault(run: Run) -> str | None:
    store = run.store
    made = store.read(FITS, run.key) or store.note(STARTED, store.work(FITS, run.key))
    return made["fault"] if made else None


def _refuse_faulty(run: Run) -> None:
    if fault := _fault(run):
        raise UsageError(
            f"The stored fit may be wrong, because {fault}.\nTo use it all the same, add "
            f"fit={run.key} to `ppds run`. To spend ε on a new fit, add refit=true."
        )


def code_and_defaults_hash(config: RunConfig) -> str:
    """A hash of the code and defaults, which decide a fit beside the command and the data."""
    return key_of({"code": code_digest(), "defaults": config.method.defaults})


def require_consent(run: Run) -> None:
    """Refuse a new fit on private data that may repeat one which the user has paid for."""
    config, store = run.config, run.store
    if config.refit or _is_paid(run):
        return
    if Charge(FITS, run.key, {}).was_paid(store):
        raise UsageError(
            f"This fit was paid for, but its files in {store.root} are lost or damaged. Restore "
            f"fits/{run.key} (or work/fits-{run.key}, if it never finished), or add refit=true "
            "to spend ε on a new fit."
        )
    eps = f"{config.eps:g}"
    if any(
        (entry["method"], f"{float(entry['eps']):g}") == (config.method.name, eps)
        and entry["code"] != code_and_defaults_hash(config)
        and not entry["attacked"]
        and (entry["guarantee"], entry["epsilon"]) != ("dp", 0)
        for entry in spending.entries(store).values()
    ):
        offers = " or ".join(f"fit={key}" for key in _offers(run)[:_OFFERED])
        use = f"To use its fit, add {offers} to `ppds run`. " if offers else ""
        raise UsageError(
            f"This store spent ε = {eps} on {config.method.name} under an earlier version or other "
            f"defaults.\n{use}To spend ε again on a new fit, add refit=true."
        )


def _is_paid(run: Run) -> bool:
    return bool(Charge(FITS, run.key, {}).entry(run.store))


def _of_winner(run: Run, winner: tuned.Winner) -> Run | None:
    """The run with the sweep's winning fit, unless the command or an edit asks for another."""
    key = winner.origin.fit if winner.origin else None
    fit = next((fit for fit in fits.stored_fits(run.store) if fit.id == key), None)
    if not (fit and fit.made and (stored_run := fits.runs_by_fit(run.store).get(key))):
        return None
    settings: Json = dict(stored_run["settings"])
    options = replace(run.config.data, selection_share=settings["data"]["selection_share"])
    config = replace(run.config, data=options)
    if (facts := config.dataset.facts) and options.count:
        size = round(options.count * run.paths.user_data(config).training_share(options))
        dataset = replace(config.dataset.with_size(size), facts=replace(facts, size=size))
        config = replace(config, dataset=dataset)
    swept, wanted = replace(run, config=config), run.inputs["method"]["settings"]
    off = run.config.method.off
    had = off | fit.made["settings"]
    same = all(had.get(name, value) == value for name, value in (off | wanted).items())
    if not same or _mismatch(swept, fit, stored_run):
        return None
    return _reused(swept, fit, stored_run)


def _same_command(run: Run) -> FitInStore | None:
    """The latest fit that the same typed settings made from the same records."""
    found = {
        request["time"]: fit
        for fit in fits.stored_fits(run.store)
        if fit.made
        and (request := fit.made["request"])
        and key_of(request["typed"]) == key_of(run.config.typed)
        and fit.made["inputs"]["version"] == inputs.VERSIONS["fits"]
        and not _mismatch(run, fit, None)
    }
    return found[max(found)] if found else None


def _offers(run: Run) -> list[str]:
    """The ids of the stored fits or runs that suit this command, for an error message."""
    config, runs = run.config, fits.runs_by_fit(run.store)
    typed = config.typed | {"eps": config.eps, "delta": config.delta}
    pinned = replace(run, config=replace(config, typed=typed))
    suited = [
        fit for fit in fits.stored_fits(run.store) if not _mismatch(pinned, fit, runs.get(fit.id))
    ]
    return [runs[fit.id]["id"] if fit.id in runs else fit.id for fit in suited]


def _mismatch(run: Run, fit: FitInStore, stored_run: StoredRun | None) -> str:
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
    if not _has_same_data(run, made):
        return _OTHER_DATA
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
    had["noise"] = _noise(made)
    had |= {f"method.{k}": v for k, v in (config.method.off | made["settings"]).items()}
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
    profile = _profile(fit, stored_run)
    if profile is None or profile == config.typed.get("profile", profile):
        return ""
    return f"it has profile={profile}"


def _noise(made: StartedFit) -> Literal["calibrated", "authors"]:
    return "authors" if "multiplier" in made["inputs"] else "calibrated"


def _has_same_data(run: Run, made: StartedFit) -> bool:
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


def _profile(fit: FitInStore, stored_run: StoredRun | None) -> str | None:
    request = fit.made and fit.made["request"]
    if request:
        return request["profile"]
    return stored_run["profile"] if stored_run else None


def _reused(run: Run, fit: FitInStore, stored_run: StoredRun | None) -> Run:
    """The run with a stored fit's settings, so that its record describes that fit."""
    if fit.made and (problem := fit.made.get("problem")):
        raise StoppedError(f"That fit stopped, and its ε is spent: under noise, {problem}.")
    normalised = fit.made and fit.made["inputs"].get("levels")
    config = replace(run.config, fit=fit.id, reused=True, before_normalising=not normalised)
    if stored_run:  # How its settings were chosen stays with them.
        after_sweep = config.after_sweep or stored_run["settings"]["after_sweep"]
        chosen_on = "test" if stored_run["settings"]["optimistic"] else None
        config = replace(config, after_sweep=after_sweep, chosen_on=chosen_on)
    if config.dataset.private and fit.made and fit.made["facts"]:
        config = config.with_learnt_facts(fit.made)
    elif config.dataset.private:
        config = migrations.with_facts(config, fit, run.paths.user_data(config))
    if not fit.made:
        return replace(run, config=migrations.with_old_defaults(config))
    today = config.method
    typed = {name: today.settings[name] for name in config.typed_sampling}
    theirs, eps = fit.made["inputs"], float(fit.made["inputs"]["eps"])
    earlier = stored_run["settings"]["method"]["settings"] if stored_run else {}
    sampling = {name: earlier[name] for name in earlier.keys() & today.sampling_only}
    config = config.with_settings(today.off | fit.made["settings"] | sampling | typed)
    version = theirs["method"]["version"]
    sampled_by = None if today.version == version else today.version
    config = replace(
        config,
        method=replace(config.method, version=version, sampled_by=sampled_by),
        eps=eps,
        delta=theirs["delta"],
        seed=theirs["seed"],
        noise=_noise(fit.made),
        multiplier=theirs.get("multiplier"),
        scenario=scenarios.scenario_of(eps, theirs["delta"], config.fraction),
        profile=_profile(fit, stored_run) or config.profile,
    )
    return replace(run, config=config)
