"""Made-up requests to a shop: `dataset=requests`, and the texts of `ppds check` and the audit."""

import csv
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema, gaussian_dp
from ppds_bench.core.arrays import Floats
from ppds_bench.data.datasets import Part
from ppds_bench.data.made_up import ALL_RECORDS, AuditFiles, MadeUpData
from ppds_bench.kinds.text.schema import TextSchema, decoded, encoded, one_line

_OPENINGS = ("", "", "", "Hello, ", "Good morning, ", "Sorry, but ", "Please help, ")
_THINGS = ("lamp", "chair", "phone", "clock", "radio", "bike", "table", "camera")
_DAYS = ("Monday", "Tuesday", "Friday", "last week", "last month")
_REQUESTS = {
    "account": (
        "I forgot my password on {day} and cannot order the {thing}.",
        "how do I change the email address of my account?",
        "can you delete my profile after I buy the {thing}?",
    ),
    "delivery": (
        "when will my {thing} arrive?",
        "I have been waiting for the {thing} since {day}.",
        "can you track the package with my {thing}?",
    ),
    "refund": (
        "I want my money back for the {thing}.",
        "I returned the {thing} on {day}, so where is my refund?",
        "why was I charged twice for one {thing}?",
    ),
    "repair": (
        "my {thing} has been broken since {day}.",
        "can you fix the {thing} that I bought?",
        "the {thing} stopped working, is there a warranty?",
    ),
}
SCHEMA = TextSchema.of(tuple(_REQUESTS), 1200)
_ODD_WORD = "zebra"


def drawn(schema: Schema, count: int, seed: int) -> Records:
    random = np.random.RandomState(seed)  # Its streams never change.
    labels, forms, texts = np.arange(count) % (schema.n_classes or 1), [*_REQUESTS.values()], []
    for label in labels:
        form = random.choice(_OPENINGS) + random.choice(forms[label % len(forms)])
        text = form.format(thing=random.choice(_THINGS), day=random.choice(_DAYS))
        texts.append(text[0].upper() + text[1:])
    return schema.records(encoded(texts), labels)


def requests(data_dir: Path | None, part: Part) -> Records:
    return drawn(SCHEMA, SCHEMA.size, 0) if part == "train" else drawn(SCHEMA, SCHEMA.size // 4, 1)


class MadeUpTexts(MadeUpData):
    schema = replace(SCHEMA, size=200)
    uneven_check = "odd_texts"
    uneven_result = "fits to a few empty, long and foreign texts of one class"

    def records(self, schema: Schema, seed: int = 0, count: int | None = None) -> Records:
        return drawn(schema, schema.size if count is None else count, seed)

    def other_records(self, schema: Schema) -> Records:
        texts = ["", "=1+1", "<|endoftext|>", "Ω 你好 🙂", "so long " * 200] * 5
        return schema.records(encoded(texts), np.zeros(len(texts), np.int64))

    def neighbours(self, schema: Schema) -> Records:
        """The target is one rare word, which then has all of its weight."""
        x = encoded(["", "the", _ODD_WORD])
        return schema.records(x, np.array([0, 0, schema.n_classes - 1]))

    def variants(self, schema: Schema) -> dict[str, Schema]:
        return {"no_labels": TextSchema.of((), schema.size)}

    def fault(self, samples: Records, schema: Schema) -> str | None:
        if samples.x.dtype == np.uint8 and np.array_equal(encoded(decoded(samples.x)), samples.x):
            return None
        return "Each text must be one line of UTF-8 bytes, filled up with zeros."

    def described(self, samples: Records, schema: Schema) -> str:
        return f"{len(samples)} texts, each of one line"

    def schema_text(self, schema: Schema) -> str:
        return "made-up texts"

    def summary(self, samples: Records, target: np.ndarray, schema: Schema) -> Floats:
        return _statistics(decoded(samples.x), decoded([target])[0])

    def audit_files(self) -> AuditFiles:
        return AuditFiles(
            schema=TextSchema.of(SCHEMA.classes[:2], 0),
            source="table of texts",
            enough=_enough,
            plain=_plain,
            odd_records={
                "rare word": f"{_ODD_WORD},account",
                "rare class": "Please help.,complaint",
            },
            statistics=("size", "classes", "rare word", "length", "words"),
            summary=_summary,
            settings=(*ALL_RECORDS, "data.text=text", "data.target=label"),
        )


def _statistics(texts: Sequence[str], rare: str) -> Floats:
    """The uses of the rare word, the texts' mean length, and their number of distinct words."""
    whole = one_line(" ".join(texts)).lower()
    return np.array([whole.count(rare), len(whole) / len(texts), len(set(whole.split()))])


def _enough(eps: float, delta: float) -> int:
    return 40 if math.isinf(eps) else 40 + math.ceil(70 / gaussian_dp.mu_of(eps, delta))


def _plain(home: Path, count: int, others: Sequence[str]) -> Path:
    pair = ["I forgot my password.,account", "Where is my package?,delivery"]
    path = home.with_suffix(".csv")
    path.write_text("\n".join(["text,label", *pair * (count // 2), *others, ""]), encoding="utf-8")
    return path


def _summary(manifest: Json, out: Path) -> Floats:
    with (out / "samples.csv").open(encoding="utf-8-sig", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    return np.array([manifest["size"], len(manifest["classes"]), *_statistics(texts, _ODD_WORD)])
