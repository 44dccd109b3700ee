"""What an experiment file may hold. See docs/experiments.md."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field

from ppds_bench.config.files import choices, read_yaml
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.names import match

FORMAT = 3
MAX_BYTES = 2**20


def _listed(value: Any) -> Any:
    """Accept a single value in place of a list."""
    return value if isinstance(value, list) or value is None else [value]


def _named(value: Any) -> Any:
    """A list of names stands for a mapping with nothing under them."""
    return dict.fromkeys(_listed(value)) if isinstance(value, list | str) else value


def _switched(value: Any) -> Any:
    """Accept `true` for a mapping with only defaults, and `false` for none."""
    if isinstance(value, bool):
        return {} if value else None
    return value


def _counted(value: Any) -> Any:
    """Accept a number of seeds in place of their list."""
    return list(range(min(value, 1001))) if type(value) is int else value


def _flat(settings: Any) -> Any:
    """Flatten nested settings, so that `method: {clip: 2}` becomes `method.clip: 2`."""
    if not isinstance(settings, dict):
        return settings
    flat: Json = {}
    for key, value in settings.items():
        inner = _flat(value) if isinstance(value, dict) else {"": value}
        flat |= {f"{key}.{name}".rstrip("."): each for name, each in inner.items()}
    return flat


def _whole_latex(caption: str) -> str:
    """Refuse LaTeX that would run on past its caption, and break the rest of the paper."""
    depth = 0
    for sign in re.sub(r"\\.", "", caption, flags=re.DOTALL):
        if sign in "%\\":
            raise ValueError(r"it has a bare % or ends in a backslash. Write \% for percent")
        depth += {"{": 1, "}": -1}.get(sign, 0)
        if depth < 0:
            break
    if depth:
        raise ValueError("its braces do not match")
    if any(not sign.isprintable() and sign != "\n" for sign in caption):
        raise ValueError("it has a control character. Use single quotes, which keep a backslash")
    return " ".join(caption.split())


Latex = Annotated[str, AfterValidator(_whole_latex)]
Names = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)]
Budget = float | str
Budgets = Annotated[list[Budget], BeforeValidator(_listed), Field(min_length=1)]
Seeds = Annotated[list[int], BeforeValidator(_counted), Field(min_length=1, max_length=1000)]
Settings = Annotated[Json, BeforeValidator(_flat)]
FileName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$")]


class _Part(pydantic.BaseModel, extra="forbid", coerce_numbers_to_str=True):
    datasets: Names | None = None
    budgets: Budgets | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _spelled_right(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        return {match(str(key), cls.model_fields, "key"): value for key, value in given.items()}


class Runs(_Part):
    """The runs to make. Each key overrides the top of the file, but settings are added to those."""

    seeds: Seeds | None = None
    settings: Settings = {}


class Tuning(_Part):
    """Where a row is a sweep's winner, and the settings that only those sweeps get."""

    settings: Settings = {}


class Method(Runs):
    """A row: one of ppds's methods, or files of samples. Without either, its key is the method."""

    name: str | None = None
    method: str | None = None
    tune: Annotated[Tuning | None, BeforeValidator(_switched)] = None
    samples: str | None = None
    layout: Literal["channels-first", "channels-last"] | None = None
    range: tuple[float, float] | None = None
    labels: Literal["names", "positions", "text-order"] | None = None

    @pydantic.model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.samples and (self.method or self.tune):
            raise ValueError("samples were made elsewhere, so they take no method or tune")
        if not self.samples and (self.layout or self.range or self.labels):
            raise ValueError("layout, range and labels say how to read samples, so add those")
        return self


class Output(_Part):
    methods: (
        Annotated[dict[str, str | None], BeforeValidator(_named), Field(min_length=1)] | None
    ) = None
    """Each may come with the name to print."""


class Table(Output):
    score: Names | None = None
    caption: str | None = None
    latex_caption: Latex | None = None
    width: Annotated[float, Field(ge=150, le=1000)] | None = None


class Figure(Output):
    kind: Literal["epsilon", "time", "roc", "samples"]
    score: str | None = None


class Ablation(Runs):
    method: str
    setting: str
    values: Annotated[list[Any], Field(min_length=2, max_length=50)]
    score: str | None = None
    caption: str | None = None
    latex_caption: Latex | None = None


class Experiment(Runs):
    format: int = FORMAT
    methods: Annotated[dict[str, Method], BeforeValidator(_named)] = {}
    tables: dict[FileName, Table] = {}
    figures: dict[FileName, Figure] = {}
    ablations: dict[FileName, Ablation] = {}

    @pydantic.model_validator(mode="before")
    @classmethod
    def _not_newer(cls, given: Any) -> Any:
        if (
            isinstance(given, dict)
            and type(given.get("format")) is int
            and given["format"] > FORMAT
        ):
            raise ValueError(f"it has format {given['format']}, from a newer ppds. Upgrade ppds")
        return given


def find(given: Path) -> Path:
    """Return the path of an experiment file, given its path or the name of one that ppds ships."""
    path = given.expanduser().absolute()
    shipped = choices("experiment")
    if path.is_file():
        return path
    if str(given) in shipped:
        return registry.CONFIGS / "experiment" / f"{given}.yaml"
    raise UsageError(
        f"There is no file {path}. Name an experiment file, or {' or '.join(shipped)}."
    )


def read(path: Path) -> Experiment:
    """Read and validate an experiment file."""
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is over 1 MiB, so it is no experiment file.")
    try:
        experiment = read_yaml(path, Experiment)
    except UsageError as error:
        text = str(error).replace("Value error, ", "")
        raise UsageError(text if str(path) in text else f"{path}: {text}") from None
    if not (experiment.tables or experiment.figures or experiment.ablations):
        raise UsageError(f"{path} asks for nothing. Add tables, figures or ablations.")
    for kind in (experiment.tables, experiment.figures):
        # Some file systems take two names that differ only in case for one.
        names = [name.lower() for name in (*kind, *experiment.ablations)]
        if twice := [name for name in names if names.count(name) > 1]:
            raise UsageError(f"{path} has two outputs named {twice[0]}. Rename one.")
    return experiment
