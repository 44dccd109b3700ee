"""Users' text stays text in CSV, Markdown and the terminal."""

import re

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# An underscore inside a word is plain. The last three would start a bare link.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")
# Control characters but tab and line feed, and the marks that reverse the direction of text.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """The text with each control character spelt out, so that no terminal obeys it."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def csv_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads it."""
    prefix = "'" if _FORMULA.match(text) else ""
    return prefix + text.replace("\r", " ")


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", visible(" ".join(text.split())))


def code_span(text: str) -> str:
    """As a code span, which Markdown shows as it is."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{visible(' '.join(text.split())) or ' '}{pad}{fence}"
