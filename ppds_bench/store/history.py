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
from ppds_bench.core.facts import RECORD
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import HISTORY, StoredSpending, Total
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
    """What one dataset has cost in all stores, as one store sees it."""

    content: str
    account: Account
    stores: dict[str, str]
    """The path of each entry's store, by the entry's id, oldest first."""
    total_set_by: str
    store_id: str
    store_entries: frozenset[str]
    """The ids of the entries that are in this store."""

    @property
    def other_stores(self) -> list[str]:
        paths = (path for key, path in self.stores.items() if key not in self.store_entries)
        return list(dict.fromkeys(paths))

    def with_first_total(self, epsilon: float | None, delta: float) -> "Spent":
        """The history with this total, if it has none. One below what is spent admits no more."""
        if epsilon is None or self.account.totals:
            return self
        account = replace(self.account, totals=[{"epsilon": epsilon, "delta": delta}])
        return replace(self, account=account, total_set_by=self.store_id)

    def with_total(self, epsilon: float, delta: float) -> "Spent":
        account = self.account.with_total(epsilon, delta)
        if account.totals == self.account.totals:
            return self
        return replace(self, account=account, total_set_by=self.store_id)

    def with_stores_total(self, total: Total) -> "Spent":
        """The history with the store's total, if it has none or this store set a lower one."""
        totals = self.account.totals
        if (
            totals
            and self.total_set_by == self.store_id
            and total["epsilon"] > totals[-1]["epsilon"]
        ):
            return self.with_total(total["epsilon"], total["delta"])
        return self.with_first_total(total["epsilon"], total["delta"])

    def require_consent(self, store: Store, refit: bool) -> None:
        """Refuse a store's first fit of data fitted elsewhere, without a total or `refit`."""
        has_total = self.account.totals and self.total_set_by != self.store_id
        if not self.other_stores or has_total or self.store_entries or refit:
            return
        first = self.other_stores[0]
        remedy = "To use its fits, name that store with --store."
        if first == str(store.root):
            remedy = "That store has since been moved or deleted."
        raise UsageError(
            f"This data has already cost ε = {self.account.spent:.4g} in the store {first}, and a "
            f"fit here would add to that.\n{remedy} To spend more, add refit=true."
        )

    def with_costs(self, costs: Sequence[StoredSpending]) -> "Spent":
        """The history with these fits, or a refusal if they would pass the total."""
        account, new = self.account, _under_latest_total(self.account, costs)
        where = f"It was also fitted in {', '.join(self.other_stores) or 'this store'}."
        people = sorted({entry["unit"] for entry in account.within} - {RECORD})
        if people and any(cost["unit"] == RECORD for cost in costs):
            raise UsageError(
                f"This data's total is for people, which data.unit=record would void. {where}\n"
                f"Use data.unit={people[0]}."
            )
        # Two stores may name the same people's column differently.
        unitless = replace(account, entries=_without_units(account.entries))
        try:
            unitless.require_room(_without_units(new))
        except UsageError as error:
            raise UsageError(f"{error} {where}") from None
        return replace(self, account=replace(account, entries=[*account.entries, *new]))

    def summary(self) -> Json:
        return self.account.summary() | {"other_stores": self.other_stores}


def _without_units(entries: Sequence[StoredSpending]) -> list[StoredSpending]:
    return [{**entry, "unit": ""} for entry in entries]


def _under_latest_total(
    account: Account, entries: Sequence[StoredSpending]
) -> list[StoredSpending]:
    latest = len(account.totals) - 1 if account.totals else None
    return [{**entry, "total": latest} for entry in entries]


def read(store: Store, store_id: str, local: Account, content: str) -> Spent:
    """A dataset's history, joined with `local`, which is this store's account of it."""
    folder = _folder(store)
    saved = folder.read_note(HISTORY, folder.root / content)
    stores = dict(saved["stores"]) if saved else {}
    lacking = [entry for entry in local.entries if entry["id"] not in stores]
    if saved:
        account = Account(saved["entries"], saved["totals"], _OWNER, saved["uncovered"])
        account, set_by = _joined(account, lacking), saved["total_set_by"]
    else:
        account, set_by = Account(lacking, local.totals if lacking else [], _OWNER), store_id
    stores |= {entry["id"]: str(store.root) for entry in local.entries}
    store_entries = frozenset(entry["id"] for entry in local.entries)
    return Spent(content, account, stores, set_by, store_id, store_entries)


def _joined(account: Account, entries: Sequence[StoredSpending]) -> Account:
    """The account with these entries added.

    An entry that names no content is from before the history, whose total never admitted it.
    """
    late = [entry for entry in entries if account.totals and not entry["content"]]
    admitted = _under_latest_total(account, [entry for entry in entries if entry not in late])
    uncovered = account.uncovered + sum(float(entry["epsilon"]) for entry in late)
    return replace(account, entries=[*account.entries, *admitted], uncovered=uncovered)


def write(store: Store, spent: Spent) -> None:
    folder, account = _folder(store), spent.account
    if account.entries or account.totals:
        (folder.root / spent.content).mkdir(exist_ok=True)
        fields = {
            "entries": account.entries,
            "stores": spent.stores,
            "totals": account.totals,
            "total_set_by": spent.total_set_by,
            "uncovered": account.uncovered,
        }
        folder.write_note(HISTORY, folder.root / spent.content, fields)
