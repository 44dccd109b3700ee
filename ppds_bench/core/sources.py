"""Where a user's data comes from: a file or folder, a database's address, or a Python object."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from ppds_bench.core.errors import UsageError

_URL = re.compile(r"[A-Za-z][\w+:]+://")


@dataclass(frozen=True, eq=False)
class DataObject:
    """Data that is no file: a database's URL, or an object such as a data frame."""

    name: str
    """For messages. It holds no password."""
    value: object = field(repr=False)

    def __str__(self) -> str:
        return self.name

    @property
    def is_url(self) -> bool:
        return isinstance(self.value, str)


Source = Path | DataObject


def source_of(given: object) -> Source:
    """What the user gave as `--train` or `--test`."""
    if isinstance(given, str) and (scheme := _URL.match(given)):
        # The password stands before the last @, or else among the options after a ? or ;.
        place = given[scheme.end() :].partition("?")[0]
        if "@" in given.partition("?")[2] or place.count("@") > 1:
            raise UsageError("In a database's URL, write an @ or ? of the password as %40 or %3F.")
        return DataObject(scheme[0] + place.rpartition("@")[2].partition(";")[0], given)
    if not isinstance(given, str | os.PathLike):
        return DataObject(f"The {type(given).__name__}", given)
    if not os.fspath(given).strip():
        raise UsageError("The path is empty. Name a file or folder, or leave it out.")
    return Path(given).expanduser().absolute()
