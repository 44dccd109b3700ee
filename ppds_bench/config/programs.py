"""Reads the config of a method that is an outside program. See docs/programs.md."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import Annotated, Any

import pydantic
from pydantic import BeforeValidator, Field

from ppds_bench.config.files import choices, places
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.core.names import match
from ppds_bench.data import programs
from ppds_bench.data.programs import GIVEN, PLACEHOLDER, Command, Program
from ppds_bench.privacy.plan import Neighbours


def _as_arguments(given: Any) -> Any:
    if not isinstance(given, list):
        raise UsageError(
            "Write command as a list of arguments, such as [python, mine.py, '{train}', '{out}']. "
            "ppds starts no shell."
        )
    return list(map(_as_argument, given))


def _as_argument(given: Any) -> str:
    if isinstance(given, dict) and list(given.values()) == [None]:  # YAML's reading of {train}.
        return f"{{{next(iter(given))}}}"
    if type(given) not in (str, int) or not programs.is_setting(given):
        raise UsageError(f"Put the argument {given!r} of command in quotes, as plain text.")
    return str(given)


class _Claims(pydantic.BaseModel, extra="forbid", strict=True):
    text: Annotated[str, Field(min_length=1, max_length=300)] = "(ε, δ)-differential privacy"
    neighbours: Neighbours = "add_or_remove"


class ProgramFile(pydantic.BaseModel, extra="forbid", strict=True):
    command: Annotated[list[str], BeforeValidator(_as_arguments), Field(min_length=1)]
    claims: Annotated[_Claims, BeforeValidator(lambda c: {"text": c} if isinstance(c, str) else c)]
    takes: Annotated[list[str], BeforeValidator(lambda t: [t] if isinstance(t, str) else t)] = []
    summary: str | None = None
    version: int = 1
    timeout: Annotated[float, Field(gt=0, le=10**6)] | None = None
    settings: Json = {}
    profiles: dict[str, Json] = {}


def fields(file: ProgramFile, path: Path) -> Json:
    """The same fields as those of a method that is a class, and its `command`."""
    program, *others = file.command
    named = {text: found for text in others if (found := _file(text, path))}
    whole = [_executable(program, path), *(named.get(text, text) for text in others)]
    claims = file.claims
    command = Command(tuple(map(_literal, whole)), claims.text, claims.neighbours, file.timeout)
    _check_placeholders(command, file.settings)
    # A link is an environment's interpreter, which changes with the system and not the method.
    if (own := _file(program, path)) and not own.is_symlink():
        named[program] = own
    digests = [hashlib.sha256(found.read_bytes()).hexdigest() for found in named.values()]
    content = json.dumps([file.command, digests, claims.neighbours, file.version])
    return {
        "target": f"{programs.__name__}:Program",
        "command": command,
        "version": int(hashlib.sha256(content.encode()).hexdigest()[:12], 16),
        "summary": f"{file.summary or Path(program).name}. It claims: {claims.text}",
        "takes": file.takes or list(registry.built_in("kind")),
        "settings": file.settings,
        "profiles": {
            match(name, choices("profile"), "profile"): {
                match(key, file.settings, "setting"): value for key, value in changes.items()
            }
            for name, changes in file.profiles.items()
        },
    }


def program_of(command: Command, defaults: Json, kind: Kind) -> Program:
    """The method object, with the config's own settings."""
    program_type = programs.LabelledProgram if kind.made_up.schema.classes else Program
    return program_type(command, kind, defaults)


def _check_placeholders(command: Command, settings: Json) -> None:
    used = command.placeholders
    for name, value in settings.items():
        if name in GIVEN:
            raise UsageError(f"ppds fills in {{{name}}}, so give the setting another name.")
        if not programs.is_setting(value):
            raise UsageError(f"Give the setting {name!r} a number, text, true or false.")
        if name not in used:
            raise UsageError(f"The setting {name!r} would do nothing. Add {{{name}}} to command.")
    for name in sorted(used - {*GIVEN, *settings}):
        known = ", ".join(f"{{{each}}}" for each in (*GIVEN, *settings))
        raise UsageError(f"command has {{{name}}}, and may have only {known}.")
    for name in ("train", "out", "eps"):
        if name not in used:
            raise UsageError(f"Add {{{name}}} to command: the program needs it.")


def _file(text: str, config: Path) -> Path | None:
    """The file that an argument names. A plain word, such as `mst`, names none."""
    if PLACEHOLDER.search(text) or not (Path(text).suffix or os.sep in text or "/" in text):
        return None
    # Unlike Path's method, this one takes any text, however long.
    found = [path for path in places(text, config) if os.path.isfile(path)]  # noqa: PTH113
    if len(found) > 1:
        raise UsageError(f"{text} could be {' or '.join(map(str, found))}. Write its whole path.")
    if not found and re.fullmatch(r"[^-\s][^=\s]*\.(py|R|r|jl|sh|jar)", text):
        raise UsageError(f"There is no file {text}. Write its path from the folder of this file.")
    return found[0] if found else None


def _executable(text: str, config: Path) -> Path:
    found = shutil.which(_file(text, config) or text)
    if not found:
        raise UsageError(
            f"There is no program {text} that can be run. Install it, or check its path."
        )
    return Path(found).absolute()


def _literal(argument: str | Path) -> str:
    """A path may have braces, which are no placeholders."""
    return PLACEHOLDER.sub(r"{\g<0>}", str(argument)) if isinstance(argument, Path) else argument
