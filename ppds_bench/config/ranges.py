"""Expands a sweep's `a,b,c` or `range(start,stop,step)` into a list of values."""

import math
import re
from fractions import Fraction

from hydra.core.override_parser.types import ChoiceSweep, RangeSweep

from ppds_bench.config.overrides import parsed_override
from ppds_bench.core import UsageError

MAX_VALUES = 1000


def expand_values(key: str, text: str) -> list[str]:
    """Each value, as it would be typed for one run."""
    parsed = parsed_override(key, text)
    if not parsed.is_sweep_override():
        return [text]
    sweep = parsed.value()
    # Hydra's sort() moves a range's values, and its shuffle() differs when the sweep is resumed.
    if isinstance(sweep, RangeSweep) and re.fullmatch(r"\s*range\s*\([^()]*\)\s*", text):
        return _counted(sweep, f"{key}={text}", has_step="step" in text or text.count(",") == 2)
    if isinstance(sweep, ChoiceSweep) and not sweep.shuffle:
        return list(parsed.sweep_string_iterator())
    raise UsageError(
        f"{key}={text} is no fixed list of values. Write them as a,b,c or range(start,stop,step)."
    )


def _counted(sweep: RangeSweep, typed: str, *, has_step: bool) -> list[str]:
    """The values of a range, counted in exact decimals.

    In binary, three steps of 0.1 from 0.1 fall short of 0.4.
    """
    numbers = sweep.start or 0, sweep.stop or 0, sweep.step
    if not all(map(math.isfinite, numbers)) or not sweep.step:
        raise UsageError(f"{typed} never ends. Give it finite bounds, and a step that is not 0.")
    start, stop, step = (Fraction(repr(number)) for number in numbers)
    if not has_step and (start % 1 or stop % 1):
        raise UsageError(f"{typed} needs a step, as in range(0.1,0.4,0.1).")
    count = math.ceil((stop - start) / step)
    if count < 1:
        raise UsageError(f"{typed} has no values: a range ends before its second number.")
    if count > MAX_VALUES:
        raise UsageError(f"{typed} has {count:,} values, and the limit is {MAX_VALUES:,}.")
    kind = int if all(isinstance(number, int) for number in numbers) else float
    return [repr(kind(start + index * step)) for index in range(count)]
