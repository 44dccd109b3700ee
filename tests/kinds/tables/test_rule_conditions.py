"""The text of a rule, what it says of a row, and which rules are refused."""

import itertools
import math

import numpy as np
import pytest
import yaml

from ppds_bench.core import UsageError
from ppds_bench.kinds.tables import schema_columns
from ppds_bench.kinds.tables.columns import Column, ColumnSpec, Rule, Table
from ppds_bench.kinds.tables.rules import declaring, suggestions
from ppds_bench.kinds.tables.rules.evaluation import Rows
from ppds_bench.kinds.tables.rules.syntax import parse

NAN, DAY = math.nan, 86_400
TABLE = Table(
    (
        Column("a", "integer", bounds=(0, 9), missing=("",), marks=("<1",)),
        Column("x y", "real", bounds=(0, 9), decimals=1),
        Column("ward", "category", ("day", "NA", "2"), missing=("(other)",)),
        Column("next", "category", ("2", "day")),
        Column("day", "date", bounds=(0, 20_000), format="%Y-%m-%d"),
        Column("at", "date", bounds=(0, 20_000 * DAY), format="%Y-%m-%d %H:%M"),
        Column("µs", "duration", bounds=(0, DAY), format="%H:%M"),
    )
)
BELOW_ONE = np.nextafter(np.nextafter(1, 0), 0)
VALUES = np.array(
    [
        [3, 0.3, 0, 1, 18_262, 18_262.5 * DAY, DAY / 2],
        [NAN, 2.0, 1, 1, 18_263, 18_262 * DAY, 60],
        [0, 0.7, 2, 0, 18_264, 18_264 * DAY, 0],
        [BELOW_ONE, 9.0, NAN, 0, 18_265, 18_267 * DAY, 3600],
    ]
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a >= 3", "y?n?"),
        ("3 <= A < 4", "y?n?"),
        ("missing(a)", "nynn"),
        ('a == "<1"', "n?ny"),
        ('a > 1 or col("x y") > 1', "yyny"),
        ('a > 1 and col("x y") > 1', "n?n?"),
        ("not a > 1", "n?y?"),
        ("a not in [0, 5]", "y?n?"),
        ('col("x y") == 0.1 + 0.2', "ynnn"),
        ('col("x y") == a / 9', "y?n?"),
        ("6 / a > 1", "y???"),
        ("-a < -2", "y?n?"),
        ('ward == "day"', "y?nn"),
        ('ward == "NA"', "nynn"),
        ('ward != "rare"', "y?y?"),
        ('ward == "(other)"', "n?ny"),
        ("missing(ward)", "nynn"),
        ("ward + 1 == 3", "??y?"),
        ("ward == next", "y?yn"),
        ('day >= "2020-01-03"', "nnyy"),
        ('at > "2020-01-01 11:00"', "ynyy"),
        ("at - day >= 0.5", "ynny"),
        ("at == day + µs", "ynyn"),
        ('µs <= "1:00"', "nyyy"),
    ],
)
def test_a_condition_is_true_false_or_unknown_in_each_row(text, expected):
    truths = Rows(TABLE, VALUES).truths(parse(text, TABLE.names, "", ""))
    assert "".join("n?y"[truth] for truth in truths) == expected


COLUMNS = """
a: {kind: integer, bounds: [0, 10]}
b: {kind: integer, bounds: [5, 30], special: [], missing: []}
r: {kind: real, bounds: [0.25, 0.75]}
sex: {categories: [female, male]}
pregnant: {categories: [no, yes]}
day: {kind: date, bounds: [2020-01-01, 2020-12-31]}
number: id
"""


def checked(rules, columns=COLUMNS):
    fields = yaml.load(columns, yaml.BaseLoader)
    specs = [ColumnSpec(**schema_columns.read("", *pair)) for pair in fields.items()]
    read = tuple(Rule(**rule) for rule in declaring.read("schema.yaml", rules))
    declaring.check(read, (*specs, *map(ColumnSpec, "uvw")), "stays.csv")
    return read


def when(condition, then):
    return {"if": condition, "then": then}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["c > 1"], "stays.csv has no column 'c'"),
        (["abs(a) > 1"], "The only calls are"),
        (["missing(a, b)"], "The only calls are"),
        (["a.real > 1"], "the attribute 'a.real'"),
        (["a[0] > 1"], "not allowed"),
        (["a ** 9 > 1"], "not allowed"),
        (["(lambda: 1) > a"], "not allowed"),
        (["[x for x in a] == b"], "not allowed"),
        (['f"{a}" == sex'], "not allowed"),
        (["a > 1e999"], "not allowed"),
        (["a = 1"], "Write == for equal"),
        (["a > 1\0"], "not a condition"),
        (["a + b"], "neither true nor false"),
        (["1 < 2"], "names no column"),
        (["a is None"], "missing"),
        (["a in b"], "takes a list"),
        (["day > 2020-10-10"], "in quotes"),
        (["day > 2020"], "needs a date"),
        (['day > "soon"'], "cannot hold 'soon'"),
        (['sex == "mael"'], "no category 'mael'"),
        (['sex > "female"'], "no order"),
        (["sex + 1 > a"], "holds no numbers"),
        (["number > 1"], "an id"),
        ([{"if": "a > 1"}], "then: CONDITION"),
        ([["a > 1"]], "then: CONDITION"),
        (["a > 1 or " * 300 + "a > 1"], "too long"),
        (["not " * 60 + "a > 1"], "too deeply"),
        (["-" * 1900 + "a > 1"], "too deeply"),
        (["a" + "+a" * 900 + "> 1"], "too deeply"),
        (["a > 1"] * 201, "at most 200"),
        (["a > 10"], "`a > 10` within the declared columns"),
        (["a > 3", "b > 6", "a < 4"], "obey `a > 3` and `a < 4` within"),
        (["r > 0.75"], "No row can obey"),
        (['day < "2020-01-01"'], "No row can obey"),
        (["a == b + 6"], "No row can obey"),
        (["a * b > 301"], "No row can obey"),
        (["missing(b)"], "No row can obey"),
        (["u > v", "v > w", "w >= u"], r"`u > v` and `v > w` and `w >= u`\. Correct"),
        (["u == v + w", "u == v + w + 1"], "No row can obey"),
        (['u == "x"', 'u in ["y", "z"]'], "No row can obey"),
        (['u > "2021-01-01"', 'u < "2020-01-01"'], "No row can obey"),
        (['sex != "male"', 'sex != "female"'], "No row can obey"),
        (
            [
                when('sex == "male"', 'pregnant == "no"'),
                when('sex != "female"', 'pregnant == "yes"'),
            ],
            'No row with `sex == "male"` can obey',
        ),
        ([when("u > 1", "missing(v)"), when("u > 0", "not missing(v)")], "No row with `u > 1`"),
        ([when('sex == "male"', "a > 10")], "No row with"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_cause(rules, message):
    with pytest.raises(UsageError, match=message):
        checked(rules)


@pytest.mark.parametrize(
    "rules",
    [
        ["a >= 10", "b == a + 20"],
        ["r > 0.25", "r < 0.26"],
        ["u > 3", "u < 4"],
        ['day > "2020-12-31 08:00"'],
        ["a == b / 4", "b == 5"],
        ["a < 5", when("a > 7", "b > 6")],
        [when("u > 1", "missing(v)"), "v > 3"],
    ],
)
def test_rules_that_some_row_obeys_are_accepted(rules):
    assert len(checked(rules)) == len(rules)


def test_a_rule_is_never_run(tmp_path):
    mark = tmp_path / "ran"
    with pytest.raises(UsageError):
        checked([f"open({str(mark)!r}, 'w') == a"])
    assert not mark.exists()


def test_contradictions_are_those_that_trying_every_row_finds():
    random, columns = (
        np.random.default_rng(0),
        "{a: &n {kind: integer, bounds: [0, 3]}, b: *n, c: *n}",
    )
    every = [dict(zip("abc", row, strict=True)) for row in itertools.product(range(4), repeat=3)]

    def comparison():
        first, second = random.choice(list("abc"), 2, replace=False)
        sign, number = random.choice(["<", "<=", "==", "!=", ">"]), random.integers(3)
        return f"{first} {sign} {random.choice([f'{second} + {number}', number])}"

    outcomes = []
    for _ in range(150):
        rules = [" or ".join(comparison() for _ in range(random.integers(1, 3))) for _ in range(5)]
        whole = compile(" and ".join(f"({rule})" for rule in rules), "", "eval")
        outcomes.append(any(eval(whole, row) for row in every))
        if outcomes[-1]:
            checked(rules, columns)
        else:
            with pytest.raises(UsageError, match="No row can obey"):
                checked(rules, columns)
    assert 30 < sum(outcomes) < 120


@pytest.mark.parametrize(
    "text", ["a, b", "it's", 'say "no"', "x: #1", "line\nbreak", "\\", "\u2028é"]
)
def test_a_suggested_rule_reads_back_whatever_its_texts(text):
    text = f"<{text}>"
    table = Table((Column(text, "category", (text, "b")), Column("if", "category", ("x", text))))
    first = np.arange(400) % 2
    values = np.column_stack([first, np.where(first, np.arange(400) // 2 % 2, 1)]).astype(float)
    (rule,) = suggestions.suggested(table, values)
    (fields,) = declaring.read("", yaml.load(suggestions.as_line(rule), yaml.BaseLoader))
    assert Rule(**fields) == rule


def test_a_rule_that_few_rows_support_is_not_suggested():
    table = Table(tuple(Column(name, "category", ("a", "b")) for name in "xy"))
    values = np.column_stack([np.arange(1000) < 12, np.arange(1000) < 500]).astype(float)
    assert suggestions.suggested(table, values) == []
