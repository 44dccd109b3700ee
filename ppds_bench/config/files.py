"""A YAML file that a user may have edited → a validated dataclass."""

from pathlib import Path
from typing import TypeVar

import pydantic
import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ppds_bench.core import UsageError

T = TypeVar("T")


def read_yaml(path: Path, kind: type[T]) -> T:
    try:
        content = OmegaConf.to_container(OmegaConf.load(path))
        return pydantic.TypeAdapter(kind).validate_python(content)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        problem = f"{'.'.join(map(str, error['loc']))}: {error['msg']}".removeprefix(": ")
    except (OSError, ValueError, yaml.YAMLError, OmegaConfBaseException) as error:
        problem = " ".join(str(error).split())
    raise UsageError(f"Cannot read {path}: {problem}.")
