"""Runs an outside program as a method: it reads a file of records, and writes one of samples."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from ppds_bench.core import JobError, Json, Records, Schema, UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.core.escape import visible
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.core.interfaces.method import ArrayMethod, ArrayState, Batches, State
from ppds_bench.data.reader import ExternalSamples
from ppds_bench.data.writer import Destination, labels_of
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.plan import Neighbours, Plan

if TYPE_CHECKING:
    from torch import Tensor

PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\})\}|\{([A-Za-z_]\w*)\}")
"""`{name}` stands for a value, and `{{name}}` for the text `{name}`."""
_SAMPLES = "samples"
GIVEN = ("train", "out", "schema", "eps", "delta", "seed", _SAMPLES)
"""The placeholders that ppds fills in. Any other is a setting's name."""
SEEDS = 2**31
"""Nearly every library takes a seed below this."""
CAVEAT = "it is an outside program, and ppds has not checked its claim"
_SHOWN_LINES, _SHOWN_BYTES = 5, 1000
_TYPES: dict[type, tuple[tuple[type, ...], str]] = {
    bool: ((bool,), "true or false"),
    int: ((int,), "a whole number"),
    float: ((int, float), "a number"),
    str: ((str, int, float), "text"),
}


@dataclass(frozen=True)
class Command:
    """A method's config, as far as it says how to start a program."""

    arguments: tuple[str, ...]
    """With placeholders. The program and the files that it names have their whole paths."""
    claim: str
    neighbours: Neighbours
    timeout: float | None

    @property
    def placeholders(self) -> set[str]:
        found = (match[2] for text in self.arguments for match in PLACEHOLDER.finditer(text))
        return set(filter(None, found))

    def filled(self, values: Mapping[str, object]) -> list[str]:
        """Each argument stays one argument, and no value is searched for placeholders."""

        def text(match: re.Match[str]) -> str:
            value = match[1] or values[match[2]]
            return json.dumps(value) if isinstance(value, bool) else str(value)

        return [PLACEHOLDER.sub(text, argument) for argument in self.arguments]


@dataclass(frozen=True)
class Program(ArrayMethod):
    """Its fit runs the command, and its generator is the samples that the command wrote.

    The command starts in a new folder that only this user can read, and that is deleted afterwards.
    If it exits with an error or writes no samples, the run fails and shows the end of its output.
    If it writes too many, a random part is taken. They are read as `ppds evaluate` reads them, and
    a schema's rules are not applied to them. The fit's time includes starting the program and
    writing its files.
    """

    command: Command
    kind: Kind
    settings: Json
    seed: int | None = None
    """Without one, the program's seed is drawn from the fit's public stream."""
    note: Callable[[str], None] | None = None
    """Is told how the samples were read."""

    def with_settings(self, settings: Json) -> Self:
        """The program with these settings, each of which must be of its default's type."""
        for name, usual in self.settings.items():
            allowed, wanted = _TYPES[type(usual)]
            value = settings.get(name, usual)
            if type(value) not in allowed or not is_setting(value):
                raise UsageError(f"method.{name}={value} is not valid: give {wanted}.")
        return replace(self, settings=self.settings | settings)

    def sized(self, samples: int) -> Json:
        """The number of samples as a setting of the fit, if the command asks for it."""
        return {_SAMPLES: samples} if _SAMPLES in self.command.placeholders else {}

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan(raw_access=CAVEAT, claimed_neighbours=self.command.neighbours)

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        seed = int(random.integers(SEEDS)) if self.seed is None else self.seed
        budget = data.budget
        made = self.run(data.raw_parts(), data.schema, budget.epsilon, budget.delta, seed)
        missing = np.isnan(made.x)  # A generator holds only finite numbers.
        return {"x": np.where(missing, 0, made.x), "missing": missing, "y": made.y}

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[Floats]:
        yield _chosen(state, count, random).x

    def run(
        self, parts: Iterable[Records], schema: Schema, eps: float, delta: float, seed: int
    ) -> Records:
        """Run the program once, in a new folder that only this user can read."""
        writer = self.kind.writer
        with tempfile.TemporaryDirectory(prefix="ppds-") as name:
            out = Path(name, writer.samples_file)
            train, described = out.with_stem("train"), out.with_name("schema.json")
            where = Destination(train, train.suffix[1:], labels_of(schema.classes))
            writer.write(parts, schema, where)
            described.write_text(json.dumps(writer.described(schema)), encoding="utf-8")
            values = {"train": train, "out": out, "schema": described}
            budget = {"eps": eps, "delta": delta, "seed": seed}
            _execute(self.command, self.command.filled(self.settings | values | budget), out)
            return self._read(out, schema)

    def _read(self, out: Path, schema: Schema) -> Records:
        reader = self.kind.reader
        try:
            _, made, notes = reader.read_samples(
                ExternalSamples(out), schema, reader.options_type(), False
            )
        except UsageError as error:
            problem = str(error).replace(str(out), "{out}")
            raise JobError(f"The program's samples cannot be read. {problem}") from None
        if self.note:
            self.note(f"The program's samples are read as: {'; '.join(notes) or len(made)}.")
        return made


class LabelledProgram(Program):
    """For data with classes. The program chooses the labels."""

    def sample(self, state: State, schema: Schema, labels: "Tensor") -> Batches:
        import torch

        from ppds_bench.core import devices

        arrays = {name: tensor.numpy() for name, tensor in state.items()}
        made = _chosen(arrays, len(labels), devices.numpy_generator())
        yield torch.from_numpy(made.x), torch.from_numpy(made.y)


def is_setting(value: object) -> bool:
    """Whether a value can be one argument of a command."""
    return isinstance(value, bool | int | float | str) and "\0" not in str(value)


def _chosen(state: ArrayState, count: int, random: np.random.Generator) -> Records:
    """`count` of the program's samples, or all of them if it made no more."""
    rows = np.sort(random.permutation(len(state["y"]))[:count])
    return Records(np.where(state["missing"], np.nan, state["x"]), state["y"])[rows]


def _execute(command: Command, arguments: list[str], out: Path) -> None:
    with tempfile.TemporaryFile() as log:
        try:
            status = subprocess.run(
                arguments,
                cwd=out.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                timeout=command.timeout,
                check=False,
            ).returncode
            if not status and out.exists():
                return
            problem = f"exited with status {status}" if status else "wrote nothing to {out}"
        except subprocess.TimeoutExpired:
            problem = f"was stopped at its timeout of {command.timeout:g} seconds"
        except OSError as error:
            problem = f"could not be started: {error}"
        log.seek(max(log.seek(0, 2) - _SHOWN_BYTES, 0))
        last = log.read().decode(errors="replace").strip().splitlines()[-_SHOWN_LINES:]
    ending = " Its output ended with:" if last else ""
    raise JobError(visible("\n".join([f"The program {problem}.{ending}", *last])))
