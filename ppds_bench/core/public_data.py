"""Notes the datasets that a method reads through ppds, beside the records that it is fitted to."""

import contextlib
import re
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple

from ppds_bench.core.errors import PrivacyError
from ppds_bench.core.records import Json


class _Watch(NamedTuple):
    fitted: str | None
    names: list[str]


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextlib.contextmanager
def watched(fitted: str | None) -> Iterator[list[str]]:
    """Collects the names of the datasets that are read while `fitted` is being fitted.

    None stands for sampling, which may read none.
    """
    names: list[str] = []
    token = _watch.set(_Watch(fitted, names))
    try:
        yield names
    finally:
        _watch.reset(token)


def note(name: str, *, private: bool = False) -> None:
    """Call it before handing out a dataset. Outside a fit or sampling it does nothing."""
    if (watch := _watch.get()) is None:
        return
    if watch.fitted is None:
        raise PrivacyError(
            f"The method reads {name} while it samples. Read public data in fit, and keep what "
            "sampling needs in the generator."
        )
    if private or name == watch.fitted:
        raise PrivacyError(
            f"The method reads {name} as public data, but it is "
            f"{'private' if private else 'being fitted'}. Ask for noised answers instead."
        )
    if name not in watch.names:
        watch.names.append(name)


def noted() -> list[str]:
    watch = _watch.get()
    return list(watch.names) if watch else []


def declared(receipt: Json, names: list[str]) -> Json:
    """The receipt, with any of these datasets that the method did not declare itself."""
    start = receipt.get("pretrained")
    sources = [start["source"]] if start else []
    said = re.findall(r"[\w-]+", "".join(sources).casefold())
    if not (unsaid := [name for name in names if name.casefold() not in said]):
        return receipt
    weights = start["weights"] if start else "not declared"
    return receipt | {"pretrained": {"source": ", ".join(sources + unsaid), "weights": weights}}
