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
_LOADS_MORE = (
    "transformers_weights",
    "attn_implementation",
    "experts_implementation",
    "quantization_config",
)
"""Keys of a config.json by which transformers unpickles a file or imports a kernel."""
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
        _check_config(found.folder / "config.json", model)
    except (OSError, RuntimeError, ValueError) as error:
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


def _check_config(path: Path, model: str) -> None:
    for key in json.loads(path.read_bytes()) if path.exists() else ():
        if key.lstrip("_") in _LOADS_MORE:
            raise UsageError(
                f"The model {model} sets {key} in its config.json, which can load other files or "
                "code. Remove that line from a copy, or choose another model."
            )


def receipt(*models: PublicModel) -> Json:
    """The `pretrained` entry of a fit's receipt."""
    revisions = ",".join(model.revision for model in models)
    return {
        "source": ", ".join(map(str, models)),
        "weights": hashlib.sha256(revisions.encode()).hexdigest()[:16],
    }
