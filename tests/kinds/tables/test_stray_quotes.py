"""A quote in one row never decides how the rows below it are read."""

import pytest

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import manifest
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.facts import TableOptions


def rows_read(tmp_path, lines, ending="\n"):
    (tmp_path / "t.csv").write_text(ending.join(lines), newline="")
    return len(file_formats.read(tmp_path / "t.csv", TableOptions()))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\n\n"])
@pytest.mark.parametrize("separator", [",", ", ", ";", "\t"])
@pytest.mark.parametrize("column", [0, 1, 2])
@pytest.mark.parametrize("last", [6, 7, 80])
def test_a_cell_whose_lines_are_rows_is_refused(tmp_path, separator, ending, column, last):
    rows = [["ward", "size", "note"], *(["day", f"s{k}", "fine"] for k in range(100))]
    rows[last][column] += '"'
    assert rows_read(tmp_path, map(separator.join, rows), ending) == 100
    rows[5][column] = '"' + rows[5][column]
    with pytest.raises(UsageError, match="seems to hold further rows"):
        rows_read(tmp_path, map(separator.join, rows), ending)


def test_prose_over_several_lines_is_one_cell(tmp_path):
    note = '"Seen today, much better.\n\nReview in a week, or sooner."'
    lines = ["ward,size,note,doctor", *[f"day,{k},{note},x" for k in range(9)]]
    assert rows_read(tmp_path, lines) == 9


@pytest.mark.parametrize("top", ['age,sex,"note', '"Title\nage,sex,note'])
def test_a_quote_in_or_above_the_header_takes_in_no_row(tmp_path, top):
    lines = [top, "old,f,HIV", 'young,m,5 ft 3"', "middle,x,none", *["young,f,fine"] * 50]
    with pytest.raises(UsageError, match="seems to hold further rows"):
        rows_read(tmp_path, lines)


def test_a_header_may_be_wrapped(tmp_path):
    assert rows_read(tmp_path, ['age,"weight\n(kg)",ward', *["3,14,day"] * 5]) == 5


def test_rows_do_not_turn_the_header_into_a_title(tmp_path):
    (tmp_path / "t.csv").write_text("\n".join(["age,dx", "77,HIV;Ann Lee,", *["9,flu;mild,"] * 50]))
    assert list(file_formats.read(tmp_path / "t.csv", TableOptions()).columns) == ["age", "dx"]
    with pytest.raises(UsageError, match="may be the header or a record"):
        rows_read(tmp_path, ["diagnoses", "Ann Lee|HIV", *["flu|mild"] * 50])


def test_a_quote_in_a_list_of_images_gives_no_image_another_owner(tmp_path):
    for name in "012":
        (tmp_path / f"{name}.png").touch()
    lines = ["person,label,note,path", "p2,cat,,2.png", 'p0,cat,"big,0.png', 'p1,dog,5 ft 3",1.png']
    (tmp_path / "list.csv").write_text("\n".join(lines))
    with pytest.raises(UsageError, match="line 3"):
        manifest.listing(tmp_path / "list.csv", ImageOptions(unit="person"))
