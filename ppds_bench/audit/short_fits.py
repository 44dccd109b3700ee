"""Runs a method's real fit on two tiny neighbouring datasets, with its loop cut short."""

import contextlib
import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ppds_bench.config import RunConfig, made_up_images
from ppds_bench.core import PrivacyError, Records, Schema, devices
from ppds_bench.core.interfaces.method import Method, PublicImages, State
from ppds_bench.core.progress import Progress
from ppds_bench.data.made_up import MadeUpData
from ppds_bench.pipeline import sample
from ppds_bench.pipeline.training_context import TrainingContext
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Release
from ppds_bench.privacy.stream import SecretStream, Values

CPU = torch.device("cpu")
WHITE_BOX_STEPS = 3
BLACK_BOX_STEPS = 60


@dataclass(frozen=True)
class ShortFit:
    """All that a worker process needs to repeat a fit."""

    method: Method
    made_up: MadeUpData
    schema: Schema
    budget: Budget
    steps: int
    seed: int
    calls: int = 0
    """The noised answers that one fit asks for."""
    public: PublicImages = made_up_images.public_images
    """Gives the same public images in both worlds."""


class RecordingLedger(Ledger):
    """The real ledger, with a copy of each answer that it gives."""

    def __init__(self, budget: Budget, secret: int) -> None:
        super().__init__(budget, SecretStream(CPU, secret))
        self.answers: list[Tensor] = []

    def release(self, release: Release, exact: Values, sensitivity: float, **use: Any) -> Values:
        answer = super().release(release, exact, sensitivity, **use)
        self.answers.append(torch.as_tensor(answer).clone())
        return answer


class ShortTraining(TrainingContext):
    """Runs at most `limit` steps of each training loop, spread evenly over it."""

    def __init__(self, data: PrivateData, limit: int, public: PublicImages) -> None:
        super().__init__(data, CPU, Progress(), public=public)
        self.limit, self.cut = limit, False

    def steps(self, total: int, **parts: Any) -> Iterator[int]:
        self.cut |= total > self.limit
        return iter(np.linspace(0, total - 1, min(total, self.limit)).round().astype(int).tolist())


class NeighbourFitter:
    """Fits a method on either of two neighbouring datasets, called worlds.

    World 0 has two made-up records, and world 1 adds the target. These fits draw on PyTorch's
    global generator and do not restore it.
    """

    def __init__(self, miniature: ShortFit) -> None:
        self.miniature, self.method = miniature, miniature.method
        records = miniature.made_up.neighbours(miniature.schema)
        self.worlds, self.target = (records[:2], records), records.x[2]
        self._public = devices.public_seed(miniature.seed, "fit")

    def handle(self, world: int, ledger: Ledger) -> PrivateData:
        return PrivateData(copy.deepcopy(self.worlds[world]), self.miniature.schema, ledger)

    def fit(self, data: PrivateData, public: int | None = None) -> tuple[State, ShortTraining]:
        torch.default_generator.manual_seed(self._public if public is None else public)
        run = ShortTraining(data, self.miniature.steps, self.miniature.public)
        state = self.method.fit(data, run)
        return {name: tensor.detach() for name, tensor in state.items()}, run

    def draw(self, state: State, count: int, seed: int) -> Records:
        return sample.all_at_once(self.method, state, self.miniature.schema, count, seed)


def shrink(config: RunConfig, method: Method, white_box: bool) -> ShortFit:
    """A short fit, on the smallest of the kind's made-up schemas that the method works on."""
    *smaller, largest = config.kind.made_up.audit_schemas(config.schema)
    for schema in smaller:
        try:
            return _rehearse(config, method, schema, white_box)
        except PrivacyError:
            raise
        except Exception:  # A method may fail in any way on records that are too small for it.
            continue
    return _rehearse(config, method, largest, white_box)


def _rehearse(config: RunConfig, method: Method, schema: Schema, white_box: bool) -> ShortFit:
    """Fit once to count the releases that the short loop makes, and calibrate the noise to them.

    For a white box every release reads every record, and the whole ε is spread over the uses that
    are left. That makes the target as visible as the claim allows, and the claim's curve Gaussian.
    """
    plan = method.plan(schema, config.eps)
    if white_box:
        plan = replace(plan, releases=tuple(replace(r, rate=1.0) for r in plan.releases))
    budget = calibrate(plan, config.eps, config.delta)
    steps = WHITE_BOX_STEPS if white_box else BLACK_BOX_STEPS
    public = partial(made_up_images.public_images, fitted=config.dataset.name)
    made_up = config.kind.made_up
    fits = NeighbourFitter(ShortFit(method, made_up, schema, budget, steps, config.seed, 0, public))
    ledger = RecordingLedger(budget, 0)
    state, run = fits.fit(fits.handle(1, ledger))
    fits.draw(state, schema.n_classes or 1, config.seed)
    if white_box and run.cut:
        releases = tuple(replace(r, uses=max(ledger.uses[r.name], 1)) for r in plan.releases)
        budget = calibrate(replace(plan, releases=releases), config.eps, config.delta)
    return replace(fits.miniature, budget=budget, calls=len(ledger.answers))


@contextlib.contextmanager
def isolated_torch_state() -> Iterator[None]:
    """Use one thread, and restore PyTorch's random state afterwards.

    One thread suits tiny tensors, and makes results independent of the number of cores.
    """
    with devices.threads(1), torch.random.fork_rng(devices=[]):
        yield
