"""One run of a method in one world, and the statistics that an attacker gets from it."""

import contextlib
import hashlib
import itertools
import math
from collections.abc import Callable, Iterator
from functools import cached_property
from operator import methodcaller
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ppds_bench.audit.short_fits import CPU, NeighbourFitter, RecordingLedger, ShortFit
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger, laplace_epsilon, selection_epsilon
from ppds_bench.privacy.plan import Budget, Release
from ppds_bench.privacy.stream import SecretStream, Values

SAMPLES = 64
Expected = tuple[Tensor, Tensor, float]
"""A question's exact answer in each world, and the deviation that its noise should have."""


class ReleaseAttack(NeighbourFitter):
    """A trial that attacks a fit's noised answers.

    The attacker sees each question and its noised answer, and works out the exact answer that each
    world would give. The fit stops at its last question.
    """

    STATISTICS = ("likelihood ratio", "size of the noise", "repetition of the noise")

    def __init__(self, miniature: ShortFit) -> None:
        super().__init__(miniature)
        self.lone: Expected | None = None
        """A fit's only question follows no answer, so it is the same in every run."""

    def __call__(self, world: int, secret: int) -> list[float]:
        data = _Watched(self, world, secret)
        with contextlib.suppress(_Enough):
            self.fit(data)
        ratio, size, residuals = data.choices, 0.0, []
        for answer, (without, within, deviation) in data.seen:
            if answer.shape == without.shape == within.shape:
                residual, gap = (answer - without) / deviation, (within - without) / deviation
                ratio += float((residual - gap / 2) @ gap)
                size += float(residual @ residual)
                residuals.append(residual)
        changes = [
            float((first[: len(second)] - second[: len(first)]).norm())
            for first, second in itertools.pairwise(residuals)
        ]
        return [ratio, math.log1p(size), math.log(min(changes, default=1) + 1e-4)]


class _Enough(BaseException):
    """Ends a fit, past any handler that the method has."""


class _KnownDraws(SecretStream):
    """A stream whose draws for a random loss the attacker knows, as the guarantee allows."""

    def normals(self, shape: tuple[int, ...]) -> Tensor:
        draws = torch.randn(shape[1:], generator=torch.Generator().manual_seed(0))
        return draws.expand(shape).clone()


class _Noiseless(Ledger):
    """The attacker's ledger, which gives exact answers and shares nothing with the real fit."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget, _KnownDraws(CPU, 0))
        self.deviation, self.chances = 1.0, torch.zeros(0)
        """Of the latest answer: its noise, or for a selection each candidate's log chance."""

    def release(self, release: Release, exact: Values, sensitivity: float, **use: Any) -> Values:
        multiplier = self.budget.multipliers[release.name] / math.sqrt(use.get("share") or 1)
        self.deviation = multiplier * sensitivity if multiplier else 1.0
        if use.get("laplace") and multiplier:
            self.deviation = math.sqrt(2) * sensitivity / laplace_epsilon(1 / multiplier)
        if use.get("select"):
            sharpness = selection_epsilon(1 / multiplier) / (2 * sensitivity) if multiplier else 1
            self.chances = (sharpness * torch.as_tensor(exact)).log_softmax(0)
        return exact


class _Watched(PrivateData):
    """The real handle. Each question also goes to the attacker's copies of both worlds."""

    def __init__(self, trial: ReleaseAttack, world: int, secret: int) -> None:
        miniature = trial.miniature
        ledger = Ledger(miniature.budget, _KnownDraws(CPU, secret))
        super().__init__(trial.worlds[world], miniature.schema, ledger)
        self._trial = trial
        self.seen: list[tuple[Tensor, Expected]] = []
        self.choices = 0.0
        """The log of the likelihood ratio of the selections."""

    @cached_property
    def _exact(self) -> _Noiseless:
        return _Noiseless(self._trial.miniature.budget)

    @cached_property
    def _copies(self) -> list[PrivateData]:
        return [self._trial.handle(world, self._exact) for world in (0, 1)]

    def observe(
        self, ask: Callable[[Any], Tensor], real: Any, copies: list[Any] | None = None
    ) -> Tensor:
        calls, expected = self._trial.miniature.calls, self._trial.lone
        if expected is None:
            without, within = (_flat(ask(copy)) for copy in copies or self._copies)
            expected = without, within, self._exact.deviation
            self._trial.lone = expected if calls == 1 else None
        answer = ask(real)
        self.seen.append((_flat(answer), expected))
        if len(self.seen) >= calls:
            raise _Enough
        return answer

    def noised_sum(self, *args: Any, **options: Any) -> Tensor:
        return self.observe(lambda data: data.noised_sum(*args, **options), super())

    def noised_gradient(self, *args: Any, **options: Any) -> Tensor:
        return self.observe(lambda data: data.noised_gradient(*args, **options), super())

    def noised_feedback(self, *args: Any, **options: Any) -> Tensor:
        return self.observe(lambda data: data.noised_feedback(*args, **options), super())

    @contextlib.contextmanager
    def transformed(
        self, function: Callable[[Tensor], Tensor], *, alone: bool = False
    ) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(super().transformed(function, alone=alone))
            for data in self._copies:
                stack.enter_context(data.transformed(function, alone=alone))
            yield

    def marginals(self, name: str) -> Any:
        copies = [data.marginals(name) for data in self._copies]
        return _WatchedMarginals(self, super().marginals(name), copies)

    def view(self, view: object) -> Any:
        return _WatchedView(self, super().view(view), [data.view(view) for data in self._copies])

    def row_queries(self, name: str) -> Any:
        copies = [data.row_queries(name) for data in self._copies]
        return _WatchedQueries(self, super().row_queries(name), copies)

    def record_queries(self, *args: Any, **options: Any) -> Any:
        copies = [data.record_queries(*args, **options) for data in self._copies]
        return _WatchedQueries(self, super().record_queries(*args, **options), copies)

    def choose(self, ask: Callable[[Any], int], real: Any, copies: list[Any]) -> int:
        place = ask(real)
        for sign, copy in zip((-1, 1), copies, strict=True):
            ask(copy)
            self.choices += sign * float(self._exact.chances[place])
        return place

    def critics(self, *args: Any, **options: Any) -> Any:
        copies = []
        for data in self._copies:
            with torch.random.fork_rng(devices=[]):  # All banks start from the same weights.
                copies.append(data.critics(*args, **options))
        return _WatchedBank(self, super().critics(*args, **options), copies)


class _WatchedView:
    def __init__(self, data: _Watched, real: Any, copies: list[Any]) -> None:
        self._data, self._real, self._copies = data, real, copies
        self.schema = real.schema

    def marginals(self, name: str) -> Any:
        copies = [view.marginals(name) for view in self._copies]
        return _WatchedMarginals(self._data, self._real.marginals(name), copies)

    def regressions(self, name: str, columns: Any) -> Any:
        copies = [view.regressions(name, columns) for view in self._copies]
        return _WatchedSums(self._data, self._real.regressions(name, columns), copies)


class _WatchedSums:
    def __init__(self, data: _Watched, real: Any, copies: list[Any]) -> None:
        self._data, self._real, self._copies = data, real, copies

    def noised_sum(self, *args: Any) -> Any:
        return self._data.observe(methodcaller("noised_sum", *args), self._real, self._copies)


class _WatchedMarginals:
    def __init__(self, data: _Watched, real: Any, copies: list[Any]) -> None:
        self._data, self._real, self._copies = data, real, copies
        self.deviation = real.deviation

    def merge(self, *args: Any) -> None:
        for marginals in (*self._copies, self._real):
            marginals.merge(*args)

    def measure(self, *args: Any, **options: Any) -> np.ndarray:
        def ask(marginals: Any) -> Tensor:
            return torch.from_numpy(marginals.measure(*args, **options))

        return self._data.observe(ask, self._real, self._copies).numpy()

    def select(self, *args: Any, **options: Any) -> int:
        return self._data.choose(methodcaller("select", *args, **options), self._real, self._copies)

    def select_several(
        self,
        candidates: list[Any],
        estimates: list[Any],
        share: float,
        count: int,
        weights: np.ndarray,
        offsets: np.ndarray,
    ) -> list[int]:
        """One selection after another, so that each is watched."""
        left, chosen = list(range(len(candidates))), []
        for _ in range(count):
            rest = [candidates[k] for k in left], [estimates[k] for k in left]
            chosen.append(left.pop(self.select(*rest, share, weights[left], offsets[left])))
        return chosen

    def measure_dependence(self, *args: Any, **options: Any) -> Any:
        ask = methodcaller("measure_dependence", *args, **options)
        return self._data.observe(ask, self._real, self._copies)

    def select_by_worst_cell(self, *args: Any, **options: Any) -> int:
        ask = methodcaller("select_by_worst_cell", *args, **options)
        return self._data.choose(ask, self._real, self._copies)

    def select_dependent(self, *args: Any, **options: Any) -> int:
        ask = methodcaller("select_dependent", *args, **options)
        return self._data.choose(ask, self._real, self._copies)


class _WatchedQueries:
    def __init__(self, data: _Watched, real: Any, copies: list[Any]) -> None:
        self._data, self._real, self._copies = data, real, copies
        self.deviation, self.laplace_scale = real.deviation, real.laplace_scale

    def nearest_votes(self, *args: Any, **options: Any) -> Any:
        ask = methodcaller("nearest_votes", *args, **options)
        return self._data.observe(ask, self._real, self._copies)

    def mixture_scores(self, *args: Any, **options: Any) -> Any:
        ask = methodcaller("mixture_scores", *args, **options)
        return self._data.observe(ask, self._real, self._copies)

    def select_mixture(self, *args: Any, **options: Any) -> int:
        ask = methodcaller("select_mixture", *args, **options)
        return self._data.choose(ask, self._real, self._copies)

    def mixture_accuracy(self, *args: Any, **options: Any) -> Any:
        ask = methodcaller("mixture_accuracy", *args, **options)
        return self._data.observe(ask, self._real, self._copies)

    def laplace_counts(self, *args: Any, **options: Any) -> Any:
        ask = methodcaller("laplace_counts", *args, **options)
        return self._data.observe(ask, self._real, self._copies)

    def select(self, *args: Any, **options: Any) -> int:
        return self._data.choose(methodcaller("select", *args, **options), self._real, self._copies)


class _WatchedBank:
    def __init__(self, data: _Watched, real: Any, copies: list[Any]) -> None:
        self._data, self._real, self._copies = data, real, copies

    def train_next(self, *args: Any, **options: Any) -> None:
        for bank in (*self._copies, self._real):
            bank.train_next(*args, **options)

    def noised_feedback(self, *args: Any, **options: Any) -> Tensor:
        ask = methodcaller("noised_feedback", *args, **options)
        return self._data.observe(ask, self._real, self._copies)

    def noised_vote(self, *args: Any, **options: Any) -> Tensor:
        ask = methodcaller("noised_vote", *args, **options)
        return self._data.observe(ask, self._real, self._copies)


def _flat(answer: Tensor | np.ndarray) -> Tensor:
    return torch.as_tensor(answer).detach().flatten().to(torch.float64, copy=True)


class Replay(NeighbourFitter):
    """A trial that tests whether a fit depends on the records beyond its noised answers.

    The attacker feeds a fit's noised answers to a second fit, in world 0. Unless something else
    about the records got out, both give the same generator and samples.
    """

    def __call__(self, world: int, secret: int) -> list[float]:
        budget = self.miniature.budget
        ledger = RecordingLedger(budget, secret)
        published = self._outputs(self.handle(world, ledger))
        try:
            same = published == self._outputs(self.handle(0, _Replaying(budget, ledger.answers)))
        except Exception:  # The answers do not even fit world 0's questions.
            same = False
        return [float(not same)]

    def _outputs(self, data: PrivateData) -> bytes:
        state, _ = self.fit(data)
        drawn = self.draw(state, 8, self.miniature.seed)
        content = hashlib.sha256(drawn.digest().encode())
        for name, tensor in state.items():
            content.update(f"{name}{tensor.shape}".encode() + tensor.numpy().tobytes())
        return content.digest()


class _Replaying(Ledger):
    def __init__(self, budget: Budget, answers: list[Tensor]) -> None:
        super().__init__(budget, SecretStream(CPU, 0))
        self._answers = answers

    def release(self, release: Release, exact: Values, sensitivity: float, **use: Any) -> Values:
        torch.as_tensor(exact).copy_(self._answers.pop(0))  # That shares an array's memory.
        return exact


class BlackBox(NeighbourFitter):
    """A trial that attacks a fit's samples.

    The attacker sees samples and nothing else. Even the public seed is fresh and hidden, as a
    method may owe its privacy to that stream. The class counts lead the statistics.
    """

    def __call__(self, world: int, secret: int) -> list[float]:
        noise, fitting, sampling = np.random.default_rng(secret).integers(2**63, size=3).tolist()
        ledger = Ledger(self.miniature.budget, SecretStream(CPU, noise))
        state, _ = self.fit(self.handle(world, ledger), fitting)
        drawn = self.draw(state, SAMPLES, sampling)
        schema = self.miniature.schema
        counts = np.bincount(drawn.y, minlength=schema.n_classes)[: schema.n_classes]
        return [*counts, *self.miniature.made_up.summary(drawn, self.target, schema)]
