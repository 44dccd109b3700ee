"""How the stages tell a front end what they are doing."""

import contextlib
from collections.abc import Callable, Iterator


class Progress:
    """Reports nothing. Only public counts pass through here, never a loss or a batch size."""

    def note(self, text: str) -> None:
        pass

    @contextlib.contextmanager
    def task(self, name: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
        """Yields the function that sets how much of `total` is done."""
        yield lambda done: None
