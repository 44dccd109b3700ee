"""The page in a real browser, at a desktop's width and at a phone's."""

import csv
import io
import shutil
import wave

import pytest
from command_line import RUNNER
from report_records import NAMES, awkward, compiled, run, save, value

from ppds_bench.cli import app
from ppds_bench.data import examples

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    root = tmp_path_factory.mktemp("page")
    distances = {"dpgan": 30.0, "gs_wgan": 10.0, "dp_cgan": 20.0}
    save(root / "store", *(record for record in awkward() if record["dataset"] == "mnist"))
    for method, distance in distances.items():
        metrics = {"frechet": value(distance), "is": value(distance / 5, "IS", "higher")}
        save(root / "store", run(method, 1 - distance / 100, scenario="eps10", metrics=metrics))
    save(root / "store", *(run(knobs={"steps": i}, scenario="half") for i in range(25)))
    save(root / "store", run(dataset="fashion_mnist"))
    words = ["report", "--no-committed", "--store", str(root / "store"), "--out", str(root / "out")]
    assert RUNNER.invoke(app, words, catch_exceptions=False).exit_code == 0
    return root / "out"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, out, tmp_path):
    """Opens a copy that has no file beside it. It must ask for none, and raise no error."""
    alone, requests, errors = shutil.copy(out / "index.html", tmp_path / "alone.html"), [], []

    def open_page(anchor="", size=DESKTOP, **options):
        page = browser.new_page(viewport=size, **options)
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(f"{alone.as_uri()}#{anchor}")
        return page

    yield open_page
    assert all(url.startswith(("data:", "blob:", alone.as_uri())) for url in requests)
    assert not errors
    for context in browser.contexts:
        context.close()


def names(page, table):
    return page.locator(f"[data-name='{table}'] tbody tr:visible th").all_text_contents()


def sort(page, table, heading):
    page.locator(f"[data-name='{table}']").get_by_role("button", name=heading).first.click()


def downloaded(page, table, kind):
    with page.expect_download() as download:
        page.locator(f"[id='{table}']").get_by_role("button", name=kind, exact=True).click()
    return download.value.path().read_text("utf-8")


@pytest.mark.parametrize(
    ("size", "scheme"), [(DESKTOP, "light"), (DESKTOP, "dark"), (PHONE, "light"), (PHONE, "dark")]
)
def test_it_opens_with_the_answer_and_an_accessibility_checker_finds_nothing_serious(
    visit, size, scheme
):
    from axe_playwright_python.sync_playwright import Axe

    page = visit(size=size, color_scheme=scheme)
    answer = page.get_by_text("GS-WGAN: 90.0% CNN accuracy").bounding_box()
    assert answer["y"] + answer["height"] < size["height"]
    shade = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (shade == "rgb(255, 255, 255)") == (scheme == "light")
    page.evaluate("for (const one of document.querySelectorAll('main details')) one.open = true")
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    # The checker takes a second for every thousand cells, and long tables repeat their markup.
    page.evaluate(
        "for (const one of document.querySelectorAll('tr:nth-child(n+4), "
        ".receipt:nth-of-type(n+2)')) one.remove()"
    )
    found = Axe().run(page).response["violations"]
    assert [
        (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
    ] == []


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_names_and_headings_stay_in_view(visit, size):
    page = visit("mnist-fast-half", size)
    on_top = page.evaluate(
        """async () => {
        const box = document.querySelector("#mnist-fast-half .scroll");
        const table = box.firstElementChild;
        box.scrollTo(300, 200);
        scrollBy(0, 200);
        await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        const bar = document.querySelector("nav").getBoundingClientRect().bottom;
        const { left, right } = box.getBoundingClientRect();
        const at = (x, y) => document.elementFromPoint(x, y).closest("th, td");
        const below = bar + table.tHead.offsetHeight + 40;
        const head = at(right - 30, bar + 8).scope, name = at(left + 8, below).textContent;
        return [bar, box.scrollLeft, head, name, at(right - 30, below).tagName];
    }"""
    )
    bar, across, heading, name, result = on_top
    assert 0 < bar < 70 and across > 0
    assert (heading, name[:7], result) == ("col", "DP-MERF", "TD")


def test_targets_and_text_suit_a_phone(visit):
    page = visit("mnist-fast-summary", PHONE)
    boxes = page.locator("select:visible, button:visible, summary:visible").evaluate_all(
        "all => all.map((one) => Math.min(one.offsetWidth, one.offsetHeight))"
    )
    sizes = page.locator("td:visible, p:visible").evaluate_all(
        "all => all.map((one) => parseFloat(getComputedStyle(one).fontSize))"
    )
    assert min(boxes) >= 44 and min(sizes) >= 13


def test_sorting_puts_the_best_first_and_keeps_what_belongs_together(visit):
    page = visit("mnist-fast-eps10")
    first, best = names(page, "mnist-fast-eps10"), ["GS-WGAN", "DP-CGAN", "DPGAN"]
    for heading in ("FD (lenet)", "CNN"):
        sort(page, "mnist-fast-eps10", heading)
        assert names(page, "mnist-fast-eps10")[:3] == best
    sort(page, "mnist-fast-eps10", "CNN")
    assert names(page, "mnist-fast-eps10")[:3] == best[::-1]
    sort(page, "mnist-fast-eps10", "CNN")
    assert names(page, "mnist-fast-eps10") == first

    page.evaluate("location.hash = 'mnist-fast-eps10-published'")
    sort(page, "mnist-fast-eps10-published", "CNN")
    kinds = ("ours", "published", "difference")
    assert names(page, "mnist-fast-eps10-published")[:9] == [
        f"{m} {k}" for m in best for k in kinds
    ]
    page.evaluate("location.hash = 'mnist-fast-eps10-metrics-lenet'")
    sort(page, "mnist-fast-eps10-metrics-lenet", "Value")
    order = [name.split()[0] for name in names(page, "mnist-fast-eps10-metrics-lenet")]
    assert order == best + best[::-1]


def test_filters_and_links(visit):
    page = visit()
    assert set(page.locator("[data-name=mnist-fast-eps1] tbody th").all_text_contents()) >= set(
        NAMES
    )
    assert page.title() == "ppds benchmark report"
    page.get_by_label("Filter by method").select_option(label="DPGAN")
    assert {name.split()[0] for name in names(page, "mnist-fast-summary")} == {"DPGAN"}
    assert names(page, "assurance") == ["DPGAN"]
    page.get_by_label("Filter by budget").select_option(label="ε = 10")
    assert names(page, "mnist-fast-summary") == ["DPGAN ε = 10"]
    page.get_by_label("Filter by dataset").select_option(label="Fashion-MNIST")
    assert page.locator("#mnist-fast").is_hidden()
    assert page.get_by_role("status").text_content() == "No result matches these filters."

    targets = page.locator("a").evaluate_all("all => all.map((a) => a.hash.slice(1))")
    ids = page.locator("[id]").evaluate_all("all => all.map((one) => one.id)")
    tables = page.locator("table").evaluate_all("all => all.map((one) => one.dataset.name)")
    assert set(tables) <= set(targets) <= set(ids) and len(set(ids)) == len(ids)
    assert all(
        "MNIST" in text
        for text in page.locator("section[data-f] :is(h2, h3, h4)").all_text_contents()
    )
    page.evaluate("location.hash = 'mnist-fast-eps1-settings'")
    page.locator("#mnist-fast-eps1-settings").wait_for()
    assert 0 < page.locator("#mnist-fast-eps1-settings").bounding_box()["y"] < 200


def test_every_table_offers_its_files_as_it_is_shown(visit, out, tmp_path):
    page = visit("mnist-fast-eps1-settings")
    assert page.locator("table").count() == page.locator(".table [data-file=tex]").count()
    for table in ("answers", "mnist-fast-summary", "mnist-fast-eps1-settings"):
        for kind, suffix in (("CSV", "csv"), ("LaTeX", "tex")):
            assert downloaded(page, table, kind) == (
                out / "tables" / f"{table}.{suffix}"
            ).read_text("utf-8")
    page.get_by_label("Filter by budget").select_option(label="ε = 10")
    sort(page, "mnist-fast-summary", "CNN")
    rows = list(csv.DictReader(downloaded(page, "mnist-fast-summary", "CSV").splitlines()))
    assert [(row["method"], row["cnn"]) for row in rows[:3]] == [
        ("gs_wgan", "90"),
        ("dp_cgan", "80"),
        ("dpgan", "70"),
    ]
    assert {row["scenario"] for row in rows} == {"eps10"}
    if shutil.which("pdflatex"):
        start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        table = downloaded(page, "mnist-fast-summary", "LaTeX")
        (tmp_path / "shown.tex").write_text(rf"{start}{table}\end{{document}}", "utf-8")
        text = compiled(tmp_path, "shown")
        assert (
            text.index("GS-WGAN") < text.index("DPGAN") and "half" not in text.split("Accuracy")[0]
        )


def test_by_keyboard(visit):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.textContent")

    page = visit("mnist-fast-summary")
    assert press("Tab") == "Method, Budget"
    assert press(*["ArrowRight"] * 4, "Enter") == "CNN"
    assert names(page, "mnist-fast-summary")[0] == "GS-WGAN ε = 10"
    assert press("Tab") == "CSV" and press("ArrowRight") == "LaTeX"
    assert press("Escape") == "Menu"
    assert press("Enter", "Tab") == "Best methods"

    page.locator("#mnist-fast h2 a").focus()
    assert press("Tab").startswith("Skip MNIST")
    press("Tab", "Enter")
    small, large = (
        page.locator(f"{where} img").first.bounding_box() for where in (".zoom", "dialog")
    )
    assert large["width"] > 1.4 * small["width"] and large["height"] > small["height"]
    press("Escape")
    assert page.locator("dialog").is_hidden()
    assert press("Shift+Tab", "Enter", "Tab") == "Fashion-MNIST, profile fast"


def test_examples_can_be_read_and_heard_unless_they_may_copy_private_records(browser, tmp_path):
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(2 * 4000))
    shown = [examples.Example(NAMES[4], NAMES[3]), examples.Example("two", sound=sound.getvalue())]
    public, leaky = run(), run("dpgen", guarantee="none", dataset="mine", digest="ab")
    for record, samples in (public, shown), (leaky, [examples.Example("a", "my own words")]):
        record["files"]["examples"] = f"runs/{record['id']}/examples.json"
        save(tmp_path / "store", record)
        examples.write(samples, tmp_path / "store" / record["files"]["examples"])
    words = ["--no-committed", "--store", str(tmp_path / "store"), "--out", str(tmp_path / "out")]
    assert RUNNER.invoke(app, ["report", *words], catch_exceptions=False).exit_code == 0
    page = browser.new_page()
    page.goto((tmp_path / "out" / "index.html").as_uri())
    assert page.locator(".examples dt").all_inner_texts() == [NAMES[4], "two"]
    assert page.locator(".examples dd").first.inner_text() == NAMES[3]
    assert "my own words" not in page.content()
    seconds = """player => new Promise((loaded, failed) => {
        player.onloadedmetadata = () => loaded(player.duration);
        player.onerror = failed;
        player.preload = "auto";
        player.load();
    })"""
    assert page.locator("audio").evaluate(seconds) == 0.5
    page.context.close()
