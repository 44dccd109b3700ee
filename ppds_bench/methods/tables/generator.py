"""The network that PATE-GAN and DP-MERF train: noise and a target's bin → every column's bin."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.methods.base import Batches, State
from ppds_bench.methods.tables import bins, network

_CODE, _BATCH = 32, 10_000
_PREFIX = "network."


class Generator(nn.Module):
    """It starts at the columns' noised shares. The target is drawn from its own, and is an
    input."""

    prior: Tensor
    places: Tensor
    """Each bin's place in a table that is padded to the widest column."""

    def __init__(self, shares: Sequence[Tensor], target: int | None, hidden: int) -> None:
        super().__init__()
        self.sizes, self.target = [len(own) for own in shares], target
        self.register_buffer("prior", torch.ones(1) if target is None else shares[target].float())
        widest = max(self.sizes)
        places = torch.cat([c * widest + torch.arange(n) for c, n in enumerate(self.sizes)])
        self.register_buffer("places", places, persistent=False)
        last = nn.Linear(hidden, sum(self.sizes))
        with torch.no_grad():
            last.weight.mul_(0.1)
            last.bias.copy_(torch.cat(list(shares)).clamp(min=1e-4).log())
        first = nn.Linear(_CODE + len(self.prior), hidden)
        self.layers = nn.Sequential(first, nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), last)

    def forward(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """The rows' bins as one-hot vectors, which pass gradients on to their chances; the bins
        themselves; and the target's."""
        label = torch.multinomial(self.prior, count, replacement=True)
        marked = nn.functional.one_hot(label, len(self.prior)).float()
        logits = self.layers(torch.cat([torch.randn(count, _CODE), 3 * marked], 1))
        padded = logits.new_full((count, len(self.sizes) * max(self.sizes)), -torch.inf)
        chances = padded.index_copy(1, self.places, logits).view(count, len(self.sizes), -1)
        chances = chances.softmax(2)
        reached = chances.detach().cumsum(2) < torch.rand(count, len(self.sizes), 1)
        drawn = reached.sum(2).minimum(torch.tensor(self.sizes) - 1)
        if self.target is not None:
            drawn[:, self.target] = label
            chances = chances * (torch.arange(len(self.sizes)) != self.target)[:, None]
        soft = chances.flatten(1)[:, self.places]
        return one_hot(drawn, self.sizes) + soft - soft.detach(), drawn, label


def one_hot(drawn: Tensor, sizes: Sequence[int]) -> Tensor:
    starts = torch.tensor([0, *sizes[:-1]]).cumsum(0)
    return torch.zeros(len(drawn), sum(sizes)).scatter_(1, drawn + starts, 1.0)


def started(binned: Sequence[bins.Bins], schema: Schema, hidden: int) -> Generator:
    shares = [torch.tensor(bins.shares(own)) for own in binned]
    return Generator(shares, bins.table_of(schema).target_index, hidden)


class Lookup:
    """A real row's codes → its bins' places in a one-hot vector. An absent cell has the place
    after the last."""

    def __init__(self, binned: Sequence[bins.Bins], target: int | None) -> None:
        starts = np.cumsum([0, *(len(own.counts) for own in binned)])
        parts = [np.append(starts[-1], starts[c] + own.groups) for c, own in enumerate(binned)]
        self.width, self._target = int(starts[-1]), target
        self._first = 0 if target is None else int(starts[target])
        self._places = torch.tensor(np.concatenate(parts))
        self._zeros = torch.tensor(np.cumsum([1, *map(len, parts[:-1])]))

    def places(self, codes: Tensor) -> Tensor:
        return self._places[codes + self._zeros]

    def label(self, codes: Tensor) -> Tensor:
        """The target's bin. It is past the last one if the target is absent."""
        if self._target is None:
            return torch.zeros_like(codes[..., 0])
        return self.places(codes)[..., self._target] - self._first


def state_of(generator: nn.Module, binned: Sequence[bins.Bins]) -> State:
    return bins.state_of(binned) | {_PREFIX + k: v for k, v in generator.state_dict().items()}


def sample(state: State, schema: Schema, labels: Tensor, hidden: int) -> Batches:
    shares = [torch.ones(size) for size in bins.sizes_in(state, schema)]
    generator = Generator(shares, bins.table_of(schema).target_index, hidden)
    own = {k.removeprefix(_PREFIX): v for k, v in state.items() if k.startswith(_PREFIX)}
    generator.load_state_dict(own)
    random = network.public_random()
    for batch in labels.split(_BATCH):
        drawn = generator(len(batch))[1].numpy().T.astype(np.int16)
        yield bins.values_of(state, schema, drawn, random), batch
