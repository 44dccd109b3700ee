"""The sample stage of a PyTorch method: a generator → synthetic records, batch by batch."""

from collections.abc import Iterator

import torch

from ppds_bench.core import JobError, Records, Schema, devices
from ppds_bench.core.interfaces.method import Method, State
from ppds_bench.pipeline.array_stages import checked


def draw(
    method: Method,
    state: State,
    schema: Schema,
    count: int,
    *,
    seed: int,
    device: torch.device,
) -> Iterator[Records]:
    labels = torch.arange(count, device=device) % (schema.n_classes or 1)
    with devices.seeded(seed, "sample", device):
        batches = method.sample(state, schema, labels)
        while (batch := torch.no_grad()(next)(batches, None)) is not None:
            if not (
                isinstance(batch, tuple | list) and [*map(torch.is_tensor, batch)] == [True] * 2
            ):
                raise JobError("The method must yield pairs of tensors: samples, and their labels.")
            x, y = (tensor.detach().cpu().numpy() for tensor in batch)
            yield checked(x, y, schema)


def all_at_once(
    method: Method,
    state: State,
    schema: Schema,
    count: int,
    seed: int = 0,
    device: torch.device | None = None,
) -> Records:
    """Samples in memory, for checks and attacks."""
    device = device or torch.device("cpu")
    batches = draw(method, state, schema, count, seed=seed, device=device)
    return Records.joined(list(batches))
