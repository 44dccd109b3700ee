"""Config files: those that ship with ppds, and those that a user may have edited."""

from pathlib import Path
from typing import TypeVar, cast

import pydantic
import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ppds_bench.core import Json, UsageError
from ppds_bench.core.registry import CONFIGS

T = TypeVar("T")


def choices(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIGS / group).glob("[!.]*.yaml"))


def read_choice(group: str, name: str) -> Json:
    """The content of one built-in config file, without composing it with others."""
    return cast(Json, OmegaConf.to_container(OmegaConf.load(CONFIGS / group / f"{name}.yaml")))


def places(text: str, file: Path) -> list[Path]:
    """Where a path in a config file leads: from that file, its project or the working directory.

    A link at the path's end is kept, since an environment's interpreter is one.
    """
    starts = (file.parent, file.absolute().parent.parent.parent, Path.cwd())
    tried = (start / Path(text).expanduser() for start in starts)
    return list(dict.fromkeys(path.parent.resolve() / path.name for path in tried))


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
