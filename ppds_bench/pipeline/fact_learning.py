"""Learns the facts that a user did not declare of private data, within the fit's ε."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ppds_bench.config import RunConfig
from ppds_bench.core import PrivacyError
from ppds_bench.core.facts import Facts, Origin
from ppds_bench.data.reader import FactInputs
from ppds_bench.data.user_data import UserData
from ppds_bench.privacy.fact_queries import FactNoise, NoisedQueries, Queries

_SPARE = 1.35
"""What passes thresholds that are so much higher nearly always passes the real ones."""


@dataclass(frozen=True)
class FactLearner:
    """Only `learn` is private. All else is exact, and so for the holder alone."""

    config: RunConfig
    data: UserData[Any]
    seen: Facts
    """Without noise. Only their public part reaches `learn`."""

    @cached_property
    def noise(self) -> FactNoise:
        return FactNoise(self.config.eps, self.config.delta)

    def learn(self, data: UserData[Any], key: int) -> tuple[Facts, str | None]:
        """The facts of `data` under the fit's split, and why no generator can be fitted, if so."""
        return self._from(data, NoisedQueries(self.noise, key))

    @cached_property
    def likely(self) -> Facts:
        """What `learn` will probably give."""
        return self._from(self.data, Queries(_SPARE * self.noise.deviation(1)))[0]

    @property
    def size_deviation(self) -> float:
        if self.config.data.count:
            return 0.0
        return self.config.kind.reader.size_deviation(self.seen, self.noise)

    def warnings(self) -> list[str]:
        """Of the facts that noise will probably lose."""
        learning = self._learning(self.data)
        return self.config.kind.reader.noise_warnings(learning, self.seen, self.likely, self.noise)

    def _learning(self, data: UserData[Any]) -> FactInputs[Any, Any]:
        return FactInputs(data, self.config.data, self.config.fraction, self.seen.public_part())

    def _from(self, data: UserData[Any], queries: Queries) -> tuple[Facts, str | None]:
        facts, problem = self.config.kind.reader.learn_facts(self._learning(data), queries)
        if queries.spent and not self.seen.with_origin("read"):  # The fit's price assumes none.
            raise PrivacyError("A kind may ask queries only for facts whose origin is `read`.")
        origins: dict[str, Origin] = dict(facts.origins)
        for fact in facts.with_origin("read"):
            origins[fact] = "learnt"
        return replace(facts, origins=tuple(origins.items()), cost=queries.spent), problem
