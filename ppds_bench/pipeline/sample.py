"""The sample stage: a generator → synthetic records, batch by batch."""

from collections.abc import Iterator

import torch

from ppds_bench.core import JobError, Records, Schema, devices
from ppds_bench.core.parts.method import Method, State
from ppds_bench.core.progress import Progress
from ppds_bench.kinds.images.methods import class_proportions
from ppds_bench.kinds.images.warp import warp


def draw(
    method: Method,
    state: State,
    schema: Schema,
    count: int,
    *,
    seed: int,
    warp_strength: float,
    device: torch.device,
    progress: Progress,
    balanced: bool = False,
) -> Iterator[Records]:
    """Batches in the fit's class shares, or else equal ones. Warps have their own random stream."""
    if balanced:
        state = {name: tensor for name, tensor in state.items() if name != class_proportions.KEY}
    warps = torch.Generator().manual_seed(devices.public_seed(seed, "warp"))
    labels = torch.arange(count, device=device) % (schema.n_classes or 1)
    done = 0
    with devices.seeded(seed, "sample", device), progress.task("sample", count) as advance:
        batches = method.sample(state, schema, labels)
        while batch := torch.no_grad()(next)(batches, None):
            x, y = batch[0].cpu(), batch[1].cpu()
            if (x.isinf() if schema.table else ~x.isfinite()).any():
                raise JobError(
                    "The generator diverged: some of its values are not finite. "
                    "Lower the method's learning rates."
                )
            x = warp(x, warp_strength, warps) if warp_strength else x
            x = x.double() if schema.table else x
            yield Records(x.contiguous().numpy(), y.numpy())
            done += len(y)
            advance(done)
