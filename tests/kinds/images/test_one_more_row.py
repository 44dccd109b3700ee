"""An added row or file never changes how the others are read. Where it could, the data is
refused."""

from pathlib import Path

import numpy as np
import pytest

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import finding


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text=""):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def labels(name):
    return list(finding.find(Path(name), None, ImageOptions())[0].labels)


def test_a_label_beyond_the_classes_does_not_turn_places_into_names():
    def read(y):
        np.savez("a.npz", x=np.zeros((len(y), 4, 4), "u1"), y=y, classes=["1", "10", "2"])
        return labels("a.npz")

    assert read([1, 2]) == ["10", "2"]
    with pytest.raises(UsageError, match="do not fit its own classes"):
        read([1, 2, 10])


def test_a_new_folder_does_not_turn_listed_splits_into_classes():
    for split in ("train2017", "val2017"):
        write(f"set/{split}/a.png")
        write(f"set/{split}/metadata.csv", "file_name,label\na.png,ill\n")
    assert labels("set") == ["ill"]
    write("set/new/x.png")
    with pytest.raises(UsageError, match="holds splits, not classes"):
        labels("set")


def test_a_wider_first_row_does_not_turn_sites_into_classes():
    rows = "north/a.png,ill\nsouth/b.png,well\n"
    write("set/north/a.png")
    write("set/south/b.png")
    write("set/metadata.csv", rows)
    assert labels("set") == ["ill", "well"]
    write("set/north/c.png")
    write("set/metadata.csv", f"north/c.png,ill,blurred\n{rows}")
    with pytest.raises(UsageError, match="which column holds the classes"):
        labels("set")


def test_two_quotes_do_not_swallow_rows_of_pixels():
    header = ",".join(["label", *(f"pixel{i}" for i in range(16)), "note"])
    row = "a," + "7," * 16
    write("list.csv", f"{header}\n{row}ok\n")
    assert labels("list.csv") == ["a"]
    write("list.csv", f'{header}\n{row}"big\n{row}ok\n{row}2"\n')
    with pytest.raises(UsageError, match="line 2: a cell spans several lines"):
        labels("list.csv")


def test_rows_do_not_choose_between_two_columns_of_files():
    write("images/s.png")
    write("crops/s.png")
    write("list.csv", "image_id,path,label\ns,images/s.png,a\n")
    assert labels("list.csv") == ["a"]
    write("list.csv", "image_id,path,label\ns,crops/s.png,a\n")
    with pytest.raises(UsageError, match="which column holds the files"):
        labels("list.csv")


def test_a_file_beside_the_list_does_not_replace_its_namesake():
    write("images/a.png")
    write("list.csv", "path,label\na.png,ill\n")
    assert labels("list.csv") == ["ill"]
    write("a.png")
    with pytest.raises(UsageError, match="could be"):
        labels("list.csv")
