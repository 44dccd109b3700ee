"""The store's journal of fits on private data. It holds the total, and admits each fit under it.

An entry is written before its fit starts, so it outlives a failure, and the fit's deletion.
What an export says of the journal never depends on the images, or it would show which fits share
one.
"""

import hmac
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from ppds_bench.core import Json
from ppds_bench.store import tickets
from ppds_bench.store.folder import Store, damaged
from ppds_bench.store.formats import (
    CHOICES,
    FITS,
    JOURNAL,
    SPENDING,
    StoredSpending,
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


def due(store: Store, bills: Sequence[Bill]) -> list[Bill]:
    return list({(b.stage, b.key): b for b in bills if not b.entry(store)}.values())


def planned(store: Store, bills: Sequence[Bill], total: tuple[float | None, float]) -> Account:
    """The account as it would be with these bills, or a refusal. It writes nothing."""
    before = account(store).with_total(*total)
    place = len(before.totals) - 1 if before.totals else None
    costs = [cast(StoredSpending, bill.cost | {"total": place}) for bill in due(store, bills)]
    before.require_room(costs)
    return Account([*before.entries, *costs], before.totals)


def admit(store: Store, bills: Sequence[Bill], total: tuple[float | None, float]) -> None:
    """Charge all the bills or none, under a lock, so that commands together cannot pass the
    total."""
    store.create(private=True)
    with store.lock("journal"):
        held = entries(store)
        fresh = {"secret": secrets.token_hex(16), "closed": []}
        journal: Json = dict(store.note(JOURNAL, store.root) or fresh)
        journal["entries"] = list(dict.fromkeys([*journal.get("entries", ()), *held]))
        if not journal.get("totals"):  # The first total holds, even if this command is refused.
            journal["totals"] = account(store).with_total(*total).totals
            store.write_note(JOURNAL, store.root, journal)
        journal["totals"] = totals = planned(store, bills, total).totals
        store.write_note(JOURNAL, store.root, journal)
        batch = secrets.token_hex(8)
        for bill in due(store, bills):  # A choice comes after its candidates.
            key, work = secrets.token_hex(8), store.work(SPENDING, "entry")
            entry = bill.cost | {
                "job": bill.key,
                "number": len(journal["entries"]) + 1,
                "total": len(totals) - 1 if totals else None,
                "batch": batch,
                "chooses": [Bill(FITS, fit, {}).entry(store) for fit in bill.candidates],
            }
            work.mkdir(exist_ok=True)
            store.commit(SPENDING, key, work, lambda out: entry)  # noqa: B023
            journal["entries"].append(key)
            store.write_note(JOURNAL, store.root, journal)
            tickets.issue(store.work(bill.stage, bill.key), key)
