"""Full float32 inside the mechanisms, whatever the caller or the container has chosen."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch


def _switches() -> list[Any]:
    backends: Any = torch.backends
    return [
        *(backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn),
        *(backends.mkldnn.matmul, backends.mkldnn.conv, backends.mkldnn.rnn),
    ]


@contextlib.contextmanager
def full_precision() -> Iterator[None]:
    """Turn off TF32 and autocast inside a mechanism.

    TF32 and half precision round a product by a thousandth or more. Clipping leaves a margin of
    a hundred-thousandth, so a row that is scaled and then multiplied would pass its bound.
    """
    lowered = [(s, s.fp32_precision) for s in _switches() if s.fp32_precision in ("tf32", "bf16")]
    with contextlib.ExitStack() as stack:
        for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            stack.enter_context(torch.autocast(kind, enabled=False))
        for switch, before in lowered:
            stack.callback(setattr, switch, "fp32_precision", before)
        # PyTorch refuses to read its older switch once that disagrees with the newer ones.
        with contextlib.suppress(RuntimeError):
            if (older := torch.get_float32_matmul_precision()) != "highest":
                stack.callback(torch.set_float32_matmul_precision, older)
                torch.set_float32_matmul_precision("highest")
        for switch, _ in lowered:
            switch.fp32_precision = "ieee"
        yield
