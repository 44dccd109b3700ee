"""The report's LaTeX inside papers: on the public results, on private data, and with any text."""

import re
import shutil
import subprocess
from random import Random

import pytest
from report_records import awkward, compiled, run, save
from two_columns import compiled_in_two_columns

from ppds_bench.report import document, reading
from ppds_bench.report.formats import latex
from ppds_bench.report.formats.latex_text import latex_text
from ppds_bench.report.formats.texts import text_files
from ppds_bench.report.sections import Results
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables.table import NAMING, Column, Line, Table
from ppds_bench.store.folder import Store

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")


@pytest.fixture
def written(monkeypatch, tmp_path):
    """Writes a store's text files into `tmp_path`, and gives each table's layout by its name."""
    monkeypatch.setattr(document, "figures_of", lambda *_: list)

    def write(store):
        results = reading.results_of(Store(store), committed=False)
        whole = document.compose(results, Results(), None, None)
        layouts = {table.name: latex.layout_of(table) for table in whole.tables}
        (tmp_path / "tables").mkdir()
        for name, text in text_files(whole, layouts).items():
            (tmp_path / name).write_text(text, "utf-8")
        return layouts

    return write


def inputs(names):
    return "\n".join(rf"\input{{tables/{name}}}\clearpage" for name in names)


def test_the_public_report_fits_two_columns_and_each_papers_table_one_page(written, tmp_path):
    layouts = written(reading.COMMITTED)
    report = (tmp_path / "report.tex").read_text("utf-8")
    body = report.partition(r"\begin{document}")[2].removesuffix("\\end{document}\n")
    assert "FETA-Pro" in compiled_in_two_columns(tmp_path, body)
    pages = {name: len(layouts[name].floats()) for name in layouts if name.startswith("paper-")}
    assert "paper-fast-cnn" in pages and set(pages.values()) == {1}
    assert max(len(layout.heads) for layout in layouts.values()) <= 3


def test_a_report_of_private_data_compiles_whole_and_inside_papers(written, store, tmp_path):
    methods = ("dp_merf", "dpgan", "gs_wgan", "dp_cgan")
    private = [
        run(method, 0.5 + seed / 50, dataset="scans", digest="d", scenario=scenario, seed=seed)
        for method in methods
        for scenario in ("eps10", "eps1", "eps0.2", "half")
        for seed in range(2)
    ]
    save(store, *awkward(), *private)
    layouts = written(store)
    compiled(tmp_path, "report")
    (tmp_path / "single.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}"
        rf"\begin{{document}}{inputs(layouts)}\end{{document}}"
    )
    for text in (compiled_in_two_columns(tmp_path, inputs(layouts)), compiled(tmp_path, "single")):
        signs = ("50%", "a&b", "#1", "{x}", "\\relax", "~^$", "<b>", "=1+1", "[U+4E2D]")
        for words in (*signs, "81.0", "own data", "DPGAN", "claimed)"):
            assert words in text


@pytest.mark.parametrize(("fault", "size"), [("TEXT_WIDTH", 480), ("PAGE_HEIGHT", 640)])
def test_the_check_of_the_log_finds_a_table_that_is_too_large(monkeypatch, tmp_path, fault, size):
    monkeypatch.setattr(latex, fault, size)
    columns = [Column(f"c{number}", "Score", "number") for number in range(30)]
    table = Table("t", "Large", columns, [Line([12.5] * 30)] * 60)
    with pytest.raises(AssertionError):
        compiled_in_two_columns(tmp_path, latex.layout_of(table).text())
    monkeypatch.undo()
    assert "Large" in compiled_in_two_columns(tmp_path, latex.layout_of(table).text())


@pytest.mark.parametrize("width", [None, 215])
def test_any_text_fits_its_table(tmp_path, width):
    signs, draw = [chr(code) for code in (*range(33, 0x500), *range(0x2000, 0x2300))], Random(0)
    texts = ["".join(signs[start : start + 12]) for start in range(0, len(signs), 12)]
    texts += [sign * draw.randint(3, 70) for sign in map(chr, range(33, 127))]
    columns = [Column("a", "W" * 30, place=NAMING), Column("b", "Text")]
    columns += [Column("c", "ε = 0.2", "mean", group=name) for name in ("M" * 60, "中文", "中文")]
    mean = Mean(-1234.5, 3, 99.0, best=True, note="note")
    lines = [Line([text, text, mean, mean, mean], marked=draw.random() < 0.5) for text in texts]
    table = Table("t", "".join(signs[:20]), columns, lines[bool(width) :: 2], width=width)
    text = latex.layout_of(table).text()
    assert ("table*" in text) == (width is None)
    body = re.sub(r"\\end\{table\*?\}", r"\g<0>\\clearpage", text)
    assert "[U+04" in compiled_in_two_columns(tmp_path, body)
    assert "Type 3" not in subprocess.check_output(["pdffonts", tmp_path / "paper.pdf"], text=True)


def test_delta_is_written_as_a_power_of_ten():
    assert latex_text("δ = 1e-05").endswith("~=~10$^{-}$$^{5}$")
    assert latex_text("δ = 1.67e-06").endswith(r"~= 1.67$\times$10$^{-}$$^{6}$")
    assert latex_text("rate=1e-05") == "rate=1e-05"
