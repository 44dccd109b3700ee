"""A generator's random draws as values that can be kept, changed and played again."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_DRAWS = (torch.randn, torch.rand, torch.normal, torch.multinomial)


class _Tape(TorchFunctionMode):
    def __init__(self, codes: Sequence[Tensor]) -> None:
        super().__init__()
        self.codes, self._place = list(codes), 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in _DRAWS:
            return func(*args, **kwargs or {})
        if self._place == len(self.codes):
            if func is torch.normal:
                self.codes.append(torch.randn_like(args[0]))
            else:
                self.codes.append(
                    (torch.randn if func is torch.rand else func)(*args, **kwargs or {})
                )
        code, self._place = self.codes[self._place], self._place + 1
        if func is torch.normal:
            return args[0] + args[1] * code
        return torch.special.ndtr(code) if func is torch.rand else code


def recorded(generator: Callable[[Tensor], Tensor], labels: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Fresh images and their codes: standard normals, and whole numbers for discrete choices."""
    with _Tape(()) as tape:
        return generator(labels), tape.codes


def replayed(
    generator: Callable[[Tensor], Tensor], labels: Tensor, codes: Sequence[Tensor]
) -> Tensor:
    with _Tape(codes):
        return generator(labels)
