"""Private Evolution: the records' noised votes steer a public simulator. Nothing is trained."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ppds_bench.core import Schema, UsageError
from ppds_bench.core.interfaces.method import Batches, Fit, Method, PublicImages, State
from ppds_bench.core.settings import Count, NonNegative, Whole
from ppds_bench.kinds.images.methods import stored_images
from ppds_bench.kinds.images.methods.numerics.gradient_histograms import gradient_histograms
from ppds_bench.models.training import SAMPLE_BATCH
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_RECORDS_PER_CANDIDATE, _CLASS_POPULATION = 3, (100, 6000)
"""By default, and the least and the most candidates that this may give a class."""


@dataclass(frozen=True)
class PrivateEvolution(Method):
    """A subclass is the simulator: it defines `draw`, `vary` and `render`.

    A candidate is a row of the simulator's parameters. Random numbers must come from PyTorch's
    global generator.
    """

    rounds: Count = 4
    population: Count | None = None
    lookahead: Whole = 2
    threshold: NonNegative = 1.0
    images: Count = 20_000

    cpu_only: ClassVar[bool] = True
    profiles: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {"rounds": 2, "population": 24, "lookahead": 1, "images": 24}
    }
    source: ClassVar[str] = "a simulator"
    """What the receipt names as the fit's public data."""

    def draw(self, count: int) -> Tensor:
        """So many random candidates, whatever their class."""
        raise UsageError("A simulator must define draw(count).")

    def vary(self, candidates: Tensor, round_index: int) -> Tensor:
        """A random variation of each candidate. Rounds count from 0."""
        raise UsageError("A simulator must define vary(candidates, round_index).")

    def render(self, candidates: Tensor, shape: tuple[int, ...]) -> Tensor:
        """Each candidate's image, of this shape and with values in [0, 1]."""
        raise UsageError("A simulator must define render(candidates, shape).")

    def features(self, image: Tensor) -> Tensor:
        """The vector by which one image is compared: its gradients' directions, and its colour."""
        return torch.cat([gradient_histograms(image).flatten(), image.mean((1, 2))])

    def assets(self) -> Iterable[Tensor]:
        """The content of any files that the simulator draws from. The receipt has its hash."""
        return ()

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("votes", "adaptive"),))

    def fetch(self, schema: Schema, public: PublicImages) -> None:
        """Try the simulator, so that a faulty one spends no ε."""
        with torch.random.fork_rng(devices=[]):
            self._rendered(self._varied(self._drawn(2), self.rounds - 1), schema)

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, classes = data.schema, data.schema.n_classes
        self.fetch(schema, run.public_images)
        run.pretrained(self.source, self.assets())
        size = self._class_population(schema)
        labels = torch.arange(classes).repeat_interleave(size)
        queries = data.record_queries("votes", self.features)
        population = nn.Module()
        population.register_buffer("candidates", candidates := self._drawn(len(labels)))
        population.register_buffer("weights", weights := torch.ones(classes, size))
        for index in run.steps(self.rounds, population=population):
            if index:
                candidates.copy_(self._varied(_resampled(candidates, weights, size), index - 1))
            points = self._points(candidates, index, schema)
            votes = queries.nearest_votes(points, 1 / self.rounds, labels=labels)
            kept = (votes.view(classes, size) - self.threshold).clamp(min=0)
            weights.copy_(torch.where(kept.any(1, keepdim=True), kept, 1.0))
        last = _resampled(candidates, weights, max(self.images // classes, 1))
        batches = self._varied(last, self.rounds - 1).split(SAMPLE_BATCH)
        images = [self._rendered(batch, schema) for batch in batches]
        return stored_images.as_state(torch.cat(images), classes)

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        return stored_images.drawn(state, labels)

    def _class_population(self, schema: Schema) -> int:
        if self.population:
            return max(self.population // schema.n_classes, 1)
        least, most = _CLASS_POPULATION
        return min(max(schema.size // (_RECORDS_PER_CANDIDATE * schema.n_classes), least), most)

    def _points(self, candidates: Tensor, round_index: int, schema: Schema) -> Tensor:
        """Each candidate's features, or with `lookahead` the mean of those of its variations."""

        def features(some: Tensor) -> Tensor:
            batches = (self._rendered(batch, schema) for batch in some.split(SAMPLE_BATCH))
            return torch.cat([torch.vmap(self.features)(batch) for batch in batches])

        if not self.lookahead:
            return features(candidates)
        total = features(self._varied(candidates, round_index))
        for _ in range(self.lookahead - 1):
            total += features(self._varied(candidates, round_index))
        return total / self.lookahead

    def _drawn(self, count: int) -> Tensor:
        candidates = torch.as_tensor(self.draw(count))
        if candidates.dim() < 2 or len(candidates) != count:
            raise UsageError(f"The simulator's draw({count}) must give {count} rows of parameters.")
        return candidates

    def _varied(self, candidates: Tensor, round_index: int) -> Tensor:
        varied = torch.as_tensor(self.vary(candidates.clone(), round_index))
        if (varied.shape, varied.dtype) != (candidates.shape, candidates.dtype):
            raise UsageError("The simulator's vary must keep the candidates' shape and type.")
        return varied

    def _rendered(self, candidates: Tensor, schema: Schema) -> Tensor:
        images = torch.as_tensor(self.render(candidates, schema.shape)).float()
        wanted = (len(candidates), *schema.shape)
        if images.shape != wanted or not ((images >= 0) & (images <= 1)).all():
            raise UsageError(
                f"The simulator's render must give values in [0, 1], of the shape {wanted}. "
                f"Its images have the shape {tuple(images.shape)}."
            )
        return images


def _resampled(candidates: Tensor, weights: Tensor, count: int) -> Tensor:
    """`count` of each class's candidates, drawn with replacement in proportion to their weights."""
    chosen = torch.multinomial(weights, count, replacement=True)
    return candidates[(chosen + weights.shape[1] * torch.arange(len(weights))[:, None]).flatten()]
