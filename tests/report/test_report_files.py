"""The report's files: where they go, and that each format shows users' text as text."""

import base64
import io
import json
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from PIL import Image
from report_records import FIXTURE, PICTURE, audit, read_csv, run, save, sweep, trial, value

from ppds_bench.report import writing

NAMES = [
    '=1+1, "Méthode" Łódź ß ě ñ',
    "-50% a&b_c #1 {x} \\relax ~^$ [y] *z* `q` -- a|b",
    "@中文 Привет β 😀 عربى",
    "+<img src=x onerror=document.title=1></script> _u_ www.example.org",
]


@pytest.fixture(autouse=True)
def no_committed_results(monkeypatch, tmp_path):
    monkeypatch.setattr(writing, "COMMITTED", tmp_path / "absent")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "deep" / "out"


@pytest.fixture
def full(ppds, store, out):
    """A report with every kind of table, and awkward names."""
    metrics = {"is": value(1234.5, "IS", "higher", real=9.0), "logan_tpr_1": value(0.01)}
    won = [run(accuracy=0.8 + i / 100, repeat=i, metrics=metrics) for i in range(3)]
    won[2]["failures"] = {"lda": "line one\nline two " * 40 + NAMES[1]}
    del won[2]["accuracy"]["lda"]
    trials = [trial({"method.steps": [i, 2]}, 0.7) for i in range(45)]
    save(store, *won, sweep(run(), won, trials, 1), audit("dp_merf", 1.0, 0.7))
    save(store, run("dpgan", 0.09), run(scenario="non_private", guarantee="non_private"))
    save(store, *(run(name, 0.7, guarantee="claimed") for name in NAMES))
    save(store, *(run(dataset=name, digest="d") for name in ("../../up", NAMES[1], "中文")))
    assert ppds("report --out", out).exit_code == 0
    return out


def snapshot(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def test_the_same_records_give_the_same_bytes_and_the_store_is_untouched(ppds, tmp_path):
    reports = []
    for name in ("first", "second"):
        store = shutil.copytree(FIXTURE, tmp_path / name)
        save(store, *[run(), run(seed=1), run("dpgan")][:: 1 if reports else -1])
        before = snapshot(store)
        ppds("report --store", store, "--out", tmp_path / f"{name}-report")
        assert snapshot(store) == before
        reports.append(snapshot(tmp_path / f"{name}-report"))
    assert reports[0] == reports[1]
    assert reports[0]["tables/mnist-fast-eps1.tex"]


def test_a_second_report_replaces_only_its_own_files(ppds, store, out):
    shutil.copytree(FIXTURE.with_name("report-v1"), out)
    (out / "tables" / "mine.csv").write_text("mine")
    (out / "tables" / "old-edited.md").write_text("edited")
    save(store, run())
    result = ppds("report --json --out", out)
    kept = {writing.MANIFEST, "tables", "tables/mine.csv", "tables/old-edited.md"}
    assert snapshot(out).keys() == kept | set(result.record["files"])
    assert "mnist" in (out / "report.md").read_text("utf-8")
    assert "old-edited.md is out of date" in result.stderr


@pytest.mark.parametrize("reported_before", [False, True])
def test_a_users_file_is_never_overwritten(ppds, store, out, reported_before):
    save(store, run())
    if reported_before:
        ppds("report --out", out)
    out.mkdir(parents=True, exist_ok=True)
    (out / "report.tex").write_text("my paper")
    before = snapshot(out)
    result = ppds("report --out", out)
    assert result.exit_code == 2 and "report.tex" in result.stderr
    assert snapshot(out) == before


def test_a_table_that_is_open_elsewhere_is_named(ppds, store, out, monkeypatch):
    def refuse(path, write):
        raise PermissionError

    save(store, run())
    with monkeypatch.context() as patch:
        real = writing.replace_file
        patch.setattr(
            writing, "replace_file", lambda p, w: (refuse if p.suffix == ".csv" else real)(p, w)
        )
        result = ppds("report --out", out)
    assert result.exit_code == 2 and ".csv. Close it" in result.stderr
    assert ppds("report --out", out).exit_code == 0


def test_the_list_of_files_cannot_reach_outside_the_folder(ppds, store, out):
    save(store, run())
    out.mkdir(parents=True)
    (out.parent / "notes.md").write_text("x")
    files = {name: [writing._digest(b"x")] for name in ("../notes.md", "tables/../../notes.md")}
    (out / writing.MANIFEST).write_text(json.dumps({"format": 1, "files": files}))
    assert ppds("report --out", out).exit_code == 0
    assert (out.parent / "notes.md").exists()


def test_mistakes_get_a_message(ppds, store, out, tmp_path):
    def message(*options):
        result = ppds("report", *options)
        assert result.exit_code == 2 and not out.exists()
        return result.stderr

    assert "no results" in message("--out", out)
    assert not store.exists()
    save(store, record := run())
    assert "into the store" in message("--out", store / "report")
    (tmp_path / "file").touch()
    assert "Cannot write" in message("--out", tmp_path / "file")
    path = store / "runs" / record["id"] / "record.json"
    for text, words in (("{", "damaged"), ('{"format": 1}', "damaged"), ('{"format": 9}', "newer")):
        path.write_text(text)
        assert words in (said := message("--out", out)) and record["id"] in said


def test_names_stay_text_in_csv_and_markdown_and_stay_in_the_folder(full):
    rows = read_csv(full / "tables" / "mnist-fast-eps1.csv")
    assert {row["method"] for row in rows} >= {f"'{name}" for name in NAMES}
    tokens = MarkdownIt().enable("table").parse((full / "report.md").read_text("utf-8"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert {child.content for child in inline} >= set(NAMES)
    assert [path.name for path in full.parent.iterdir()] == ["out"]
    assert len(list(full.glob("tables/*own-data*-summary.csv"))) == 3


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_the_latex_compiles_whole_and_inside_a_paper(full):
    inputs = "".join(
        rf"\input{{tables/{p.stem}}}\clearpage" for p in full.glob("tables/*-eps1.tex")
    )
    (full / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{inputs}"
        r"\end{document}"
    )
    for name in ("report", "paper"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(command, cwd=full, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
        assert "Overfull" not in done.stdout and "Float too large" not in done.stdout
        assert "Missing character" not in (full / f"{name}.log").read_text(errors="replace")
    if shutil.which("pdftotext"):
        text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=full, text=True)
        for words in ("50%", "a&b", "#1", "{x}", "\\relax", "~^$", "[U+4E2D]", "81.0"):
            assert words in text


def test_pictures_of_real_or_unprotected_own_data_are_left_out(ppds, store, out):
    def png(shade):
        Image.new("L", (8, 8), shade).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    def shown(content):
        return base64.b64encode(content).decode() in (out / "index.html").read_text("utf-8")

    own = {"dataset": "scans", "digest": "d"}
    free = {"scenario": "non_private", "guarantee": "non_private"}
    hidden = [run("real", **own, **free), run(**own, **free), run("dpgen", guarantee="none", **own)]
    save(store, *hidden, run("mine", guarantee="claimed", **own), picture=png(1))
    private, public = run(**own), run("real", **free)
    for record, shade in ((private, 2), (public, 3)):
        record["files"] |= {"pairs": "pairs.png", "roc": "missing.png"}
        save(store, record, picture=png(shade))
        (store / "runs" / record["id"] / "pairs.png").write_bytes(png(10 + shade))
    save(store, run("dpgan"), picture=b"damaged")
    ppds("report --out", out)
    assert [shade for shade in (1, 2, 3, 12, 13) if shown(png(shade))] == [2, 3, 13]
    page = (out / "index.html").read_text("utf-8")
    for words in ("shows your real records", "real records, not synthetic", "no picture stored"):
        assert words in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium")
def test_the_page_in_a_browser(full, tmp_path):
    from playwright.sync_api import sync_playwright

    alone = shutil.copy(full / "index.html", tmp_path / "alone.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(alone.as_uri())
        table = page.locator("[data-name=mnist-fast-eps1]")

        def column(number):
            return table.locator(f"td:nth-child({number})").all_text_contents()

        first = column(1)
        assert set(first) >= set(NAMES) and page.title() == "ppds benchmark report"
        table.get_by_role("button", name="CNN").focus()
        page.keyboard.press("Enter")
        assert [text[:4] for text in column(5)] == ["9.0", *["70.0"] * 4, "81.0", *"––––"]
        page.keyboard.press("Space")
        assert column(1)[0] == "dp_merf" and column(5)[-1] == "–"
        assert table.locator("[aria-sort=descending]").text_content() == "CNN"
        page.keyboard.press("Enter")
        assert column(1) == first

        section = page.locator("#mnist-fast")
        heights = (
            section.locator("svg[role=img]")
            .first.locator(".point")
            .evaluate_all(
                "all => all.map(p => [p.textContent, p.lastChild.getBoundingClientRect().top])"
            )
        )
        tops = {tip.split(",")[0]: top for tip, top in heights}
        assert tops["dp_merf"] < tops["dpgan"] and section.locator("svg[role=img]").count() == 2
        widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
        assert set(widths) == {Image.open(io.BytesIO(PICTURE)).width}

        page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
        assert section.locator(".receipt", has_text="tuned").get_by_text("0.39917").is_visible()
        for width in (1400, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert not errors
