"""Lets a fit take the facts that an earlier one learnt, and ask for none.

If the facts cost μ₀², the new method gets μ² − μ₀². The export thus rests on two steps, the earlier
questions and the new method, which together stay within μ. So it states the new fit's whole ε and
δ, and lists both releases. The slack for the earlier thresholds lies within that δ.

The new ε and δ may be no smaller than the earlier fit's. Then the questions fit into the new budget
whatever their answers were. The records, the schema and the split must be the same too, and the
earlier fit must not be a sweep's. Choosing among several fits' facts by their scores is outside ε.

The store's total has paid for the questions already, and is charged only μ² − μ₀², with the whole
slack. That amount follows from earlier answers, which the composition allows.
"""

from dataclasses import replace

from ppds_bench.core import UsageError
from ppds_bench.pipeline import inputs, migrations
from ppds_bench.pipeline.fit_matching import OTHER_DATA, has_same_data
from ppds_bench.pipeline.run import Run
from ppds_bench.store import fits
from ppds_bench.store.fits import FitInStore


def with_source(run: Run) -> Run:
    """The run with the whole id of the fit that `facts=` names, or a refusal."""
    config = run.config
    if not config.facts:
        return run
    if config.fit:
        raise UsageError("fit= uses a stored fit whole, and facts= makes a new one. Keep one.")
    if not run.accounting.protected:
        raise UsageError("facts= is for a fit of private data that has a guarantee. Drop it.")
    source, _ = fits.find_by_id(run.store, config.facts)
    if reason := _unsuited(run, source):
        raise UsageError(f"facts={config.facts} does not suit this command: {reason}.")
    typed = config.typed | {"facts": source.id}
    return replace(run, config=replace(config, facts=source.id, typed=typed))


def require_same_split(run: Run) -> None:
    """Refuse a new fit that would be scored on rows from which its facts were learnt."""
    config = run.config
    made = fits.find_by_id(run.store, config.facts)[0].made if config.facts else None
    if made and migrations.has_quick_hashes(made, run.paths.user_data(config)):
        raise UsageError(
            f"facts={config.facts} does not suit this command: "
            "an earlier version learnt those facts under another split. Drop it."
        )


def _unsuited(run: Run, source: FitInStore) -> str:
    """Why the run cannot take this fit's facts, or an empty string if it can."""
    config, made, entry = run.config, source.made, source.entry
    if not (source.finished and made):
        return "that fit is unfinished"
    if not (entry and entry["mu"] and made["learning"]):
        return "that fit learnt no facts with noise"
    is_current = made["inputs"]["version"] == inputs.VERSIONS["fits"] and made["split"] == "keyed"
    if made["fault"] or not is_current:
        return "an earlier version learnt those facts in another way"
    if not has_same_data(run, made):
        return f"{OTHER_DATA} and schema"
    if config.data.selection_share:  # Such a fit may have been named because it won a sweep.
        return "the ε of a sweep's fit does not cover how it was chosen"
    eps, delta = float(entry["eps"]), entry["delta"]
    if config.eps < eps or config.delta < delta:
        return (
            f"those facts were learnt within eps={eps:g} delta={delta:g}, "
            "and a fit that counts their cost needs at least those"
        )
    return ""
