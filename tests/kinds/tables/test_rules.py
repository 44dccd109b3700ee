"""Declared rules hold in every sample, and `--where` draws the rows that meet a condition."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from own_tables import QUICK
from support import TABLE_METHODS

import ppds_bench
from ppds_bench.core import Records, UsageError
from ppds_bench.core.records import SampledRecords
from ppds_bench.kinds.tables import built_in_schemas
from ppds_bench.kinds.tables.columns import Analysis, Column, Rule, Table
from ppds_bench.kinds.tables.rules import declaring, keeping
from ppds_bench.kinds.tables.rules.derived import construction
from ppds_bench.store import checksums
from scripts.benchmarks.table_rules import COLUMNS, RULES, broken, stays


def integers(names, **facts):
    return tuple(Column(name, "integer", **({"bounds": (0, 99)} | facts)) for name in names)


def ruled(columns, *rules, **more):
    return Table(columns, rules=tuple(r if isinstance(r, Rule) else Rule(r) for r in rules), **more)


def unrelated(values):
    """A source that draws each column alone, from these rows."""

    def rows(count, seed):
        random = np.random.default_rng(seed)
        yield np.column_stack([random.choice(column, count) for column in values.T])

    return rows


def through_method(table, real, count=20_000):
    """What a method that keeps each column's counts, and no ties, gives under the rules."""
    modelled = construction(table).modelled_records(Records(np.column_stack(real) * 1.0)).x
    drawn = np.concatenate(list(keeping.obeying(unrelated(modelled), table)(count, 0)))
    assert len(drawn) == count
    return drawn.T


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_chain_of_orders_keeps_its_short_gaps(random):
    a = random.integers(80, size=5000)
    b = a + 1 + random.poisson(2, 5000)
    table = ruled(integers("cab"), "a < b <= c")
    c, a, b = through_method(table, [b + (a % 2), a, b])
    assert (b - a).min() == 1
    assert (b - a).mean() == pytest.approx(3, abs=0.1)
    assert (c - b).mean() == pytest.approx(0.5, abs=0.05)


def test_a_gap_between_columns_that_may_be_missing_keeps_each_ones_share(random):
    a = random.integers(80, size=5000)
    real = [
        np.where(random.random(5000) < share, np.nan, v) for share, v in ((0.2, a), (0.3, a + 4))
    ]
    a, b = through_method(ruled(integers("ab", missing=("",)), "b >= a"), real)
    assert [np.isnan(a).mean(), np.isnan(b).mean()] == pytest.approx([0.2, 0.3], abs=0.02)
    assert np.nanmin(b - a) == np.nanmax(b - a) == 4


def test_narrow_bounds_of_a_derived_column_make_no_kind_of_row_rarer(random):
    born, has_died = random.integers(50, size=5000), random.random(5000) < 0.3
    died = np.where(has_died, born + random.integers(30, 60, size=5000), np.nan)
    columns = (*integers(["born"]), *integers(["died"], bounds=(0, 70), missing=("",)))
    born, died = through_method(ruled(columns, "died > born"), [born, died])
    assert 1 - np.isnan(died).mean() == pytest.approx(has_died.mean(), abs=0.01)
    assert (np.nanmax(died), born.mean()) == (70, pytest.approx(24.5, abs=0.5))


def test_an_equation_is_solved_for_a_column_and_stays_within_its_bounds(random):
    a, b = random.integers(1, 50, size=(2, 5000))
    table = ruled(integers("abc", bounds=(0, 60)), "a + b + c == 100")
    drawn = through_method(table, [a, b, 100 - a - b])
    assert construction(table).modelled.names == ["a", "b"]
    assert (drawn.sum(0) == 100).all()
    assert drawn[2].max() == 60


def test_a_quotient_is_rounded_to_its_columns_decimals(random):
    a, b = random.integers(1, 99, size=(2, 5000))
    columns = (*integers("ab"), Column("q", "real", bounds=(0, 99), decimals=2))
    a, b, q = through_method(ruled(columns, "q == a / b"), [a, b, (a / b).round(2)])
    np.testing.assert_array_equal(q, (a / b).round(2))


def test_a_total_is_computed_only_where_its_rule_speaks(random):
    a, b, total = random.integers(40, size=(3, 5000))
    total = np.where(random.random(5000) < 0.1, np.nan, np.where(a < 20, a + b, 99))
    columns = (*integers("ab"), *integers("t", missing=("",)))
    a, b, total = through_method(ruled(columns, Rule("t == a + b", "a < 20")), [a, b, total])
    assert [np.isnan(total).mean(), (a < 20).mean()] == pytest.approx([0.1, 0.5], abs=0.02)
    assert np.nanmax(np.abs(total - a - b)[a < 20]) == 0
    assert (total[a >= 20] == 99).any()


def test_numbers_that_were_learnt_as_categories_are_computed(random):
    columns = tuple(Column(name, "category", ("2", "0", "1")) for name in "abc")
    drawn = through_method(ruled(columns, "c == a + b"), random.integers(1, 3, size=(3, 500)))
    a, b, c = np.array([2, 0, 1])[drawn.astype(int)]
    np.testing.assert_array_equal(c, a + b)
    assert (c == 2).mean() == pytest.approx(0.25, abs=0.05)


def test_no_computed_date_falls_on_a_weekday_without_weight(random):
    days = np.busday_offset("2021-01-04", random.integers(200, size=3000))
    dates = integers("ab", bounds=(18_000, 19_500), format="%Y-%m-%d", weekdays=(1,) * 5 + (0, 0))
    table = ruled(tuple(replace(column, kind="date") for column in dates), "b >= a")
    real = [each.astype(int) for each in (days, np.busday_offset(days, 2))]
    assert np.is_busday(through_method(table, real)[1].astype("datetime64[D]")).all()


def test_an_if_then_rule_changes_no_columns_counts(random):
    is_male = random.random(5000) < 0.5
    real = [is_male, ~is_male & (random.random(5000) < 0.4)]
    male, pregnant = through_method(ruled(integers("mp"), Rule("p == 0", "m == 1")), real)
    assert not (male * pregnant).any()
    assert [male.mean(), pregnant.mean()] == pytest.approx(np.mean(real, 1), abs=0.01)


def test_columns_that_other_rules_tie_are_mended_together(random):
    young = random.random(5000) < 0.3
    works = ~young & (random.random(5000) < 0.6)
    tied = [Rule("job == 1", "paid == 1"), Rule("job == 0", "paid == 0")]
    table = ruled(
        integers(["young", "paid", "job"]), *tied, Rule("paid == 0 and job == 0", "young == 1")
    )
    drawn = through_method(table, [young, works, works])
    assert drawn[0].mean() == pytest.approx(young.mean(), abs=0.01)


@pytest.mark.parametrize(
    "needed", [{"target": "b"}, {"analyses": (Analysis("", "linear", "b", ("c",)),)}]
)
def test_the_target_and_analysed_columns_reach_the_method_as_they_are(needed):
    built = construction(ruled(integers("abcd"), "b >= a", "b == c + d", **needed))
    modelled = built.modelled_records(Records(np.array([[2.0, 7, 3, 4]]))).x[0]
    assert dict(zip(built.modelled.names, modelled, strict=True)) == {
        "b": 7,
        "c": 3,
        "d": 4,
        "b - a": 5,
    }


def test_each_real_row_is_mended_or_left_out_alone_in_memory_and_by_parts(random):
    built = construction(ruled(integers("abct"), "b >= a", "t == a + c", Rule("c < 50", "a > 20")))
    real = random.integers(99, size=(200, 4)).astype(float)
    records = Records(real, person=np.arange(200) // 2)
    kept = [k for k, (a, b, c, _) in enumerate(real) if b >= a and (a <= 20 or c < 50)]
    expected = [[a, c, b - a] for a, b, c, _ in real[kept]]
    whole = built.modelled_records(records)
    assert (whole.x.tolist(), whole.person.tolist()) == (expected, [k // 2 for k in kept])
    large = SampledRecords(real[:5], parts=lambda: (records[k : k + 1] for k in range(200)))
    assert [
        row for part in built.modelled_records(large).parts() for row in part.x.tolist()
    ] == expected


def test_rules_that_hardly_any_row_obeys_stop_the_sampling():
    rows = keeping.obeying(
        unrelated(np.arange(100.0).repeat(2).reshape(-1, 2)), ruled(integers("ab"), "a * b > 9500")
    )
    with pytest.raises(UsageError, match=r"Under 1% .* `a \* b > 9500`"):
        next(rows(1, 0))


@pytest.mark.parametrize("name", ["adult", "acs", "diabetes"])
def test_a_public_tables_rules_suit_its_columns(name):
    table = built_in_schemas.table(name)
    declaring.check(table.rules, built_in_schemas._declared(name).columns, name)
    assert table.rules
    assert declaring.are_valid(table)


@pytest.fixture
def files(tmp_path):
    """Writes a table and a schema, and gives the options that name them."""

    def write(schema, rows=None):
        (stays()[:2500] if rows is None else rows).to_csv(tmp_path / "stays.csv", index=False)
        (tmp_path / "schema.yaml").write_text(f"unit: record\n{schema}")
        return "--train", tmp_path / "stays.csv", "--schema", tmp_path / "schema.yaml"

    return write


def released(ppds, options, folder, method="independent"):
    run = ppds(f"run method={method} eps=5 {QUICK}", *options)
    assert run.exit_code == 0, run.output
    assert ppds("export", run.record["id"], "--out", folder).exit_code == 0
    return run


def read(path):
    return pd.read_csv(path, parse_dates=["admitted", "discharged"])


@pytest.mark.parametrize(
    ("method", "columns"),
    [*((name, COLUMNS) for name in [*TABLE_METHODS, "noise"]), ("aim", "")],
    ids=lambda value: value[:11],
)
def test_every_method_keeps_the_rules_in_an_export_and_in_more_rows(
    ppds, files, tmp_path, method, columns
):
    released(ppds, files(columns + RULES), tmp_path / "out", method)
    ppds("sample --n 3001", tmp_path / "out", "--out", tmp_path / "more.csv")
    first, more = read(tmp_path / "out/samples.csv"), read(tmp_path / "more.csv")
    assert (list(more), len(more)) == (list(stays()), 3001)
    assert broken(first) == broken(more) == 0


def test_only_the_terminal_counts_the_real_rows_that_break_a_rule(ppds, files, tmp_path, store):
    rows = stays()[:2500]
    rows.loc[:36, "total"] += 1
    rows.loc[100:122, ["sex", "pregnant"]] = "male", "yes"
    run = released(ppds, files(COLUMNS + RULES, rows), tmp_path / "out")
    said = " ".join(run.stderr.split())
    assert "Computed again, for breaking `total == drugs + theatre`: 37 of 2,500 rows" in said
    assert 'then pregnant == "no"`: 23 of 2,500 rows' in said
    kept = [*store.rglob("*.*"), *(tmp_path / "out").iterdir()]
    assert not any(b"breaking" in path.read_bytes() for path in kept if path.is_file())
    assert "`discharged >= admitted`" in (tmp_path / "out/README.md").read_text()


def test_a_fit_goes_ahead_with_a_warning_if_every_private_row_breaks_a_rule(ppds, files):
    run = ppds(
        f"run method=aim eps=5 {QUICK}", *files(f"{COLUMNS}rules: [drugs + theatre > total]")
    )
    assert run.exit_code == 0
    assert "Most rows break a rule" in run.stderr


def test_a_rule_on_a_column_that_is_left_out_is_dropped(ppds, files, tmp_path):
    rows = stays()[:2500].assign(note=[f"seen by {k}x" for k in range(2500)])
    released(ppds, files(RULES + '  - note != "none"', rows), tmp_path / "out")
    assert len(json.loads((tmp_path / "out/export.json").read_text())["table"]["rules"]) == 4


@pytest.mark.parametrize(
    "rule", ["cost > 1", "drugs.real > 1", "drugs > 2000", "admitted > discharged"]
)
def test_a_wrong_rule_spends_nothing(ppds, files, store, rule):
    run = ppds(f"run method=aim eps=1 {QUICK}", *files(f"{COLUMNS}{RULES}  - {rule}"))
    assert run.exit_code == 2
    assert not store.exists()


def test_the_draft_suggests_the_rules_that_hold_and_they_can_be_used(ppds, files, tmp_path):
    draft = tmp_path / "draft.yaml"
    ppds("describe", *files("")[:2], "--out", draft)
    lines = draft.read_text().split("rules:")[1].splitlines()[1:]
    assert {line.replace("  -", "  # -") for line in RULES.splitlines()[1:]} <= set(lines)
    assert all(line.startswith("  # -") for line in lines)
    released(ppds, files(draft.read_text().replace("\n  # ", "\n  ")), tmp_path / "out")
    assert broken(read(tmp_path / "out/samples.csv")) == 0


@pytest.fixture
def release(ppds, files, tmp_path):
    released(ppds, files(COLUMNS + RULES), tmp_path / "out", "mst")
    return tmp_path / "out"


def test_where_gives_the_conditional_distribution(ppds, release, tmp_path):
    where = 'total > 1000 and sex == "female"'
    expected = ppds_bench.sample(release, 200_000, seed=1).to_pandas().query(where)
    ppds("sample --n 9000 --seed 2", release, "--where", where, "--out", tmp_path / "some.csv")
    rows = read(tmp_path / "some.csv")
    assert (len(rows), len(rows.query(where)), broken(rows)) == (9000, 9000, 0)
    assert rows.drugs.mean() == pytest.approx(expected.drugs.mean(), rel=0.02)
    assert rows.duplicated().mean() < 0.01
    same = ppds_bench.sample(release, 9000, seed=2, where=where)
    assert same["drugs"].to_pylist() == rows.drugs.tolist()
    assert not ppds_bench.sample(release, 50, where="packs > 0")["packs"].null_count


def test_a_wrong_or_rare_condition_is_refused_and_writes_nothing(ppds, release, tmp_path):
    causes = {
        'sex == "male" and pregnant == "yes"': "Fewer than 1 in 1,000",
        "drugs == 300 and theatre < 100": "Fewer than 1 in 1,000",
        "age > 1": "no column 'age'",
        'sex == "man"': "no category 'man'",
        "len(sex) > 1": "only calls",
        "": "Cannot read --where",
    }
    for where, cause in causes.items():
        result = ppds("sample --n 5", release, "--where", where, "--out", tmp_path / "some.csv")
        assert (result.exit_code, cause in " ".join(result.stderr.split())) == (2, True), where
        assert not (tmp_path / "some.csv").exists()


def test_an_export_whose_rule_is_no_rule_is_refused(release):
    fields = json.loads((release / "export.json").read_text())
    fields["table"]["rules"][0]["then"] = "print(1) == total"
    fields["seal"] = checksums.of_fields(fields)
    (release / "export.json").write_text(json.dumps(fields))
    with pytest.raises(UsageError, match="damaged or edited"):
        ppds_bench.sample(release, 5)
