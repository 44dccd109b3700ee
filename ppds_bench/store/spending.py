"""The store's journal of fits on private data. It holds the total, and admits each fit under it.

An entry is written before its fit starts, so it outlives a failure, and the fit's deletion.
What an export says of the journal never depends on the images, or it would show which fits share
one.
"""

import hmac
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from ppds_bench.core import Json, UsageError
from ppds_bench.store import history, tickets
from ppds_bench.store.folder import Store, damaged
from ppds_bench.store.formats import (
    CHOICES,
    FITS,
    JOURNAL,
    SPENDING,
    StoredSpending,
    Total,
)
from ppds_bench.store.totals import Account


@dataclass(frozen=True)
class Bill:
    """One job that needs an entry, unless the store has its result or its ticket."""

    stage: str
    key: str
    cost: Json
    candidates: Sequence[str] = ()
    """For a sweep's choice, the keys of its fits."""

    def entry(self, store: Store) -> str | None:
        # In this order, because a ticket goes only once the result is stored.
        ticket = tickets.entry(store.work(self.stage, self.key))
        if ticket and store.folder(SPENDING, ticket).exists() and not is_closed(store, ticket):
            return ticket
        if self.stage == CHOICES:
            choice = store.read(CHOICES, self.key)
            return choice["spending"] if choice else None
        fit = store.read(FITS, self.key, "generator.npz")
        return fit.get("spending") if fit else None

    def was_paid(self, store: Store) -> bool:
        """Whether an earlier start of this job has been charged."""
        return any(entry["job"] == self.key for entry in entries(store).values())


class Terms(NamedTuple):
    """What a command says about its spending, beside its bills."""

    total_eps: float | None
    total_delta: float
    contents: Sequence[str] = ()
    """The hashes of the private data that it reads."""
    refit: bool = False


def entries(store: Store) -> dict[str, StoredSpending]:
    """The whole journal. A gap in it is an error, because it hides what was spent."""
    journal = store.note(JOURNAL, store.root)
    keys = {folder.name for folder in store.root.glob(f"{SPENDING}/[!.]*/")} | finished(store)
    found = {}
    for key in sorted(keys.union(journal["entries"] if journal else ())):
        if not (entry := store.read(SPENDING, key)):
            raise damaged(SPENDING, store.folder(SPENDING, key))
        found[key] = entry
    if not store.note(JOURNAL, store.root) and any(entry["number"] for entry in found.values()):
        raise damaged(JOURNAL, store.root / JOURNAL)
    return found


def finished(store: Store) -> set[str]:
    """The entries whose results are stored."""
    fits = {fit["spending"] for fit in store.records(FITS) if "spending" in fit}
    return fits | {choice["spending"] for choice in store.records(CHOICES)}


def account(store: Store) -> Account:
    held, journal = entries(store), store.note(JOURNAL, store.root)
    found = Account(list(held.values()), journal["totals"] if journal else [])
    if not found.holds:  # As when an older journal was restored.
        raise damaged(JOURNAL, store.root / JOURNAL)
    return found


def close(store: Store, entry: str) -> None:
    """An entry pays for one result, so a restored ticket cannot make a second under its noise."""
    if is_closed(store, entry):
        return
    with store.lock("journal"):
        if not (journal := store.note(JOURNAL, store.root)):
            raise damaged(JOURNAL, store.root / JOURNAL)
        store.write_note(JOURNAL, store.root, {**journal, "closed": [*journal["closed"], entry]})


def is_closed(store: Store, entry: str) -> bool:
    journal = store.note(JOURNAL, store.root)
    return journal is not None and entry in journal["closed"]


def token(store: Store, digest: str) -> str:
    """Names a dataset within this store alone, so it may stand in a file that people share."""
    journal = store.note(JOURNAL, store.root)
    return (
        hmac.digest(journal["secret"].encode(), digest.encode(), "sha256").hex()[:8]
        if journal
        else ""
    )


def split_key(store: Store) -> bytes:
    """The secret key of every choice by hash. A store gets it on first use, and keeps it."""
    if not (journal := store.note(JOURNAL, store.root)):
        keep_total(store, Terms(None, 0.0))
        return split_key(store)
    return hmac.digest(journal["secret"].encode(), b"split", "sha256")


def due(store: Store, bills: Sequence[Bill]) -> list[Bill]:
    return list({(b.stage, b.key): b for b in bills if not b.entry(store)}.values())


def summary(store: Store, bills: Sequence[Bill], terms: Terms) -> Json:
    """What will have been spent with these bills, or a refusal. It writes nothing."""
    after, everywhere = _planned(store, bills, terms)
    found = after.summary()
    for spent in everywhere:
        if spent.other_stores:
            found["all_stores"] = spent.summary()
            if found["left"] is not None and spent.account.left is not None:
                found["left"] = min(found["left"], spent.account.left)
    return found


def _planned(
    store: Store, bills: Sequence[Bill], terms: Terms
) -> tuple[Account, list[history.Spent]]:
    """The store's account and each content's as they would be with these bills, or a refusal."""
    held = account(store)
    before = held.with_total(terms.total_eps, terms.total_delta)
    place = len(before.totals) - 1 if before.totals else None
    costs = [cast(StoredSpending, bill.cost | {"total": place}) for bill in due(store, bills)]
    before.require_room(costs)
    everywhere = []
    for content in terms.contents:
        spent = history.read(store, held, content)
        new = [cost for cost in Account(costs, []).charged if cost["content"] == content]
        if new:
            spent.require_consent(terms.refit)
        if new or not spent.other_stores:
            spent = spent.with_total(before, terms.total_eps, terms.total_delta)
        everywhere.append(spent.with_costs(new))
    return Account([*before.entries, *costs], before.totals), everywhere


def keep_total(store: Store, terms: Terms) -> None:
    """Start the journal if there is none. A first total holds even if its command is refused."""
    store.create(private=True)
    with store.lock("journal"):
        held = entries(store)
        fresh = {"secret": secrets.token_hex(16), "closed": [], "entries": [], "totals": []}
        journal: Json = dict(store.note(JOURNAL, store.root) or fresh)
        journal["entries"] = list(dict.fromkeys([*journal["entries"], *held]))
        if not journal["totals"]:
            first = account(store).with_total(terms.total_eps, terms.total_delta)
            journal["totals"] = first.totals
        store.write_note(JOURNAL, store.root, journal)


def admit(store: Store, bills: Sequence[Bill], terms: Terms) -> None:
    """Charge all the bills or none, under locks, so that commands together cannot pass a total."""
    keep_total(store, terms)
    with store.lock("journal"), history.locked(store):
        bills = due(store, bills)
        try:
            after, everywhere = _planned(store, bills, terms)
        except UsageError:
            _update_history(store, terms)
            raise
        journal: Json = dict(store.note(JOURNAL, store.root) or {}) | {"totals": after.totals}
        store.write_note(JOURNAL, store.root, journal)
        _update_history(store, terms, {spent.content: spent.account.totals for spent in everywhere})
        batch = secrets.token_hex(8)
        for bill in bills:  # A choice comes after its candidates.
            key, work = secrets.token_hex(8), store.work(SPENDING, "entry")
            entry = bill.cost | {
                "job": bill.key,
                "number": len(journal["entries"]) + 1,
                "total": len(after.totals) - 1 if after.totals else None,
                "batch": batch,
                "chooses": [Bill(FITS, fit, {}).entry(store) for fit in bill.candidates],
            }
            work.mkdir(exist_ok=True)
            store.commit(SPENDING, key, work, lambda out: entry)  # noqa: B023
            journal["entries"].append(key)
            store.write_note(JOURNAL, store.root, journal)
            tickets.issue(store.work(bill.stage, bill.key), key)
        _update_history(store, terms)


def _update_history(
    store: Store, terms: Terms, totals: Mapping[str, Sequence[Total]] | None = None
) -> None:
    """Copy the store's entries to the history of each content, and set any new `totals` there."""
    held = account(store)
    for content in terms.contents:
        spent = history.read(store, held, content)
        if totals and totals[content]:
            spent = replace(spent, account=replace(spent.account, totals=totals[content]))
        history.write(store, spent)
