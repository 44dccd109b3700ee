"""What each dataset has cost in all of the user's stores, so that a new store resets no total.

It lies in the user's data folder, under a hash of each dataset's content. No export may show
anything of it, since whether two files have the same content depends on every record.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

from ppds_bench.core import Json, UsageError
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import HISTORY, StoredSpending
from ppds_bench.store.totals import Account

VARIABLE = "PPDS_HISTORY_DIR"
_OWNER = "this data"


def _folder(store: Store) -> Store:
    chosen = store.history or os.environ.get(VARIABLE)
    return Store(Path(chosen) if chosen else platformdirs.user_data_path("ppds") / "history")


@contextlib.contextmanager
def locked(store: Store) -> Iterator[None]:
    folder = _folder(store)
    try:
        folder.create(private=True)
    except UsageError:
        raise UsageError(
            f"Cannot write to {folder.root}, where ppds notes what your data has cost. "
            f"Name another folder in the environment variable {VARIABLE}."
        ) from None
    with folder.lock("history"):
        yield


@dataclass(frozen=True)
class Spent:
    """One content's account over all stores, as one store sees it."""

    content: str
    account: Account
    stores: dict[str, str]
    """Each entry's id → the path of its store, oldest first."""
    own_entries: frozenset[str]
    """The ids of those that are in this store."""

    @property
    def other_stores(self) -> list[str]:
        paths = (path for key, path in self.stores.items() if key not in self.own_entries)
        return list(dict.fromkeys(paths))

    def with_total(self, own: Account, epsilon: float | None, delta: float) -> "Spent":
        """With the typed total, or else this store's. Neither lowers one that was spent under."""
        totals = self.account.totals
        if epsilon is None and own.totals and not (totals and self.other_stores):
            epsilon, delta = own.totals[-1]["epsilon"], own.totals[-1]["delta"]
        if epsilon is None or (self.account.within and epsilon < totals[-1]["epsilon"]):
            return self
        return replace(self, account=self.account.with_total(epsilon, delta))

    def require_consent(self, refit: bool) -> None:
        """Without a total, a store's first fit of data that another has fitted needs `refit`."""
        if self.other_stores and not (self.account.totals or self.own_entries or refit):
            raise UsageError(
                f"This data has already cost ε = {self.account.spent:.4g} in the store "
                f"{self.other_stores[0]}, and a fit here would add to that.\n"
                "To use its fits, name that store with --store. To spend more, add refit=true."
            )

    def with_costs(self, costs: Sequence[StoredSpending]) -> "Spent":
        """With these fits, or a refusal if they would pass the total."""
        account = self.account
        account = replace(account, entries=[*account.entries, *_joining(account, costs)])
        try:
            self.account.require_room(_joining(self.account, costs))
        except UsageError as error:
            where = ", ".join(self.other_stores)
            raise UsageError(f"{error} It was also fitted in {where or 'this store'}.") from None
        return replace(self, account=account)

    def summary(self) -> Json:
        return self.account.summary() | {"other_stores": self.other_stores}


def _joining(account: Account, entries: Sequence[StoredSpending]) -> list[StoredSpending]:
    """The entries as they count toward this account's latest total, whatever their unit."""
    latest = len(account.totals) - 1 if account.totals else None
    return [{**entry, "unit": "", "total": latest if entry["mu"] else None} for entry in entries]


def read(store: Store, own: Account, content: str) -> Spent:
    """With those of the store's entries that the history lacks. An entry that does not say which
    data it was for counts for all that the store fits."""
    folder = _folder(store)
    saved = folder.note(HISTORY, folder.root / content)
    account = Account(saved["entries"], saved["totals"], _OWNER) if saved else Account([], [])
    stores = dict(saved["stores"]) if saved else {}
    mine = [entry for entry in own.charged if entry["content"] in (content, None)]
    lacking = [entry for entry in mine if entry["id"] not in stores]
    if account.entries or account.totals:
        account = replace(account, entries=[*account.entries, *_joining(account, lacking)])
    else:
        account = Account([{**entry, "unit": ""} for entry in lacking], own.totals, _OWNER)
    stores |= {entry["id"]: str(store.root) for entry in mine}
    return Spent(content, account, stores, frozenset(entry["id"] for entry in mine))


def write(store: Store, spent: Spent) -> None:
    folder, account = _folder(store), spent.account
    if account.entries or account.totals:
        (folder.root / spent.content).mkdir(exist_ok=True)
        fields = {"entries": account.entries, "stores": spent.stores, "totals": account.totals}
        folder.write_note(HISTORY, folder.root / spent.content, fields)
