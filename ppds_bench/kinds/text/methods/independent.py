"""The baseline: a text's words are drawn independently, by their noised counts in its class."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Fit, Method, PublicImages, State
from ppds_bench.kinds.text import networks
from ppds_bench.kinds.text.methods import queries
from ppds_bench.kinds.text.methods.vocabulary import (
    END,
    MOST_TOKENS,
    packed,
    unpacked,
    vocabulary,
)
from ppds_bench.kinds.text.schema import encoded
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_OVERALL_SHARE = 0.2
_LEAST_CELL = 2.0
"""Deviations below which a class's count of a kept word is taken as 0."""
_AT_ONCE = 1000


@dataclass(frozen=True)
class Independent(Method):
    model: str
    """Only its tokenizer is used."""

    cpu_only: ClassVar[bool] = True

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release(queries.RELEASE, "adaptive"),))

    def fetch(self, schema: Schema, public: PublicImages) -> object:
        return vocabulary(self.model)

    def fit(self, data: PrivateData, run: Fit) -> State:
        run.uses_models(networks.fetched(self.model))
        known = vocabulary(self.model)
        with data.converted(known.of_record):
            counts = queries.WordQueries(data, known)
            overall = counts.overall(_OVERALL_SHARE)
            is_kept = overall.evidence > queries.CERTAIN
            is_kept[END] = False
            weights = queries.word_weights(overall) * is_kept
            by_class = counts.by_class(weights, 1 - _OVERALL_SHARE)
        cells, totals = by_class.values[:, is_kept], overall.values[is_kept]
        rates = cells * (cells > _LEAST_CELL * by_class.deviation) / weights[is_kept]
        rates = torch.where(rates.any(1, keepdim=True), rates, totals)
        length = totals.sum() / overall.values[END].clamp(min=overall.deviation)
        words = [known.words[place] for place in is_kept.nonzero()[:, 0].tolist()]
        return {"words": packed(words), "rates": rates, "length": length[None]}

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        """Lengths have a Poisson distribution. Texts are empty if noise has left no word."""
        words, rates = unpacked(state["words"]), state["rates"]
        for batch in labels.split(_AT_ONCE):
            texts = [""] * len(batch)
            if rates.numel():
                lengths = torch.poisson(state["length"].expand(len(batch))).clamp(min=1).long()
                drawn = torch.multinomial(rates[batch], MOST_TOKENS, replacement=True).tolist()
                rows = zip(drawn, lengths.tolist(), strict=True)
                texts = ["".join(words[place] for place in row[:length]) for row, length in rows]
            yield torch.from_numpy(encoded(texts)), batch
