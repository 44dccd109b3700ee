import pytest

from scripts.docs import leaderboards

COLUMN = leaderboards.accuracy("CNN", "mnist", 1, "cnn")


def fits(*scores, **privacy):
    privacy = {"guarantee": "dp"} | privacy
    return [
        {"stages": {"fit": seed}, "accuracy": {"cnn": score}, "privacy": privacy}
        for seed, score in enumerate(scores)
    ]


def test_bold_is_a_clear_lead_among_guaranteed_methods_without_public_data():
    rows = {
        "ahead": fits(0.79, 0.80, 0.81),
        "behind": fits(0.49, 0.50, 0.51),
        "no guarantee": fits(0.98, 0.99, 1.0, guarantee="none"),
        "public data": fits(0.89, 0.90, 0.91, pretrained={"source": "a model"}),
        "not run": [],
    }
    # Student's t for two degrees of freedom is 4.303, and 4.303 / √3 is 2.48.
    expected = ["**80.0 ± 2.5**", "50.0 ± 2.5", "99.0 ± 2.5", "90.0 ± 2.5", "–"]
    assert leaderboards.column_cells(COLUMN, rows) == expected


def test_a_lead_within_the_scatter_is_not_bold():
    rows = {"ahead": fits(0.79, 0.80, 0.81), "behind": fits(0.78, 0.79, 0.80)}
    assert leaderboards.column_cells(COLUMN, rows) == ["80.0 ± 2.5", "79.0 ± 2.5"]


def test_a_cell_with_two_fits_is_refused():
    with pytest.raises(AssertionError, match="lacks fits"):
        leaderboards.column_cells(COLUMN, {"short": fits(0.8, 0.9)})
