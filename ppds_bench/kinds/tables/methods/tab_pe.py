"""Tab-PE (Tran et al. 2026): a population of rows evolves by the real rows' noised votes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Codes, Floats, Ints
from ppds_bench.core.interfaces.method import ArrayMethod, ArrayState
from ppds_bench.core.settings import Count, Fraction, Positive, Share
from ppds_bench.kinds.tables.column_types import ColumnType, typed
from ppds_bench.kinds.tables.methods import stored_rows
from ppds_bench.kinds.tables.methods.positions import nearest_codes, positions
from ppds_bench.kinds.tables.noised_histograms import projected
from ppds_bench.kinds.tables.schema import TableSchema, table_of
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.plan import Plan, Release

_CATEGORY_WEIGHT = 1 / 3


class Space:
    """Draws, embeds and varies the codes of one column.

    A column of numbers may have codes that are no numbers, such as missing. It then varies like a
    category as well, whose values are those codes and "a number".
    """

    def __init__(self, grid: ColumnType) -> None:
        self._positions = positions(grid)
        is_number = ~np.isnan(self._positions)
        self._numbers, self._others = np.flatnonzero(is_number), np.flatnonzero(~is_number)
        marks = _CATEGORY_WEIGHT * (np.arange(grid.size)[:, None] == self._others)
        position = np.nan_to_num(self._positions)[:, None]
        self.embedding = np.hstack([position, marks]) if is_number.any() else marks

    def draw(self, count: int, random: np.random.Generator) -> Ints:
        kinds = random.integers(len(self._others) + bool(len(self._numbers)), size=count)
        codes = np.append(self._others, -1)[kinds]
        if len(self._numbers):
            codes = np.where(codes < 0, nearest_codes(self._positions, random.random(count)), codes)
        return codes

    def vary(self, codes: Codes, rate: float, random: np.random.Generator) -> Ints:
        drawn, is_redrawn = self.draw(len(codes), random), random.random(len(codes)) < rate
        varied = np.where(is_redrawn, drawn, codes)
        stays_number = np.isin(codes, self._numbers) & np.isin(varied, self._numbers)
        steps = random.uniform(-rate, rate, stays_number.sum())
        places = self._positions[codes[stays_number]] + steps
        varied[stays_number] = nearest_codes(self._positions, places)
        return varied


@dataclass(frozen=True)
class TabPE(ArrayMethod):
    population: Count
    sampling_rounds: Count
    ranking_rounds: Count
    variations: Count
    first_rate: Fraction
    last_rate: Fraction
    rate_power: Positive
    classes_share: Share

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        votes = Release("votes", "adaptive", share=1 - self.classes_share)
        if _class_column(schema) is None:
            return Plan((votes,))
        return Plan((Release("classes", "adaptive", share=self.classes_share), votes))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        by, queries = _class_column(data.schema), data.row_queries("votes")
        grids = map(typed, table_of(data.schema).columns)
        spaces = {column: Space(grid) for column, grid in enumerate(grids)}
        quotas = self._quotas(data, by)
        share = 1 / (self.sampling_rounds + self.ranking_rounds)
        # Within a class, the class's own coordinates would add nothing to any distance.
        embedding = {
            column: space.embedding[:, :1] if column == by else space.embedding
            for column, space in spaces.items()
        }

        def winners(rows: Codes, by_rank: bool) -> Codes:
            points = np.hstack([table[rows[column]] for column, table in embedding.items()])
            groups = None if by is None else rows[by]
            votes = queries.nearest_votes(points, embedding, share, by=by, groups=groups)
            classes = np.zeros(len(votes), np.int16) if groups is None else groups
            return rows[:, survivors(votes, classes, quotas, by_rank, random)]

        def varied(rows: Codes, round_number: int) -> Codes:
            result = rows.copy()
            for column, space in spaces.items():
                if column != by:
                    result[column] = space.vary(rows[column], self.rate(round_number), random)
            return result

        rows = np.array([space.draw(quotas.sum(), random) for space in spaces.values()], np.int16)
        if by is not None:
            rows[by] = np.repeat(np.arange(len(quotas)), quotas)
        for done in range(self.sampling_rounds):
            rows = varied(winners(rows, by_rank=False), done + 1)
        for done in range(self.sampling_rounds, self.sampling_rounds + self.ranking_rounds):
            offspring = varied(np.tile(rows, self.variations), done + 1)
            rows = winners(np.hstack([rows, offspring]), by_rank=True)
        return {stored_rows.ROWS: rows}

    def rate(self, round_number: int) -> float:
        """The authors also count the first draw as a round, and one whose vote decides nothing."""
        progress = (round_number - 1) / (self.sampling_rounds + self.ranking_rounds + 2)
        fall = (self.first_rate - self.last_rate) * progress**self.rate_power
        return float(self.first_rate - fall)

    def _quotas(self, data: CountingHandle, by: int | None) -> Ints:
        """Each class's rows in the population: at least one."""
        if by is None:
            return np.array([self.population])
        noised = data.marginals("classes").measure((by,), 1.0)
        total = max(noised.sum(), 1.0)
        return np.rint(projected(noised, total) * self.population / total).clip(1).astype(np.int64)

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[Floats]:
        assert isinstance(schema, TableSchema)
        for rows in stored_rows.repeated(state, schema.sizes, count, random):
            yield schema.decoded(rows.T.astype(np.int64), random)


def _class_column(schema: Schema) -> int | None:
    table = table_of(schema)
    return table.target_index if table.task == "classification" else None


def survivors(
    votes: Floats, classes: Codes, quotas: Ints, by_rank: bool, random: np.random.Generator
) -> Ints:
    """Each class's quota of candidates: those with most votes, or a draw in proportion to them."""
    chosen = []
    for label, quota in enumerate(quotas):
        members = np.flatnonzero(classes == label)
        if by_rank:
            chosen.append(members[np.argsort(-votes[members], kind="stable")[:quota]])
        else:
            weights = votes[members].clip(0)
            chances = weights / weights.sum() if weights.any() else None
            chosen.append(random.choice(members, quota, p=chances))
    return np.concatenate(chosen)
