"""Divides the budget among a table's undeclared columns, and learns each of them."""

from collections.abc import Sequence

import numpy as np

from ppds_bench.data.user_data import Rows
from ppds_bench.kinds.tables.column_facts import ColumnEstimator
from ppds_bench.kinds.tables.column_queries import DETAIL, NAMES, ColumnQueries
from ppds_bench.kinds.tables.column_survey import TEXTS, Survey
from ppds_bench.kinds.tables.column_types import is_complete
from ppds_bench.kinds.tables.columns import Analysis, ColumnSpec
from ppds_bench.kinds.tables.text import RawTable
from ppds_bench.privacy.fact_queries import Queries

_RAREST = 0.015
"""The share of the units that a category should need in order to be kept."""
_THRESHOLD = 6
"""About how many deviations the count of an unknown text must pass."""
_LEAST, _SMALL = 0.04, 0.12
"""Shares of the fit's μ², for all columns of a large table. One that needs more is small."""
_LEAST_FOR_SURVEYS, _MOST_FOR_SURVEYS = 0.04, 0.1
_MOST_FOR_ANALYSED, _MOST_FOR_REPEATS = 0.06, 0.14
"""Shares for a small table's surveys: the first counts, more for analysed columns, and repeats."""
_MOST_FOR_RANGES, _MOST_AFTER_SURVEYS = 0.2, 0.3
"""Shares of which the questions after the surveys take their parts: about ranges, and all."""
_MOST_FOR_SURVEY, _MOST_FOR_TEXTS = 0.03, 0.12
"""Shares for one column."""
_SURVEY_NOISE = 1 / 20
"""A survey's deviation, as a share of the voters."""
_ANALYSED = 2
"""An analysed column takes so many times another's share, and after a survey the square."""
_FREQUENT, _BELOW_COMMONEST = 3.0, 5
"""Unknown numbers are asked for if the commonest passes so many deviations, down to its fifth."""


def learn(
    columns: Sequence[ColumnSpec],
    target: str | None,
    analyses: Sequence[Analysis],
    text: RawTable,
    rows: Rows,
    voters: float,
    queries: Queries,
) -> tuple[list[ColumnSpec], dict[str, Survey]]:
    """Each column's complete declaration, and any surveys.

    `rows` vote, and `voters` is their noised number.

    A table is *small* if asking every column for its texts would cost too much. Each of its columns
    is then surveyed first, and asked only what that leaves open.
    """
    analysed = {name for analysis in analyses for name in analysis.columns}
    # Questions that can be left out stop when the budget runs low, so these columns come first.
    known = sorted(columns, key=lambda column: column.name not in analysed)
    undeclared = {column.name: column for column in known if not is_complete(column)}
    wanted = len(undeclared) * _share_for_names(_RAREST * voters, queries)
    is_small = wanted > _SMALL and not queries.is_exact
    weights = {name: _ANALYSED if name in analysed else 1 for name in undeclared}
    usual = max(wanted, _LEAST) / len(undeclared)
    shares = {name: usual * weight for name, weight in weights.items()}
    asked, surveys = {}, {}
    for name in undeclared:
        share = 1.0 if is_small else shares[name]
        cells = text.columns[name]
        votes = np.bincount(cells.index[rows], minlength=len(cells.distinct))
        asked[name] = ColumnQueries(cells, votes, queries, share, voters, len(columns))
    if is_small:
        flags = {a.event or a.outcome for a in analyses if a.model != "linear"}
        shares = _survey_shares(list(undeclared), analysed, voters, queries)
        for name, first in shares.items():
            must_vary = name in analysed or name == target
            surveys[name] = Survey(asked[name], first, must_vary=must_vary, is_flag=name in flags)
        _repeat_doubtful(surveys, queries)
        asked = _later_queries(undeclared, surveys, asked, shares, analysed, queries)
    learnt = {
        name: ColumnEstimator(
            column, asked[name], name == target, name in analysed, surveys.get(name)
        ).learnt()
        for name, column in undeclared.items()
    }
    return [learnt.get(column.name, column) for column in columns], surveys


def _share_for_names(count: float, queries: Queries) -> float:
    """The share of a column at which a text of so many votes passes the threshold."""
    return (_THRESHOLD * queries.deviation(1) / count) ** 2 / NAMES


def _survey_shares(
    names: list[str], analysed: set[str], voters: float, queries: Queries
) -> dict[str, float]:
    wanted = (queries.deviation(1) / (_SURVEY_NOISE * voters)) ** 2
    usual = float(np.clip(wanted, _LEAST_FOR_SURVEYS / len(names), _MOST_FOR_SURVEYS / len(names)))
    room = _MOST_FOR_ANALYSED / max(len(analysed.intersection(names)), 1)
    larger = min(_ANALYSED * max(wanted, usual), usual + room)
    return {name: min(larger if name in analysed else usual, _MOST_FOR_SURVEY) for name in names}


def _repeat_doubtful(surveys: dict[str, Survey], queries: Queries) -> None:
    """Count the doubtful surveys again, in turns, until they are clear or the room is gone."""
    limit, spent = queries.spent + _MOST_FOR_REPEATS, -1.0
    while spent < queries.spent:
        spent = queries.spent
        for survey in surveys.values():
            if (share := survey.next_share) and queries.spent + share <= limit:
                survey.count(share)


def _later_queries(
    columns: dict[str, ColumnSpec],
    surveys: dict[str, Survey],
    asked: dict[str, ColumnQueries],
    first: dict[str, float],
    analysed: set[str],
    queries: Queries,
) -> dict[str, ColumnQueries]:
    """Each column's questions after its survey. Ranges get their shares first, and then texts."""
    ranges, texts = {}, {}
    for name, survey in surveys.items():
        if survey.is_complete:
            ranges[name] = first[name]
            continue
        weight = _ANALYSED if name in analysed else 1
        ranges[name] = weight * first[name] / DETAIL
        if rarest := _rarest_text(columns[name], survey, asked[name], first[name]):
            texts[name] = min(weight**2 * _share_for_names(rarest, queries), _MOST_FOR_TEXTS)
    ranges = _within(ranges, _MOST_FOR_RANGES)
    more = {name: max(share - ranges[name], 0.0) for name, share in texts.items()}
    more = _within(more, _MOST_AFTER_SURVEYS - sum(ranges.values()))
    later = {}
    for name, survey in surveys.items():
        whole = ranges[name] + more.get(name, 0)
        share = whole if survey.has_words else ranges[name]
        names_share = NAMES * whole if name in texts else 0.0
        later[name] = asked[name].after_survey(share, names_share, survey.names, survey.deviation)
    return later


def _rarest_text(known: ColumnSpec, survey: Survey, asked: ColumnQueries, share: float) -> float:
    """The votes of the rarest unknown text that is worth asking for, or 0 if none is."""
    usual = _RAREST * asked.size
    if known.kind == "category" or survey.has_words:
        return usual
    if not asked.may_spend(share) or (commonest := asked.commonest(TEXTS, share)) < _FREQUENT:
        return 0.0
    return max(commonest * asked.deviation(share) / _BELOW_COMMONEST, usual)


def _within(shares: dict[str, float], most: float) -> dict[str, float]:
    """The shares, scaled down to this sum if they pass it."""
    total = sum(shares.values())
    return {name: s * most / total for name, s in shares.items()} if total > most else shares
