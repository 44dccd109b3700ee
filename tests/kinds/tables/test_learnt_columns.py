"""Without a schema, each sort of column comes out as that sort, in the input's spelling."""

import datetime
import re
from collections import Counter

import numpy as np
import pytest
from own_data import uncommented
from own_tables import as_csv, columns_in

COUNT = 8000
RUN = "run method=aim eps=3 data.test_share=0 metrics=[] --jobs 1 --json --train"


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def released(ppds, tmp_path, store):
    def release(columns, *more):
        path = as_csv(tmp_path / "t.csv", zip(*columns.values(), strict=True), list(columns))
        release.result = ppds(RUN, path, *more)
        assert release.result.exit_code == 0, release.result.stderr
        return columns_in(store / release.result.record["files"]["samples_csv"])

    return release


def skewed(random, texts):
    weights = 1 / (np.arange(len(texts)) + 3)
    return random.choice([str(text) for text in texts], COUNT, p=weights / weights.sum()).tolist()


def worst_share(real, drawn):
    ours, theirs = Counter(real), Counter(drawn)
    return max(abs(ours[text] / len(real) - theirs[text] / len(drawn)) for text in ours | theirs)


def numbers(texts):
    return np.array([float(text) for text in texts if re.match(r"-?\d", text)])


def test_codes_stay_codes(released, random):
    diagnoses = ["250.00", "401.9", "486", "428.0", *(f"{k}.{k % 7 + 1}" for k in range(300, 400))]
    real = {
        "diagnosis": skewed(random, diagnoses),
        "icd10": skewed(random, [f"{'EIJ'[k % 3]}{k:02}.{k % 9}" for k in range(60)]),
        "clinic": skewed(random, random.choice(9000, 40, replace=False) + 100),
        "boxes": skewed(random, ["1", "2", "1,2", "4", "2,4", "3", "1,3"]),
        "postcode": skewed(random, [f"{k:05}" for k in range(1067, 99_000, 4001)]),
        "answer": skewed(random, [3, 2, 4, 1, 5, -1, 97, 98]),
    }
    drawn = released(real)
    for name, texts in real.items():
        assert set(drawn[name]) - {"(other)"} <= set(texts), name
    for name in ("clinic", "boxes", "answer"):
        assert worst_share(real[name], drawn[name]) < 0.015, name
    assert "250.00" in drawn["diagnosis"]


def test_codes_without_a_telling_spelling_are_told_from_heaped_amounts(released, random):
    heaps = random.choice([100, 150, 200, 250, 300, 400, 500, 750, 999, 1000], COUNT)
    real = {
        "diagnosis": skewed(random, random.choice(9000, 300, replace=False) + 100),
        "rent": np.where(random.random(COUNT) < 0.6, heaps, random.integers(80, 1200, COUNT)),
        "glucose": skewed(random, ["None", ">200", "Norm", ">300"]),
    }
    drawn = released(real)
    assert set(drawn["diagnosis"]) - set(real["diagnosis"]) == {"(other)"}
    assert np.array(drawn["rent"], int).mean() == pytest.approx(real["rent"].mean(), rel=0.03)
    assert set(drawn["glucose"]) == set(real["glucose"])


def test_sentinels_and_marks_keep_their_shares_and_fill_no_gap(released, random):
    def with_words(values, **shares):
        words = random.choice(["", *shares], COUNT, p=[1 - sum(shares.values()), *shares.values()])
        return [word or str(value) for word, value in zip(words, values, strict=True)]

    levels = random.lognormal(0, 1, COUNT)
    censored = ["<0.3" if v < 0.3 else "≥ 4" if v >= 4 else f"{v:.2f}" for v in levels]
    real = {
        "age": with_words(random.integers(18, 90, COUNT), **{"-9": 0.04, "-8": 0.03}),
        "level": with_words(censored, **{"not done": 0.05, "NA": 0.05}),
    }
    drawn = released(real)
    assert not [age for age in numbers(drawn["age"]) if -8 < age < 10]
    assert 0.3 <= numbers(drawn["level"]).min() < numbers(drawn["level"]).max() <= 4
    for name, words in {"age": ["-9", "-8"], "level": ["<0.3", "≥ 4", "not done", "NA"]}.items():
        for word in words:
            share = drawn[name].count(word) / len(drawn[name])
            assert share == pytest.approx(real[name].count(word) / COUNT, abs=0.01), word


def test_numbers_of_any_size_keep_their_middle_and_a_tail_its_mean(released, random):
    values = {
        "p": 10 ** random.uniform(-30, 0, COUNT),
        "tiny": random.normal(4e-18, 5e-19, COUNT),
        "huge": random.normal(6e23, 5e22, COUNT),
        "signed": random.normal(0, 1e-7, COUNT),
    }
    real = {name: [f"{value:.4g}" for value in each] for name, each in values.items()}
    real["load"] = [str(round(10**power)) for power in random.uniform(1, 9, COUNT)]
    real["cost"] = [f"{value:.2f}" for value in random.lognormal(5, 1.5, COUNT)]
    drawn = {name: numbers(texts) for name, texts in released(real).items()}
    given = {name: numbers(texts) for name, texts in real.items()}
    for name in ("p", "load"):
        assert 1 / 3 < np.median(drawn[name]) / np.median(given[name]) < 3, name
    for name, within in {"tiny": 0.02, "huge": 0.02, "cost": 0.1}.items():
        assert drawn[name].mean() / given[name].mean() == pytest.approx(1, abs=within), name
    assert drawn["signed"].std() / 1e-7 == pytest.approx(1, abs=0.15)
    assert drawn["p"].max() <= 1


def office_times(random):
    days = np.busday_offset("2021-01-04", random.integers(700, size=COUNT))
    moments = days + random.integers(8 * 3600_000, 17 * 3600_000, COUNT).astype("timedelta64[ms]")
    return moments.tolist()


@pytest.mark.parametrize(
    "forms",
    [
        ["%Y-%m-%dT%H:%M:%S.%f-05:00", "%Y%m%d", "%d%b%Y:%H:%M:%S", "%m/%d/%Y %I:%M %p"],
        ["%d.%m.%Y %H:%M", "%b %d, %Y", "%m/%d/%y", "%Y-%m-%d %H:%M:%SZ"],
    ],
)
def test_office_visits_keep_their_spelling_their_weekdays_and_their_hours(released, random, forms):
    def spelt(moment, form):
        return moment.strftime(form).upper() if form.startswith("%d%b") else moment.strftime(form)

    real = {f"c{k}": [spelt(m, form) for m in office_times(random)] for k, form in enumerate(forms)}
    for form, texts in zip(forms, released(real).values(), strict=True):
        moments = [datetime.datetime.strptime(text, form) for text in texts]
        assert [spelt(moment, form) for moment in moments] == texts
        hours = range(8, 17) if "%M" in form else [0]
        assert np.mean([m.weekday() < 5 and m.hour in hours for m in moments]) > 0.97, form
        assert np.mean([2021 <= moment.year <= 2023 for moment in moments]) > 0.99


def test_months_old_dates_placeholders_clock_times_and_durations(released, random):
    months = np.datetime64("1990-01") + random.integers(400, size=COUNT)
    old = np.datetime64("0800-01-01") + random.integers(36_500, size=COUNT)
    seconds = random.integers(600, 200_000, COUNT)
    real = {
        "first": [f"{month:%m/%d/%Y}" for month in months.tolist()],
        "last": ((months + 1).astype("datetime64[D]") - 1).astype(str),
        "month": months.astype(str),
        "year": [f"{month:%Y}-01-01" for month in months.tolist()],
        "old": np.where(random.random(COUNT) < 0.3, "9999-12-31", old.astype(str)),
        "clock": [f"{6 + s % 18}:{s % 59:02}" for s in seconds],
        "took": [f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds],
    }
    drawn = released(real)
    patterns = {
        "first": r"\d\d/01/(19|20)\d\d",
        "month": r"(19|20)\d\d-\d\d",
        "year": r"\d{4}-01-01",
        "old": r"9999-12-31|0[789]\d\d-\d\d-\d\d",
        "clock": r"([5-9]|1\d|2[0-3]):[0-5]\d",
        "took": r"[1-9]?\d:[0-5]\d:[0-5]\d",
    }
    for name, pattern in patterns.items():
        assert [text for text in drawn[name] if not re.fullmatch(pattern, text)] == [], name
    assert {str(np.datetime64(text) + 1)[-2:] for text in drawn["last"]} == {"01"}
    hours = np.mean([int(text.split(":")[0]) for text in drawn["took"]])
    assert hours == pytest.approx((seconds // 3600).mean(), rel=0.03)


def test_ids_are_left_out_and_named_and_a_rare_flag_varies(released, random):
    real = {
        "row": np.arange(COUNT) + 1,
        "pidnum": random.choice(900_000, COUNT, replace=False) + 100_000,
        "x": random.choice(900_000_000, COUNT, replace=False) + 100_000_000,
        "income": random.lognormal(11, 0.5, COUNT).astype(int),
        "flag": (np.arange(COUNT) < 60).astype(int),
    }
    drawn = released(real)
    assert list(drawn) == ["income", "flag"]
    assert "ids or free text: 'row', 'pidnum', 'x'" in released.result.stderr
    assert set(drawn["flag"]) == {"0", "1"}


def test_a_flag_too_rare_to_show_is_reported_and_never_constant(released):
    drawn = released({"a": ["x", "y"] * 1000, "flag": ["yes"] * 6 + ["no"] * 1994}, "method.bins=8")
    assert "flag" not in drawn or len(set(drawn["flag"])) > 1
    assert "flag" in drawn or "frequent values: 'flag'" in released.result.stderr


def test_only_what_a_spreadsheet_would_run_is_guarded(released):
    kept = ["+ve", "-ve", "-", "+/-", "-5", "@home", "+ other side"]
    guarded = ["=1+1", "+SUM(A1)", "-2+3", "@SUM(1)", "-A1", "+cmd|' /C calc'!A0"]
    drawn = released({"text": (kept + guarded) * 200})
    assert set(drawn["text"]) == {*kept, *(f"'{text}" for text in guarded)}


def test_an_uncommented_draft_declares_every_sort_of_column(ppds, released, random, tmp_path):
    real = {
        "clinic": skewed(random, [110, 230, 4501, 777, 9000]),
        "level": ["<5" if v < 5 else f"{v:.1f}" for v in random.lognormal(2, 1, COUNT)],
        "p": [f"{10**power:.3g}" for power in random.uniform(-12, 0, COUNT)],
        "seen": [f"{moment:%Y-%m-%d %H:%M}" for moment in office_times(random)],
        "month": (np.datetime64("1990-01") + random.integers(400, size=COUNT)).astype(str),
        "clock": [f"{8 + s % 9:02}:{s % 59:02}" for s in range(COUNT)],
    }
    path = as_csv(tmp_path / "t.csv", zip(*real.values(), strict=True), list(real))
    schema = tmp_path / "schema.yaml"
    assert ppds("describe data.unit=record --train", path, "--out", schema).exit_code == 0
    drawn = released(real, "--schema", uncommented(schema))
    assert [each["name"] for each in released.result.record["privacy"]["releases"]] == ["marginals"]
    assert (set(drawn["clinic"]), "<5" in drawn["level"]) == (set(real["clinic"]), True)
    assert {datetime.date.fromisoformat(text[:10]).weekday() for text in drawn["seen"]} == {
        *range(5)
    }
    out = tmp_path / "out"
    assert ppds("export", released.result.record["id"], "--out", out).exit_code == 0
    for ending in ("csv", "parquet", "xlsx", "sav", "dta", "xpt"):
        assert ppds("sample --n 20", out, "--out", tmp_path / f"more.{ending}").exit_code == 0
    assert ppds("evaluate --store", tmp_path / "theirs", out, "--test", path).exit_code == 0


def test_values_at_the_ends_of_their_types_give_an_export_that_opens(
    ppds, released, random, tmp_path
):
    def sometimes(word, texts):
        return np.where(random.random(COUNT) < 0.015, word, np.array(texts, str))

    first_days = np.datetime64("0001-01-01") + random.integers(400, size=COUNT)
    real = {
        "filled": sometimes("9.97e36", random.normal(20, 5, COUNT).round(1)),
        "least": [f"{10**power:.3g}" for power in random.uniform(-300, -280, COUNT)],
        "early": sometimes("n/k", sometimes("later", first_days)),
        "clock": sometimes(">1e5", [f"{k % 24:02}:{k % 59:02}" for k in range(COUNT)]),
    }
    assert "9.97e36" in released(real, "delta=1e-4")["filled"]
    ppds("export", released.result.record["id"], "--out", tmp_path / "out")
    assert ppds("sample --n 900", tmp_path / "out", "--out", tmp_path / "o.xlsx").exit_code == 0


def test_a_few_days_around_the_first_of_a_month_all_stay(released):
    days = ["2024-03-30", "2024-03-31", "2024-04-01", "2024-04-02"] * 500
    assert worst_share(days, released({"day": days})["day"]) < 0.02
