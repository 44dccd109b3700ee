"""A table's CSV file is what the csv module writes, although its lines are joined without it."""

import csv
import io

import pytest

from ppds_bench.report.formats.csv_markdown import as_csv
from ppds_bench.report.stats import Mean
from ppds_bench.report.tables.table import Column, Line, Table


@pytest.mark.parametrize("text", ["plain", "a,b", 'a "b"', "two\nlines", "ends,\n", "ε = 1; x"])
def test_texts_are_quoted_wherever_they_stand(text):
    columns = [Column(text, ""), Column("", "Only shown"), Column("score", "", "mean")]
    lines = [
        Line([text, "", Mean(0.5, 1, note=text)]),
        Line([None, "", Mean(failed=2, lack=text)]),
        Line([3, "", text]),
        Line([Mean(failed=1, lack=text), "", Mean(1.0, 2, 0.0, best=True)]),
    ]
    plain = io.StringIO()
    csv.writer(plain, lineterminator="\n").writerows(
        [
            ["dataset", text, "score", "score_ci95", "score_n", "score_mark"],
            [text, text, 0.5, None, 1, text],
            [text, None, None, None, 0, f"2 {text}"],
            [text, 3, text, None, None, None],
            [text, text, 1, 0, 2, "best"],
        ]
    )
    assert as_csv(Table("t", "", columns, lines, context={"dataset": text})) == plain.getvalue()
