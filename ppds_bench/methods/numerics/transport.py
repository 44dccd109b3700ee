"""Entropic optimal transport between two batches of points, and its gradient in closed form."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

_NEGLIGIBLE = 1e-20
"""Smaller shares of a plan become zero: as subnormal numbers they would double a step's time."""


class Transport:
    """Uniform weights, and the cost ‖u − v‖² + l1_weight · ‖u − v‖₁.

    The solver halves its temperature from `diameter` down to `temperature`, one round at each.
    Only the first `pixels` coordinates of a point get a gradient; the rest carry its label.
    """

    def __init__(self, pixels: int, l1_weight: float, diameter: float, temperature: float) -> None:
        self.pixels, self.l1_weight = pixels, l1_weight
        halvings = max(math.ceil(math.log2(diameter / temperature)), 0)
        self.schedule = [diameter, *(diameter / 2**k for k in range(halvings)), temperature]

    def slopes(self, u: Tensor, v: Tensor, *, both: bool) -> list[Tensor]:
        """The gradient at `u`, and at `v` too if `both`."""
        cost = torch.addmm(u.square().sum(1, keepdim=True) + v.square().sum(1), u, v.T, alpha=-2)
        if self.l1_weight:
            gaps = u[:, None] - v
            cost += self.l1_weight * gaps.abs().sum(2)
            signs = self.l1_weight * gaps[..., : self.pixels].sign()
        f, g = self._potentials(cost)
        u, v = u[:, : self.pixels], v[:, : self.pixels]

        plan = self._shares(g - cost, 1) / len(u)
        slopes = [torch.addmm(u, plan, v, beta=2 / len(u), alpha=-2)]
        if self.l1_weight:
            slopes[0] += torch.einsum("ij,ijk->ik", plan, signs)
        if both:
            plan = self._shares(f - cost, 0) / len(v)
            slopes.append(torch.addmm(v, plan.T, u, beta=2 / len(v), alpha=-2))
            if self.l1_weight:
                slopes[1] -= torch.einsum("ij,ijk->jk", plan, signs)
        return slopes

    def _shares(self, gain: Tensor, dim: int) -> Tensor:
        return F.hardshrink(torch.softmax(gain / self.schedule[-1], dim), _NEGLIGIBLE)

    def _potentials(self, cost: Tensor) -> tuple[Tensor, Tensor]:
        """A column for the rows and a row for the columns, both updated from the old values."""

        def soft_minimum(values: Tensor, temperature: float, dim: int) -> Tensor:
            total = torch.logsumexp(values / -temperature, dim, keepdim=True)
            return total.sub_(math.log(values.shape[dim])).mul_(-temperature)

        f, g = soft_minimum(cost, self.schedule[0], 1), soft_minimum(cost, self.schedule[0], 0)
        for temperature in self.schedule:
            f, g = (
                f.lerp(soft_minimum(cost - g, temperature, 1), 0.5),
                g.lerp(soft_minimum(cost - f, temperature, 0), 0.5),
            )
        return f, g
