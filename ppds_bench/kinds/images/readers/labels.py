"""Checks the spelling of labels. Each is read alone, and look-alikes are refused, never merged."""

import json
import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal

from ppds_bench.core import UsageError
from ppds_bench.core.names import in_order
from ppds_bench.data.sheets import is_missing

Declared = Collection[str] | None
"""`data.classes`. A declared name is a class as it stands, whatever it looks like."""

NO_CLASS = (
    "stands for a missing value. Label or remove those images; if it is a class, "
    "list it with the others in data.classes."
)

_NUMBER = re.compile(r"[-+]?([0-9]{1,30}([.,][0-9]*)?|\.[0-9]+)(e[-+]?[0-9]{1,2})?")
_FLOAT = re.compile(r"-?[0-9]{1,18}([.,]0{1,2}|\.0+|([.,][0-9]+)?[eE]\+[0-9]{1,2})")
_MARKS = str.maketrans("‘’ʼ`´“”‐‑‒–—−", "'''''\"\"------")


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def from_table(path: object, written: list[str], declared: Declared) -> list[str]:
    """A table's labels, with 3.0 or 3.00E+00 read as the class 3 unless declared as written."""
    read: dict[str, str] = {}
    first: dict[str, str] = {}
    for text in dict.fromkeys(written):
        read[text] = text
        if text not in (declared or ()) and _FLOAT.fullmatch(text):
            number = Decimal(text.replace(",", "."))
            read[text] = str(int(number)) if number == int(number) else text
        if first.setdefault(read[text], text) != text and read[text] not in (declared or ()):
            raise _alike(first[read[text]], text, written, f"{path}: the")
    return [read[text] for text in written]


def check(names: Collection[str], declared: Declared) -> None:
    """Refuse a class that stands for no value, and one class under two spellings."""
    known = {look_alike_key(name): name for name in declared or ()}
    for name in sorted(set(names) - set(declared or ())):
        if is_missing(name):
            raise UsageError(f"The label {name!r} {NO_CLASS}")
        if (other := known.get(look_alike_key(name))) and declared:
            raise UsageError(
                f"The class {other!r} is declared, but the data spells it {name!r}. "
                "Spell it one way, or declare both if they differ."
            )
        if other:
            raise _alike(other, name, names, "The")
        if not declared:
            known[look_alike_key(name)] = name


def look_alike_key(name: str) -> str:
    """The name without case, accents, spacing and style of punctuation, to find look-alikes by."""
    text = unicodedata.normalize("NFKD", name.translate(_MARKS)).casefold()
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    text = re.sub("[\u0300-\u036f]", "", text).strip(" '\"")
    if re.fullmatch("[1-9][0-9]{0,2}(,[0-9]{3})+", text):
        return text.replace(",", "")
    if _NUMBER.fullmatch(text):
        return str(Decimal(text.replace(",", ".")).normalize() + 0)
    return re.sub(r"[\s_']|(?<=[^\W\d])-(?=\w)", "", text).strip(".")


def declaration(names: Iterable[str]) -> str:
    """The setting that declares these classes, as a shell takes it."""
    ordered = in_order(names)
    listed = json.dumps(ordered, ensure_ascii=False, separators=(",", ":"))
    return shlex.quote(f"data.classes={listed}") if len(listed) < 300 else "data.classes=[…]"


def _alike(one: str, other: str, names: Iterable[str], start: str) -> UsageError:
    return UsageError(
        f"{start} labels {one!r} and {other!r} look like one class. Spell it one way; "
        f"or, if they differ and are public, declare the classes: {declaration(names)}"
    )
