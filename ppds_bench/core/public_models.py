"""Pretrained models, from Hugging Face or from a folder that the user names."""

import functools
import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from ppds_bench.core.errors import UsageError
from ppds_bench.core.records import Json

_FILES = ("*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors")
"""Settings, vocabularies and weights. Pickled weights and code could run commands."""
_LOADS_MORE = {
    *("transformers_weights", "configuration_files", "quantization_config"),
    *("attn_implementation", "experts_implementation"),
}
"""Keys of a config.json by which transformers reads another file or imports a kernel."""
_SHORT = 12


class PublicModel(NamedTuple):
    folder: Path
    name: str
    """Its name on Hugging Face, or the last part of its folder's path."""
    revision: str
    """Its commit on Hugging Face, or the SHA-256 of the model's files in its folder."""

    def __str__(self) -> str:
        return f"{self.name}@{self.revision[:_SHORT]}"


def names_folder(model: str) -> bool:
    """Whether this is a path. A bare `owner/name` never is, whatever the current folder holds."""
    return model.startswith((".", "~")) or Path(model).is_absolute()


@functools.cache
def fetched(model: str) -> PublicModel:
    """The model with this `NAME`, `NAME@REVISION` or folder. It is downloaded if need be."""
    try:
        found = _in_folder(model) if names_folder(model) else _downloaded(model)
        if not any(found.folder.glob("*.safetensors")):
            raise UsageError(f"The model {model} has no .safetensors file. Choose one that has.")
        _check_settings(found.folder, model)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise UsageError(f"Cannot read the model {model}: {error}") from None
    return found


def _in_folder(model: str) -> PublicModel:
    folder, digest = Path(model).expanduser().resolve(), hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix == ".safetensors" or any(map(path.match, _FILES)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return PublicModel(folder, folder.name, digest.hexdigest())


def _downloaded(model: str) -> PublicModel:
    import huggingface_hub as hub
    from huggingface_hub.utils import disable_progress_bars

    name, _, revision = model.partition("@")
    disable_progress_bars()
    try:
        found = hub.snapshot_download(name, revision=revision or None, allow_patterns=[*_FILES])
    except Exception as error:
        raise UsageError(
            f"Could not fetch the model {model} from Hugging Face ({type(error).__name__}). "
            "Check its name and the network, or name a folder that holds it, as in ./my-model."
        ) from None
    return PublicModel(Path(found), name, Path(found).name)


def _check_settings(folder: Path, model: str) -> None:
    """Refuse settings that would have transformers unpickle a file or import a kernel."""

    def checked(fields: Json) -> Json:
        keys = {key.lstrip("_") for key in fields} & _LOADS_MORE
        shards = fields.get("weight_map")
        if shards and not all(str(name).endswith(".safetensors") for name in dict(shards).values()):
            keys.add("weight_map")
        if keys:
            raise UsageError(
                f"The model {model} sets {min(keys)}, which can load other files or code. "
                "Remove that setting from a copy, or choose another model."
            )
        return fields

    for path in (*folder.glob("config.json"), *folder.glob("*.index.json")):
        if not isinstance(json.loads(path.read_bytes(), object_hook=checked), dict):
            raise UsageError(f"The model {model} has a damaged {path.name}.")


def receipt(*models: PublicModel) -> Json:
    """The `pretrained` entry of a fit's receipt."""
    revisions = ",".join(model.revision for model in models)
    return {
        "source": ", ".join(map(str, models)),
        "weights": hashlib.sha256(revisions.encode()).hexdigest()[:16],
    }
