"""The parsers of cells, against Python's own, and on any text at all."""

import datetime
import decimal
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ppds_bench.kinds.tables.column_kinds import forms_of
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column
from ppds_bench.kinds.tables.spelling import dates, numbers, times
from ppds_bench.kinds.tables.text import Cells

QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)
PIECES = [*"0123456789" * 3, *"-+.,:/ eE<>=%$()T'Z−", "000", "2020", "MAR", "May", " days, ", "PM"]
TEXTS = st.lists(
    st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(), max_size=40
)
PLAIN = r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?"


@QUICK
@given(TEXTS, st.sampled_from(["point", "comma", "semicolons"]))
def test_numbers_are_read_as_they_are_one_at_a_time(texts, sign):
    cells = Cells.of(texts)
    found = numbers.NumberTexts(cells.distinct, sign)
    for text, value, places in zip(cells.texts, found.values, found.decimals, strict=True):
        plain = numbers.normalise_number(text, sign)
        if not re.fullmatch(PLAIN, plain):
            assert math.isnan(value), text
        elif 1e-15 < abs(float(plain)) < 1e15:
            needed = -decimal.Decimal(plain).normalize().as_tuple().exponent
            assert (value, places) == (float(plain), min(max(needed, 0), 15)), text


@QUICK
@given(TEXTS)
def test_each_text_is_read_alone_by_every_type(texts):
    columns = [
        Column("", "real", digits=3, marks=("<5",), missing=("9",)),
        Column("", "date", format="%d/%m/%Y %H:%M"),
        Column("", "time", format="%H:%M"),
        Column("", "duration", format="%-H:%M:%S"),
    ]
    cells = Cells.of(texts)
    for read in (forms_of, *(typed(column).read for column in columns)):
        alone = [read(Cells.of([text]))[0] for text in cells.texts[:6]]
        np.testing.assert_array_equal(read(cells)[:6], alone)
    for column in map(typed, columns):
        assert column.encode(column.read(cells)).max(initial=0) < column.size


@QUICK
@given(
    st.datetimes(datetime.datetime(1969, 1, 1), datetime.datetime(2068, 1, 1)),
    st.sampled_from([form for form in dates.DAY_FORMATS if "%d" in form]),
    st.sampled_from(["", " %H:%M", "T%H:%M:%S.%6f+05:30", " %I:%M:%S %p"]),
)
def test_dates_are_spelt_and_read_as_python_does(moment, day, time):
    theirs = (day + time).replace("%6f", "%f").replace("^", "")
    text = moment.strftime(theirs).upper() if "^" in day else moment.strftime(theirs)
    seconds = (moment - dates.EPOCH).total_seconds()
    assert dates.spelt(np.array([seconds]), day + time).to_pylist() == [text]
    whole = datetime.datetime.strptime(text, theirs).replace(microsecond=0)
    assert Cells.of([text]).dates.seconds(day + time) == [(whole - dates.EPOCH).total_seconds()]


@pytest.mark.parametrize("text", ["0001-01-01", "0999-03-04", "9999-12-31"])
def test_every_year_has_four_digits(text):
    column = typed(Column("", "date", format="%Y-%m-%d"))
    assert column.text(column.read(Cells.of([text]))[0]) == text


@pytest.mark.parametrize(
    "text", ["2023-02-29", "31.04.2020", "2020-01-01 24:00", "1.2.10", "250.00", "123-45-6789"]
)
def test_these_are_no_dates(text):
    assert Cells.of([text]).dates.day_formats[0] == [-1]


@pytest.mark.parametrize(
    ("text", "seconds", "form"),
    [
        ("14:05", 50_700, "%H:%M"),
        ("12:05 AM", 300, "%-I:%M %p"),
        ("2:05:01 PM", 50_701, "%-I:%M:%S %p"),
        ("-0:00:01.250", -1.25, "%-H:%M:%S.%3f"),
        ("100:00:00", 360_000, "%-H:%M:%S"),
    ],
)
def test_times_are_read_and_spelt(text, seconds, form):
    assert Cells.of([text]).times.seconds == [seconds]
    assert times.spelt(np.array([float(seconds)]), form).to_pylist() == [text]


@given(st.timedeltas(datetime.timedelta(days=-99), datetime.timedelta(days=9999)))
@QUICK
def test_pythons_durations_are_read(span):
    assert Cells.of([str(span)]).times.seconds == pytest.approx([span.total_seconds()], abs=1e-5)


@QUICK
@given(st.lists(st.floats(-1e200, 1e200), min_size=1), st.integers(1, 6))
def test_significant_digits_keep_the_order_and_round_as_python_does(values, digits):
    column = typed(Column("", "real", digits=digits))
    rounded = np.sort([float(f"{value:.{digits}g}") for value in values if abs(value) > 1e-280])
    steps = column.to_steps(rounded)
    assert (np.diff(steps) >= 0).all()
    np.testing.assert_array_equal(column.from_steps(steps), rounded)
