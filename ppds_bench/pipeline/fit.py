"""The fit stage of a PyTorch method: records and a budget → a generator and its privacy receipt."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ppds_bench.core import Records, Schema, UsageError, devices
from ppds_bench.core.interfaces.method import ArrayState, Method, PublicImages, State
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline.training_context import TrainingContext, check_weights, no_images
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger, same_terms
from ppds_bench.privacy.plan import Budget
from ppds_bench.privacy.stream import SecretStream
from ppds_bench.store import checkpoints, files
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import CHECKPOINT, FITS


@dataclass(frozen=True)
class Fitted:
    state: State
    receipt: dict[str, Any]
    seconds: float


def fit(
    method: Method,
    records: Records,
    schema: Schema,
    budget: Budget,
    *,
    seed: int,
    secret_seed: int | None,
    device: torch.device,
    secret_key: int | None = None,
    progress: Progress,
    checkpoint: Path | None = None,
    interval: float = 30.0,
    public: PublicImages = no_images,
) -> Fitted:
    """Train a method. Only public datasets may have a `secret_seed`: it reveals all the noise."""
    devices.reuse_freed_memory()
    ledger = Ledger(budget, SecretStream(device, secret_seed, secret_key))
    data = PrivateData(records, schema, ledger)
    session = TrainingContext(data, device, progress, checkpoint, interval, public)
    with devices.seeded(seed, "fit", device):
        try:
            state = method.fit(data, session)
        except RuntimeError:
            # Some operations refuse values that are not finite; then divergence is the cause.
            session.watch()
            raise
    if not (schema.ALLOWS_NAN and budget.plan.raw_access):  # Real records may lack values.
        check_weights("generator", state.values(), torch.inf)
    state = {name: tensor.detach().cpu() for name, tensor in state.items()}
    return Fitted(state, ledger.receipt() | session.receipt, session.seconds)


def require_resumable(store: Store, key: str, budget: Budget) -> None:
    """Refuse fit=ID if the stored fit cannot go on under the ε that it was charged."""
    path = store.work(FITS, key) / CHECKPOINT
    if path.exists() and not same_terms(budget, checkpoints.load(path)["secret"]["ledger"]):
        raise UsageError(
            f"The unfinished fit {key} was started with other settings or data. "
            "Repeat the command that started it, or spend ε again with refit=true."
        )


def arrays_of(state: State) -> ArrayState:
    return {name: tensor.contiguous().numpy() for name, tensor in state.items()}


def load_state(path: Path, digest: str | None = None) -> State:
    return {
        name: torch.from_numpy(array) for name, array in files.read_generator(path, digest).items()
    }
