"""The figures: what is plotted where, and that the files suit a paper."""

import itertools
import shutil
import subprocess

import matplotlib as mpl
import numpy as np
import pytest
from report_records import NAMES, run, save, value
from scipy import stats
from skimage.color import deltaE_ciede2000, rgb2lab

from ppds_bench.report import looks, reading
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
        assert f'id="figure/{path.stem}"' in page
    assert "&lt;b&gt; (ε claimed)</text>" in page and "<img src=x" not in page
    path = path.with_name("mnist-fast-epsilon.pdf")
    text = subprocess.check_output(["pdftotext", path, "-"], text=True)
    for words in ("DP-MERF", "<b> (ε claimed)", "_50%_a&b $x$", "=1+1", "[U+4E2D]"):
        assert words in text
    assert len(subprocess.check_output(["pdfimages", "-list", path]).splitlines()) == 2


def test_series_differ_in_colour_and_also_without_it():
    styles = [looks.style(number) for number in range(looks.MAX_SERIES)]
    assert len({(look["marker"], look["linestyle"]) for look in styles}) == looks.MAX_SERIES
    for pair in itertools.combinations(styles, 2):
        colours = rgb2lab(np.array([mpl.colors.to_rgb(look["color"]) for look in pair]))
        assert deltaE_ciede2000(*colours) > (30 if pair[0]["marker"] == pair[1]["marker"] else 15)


def legend_of(figure):
    [legend] = figure.legends
    return {
        " ".join(text.get_text().split()): (line.get_color(), line.get_marker())
        for text, line in zip(legend.texts, legend.get_lines(), strict=True)
    }


def test_a_method_has_a_colour_to_itself_and_keeps_it_between_figures(drawn):
    # Drawn first, these push the numbers of MNIST's methods round to those of the built-in two.
    others = [run(f"a{number}", dataset="another") for number in range(3)]
    methods = ["dp_gmm", "dp_merf", *(f"m{number:02}" for number in range(10))]
    figures = drawn(*others, *(run(m, metrics=ATTACKS if m > "m04" else {}) for m in methods))
    curves, marks, attacks = (legend_of(figures[kind]) for kind in ("epsilon", "time", "roc"))
    assert len({colour for colour, _ in curves.values()}) == len(methods)
    assert curves == marks and all(attacks[name] == curves[name] for name in methods[7:])


def test_a_full_figure_names_those_that_it_leaves_out(drawn, tmp_path):
    figures = drawn(*(run(f"m{number:02}") for number in range(looks.MAX_SERIES + 2)))
    assert len({colour for colour, _ in legend_of(figures["epsilon"]).values()}) == looks.MAX_SERIES
    assert "Left out: m24, m25." in (tmp_path / "out" / "index.html").read_text("utf-8")


def test_a_curve_keeps_to_one_delta_and_says_which(drawn, tmp_path):
    strict = [run(scenario=None, eps=eps, delta=1e-6) for eps in (1.0, 9.0, 10.0)]
    free = run(scenario="non_private", guarantee="non_private")
    axes = drawn(*strict, run("dpgan", scenario=None, eps=10.0, delta=1e-6), run(), free)[
        "epsilon"
    ].axes[0]
    assert axes.get_xlabel() == "ε, at δ = 1e-06"
    assert [label.get_text() for label in axes.get_xticklabels()] == ["1", "10", "∞"]
    assert "Not plotted: ε = 1." in (tmp_path / "out" / "index.html").read_text("utf-8")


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
