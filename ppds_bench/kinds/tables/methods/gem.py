"""GEM (Liu, Vietri and Wu 2021): a network learns the marginals that it gets most wrong."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from ppds_bench.core import Schema, devices
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import Batches, Fit, Method, State
from ppds_bench.core.settings import Count, Positive, Share
from ppds_bench.kinds.tables.methods import bayes_net, bins, neural_generator
from ppds_bench.kinds.tables.methods.residual_network import ResidualNetwork, chances_by_column
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.marginals import Columns
from ppds_bench.privacy.plan import Plan, Release

_MOST_CELLS = 50_000
"""Of a marginal in the workload."""
_CELLS_IN_STEP = 10_000


class Mixture(nn.Module):
    """Equally likely components, within each of which the columns are independent.

    The network turns a fixed code into each component's chances. It starts near `shares`.
    """

    codes: Tensor

    def __init__(self, shares: Sequence[Tensor], components: int, hidden: int) -> None:
        super().__init__()
        self._sizes = [len(of_column) for of_column in shares]
        self.register_buffer("codes", torch.randn(max(components, 2), hidden))
        self.network = ResidualNetwork(hidden, hidden, sum(self._sizes))
        with torch.no_grad():
            self.network.last.bias.copy_(torch.cat(list(shares)).clamp(min=1e-4).log())

    def forward(self) -> list[Tensor]:
        """For each column, its bins' chances in each component."""
        return chances_by_column(self.network(self.codes), self._sizes)


def marginal_of(chances: Sequence[Tensor], columns: Columns) -> Tensor:
    """The mixture's shares in these columns' cells, flat."""
    if len(columns) == 1:
        return chances[columns[0]].mean(0)
    joint = chances[columns[0]]
    for column in columns[1:-1]:
        joint = (joint[:, :, None] * chances[column][:, None]).flatten(1)
    return (joint.T @ chances[columns[-1]]).flatten() / len(joint)


class _Measurements(nn.Module):
    """What the rounds have released so far, as buffers that a checkpoint can keep."""

    chosen: Tensor
    """Each round's place in the workload, or -1 for a round to come."""
    shares: Tensor
    """Their noised shares, end to end."""
    error: Tensor
    """A moving average of the largest error."""

    def __init__(self, cells: Sequence[int], rounds: int) -> None:
        super().__init__()
        self._cells = cells
        self.register_buffer("chosen", torch.full((rounds,), -1))
        self.register_buffer("shares", torch.zeros(sum(sorted(cells, reverse=True)[:rounds])))
        self.register_buffer("error", torch.zeros(()))

    def places(self) -> list[int]:
        return [place for place in self.chosen.tolist() if place >= 0]

    def measured(self) -> Tensor:
        return self.shares[: sum(self._cells[place] for place in self.places())]

    def add(self, place: int, shares: Floats) -> None:
        self.chosen[len(self.places())] = place
        self.measured()[-shares.size :] = torch.tensor(shares.ravel()).clamp(0, 1)


@dataclass(frozen=True)
class GEM(Method):
    cpu_only: ClassVar[bool] = True

    bins: Count
    columns_share: Share
    selection_share: Share
    degree: Count
    workload: Count
    rounds: Count
    components: Count
    hidden: Count
    steps: Count
    learning_rate: Positive

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        columns = Release("columns", "adaptive", share=self.columns_share)
        return Plan((columns, Release("rounds", "adaptive", share=1 - self.columns_share)))

    def fit(self, data: PrivateData, run: Fit) -> State:
        binned = neural_generator.measured_bins(data, run, self.bins)
        marginals, total = data.marginals("rounds"), bins.total_of(binned)
        for column, column_bins in enumerate(binned):
            marginals.merge(column, column_bins.groups)
        first = [torch.tensor(bins.shares(column_bins)).float() for column_bins in binned]
        shapes = self._workload([len(shares) for shares in first], devices.numpy_generator())
        workload, cells = list(shapes), [math.prod(shape) for shape in shapes.values()]
        rounds, singles = min(self.rounds, len(workload)), [(c,) for c in range(len(first))]
        mixture, kept = Mixture(first, self.components, self.hidden), _Measurements(cells, rounds)
        selecting, measuring = self.selection_share / rounds, (1 - self.selection_share) / rounds
        for _ in run.steps(self.rounds, mixture=mixture, measurements=kept):
            # Once a small workload is all measured, the other rounds only train.
            if left := sorted(set(range(len(workload))) - set(kept.places())):
                candidates = [workload[place] for place in left]
                chances = [own.detach() for own in mixture()]
                estimates = [
                    total * marginal_of(chances, c).view(shapes[c]).numpy() for c in candidates
                ]
                place = left[marginals.select_by_worst_cell(candidates, estimates, selecting)]
                kept.add(place, marginals.measure(workload[place], measuring) / total)
            sets = [*singles, *(workload[place] for place in kept.places())]
            self._train(mixture, sets, torch.cat([*first, kept.measured()]), kept.error)
        state = {name: torch.tensor(array) for name, array in bins.to_state(binned).items()}
        return state | {f"chances.{c}": own.detach() for c, own in enumerate(mixture())}

    def _workload(self, sizes: list[int], random: np.random.Generator) -> dict[Columns, list[int]]:
        """Random sets of `degree` columns, with their shapes."""
        varied = [column for column, size in enumerate(sizes) if size > 1] or [0]
        degree = min(self.degree, len(varied))
        if math.comb(len(varied), degree) <= self.workload:
            sets = list(itertools.combinations(varied, degree))
        else:
            drawn = (
                np.sort(random.choice(varied, degree, False)) for _ in range(10 * self.workload)
            )
            sets = list(dict.fromkeys(tuple(columns.tolist()) for columns in drawn))
        shapes = {columns: [sizes[column] for column in columns] for columns in sets}
        small = [pair for pair in shapes.items() if math.prod(pair[1]) <= _MOST_CELLS]
        return dict(small[: self.workload]) or {(column,): [sizes[column]] for column in varied}

    def _train(self, mixture: Mixture, sets: list[Columns], wanted: Tensor, error: Tensor) -> None:
        """Lower the errors that are at least half the moving average `error`, which is updated."""
        optimiser = training.adam(mixture.parameters(), self.learning_rate)
        for step in range(self.steps):
            chances = mixture()
            errors = (torch.cat([marginal_of(chances, columns) for columns in sets]) - wanted).abs()
            if step == 0:
                largest = errors.detach().max()
                error.copy_((error + largest) / 2 if error else largest)
            worst = errors[errors >= error / 2]
            if not worst.any():
                return
            worst = worst.topk(min(len(worst), _CELLS_IN_STEP)).values
            decay = (1 + math.cos(math.pi * step / self.steps)) / 2
            training.set_rate(optimiser, self.learning_rate * decay)
            training.descend(optimiser, worst.norm() / len(worst))

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        arrays = {name: tensor.numpy() for name, tensor in state.items()}
        components, width = len(arrays["chances.0"]), schema.features
        # The component is drawn first, as one more column.
        network = [bayes_net.Conditional(width, (), np.full((1, components), 1 / components))]
        for column, size in enumerate(bins.sizes_in(arrays, schema)):
            chances = arrays[f"chances.{column}"].astype(np.float64).reshape(components, size)
            network.append(bayes_net.Conditional(column, (width,), chances))
        random = devices.numpy_generator()
        for batch in labels.split(bayes_net.BATCH):
            drawn = bayes_net.drawn(network, len(batch), random)[:width]
            yield torch.from_numpy(bins.decode_bins(arrays, schema, drawn, random)), batch
