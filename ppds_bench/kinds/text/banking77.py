"""`dataset=banking77`: bank customers' questions, each with one of 77 intents."""

import csv
import io
from pathlib import Path

import numpy as np

from ppds_bench.core import Records, registry
from ppds_bench.data import downloads, sheets
from ppds_bench.data.datasets import Part
from ppds_bench.kinds.text.schema import encoded

_FOLDER = (
    "https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/"
    "57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data"
)
_SHA256 = {
    "train": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
    "test": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
}
SOURCES = {
    part: downloads.DatasetFile(
        "banking77",
        f"{part}.csv",
        f"{_FOLDER}/{part}.csv",
        sha256,
        " dataset=requests needs no download.",
    )
    for part, sha256 in _SHA256.items()
}


def banking77(data_dir: Path | None, part: Part) -> Records:
    content = sheets.unpacked(downloads.path_of(SOURCES[part], data_dir)).decode()
    _, *rows = csv.reader(io.StringIO(content, newline=""))
    classes = registry.built_in("dataset")["banking77"].fields["classes"]
    labels = np.array([classes.index(label) for _, label in rows], np.int64)
    return Records(encoded([text for text, _ in rows]), labels)
