"""DP-CTGAN (Rosenblatt et al. 2020): a conditional GAN for rows, whose critic learns by DP-SGD."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema, devices
from ppds_bench.core.arrays import Codes
from ppds_bench.core.interfaces.method import Batches, Fit, Method, State
from ppds_bench.core.settings import Count, Decay, Positive, Share
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.methods import bins, neural_generator
from ppds_bench.kinds.tables.methods.positions import nearest_codes, positions
from ppds_bench.kinds.tables.methods.residual_network import ResidualNetwork, chances_by_column
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.models import training
from ppds_bench.privacy.clipping import Term
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_TEMPERATURE, _BETAS, _WEIGHT_DECAY = 0.2, (0.5, 0.9), 1e-6
_SAMPLE_BATCH = 5000


class Encoding:
    """A row as a vector: a one-hot *choice* for each column, then each number in [−1, 1].

    A category's choice is its bin. A number's is whether it is a number, or else which other code
    it has, such as missing. The choices of categories come first, and are the possible conditions.
    """

    def __init__(self, schema: Schema, groups: Sequence[np.ndarray]) -> None:
        """`groups` has each code's bin, for each category column in turn."""
        self._positions = [positions(typed(column)) for column in table_of(schema).columns]
        self.categories = category_columns(schema)
        self.numbers = [c for c in range(schema.features) if c not in self.categories]
        self._choices = dict(zip(self.categories, groups, strict=True))
        for column in self.numbers:
            is_other = np.isnan(self._positions[column])
            self._choices[column] = is_other.cumsum() * is_other
        self.sizes = [int(choices.max()) + 1 for choices in self._choices.values()]
        self.choices, self.conditions = sum(self.sizes), sum(self.sizes[: len(groups)])
        self.width = self.choices + len(self.numbers)
        # An absent cell, whose code is -1, has the place after the last, and the number 0.
        starts = np.cumsum([0, *self.sizes])
        places = [
            np.append(self.choices, s + c)
            for s, c in zip(starts, self._choices.values(), strict=False)
        ]
        values = [np.append(np.nan, 2 * self._positions[column] - 1) for column in self._choices]
        self._places = torch.tensor(np.concatenate(places))
        self._values = torch.tensor(np.concatenate(values)).nan_to_num().float()
        self._zeros = torch.tensor(np.cumsum([1, *map(len, places[:-1])]))
        self._order = torch.tensor([*self._choices])
        self._owners = torch.repeat_interleave(torch.tensor(self.sizes))[: self.conditions]

    def real(self, codes: Tensor, _: Tensor, normals: Tensor) -> Tensor:
        """One row's vector, and its own value in a column that the secret normals choose."""
        entries = codes[self._order] + self._zeros
        ones = torch.ones_like(entries, dtype=torch.float32)
        marks = ones.new_zeros(self.choices + 1).scatter_add(0, self._places[entries], ones)[:-1]
        condition = marks[: self.conditions] * (self._owners == normals.argmax())
        return torch.cat([marks, self._values[entries[len(self.categories) :]], condition])

    def decoded(self, vectors: Tensor) -> Codes:
        """The bins of categories and the codes of numbers, with a line for each column."""
        parts = vectors[:, : self.choices].split(self.sizes, 1)
        places = iter((vectors[:, self.choices :].numpy().T + 1) / 2)
        found = np.empty((len(parts), len(vectors)), np.int16)
        for column, part in zip(self._choices, parts, strict=True):
            found[column] = chosen = part.argmax(1).numpy()
            if column in self.numbers:
                own = self._positions[column]
                others = np.append(0, np.flatnonzero(np.isnan(own)))[chosen]
                found[column] = np.where(chosen, others, nearest_codes(own, next(places)))
        return found


def category_columns(schema: Schema) -> list[int]:
    return [place for place, column in enumerate(table_of(schema).columns) if not column.ordered]


class Generator(nn.Module):
    chances: Tensor
    """Each condition's: that of its column, times its value's noised share."""

    def __init__(self, encoding: Encoding, code_size: int, hidden: int) -> None:
        super().__init__()
        self._encoding, self._code_size = encoding, code_size
        self.network = ResidualNetwork(code_size + encoding.conditions, hidden, encoding.width)
        self.register_buffer("chances", torch.ones(encoding.conditions))

    def forward(self, count: int) -> tuple[Tensor, Tensor]:
        """The rows' vectors, and their conditions."""
        encoding = self._encoding
        conditions = torch.zeros(count, encoding.conditions)
        if encoding.conditions:
            conditions.scatter_(1, torch.multinomial(self.chances, count, True)[:, None], 1.0)
        output = self.network(torch.cat([torch.randn(count, self._code_size), conditions], 1))
        logits, numbers = output.split([encoding.choices, len(encoding.numbers)], 1)
        gumbels = -(-torch.rand_like(logits).clamp(min=1e-9).log()).log()
        choices = chances_by_column((logits + gumbels) / _TEMPERATURE, encoding.sizes)
        return torch.cat([*choices, numbers.tanh()], 1), conditions


@dataclass(frozen=True)
class DPCTGAN(Method):
    cpu_only: ClassVar[bool] = True

    columns_share: Share
    steps: Count
    batch_size: Count
    clip: Positive
    code_size: Count
    hidden: Count
    dropout: Decay
    critic_rate: Positive
    generator_rate: Positive
    averaging: Decay

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        rate = min(self.batch_size / schema.size, 1.0)
        critic = Release("critic", "gradient", self.steps, rate, 1 - self.columns_share)
        if not category_columns(schema):
            return Plan((critic,))
        return Plan((Release("columns", "adaptive", share=self.columns_share), critic))

    def fit(self, data: PrivateData, run: Fit) -> State:
        binned = _measured_categories(data, run)
        categories = [binned[column] for column in category_columns(data.schema)]
        encoding = Encoding(data.schema, [column_bins.groups for column_bins in categories])
        generator, critic = Generator(encoding, self.code_size, self.hidden), self._critic(encoding)
        if categories:
            generator.chances[:] = torch.tensor(np.concatenate([*map(bins.shares, categories)]))
        judging = training.adam(critic.parameters(), self.critic_rate, _BETAS, _WEIGHT_DECAY)
        fooling = training.adam(generator.parameters(), self.generator_rate, _BETAS, _WEIGHT_DECAY)
        average = training.Average(generator, self.averaging)
        expected = min(self.batch_size, data.schema.size)
        fakes = max(expected, 2)  # Batch normalisation needs two.
        parts = {"generator": generator, "critic": critic, "average": average}
        for step in run.steps(self.steps, **parts, judging=judging, fooling=fooling):
            rows = torch.cat(generator(fakes), 1)
            total = data.noised_gradient(
                "critic",
                critic,
                encoding.real,
                _real_loss,
                clip=self.clip,
                public=[Term(rows.detach(), F.softplus, expected / fakes)],
                normals=max(len(categories), 1),
            )
            training.descend_flat(judging, total.div_(expected))
            training.descend(fooling, _real_loss(critic(rows)).mean())
            average.update(step)
        return neural_generator.state_of(average.network, binned)

    def _critic(self, encoding: Encoding) -> nn.Sequential:
        layers: list[nn.Module] = []
        for inputs in (encoding.width + encoding.conditions, self.hidden):
            layers += [nn.Linear(inputs, self.hidden), nn.LeakyReLU(0.2)]
            layers += [nn.Dropout(self.dropout)] if self.dropout else []
        return nn.Sequential(*layers, nn.Linear(self.hidden, 1))

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        arrays = {name: tensor.numpy() for name, tensor in state.items()}
        encoding = Encoding(schema, [arrays[f"bins.{c}"] for c in category_columns(schema)])
        generator = Generator(encoding, self.code_size, self.hidden)
        training.loaded(generator, neural_generator.weights_in(state))
        random = devices.numpy_generator()
        for batch in labels.split(_SAMPLE_BATCH):
            drawn = encoding.decoded(generator(len(batch))[0])
            yield torch.from_numpy(bins.decode_bins(arrays, schema, drawn, random)), batch


def _real_loss(logits: Tensor) -> Tensor:
    return F.softplus(-logits)


def _measured_categories(data: PrivateData, run: Fit) -> list[bins.Bins]:
    """Each column's bins. Only categories are counted, and a number has a bin for each code."""
    grids = [typed(column) for column in table_of(data.schema).columns]
    found = [bins.Bins(np.arange(grid.size), *np.ones((3, grid.size))) for grid in grids]
    categories = category_columns(data.schema)
    if not categories:
        return found
    marginals, share = data.marginals("columns"), 1 / len(categories)
    noised = run.once(
        "columns",
        lambda: torch.cat([torch.tensor(marginals.measure((c,), share)) for c in categories]),
    )
    deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION)
    for column, counts in zip(
        categories, noised.split([grids[c].size for c in categories]), strict=True
    ):
        is_target = column == table_of(data.schema).target_index
        found[column] = bins.binned(
            grids[column], counts.numpy(), deviation, len(counts), keep_rare=is_target
        )
    return found
