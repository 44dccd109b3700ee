"""Escape text for pdflatex's standard fonts, and estimate its width."""

import re
import unicodedata
from functools import cache, lru_cache

from pylatexenc.latexencode import unicode_to_latex

CHARACTER = r"\providecommand{\ppdschar}[2]{{[}U+#1{]}}"
"""For a character that the standard fonts lack. Define it as `#2` first if your fonts have it."""
_STANDARD = re.compile(
    r"[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ-žΑ-ΡΣ-Ωα-ω±−–—‘’“”…∞≤≥](?<![ĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų])"
)
"""Beyond these, the library's macros need other packages or font encodings."""
_DIGITS, _RAISED = "-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_BUDGET = re.compile(r"([εδ]) = (\d+(?:\.\d+)?)(?:e(-)0?(\d+))?")
_OURS = {
    # The default encoding has other glyphs in these places, or only bitmaps.
    **{sign: rf"\texttt{{\symbol{{{ord(sign)}}}}}" for sign in '"$~^'},
    **{"|": "$|$", "`": r"\`{}", "×": r"$\times$", "→": r"$\to$"},
    # These would join the command or the character before them.
    **{sign: f"{{{sign}}}" for sign in "[]*'"},
    "-": "-{}",
    "\N{NO-BREAK SPACE}": "~",
    **{raised: rf"$^{{{sign}}}$" for sign, raised in zip(_DIGITS, _RAISED, strict=True)},
}
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9 .,:;()=+/@!?-]|-(?=-)")
_WIDTHS = {
    **dict.fromkeys("abcdeghknopquvxyzεδστ", 4.75),
    **dict.fromkeys("0123456789/–aceogz", 4.3),
    **dict.fromkeys("fjrstI()-", 3.4),
    **dict.fromkeys(" il.,:;!'[]|", 2.9),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw=+−±≥<>_", 6.7),
    **dict.fromkeys(_RAISED[1:], 4.3),
    **dict.fromkeys("×⁻", 6.7),
    "\N{NO-BREAK SPACE}": 2.9,
    ".": 2.4,
}
"""Upper bounds in points, for Computer Modern at 8 pt. Times is narrower."""
_WIDEST, _SPELLED_OUT = 8.8, 46.0


@cache
def _sign(sign: str) -> str:
    if sign in _OURS:
        return _OURS[sign]
    if _STANDARD.match(sign):
        return str(unicode_to_latex(sign, replacement_latex_protection="braces"))
    return rf"\ppdschar{{{ord(sign):04X}}}{{{sign if sign.isprintable() else ''}}}"


def _budget(match: re.Match[str]) -> str:
    """Return "δ = 2e-06" as "δ = 2×10⁻⁶", with spaces at which no line breaks."""
    letter, number, minus, exponent = match.groups()
    if exponent:
        power = "10" + (minus + exponent).translate(str.maketrans(_DIGITS, _RAISED))
        if number != "1":  # This is too long for a column's heading, so it may break.
            return f"{letter} = {number}×{power}"
        number = power
    return f"{letter}\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{number}"


@lru_cache(8192)
def tidy(text: str) -> str:
    """Return text as it is printed: with single spaces, and each ε and δ as papers write it."""
    text = _BUDGET.sub(_budget, unicodedata.normalize("NFC", " ".join(text.split())))
    return text.replace("δ =", "δ\N{NO-BREAK SPACE}=")


@lru_cache(8192)
def latex_text(text: str) -> str:
    return _NOT_PLAIN.sub(lambda match: _sign(match[0]), tidy(text))


@lru_cache(8192)
def width_of(text: str) -> float:
    """Return an upper bound on the width of `text`, in points."""
    return sum(
        _WIDTHS.get(sign) or (_WIDEST if sign in _OURS or _STANDARD.match(sign) else _SPELLED_OUT)
        for sign in text
    )


@lru_cache(4096)
def wrapped(text: str, width: float, most_lines: int) -> tuple[str, int]:
    """Return `text` as LaTeX that can break within `width`, cut at `most_lines`, and its lines."""
    out: list[str] = []
    lines, used = 1, 0.0
    for word in tidy(text).split(" "):
        for index, piece in enumerate(_pieces(word, width)):
            space = width_of(" ") if index == 0 else 0
            used += width_of(piece) + space
            if used > width + width_of(" "):
                lines, used = lines + 1, width_of(piece) + width_of(" ")
            if lines > most_lines:
                return "".join(out).strip() + " ...", lines
            out += [r"\allowbreak{}" if index else " ", latex_text(piece)]
    return "".join(out).strip(), lines


def _pieces(word: str, width: float) -> list[str]:
    """Split a word that is wider than `width` into pieces between which a line may break."""
    if width_of(word) <= width:
        return [word]
    pieces = [""]
    for sign in word:
        if width_of(pieces[-1] + sign) > width / 2 or pieces[-1].endswith(tuple("/=,-")):
            pieces.append("")
        pieces[-1] += sign
    return [piece for piece in pieces if piece]
