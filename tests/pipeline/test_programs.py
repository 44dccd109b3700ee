"""An outside program as a method. Those here are small scripts that need no library."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from own_data import entries
from own_tables import as_csv, columns_in, stays

from ppds_bench import load, load_table

PROGRAM = """
import csv, json, math, random, sys, time

calls, train, schema, out, eps, delta, seed, samples, mode = sys.argv[1:]
rows, described = list(csv.reader(open(train, encoding="utf-8-sig"))), json.load(open(schema))
with open(calls.removeprefix("--log="), "a") as file:
    call = [len(rows) - 1, eps, delta, int(seed), samples, mode, described, train]
    print(json.dumps(call), file=file)
random.seed(seed)
header, *rows = rows
if mode == "crash":
    sys.exit("no \\033[31mmemory")
if mode == "hang":
    time.sleep(60)
if mode == "silent":
    sys.exit()
if mode == "narrow":
    header = header[1:]
if mode in ("schema", "rows", "size"):  # Each column alone, and uniform over some values.
    def values(place, column):
        if mode == "rows":
            return sorted({row[place] for row in rows})
        return column.get("categories") or column["bounds"]
    allowed = [values(*pair) for pair in enumerate(described["columns"].values())]
    count = len(rows) if mode == "size" else int(samples)
    rows = [[random.choice(each) for each in allowed] for _ in range(count)]
else:
    rows = [row[-len(header):] for row in rows[: int(samples)]]
csv.writer(open(out, "w", newline="", encoding="utf-8")).writerows([header, *rows])
"""
CLINIC = "method=mine dataset=clinic eps=1"
QUICK = "classifiers=[] --jobs 1 --json"


@pytest.fixture
def program(tmp_path):
    """Writes the config, and returns a function that lists the program's calls."""
    folder, log = tmp_path / "config/method", tmp_path / "calls"
    folder.mkdir(parents=True)
    (folder / "mine.py").write_text(PROGRAM)

    def write(**changes):
        given = ["{train}", "{schema}", "{out}", "{eps}", "{delta}", "{seed}", "{samples}"]
        command = [sys.executable, "-IS", "mine.py", f"--log={log}", *given, "{mode}"]
        config = {"command": command, "claims": "DP", "settings": {"mode": "copy"}} | changes
        (folder / "mine.yaml").write_text(json.dumps({k: v for k, v in config.items() if v}))
        return lambda: [*map(json.loads, log.read_text().splitlines() if log.exists() else ())]

    return write


def said(result):
    return " ".join(result.stderr.split())


def test_it_is_run_once_and_its_samples_are_scored_as_they_are(program, ppds, store, tmp_path):
    calls = program()
    line = f"run {CLINIC} seed=7 delta=1e-6 classifiers=[linear] --jobs 1 --json"
    record = ppds(line).record
    ((rows, eps, delta, seed, samples, _, described, train),) = calls()
    assert (rows, eps, delta, seed, samples) == (8000, "1.0", "1e-06", 7, "8000")
    assert described["columns"]["sex"]["categories"] == ["female", "male"]
    assert (described["size"], described["target"]) == (8000, "readmitted")
    assert not Path(train).parent.exists()
    privacy = record["privacy"]
    assert (privacy["guarantee"], privacy["epsilon"], privacy["delta"]) == ("claimed", None, 1e-6)
    assert (record["metrics"]["tvd_3"], record["seconds"]["fit"] > 0) == (0, True)
    made = columns_in(store / record["files"]["samples_csv"])
    assert made["bmi"].count("") == load_table("clinic")["bmi"].null_count > 0
    assert ppds(line).record["id"] == record["id"]
    ppds(f"run {CLINIC} seed=7 delta=1e-6 repeat=1 {QUICK}")
    assert len(calls()) == 1
    assert ppds(f"run {CLINIC} samples=9000 {QUICK}").record["samples"] == 8000
    (tmp_path / "config/method/mine.py").write_text(PROGRAM + "\n# An edit")
    ppds(line)
    assert [call[4] for call in calls()] == ["8000", "9000", "8000"]
    refused = ppds("export --allow-no-guarantee --out", tmp_path / "out", record["id"])
    assert (refused.exit_code, "outside program" in said(refused)) == (2, True)


def test_a_setting_stays_one_argument(program, ppds, tmp_path):
    text = "a b; $(touch x) {out} 'q'"
    calls = program(settings={"mode": text})
    assert ppds(f"run {CLINIC} {QUICK}").exit_code == 0
    assert calls()[0][5] == text


def test_images_keep_the_programs_labels(program, ppds, store, tmp_path):
    code = "import shutil, sys; shutil.copy(*sys.argv[1:3]); print(f'{{sys}}')"
    (tmp_path / "config/method/mine.yaml").write_text(
        f'command: [{json.dumps(sys.executable)}, -c, "{code}", {{train}}, {{out}}, {{eps}}]\n'
        "claims: {neighbours: replace}"
    )
    record = ppds(f"run method=mine dataset=digits eps=1 {QUICK}").record
    assert record["privacy"]["neighbours"] == "replace"
    with np.load(store / record["files"]["samples"]) as made:
        pairs = [
            sorted(zip(map(np.ndarray.tobytes, x), y.tolist(), strict=True))
            for x, y in ((made["x"], made["y"]), load("digits"))
        ]
    assert pairs[0] == pairs[1]


def test_private_data_needs_consent_and_gives_a_secret_seed(program, ppds, store, tmp_path):
    calls, train = program(), as_csv(tmp_path / "t.csv", stays())
    line = f"run method=mine eps=1 data.unit=id {QUICK} --train {train}"
    refused = ppds(line)
    assert (refused.exit_code, "allow_no_guarantee" in said(refused), calls()) == (2, True, [])
    record = ppds(f"{line} allow_no_guarantee=true").record
    assert ppds(f"{line} allow_no_guarantee=true").record["id"] == record["id"]
    ppds(f"{line} allow_no_guarantee=true --store {tmp_path / 'other'}")
    first, second = calls()
    assert len({0, first[3], second[3]}) == 3
    assert str(first[3]) not in json.dumps(record)
    assert "'=1+1" in first[6]["columns"]["ward"]["categories"]
    assert "id" not in first[6]["columns"]
    assert (record["privacy"]["guarantee"], record["privacy"]["unit"]) == ("claimed", "record")
    assert [entry["guarantee"] for entry in entries(store)] == ["none"]
    assert ppds(f"{line} allow_no_guarantee=true samples=50").record["samples"] == 50
    assert calls()[-1][4] == "50"
    assert ppds(line).exit_code == 2


def test_a_sweep_chooses_among_its_settings(program, ppds):
    program()
    line = f"sweep {CLINIC} method.mode=schema,copy samples=400 repeats=1 metrics=[] {QUICK}"
    (cell,) = ppds(line.replace("classifiers=[]", "classifiers=[linear]")).record["cells"]
    assert cell["results"][0]["settings"]["method"]["settings"]["mode"] == "copy"


@pytest.mark.parametrize(
    ("mode", "neighbours", "verdict"),
    [
        ("schema", "add_or_remove", "not refuted"),
        ("size", "add_or_remove", "violated"),
        ("size", "replace", "not refuted"),
    ],
)
def test_the_audit_refutes_only_a_leak(program, ppds, mode, neighbours, verdict):
    calls = program(claims={"neighbours": neighbours})
    record = ppds(f"audit {CLINIC} method.mode={mode} --runs 20 --jobs 1 --json").record
    assert (record["verdict"], record["guarantee"]) == (verdict, "claimed")
    assert len({call[3] for call in calls()}) == len(calls()) == 80
    assert len({json.dumps([call[4], call[6]]) for call in calls()}) == 1


def test_a_table_states_the_audit_of_the_same_settings(program, ppds, tmp_path):
    program(settings={"mode": "rows"})
    ppds(f"audit {CLINIC} --runs 20 --jobs 1")
    (tmp_path / "e.yaml").write_text(
        "methods: {mine: , Fixed: {method: mine, settings: {method.mode: schema}}}\n"
        "datasets: [clinic]\nbudgets: [1]\nsettings: {samples: 200}\ntables: {t: {}}"
    )
    assert ppds(f"experiment {tmp_path}/e.yaml --jobs 1 --out {tmp_path}/paper").exit_code == 0
    table = (tmp_path / "paper/tables/t.md").read_text("utf-8")
    assert "mine (ε claimed)" in table
    assert "Audit of mine: at ε = 1, violated (ε ≥ 1.59, with 95% confidence)." in table
    assert "Audit of Fixed: at ε = 1, no verdict (violated at ε = 1, other settings)." in table
    assert ppds(f"report --out {tmp_path}/report").exit_code == 0
    assert "Violated: ε = 1 is false" in (tmp_path / "report/report.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("crash", "status 1. Its output ended with: no \\x1b[31mmemory"),
        ("hang", "timeout of 2 seconds"),
        ("silent", "wrote nothing"),
        ("narrow", "cannot be read"),
    ],
)
def test_a_failure_names_its_cause_and_is_not_cached(program, ppds, store, mode, cause):
    program(timeout=2 if mode == "hang" else None)
    result = ppds(f"run {CLINIC} method.mode={mode} {QUICK}")
    assert (result.exit_code, cause in said(result)) == (1, True), result.stderr
    assert not list(store.glob("fits/*"))


def test_an_audit_of_a_program_that_never_works_stops_early(program, ppds):
    calls = program()
    result = ppds(f"audit {CLINIC} method.mode=crash --jobs 1")
    assert (result.exit_code, "gave no samples" in said(result)) == (2, True)
    assert len(calls()) < 20


NEEDED = [sys.executable, "{train}", "{out}", "{eps}", "{mode}"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"command": "python mine.py {train}"}, "list of arguments"),
        ({"command": ["no-such-program", *NEEDED[1:]]}, "no program no-such-program"),
        ({"command": [*NEEDED, "{epsilon}"]}, "command has {epsilon}"),
        ({"command": [*NEEDED, 0.10]}, "in quotes"),
        ({"command": NEEDED[:-1]}, "'mode' would do nothing"),
        ({"command": [NEEDED[0], *NEEDED[2:]]}, "Add {train}"),
        ({"command": [*NEEDED, "typo.py"]}, "no file typo.py"),
        ({"settings": {"mode": "a", "seed": 1}}, "another name"),
        ({"settings": {"mode": [1]}}, "a number, text"),
        ({"claims": None}, "claims: Field required"),
        ({"claims": {"neighbours": "swap"}}, "add_or_remove"),
        ({"target": "a:B"}, "target"),
        ({"takes": "images"}, "does not take"),
        ({"settings": {"mode": 1}, "profiles": {"fast": {"mode": "x"}}}, "a whole number"),
    ],
)
def test_a_mistake_in_the_config_is_refused(program, ppds, changes, cause):
    calls = program(**changes)
    result = ppds(f"run {CLINIC} {QUICK}")
    assert (result.exit_code, cause in said(result), calls()) == (2, True, []), result.stderr
