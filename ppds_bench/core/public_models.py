"""Pretrained models, from Hugging Face or from a folder that the user names."""

import functools
import hashlib
from pathlib import Path
from typing import NamedTuple

from ppds_bench.core.errors import UsageError
from ppds_bench.core.records import Json

_FILES = ("*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors")
"""Settings, vocabularies and weights. Pickled weights and code could run commands."""
_SHORT = 12


class PublicModel(NamedTuple):
    folder: Path
    name: str
    """Its name on Hugging Face, or the last part of its folder's path."""
    revision: str
    """Its commit on Hugging Face, or the SHA-256 of the weights in its folder."""

    def __str__(self) -> str:
        return f"{self.name}@{self.revision[:_SHORT]}"


@functools.cache
def fetched(model: str) -> PublicModel:
    """The model with this `NAME`, `NAME@REVISION` or folder. It is downloaded if need be."""
    if (folder := Path(model).expanduser().resolve()).is_dir():
        digest = hashlib.sha256()
        for path in _weights(folder, model):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return PublicModel(folder, folder.name, digest.hexdigest())

    import huggingface_hub as hub
    from huggingface_hub.utils import disable_progress_bars

    name, _, revision = model.partition("@")
    disable_progress_bars()
    try:
        found = hub.snapshot_download(name, revision=revision or None, allow_patterns=[*_FILES])
    except Exception as error:
        raise UsageError(
            f"Could not fetch the model {model} from Hugging Face ({type(error).__name__}). "
            "Check its name and the network, or name a folder that holds the model."
        ) from None
    folder = Path(found)
    _weights(folder, model)
    return PublicModel(folder, name, folder.name)


def _weights(folder: Path, model: str) -> list[Path]:
    if not (paths := sorted(folder.glob("*.safetensors"))):
        raise UsageError(f"The model {model} has no .safetensors file. Choose one that has.")
    return paths


def receipt(*models: PublicModel) -> Json:
    """The `pretrained` entry of a fit's receipt."""
    revisions = ",".join(model.revision for model in models)
    return {
        "source": ", ".join(map(str, models)),
        "weights": hashlib.sha256(revisions.encode()).hexdigest()[:16],
    }
