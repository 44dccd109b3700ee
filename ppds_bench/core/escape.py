"""Users' text stays text in CSV and Markdown."""

import re

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# An underscore inside a word is plain. The last three would start a bare link.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")


def csv_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads it."""
    return "'" * bool(_FORMULA.match(text)) + text.replace("\r", " ")


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def code_span(text: str) -> str:
    """As a code span, which Markdown shows as it is."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{' '.join(text.split())}{pad}{fence}"
