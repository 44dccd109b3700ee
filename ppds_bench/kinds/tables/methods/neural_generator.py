"""The network that PATE-GAN and DP-MERF train: noise and a target's bin → every column's bin."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ppds_bench.core import Schema, devices
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import Batches, Fit, State
from ppds_bench.kinds.tables.methods import bins
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.privacy.handle import PrivateData

_CODE, _BATCH = 32, 2000
_PREFIX = "network."


class Generator(nn.Module):
    """It starts at the columns' noised shares. The target is drawn from its own, and is an
    input."""

    prior: Tensor
    columns: Tensor
    """Each bin's column."""

    def __init__(self, shares: Sequence[Tensor], target: int | None, hidden: int) -> None:
        super().__init__()
        self.sizes, self.target = [len(of_column) for of_column in shares], target
        self.register_buffer("prior", torch.ones(1) if target is None else shares[target].float())
        columns = torch.repeat_interleave(torch.tensor(self.sizes))
        self.register_buffer("columns", columns, persistent=False)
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
        weights, totals = logits.clamp(-30, 30).exp(), logits.new_zeros(count, len(self.sizes))
        chances = weights / totals.index_add(1, self.columns, weights).index_select(1, self.columns)
        # Each column's chances add up to 1, so column c has the stretch from c to c + 1.
        sizes, points = (
            torch.tensor(self.sizes),
            torch.rand(totals.shape) + torch.arange(len(self.sizes)),
        )
        places = torch.searchsorted(chances.detach().cumsum(1), points) - (sizes.cumsum(0) - sizes)
        drawn = places.clamp(min=0).minimum(sizes - 1)
        if self.target is not None:
            drawn[:, self.target], chances = label, chances * (self.columns != self.target)
        return one_hot(drawn, self.sizes) + chances - chances.detach(), drawn, label


def one_hot(drawn: Tensor, sizes: Sequence[int]) -> Tensor:
    starts = torch.tensor([0, *sizes[:-1]]).cumsum(0)
    return torch.zeros(len(drawn), sum(sizes)).scatter_(1, drawn + starts, 1.0)


def measured_bins(data: PrivateData, run: Fit, most: int) -> list[bins.Bins]:
    """The columns' bins, from the release `columns`, which a resumed fit does not make again."""

    def once(release: Callable[[], Floats]) -> Floats:
        return run.once("columns", lambda: torch.tensor(release())).cpu().numpy()

    return bins.measure_and_bin(data.marginals("columns"), data.schema, 1.0, most, once=once)


def started(binned: Sequence[bins.Bins], schema: Schema, hidden: int) -> Generator:
    shares = [torch.tensor(bins.shares(column_bins)) for column_bins in binned]
    return Generator(shares, table_of(schema).target_index, hidden)


class Lookup:
    """A real row's codes → its bins' places in a one-hot vector. An absent cell has the place
    after the last."""

    def __init__(self, binned: Sequence[bins.Bins], target: int | None) -> None:
        starts = np.cumsum([0, *(len(column_bins.counts) for column_bins in binned)])
        parts = [
            np.append(starts[-1], starts[c] + column_bins.groups)
            for c, column_bins in enumerate(binned)
        ]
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
    of_bins = {name: torch.tensor(array) for name, array in bins.to_state(binned).items()}
    return of_bins | {_PREFIX + k: v for k, v in generator.state_dict().items()}


def weights_in(state: State) -> State:
    return {k.removeprefix(_PREFIX): v for k, v in state.items() if k.startswith(_PREFIX)}


def sample(state: State, schema: Schema, labels: Tensor, hidden: int) -> Batches:
    arrays = {name: tensor.numpy() for name, tensor in state.items()}
    shares = [torch.ones(size) for size in bins.sizes_in(arrays, schema)]
    generator = Generator(shares, table_of(schema).target_index, hidden)
    generator.load_state_dict(weights_in(state))
    random = devices.numpy_generator()
    for batch in labels.split(_BATCH):
        drawn = generator(len(batch))[1].numpy().T.astype(np.int16)
        yield torch.from_numpy(bins.decode_bins(arrays, schema, drawn, random)), batch
