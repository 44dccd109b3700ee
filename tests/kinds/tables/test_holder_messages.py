"""What a data holder is told of ids, missing values and people with several rows."""

import re
from pathlib import Path

import numpy as np
import pytest
from own_people import TREE, saved, study
from own_tables import QUICK, as_csv, columns_in

BUDGET = "budget method=aim eps=1"
RUN = f"run method=independent eps=1 {QUICK}"


def visits(path, ids, name="patient_id"):
    """4% of the costs are empty, and 1% of the wards."""
    random = np.random.default_rng(0)
    rows = [
        [
            person,
            "" if row % 100 == 1 else random.choice(["north", "south"]),
            "" if row % 25 == 0 else f"{random.uniform(100, 900):.2f}",
            random.choice(["no", "yes"]),
        ]
        for row, person in enumerate(ids)
    ]
    return as_csv(path / "visits.csv", rows, [name, "ward", "cost", "ill"])


def patients(count, rows_each):
    return [f"P{number:05d}" for number in np.arange(count).repeat(rows_each)]


def advice(said):
    return " ".join(line for line in said.splitlines() if re.search("[dD]eclare (it|them)", line))


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("patient_id", patients(300, 6)),
        ("who", patients(900, 2)),
        ("pid", [*range(1800), 7]),
    ],
)
def test_an_id_that_repeats_is_named_and_never_to_be_declared(ppds, tmp_path, name, ids):
    files = ("data.unit=record", "--train", visits(tmp_path, ids, name))
    described = ppds("describe", *files, "--out", tmp_path / "draft.yaml").output
    ran = ppds(RUN, *files).stderr
    for said in (described, ppds(BUDGET, *files).output, ran):
        assert re.findall(r"If it names people, set data.unit=(\w+)", said) == [name]
        assert repr(name) not in advice(said)
    assert ran.index("If it names people") < ran.index("to do.")


def test_ids_that_differ_or_are_empty_do_not_count_as_repeats(ppds, tmp_path):
    train = visits(tmp_path, [*patients(900, 1), *[""] * 300])
    result = ppds(f"{BUDGET} data.unit=record --train", train)
    assert (result.exit_code, "names people" in result.output) == (0, False)


def test_the_unit_is_left_out_and_not_said_to_be_shown(ppds, tmp_path):
    result = ppds(f"{RUN} data.unit=patient_id --train", visits(tmp_path, patients(900, 2)))
    assert "that it keeps: 'ward', 'cost', 'ill'." in result.stderr
    assert result.stderr.count("'patient_id'") == 1
    assert "Left out, as ids or free text: 'patient_id'." in result.stderr


def test_an_id_in_a_linked_table_is_never_to_be_declared(ppds, tmp_path):
    tables = study(600)
    tables["people"]["doctor"] = [f"D{number % 60}" for number in range(600)]
    saved(tmp_path / "study", tables)
    (tmp_path / "tree.yaml").write_text(TREE)
    files = ("--train", tmp_path / "study", "--schema", tmp_path / "tree.yaml")
    said = ppds("budget method=linked_aim eps=1", *files).output
    assert re.search("lose values of .*doctor.* Never declare", said)
    assert "doctor" not in advice(said)


def test_the_declaration_in_the_warning_keeps_the_missing_values(ppds, tmp_path):
    files = ("data.unit=record", "--train", visits(tmp_path, patients(1200, 1)))
    said = ppds(BUDGET, *files).output
    assert "lose the missing values of 'ward', 'cost'" in said
    assert "the categories of 'ward', if they are public, with \"\" among them" in said
    (declaration,) = re.findall(r'"cost": \{.*?\}', said)
    schema = tmp_path / "schema.yaml"
    schema.write_text(f'columns:\n  {declaration}\n  ward: {{categories: [north, south, ""]}}')
    assert "missing values" not in ppds(BUDGET, *files, "--schema", schema).output
    line = f"run method=independent eps=8 samples=2000 {QUICK}"
    costs = columns_in(Path(ppds(line, *files, "--schema", schema).record["files"]["samples_csv"]))
    assert costs["cost"].count("") / 2000 == pytest.approx(0.04, abs=0.025)


def test_several_rows_give_no_interval_and_the_holder_learns_the_way_out(ppds, tmp_path):
    schema = tmp_path / "schema.yaml"
    schema.write_text("analyses: {risk: {model: logistic, outcome: ill, terms: [cost]}}")
    train = visits(tmp_path, patients(900, 2))
    said = ppds(f"{BUDGET} data.unit=patient_id --train", train, "--schema", schema).output
    assert re.search("estimates but no intervals.*one row for each person, or linked tables", said)
