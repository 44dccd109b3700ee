"""What a training loop gets from the pipeline: checkpoints, progress and a divergence check."""

import copy
import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ppds_bench.core import JobError, public_data, public_models
from ppds_bench.core.interfaces.method import PublicImages
from ppds_bench.core.progress import Progress
from ppds_bench.privacy.handle import PrivateData, restore_secret_state, secret_state
from ppds_bench.store import checkpoints

_WATCH_SECONDS = 5.0
_LARGEST_WEIGHT = 1e6
"""Adam's steps are bounded, so a diverging network can saturate without ever overflowing."""
_SAVING_SHARE = 0.02
"""Large checkpoints are spaced out, so that saving takes at most this share of the time."""


def no_images(names: Sequence[str]) -> None:
    """Trials on made-up records read no dataset."""


class TrainingContext:
    """Implements `Fit`. Creating it restores the ledger, so that a resumed method
    cannot make a release again."""

    def __init__(
        self,
        data: PrivateData,
        device: torch.device,
        progress: Progress,
        path: Path | None = None,
        interval: float = 30.0,
        public: PublicImages = no_images,
    ) -> None:
        self._public = public
        self.receipt: dict[str, Any] = {}
        """What the method adds to the ledger's."""
        self.device = device
        self.shares: Tensor | None = None
        self._data, self._progress, self._path, self._interval = data, progress, path, interval
        self._parts: dict[str, Any] = {}
        self._loops, self._in_loop = 0, False
        self._saved = checkpoints.load(path) if path and path.exists() else {}
        self._ended: list[dict[str, Any]] = self._saved.get("ended", [])
        """The state at the end of each earlier loop. Code between two loops may depend on it."""
        self._released: dict[str, Tensor] = self._saved.get("released", {})
        self._started = time.monotonic() - self._saved.get("seconds", 0.0)
        for name in self._saved.get("public", ()):
            public_data.note(name)
        if self._saved:
            restore_secret_state(data, self._saved.pop("secret"))

    @property
    def seconds(self) -> float:
        """Time spent on the fit, with that of earlier processes up to their last checkpoint."""
        return time.monotonic() - self._started

    def once(self, name: str, release: Callable[[], Tensor]) -> Tensor:
        if name not in self._released:
            self._released[name] = release()
        return self._released[name].to(self.device)

    def public_images(self, names: Sequence[str]) -> tuple[str, Tensor] | None:
        return self._public(names)

    def pretrained(self, source: str, weights: Iterable[Tensor]) -> None:
        content = b"".join(weight.detach().cpu().numpy().tobytes() for weight in weights)
        digest = hashlib.sha256(content).hexdigest()[:16]
        self.receipt["pretrained"] = {"source": source, "weights": digest}

    def uses_models(self, *models: public_models.PublicModel) -> None:
        self.receipt["pretrained"] = public_models.receipt(*models)

    def steps(self, total: int, **parts: Any) -> Iterator[int]:
        if self._in_loop:
            raise JobError("A training loop cannot start within another. Let the first one end.")
        self._loops, self._parts = self._loops + 1, parts
        if self._loops <= len(self._ended):
            self._restore(self._ended[self._loops - 1])
            return
        self._in_loop = True
        try:
            yield from self._loop(total)
        finally:  # The method may leave its loop early.
            self._in_loop = False
            if self._path:
                self._ended.append(copy.deepcopy(self._state()))

    def _loop(self, total: int) -> Iterator[int]:
        first = self._resume()
        next_watch, next_save = self.seconds + _WATCH_SECONDS, self.seconds + self._interval
        with self._progress.task("fit", total, first) as advance:
            for step in range(first, total):
                yield step
                advance(step + 1)
                now = self.seconds
                if now >= min(next_watch, next_save):
                    self.watch()
                    next_watch = now + _WATCH_SECONDS
                if self._path and now >= next_save:
                    self._save(self._path, step + 1)
                    pause = (self.seconds - now) / _SAVING_SHARE if self._interval else 0.0
                    next_save = self.seconds + max(self._interval, pause)
        self.watch()

    def watch(self) -> None:
        """Raise an error if the weights have diverged.

        These weights have seen the records only through noised releases, if the plan is DP.
        """
        for name, part in self._parts.items():
            if isinstance(part, nn.Module):
                check_weights(name, part.parameters(), _LARGEST_WEIGHT)

    def _resume(self) -> int:
        saved, self._saved = self._saved, {}
        if not saved:
            return 0
        self._restore(saved)
        self._progress.note(f"Resuming the fit from step {saved['step']}.")
        return int(saved["step"])

    def _state(self) -> dict[str, Any]:
        """What a loop changes, but for the handle."""
        cuda = self.device.type == "cuda"
        return {
            "parts": {name: part.state_dict() for name, part in self._parts.items()},
            "cpu_random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state(self.device) if cuda else None,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts.items():
            # An optimiser keeps the tensors that it is given, and a later loop may change them.
            part.load_state_dict(copy.deepcopy(state["parts"][name]))
        torch.set_rng_state(state["cpu_random"])
        if self.device.type == "cuda" and state["cuda_random"] is not None:
            torch.cuda.set_rng_state(state["cuda_random"], self.device)

    def _save(self, path: Path, step: int) -> None:
        state = self._state() | {
            "step": step,
            "ended": self._ended,
            "seconds": self.seconds,
            "released": self._released,
            "public": public_data.noted(),
            "secret": secret_state(self._data),
        }
        checkpoints.save(path, state)


def check_weights(name: str, weights: Iterable[Tensor], limit: float) -> None:
    if not all((weight.abs() < limit).all() for weight in weights):
        raise JobError(
            f"The fit diverged: the weights of its {name} are huge or not finite. "
            "Lower the method's learning rates."
        )
