"""Picks the fit that a run uses, so that an upgrade never spends ε unasked. See docs/store.md.

On private data, a run takes the first of these:

- The fit with the same key. This holds even under `refit=true`.
- A fit that the same typed settings made from the same records, which covers a changed default,
  schedule, saved winner or plug-in. Fits of format 1 did not record what was typed, and are left
  out, as are fits from before a leak was mended. A sweep compares settings, so it skips this step.
- A new fit, unless the store has spent this ε on this method under an earlier version or other
  defaults. The user must then choose `fit=ID` or `refit=true`.

With `fit=ID`, the fit brings its own method, ε, seed and settings, and needs no `data.unit`. A
typed setting that contradicts it is refused, unless only sampling reads it. A stored fit keeps its
own split, so one whose split had no key is replaced only by a fit with another `seed`.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ppds_bench.config import RunConfig, scenarios, tuned
from ppds_bench.config.overrides import split
from ppds_bench.core import Json, UsageError
from ppds_bench.core.errors import StoppedError
from ppds_bench.core.facts import SplitScheme
from ppds_bench.core.keys import code_digest, key_of
from ppds_bench.data import made_up
from ppds_bench.pipeline import fact_reuse, inputs, migrations
from ppds_bench.pipeline.fit_matching import has_other_schema, mismatch, noise_of, profile_of
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.store import fits, spending
from ppds_bench.store.fits import FitInStore
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS, STARTED, StoredRun
from ppds_bench.store.spending import Charge

_OFFERED = 3


def configure(overrides: Sequence[str], store: Store, paths: Paths) -> RunConfig:
    """The run's config. With fit=ID, the stored run supplies the settings that were left out."""
    typed = {key.lower(): text for key, text in split(overrides).items()}
    if typed.get("fit", "null") == "null":
        return paths.configure(overrides)
    fit, stored_run = fits.find_by_id(store, typed["fit"])
    known: Json = {"method": fit.made["inputs"]["method"]["name"]} if fit.made else {}
    if profile := profile_of(fit, stored_run):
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


def with_stored_facts(run: Run) -> tuple[Run, Path | None]:
    """As `with_reused_fit`, and with the facts of its private fit, if that is stored."""
    run, winner = with_reused_fit(run)
    stored = run.stored_fit() if run.config.dataset.private else None
    return run.with_learnt_facts(stored) if stored else run, winner


def with_reused_fit(run: Run) -> tuple[Run, Path | None]:
    """The run with any saved winner or earlier fit that it is to use, and that winner's file."""
    run = fact_reuse.with_source(run)
    config = run.config
    if config.fit and config.refit:
        raise UsageError("fit= uses a stored fit, and refit=true makes a new one. Keep one.")
    if config.total_eps and not config.dataset.private:
        raise UsageError(f"total_eps is for private data, and {config.dataset.name} is public.")
    path = None if config.fit else tuned.in_use(config, run.paths.config_dir)
    if config.dataset.private and not config.fit:
        run, path = _with_paid_winner(run)
    if path is None:
        return _looked_up(run, None), None
    winner = tuned.read(path)
    run = _looked_up(run, winner)
    if winner.origin and winner.origin.fit == run.key:  # Its sweep's cost covers this fit.
        run = replace(run, config=replace(run.config, after_sweep=False))
    elif run.config.reused:
        return run, None
    if not tuned.is_shipped(path):
        run.progress.note(f"Using the sweep's winner in {path}; tuned=false leaves it out.")
    return replace(run, config=replace(run.config, chosen_on=winner.chosen_on)), path


def _with_paid_winner(run: Run) -> tuple[Run, Path | None]:
    """On private data, a winner is used only if this store's total covers its sweep."""
    config, folder = run.config, run.paths.config_dir
    token = spending.token(run.store, config.dataset.digest or "")
    path = tuned.in_use(config, folder, token) if token else None
    origin = tuned.read(path).origin if path else None
    if origin and origin.data == token:
        return replace(run, config=replace(tuned.applied(config, path), after_sweep=True)), path
    if others := tuned.winners_for_data_name(config, folder):
        run.progress.note(
            f"{others[0]} is not used: this store's total does not cover how it was chosen."
        )
    return run, None


def _looked_up(run: Run, winner: tuned.Winner | None) -> Run:
    """The run as it is, or with the settings of the earlier fit that it is to reuse."""
    config, note = run.config, run.progress.note
    if config.fit:
        fit, stored_run = fits.find_by_id(run.store, config.fit)
        if reason := mismatch(run, fit, stored_run):
            raise UsageError(f"fit={config.fit} does not suit this command: {reason}.")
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
    run = replace(run, config=replace(config, split=split_scheme_of([run])))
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
    fact_reuse.require_same_split(run)
    return run


def split_scheme_of(runs: Sequence[Run]) -> SplitScheme:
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
    made = store.read(FITS, run.key) or store.read_note(STARTED, store.work(FITS, run.key))
    if made and made["fault"]:
        return made["fault"]
    return migrations.fault_of_split(run.config, run.paths.user_data(run.config))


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
    earlier = {
        entry["job"]
        for entry in spending.entries(store).values()
        if (entry["method"], f"{float(entry['eps']):g}") == (config.method.name, eps)
        and entry["code"] != code_and_defaults_hash(config)
        and not entry["attacked"]
        and (entry["guarantee"], entry["epsilon"]) != ("dp", 0)
    }
    if not earlier:
        return
    offers = " or ".join(f"fit={key}" for key in _offers(run)[:_OFFERED])
    use = f"To use its fit, add {offers} to `ppds run`. " if offers else ""
    cause = "under an earlier version or other defaults"
    made = (fit.made for fit in fits.stored_fits(store) if fit.id in earlier and fit.made)
    if not offers and any(has_other_schema(run, each) for each in made):
        cause = (
            "with another schema or other data.* settings, so that fit cannot be used. "
            "ppds asks first because its version or defaults have changed too"
        )
    raise UsageError(
        f"This store spent ε = {eps} on {config.method.name} {cause}.\n"
        f"{use}To spend ε again on a new fit, add refit=true."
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
    if not same or mismatch(swept, fit, stored_run):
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
        and not mismatch(run, fit, None)
    }
    return found[max(found)] if found else None


def _offers(run: Run) -> list[str]:
    """The ids of the stored fits or runs that suit this command, for an error message."""
    config, runs = run.config, fits.runs_by_fit(run.store)
    typed = config.typed | {"eps": config.eps, "delta": config.delta}
    pinned = replace(run, config=replace(config, typed=typed))
    suited = [
        fit for fit in fits.stored_fits(run.store) if not mismatch(pinned, fit, runs.get(fit.id))
    ]
    return [runs[fit.id]["id"] if fit.id in runs else fit.id for fit in suited]


def _reused(run: Run, fit: FitInStore, stored_run: StoredRun | None) -> Run:
    """The run with a stored fit's settings, so that its record describes that fit."""
    if fit.made and (problem := fit.made.get("problem")):
        raise StoppedError(f"That fit stopped, and its ε is spent: under noise, {problem}.")
    normalised = fit.made and fit.made["inputs"].get("levels")
    config = replace(run.config, fit=fit.id, reused=True, before_normalising=not normalised)
    if fit.made and config.dataset.from_user:
        data = run.paths.user_data(config)
        config = replace(config, quick_hashes=migrations.has_quick_hashes(fit.made, data))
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
        noise=noise_of(fit.made),
        multiplier=theirs.get("multiplier"),
        scenario=scenarios.scenario_of(eps, theirs["delta"], config.fraction),
        profile=profile_of(fit, stored_run) or config.profile,
    )
    return replace(run, config=config)
