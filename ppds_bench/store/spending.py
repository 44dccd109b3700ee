"""The store's journal of fits on users' data, from which an export adds up their ε.

An entry is written before its fit starts, so it outlives a failure, and the fit's deletion.
It says nothing of the images: a count that depended on them would show which ones fits share.
"""

import contextlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pydantic

from ppds_bench.core import Json, UsageError
from ppds_bench.store.folder import FORMAT, Store, replace_file

STAGE = "spending"


class _Cost(pydantic.BaseModel):
    guarantee: Literal["dp", "none", "non_private"]
    epsilon: Annotated[float, pydantic.Field(ge=0)]
    delta: Annotated[float, pydantic.Field(ge=0)]
    attacked: bool = False


@dataclass(frozen=True)
class Others:
    """The fits beside one: all those on users' data, or those on its built-in dataset."""

    private: int
    unprotected: int
    """Fits without a guarantee, whose cost has no bound."""
    attacked: int
    """Of the unprotected ones, those that the privacy metrics made on records that they dealt."""
    without_result: int
    """Of both kinds, those that failed, are unfinished or were deleted."""
    epsilon: float
    delta: float
    """Sums over the private ones."""


@contextlib.contextmanager
def entered(store: Store, work: Path, checkpoint: Path, cost: Json) -> Iterator[str]:
    """Yields the id of the fit's entry. An interrupted fit has shown nothing, and keeps its entry;
    a failed one has shown that it failed, so a new start under new noise gets a new entry."""
    failed = work / f"{STAGE}-failed"
    if not checkpoint.exists():
        failed.unlink(missing_ok=True)
    marker = failed if failed.exists() else work / STAGE
    if not marker.exists():
        replace_file(marker, lambda draft: draft.write_text(secrets.token_hex(8)))
    key = marker.read_text()
    if not store.folder(STAGE, key).exists():
        (work / "entry").mkdir(exist_ok=True)
        store.commit(STAGE, key, work / "entry", lambda out: cost)
    try:
        yield key
    except Exception:
        marker.replace(failed)
        raise


def others(store: Store, fitted: Json) -> Others:
    fits = list(store.records("fits"))
    if STAGE not in fitted:
        same = [fit for fit in fits if fit["id"] != fitted["id"] and _same_built_in(fit, fitted)]
        return _sum([_built_in_cost(fit["privacy"]) for fit in same], 0)
    finished = {fit[STAGE] for fit in fits if STAGE in fit}
    keys = finished | {folder.name for folder in store.root.glob(f"{STAGE}/[!.]*/")}
    costs = {key: _read(store, key) for key in sorted(keys)}
    return _sum([cost for key, cost in costs.items() if key != fitted[STAGE]], len(keys - finished))


def _read(store: Store, key: str) -> _Cost:
    """Not `Store.read`, whose remedy for damage, deletion, would understate ε."""
    path = store.folder(STAGE, key) / "record.json"
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise UsageError(f"{path} is from a newer ppds. Upgrade ppds.")
        return _Cost.model_validate(fields)
    except (OSError, ValueError, KeyError, TypeError):
        raise UsageError(
            f"{path} is missing or damaged, so the ε spent on this data is unknown. "
            "Restore it from a backup."
        ) from None


def _same_built_in(fit: Json, other: Json) -> bool:
    first, second = fit["inputs"]["schema"], other["inputs"]["schema"]
    return STAGE not in fit and all(first[key] == second[key] for key in ("shape", "classes"))


def _built_in_cost(receipt: Json) -> _Cost:
    epsilon, delta = receipt["epsilon"] or 0, receipt["delta"] or 0
    return _Cost(guarantee=receipt["guarantee"], epsilon=epsilon, delta=delta)


def _sum(costs: list[_Cost], without_result: int) -> Others:
    private = [cost for cost in costs if cost.guarantee == "dp"]
    return Others(
        private=len(private),
        unprotected=len(costs) - len(private),
        attacked=sum(cost.attacked for cost in costs),
        without_result=without_result,
        epsilon=sum(cost.epsilon for cost in private),
        delta=sum(cost.delta for cost in private if cost.epsilon),
    )
