"""Lists of files and tables of pixels give every row with its own label, or a message."""

import csv
import io
import random
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from own_images import save_clean
from reading import Loaded

from ppds_bench.core import UsageError
from ppds_bench.kinds.images.facts import ImageOptions
from ppds_bench.kinds.images.readers import finding

FILES = ("a.png", "b.png", "c.png", "d/b, c.png", "e\u0301.png", "0.png", "1.png", "images/f.jpg")
TWO = [("a.png", "é"), ("b.png", "3")]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in map(Path, (*FILES, "twice.png", "twice.jpg")):
        file.parent.mkdir(exist_ok=True)
        file.touch()


def found(text, name="list.csv", **settings):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return finding.find(Path(name), None, ImageOptions(**settings))[0]


def listed(text, name="list.csv", **settings):
    read = found(text, name, **settings)
    return [(file.as_posix(), label) for file, label in zip(read.images, read.labels, strict=True)]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy scans\r\n\r\nClass;File name;Age\r\né;a.png;7\r\n;;\r\n3.0;.\\b.png;9",
        "Label,Scans of 2024\nfname,label\na.png,é\nb.png,3",
        "a.png\té\nb.png\t3.00E+00\n",
        ',image,diagnosis\n0,a.png, e\u0301 \n1, "b.png" ,3\n',
        "image_id,dx,age\na,é,0\nb,3,1\n",
        "id,scan,label\n0,a.png,é\n1,b.png,3\n",
        "Image Index,Finding Labels,Patient ID\na.png,é,1\nb.png,3,1\n",
        "path,label\na.png,é\nb.png,3E+00\n",
        "0,1\na.png,é\nb.png,3\n",
        ",0,1\n0,é,a.png\n1,3,b.png\n",
        "path,label,category\na.png,é,x\nb.png,3,y\n",
        "image,mask,label\na.png,c.png,é\nb.png,c.png,3\n",
        "a.png  é\rb.png 3 \r",
        "path label\na.png é\nb.png 3\n",
        "sep=:\npath:label\na.png:é\nb.png:3\n",
        "path,label\na.png,é,\npath,label\nb.png,3\n",
        'path,label,note\na.png,é,"dark,\nblurry"\nb.png,3\n',
        *("path;label\na.png;é\nb.png;3\n".encode(code) for code in ("utf-16", "cp1252")),
    ],
)
def test_a_list_as_people_save_it(text):
    assert listed(text) == TWO


def test_a_workbook():
    rows = [["My scans"], [], [None, "File", "Label", "Note"], [None, "a.png", "é"]]
    rows.append([None, "b.png", 3.0, "dark"])
    assert listed(workbook([["Read me", "first"]], rows), "a.xlsx") == TWO
    for content, cause in [
        (workbook(rows, rows), "both list images"),
        (workbook([*rows, [None, "c.png", "#VALUE!"]]), "row 6: the label '#VALUE!'"),
        (workbook(rows)[:900], "damaged"),
    ]:
        with pytest.raises(UsageError, match=cause):
            listed(content, "a.xlsx")


def test_files_are_found_as_people_name_them():
    assert listed("path,label\n\u00e9.png,x\nf,y\n") == [(FILES[4], "x"), ("images/f.jpg", "y")]
    assert listed("d/b, c.png 1\n1.png 0\n", "a.txt") == [("d/b, c.png", "1"), ("1.png", "0")]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "label,My Scan,path,Who,finding\nx,a.png,c.png,p,é\ny,b.png,c.png,q,3\n",
            "myscan finding who",
        ),
        ("x,a.png,p,é,\ny,b.png,q,3,dark\n", "2 4 3"),
        ("0,1,2\na,é,p\nb,3,q\n", "0 1 2"),
    ],
)
def test_the_user_names_the_columns(text, names):
    settings = dict(zip(("path_column", "label_column", "unit"), names.split(), strict=True))
    assert listed(text, **settings) == TWO
    assert found(text, **settings).people == ["p", "q"]
    with pytest.raises(UsageError, match="no columns named 'ward'"):
        listed(text, **settings | {"unit": "ward"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,label\na.png,x\ngone.png,y\n", "line 3: there is no file 'gone.png'"),
        ("name,label\ngone,y\na,x\n", "line 2: there is no file 'gone'"),
        ("gone.png,y\na.png,x\n", "line 1: there is no file"),
        ("path,label\ntwice,x\n", "could be twice.jpg or twice.png"),
        ("path,label\na.png\n", "line 2: the label is missing"),
        ("path,label\n", "lists no image"),
        ("path,patient_id\na.png,p1\n", r"data\.label_column=NAME"),
        ("file_name\tclass of 2024\na.png\ta small cat\n", r"data\.label_column=NAME"),
        ("path,class,category\na.png,1,f\n", r"data\.label_column=NAME"),
        ("a.png,cat,p1\n", r"data\.label_column=NUMBER"),
        ("a.png,,p1\nb.png,cat,p2\n", "line 2 fills a column"),
        ("left,right,label\na.png,b.png,x\n", r"data\.path_column"),
        ('path,label,note\na.png,cat,\nb.png,dog,"blurry\nc.png,cat,\n', "line 3: a quote is not"),
        ('path,label,note\na.png,cat,"big\nb.png,dog,5"\nc.png,cat,\n', "the row of 'b.png'"),
        ('path,label\na.png,"x\ny"\n', "spans several lines"),
        ("path,site,label,note\na.png,Paris, FR,cat,\n", "line 2 has too many cells"),
        ("path,site,label,note\na.png,cat,dark\n", "line 2 has too few cells"),
        ("a.png cat\nb.png big cat\n", "line 2 has too many cells"),
        ("path,age,label\na.png,3,x\nTotal,3,\n", "line 3 is a row of totals"),
        ("path,age,label\na.png,3,x\n\nMade by the lab\n", "line 4 is a title, footer or remark"),
        (b"path,label\na.png,caf\xc3\xa9\nb.png,caf\xe9\n", "line 2 is UTF-8, but other lines"),
        ("path,label\na.png,250.0\nb.png,250.00\n", "'250.0' and '250.00' look like one class"),
        *(
            (f"path,label\na.png,x\nb.png,{label}\n", "line 3: .* stands for a missing value")
            for label in ("?", "-", "#VALUE!", "#DIV/0!", "\\N", "<NA>", "NULL", "None", "—")
        ),
    ],
)
def test_a_doubtful_list_names_its_cause(text, cause):
    with pytest.raises(UsageError, match=cause):
        listed(text)


def test_declared_classes_stand_as_they_are_written():
    classes = ("-", "250.0", "250.00")
    text = "path,label\n" + "".join(f"a.png,{name}\n" for name in classes)
    assert tuple(found(text, classes=classes).labels) == classes


X = np.random.default_rng(0).integers(0, 256, (6, 4, 5), np.uint8)


@pytest.mark.parametrize(
    "pair",
    [
        ("01", "1"),
        ("big  cat", "big cat"),
        ("big cat", "big_cat"),
        ("Crohn's", "Crohn’s"),
        ("Cat", "cat"),
        ("cafe", "café"),
        ("2.5", "2.50"),
        ("1,200", "1200"),
        ("cat", "cat\u200b"),
    ],
)
def test_two_spellings_of_a_class_are_refused_unless_both_are_declared(tmp_path, pair):
    labels = [*pair, "x"] * 2
    np.savez("a.npz", x=X, y=labels)
    for path in (tmp_path / "a.npz", save_clean(tmp_path / "scans", X, labels)):
        with pytest.raises(UsageError, match=r"look like one class.*data\.classes="):
            Loaded(path)
        with pytest.raises(UsageError, match="but the data spells it"):
            Loaded(path, classes=(pair[0], "x"))
        assert np.bincount(Loaded(path, classes=(*pair, "x")).in_file_order().y).tolist() == [2] * 3


@pytest.mark.parametrize("names", [("-1", "1", "10"), ("A", "A+", "A-"), ("1-2", "1.2", "12")])
def test_classes_that_differ_are_kept(tmp_path, names):
    np.savez("a.npz", x=X, y=names * 2)
    assert set(Loaded(tmp_path / "a.npz").classes) == set(names)


def test_an_array_has_missing_labels_too(tmp_path):
    np.savez("a.npz", x=X, y=["a", "b", "nan"] * 2)
    with pytest.raises(UsageError, match="'nan' stands for a missing value"):
        Loaded(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("names", "width", "settings"),
    [
        ([f"pixel{i}" for i in range(16)], 4, {}),
        ([f"{r + 1}x{c + 1}" for r in range(4) for c in range(5)], 5, {}),
        ([str(i) for i in range(16)], 4, {"unit": "who"}),
        (None, 4, {"label_column": "1", "unit": "2"}),
    ],
)
def test_a_table_of_pixels(tmp_path, names, width, settings):
    x = X[..., :width]
    rows = [[i % 2, f"{i // 2}", *image.ravel()] for i, image in enumerate(x)]
    if names:  # As a tool that sorts its columns by name leaves them.
        rows = np.array([["label", "who", *names], *rows])
        rows = rows[:, rows[0].argsort()]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    assert found(text, **settings).people == (list("001122") if settings else None)
    records = Loaded(tmp_path / "list.csv", **settings).in_file_order()
    assert np.allclose(records.x[:, 0], x / 255)
    assert records.y.tolist() == [0, 1] * 3
    for broken, cause in [(text + ",7", "too many cells"), (text[:-30], "too few cells|no number")]:
        with pytest.raises(UsageError, match=cause):
            found(broken, **settings)


def test_pixels_without_a_header_need_the_labels_column():
    with pytest.raises(UsageError, match=r"data\.label_column=NUMBER"):
        found("\n".join(",".join(map(str, image.ravel()[:17])) for image in X))


def random_table(dice):
    """What the standard library writes, with the records that it holds."""
    header = dice.sample(["scan", "label", "who", "note", "site"], 5)
    words = ["cat", "big dog", "é", "a,b", "x;y", 'the "best"', "it’s", "7", "a|b", "€5"]
    rows = [
        {name: dice.choice(words) for name in header}
        | {"scan": dice.choice(FILES[:4]), "note": dice.choice(["", "two\nlines", *words])}
        for _ in range(dice.randint(1, 8))
    ]
    writer = csv.DictWriter(
        text := io.StringIO(),
        header,
        delimiter=dice.choice(",;\t|"),
        quoting=dice.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=dice.choice(["\n", "\r\n"]),
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue(), rows, writer.writer.dialect.delimiter


def test_any_table_that_the_csv_module_writes_is_read():
    for seed in range(300):
        text, rows, _ = random_table(dice := random.Random(seed))
        content = text.encode(dice.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        assert listed(content) == [(row["scan"], row["label"]) for row in rows], seed
        assert found(content, unit="who").people == [row["who"] for row in rows], seed


def test_a_stray_mark_loses_no_row_and_changes_no_other():
    refused = 0
    for seed in range(300):
        text, rows, delimiter = random_table(dice := random.Random(seed))
        place = dice.randrange(text.index("\n") + 1, len(text))
        try:
            read = listed(text[:place] + dice.choice(['"', delimiter, "\n"]) + text[place:])
        except UsageError:
            refused += 1
            continue
        changed = [new != (r["scan"], r["label"]) for new, r in zip(read, rows, strict=True)]
        assert sum(changed) <= 1, seed
    assert 60 < refused < 290


def test_any_bytes_give_records_or_a_message():
    book = workbook([["path", "label"], *TWO])
    for seed in range(300):
        dice = random.Random(seed)
        name, whole = ("a.csv", random_table(dice)[0].encode()) if seed % 6 else ("a.xlsx", book)
        content = bytearray(whole[: dice.choice([None, dice.randrange(len(whole))])])
        for _ in range(dice.randint(0, 3) if content else 0):
            content[dice.randrange(len(content))] = dice.randrange(256)
        try:
            assert listed(bytes(content), name)
        except UsageError as error:
            assert name in str(error), seed
