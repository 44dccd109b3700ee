"""The page in Chromium and in Firefox, opened from its folder.

There are three reports: of the committed results, whose sections have pages of their own; of fits
on a private table; and of planted records with awkward names.
"""

import base64
import csv
import io
import shutil
import subprocess
import threading
import unicodedata
import wave
from collections import defaultdict
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import pytest
from browsers import BROWSERS, DESKTOP, PHONE, Browser
from command_line import RUNNER
from own_tables import as_csv, stays
from report_records import NAMES, awkward, run, save, value
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.print_page_options import PrintOptions
from two_columns import compiled_in_two_columns

from ppds_bench.cli import app
from ppds_bench.data import examples
from ppds_bench.report import reading
from ppds_bench.report.formats import page as html_page


class Report(NamedTuple):
    out: Path
    section: str
    """One of its sections, which has MST and another method at ε = 1 and at ε = 10."""

    def address(self, anchor=""):
        return f"{(self.out / 'index.html').as_uri()}#{anchor}".removesuffix("#")


def command(*words):
    result = RUNNER.invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    out = tmp_path_factory.mktemp("public")
    command("report", "--store", reading.COMMITTED, "--out", out)
    return Report(out, "adult-fast")


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    root = tmp_path_factory.mktemp("private")
    table = as_csv(root / "stays.csv", [row[1:4:2] + row[7:] for row in stays()], "abc")
    words = ["data.unit=record", "data.target=c", "profile=smoke", "classifiers=[linear]"]
    words += ["delta=1e-6", "--train", table, "--store", root / "store"]
    for method in ("mst", "independent"):
        for eps in (1, 10):
            command("run", f"method={method}", f"eps={eps}", *words)
    command("report", "--store", root / "store", "--out", root / "out")
    return Report(root / "out", "own-stays-own-data-smoke")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    root = tmp_path_factory.mktemp("planted")
    store = root / "store"
    save(store, *(record for record in awkward() if record["dataset"] == "mnist"))
    for method, distance in {"dpgan": 30.0, "gs_wgan": 10.0, "dp_cgan": 20.0}.items():
        metrics = {"frechet": value(distance), "is": value(distance / 5, "IS", "higher")}
        save(store, run(method, 1 - distance / 100, scenario="eps10", metrics=metrics))
    save(store, *(run(knobs={"steps": i}, scenario="half") for i in range(25)))

    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 4000))
    record = run(dataset="fashion_mnist")
    record["files"]["examples"] = f"runs/{record['id']}/examples.json"
    save(store, record)
    shown = [examples.Example(NAMES[4], NAMES[3]), examples.Example("two", sound=sound.getvalue())]
    examples.write(shown, store / record["files"]["examples"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(html_page, "MAX_IN_ONE_PAGE", 10**7)
        command("report", "--no-committed", "--store", store, "--out", root / "out")
    return Report(root / "out", "mnist-fast")


@pytest.fixture(params=["public", "private"])
def report(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """Starts each browser when it is first wanted, and keeps it for the other tests."""
    browsers = {}

    def start(name):
        if name not in browsers:
            browsers[name] = Browser(name, tmp_path_factory.mktemp("downloads"))
        return browsers[name]

    yield start
    for browser in browsers.values():
        browser.driver.quit()


@pytest.fixture(params=BROWSERS)
def page(request, started):
    browser = started(request.param)
    yield browser
    assert browser.faults() == []


def visit(page, report, anchor, size=DESKTOP):
    """Follow a link into index.html, which may lead on to the page of a section."""
    page.open(report.address(anchor), size)
    loaded = "return document.readyState == 'complete' && document.getElementById(arguments[0])"
    page.wait(lambda: page.run(loaded, anchor))
    page.settle()


def names(page, table):
    return page.each(f"[data-name='{table}'] tbody th")


def sort(page, table, heading):
    page.click(f"[data-name='{table}'] thead button", heading)


def on_top(page, selector):
    """Whether a reader sees the first line of an element: in the window, and under no bar."""
    return page.run(
        """const one = document.querySelector(arguments[0]), box = one.getClientRects()[0];
        return one.contains(document.elementFromPoint(box.left + 4, box.top + 4))""",
        selector,
    )


def test_the_first_view_needs_under_a_megabyte(page, report):
    sent = []

    class Counting(SimpleHTTPRequestHandler):
        def send_header(self, keyword, size):
            sent.extend([int(size)] if keyword == "Content-Length" else [])
            super().send_header(keyword, size)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Counting, directory=report.out)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.open(f"http://127.0.0.1:{server.server_port}/index.html")
        assert on_top(page, "#answers tbody td") and page.faults() == []
        server.shutdown()
    assert (report.out / "index.html").stat().st_size <= sum(sent) < 1_000_000


def test_pictures_are_read_from_the_folder_when_they_come_into_view(page, public, private):
    for report, section in (public, "digits-fast"), (private, private.section):
        visit(page, report, f"{section}/pictures")
        widths = partial(page.each, ".gallery img", "one.naturalWidth", visible=False)
        assert len(widths()) > 2 and not any(widths())
        page.click(f"[id='{section}/pictures'] summary")
        page.wait(lambda widths=widths: all(widths()[:3]))


class Attributes(HTMLParser):
    """The values of each attribute in a file of HTML."""

    def __init__(self, path):
        super().__init__()
        self.values = defaultdict(list)
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        for name, text in attributes:
            self.values[name].append(text)


def test_no_link_leads_to_nothing(public, private, planted):
    for report in (public, private, planted):
        pages = {path: Attributes(path).values for path in report.out.rglob("*.html")}
        for path, values in pages.items():
            assert len(set(values["id"])) == len(values["id"])
            assert {f"#{name}" for name in values["data-name"]} <= {*values["href"]}
            for link in map(urlsplit, {*values["href"], *values["src"]} - {"data:,"}):
                target = (path.parent / (link.path or path.name)).resolve()
                assert target.is_file()
                assert not link.fragment or link.fragment in pages[target]["id"]
    assert len(list(public.out.glob("sections/*"))) > 10 and not (private.out / "sections").exists()


@pytest.mark.parametrize(("size", "dark"), [(DESKTOP, False), (PHONE, True)])
def test_an_accessibility_checker_finds_nothing_serious(page, report, size, dark):
    from axe_playwright_python.base import AXE_SCRIPT

    for anchor in ("answer", report.section)[: 1 + (report.out / "sections").exists()]:
        visit(page, report, anchor, size)
        if dark:  # WebDriver cannot choose the colour scheme, so its rules are switched on.
            page.run(
                """for (const rule of document.styleSheets[0].cssRules)
                if (rule.conditionText?.includes("scheme: dark")) rule.media.mediaText = "all";
                document.documentElement.style.colorScheme = "dark";"""
            )
        [shade] = page.each("body", "getComputedStyle(one).backgroundColor")
        assert (shade == "rgb(255, 255, 255)") != dark
        page.each("main details", "one.open = true", visible=False)
        assert page.run("return document.documentElement.scrollWidth") <= size["width"]
        # The checker takes a second for every thousand elements, and the markup repeats.
        repeats = "tr:nth-child(n+3), svg > *, main details:nth-of-type(n+2), nav p:nth-child(n+3)"
        page.each(repeats, "one.remove()", visible=False)
        found = page.run(f"{AXE_SCRIPT}; return axe.run().then((all) => all.violations)")
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []


def test_an_epsilon_takes_in_every_delta(page, public, private):
    page.open(public.address())
    page.choose(budget="ε = 10", dataset="CIFAR-10")
    answers = names(page, "answers")
    assert answers and all(name.startswith("CIFAR-10, ε = 10, δ = ") for name in answers)
    page.click(".contents a")
    page.wait(lambda: names(page, "cifar10-fast-summary"))
    assert all("ε = 10, δ = " in name for name in names(page, "cifar10-fast-summary"))
    page.choose(dataset="Adult")
    page.wait(lambda: names(page, "adult-fast-summary"))
    assert all(name.endswith("ε = 10") for name in names(page, "adult-fast-summary"))

    page.open(private.address())
    page.choose(budget="ε = 1")
    shown = names(page, f"{private.section}-summary")
    assert shown == [f"{method} ε = 1, δ = 1e-06" for method in ("MST", "Independent columns")]


def test_filters_reach_the_figures_and_the_link(page, report):
    def seen():
        """The names in the legend that are not faded, and the rows of the summary."""
        legend = page.each(f"{figure} [data-fade]:not(.faded) > text")
        return legend, names(page, f"{report.section}-summary")

    figure = f"[id='figure/{report.section}-epsilon']"
    visit(page, report, report.section)
    assert "MST" in seen()[0] and len(seen()[0]) > 1
    page.choose(method="MST", budget="ε = 1")
    legend, rows = before = seen()
    assert legend == ["MST"] and [row.partition(",")[0] for row in rows] == ["MST ε = 1"]
    marks = page.each(
        f"{figure} .series:not(.faded) use",
        "[Math.round(one.getAttribute('x')), getComputedStyle(one).opacity]",
    )
    ticks = dict(page.each(f"{figure} text", "[one.textContent, +one.getAttribute('x')]")[::-1])
    assert {x for x, opacity in marks if opacity == "1"} == {round(ticks["1"])}
    assert len({x for x, _ in marks}) > 1
    assert page.each("[role=status]") == ["Showing only ε = 1; MST."]

    link = page.driver.current_url
    assert "method=MST" in link and "ε" in unquote(link)
    page.open(link)
    assert seen() == before
    page.click("#filtered button")
    assert "?" not in page.driver.current_url and not page.each(".faded")


def test_back_and_reload_keep_the_place(page, report):
    table = f"{report.section}-summary"

    def place():
        page.settle()
        unfolded = page.each("main details", "one.open", visible=False)
        return page.run("return scrollY"), names(page, table), unfolded

    def returned():
        top, *rest = place()
        return abs(top - left[0]) < 2 and rest == [*left[1:]]

    visit(page, report, table)
    page.choose(budget="ε = 1")
    unsorted = names(page, table)
    sort(page, table, "Method")
    page.click(f"[id='{report.section}/receipts'] summary")
    page.run("scrollBy(0, -123)")
    left = place()
    assert left[0] > 500 and left[1] != unsorted

    page.reload()
    page.wait(returned)
    for link in ("Run time", "Best methods"):  # In the public report, the second is another page.
        page.one("#menu summary").click()
        page.click(f"#menu a:is([href$='#answer'], [href^='#{report.section}'])", link)
        page.wait(lambda: not returned())
        page.driver.back()
        page.wait(returned)
    page.driver.back()
    page.wait(lambda: len(names(page, table)) > len(unsorted))


def test_a_link_shows_its_title_below_the_bar(page, report):
    folded = "eps1" if report.section == "adult-fast" else "other-budgets"
    for end, size in ("-summary", PHONE), (f"-{folded}", DESKTOP):
        visit(page, report, anchor := report.section + end, size)
        assert on_top(page, f"#{anchor} :is(h3, h4)") and page.each(f"#{anchor} td")
    page.run("location.hash = arguments[0]", report.section)
    page.wait(lambda: on_top(page, f"#{report.section} h2"))


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="no poppler")
def test_a_print_has_the_figures_the_tables_and_the_filter(page, report):
    visit(page, report, report.section)
    page.choose(method="MST")
    pdf = base64.b64decode(page.driver.print_page(PrintOptions()))
    printed = subprocess.check_output(["pdftotext", "-", "-"], input=pdf).decode()
    text = " ".join(unicodedata.normalize("NFKC", printed).split())  # Undoes ligatures.
    for words in ("Showing only MST", "Seconds to fit and sample", "Guarantee", "Privacy receipts"):
        assert words in text
    assert "Menu" not in text
    assert ("This report is not covered by ε" in text) == ("own-data" in report.section)


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_it_opens_with_the_answer_and_headings_stay_in_view(page, planted, size):
    page.open(planted.address(), size)
    assert on_top(page, "#answers td") and "GS-WGAN: 90.0% CNN" in page.each("#answers td")[0]
    visit(page, planted, "mnist-fast-half", size)
    page.run("document.querySelector('#mnist-fast-half .scroll').scrollTo(300, 200)")
    page.run("scrollBy(0, 200)")
    page.settle()
    bar, across, heading, name, result = page.run(
        """const box = document.querySelector("#mnist-fast-half .scroll");
        const bar = document.querySelector("nav").getBoundingClientRect().bottom;
        const { left, right } = box.getBoundingClientRect();
        const at = (x, y) => document.elementFromPoint(x, y).closest("th, td");
        const below = bar + box.firstElementChild.tHead.offsetHeight + 40;
        const head = at(right - 30, bar + 8).scope, name = at(left + 8, below).textContent;
        return [bar, box.scrollLeft, head, name, at(right - 30, below).tagName];"""
    )
    assert 0 < bar < 70 and across > 0
    assert (heading, name[:7], result) == ("col", "DP-MERF", "TD")
    if size == PHONE:
        boxes = page.each("select, button, summary", "Math.min(one.offsetWidth, one.offsetHeight)")
        sizes = page.each("td, p", "parseFloat(getComputedStyle(one).fontSize)")
        assert min(boxes) >= 44 and min(sizes) >= 13


def test_sorting_puts_the_best_first_and_keeps_what_belongs_together(page, planted):
    visit(page, planted, "mnist-fast-eps10")
    first, best = names(page, "mnist-fast-eps10"), ["GS-WGAN", "DP-CGAN", "DPGAN"]
    for heading in ("FD (lenet)", "CNN"):
        sort(page, "mnist-fast-eps10", heading)
        assert names(page, "mnist-fast-eps10")[:3] == best
    sort(page, "mnist-fast-eps10", "CNN")
    assert names(page, "mnist-fast-eps10")[:3] == best[::-1]
    sort(page, "mnist-fast-eps10", "CNN")
    assert names(page, "mnist-fast-eps10") == first

    page.run("location.hash = 'mnist-fast-eps10-published'")
    sort(page, "mnist-fast-eps10-published", "CNN")
    kinds = ("ours", "published", "difference")
    assert names(page, "mnist-fast-eps10-published")[:9] == [
        f"{m} {k}" for m in best for k in kinds
    ]
    page.run("location.hash = 'mnist-fast-eps10-metrics-lenet'")
    sort(page, "mnist-fast-eps10-metrics-lenet", "Value")
    order = [name.split()[0] for name in names(page, "mnist-fast-eps10-metrics-lenet")]
    assert order == best + best[::-1]


def test_filters_combine_and_give_way_to_a_link(page, planted):
    page.open(planted.address())
    assert {*page.each("[data-name=mnist-fast-eps1] tbody th", visible=False)} >= {*NAMES}
    assert page.driver.title == "ppds benchmark report"
    page.choose(method="DPGAN")
    assert {name.split()[0] for name in names(page, "mnist-fast-summary")} == {"DPGAN"}
    assert names(page, "assurance") == ["DPGAN"]
    page.choose(budget="ε = 10")
    assert names(page, "mnist-fast-summary") == ["DPGAN ε = 10"]
    assert len(page.each(".region:not(.faded)")) == 1 < len(page.each(".region"))
    page.choose(dataset="Fashion-MNIST")
    assert not page.each("#mnist-fast")
    assert page.each("[role=status]") == ["No result here matches Fashion-MNIST; ε = 10; DPGAN."]

    page.run("location.hash = 'mnist-fast-eps1-settings'")
    page.wait(lambda: page.each("#mnist-fast-eps1-settings td"))
    assert on_top(page, "#mnist-fast-eps1-settings h4")
    page.choose(budget="ε = 10, half the data")
    halved = names(page, "mnist-fast-summary")
    assert len(halved) == 25 and all(name.endswith("half the data") for name in halved)
    page.choose(budget="ε = 10")
    assert {*names(page, "mnist-fast-summary")} > {*halved}


def test_every_table_offers_its_files_as_it_is_shown(page, planted, tmp_path):
    def downloaded(table, suffix):
        return page.download(f"#{table} [data-file={suffix}]", f"{table}.{suffix}")

    visit(page, planted, "mnist-fast-eps1-settings")
    assert len(page.each("table", visible=False)) == len(
        page.each("[data-file=tex]", visible=False)
    )
    for table in ("answers", "mnist-fast-summary", "mnist-fast-eps1-settings"):
        for suffix in ("csv", "tex"):
            whole = planted.out / "tables" / f"{table}.{suffix}"
            assert downloaded(table, suffix) == whole.read_text("utf-8")
    page.choose(budget="ε = 10")
    sort(page, "mnist-fast-summary", "CNN")
    rows = list(csv.DictReader(downloaded("mnist-fast-summary", "csv").splitlines()))
    assert (rows[0]["method"], rows[0]["cnn"]) == ("gs_wgan", "90")
    scores = [float(row["cnn"]) for row in rows if row["cnn"]]
    assert scores == sorted(scores, reverse=True) and {row["eps"] for row in rows} == {"10"}
    if shutil.which("pdflatex"):
        text = compiled_in_two_columns(tmp_path, downloaded("mnist-fast-summary", "tex"))
        assert text.index("GS-WGAN") < text.index("DPGAN") and "non-private" not in text


def test_by_keyboard(page, planted):
    def press(*keys):
        ActionChains(page.driver, duration=0).send_keys(*keys).perform()
        return page.run("return document.activeElement.textContent")

    visit(page, planted, "mnist-fast-summary")
    assert press(Keys.TAB) == "Method, Budget"
    assert press(*[Keys.RIGHT] * 4, Keys.ENTER) == "CNN"
    assert names(page, "mnist-fast-summary")[0] == "GS-WGAN ε = 10"
    assert press(Keys.TAB) == "CSV" and press(Keys.RIGHT) == "LaTeX"
    assert press(Keys.ESCAPE) == "Menu"
    assert press(Keys.ENTER, Keys.TAB) == "Best methods"

    page.each("#mnist-fast h2 a", "one.focus()")
    assert press(Keys.TAB).startswith("Skip MNIST")
    assert press(Keys.TAB) == "Summary"
    press(Keys.TAB, Keys.ENTER)
    small, large = (page.one(f"{where} svg").rect for where in (".zoom", "dialog"))
    assert large["width"] > 1.4 * small["width"] and large["height"] > small["height"]
    press(Keys.ESCAPE)
    assert not page.each("dialog")
    page.each("#mnist-fast .skip", "one.focus()")
    assert press(Keys.ENTER, Keys.TAB) == "Fashion-MNIST, profile fast"


def test_examples_can_be_read_and_heard(page, planted):
    visit(page, planted, "fashion_mnist-fast/pictures")
    assert page.each(".examples dt") == [NAMES[4], "two"]
    assert page.each(".examples dd")[0] == NAMES[3]
    seconds = """const player = document.querySelector("audio");
    return new Promise((loaded, failed) => {
        player.onloadedmetadata = () => loaded(player.duration);
        player.onerror = failed;
        player.preload = "auto";
        player.load();
    })"""
    assert page.run(seconds) == 0.5
