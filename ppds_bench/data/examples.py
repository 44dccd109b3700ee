"""A few samples for people to read or hear. The report shows them."""

import base64
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Example(NamedTuple):
    label: str
    text: str = ""
    sound: bytes = b""
    """A WAV file."""


def write(examples: Iterable[Example], path: Path) -> None:
    """Write the preview that a `Writer` lists as `examples`."""
    entries = [
        {"label": label, "text": text, "sound": base64.b64encode(sound).decode()}
        for label, text, sound in examples
    ]
    content = json.dumps({"format": 1, "examples": entries}, ensure_ascii=False, indent=1)
    path.write_text(content + "\n", encoding="utf-8")
