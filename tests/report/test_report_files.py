"""The report's files: where they go, and that each format shows users' text as text."""

import io
import json
import re
import shutil

import pytest
from markdown_it import MarkdownIt
from PIL import Image
from report_records import FIXTURE, NAMES, awkward, read_csv, run, save, value

from ppds_bench.data import examples
from ppds_bench.report import document, folder, reading
from ppds_bench.report.formats import page
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import RUNS

COMMITTED = reading.COMMITTED


@pytest.fixture(autouse=True)
def no_committed_results(monkeypatch, tmp_path):
    monkeypatch.setattr(reading, "COMMITTED", tmp_path / "absent")
    monkeypatch.setattr(document, "figures_of", lambda *_: list)  # They have tests of their own.


@pytest.fixture
def out(tmp_path):
    return tmp_path / "deep" / "out"


@pytest.fixture
def full(ppds, store, out):
    """A report with every kind of table, and awkward names."""
    save(store, *awkward())
    assert ppds("report --out", out).exit_code == 0
    return out


def snapshot(root):
    return {str(p.relative_to(root)): p.is_file() and p.read_bytes() for p in root.rglob("*")}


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
    kept = {folder.MANIFEST, "pictures", "tables", "tables/mine.csv", "tables/old-edited.md"}
    assert snapshot(out).keys() == kept | set(result.record["files"])
    assert "MNIST" in (out / "report.md").read_text("utf-8")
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
        real = folder.replace_file
        patch.setattr(
            folder, "replace_file", lambda p, w: (refuse if p.suffix == ".csv" else real)(p, w)
        )
        result = ppds("report --out", out)
    assert result.exit_code == 2 and ".csv. Close it" in result.stderr
    assert ppds("report --out", out).exit_code == 0


def test_the_list_of_files_cannot_reach_outside_the_folder(ppds, store, out):
    save(store, run())
    out.mkdir(parents=True)
    (out.parent / "notes.md").write_text("x")
    files = {name: [folder._digest(b"x")] for name in ("../notes.md", "tables/../../notes.md")}
    (out / folder.MANIFEST).write_text(json.dumps({"format": 1, "files": files}))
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
    assert {row["method"] for row in rows} >= {f"'{name}" for name in NAMES[:4]} | {*NAMES[4:]}
    tokens = MarkdownIt().enable("table").parse((full / "report.md").read_text("utf-8"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert {child.content for child in inline} >= set(NAMES)
    assert [path.name for path in full.parent.iterdir()] == ["out"]
    assert len(list(full.glob("tables/*own-data*-summary.csv"))) == 3


def test_the_printed_summary_has_no_empty_line_or_column(ppds, store, out):
    save(store, *(run(accuracy={"cnn": 0.8}, scenario=name) for name in ("eps1", "eps0.2")))
    save(store, run("dpgan", {}, failures={"cnn": "why"}))
    save(store, run("dp_vae", {"lda": 0.9}, scenario="eps10"))
    printed = ppds("report --out", out).stdout
    assert all(words in printed for words in ("ε = 0.2", "failed", "in the report only: 1."))
    assert "dp_vae" not in printed and "ε = 10" not in printed


def test_pictures_of_real_or_unprotected_own_data_are_left_out(ppds, store, out):
    def png(shade):
        Image.new("L", (8, 8), shade).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    def shown(content):
        return content in snapshot(out).values()

    scans = {"dataset": "scans", "digest": "d"}
    free = {"scenario": "non_private", "guarantee": "non_private"}
    hidden = [
        run("real", **scans, **free),
        run(**scans, **free),
        run("dpgen", guarantee="none", **scans),
    ]
    save(store, *hidden, run("mine", guarantee="claimed", **scans), picture=png(1))
    private, public = run(**scans), run("real", **free)
    for record, shade in ((private, 2), (public, 3)):
        record["files"] |= {"pairs": "pairs.png", "roc": "missing.png"}
        record["files"] |= {"density_map": "pairs.png", "survival": "curve.png"}
        save(store, record, picture=png(shade))
        (store / "runs" / record["id"] / "pairs.png").write_bytes(png(10 + shade))
        (store / "runs" / record["id"] / "curve.png").write_bytes(png(20 + shade))
    save(store, run("dpgan"), picture=b"damaged")
    ppds("report --out", out)
    assert [shade for shade in (1, 2, 3, 12, 13, 22) if shown(png(shade))] == [2, 3, 13, 22]
    text = (out / "index.html").read_text("utf-8")
    for words in ("shows your real records", "real records, not synthetic", "no picture stored"):
        assert words in text

    shutil.rmtree(store / "runs" / private["id"])
    ppds("report --out", out)
    assert not shown(png(2)) and shown(png(3))


def test_examples_that_may_copy_private_records_are_in_no_file(ppds, store, out):
    for method, guarantee in ("dpgen", "none"), ("dp_merf", "dp"):
        record = run(method, guarantee=guarantee, dataset="mine", digest="ab")
        record["files"]["examples"] = f"runs/{record['id']}/examples.json"
        save(store, record)
        sample = examples.Example("a", f"words of {method}", f"sound of {method}".encode())
        examples.write([sample], store / record["files"]["examples"])
    ppds("report --out", out)
    written = b"".join(filter(None, snapshot(out).values()))
    assert sorted(re.findall(rb"(?:words|sound) of dp\w+", written)) == [
        b"sound of dp_merf",
        b"words of dp_merf",
    ]


def test_a_section_without_pictures_has_no_heading_for_them(ppds, store, out):
    table = next(r for r in Store(COMMITTED).records(RUNS) if r["dataset"] == "adult")
    save(store, table, picture=None)
    ppds("report --out", out)
    text = (out / "index.html").read_text("utf-8")
    assert "Pictures" not in text and "These runs stored no pictures" in text


def test_each_page_of_a_large_private_report_warns_and_is_protected(ppds, store, out, monkeypatch):
    save(store, run(dataset="scans", digest="d"), run())
    with monkeypatch.context() as patch:
        patch.setattr(page, "MAX_IN_ONE_PAGE", 0)
        ppds("report --out", out)
        pages = {path.stem: path for path in out.rglob("*.html")}
        warned = {n for n, p in pages.items() if "report is not covered" in p.read_text("utf-8")}
        assert warned == {"index", "scans-own-data-fast"} == pages.keys() - {"mnist-fast"}
        pages["mnist-fast"].write_text("my notes")
        assert "mnist-fast.html is not as ppds wrote it" in ppds("report --out", out).stderr
    assert "mnist-fast.html is out of date" in ppds("report --out", out).stderr
    assert list(out.glob("sections/*")) == [pages["mnist-fast"]]


def test_the_plots_that_are_left_out_are_those_that_leak_least(ppds, store, out):
    for number in range(30):
        record = run(knobs={"steps": number}, metrics={"logan_tpr_1": value(number / 100)})
        record["files"]["roc"] = "roc.png"
        save(store, record)
        Image.new("L", (8, 8)).save(store / "runs" / record["id"] / "roc.png")
    ppds("report --out", out)
    shown = re.findall(r">ROC curves[^<]*steps=(\d+)", (out / "index.html").read_text("utf-8"))
    assert list(map(int, shown)) == list(range(29, 5, -1))
