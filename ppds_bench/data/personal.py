"""Recognises values that may point to a person, which no draft of a schema may list."""

import re
from collections.abc import Sequence

_WORD = r"[^\W\d_a-z][^\W\d_]*(?:[-'’][^\W\d_]+)*\.?"
_PERSONAL = re.compile(rf"{_WORD},?(?: {_WORD}){{1,3}}|.*[0-9]{{4}}.*|\S+@\S+")
"""A full name, a date or an id with a long number, or an email address."""


def looks_personal(values: Sequence[str]) -> bool:
    """Whether most of these texts look like names, ids or dates."""
    texts = [text for text in values if text]
    personal = [text for text in texts if _PERSONAL.fullmatch(text)]
    return 2 * len(personal) > len(texts)
