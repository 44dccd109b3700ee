"""Compile LaTeX as a part of a two-column paper."""

from report_records import compiled

# `article` is narrowest on A4 and shortest on letter paper. Without graphicx nothing is scaled.
PREAMBLE = r"\documentclass[twocolumn,a4paper]{article}\textheight=550pt\usepackage{booktabs}"


def compiled_in_two_columns(folder, body):
    """The paper's text, if its log has no table that is too wide or too tall."""
    (folder / "paper.tex").write_text(
        rf"{PREAMBLE}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    return compiled(folder, "paper")
