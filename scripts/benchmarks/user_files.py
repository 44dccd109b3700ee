"""Made-up data of each kind, written as the files that a user would bring."""

import csv
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
import soundfile
from PIL import Image

from ppds_bench.core import Json, Schema
from ppds_bench.data.writer import Destination
from ppds_bench.kinds.genomes import made_up as genomes
from ppds_bench.kinds.genomes.schema import GenomeSchema
from ppds_bench.kinds.genomes.writer import GenomeWriter
from ppds_bench.kinds.images.made_up import blobs
from ppds_bench.kinds.speech.vowels import vowel
from ppds_bench.kinds.text import made_up as texts
from ppds_bench.kinds.text.schema import decoded
from scripts.benchmarks.large_tables import visits

_PEOPLE, _RATE = 500, 8000


class UserFiles(NamedTuple):
    """A kind's input, and the settings under which it is read and fitted."""

    write: Callable[[Path, int, int], Path]
    """Takes a path without a suffix, a size and a seed, and returns the path to train on."""
    sizes: dict[str, int]
    counted: str
    """What a size counts."""
    method: str
    data: Json
    samples: str
    """Where an export has its samples. `sample` writes the same format."""
    cheaper: Mapping[str, Any] = {}
    """The settings that replace a default which takes minutes."""
    schema: Mapping[str, Any] = {}


def _images(home: Path, count: int, seed: int) -> Path:
    records = blobs(Schema((1, 28, 28), tuple("abcd"), count), seed)
    for number, (pixels, label) in enumerate(zip(records.x, records.y, strict=True)):
        (folder := home / "abcd"[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray((255 * pixels[0]).astype(np.uint8)).save(folder / f"{number}.png")
    return home


def _table(home: Path, count: int, seed: int) -> Path:
    pyarrow.csv.write_csv(visits(count, seed), path := home.with_suffix(".csv"))
    return path


def _linked(home: Path, count: int, seed: int) -> Path:
    """People with five visits each, on average."""
    random = np.random.default_rng(seed)
    people = visits(count, seed).select(["sex", "region", "age", "outcome"])
    owners = np.repeat(np.arange(count), random.poisson(5, count))
    stays = visits(len(owners), seed + 2).select(["day", "ward", "cost"])
    home.mkdir()
    pyarrow.csv.write_csv(people.add_column(0, "id", pa.array(range(count))), home / "people.csv")
    pyarrow.csv.write_csv(stays.add_column(0, "id", pa.array(owners)), home / "visits.csv")
    return home


def _texts(home: Path, count: int, seed: int) -> Path:
    records = texts.drawn(texts.SCHEMA, count, seed)
    topics = [texts.SCHEMA.classes[label] for label in records.y]
    with (path := home.with_suffix(".csv")).open("w", encoding="utf-8", newline="") as file:
        rows = zip(decoded(records.x), topics, strict=True)
        csv.writer(file).writerows([("message", "topic"), *rows])
    return path


def _speech(home: Path, count: int, seed: int) -> Path:
    random = np.random.default_rng(seed)
    for number in range(count):
        (folder := home / ("ah", "ee", "oo")[number % 3]).mkdir(parents=True, exist_ok=True)
        sound = vowel(number % 3, number, random, _RATE, seconds=0.5)
        soundfile.write(folder / f"{number}.wav", sound, _RATE)
    return home


def _genomes(home: Path, sites: int, seed: int) -> Path:
    """The panel of sites goes beside the file."""
    schema, path = GenomeSchema.of(genomes.made_up_sites(sites)), home.with_suffix(".vcf")
    GenomeWriter().write([genomes.drawn(schema, _PEOPLE, seed)], schema, Destination(path))
    home.with_name("sites.txt").write_text("\n".join(schema.sites), encoding="utf-8")
    return path


_RECORD = {"data.unit": "record"}
_ONE_CLASSIFIER = {"classifiers": ["lda"], "metrics": []}
_ANALYSES = {"analyses": {"risk": {"model": "logistic", "outcome": "outcome", "terms": ["age"]}}}
_TREE = {
    "people": {"file": "people.csv", "key": "id"},
    "visits": {"file": "visits.csv", "parent": "people", "link": "id", "order": "day"},
}
KINDS = {
    "images": UserFiles(
        _images,
        {"small": 500, "large": 5000},
        "PNG files",
        "dp_gmm",
        _RECORD,
        "samples.npz",
        _ONE_CLASSIFIER,
    ),
    "tables": UserFiles(
        _table,
        {"small": 20_000, "large": 200_000},
        "rows",
        "aim",
        _RECORD | {"data.target": "outcome"},
        "samples.csv",
        schema=_ANALYSES,
    ),
    "linked": UserFiles(
        _linked,
        {"small": 1000, "large": 10_000},
        "people",
        "linked_aim",
        {},
        "samples",
        schema={"tables": _TREE, **_ANALYSES},
    ),
    "text": UserFiles(
        _texts,
        {"small": 1000, "large": 10_000},
        "texts",
        "dp_text",
        _RECORD | {"data.text": "message", "data.target": "topic"},
        "samples.csv",
        {
            "profile": "smoke",
            "samples": 100,
            "classifiers": ["tfidf_svm"],
            "metrics": ["word_cosine", "text_lengths"],
        },
    ),
    "speech": UserFiles(
        _speech,
        {"small": 100, "large": 1000},
        "WAV files",
        "dp_gmm",
        _RECORD | {"data.rate": _RATE},
        "samples",
        _ONE_CLASSIFIER,
    ),
    "genomes": UserFiles(
        _genomes,
        {"small": 300, "large": 3000},
        "sites",
        "dp_genomes",
        _RECORD | {"data.sites": "sites.txt"},
        "samples.vcf",
    ),
}
