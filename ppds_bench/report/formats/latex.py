"""Tables as booktabs LaTeX, for pdflatex with only its standard fonts."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from ppds_bench.report.tables.grid import Shown, Table

_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi"
_GREEK += " mathit{o} pi rho varsigma sigma tau upsilon phi chi psi omega"
_SIGNS = {
    **{sign: "\\" + sign for sign in "%&_#"},
    **{sign: rf"\texttt{{\symbol{{{ord(sign)}}}}}" for sign in '\\{}~^"$'},
    **{sign: f"{{{sign}}}" for sign in "[]*'"},
    **{sign: f"${sign}$" for sign in "<>|"},
    **{chr(ord("α") + i): f"$\\{name}$" for i, name in enumerate(_GREEK.split())},
    **{"±": r"$\pm$", "×": r"$\times$", "∞": r"$\infty$", "≥": r"$\geq$", "≤": r"$\leq$"},
    **{"−": "$-$", "–": "{--}", "—": "{---}", "`": r"\`{}", "’": "{'}", "→": r"$\to$"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}"},
    **{"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}"},
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9 .,:;()=+/@!?-]|-(?=-)")
_CHARACTER = r"\providecommand{\ppdschar}[2]{{[}U+#1{]}}"
"""For a character that the standard fonts lack. Define it as `#2` first if your fonts have it."""
_WRAP, _LONGEST, _PAGE_LINES = 36, 300, 41


def _sign(match: re.Match[str]) -> str:
    sign = match[0]
    if sign in _SIGNS or sign == "-":
        return _SIGNS.get(sign, "-{}")
    letter, *marks = list(unicodedata.normalize("NFD", sign))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        dotless = letter == "i" and _ACCENTS[marks[0]] not in "dc"
        return "\\" + _ACCENTS[marks[0]] + ("{\\i}" if dotless else f"{{{letter}}}")
    return rf"\ppdschar{{{ord(sign):04X}}}{{{sign if sign.isprintable() else ''}}}"


@lru_cache(4096)
def latex_text(text: str) -> str:
    return _NOT_PLAIN.sub(_sign, unicodedata.normalize("NFC", " ".join(text.split())))


def _width(text: str) -> int:
    """Roughly, in letters: a character that is spelled out takes eight."""
    return len(text[:_LONGEST]) + 7 * latex_text(text[:_LONGEST]).count(r"\ppdschar")


def _cell(cell: Shown, padded: bool) -> str:
    text = latex_text(cell.text[:_LONGEST] + "..." * (len(cell.text) > _LONGEST))
    wraps = cell.value is None and _width(cell.text) > _WRAP
    if wraps:
        text = re.sub(r"(?<!\\)(?<=[/=,])|(?=\\ppdschar)", r"\\allowbreak{}", text)
    if cell.bold and text:
        text = rf"\textbf{{{text}}}"
    if cell.spread or cell.n:
        text += "$" + rf"_{{\pm\mathrm{{{cell.spread}}}}}" * bool(cell.spread)
        text += f"^{{{cell.n}}}" * bool(cell.n) + "$"
    elif padded:
        text += r"\hphantom{$_{\pm0.0}$}"
    return rf"\parbox[t]{{17em}}{{\raggedright\strut {text}\strut}}" if wraps else text


def _height(cells: Sequence[Shown]) -> int:
    return max(_width(cell.text) if cell.value is None else 0 for cell in cells) // (_WRAP + 1) + 1


def _pages(table: Table) -> Iterator[list[str]]:
    """A float cannot break, so a long table is cut, between groups where they fit a page."""
    lines: list[str] = []
    used = 0.0
    for _, members in groupby(table.body, lambda cells: table.grouped and cells[0].text):
        group = list(members)
        heights = [_height(cells) for cells in group]
        for place, cells in enumerate(group):
            needed = sum(heights) if not place and sum(heights) <= _PAGE_LINES else heights[place]
            if lines and used + needed > _PAGE_LINES:
                yield lines
                lines, used = [], 0
            texts = list(map(_cell, cells, table.padded))
            if lines and not place:
                lines.append(r"\midrule")
                used += 0.6
            elif lines and table.grouped:
                texts[0] = ""
            lines.append(" & ".join(texts) + r" \\")
            used += heights[place]
    yield lines


def as_latex(table: Table, title: str, notes: Sequence[str]) -> str:
    """A fragment for `\\input`. It needs booktabs and graphicx, and shrinks to fit the line."""
    alignment = "".join("l" if column.kind == "text" else "r" for column in table.header)
    out = [r"% Needs \usepackage{booktabs,graphicx}.", _CHARACTER]
    for number, lines in enumerate(_pages(table)):
        caption = latex_text(title) + " (continued)" * bool(number)
        out += [
            r"\begin{table}",
            r"\centering",
            r"\addtocounter{table}{-1}" * bool(number) + rf"\caption{{{caption}.}}",
            r"\smallskip" if number else rf"\label{{tab:{table.name}}}\smallskip",
            r"\footnotesize\setlength{\tabcolsep}{4pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
            r"\toprule",
            " & ".join(latex_text(column.label) for column in table.header) + r" \\",
            r"\midrule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip{{\scriptsize\raggedright {latex_text(' '.join(notes))}\par}}",
            r"\end{table}",
        ]
    return "\n".join(out) + "\n"


def document(body: Sequence[str]) -> str:
    start = [
        r"\documentclass[a4paper]{article}",
        r"\usepackage[landscape,margin=15mm,footskip=8mm]{geometry}",
        r"\usepackage{booktabs,graphicx,float}",
        r"\floatplacement{table}{H}",
        r"\raggedright\setlength{\parskip}{4pt}",
        _CHARACTER,
        r"\begin{document}",
    ]
    return "\n".join([*start, *body, r"\end{document}"]) + "\n"
