"""Wraps any method for classes of unequal size, by adding a noised count of them to its plan."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Decoder, Fit, Method, State
from ppds_bench.privacy.accounting import calibrate, gaussian_mu
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import REACH, Plan, Release

RELEASE = "class_shares"
KEY = "ppds.class_shares"
"""Of the shares, in the generator's state."""
_PRECISION = 0.02
"""The wanted deviation of a count, as a share of the mean class size."""
_COST = (0.002, 0.05)
"""The least and the most of the budget's μ² that a small sum takes."""


@dataclass(frozen=True)
class WithClassProportions(Method):
    """A method that plans no release, such as a baseline, is left as it is."""

    method: Method
    delta: float = 1e-5
    """Of the budget that the count's part is chosen from."""
    counted: bool = False
    """The fit counts its classes before the method starts, so the plan needs no second count."""
    shares: tuple[float, ...] | None = None
    """What that count gave."""

    @property
    def cpu_only(self) -> bool:  # type: ignore[override]
        return self.method.cpu_only

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        plan = self.method.plan(schema, epsilon)
        if self.counted or not plan.releases:
            return plan
        deviation = _PRECISION * schema.size / schema.n_classes
        return with_cheap_release(plan, RELEASE, deviation, epsilon, self.delta)

    def fit(self, data: PrivateData, run: Fit) -> State:
        releases, classes = data.budget.plan.releases, data.schema.n_classes
        if not self.shares and (self.counted or not releases):
            return self.method.fit(data, run)

        def count() -> Tensor:
            last = [release.name for release in releases if not release.name.endswith(REACH)][-1]
            return data.noised_sum(last, _one, clip=1.0, groups=classes)

        if self.shares:
            counts = torch.tensor(self.shares, device=run.device)
        else:
            counts = run.once(KEY, count)[:, 0].clamp(min=1)
        run.shares = shares = counts / counts.sum()
        # A copy, which the method cannot have changed.
        kept = shares.clone()
        return {**self.method.fit(data, run), KEY: kept}

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        """Sample in the stored class shares, if any. Then `labels` only gives the count."""
        if KEY in state:
            labels = apportioned(state[KEY], len(labels)).to(labels.device)
        return self.method.sample(without(KEY, state), schema, labels)

    def decoder(self, state: State, schema: Schema) -> Decoder:
        return self.method.decoder(without(KEY, state), schema)

    def likelihood(self, state: State, schema: Schema, x: Tensor, y: Tensor) -> Tensor:
        return self.method.likelihood(without(KEY, state), schema, x, y)


def without(key: str, state: State) -> State:
    return {name: tensor for name, tensor in state.items() if name != key}


def with_cheap_release(
    plan: Plan, name: str, deviation: float, epsilon: float, delta: float
) -> Plan:
    """The plan, and last one more sum, with a noise multiplier near `deviation` if that is cheap.

    This only divides the budget. The whole plan is calibrated afterwards.
    """
    first, taken, weight = plan.releases[0], {release.name for release in plan.releases}, 1.0
    while name in taken:
        name += "_"
    if noise := calibrate(plan, epsilon, delta).multipliers[first.name]:
        whole = gaussian_mu(epsilon, delta) ** 2
        cost = min(max(deviation**-2, _COST[0] * whole), _COST[1] * whole)
        # Within a plan, a release's weight times its σ² per use is a constant.
        constant = first.share * noise**2 / (first.uses if first.rate == 1 else 1)
        weight = float(f"{constant * cost:.2g}")
    return replace(plan, releases=(*plan.releases, Release(name, "sum", share=weight)))


def _one(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    return torch.ones_like(y, dtype=x.dtype)[None], y


def apportioned(shares: Tensor, count: int) -> Tensor:
    """`count` labels in these shares, evenly mixed. Given room, every class has at least one."""
    quotas = shares.double() / shares.double().sum() * count
    sizes = quotas.floor().long()
    sizes[(sizes - quotas).argsort(stable=True)[: count - int(sizes.sum())]] += 1
    if count >= len(sizes):
        for empty in (sizes == 0).nonzero():
            sizes[sizes.argmax()] -= 1
            sizes[empty] = 1
    places = torch.cat([(torch.arange(size) + 0.5) / max(size, 1) for size in sizes.tolist()])
    return torch.repeat_interleave(sizes)[places.argsort(stable=True)]
