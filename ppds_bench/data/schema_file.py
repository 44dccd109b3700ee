"""The file in which a holder declares public facts. `ppds describe` drafts it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pydantic
import yaml

from ppds_bench.core import Json, UsageError
from ppds_bench.core.settings import Count

FORMAT = 4
_HEAD = """\
# A line that starts with # was read from your data without noise, and does nothing as it is.
# Remove the # only where the line is public knowledge and tells nothing about one person, since
# it then reaches the export as it is. What stays commented out is learnt within eps.
"""


class SchemaFields(pydantic.BaseModel):
    """The fields that every kind of data has. A kind adds its own in a subclass."""

    unit: str | None = None
    size: Count | None = None

    def settings(self, path: Path) -> Json:
        """The `data.*` settings that these fields of the file at `path` declare."""
        return self.model_dump(exclude={"size"}) | {"count": self.size}


class Draft(NamedTuple):
    """A schema file that was drafted from the records, without noise."""

    facts: Json
    remarks: dict[str, str]
    """What to say beside each of the facts that take one line, in their order."""
    typed: set[str]
    """The facts that the user typed. All others are written as comments."""
    notes: list[str]
    more_lines: Sequence[str] = ()

    def text(self) -> str:
        lines = [f"format: {FORMAT}"]
        for key, remark in self.remarks.items():
            if self.facts.get(key) is not None:
                start = "" if key in self.typed else "# "
                lines.append(f"{start}{key}: {as_yaml(self.facts[key])}  # {remark}")
        return _HEAD + "\n".join([*lines, *self.more_lines]) + "\n"


def read(path: Path, models: Sequence[type[SchemaFields]]) -> Json:
    """The schema file as `data.*` settings. `models` has the fields of each kind of data.

    Every value is read as text first, so a class may be `no` or `01`.
    """
    try:
        fields = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
        given = {key.lower(): value for key, value in fields.items() if value not in ("", "null")}
        if int(given.pop("format", FORMAT)) > FORMAT:
            raise UsageError(f"{path} is from a newer ppds. Upgrade ppds.")
        parts = [model.model_validate(given) for model in models]
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        raise UsageError(f"Cannot read {path}: {error['loc'][0]}: {error['msg']}.") from None
    except (OSError, ValueError, TypeError, AttributeError, yaml.YAMLError) as error:
        problem = " ".join(str(error).split())
        raise UsageError(f"Cannot read {path}: {problem}. `ppds describe` drafts one.") from None
    for key in given:
        if not any(key in model.model_fields for model in models):
            raise UsageError(f"Cannot read {path}: {key}: Extra inputs are not permitted.")
    settings = (part.settings(path) for part in parts)
    return {key: value for each in settings for key, value in each.items() if value is not None}


def as_yaml(value: object) -> str:
    """The value as one line of YAML, with control characters escaped."""
    plain = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in plain)
