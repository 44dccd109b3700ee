"""Whether a private fit starts never rests on an exact count of its records."""

import numpy as np
import pytest
from own_data import as_folder, as_npz, entries, scans
from own_tables import HEADER, as_csv, stays

from ppds_bench.core import gaussian_dp

ROWS = stays(400)
RUN = "run eps=1 profile=smoke samples=60 data.unit=record --jobs 1 --json"
DATES = (
    "{kind: date, format: '%Y-%m-%d', bounds: [2020-01-01, 2021-01-01], special: [], missing: []}"
)
DECLARED = "size: 100\ncolumns: {a: {categories: [x, y]}, b: {categories: [x, y]}}\ntarget: a"


@pytest.mark.parametrize(
    ("rows", "words", "schema", "warning"),
    [
        (ROWS, "data.target=id", "", "the target 'id' has no value"),
        (ROWS[:1], "", "", "only one row"),
        ([[*row[:-1], "no"] for row in ROWS], "data.target=ill", "", "has one value"),
        (ROWS[:60], "", "", "noise will probably lose"),
        (ROWS, "", f"columns: {{ward: {DATES}}}", "no cell suits"),
    ],
)
def test_a_table_is_warned_of_for_free_and_then_left_to_the_noise(
    ppds, tmp_path, store, rows, words, schema, warning
):
    (tmp_path / "schema.yaml").write_text(schema)
    files = (
        "--train",
        as_csv(tmp_path / "t.csv", rows, HEADER),
        "--schema",
        tmp_path / "schema.yaml",
    )
    foretold = ppds(f"budget method=mst eps=1 data.unit=record {words}", *files)
    assert (foretold.exit_code, warning in foretold.stdout, store.exists()) == (0, True, False)
    result = ppds(f"{RUN} method=mst classifiers=[] {words}", *files)
    assert (result.exit_code != 2, warning in result.stderr, len(entries(store))) == (True, True, 1)
    assert ppds(f"run method=mst eps=inf data.unit=record {words}", *files).exit_code != 1


@pytest.mark.parametrize("rare", [0, 1, 2])
def test_one_more_image_of_a_rare_class_refuses_nothing(ppds, tmp_path, rare):
    x, y = scans(900 + rare)
    train = as_npz(tmp_path / "a.npz", x, np.r_[y[:900], ["rare"] * rare])
    result = ppds(f"{RUN} method=dp_gmm classifiers=[] --train", train)
    assert result.record["settings"]["dataset"]["classes"] == ["ill", "well"]
    assert ("lack 1 of the labels" in result.stderr) == bool(rare)


def test_a_fit_that_the_noised_facts_stop_is_charged_once(ppds, tmp_path, store):
    train = as_npz(tmp_path / "a.npz", *scans(20))
    for _ in range(2):
        result = ppds(f"{RUN} method=dp_gmm --train", train)
        assert (result.exit_code, "its ε is spent" in result.stderr) == (1, True)
    assert [entry["mu"] for entry in entries(store)] == [gaussian_dp.mu_of(1, 1e-5)]


def test_a_batch_is_refused_by_the_declared_size_and_stopped_by_the_noised_one(
    ppds, tmp_path, store
):
    line = f"{RUN} method=dp_merf method.batch_size=5000 --train"
    train = as_npz(tmp_path / "a.npz", *scans())
    assert (ppds(line, train, "data.count=900").exit_code, entries(store)) == (2, [])
    result = ppds(line, train)
    assert (result.exit_code, len(entries(store))) == (1, 1)
    assert result.stderr.index("may stop") < result.stderr.index("its ε is spent")


@pytest.mark.parametrize("count", [1, 2, 7])
@pytest.mark.parametrize("share", [0.001, 0.999])
@pytest.mark.parametrize("method", ["aim", "dp_gmm"])
def test_with_its_facts_declared_any_file_gives_an_export(ppds, tmp_path, method, share, count):
    """Even where the split leaves nothing to train on, or nothing to score on."""
    if method == "aim":
        (tmp_path / "s.yaml").write_text(DECLARED.replace("100", "100000"))
        train = as_csv(tmp_path / "t.csv", [["x", "y"]] * count, ["a", "b"])
        words = "classifiers=[linear]"
    else:
        (tmp_path / "s.yaml").write_text("size: 100000\nclasses: [ill, well]")
        train = as_npz(tmp_path / "a.npz", *scans(count))
        words = "classifiers=[lda] metrics=[class_recall,frechet,collisions]"
    files = "--train", train, "--schema", tmp_path / "s.yaml"
    run = ppds(f"{RUN} method={method} data.test_share={share} {words}", *files).record
    assert ppds("export", run["id"], "--out", tmp_path / "out").exit_code == 0


def test_taking_the_last_image_of_a_class_refuses_nothing(ppds, tmp_path):
    folder = as_folder(tmp_path / "scans", *scans(40))
    (folder / "rare").mkdir()
    result = ppds("budget method=dp_gmm eps=1 --train", folder)
    assert (result.exit_code, "rare has no images" in result.stdout) == (0, True)


def test_one_row_that_names_an_image_leaves_a_table_a_table(ppds, tmp_path):
    rows = [[40, "see scan.png"], *([k, "fine"] for k in range(60))]
    train = as_csv(tmp_path / "t.csv", rows, ["age", "note"])
    assert "Read 61 rows" in ppds("budget method=dp_merf eps=1 --train", train).stdout


def test_labels_that_look_like_captions_are_warned_of(ppds, tmp_path):
    folder = as_folder(tmp_path, *scans(30))
    lines = (f"{file},caption {k}" for k, file in enumerate(folder.glob("*/*.png")))
    (tmp_path / "list.csv").write_text("\n".join(lines))
    result = ppds("budget method=dp_gmm eps=1 --train", tmp_path / "list.csv")
    assert (result.exit_code, "as ids or captions do" in result.stdout) == (0, True)
