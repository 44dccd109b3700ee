"""Runs a method's fit or its sampling, in NumPy where the method allows and else in PyTorch."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ppds_bench.config import RunConfig
from ppds_bench.core import JobError, Records, Schema, public_data
from ppds_bench.core.interfaces.kind import Draw, Kind, Sampling
from ppds_bench.core.interfaces.method import ArrayState, Method, PublicImages, is_array_method
from ppds_bench.core.progress import Progress
from ppds_bench.data.programs import SEEDS, Program
from ppds_bench.pipeline import array_stages
from ppds_bench.pipeline.array_stages import Trained
from ppds_bench.privacy.plan import Budget
from ppds_bench.privacy.stream import key_from


def train(
    method: Method,
    config: RunConfig,
    records: Records,
    budget: Budget,
    *,
    secret_seed: int | None,
    secret_key: int | None,
    cores: int,
    progress: Progress,
    checkpoint: Path,
    public: PublicImages,
) -> Trained:
    """Fit a method, in NumPy or in PyTorch.

    Only public datasets may have a `secret_seed`: it reveals all the noise.
    """
    schema = config.schema
    if isinstance(method, Program):
        seed = config.seed if secret_seed is not None else _secret_seed(secret_key)
        method = replace(method, seed=seed, note=progress.note)
    if not config.method.gives_records:
        records = config.kind.modelled_records(records, schema)
        schema = config.kind.modelled_schema(schema)
    if isinstance(method, Program) or is_array_method(method):
        return array_stages.fit(
            method,
            records,
            schema,
            budget,
            seed=config.seed,
            secret_seed=secret_seed,
            secret_key=secret_key,
        )
    import torch

    from ppds_bench.core import devices
    from ppds_bench.pipeline import fit, step_timing

    with devices.threads(cores):
        device = devices.resolve("cpu" if method.cpu_only else config.device)
        if config.device == "auto" and device.type == "cuda":
            device = step_timing.faster(method, config, device)
        fitted = fit.fit(
            method,
            records,
            schema,
            budget,
            seed=config.seed,
            secret_seed=secret_seed,
            secret_key=secret_key,
            device=device,
            progress=progress,
            checkpoint=checkpoint,
            interval=config.checkpoint_seconds,
            public=public,
        )
        hardware = {
            "device": device.type,
            "threads": torch.get_num_threads(),
            "code_paths": {"fit": devices.code_path(device)},
        }
    return Trained(fit.arrays_of(fitted.state), fitted.receipt, fitted.seconds, hardware)


def _secret_seed(key: int | None) -> int:
    """A program's seed on private data. It decides the program's noise, so no record has it."""
    return secrets.randbelow(SEEDS) if key is None else key_from(key, "program") % SEEDS


def draw(
    kind: Kind,
    method: Method,
    state: ArrayState,
    schema: Schema,
    sampling: Sampling,
    *,
    device: str,
    progress: Progress,
    cores: int | None = None,
) -> Iterator[Records]:
    """Batches of samples from a stored generator."""
    modelled = schema if sampling.real_data else kind.modelled_schema(schema)

    def batches(arrays: ArrayState, count: int, seed: int) -> Iterator[Records]:
        if is_array_method(method):
            yield from array_stages.draw(method, arrays, modelled, count, seed=seed)
            return
        import torch

        from ppds_bench.core import devices
        from ppds_bench.pipeline import sample

        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        place = devices.resolve("cpu" if method.cpu_only else device)
        with devices.threads(cores or torch.get_num_threads()):
            yield from sample.draw(method, tensors, modelled, count, seed=seed, device=place)

    def watched(arrays: ArrayState, count: int, seed: int) -> Iterator[Records]:
        return _watched(batches(arrays, count, seed))

    done = 0
    with progress.task("sample", sampling.count) as advance:
        for batch in kind.samples(Draw(schema, sampling, watched), state, sampling):
            yield batch
            done += len(batch)
            advance(done)


def _watched(batches: Iterator[Records]) -> Iterator[Records]:
    """The batches, unless there is none or the method reads a dataset to make one."""
    is_empty = True
    while True:
        with public_data.watched(None):
            batch = next(batches, None)
        if batch is None:
            break
        is_empty = is_empty and not len(batch)
        yield batch
    if is_empty:
        raise JobError("The method yields no samples.")
