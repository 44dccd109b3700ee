"""The page that a privacy officer signs, in both forms, and the checksum that it states."""

import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from own_images import pictures, save_npz
from own_tables import QUICK, as_csv, stays

import ppds_bench
from ppds_bench.core.escape import code_span
from ppds_bench.kinds.tables.writer import TableWriter

FIXTURES = Path(__file__).parents[1] / "fixtures"
MARKUP = {
    "title": "</title><script>alert(1)</script> {{ 7*7 }} `a` | b",
    "holder": "**Ward** _3_ &amp; ![x](x.png) \\ # St Mary's",
    "purpose": "1. Teach\n\n## Sign-off\n<b>x</b> a@b.example ~~no~~",
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        if text.strip():
            self.texts.append(text)


@pytest.fixture
def exported(ppds, tmp_path):
    def export(words="eps=1", **options):
        line = f"run method=independent data.unit=record {words} {QUICK} --train"
        run = ppds(line, as_csv(tmp_path / "t.csv", stays())).record["id"]
        return ppds_bench.export(run, tmp_path / "out", **options)

    return export


def first_page(folder):
    return (folder / "privacy.md").read_text("utf-8").split("# Annex")[0]


def checked(folder):
    """What each of the sheet's commands prints, when copied from the sheet."""
    commands = re.findall("```sh\n(.*?)\n```", (folder / "privacy.md").read_text("utf-8"), re.S)
    assert [command.split()[0] for command in commands] == ["find", "python"]
    commands[1] = commands[1].replace("python", f"'{sys.executable}'", 1)
    if not shutil.which("sha256sum"):
        del commands[0]
    return {subprocess.check_output(c, shell=True, cwd=folder, text=True)[:64] for c in commands}


def test_the_checksum_covers_every_other_file(exported, tmp_path, monkeypatch):
    write = TableWriter.export

    def with_subfolder(self, records, schema, folder, *rest):
        (folder / "more" / "deep").mkdir(parents=True)
        for name in ("a b.csv", "Zé.csv", "deep/privacy.md"):
            (folder / "more" / name).write_text(name, "utf-8")
        return write(self, records, schema, folder, *rest)

    monkeypatch.setattr(TableWriter, "export", with_subfolder)
    checksum, out = exported()["checksum"], tmp_path / "out"
    assert checked(out) == {checksum}
    assert checksum in first_page(out)
    seen = {checksum}
    files = {path for path in out.rglob("*") if path.is_file()} - set(out.glob("privacy.*"))
    for path in sorted(files):
        path.write_bytes(path.read_bytes() + b" ")
        seen |= checked(out)
    (out / "more" / "a b.csv").rename(out / "more" / "b.csv")
    seen |= checked(out)
    (out / "hashlib.py").write_text("raise SystemExit(1)")
    assert len(seen | checked(out)) == len(files) + 3 >= 10


def test_a_folder_of_images_has_its_checksum_and_blank_lines(ppds, tmp_path):
    line = "run method=dp_gmm eps=20 profile=smoke classifiers=[] --jobs 1 --json --train"
    run, out = ppds(line, save_npz(tmp_path / "a.npz", *pictures(300))).record["id"], tmp_path / "o"
    said = ppds("export --format png --out", out, run, "--holder", " St Mary's ", "--title", " ")
    (checksum,) = checked(out)
    assert f"Checksum: {checksum}" in said.stdout
    page = first_page(out)
    assert re.findall(r"^\| ([\w ]+) \| _+ \|$", page, re.M) == ["Title", "Purpose"]
    assert "| Data holder | St Mary's |" in page
    assert ("weak promise" in page, "times as likely" in page) == (True, False)
    assert (out / "privacy.html").read_text("utf-8").count('class="blank"') == 2 + 2 * 3


def test_both_forms_say_the_same_and_the_holders_text_stays_text(exported, tmp_path):
    exported(**MARKUP)
    out, lines = tmp_path / "out", {name: " ".join(text.split()) for name, text in MARKUP.items()}
    html = Page((out / "privacy.html").read_text("utf-8"))
    markdown = Page(
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .render((out / "privacy.md").read_text("utf-8"))
    )
    title, _style, *body = html.texts
    assert title == f"Privacy sheet: {lines['title']}"
    assert body == [text for text in markdown.texts if text.strip("_")]
    assert set(lines.values()) <= set(body)
    assert not (html.tags | markdown.tags) & {"script", "img", "a", "b", "s", "link"}
    assert json.loads((out / "export.json").read_bytes())["sheet"] == lines
    assert len(ppds_bench.sample(out, 5)) == 5
    assert "at most 2.719 times as likely" in first_page(out)
    assert "1 in 100,000" in first_page(out)
    assert "δ = 0.00001" in first_page(out)


def test_the_readmes_commands_leave_the_checksum_as_it_is(exported, ppds, tmp_path, monkeypatch):
    checksum, out = exported()["checksum"], tmp_path / "out"
    monkeypatch.chdir(out)
    monkeypatch.delenv("PPDS_STORE")
    commands = re.findall("^ppds ((?:evaluate|sample) .*)", Path("README.md").read_text(), re.M)
    as_csv(Path(re.search(r"--test (\S+)", commands[0])[1]), stays(seed=1))
    assert [ppds(command).exit_code for command in commands] == [0, 0]
    assert checked(out) == {checksum}


def test_an_empty_name_does_not_turn_its_neighbour_into_markup():
    names = ", ".join(map(code_span, ["", "<b>x</b>", ""]))
    assert "b" not in Page(MarkdownIt().render(names)).tags
    assert "<b>x</b>" in Page(MarkdownIt().render(names)).texts


def test_the_first_page_says_when_there_is_no_guarantee(exported, tmp_path):
    exported("eps=inf", allow_no_guarantee=True)
    page = first_page(tmp_path / "out")
    assert ("no privacy guarantee" in page, "ε =" in page) == (True, False)


@pytest.mark.parametrize(
    ("made", "run", "warning"),
    [("store-v1", "c7dd", "protects nobody"), ("own-store-v1/store", "8846", "without noise")],
)
def test_the_first_page_has_an_older_fits_warning(ppds, store, tmp_path, made, run, warning):
    shutil.copytree(FIXTURES / made, store)
    ppds("export --out", tmp_path / "out", run)
    assert warning in first_page(tmp_path / "out")


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [("--purpose", "x" * 301, "room for 300"), ("--holder", "M\udcfcller", "not valid Unicode")],
)
def test_text_that_cannot_be_printed_is_refused(ppds, tmp_path, option, text, cause):
    result = ppds("export ab --out", tmp_path / "out", option, text)
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_the_sheet_says_which_names_which_fits_and_which_rows_it_means(exported, tmp_path):
    exported("eps=1 data.count=1500")
    page = first_page(tmp_path / "out")
    assert "- Column names and other facts" in page
    assert "folder of results): **0**. Other stores are not counted." in page
    sheet = (tmp_path / "out" / "privacy.md").read_text("utf-8")
    assert re.search("About 1,200 rows were trained on.*the rest were held out", sheet)


@pytest.mark.parametrize(
    ("budget", "percent"), [("eps=1", ["73.2"]), ("eps=0.1 delta=0.001", ["52.6"]), ("eps=9", [])]
)
def test_the_certainty_is_rounded_up_and_counts_delta(exported, tmp_path, budget, percent):
    """Without δ, the best guess is right 73.106% of the time at ε = 1, and 52.498% at 0.1."""
    schema = tmp_path / "schema.yaml"
    schema.write_text("size: 1500\ncolumns: {ill: {categories: ['no', 'yes']}}")
    exported(f"{budget} --schema {schema}")
    assert re.findall(r"at most ([\d.]+)% sure", first_page(tmp_path / "out")) == percent


def test_evaluating_an_export_gives_the_budget_as_the_exports_word(exported, ppds, tmp_path):
    exported()
    mine = as_csv(tmp_path / "mine.csv", stays(300, seed=1))
    line = ("evaluate --jobs 1 --test", mine, tmp_path / "out")
    assert "claimed, ε = 1: this is as the export states" in ppds(*line).stdout
    assert "claimed, ε = 3: this is as you typed it" in ppds(*line, "eps=3").stdout
