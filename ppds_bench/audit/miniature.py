"""Runs a method's real fit on two tiny neighbouring datasets, with its loop cut short."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ppds_bench.config import RunConfig, made_up_images
from ppds_bench.core import PrivacyError, Records, Schema, devices
from ppds_bench.core.parts.method import Method, PublicImages, State
from ppds_bench.core.progress import Progress
from ppds_bench.core.tables.columns import Column, Table
from ppds_bench.pipeline import sample
from ppds_bench.pipeline.session import Session
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Release
from ppds_bench.privacy.stream import SecretStream, Values

CPU = torch.device("cpu")
SIDE = 4
WHITE_BOX_STEPS = 3
BLACK_BOX_STEPS = 60
TABLE = Table(tuple(Column(name, "category", ("0", "1", "2")) for name in "abc"), "c")


@dataclass(frozen=True)
class Miniature:
    """All that a worker process needs to repeat a fit."""

    method: Method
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


class ShortSession(Session):
    """Takes at most `limit` steps, spread from the first to the last so as to meet each phase."""

    def __init__(self, data: PrivateData, limit: int, public: PublicImages) -> None:
        super().__init__(data, CPU, Progress(), public=public)
        self.limit, self.cut = limit, False

    def steps(self, total: int, **parts: Any) -> Iterator[int]:
        self.cut = total > self.limit
        return iter(np.linspace(0, total - 1, min(total, self.limit)).round().astype(int).tolist())


class NeighbourFitter:
    """Fits a method on either of two neighbouring datasets, called worlds.

    World 0 has a black image of class 0 and a grey one of class 1. World 1 adds the target, a white
    image of class 0. In a table, each of the three has one category in every column. These fits
    draw on PyTorch's global generator and do not restore it.
    """

    def __init__(self, miniature: Miniature) -> None:
        self.miniature, self.method = miniature, miniature.method
        shades = [np.full(miniature.schema.shape, shade, np.float32) for shade in (0, 0.5, 1)]
        records = Records(np.stack(shades), np.array([0, 1, 0]))
        if miniature.schema.table:
            records = Records.of_rows(2.0 * records.x.astype(np.float64))
        self.worlds, self.target = (records[:2], records), records.x[2]
        self._public = devices.public_seed(miniature.seed, "fit")

    def handle(self, world: int, ledger: Ledger) -> PrivateData:
        records = self.worlds[world]
        return PrivateData(
            Records(records.x.copy(), records.y.copy()), self.miniature.schema, ledger
        )

    def fit(self, data: PrivateData, public: int | None = None) -> tuple[State, ShortSession]:
        torch.default_generator.manual_seed(self._public if public is None else public)
        run = ShortSession(data, self.miniature.steps, self.miniature.public)
        state = self.method.fit(data, run)
        return {name: tensor.detach() for name, tensor in state.items()}, run

    def draw(self, state: State, count: int, seed: int) -> Records:
        schema = self.miniature.schema
        batches = list(
            sample.draw(
                self.method,
                state,
                schema,
                count,
                seed=seed,
                warp_strength=0,
                device=CPU,
                progress=Progress(),
            )
        )
        x = np.concatenate([batch.x for batch in batches])
        y = np.concatenate([batch.y for batch in batches])
        return Records(x, y)


def shrink(config: RunConfig, method: Method, white_box: bool) -> Miniature:
    """A short fit on a tiny table or tiny images, or on full-size images if the method fails."""
    full = config.schema
    if full.table:
        return _rehearse(config, method, Schema.of_table(TABLE, full.size), white_box)
    tiny = Schema((full.shape[0], *(min(n, SIDE) for n in full.shape[1:])), ("0", "1"), full.size)
    try:
        return _rehearse(config, method, tiny, white_box)
    except PrivacyError:
        raise
    except Exception:
        return _rehearse(config, method, full, white_box)


def _rehearse(config: RunConfig, method: Method, schema: Schema, white_box: bool) -> Miniature:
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
    fits = NeighbourFitter(Miniature(method, schema, budget, steps, config.seed, public=public))
    ledger = RecordingLedger(budget, 0)
    state, run = fits.fit(fits.handle(1, ledger))
    fits.draw(state, schema.n_classes or 1, config.seed)
    if white_box and run.cut:
        releases = tuple(replace(r, uses=max(ledger.uses[r.name], 1)) for r in plan.releases)
        budget = calibrate(replace(plan, releases=releases), config.eps, config.delta)
    return replace(fits.miniature, budget=budget, calls=len(ledger.answers))


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    """Use one thread, and restore PyTorch's random state afterwards.

    One thread suits tiny tensors, and makes results independent of the number of cores.
    """
    with devices.threads(1), torch.random.fork_rng(devices=[]):
        yield
