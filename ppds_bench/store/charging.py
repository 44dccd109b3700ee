"""Charges fits to the journal, if the store's total and the data's total both allow them."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from ppds_bench.core import Json
from ppds_bench.store import history, reservations, spending
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS, JOURNAL, RUNS, SPENDING, StoredSpending
from ppds_bench.store.spending import Charge
from ppds_bench.store.totals import Account


@dataclass(frozen=True)
class SpendingOptions:
    """What a command says about its spending, beside its charges."""

    total_eps: float | None
    total_delta: float
    contents: Mapping[str, str] = field(default_factory=dict)
    """For each private dataset that it reads, its runs' digest by the hash of its content."""
    refit: bool = False


def summary(store: Store, charges: Sequence[Charge], terms: SpendingOptions) -> Json:
    """What will have been spent after these charges, or a refusal. It writes nothing."""
    after, histories = _planned(store, spending.due(store, charges), terms)
    found = after.summary()
    for spent in histories:
        if spent.other_stores:
            found["all_stores"] = spent.summary()
            if found["left"] is not None and spent.account.left is not None:
                found["left"] = min(found["left"], spent.account.left)
    return found


def keep_first_total(store: Store, terms: SpendingOptions) -> None:
    """Store a total where there is none yet, so that it holds even if its command is refused."""
    spending.start_journal(store)
    with store.lock("journal"), history.locked(store):
        held = spending.account(store)
        if not held.totals:
            _update_journal(
                store, totals=held.with_total(terms.total_eps, terms.total_delta).totals
            )
        for spent in _histories(store, terms):
            history.write(store, spent.with_first_total(terms.total_eps, terms.total_delta))


def reserve_budget(store: Store, charges: Sequence[Charge], terms: SpendingOptions) -> None:
    """Record all the charges or none, under locks, so that parallel commands keep to a total."""
    keep_first_total(store, terms)
    with store.lock("journal"), history.locked(store):
        charges = spending.due(store, charges)
        after, planned = _planned(store, charges, terms)
        _update_journal(store, totals=after.totals)
        for spent, plan in zip(_histories(store, terms), planned, strict=True):
            account = replace(spent.account, totals=plan.account.totals)
            history.write(store, replace(spent, account=account, total_set_by=plan.total_set_by))
        batch = secrets.token_hex(8)
        for charge in charges:  # A choice comes after its candidates.
            _charge(store, charge, batch)
        if charges:
            for spent in _histories(store, terms):
                history.write(store, spent)


def _charge(store: Store, charge: Charge, batch: str) -> None:
    journal = store.read_note(JOURNAL, store.root)
    assert journal
    key, work = secrets.token_hex(8), store.work(SPENDING, "entry")
    entry = charge.cost | {
        "job": charge.key,
        "number": len(journal["entries"]) + 1,
        "total": len(journal["totals"]) - 1 if journal["totals"] else None,
        "batch": batch,
        "chooses": [Charge(FITS, fit, {}).entry(store) for fit in charge.candidates],
    }
    work.mkdir(exist_ok=True)
    store.commit(SPENDING, key, work, lambda out: entry)
    _update_journal(store, entries=[*journal["entries"], key])
    reservations.issue(store.work(charge.stage, charge.key), key)


def _update_journal(store: Store, **fields: object) -> None:
    store.write_note(
        JOURNAL, store.root, {**(store.read_note(JOURNAL, store.root) or {}), **fields}
    )


def _planned(
    store: Store, charges: Sequence[Charge], terms: SpendingOptions
) -> tuple[Account, list[history.Spent]]:
    """The store's account and each dataset's history after these charges, or a refusal."""
    before = spending.account(store).with_total(terms.total_eps, terms.total_delta)
    place = len(before.totals) - 1 if before.totals else None
    costs = [cast(StoredSpending, charge.cost | {"total": place}) for charge in charges]
    before.require_room(costs)
    histories = []
    for spent in _histories(store, terms):
        if new := [c for c in Account(costs, []).charged if c["content"] == spent.content]:
            spent.require_consent(store, terms.refit)
        if terms.total_eps and new:
            spent = spent.with_total(terms.total_eps, terms.total_delta)
        elif before.totals and (new or spent.store_entries):
            spent = spent.with_stores_total(before.totals[-1])
        histories.append(spent.with_costs(new))
    return Account([*before.entries, *costs], before.totals), histories


def _histories(store: Store, terms: SpendingOptions) -> list[history.Spent]:
    """Each dataset's spending in all stores, including this store's entries for it."""
    held = spending.account(store)
    store_id = spending.token(store, "store")
    found = []
    for content, digest in terms.contents.items():
        older = _older_entries(store, held, digest)
        entries = [e for e in held.charged if e["content"] == content or e["id"] in older]
        found.append(history.read(store, store_id, replace(held, entries=entries), content))
    return found


def _older_entries(store: Store, held: Account, digest: str) -> set[str]:
    """The ids of the dataset's entries from before entries named their content."""
    unnamed = [entry for entry in held.charged if not entry["content"]]
    if not unnamed:
        return set()
    runs = (run for run in store.records(RUNS) if run["settings"]["dataset"]["digest"] == digest)
    fits = (store.read(FITS, run["stages"]["fit"] or "") for run in runs)
    used = {fit.get("spending") for fit in fits if fit}
    batches = {entry["batch"] for entry in unnamed if entry["id"] in used} - {None}
    return {entry["id"] for entry in unnamed if entry["id"] in used or entry["batch"] in batches}
