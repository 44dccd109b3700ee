"""The mechanisms on a device, under the lowered precision that NVIDIA's containers switch on."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from ppds_bench.audit import game_results, probes
from ppds_bench.check.trial import CPU
from ppds_bench.core import JobError, Json, Schema
from ppds_bench.kinds.images.made_up import blobs
from ppds_bench.kinds.images.methods.networks.gs_wgan import SmallCritic
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Plan, Release
from ppds_bench.privacy.stream import GRID, SecretStream

SCHEMA = Schema((1, 16, 16), ("0", "1", "2"), 240)
_ROUNDS, _CLIP = 3, 0.1
_PLAN = Plan(
    (
        Release("sum", "sum", 2 * _ROUNDS),
        Release("gradient", "gradient", 3 * _ROUNDS, 0.25),
        Release("batch", "batch_feedback", 5 * _ROUNDS, 0.25),
        Release("shards", "shard_feedback", 8 * _ROUNDS, 0.25),
    )
)
_ROUNDING = 2e-5
"""Relative to an answer's norm. Float32 stays below it, and TF32 does not."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise JobError(problem)


@contextlib.contextmanager
def _tf32() -> Iterator[None]:
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def _answers(device: torch.device, multiplier: float) -> dict[str, Tensor]:
    """Each mechanism's answers to the same questions, under the same secret draws."""
    budget = Budget(_PLAN, 1.0, 1e-5, {release.name: multiplier for release in _PLAN.releases})
    data = PrivateData(blobs(SCHEMA), SCHEMA, Ledger(budget, SecretStream(device, 0)))
    torch.manual_seed(0)
    dense = nn.Sequential(nn.Linear(256, 64), nn.Tanh(), nn.Linear(64, 1)).to(device)
    conv = nn.Sequential(nn.Conv2d(1, 16, 3), nn.Tanh(), nn.Flatten(), nn.Linear(3136, 1)).to(
        device
    )
    matrix, images = torch.randn(256, 64).to(device), torch.rand(8, *SCHEMA.shape).to(device)
    labels = (torch.arange(8) % 3).to(device)
    bank = data.critics("shards", SmallCritic(SCHEMA, 16, 10), group_size=4, adam={})

    def vector(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return x.flatten() @ matrix, y

    def gradient(network: nn.Module, by_tensor: bool = False) -> Tensor:
        def encode(x: Tensor, y: Tensor) -> Tensor:
            return x if network is conv else x.flatten()

        return data.noised_gradient(
            "gradient", network, encode, torch.neg, clip=_CLIP, by_tensor=by_tensor
        )

    def feedback(batches: tuple[int, int] | None) -> Tensor:
        def block(x: Tensor, y: Tensor) -> Tensor:
            return (x.flatten(1) @ matrix).mean(0)

        return data.noised_feedback("batch", matrix[0], block, clip=_CLIP, batches=batches)

    questions = {
        "sum": lambda: data.noised_sum("sum", vector, clip=_CLIP, groups=3),
        "outer sum": lambda: data.noised_sum("sum", vector, clip=_CLIP, groups=3, outer=True),
        "dense gradient": lambda: gradient(dense),
        "gradient by tensor": lambda: gradient(dense, by_tensor=True),
        "conv gradient": lambda: gradient(conv),
        "batch feedback": lambda: feedback(None),
        "feedback of many": lambda: feedback((4, 50)),
        "shard feedback": lambda: bank.noised_feedback(images, labels, clip=_CLIP),
    }
    # A question that is repeated meets the draws that were made ahead for it.
    return {n: torch.stack([ask() for _ in range(_ROUNDS)]).cpu() for n, ask in questions.items()}


def agree(device: torch.device) -> Json:
    plain, noised = _answers(CPU, 0), _answers(CPU, 1)
    with _tf32():
        there, noised_there = _answers(device, 0), _answers(device, 1)
    gaps = {name: float((there[name] - ours).norm() / ours.norm()) for name, ours in plain.items()}
    require(max(gaps.values()) < _ROUNDING, f"Exact answers differ from the CPU's: {gaps}")
    for name, ours in noised.items():
        # Rounding may move a value to the next point of the noise's grid, and no further.
        step = float((ours - plain[name]).std()) / GRID
        require((noised_there[name] - ours).abs().max() < 1.5 * step, f"Other noise in {name}.")
    lengths = there["shard feedback"].flatten(2).double().norm(dim=2)
    require(lengths.max() <= _CLIP, "A clipped row passes its bound.")
    return {"largest_gap": max(gaps.values())}


def audit(device: torch.device) -> Json:
    """The audit's canary game against each mechanism. It must also catch noise that is left out."""
    count, each_way, bounds = 1000, 100, {}
    included = np.random.default_rng(0).random(count) < 0.5

    def bound(claim: Budget, noise: float) -> float:
        multipliers = {name: noise * sigma for name, sigma in claim.multipliers.items()}
        with _tf32():
            scores = probes.scores(replace(claim, multipliers=multipliers), included, 1, device)
        ranked = included[np.argsort(scores, kind="stable")]
        right = int((~ranked[:each_way]).sum() + ranked[-each_way:].sum())
        return float(
            game_results.one_run(claim, count, 2 * each_way, right, 0.001)["epsilon_lower"]
        )

    for planned in _PLAN.releases:
        uses, rate = {"sum": (2, 1.0), "shard_feedback": (2000, 0.01)}.get(
            planned.mechanism, (16, 0.5)
        )
        claim = calibrate(Plan((replace(planned, uses=uses, rate=rate),)), 1.0, 1e-5)
        honest, planted = bound(claim, 1), bound(claim, 1e-4)
        require(honest <= 1, f"{planned.mechanism} is refuted: ε ≥ {honest:.2f}.")
        require(planted > 1, f"The game missed a planted fault in {planned.mechanism}.")
        bounds[planned.mechanism] = {"honest": honest, "planted": planted}
    return {"claimed": 1.0, "lower_bounds": bounds}
