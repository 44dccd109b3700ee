"""The guarantee that an export may claim: its fit's, or that of all that helped choose the fit."""

import math
from collections.abc import Sequence

from ppds_bench.core import Json, gaussian_dp
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.core.settings import validated
from ppds_bench.store import spending, totals
from ppds_bench.store.folder import Store, damaged
from ppds_bench.store.formats import FITS, RUNS, SWEEPS, StoredFit, StoredRun, StoredSpending

MOST_EPSILON, MOST_DELTA = 100, 0.001
"""Past these, the guarantee says too little to be called one."""
_RECEIPT = (
    "guarantee",
    "epsilon",
    "nominal_epsilon",
    "delta",
    "neighbours",
    "unit",
    "caveat",
    "noise",
    "releases",
)


def of_run(store: Store, run: StoredRun) -> Json | None:
    """What an export of the run would claim, if it has a fit."""
    fitted = store.read(FITS, run["stages"]["fit"] or "")
    return guarantee_of(store, run, fitted) if fitted else None


def guarantee_of(store: Store, run: StoredRun, fitted: StoredFit) -> Json:
    """The guarantee that an export of this run may claim.

    `covers` says whose cost it is: the `fit`'s, its `sweep`'s, or the store's `total`.
    """
    privacy = _claim_of_fit(fitted)
    if not run["settings"]["dataset"]["private"] or privacy["guarantee"] != "dp":
        return privacy
    journal = spending.entries(store)
    entry = journal.get(fitted.get("spending", ""))
    if not entry or not _agrees(privacy, dict(entry)):
        raise damaged(FITS, store.folder(FITS, fitted["id"]))
    choices = [other for other in journal.values() if other["chooses"]]
    among, sweep = _sweeps_of(entry, choices, journal)
    account = spending.account(store)
    after_sweep = bool(choices) and _follows_sweep(entry, run)
    mu, slack = _together([entry])
    if "facts_of" in fitted["inputs"]:  # Its entry leaves out the cost of the facts that it took.
        mu = gaussian_dp.mu_of(float(entry["epsilon"]), entry["delta"])
    if len(among) == 1 and _is_one_batch(entry, sweep, choices) and not after_sweep:
        delta = account.totals[entry["total"] or 0]["delta"]
        privacy |= {"epsilon": totals.combined(sweep, delta), "delta": delta, "covers": "sweep"}
        privacy["candidates"] = len(among[0]["chooses"])
        mu, slack = _together(sweep)
    elif among or after_sweep:
        privacy |= {"epsilon": account.totals[-1]["epsilon"], "delta": account.delta}
        privacy["covers"] = "total"
        mu = None  # A total may use a tenth of its δ as slack, which leaves no room for a smaller.
        if _has_other_unit(account, entry):
            return _none(privacy, "fits that protect another unit may have helped to choose it")
    return _final_claim(store, fitted, privacy, mu, slack)


def _claim_of_fit(fitted: StoredFit) -> Json:
    """The claim that the fit's receipt supports, whatever chose the fit."""
    receipt: Json = dict(fitted["privacy"])
    privacy: Json = {key: receipt[key] for key in _RECEIPT} | {
        "public": receipt.get("public", []),
        "covers": "fit",
        "at_smaller_delta": None,
    }
    if "pretrained" in receipt:
        privacy["pretrained"] = receipt["pretrained"]
    return privacy


def _sweeps_of(
    entry: StoredSpending, choices: list[StoredSpending], journal: dict[str, StoredSpending]
) -> tuple[list[StoredSpending], list[StoredSpending]]:
    """The choices that had this fit as a candidate, and all the entries of their sweeps."""
    # By job, because a candidate that was lost and fitted again has a second entry.
    jobs = {choice["id"]: {journal[fit]["job"] for fit in choice["chooses"]} for choice in choices}
    among = [choice for choice in choices if entry["job"] in jobs[choice["id"]]]
    candidates = [
        other
        for other in journal.values()
        if any(other["job"] in jobs[choice["id"]] for choice in among)
    ]
    return among, candidates + among


def _follows_sweep(entry: StoredSpending, run: StoredRun) -> bool:
    return entry["after_sweep"] or run["settings"]["after_sweep"]


def _has_other_unit(account: totals.Account, entry: StoredSpending) -> bool:
    return any(other["unit"] != entry["unit"] for other in account.charged)


def _is_one_batch(
    entry: StoredSpending, sweep: list[StoredSpending], choices: list[StoredSpending]
) -> bool:
    """Whether the sweep was admitted all at once, with no other sweep's choice before it."""
    # An earlier sweep's results may have shaped this one's list.
    earlier = [choice for choice in choices if (choice["number"] or 0) < (entry["number"] or 0)]
    return len({other["batch"] for other in sweep + earlier}) == 1


def _final_claim(
    store: Store, fitted: StoredFit, privacy: Json, mu: float | None, slack: float
) -> Json:
    """The claim with its ε at a smaller δ, or no guarantee if something voids it."""
    if reason := _void(store, fitted, privacy):
        return _none(privacy, reason)
    privacy["delta"] = max(privacy["delta"], gaussian_dp.MIN_DELTA)  # A stored fit may name less.
    if mu:
        privacy["at_smaller_delta"] = _at_smaller_delta(
            mu, slack, privacy["delta"], fitted["schema"]["size"]
        )
    return privacy


def _together(entries: Sequence[StoredSpending]) -> tuple[float | None, float]:
    """The entries' combined μ, if each has one, and the sum of their slack in δ."""
    slack = math.fsum(entry["slack"] or 0 for entry in entries)
    if any(entry["mu"] is None for entry in entries):
        return None, slack
    return math.hypot(*(entry["mu"] or 0 for entry in entries)), slack


def _at_smaller_delta(mu: float, slack: float, delta: float, size: int) -> Json | None:
    """The ε at a δ below one over the size, if that is below `delta` and the slack allows it.

    The slack takes at most half of that δ, and the curve gets nine tenths of the rest.
    """
    tenth = 10.0 ** math.floor(math.log10(0.1 / size))
    least = max(2 * slack, gaussian_dp.MIN_DELTA)
    for smaller in (float(f"{tenth * factor:.0e}") for factor in (1, 2, 5, 10, 20, 50)):
        if least <= smaller < min(delta, 1 / size):
            return {"epsilon": gaussian_dp.epsilon_of(mu, smaller - slack), "delta": smaller}
        if smaller >= delta:
            break
    return None


def _none(privacy: Json, reason: str) -> Json:
    return privacy | {"guarantee": "none", "epsilon": None, "delta": None, "caveat": reason}


def _agrees(privacy: Json, entry: Json) -> bool:
    """Whether a fit's receipt matches its entry in the journal.

    A fit of format 1 states what it spent, which is a little under what it was charged.
    """
    charged, stated = float(entry["epsilon"]), privacy["epsilon"]
    close = stated == charged if entry["mu"] else stated is not None and stated <= charged
    same = (
        entry["guarantee"] == "dp"
        and entry["delta"] == privacy["delta"]
        and entry["unit"] == privacy["unit"]
    )
    return close and same


def _void(store: Store, fitted: StoredFit, privacy: Json) -> str | None:
    """Why the claim is no real guarantee, or None."""
    if privacy["epsilon"] > MOST_EPSILON:
        return f"an ε of {privacy['epsilon']:.4g} is above {MOST_EPSILON}, and promises nothing"
    if privacy["delta"] > MOST_DELTA:
        return f"a δ of {privacy['delta']:.4g} is above {MOST_DELTA}, and lets whole records out"
    for sweep in store.records(SWEEPS):
        if (
            sweep.get("older_code")
            and sweep["settings"]["dataset"]["private"]
            and len(sweep["trials"]) > 1
        ):
            won = (store.read(RUNS, key) for key in sweep["runs"])
            if any(run and run["stages"]["fit"] == fitted["id"] for run in won):
                return "an earlier version's sweep chose it by scores that had no noise"
    return None


def other_fits(store: Store, fitted: StoredFit, kind: Kind) -> Json:
    """Count the other fits: all those on private data, or those on this fit's public dataset."""
    if "spending" not in fitted:
        return _others_on_public_data(store, fitted, kind)
    journal, account = spending.entries(store), spending.account(store)
    unit = journal.pop(fitted["spending"])["unit"]
    fits = [entry for entry in journal.values() if not entry["chooses"]]
    # How many fits the attacks make depends on the exact records, so not even their number leaves.
    leaving = [entry for entry in fits if entry["exportable"]]
    sound_fits = [
        entry for entry in leaving if entry["guarantee"] == "dp" and entry["unit"] == unit
    ]
    done = spending.finished(store)
    return {
        "private": len(sound_fits),
        "unprotected": len(leaving) - len(sound_fits),
        "older": sum(entry["mu"] is None for entry in sound_fits),
        "without_result": sum(entry["id"] not in done for entry in leaving),
        "outside": sum(entry["total"] is None for entry in account.charged),
        "totals": [total["epsilon"] for total in account.totals],
        **account.summary(),
    }


def _others_on_public_data(store: Store, fitted: StoredFit, kind: Kind) -> Json:
    def signature(fit: StoredFit) -> object:
        return fit["kind"] == kind.name and validated(kind.schema_type, fit["schema"]).signature()

    beside = (
        fit for fit in store.records(FITS) if "spending" not in fit and fit["id"] != fitted["id"]
    )
    alike = [fit["privacy"] for fit in beside if signature(fit) == signature(fitted)]
    sound = [receipt for receipt in alike if receipt["guarantee"] == "dp"]
    return {"private": len(sound), "unprotected": len(alike) - len(sound)}
