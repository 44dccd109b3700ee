"""Entropic optimal transport between two batches of points, and its gradient in closed form."""

import itertools
import math

import torch
from torch import Tensor
from torch.nn import functional as F

_NEGLIGIBLE = 1e-20
"""Smaller shares of a plan become zero: as subnormal numbers they would double a step's time."""


class Transport:
    """A Sinkhorn solver for uniform weights and the cost ‖u − v‖² + l1_weight · ‖u − v‖₁.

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
        gains = self._gains(cost)
        u, v = u[:, : self.pixels], v[:, : self.pixels]

        plan = _shares(gains, 1) / len(u)
        slopes = [torch.addmm(u, plan, v, beta=2 / len(u), alpha=-2)]
        if self.l1_weight:
            slopes[0] += torch.einsum("ij,ijk->ik", plan, signs)
        if both:
            plan = _shares(gains, 0) / len(v)
            slopes.append(torch.addmm(v, plan.T, u, beta=2 / len(v), alpha=-2))
            if self.l1_weight:
                slopes[1] -= torch.einsum("ij,ijk->jk", plan, signs)
        return slopes

    def _gains(self, cost: Tensor) -> Tensor:
        """(f + g − cost) / temperature, up to a constant, for the solver's last potentials f, g.

        A round moves f and g halfway to their soft minima, both from the old values. For this
        matrix that is the mean of its two log-softmaxes: three kernels where f and g take twenty.
        """
        gains = cost / -self.schedule[0]
        gains = gains.log_softmax(1) + gains.log_softmax(0) - gains
        for now, later in itertools.pairwise([*self.schedule, self.schedule[-1]]):
            gains = gains.log_softmax(1) + gains.log_softmax(0)
            if now != 2 * later:
                gains *= now / (2 * later)
        return gains


def _shares(gains: Tensor, dim: int) -> Tensor:
    return F.hardshrink(gains.softmax(dim), _NEGLIGIBLE)
