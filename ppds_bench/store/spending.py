"""The store's journal of fits on private data. It holds the total and the store's secret.

An entry is written before its fit starts, so it outlives a failure, and the fit's deletion.
An export counts all its fits, whatever their data, or it would show which fits share a dataset.
"""

import hmac
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from ppds_bench.core import Json
from ppds_bench.store import reservations
from ppds_bench.store.folder import Store, damaged
from ppds_bench.store.formats import (
    CHOICES,
    FITS,
    JOURNAL,
    SPENDING,
    Journal,
    StoredSpending,
)
from ppds_bench.store.totals import Account


@dataclass(frozen=True)
class Charge:
    """The cost of one job, which is due unless the store has its result or its reservation."""

    stage: str
    key: str
    cost: Json
    candidates: Sequence[str] = ()
    """For a sweep's choice, the keys of its fits."""

    def entry(self, store: Store) -> str | None:
        """The id of the journal entry that pays for this job, or None if it is still due."""
        # In this order, because a reservation goes only once the result is stored.
        reservation = reservations.entry(store.work(self.stage, self.key))
        if (
            reservation
            and store.folder(SPENDING, reservation).exists()
            and not is_closed(store, reservation)
        ):
            return reservation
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
    journal = store.read_note(JOURNAL, store.root)
    keys = {folder.name for folder in store.root.glob(f"{SPENDING}/[!.]*/")} | finished(store)
    found = {}
    for key in sorted(keys.union(journal["entries"] if journal else ())):
        if not (entry := store.read(SPENDING, key)):
            raise damaged(SPENDING, store.folder(SPENDING, key))
        found[key] = entry
    if not store.read_note(JOURNAL, store.root) and any(
        entry["number"] for entry in found.values()
    ):
        raise damaged(JOURNAL, store.root / JOURNAL)
    return found


def finished(store: Store) -> set[str]:
    """The entries whose results are stored."""
    fits = {fit["spending"] for fit in store.records(FITS) if "spending" in fit}
    return fits | {choice["spending"] for choice in store.records(CHOICES)}


def account(store: Store) -> Account:
    held, journal = entries(store), store.read_note(JOURNAL, store.root)
    found = Account(list(held.values()), journal["totals"] if journal else [])
    if not found.holds:  # As when an older journal was restored.
        raise damaged(JOURNAL, store.root / JOURNAL)
    return found


def close(store: Store, entry: str) -> None:
    """Mark an entry as used, so that a restored reservation cannot reuse its noise."""
    if is_closed(store, entry):
        return
    with store.lock("journal"):
        if not (journal := store.read_note(JOURNAL, store.root)):
            raise damaged(JOURNAL, store.root / JOURNAL)
        store.write_note(JOURNAL, store.root, {**journal, "closed": [*journal["closed"], entry]})


def is_closed(store: Store, entry: str) -> bool:
    journal = store.read_note(JOURNAL, store.root)
    return journal is not None and entry in journal["closed"]


def token(store: Store, digest: str) -> str:
    """A name for a dataset that means nothing outside this store, and so may be shared."""
    journal = store.read_note(JOURNAL, store.root)
    if not journal:
        return ""
    return hmac.digest(journal["secret"].encode(), digest.encode(), "sha256").hex()[:8]


def start_journal(store: Store) -> Journal:
    """The journal, which this starts if there is none. It lists every entry afterwards."""
    store.create(private=True)
    with store.lock("journal"):
        held = entries(store)
        fresh = {"secret": secrets.token_hex(16), "closed": [], "entries": [], "totals": []}
        journal: Json = dict(store.read_note(JOURNAL, store.root) or fresh)
        journal["entries"] = list(dict.fromkeys([*journal["entries"], *held]))
        store.write_note(JOURNAL, store.root, journal)
    return cast(Journal, journal)


def split_key(store: Store) -> bytes:
    """The secret key of every choice by hash. A store gets it on first use, and keeps it."""
    journal = store.read_note(JOURNAL, store.root) or start_journal(store)
    return hmac.digest(journal["secret"].encode(), b"split", "sha256")


def due(store: Store, charges: Sequence[Charge]) -> list[Charge]:
    """The charges that are not yet paid, each once."""
    unpaid = {(charge.stage, charge.key): charge for charge in charges if not charge.entry(store)}
    return list(unpaid.values())
