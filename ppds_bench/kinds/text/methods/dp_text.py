"""DP-Text: a public language model writes with each class's noised word frequencies."""

import functools
import re
from dataclasses import dataclass
from typing import Annotated, ClassVar

import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import normalize

from ppds_bench.core import Schema, UsageError
from ppds_bench.core.interfaces.method import Batches, Fit, Method, PublicImages, State
from ppds_bench.core.settings import Count
from ppds_bench.kinds.text import networks
from ppds_bench.kinds.text.methods import queries, word_rates
from ppds_bench.kinds.text.methods.decoding import Biases, Decoder, Targets
from ppds_bench.kinds.text.methods.vocabulary import END, packed, unpacked, vocabulary
from ppds_bench.kinds.text.schema import encoded
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

Share = Annotated[float, Field(ge=0.001, le=0.3)]
_CALIBRATION_TEXTS = 160


@dataclass(frozen=True)
class DPText(Method):
    model: str
    encoder: str
    class_names: bool
    overall_share: Share
    topics_share: Share
    pairs_share: Share
    prior_steps: Count
    calibration_rounds: Count
    temperature: Annotated[float, Field(ge=0.2, le=2)]
    guidance: Annotated[float, Field(ge=0, le=3)]

    cpu_only: ClassVar[bool] = True
    model_setting: ClassVar[str] = "model"

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release(queries.RELEASE, "adaptive"),))

    def fetch(self, schema: Schema, public: PublicImages) -> object:
        networks.encoder(self.encoder)
        networks.language_model(self.model)
        if not vocabulary(self.model).plain_words().any():
            raise UsageError(f"The model {self.model} has no tokens for words. Choose another.")
        return None

    def fit(self, data: PrivateData, run: Fit) -> State:
        run.uses_models(*map(networks.fetched, (self.model, self.encoder)))
        known = vocabulary(self.model)
        with data.converted(known.of_record):
            counts = queries.WordQueries(data, known)
            clues = self._clues(counts, data.schema.classes)
            kept, rates = word_rates.estimated(clues, self.prior_steps)
            pairs = counts.pairs(kept, self.pairs_share)
        follows = word_rates.next_word_shares(pairs, rates, float(clues.overall.values[END]))
        targets = Targets([known.words[place] for place in kept.tolist()], rates, follows)
        biases = Biases.first(targets)
        self._decoder(targets, biases).calibrate(self.calibration_rounds, _CALIBRATION_TEXTS)
        return {
            "words": packed(targets.words),
            "rates": rates,
            "follows": follows,
            "class_biases": biases.of_class,
            "pair_biases": biases.of_pair,
        }

    def _clues(self, counts: queries.WordQueries, classes: tuple[str, ...]) -> word_rates.Clues:
        known, meanings = vocabulary(self.model), _meanings(self.model, self.encoder)
        overall = counts.overall(self.overall_share)
        weights = queries.word_weights(overall)
        rest = 1 - self.overall_share - self.topics_share - self.pairs_share
        by_class = counts.by_class(weights, rest)
        topics = counts.topics(weights, meanings, self.topics_share)
        if classes:  # What all classes share tells none apart.
            shared = normalize(topics.sum(0), dim=0)
            topics = topics - (topics @ shared)[:, None] * shared
        in_name = torch.zeros_like(by_class.values, dtype=torch.bool)
        if self.class_names:
            for row, name in zip(in_name, classes, strict=False):
                for word in re.findall(r"[^\W\d_]{2,}", name):
                    row[known.words_of(word)] = True
            topics = _with_names(topics, (in_name * weights) @ meanings)
        return word_rates.Clues(
            overall, by_class, weights, known.plain_words(), meanings, normalize(topics), in_name
        )

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        targets = Targets(unpacked(state["words"]), state["rates"], state["follows"])
        biases = Biases(state["class_biases"].clone(), state["pair_biases"].clone())
        for texts, batch in self._decoder(targets, biases).texts(labels):
            yield torch.from_numpy(encoded(texts)), batch

    def _decoder(self, targets: Targets, biases: Biases) -> Decoder:
        return Decoder(self.model, targets, biases, self.temperature, self.guidance)


@functools.lru_cache(maxsize=1)
def _meanings(model: str, encoder: str) -> Tensor:
    """For each plain word of the model, its direction from their mean embedding. Others have 0."""
    known = vocabulary(model)
    places = known.plain_words().nonzero()[:, 0]
    found = networks.embeddings(encoder, [known.words[place] for place in places.tolist()])
    meanings = torch.zeros(len(known), found.shape[1])
    return meanings.index_copy(0, places, normalize(found - found.mean(0)))


def _with_names(sums: Tensor, names: Tensor) -> Tensor:
    """The classes' noised sums, moved towards their names as far as all of them agree with those.

    Names that are mere codes agree with none, and change little.
    """
    names = normalize(names - names.mean(0))
    return sums + names * (sums * names).sum(1).mean().clamp(min=0)
