"""Reads what a registry entry declares. For a plug-in this imports and checks the user's code."""

import dataclasses
import inspect
import json
import pkgutil
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

import pydantic
from omegaconf import OmegaConf

from ppds_bench.config import fingerprint
from ppds_bench.config.files import choices, places
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.interfaces.dataset import Dataset
from ppds_bench.core.interfaces.kind import Kind, built_in_kind
from ppds_bench.core.interfaces.method import ArrayMethod, Method
from ppds_bench.core.interfaces.metric import Metric
from ppds_bench.core.interfaces.scorer import Scorer
from ppds_bench.core.names import match
from ppds_bench.core.registry import Entry, PartType
from ppds_bench.core.settings import validated


class _File(pydantic.BaseModel, extra="forbid", strict=True):
    summary: str | None = None


class _CodeFile(_File):
    target: str
    version: int = 1


class _MethodFile(_CodeFile):
    settings: Json = {}
    profiles: dict[str, Json] = {}
    samples: dict[str, int] = {}
    sampling_only: list[str] = []


class _DatasetFile(_File):
    target: str | None = None
    train: str | None = None
    test: str | None = None
    public: bool = False


F = TypeVar("F", bound=_File)


def config_fields(
    part_type: PartType, name: str, config_dir: Path | None, kind: str | None = None
) -> Json:
    """A built-in's config file for this kind of data, or the same fields for a plug-in."""
    entry, kinds = registry.entry(part_type, name, config_dir), registry.names("kind", config_dir)
    if not entry.origin:
        fields = entry.for_kind(kind or registry.default_kind())
        if base := fields.get("extends"):
            inherited = config_fields(part_type, base, config_dir, kind)
            fields = inherited | fields
            if "settings" in inherited:
                fields["settings"] = inherited["settings"] | fields["settings"]
        return {"version": 1, **fields, "takes": list(filter(entry.takes, kinds))}
    try:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise UsageError("Name it with letters, digits, hyphens and underscores.")
        read = {"method": _method, "dataset": _dataset, "kind": _kind}.get(part_type, _function)
        fields = read(entry)
        takes = fields.get("takes") or [registry.default_kind()]
        takes = [match(each, kinds, "kind of data") for each in takes]
        if part_type == "method" and "command" not in fields:  # A program reads the files itself.
            takes += [k for k in kinds if k not in takes and registry.methods_of(k) in takes]
        return fields | {"takes": takes}
    except UsageError as error:
        problem = str(error)
    except pydantic.ValidationError as errors:
        first = errors.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'])) or 'Its content'}: {first['msg']}."
    except ModuleNotFoundError as error:
        problem = f"{error}. Install it, or add its folder to PYTHONPATH."
    except (Exception, SystemExit) as error:  # The user's code may raise anything.
        problem = " ".join(f"{type(error).__name__}: {error}".split())
    raise UsageError(f"Cannot load the {part_type} {name!r} from {entry.origin}. {problem}")


def kind(name: str, config_dir: Path | None) -> Kind:
    if name in registry.built_in("kind"):
        return built_in_kind(name)
    found: Kind = pkgutil.resolve_name(config_fields("kind", name, config_dir)["target"])(name)
    return found


def metric(name: str, config_dir: Path | None, kind: str | None = None) -> Metric:
    fields = config_fields("metric", name, config_dir, kind)
    found: Metric = pkgutil.resolve_name(fields["target"])
    return dataclasses.replace(found, name=name, version=fields["version"])


def _content(entry: Entry) -> Any:
    return OmegaConf.to_container(OmegaConf.load(entry.file)) if entry.file else entry.fields


def _read(entry: Entry, model: type[F]) -> F:
    return model.model_validate(_content(entry))


def _summary(file: _File, code: object) -> str:
    return file.summary or inspect.cleandoc(code.__doc__ or "").partition("\n")[0]


def _decorated(entry: Entry, target: str) -> Any:
    found = pkgutil.resolve_name(target)
    wanted = {"scorer": Scorer, "metric": Metric, "dataset": Dataset}[entry.part_type]
    if not (isinstance(found, wanted) and getattr(found, "plugin", None)):
        raise UsageError(f"{target} must be a function under @ppds_bench.{entry.part_type}.")
    return found


def _function(entry: Entry) -> Json:
    file = _read(entry, _CodeFile)
    part = _decorated(entry, file.target)
    return {
        "target": file.target,
        "version": fingerprint.version(part.plugin, file.version),
        "summary": _summary(file, part.plugin),
        "takes": part.takes,
    }


def _kind(entry: Entry) -> Json:
    file = _read(entry, _CodeFile)
    found = pkgutil.resolve_name(file.target)
    if not (isinstance(found, type) and issubclass(found, Kind)):
        raise UsageError(f"{file.target} must derive from ppds_bench.Kind.")
    for part in ("reader", "writer", "evaluator", "made_up"):
        if getattr(found, part) is getattr(Kind, part):
            raise UsageError(f"{file.target} must define {part}.")
    return {"target": file.target, "summary": _summary(file, found)}


def _dataset(entry: Entry) -> Json:
    file = _read(entry, _DatasetFile)
    if file.target and not (file.train or file.test):
        found = _decorated(entry, file.target)
        public = file.public if "public" in file.model_fields_set else found.public
        return {"read": found.plugin, "public": public, "summary": _summary(file, found.plugin)}
    if file.target or not (file.train and entry.file):
        raise UsageError("Name its files with train: PATH, or else its code with target.")
    train, test = (text and _place(text, entry.file) for text in (file.train, file.test))
    summary = file.summary or file.train
    return {"train": train, "test": test or None, "public": file.public, "summary": summary}


def _place(text: str, file: Path) -> Path:
    """Resolve a dataset's path from its config file, its project or the working directory."""
    tried = places(text, file)
    found = {path.resolve(): path for path in tried if path.exists()}
    if len(found) > 1:
        raise UsageError(f"{text} could be {' or '.join(map(str, found))}. Write its whole path.")
    if not found:
        raise UsageError(f"There is no file or folder {tried[0]}. Check the path.")
    return found.popitem()[1]


def _method(entry: Entry) -> Json:
    if entry.file and {"command", "claims"} & set(content := _content(entry)):
        from ppds_bench.config import programs

        return programs.fields(programs.ProgramFile.model_validate(content), entry.file)
    file, profiles = _read(entry, _MethodFile), choices("profile")
    method = _method_class(file.target)
    fields = {field.name: field for field in dataclasses.fields(method) if field.init}

    def known(settings: Json) -> Json:
        named = {match(key, fields, "setting"): value for key, value in settings.items()}
        return dict(json.loads(json.dumps(named)))

    settings = known(_defaults(fields.values())) | known(file.settings)
    if missing := [name for name in fields if name not in settings]:
        raise UsageError(f"Give the setting {missing[0]!r} a default.")
    by_profile: dict[str, Json] = {}
    # A file's settings beat all that the class says, its profiles included.
    for name, changes in getattr(method, "profiles", {}).items():
        by_profile[match(name, profiles, "profile")] = known(changes) | known(file.settings)
    for name, changes in file.profiles.items():
        by_profile.setdefault(match(name, profiles, "profile"), {}).update(known(changes))
    for changes in ({}, *by_profile.values()):
        validated(method, settings | changes, prefix="method.")
    return {
        "target": file.target,
        "version": fingerprint.version(method, file.version),
        "summary": _summary(file, method),
        "takes": method.takes,
        "settings": settings,
        "sampling_only": [match(name, fields, "setting") for name in file.sampling_only],
        "profiles": by_profile,
        "samples": {match(name, profiles, "profile"): n for name, n in file.samples.items()},
    }


def _method_class(target: str) -> Any:
    method = pkgutil.resolve_name(target)
    if not (isinstance(method, type) and dataclasses.is_dataclass(method)):
        raise UsageError(f"{target} is not a dataclass. Add @dataclass(frozen=True).")
    if not hasattr(method, "cpu_only"):
        raise UsageError(f"{target} must derive from ppds_bench.Method.")
    on_arrays = (
        ("fit_arrays", "sample_arrays") if getattr(method, "fit", None) is ArrayMethod.fit else ()
    )
    for name in ("plan", "fit", "sample", *on_arrays):
        inherited = getattr(ArrayMethod if name in on_arrays else Method, name)
        if getattr(method, name, inherited) is inherited:
            raise UsageError(f"{target} must define {name}().")
    return method


def _defaults(fields: Collection[dataclasses.Field[Any]]) -> dict[str, Any]:
    missing = dataclasses.MISSING
    made = {
        f.name: f.default if f.default_factory is missing else f.default_factory() for f in fields
    }
    return {name: value for name, value in made.items() if value is not missing}
