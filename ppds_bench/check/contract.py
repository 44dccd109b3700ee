"""What every method must do. Each check returns what it saw, or raises."""

import contextlib
import copy
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor

from ppds_bench.check import trial
from ppds_bench.config import made_up_images
from ppds_bench.core import JobError, Json, Records, Schema, UsageError
from ppds_bench.core.errors import NotApplicableError
from ppds_bench.core.interfaces.method import Method, PublicImages, State
from ppds_bench.core.progress import Progress
from ppds_bench.data.made_up import MadeUpData
from ppds_bench.pipeline import fit, sample
from ppds_bench.pipeline.training_context import TrainingContext
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Release
from ppds_bench.store.files import write_generator

_SAMPLES = 30


class BreachError(JobError):
    """The method does not keep the contract."""


class _KilledError(Exception):
    pass


class _Loops(Progress):
    """Notes where each training loop starts and ends. `last` names a loop and a step of it, after
    which the fit is killed."""

    def __init__(self, last: tuple[int, int] | None = None) -> None:
        self.last = last
        self.spans: list[range] = []

    @contextlib.contextmanager
    def task(self, name: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
        def advance(step: int) -> None:
            if (len(self.spans) - 1, step) == self.last:
                raise _KilledError

        self.spans.append(range(done, total))
        yield advance


@dataclass(frozen=True)
class _Attempt:
    state: State
    receipt: Json
    samples: Records
    loops: list[range]
    asked: list[tuple[Any, ...]]
    """Each release's name, shape, sensitivity and charge."""
    answers: list[Tensor]

    def same_generator(self, other: "_Attempt") -> bool:
        alike = self.samples.digest() == other.samples.digest()
        return alike and trial.same_state(self.state, other.state)


@dataclass(frozen=True)
class Contract:
    method: Method
    made_up: MadeUpData
    schema: Schema
    eps: float = 10.0
    device: torch.device = trial.CPU
    public: PublicImages = made_up_images.public_images

    def checks(self) -> dict[str, Callable[[], str]]:
        """Every check by its name. The kind of data adds the later ones."""
        checks: dict[str, Callable[[], str]] = {
            "samples": self.samples,
            "plan": self.plan,
            "determinism": self.determinism,
            "replay": self.replay,
            "resume": self.resume,
        }
        for name, schema in self.made_up.variants(self.schema).items():
            checks[name] = partial(self.variant, schema)
        return checks | {self.made_up.uneven_check: self.uneven}

    def samples(self, count: int = 501) -> str:
        """Check the samples that a fresh copy of the method draws from the stored generator."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "generator.npz")
            write_generator(fit.arrays_of(self._first.state), path)
            state = fit.load_state(path)
        samples = sample.all_at_once(copy.deepcopy(self.method), state, self.schema, count)
        self._check(samples, count)
        return self.made_up.described(samples, self.schema)

    def plan(self) -> str:
        """Check that the fit makes exactly the planned releases, within its ε."""
        receipt, plan = self._first.receipt, self.method.plan(self.schema, self.eps)
        if plan.raw_access:
            raise BreachError(f"It has no guarantee: {plan.raw_access}.")
        made = {release["name"]: release["uses"] for release in receipt["releases"]}
        for release in plan.releases:
            if made[release.name] != release.uses:
                raise BreachError(
                    f"It plans {release.uses} uses of {release.name!r} and makes "
                    f"{made[release.name]}, so its noise is larger than it need be."
                )
        if receipt["epsilon"] > self.eps:
            raise BreachError(f"It spends ε = {receipt['epsilon']}, over its {self.eps:g}.")
        return f"every planned release made; spent ε = {receipt['epsilon']:.4g}"

    def determinism(self) -> str:
        """Check that the same seeds give the same generator and samples."""
        if not self._first.same_generator(self._fit(self._records)):
            raise BreachError(
                "The same seeds gave two results. Draw from PyTorch's global generator only."
            )
        return "the same seeds give the same generator and samples"

    def replay(self) -> str:
        """Check that other records, given the first fit's noised answers, change nothing."""
        first = self._first
        second = self._fit(self._others, first.answers, secret_seed=2)
        if first.asked != second.asked or not first.same_generator(second):
            raise BreachError(
                "Other records under the same releases gave another result, so something reaches "
                "the generator without noise (or the fit is not deterministic)."
            )
        if first.asked and first.same_generator(self._fit(self._others)):
            raise BreachError("Other records and other releases gave the same generator.")
        return "other records under the same releases give the same generator"

    def resume(self) -> str:
        """Check that a fit that is killed in any loop, and resumed, ends like an unbroken one."""
        loops = [index for index, steps in enumerate(self._first.loops) if len(steps) > 1]
        if not loops:
            raise NotApplicableError("it has no loop over run.steps")
        return "; ".join(map(self._resume_in, loops))

    def _resume_in(self, loop: int) -> str:
        whole, save = self._first, TrainingContext._save
        step = len(whole.loops[loop]) * 5 // 6

        def save_once(session: TrainingContext, path: Path, done: int) -> None:
            if (len(session._ended), done) == (loop, step):
                save(session, path, done)

        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.object(TrainingContext, "_save", save_once),
        ):
            checkpoint = Path(folder, "checkpoint.pt")
            with contextlib.suppress(_KilledError):  # One step is lost, as after a real kill.
                self._fit(self._records, last=(loop, step + 1), checkpoint=checkpoint, interval=0)
            # Fresh entropy shows that the secret stream comes from the checkpoint.
            resumed = self._fit(self._records, secret_seed=None, checkpoint=checkpoint, interval=0)
        if not whole.same_generator(resumed) or whole.receipt != resumed.receipt:
            raise BreachError(
                "A resumed fit differs from an unbroken one. Pass all that the loop changes "
                "to run.steps."
            )
        steps = resumed.loops[0]
        return f"from step {steps.start} of {steps.stop}, with {len(resumed.asked)} more releases"

    def variant(self, schema: Schema) -> str:
        """Check that the method works on this other schema, or declines it."""
        try:
            self.method.plan(schema, self.eps)
        except UsageError as refusal:
            raise NotApplicableError(f"it declines: {refusal}") from None
        return replace(self, schema=schema).samples(_SAMPLES)

    def uneven(self) -> str:
        self._check(self._fit(self._others).samples, _SAMPLES)
        return self.made_up.uneven_result

    @cached_property
    def _records(self) -> Records:
        return self.made_up.records(self.schema)

    @cached_property
    def _others(self) -> Records:
        return self.made_up.other_records(self.schema)

    @cached_property
    def _first(self) -> _Attempt:
        return self._fit(self._records)

    def _fit(
        self,
        records: Records,
        tape: list[Tensor] | None = None,
        last: tuple[int, int] | None = None,
        **options: Any,
    ) -> _Attempt:
        """Fit and sample once. With a `tape`, the mechanisms are charged but answer from it."""
        asked: list[tuple[Any, ...]] = []
        answers: list[Tensor] = []
        real, loops, method = Ledger.release, _Loops(last), copy.deepcopy(self.method)

        def release(ledger: Ledger, what: Release, exact: Tensor, *more: Any, **how: Any) -> Tensor:
            answer = real(ledger, what, exact, *more, **how)
            if tape and len(answers) < len(tape) and tape[len(answers)].shape == answer.shape:
                answer = tape[len(answers)]
            asked.append((what.name, answer.shape, more, how))
            answers.append(answer)
            return copy.deepcopy(answer)

        with mock.patch.object(Ledger, "release", release):
            made = trial.fitted(
                method,
                records,
                self.schema,
                self.eps,
                progress=loops,
                device=self.device,
                public=self.public,
                **options,
            )
        # The same object samples, as in a run, so that what it kept of the records shows.
        samples = sample.all_at_once(method, made.state, self.schema, _SAMPLES, device=self.device)
        return _Attempt(made.state, made.receipt, samples, loops.spans, asked, answers)

    def _check(self, samples: Records, count: int) -> None:
        y, shape = samples.y, (count, *self.schema.shape)
        if (found := (len(samples), *samples.x.shape[1:])) != shape:
            raise BreachError(f"The samples have the shape {found}, and must have {shape}.")
        if fault := self.made_up.fault(samples, self.schema):
            raise BreachError(fault)
        classes = self.schema.n_classes or 1
        if (y.shape, y.dtype) != (
            samples.x.shape[:1],
            np.int64,
        ) or not 0 <= y.min() <= y.max() < classes:
            raise BreachError("Each sample needs one int64 label, the index of a class.")
