"""The figures: what is plotted where, and that the files suit a paper."""

import base64
import shutil
import subprocess

import matplotlib as mpl
import numpy as np
import pytest
from report_records import NAMES, run, save, value
from scipy import stats

from ppds_bench.report import reading
from ppds_bench.report.figures import canvas, for_sections

CURVE = {"fpr": [0.001, 0.01, 0.03, 0.1, 1], "tpr": [0.004, 0.02, 0.05, 0.2, 1]}
ATTACKS = {
    "logan_tpr_1": value(0.02, extractor=None),
    "logan_auroc": value(0.6, extractor=None, parts=CURVE),
    "domias_tpr_1": value(0.01, extractor=None),
    "domias_auroc": value(0.7, extractor=None, parts=CURVE | {"tpr": CURVE["fpr"]}),
}


@pytest.fixture
def drawn(ppds, store, tmp_path, monkeypatch):
    """Reports on the records, and gives each figure by the end of its name."""
    figures, saved = {}, canvas.saved
    monkeypatch.setattr(reading, "COMMITTED", tmp_path / "absent")

    def keep(figure, name, *more, **options):
        figures[name.rpartition("-")[2]] = figure
        return saved(figure, name, *more, **options)

    def make(*records):
        monkeypatch.setattr(canvas, "saved", keep)
        save(store, *records)
        assert ppds("report --out", tmp_path / "out").exit_code == 0
        return figures

    return make


def lines_of(figure):
    return [line.get_xydata().round(6).tolist() for line in figure.axes[0].lines]


def test_each_method_has_one_line_through_its_own_points(drawn):
    figures = drawn(
        run("dp_merf", 0.70, scenario="eps0.2", knobs={"steps": 1}, fit_seconds=5.0),
        *(run("dp_merf", a, seed=s, metrics=ATTACKS) for s, a in enumerate((0.80, 0.82, 0.84))),
        run("dp_merf", 0.90, scenario="eps10", knobs={"steps": 3}),
        run("dp_merf", 0.99, scenario="eps10", augment="warp"),
        run("dp_merf", 0.10, scenario="half"),
        run("noise", 0.10),
        run("real", 0.95, scenario="non_private", guarantee="non_private"),
    )
    lines, axes = lines_of(figures["epsilon"]), figures["epsilon"].axes[0]
    assert [line for line in lines if len(line) > 1] == [
        [[0.2, 70], [1, 82], [10, 90]],
        [[0, 95], [1, 95]],
    ]
    [[(x, low), (_, high)]] = axes.collections[0].get_segments()
    assert (x, low, high) == pytest.approx(
        (1, *stats.ttest_1samp([80, 82, 84], 0).confidence_interval())
    )
    assert axes.get_xscale() == "log" and axes.get_ylim()[0] > 60
    sampling = run()["seconds"]["sample"]
    assert lines_of(figures["time"])[0][0] == pytest.approx([5 + sampling, 70], abs=1e-5)

    roc = figures["roc"].axes[0]
    chance, cap, strongest = (line.get_xydata() for line in roc.lines)
    assert (roc.get_xscale(), roc.get_yscale()) == ("log", "log")
    assert strongest[:, 1] == pytest.approx(CURVE["tpr"])
    assert cap[0] == pytest.approx([0.001, np.e * 0.001 + 1e-5]) and chance[0, 0] == chance[0, 1]


@pytest.mark.skipif(not shutil.which("pdffonts"), reason="no poppler")
@pytest.mark.filterwarnings("error::UserWarning")
def test_names_stay_text_inside_figures_whose_fonts_are_embedded(drawn, tmp_path):
    figures = drawn(run(metrics=ATTACKS), *(run(name, 0.7, guarantee="claimed") for name in NAMES))
    page = (tmp_path / "out" / "index.html").read_text("utf-8")
    assert figures.keys() == {"epsilon", "time", "roc", "samples"}
    for kind, figure in figures.items():
        with canvas.house_style():
            used = figure.get_tightbbox()
        assert min(used.x0, used.y0, *(figure.get_size_inches() - used.p1)) > -0.01, kind
        path = tmp_path / "out" / "figures" / f"mnist-fast-{kind}.pdf"
        fonts = subprocess.check_output(["pdffonts", path], text=True).splitlines()[2:]
        assert fonts and all("TrueType" in font and font.split()[-5] == "yes" for font in fonts)
        assert base64.b64encode(path.with_suffix(".png").read_bytes()).decode() in page
    path = path.with_name("mnist-fast-epsilon.pdf")
    text = subprocess.check_output(["pdftotext", path, "-"], text=True)
    for words in ("DP-MERF", "<b> (ε claimed)", "_50%_a&b $x$", "=1+1", "[U+4E2D]"):
        assert words in text
    assert len(subprocess.check_output(["pdfimages", "-list", path]).splitlines()) == 2


def test_series_differ_without_their_colours():
    looks = [canvas.style(number) for number in range(canvas.MAX_SERIES)]
    assert len({(look["marker"], look["linestyle"]) for look in looks}) == canvas.MAX_SERIES


def test_samples_that_may_copy_private_records_are_left_out(drawn):
    scans = {"dataset": "scans", "digest": "d"}
    figure = drawn(
        run(**scans),
        run("dpgen", guarantee="none", **scans),
        run("mine", guarantee="claimed", **scans),
    )["samples"]
    assert len(figure.axes[0].images) == 1
    assert "not covered by ε" in figure.texts[0].get_text()


def test_neither_the_users_style_nor_a_second_process_changes_a_figure(
    ppds, store, tmp_path, monkeypatch
):
    def figures(name):
        ppds("report --no-committed --out", tmp_path / name)
        return {path.name: path.read_bytes() for path in (tmp_path / name / "figures").iterdir()}

    save(store, run(metrics=ATTACKS))
    with mpl.rc_context({"font.size": 30, "savefig.bbox": "tight", "text.usetex": True}):
        here = figures("here")
    monkeypatch.setattr(for_sections, "MANY_RUNS", 1)
    assert len(here) == 8 and figures("there") == here
