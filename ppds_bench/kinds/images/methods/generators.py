"""Base classes for the methods whose result is one network from labels to images."""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Decoder, Method, State
from ppds_bench.core.settings import Count, Decay, Positive
from ppds_bench.kinds.images.methods.networks.merf import Generator
from ppds_bench.kinds.images.methods.networks.small import SMALL, Coarsen
from ppds_bench.models.training import blacken, generate, loaded


@dataclass(frozen=True)
class NetworkMethod(Method):
    learning_rate: Positive
    averaging: Decay
    black: Decay

    def network(self, schema: Schema) -> nn.Module:
        raise NotImplementedError

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for images, batch in generate(self.network(schema).eval(), state, labels):
            yield blacken(images, self.black), batch

    def decoder(self, state: State, schema: Schema) -> Decoder:
        return loaded(self.network(schema), state)


@dataclass(frozen=True)
class WithGenerator(NetworkMethod):
    """One of the small generators, or that of the authors."""

    generator: Literal["conv", "linear", "authors"]
    grid: Count
    code_size: Count

    def network(self, schema: Schema) -> nn.Module:
        if self.generator == "authors":
            return self.authors_network(schema)
        return SMALL[self.generator](schema, schema.n_classes, self.code_size, self.grid)

    def authors_network(self, schema: Schema) -> nn.Module:
        return Generator(schema, self.code_size)

    def coarsen(self, schema: Schema) -> Coarsen:
        """A layer that reduces images to the finest detail that the generator can draw."""
        return Coarsen(schema, max(schema.shape) if self.generator == "authors" else self.grid)
