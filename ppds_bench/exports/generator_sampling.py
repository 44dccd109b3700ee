"""Samples from a generator file and its method's name, with no data and no run."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ppds_bench.config import plugins
from ppds_bench.config.settings import MethodSpec
from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.errors import DamagedError
from ppds_bench.core.interfaces.kind import Kind, Sampling
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline import stages
from ppds_bench.store.files import read_generator
from ppds_bench.store.fits import GENERATOR


def method_of(
    named: Json, kind: Kind, config_dir: Path | None, progress: Progress, model: str | None = None
) -> MethodSpec:
    """Today's code for a stored method, with the stored settings.

    If sampling loads a model, it is the installed default, or the `model` that the user names.
    """
    name = named["name"]
    try:
        fields = plugins.config_fields("method", name, config_dir, kind.name)
    except UsageError as error:
        raise UsageError(
            f"The export needs the method {name} installed, or in a --config-dir of your own. "
            f"{error}"
        ) from None
    if fields.get("real_data") or kind.name not in fields["takes"]:
        raise UsageError(f"method={name} has no generator of {kind.name}, so it has no export.")
    if fields["version"] != named["version"]:
        progress.note(f"Warning. The export was made by another version of {name}.")
    defaults = (
        fields["settings"] | fields.get("profiles", {}).get("fast", {}) | fields.get("off", {})
    )
    spec = MethodSpec(name, fields["target"], fields["version"], defaults | named["settings"])
    setting = getattr(spec.build(), "model_setting", None)
    if model and not setting:
        raise UsageError(f"--model does not apply to {name}, which loads none. Drop it.")
    if setting and model:
        return replace(spec, settings=spec.settings | {setting: model})
    if setting and spec.settings[setting] != defaults[setting]:
        raise UsageError(
            f"The export was made with the model {spec.settings[setting]!r}, which is not the "
            "default. If you trust that model, give its name or your folder of it with --model."
        )
    return spec


def batches(
    export: Path,
    spec: MethodSpec,
    kind: Kind,
    schema: Schema,
    sampling: Sampling,
    progress: Progress,
) -> Iterator[Records]:
    method = kind.wrap_method(spec.build())
    try:
        state = read_generator(export / GENERATOR)
        yield from stages.draw(
            kind, method, state, schema, sampling, device="auto", progress=progress
        )
    except (DamagedError, ValueError, LookupError, RuntimeError) as error:
        cause = re.split(r"[\n.]", f"{type(error).__name__}: {error}")[0]
        raise UsageError(
            f"{export / GENERATOR} is damaged, or does not suit {spec.name} ({cause}). "
            "Copy or export it again."
        ) from None
