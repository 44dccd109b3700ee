"""How long a method's step takes on a device. It is timed on made-up records, so it costs no ε."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ppds_bench.config import RunConfig, made_up_images
from ppds_bench.core import Records, Schema, devices
from ppds_bench.core.interfaces.method import Method
from ppds_bench.core.public_models import PublicModel
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget
from ppds_bench.privacy.stream import SecretStream

_LEAD = 1.25
"""How much faster a GPU must be, so that a close race does not go either way by chance."""


class Pace(NamedTuple):
    seconds: float
    """Of a mean step. 0 for a method without a loop."""
    steps: int
    """Of the whole fit."""


class _LastSteps:
    """Implements `Fit`, with the last steps of each loop: they are past any warm-up."""

    shares: Tensor | None = None

    def __init__(self, device: torch.device, untimed: int, timed: int) -> None:
        self.device, self._untimed, self._timed = device, untimed, timed
        self.pace = Pace(0.0, 0)

    def once(self, name: str, release: Callable[[], Tensor]) -> Tensor:
        return release()

    def public_images(self, names: Sequence[str]) -> tuple[str, Tensor] | None:
        return made_up_images.public_images(names)

    def uses_models(self, *models: PublicModel) -> None:
        """There is no receipt."""

    def pretrained(self, source: str, weights: Iterable[Tensor]) -> None:
        """There is no receipt."""

    def steps(self, total: int, **parts: Any) -> Iterator[int]:
        first = max(total - self._timed, 0)
        yield from range(max(first - self._untimed, 0), first)
        started = self._clock()
        yield from range(first, total)
        of_loop = (self._clock() - started) / max(total - first, 1) * total
        steps = self.pace.steps + total
        self.pace = Pace((self.pace.seconds * self.pace.steps + of_loop) / max(steps, 1), steps)

    def _clock(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return time.perf_counter()


def measure(
    method: Method,
    schema: Schema,
    records: Records,
    device: torch.device,
    untimed: int = 5,
    timed: int = 15,
) -> Pace:
    plan = method.plan(schema, 1.0)
    budget = Budget(plan, 1.0, 1e-5, {release.name: 1.0 for release in plan.releases})
    run = _LastSteps(device, untimed, timed)
    with devices.seeded(0, "fit", device):
        method.fit(PrivateData(records, schema, Ledger(budget, SecretStream(device, 0))), run)
    return run.pace


def faster(method: Method, config: RunConfig, gpu: torch.device) -> torch.device:
    """The faster of the GPU and the CPU for this method.

    Small networks launch many tiny kernels, which a CPU may well finish sooner.
    """
    cpu, profile = torch.device("cpu"), config.profile
    if profile != "fast":  # A `paper` step can take a CPU minutes, and `smoke` ends too soon.
        return gpu if profile == "paper" else cpu
    schema = config.kind.modelled_schema(config.schema)
    records = config.kind.made_up.records(schema)
    on_gpu, on_cpu = (measure(method, schema, records, device).seconds for device in (gpu, cpu))
    return gpu if _LEAD * on_gpu < on_cpu else cpu
