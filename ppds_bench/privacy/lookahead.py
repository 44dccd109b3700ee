"""Secret draws that are made ahead, on a thread, while a GPU works on the step."""

import copy
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

Request = tuple[Callable[..., Any], tuple[Any, ...]]
"""A function of the generator, and its other arguments."""


class Lookahead:
    """Makes the next step's random draws ahead of time.

    A step mostly asks for what the last one did, so a copy of the generator repeats that.

    A draw is used only if it is the very next that is asked for, and the generator then takes the
    state that followed it. So the draws are those of the plain stream, and none is used twice.
    """

    def __init__(self, random: np.random.Generator) -> None:
        self._random, self._thread = random, ThreadPoolExecutor(1)
        self._step: deque[Request] = deque(maxlen=1000)  # Without noise, no step ends.
        self._ahead: deque[tuple[Request, Future[tuple[Any, Any]]]] = deque()
        self.hits = 0

    def draw(self, request: Request) -> Any:
        self._step.append(request)
        if self._ahead and _same(self._ahead[0][0], request):
            result, self._random.bit_generator.state = self._ahead.popleft()[1].result()
            self.hits += 1
            return result
        self.forget()
        return request[0](self._random, *request[1])

    def end_step(self) -> None:
        self.forget()
        twin = copy.deepcopy(self._random)
        self._ahead.extend((each, self._thread.submit(_drawn, twin, each)) for each in self._step)
        self._step.clear()

    def forget(self) -> None:
        while self._ahead:
            self._ahead.pop()[1].cancel()


def _drawn(twin: np.random.Generator, request: Request) -> tuple[Any, Any]:
    return request[0](twin, *request[1]), twin.bit_generator.state


def _same(first: Request, second: Request) -> bool:
    return first[0] is second[0] and all(map(np.array_equal, first[1], second[1]))
