"""Types for settings, and the function that enforces the bounds which they carry."""

import functools
import json
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import pydantic
from pydantic import Field

from ppds_bench.core.errors import UsageError

T = TypeVar("T")

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Decay = Annotated[float, Field(ge=0, lt=1)]
Fraction = Annotated[float, Field(gt=0, le=1)]
Share = Annotated[float, Field(gt=0, lt=1)]

_ADVICE = {
    "eps": "a number above 0, such as 1 or 0.2, or inf for no privacy",
    "delta": "a number between 0 and 1, such as 1e-5",
}
_adapter: Callable[[Any], pydantic.TypeAdapter[Any]] = functools.lru_cache(pydantic.TypeAdapter)


def validated(model: type[T], values: Any, prefix: str = "") -> T:
    """Build a dataclass strictly: text is no number, and neither is a boolean."""
    try:
        return _adapter(model).validate_json(json.dumps(values), strict=True)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        key = prefix + ".".join(part for part in error["loc"] if isinstance(part, str))
        problem = error["msg"].replace("Input", "it").replace("valid array", "list, such as [1,2]")
        if key in _ADVICE:
            problem = f"it should be {_ADVICE[key]}"
        raise UsageError(f"{key}={error['input']} is not valid: {problem}.") from None


def attributes(settings: object, names: str) -> dict[str, Any]:
    """The attributes whose `names` are listed, with spaces between them."""
    return {name: getattr(settings, name) for name in names.split()}
