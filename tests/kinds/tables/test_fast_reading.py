"""pyarrow reads a block only as Python's parser would, wherever the blocks end."""

import numpy as np
import pytest

from ppds_bench.core import UsageError
from ppds_bench.data import sheets
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.files import headers, plain_blocks

USUAL = [
    "x",
    "7",
    "1.5",
    "",
    " y ",
    '"q"',
    '"a,b;c"',
    '"say ""hi"""',
    "é",
    "e\u0301",
    "\xa0z",
    '""',
]
ODD = ['5 ft 3"', ' "spaced"', '"padded" ', '"two\nlines"', '"open', "x,y", "\ufeffx", '"a"" ,b"']


def outcome(path):
    try:
        columns = file_formats.read(path, TableOptions()).columns
    except UsageError as error:
        return str(error)
    return {name: [cells.texts[k] for k in cells.index] for name, cells in columns.items()}


@pytest.mark.parametrize("seed", range(60))
def test_blocks_and_batches_change_nothing(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    separator, ending = random.choice([*",;\t"]), random.choice(["\n", "\r\n", "\r"])
    rows = random.choice(USUAL, (300, 4)).tolist()
    rows[150:150] = [["a", "b", "c", "d"], [""] * 4, [""]][: seed % 4]
    if seed % 3:
        rows[random.integers(200, 300)][random.integers(4)] = ODD[seed % len(ODD)]
    lines = ["A title", separator.join("abcd"), *map(separator.join, rows)]
    (path := tmp_path / "t.csv").write_bytes(ending.join(lines).encode())
    plain, parsed, fast = outcome(path), plain_blocks.parsed, []
    monkeypatch.setattr(sheets, "FIRST_BLOCK", 100)
    monkeypatch.setattr(sheets, "BLOCK", 400 + seed)
    monkeypatch.setattr(headers, "BATCH_ROWS", 70)
    monkeypatch.setattr(plain_blocks, "parsed", lambda *a: fast.append(parsed(*a)) or fast[-1])
    assert outcome(path) == plain
    assert any(fast)


def test_rows_in_different_batches_put_a_decimal_sign_in_doubt(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "FIRST_BLOCK", 20)
    monkeypatch.setattr(sheets, "BLOCK", 50)
    monkeypatch.setattr(headers, "BATCH_ROWS", 5)
    (path := tmp_path / "t.csv").write_text("a;b\nx;1.234\n" + "x;1\n" * 100 + "x;1,5\n")
    assert "1.234 could have decimals or thousands" in outcome(path)


def test_one_row_in_another_encoding_changes_no_other(tmp_path):
    content = "town,size\nM\ufffdnchen,1\n".encode() + "Köln,3\n".encode("cp1252")
    (tmp_path / "t.csv").write_bytes(content)
    assert "line 2 is UTF-8, but other lines are not" in outcome(tmp_path / "t.csv")


def test_a_long_cell_is_read_by_pythons_parser_too(tmp_path):
    (tmp_path / "t.csv").write_text('note,size\n5",1\n' + "x" * 140_000 + ",2\n")
    assert outcome(tmp_path / "t.csv")["size"] == ["1", "2"]
