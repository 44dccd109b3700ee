"""The commands that scripts need, and a dataset's records, as functions. See docs/python.md."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
import pyarrow
from numpy.typing import ArrayLike

from ppds_bench.config.overrides import typed_as
from ppds_bench.core import UsageError, public_data
from ppds_bench.core.escape import visible
from ppds_bench.core.names import match
from ppds_bench.core.progress import Progress
from ppds_bench.core.records import Labelled
from ppds_bench.core.sources import source_of
from ppds_bench.data.reader import ExternalSamples
from ppds_bench.exports import analysing, evaluate_export, folder
from ppds_bench.exports.signing_page import Particulars
from ppds_bench.pipeline import commands as runner
from ppds_bench.pipeline import reuse
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store.folder import Store

PathLike = str | os.PathLike[str]


class ArrowStream(Protocol):
    """A table of pandas, Polars or Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data = PathLike | ArrowStream
"""A path, a database's URL, or a table in memory."""


class _Notes(Progress):
    def note(self, text: str) -> None:
        print(visible(text), file=sys.stderr)


def run(
    settings: Mapping[str, object] | None = None,
    /,
    *,
    train: Data | None = None,
    test: Data | None = None,
    schema: PathLike | None = None,
    data_dir: PathLike | None = None,
    store: PathLike | None = None,
    config_dir: PathLike | None = None,
    inception_weights: PathLike | None = None,
    jobs: int | None = None,
    **keywords: object,
) -> dict[str, Any]:
    """Fit a method, sample from it and score the samples. Returns what `--json` prints.

    >>> run({"method.epochs": 2}, method="dp_merf", dataset="digits", eps=1)["accuracy"]
    """
    place, paths = (
        _store(store),
        _paths(data_dir, train, test, config_dir, inception_weights, schema),
    )
    config = reuse.configure(_overrides(settings, keywords), place, paths)
    return _result(runner.run(config, place, paths, cores=_cores(jobs), progress=_Notes()), place)


def evaluate(
    samples: PathLike | tuple[ArrayLike, ArrayLike],
    settings: Mapping[str, object] | None = None,
    /,
    *,
    name: str | None = None,
    layout: Literal["channels-first", "channels-last"] | None = None,
    pixel_range: tuple[float, float] | None = None,
    labels: Literal["names", "positions", "text-order"] | None = None,
    train: Data | None = None,
    test: Data | None = None,
    schema: PathLike | None = None,
    data_dir: PathLike | None = None,
    store: PathLike | None = None,
    config_dir: PathLike | None = None,
    inception_weights: PathLike | None = None,
    jobs: int | None = None,
    **keywords: object,
) -> dict[str, Any]:
    """Score a path, or a pair (images, labels), made by other code. Returns what `--json` prints.

    >>> evaluate((images, labels), dataset="mnist", eps=1, name="mine")["accuracy"]
    """
    if isinstance(samples, str | os.PathLike):
        given = ExternalSamples(_given(samples), layout, pixel_range, labels)
    elif isinstance(samples, tuple | list) and len(samples) == 2:
        pair = np.asarray(samples[0]), np.asarray(samples[1])
        given = ExternalSamples(pair, layout, pixel_range, labels)
    else:
        raise UsageError("Give the samples as a path, or as a pair: (images, labels).")
    place, paths = (
        _store(store),
        _paths(data_dir, train, test, config_dir, inception_weights, schema),
    )
    overrides = _overrides(settings, keywords)
    record = evaluate_export.evaluate(
        given, name, overrides, place, paths, cores=_cores(jobs), progress=_Notes()
    )
    return _result(record, place)


def load(
    name: str,
    split: Literal["train", "selection", "test"] = "train",
    settings: Mapping[str, object] | None = None,
    *,
    data_dir: PathLike | None = None,
    store: PathLike | None = None,
    config_dir: PathLike | None = None,
    **keywords: object,
) -> Labelled:
    """The images and labels that ppds itself fits to, chooses on or scores against.

    The split of a private dataset is that of the `store`.

    >>> images, labels = load("mnist", "train", fraction=0.5)
    """
    overrides = _overrides(settings, keywords)
    found = _load(name, split, overrides, _paths(data_dir, None, None, config_dir, None), store)
    if not isinstance(found, Labelled):
        raise UsageError(f"{name} is not labelled arrays. For a table, use load_table.")
    return Labelled(found.x.copy(), found.y.copy())


def load_table(
    name: str,
    split: Literal["train", "selection", "test"] = "train",
    *,
    data_dir: PathLike | None = None,
    store: PathLike | None = None,
    config_dir: PathLike | None = None,
) -> pyarrow.Table:
    """The rows that ppds itself fits to, chooses on or scores against.

    The split of a private dataset is that of the `store`.

    >>> load_table("adult", "train").to_pandas()
    """
    found = _load(name, split, [], _paths(data_dir, None, None, config_dir, None), store)
    if not isinstance(found, pyarrow.Table):
        raise UsageError(f"{name} is not a table. Use ppds_bench.load.")
    return found


def _load(name: str, split: str, overrides: list[str], paths: Paths, store: PathLike | None) -> Any:
    """A split of a dataset, in the form that its kind gives to Python code."""
    part = match(split, ["train", "selection", "test"], "split")
    config = paths.configure(["eps=inf", f"dataset={name}", *overrides], needs_method=False)
    public_data.note(config.dataset.name, private=config.dataset.private)
    records = getattr(paths.splits(config, _store(store)), part)
    return config.kind.evaluator.as_python(records, config.schema)


def export(
    run: str,
    out: PathLike,
    *,
    format: str | None = None,
    title: str | None = None,
    holder: str | None = None,
    purpose: str | None = None,
    allow_no_guarantee: bool = False,
    store: PathLike | None = None,
    config_dir: PathLike | None = None,
) -> dict[str, Any]:
    """Write a run's samples, generator and privacy sheet. Returns what `--json` prints.

    `title`, `holder` and `purpose` head the sheet. Those left out are blank, to fill in by hand.

    >>> export(record["id"], "handout")["privacy"]["epsilon"]
    """
    record = folder.export(
        _store(store),
        run,
        _given(out),
        file_format=format and format.lower(),
        allow_no_guarantee=allow_no_guarantee,
        config_dir=_paths(None, None, None, config_dir, None).config_dir,
        particulars=Particulars(title, holder, purpose),
    )
    for warning in record["warnings"]:
        _Notes().note(f"Warning. {warning}")
    return record


def sample(
    export: PathLike,
    n: int,
    out: PathLike | None = None,
    *,
    format: str | None = None,
    seed: int | None = None,
    balanced: bool = False,
    where: str | None = None,
    model: str | None = None,
    config_dir: PathLike | None = None,
) -> Any:
    """Draw more samples from an export. With `out`, returns what `--json` prints.

    Without it, returns the samples: a `pyarrow.Table`, or images and their labels.

    >>> sample("handout", 5000, "more.npz")["class_counts"]
    >>> sample("release", 5000).to_pandas()
    >>> sample("release", 500, where="age >= 65")
    """
    from ppds_bench.exports import sampling

    configs = _path(config_dir, "PPDS_CONFIG_DIR")
    if out is None:
        return sampling.in_memory(
            _given(export),
            n,
            seed=seed,
            balanced=balanced,
            where=where,
            model=model,
            config_dir=configs,
            progress=_Notes(),
        )
    return sampling.draw(
        _given(export),
        n,
        _given(out),
        file_format=format and format.lower(),
        seed=seed,
        balanced=balanced,
        where=where,
        model=model,
        config_dir=configs,
        progress=_Notes(),
    )


def analyse(export: PathLike, *, config_dir: PathLike | None = None) -> dict[str, Any]:
    """Estimate an export's declared analyses, with 95% intervals. Returns what `--json` prints.

    >>> analyse("release")["analyses"]["survival"]["treat"]["estimate"]
    """
    record = analysing.analyse(_given(export), _path(config_dir, "PPDS_CONFIG_DIR"))
    for warning in record["warnings"]:
        _Notes().note(f"Warning. {warning}")
    return record


def _given(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(
            f"A {type(path).__name__} is not a path. Save it, and give the file's path."
        )
    if not os.fspath(path).strip():
        raise UsageError("A path is empty. Name a file or folder, or leave it out.")
    return Path(path).expanduser().absolute()


def _overrides(settings: Mapping[str, object] | None, keywords: dict[str, object]) -> list[str]:
    return [
        f"{key}={typed_as(value)}" for key, value in [*(settings or {}).items(), *keywords.items()]
    ]


def _cores(jobs: int | None) -> int | None:
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs={jobs} is not valid: use 1 or more, or None for all cores.")
    return jobs


def _path(given: PathLike | None, variable: str = "") -> Path | None:
    path = (os.environ.get(variable) or None) if given is None else given
    return None if path is None else _given(path)


def _store(given: PathLike | None) -> Store:
    return Store(_path(given, "PPDS_STORE") or Path("ppds-store"))


def _paths(
    data_dir: PathLike | None,
    train: Data | None,
    test: Data | None,
    config_dir: PathLike | None,
    inception_weights: PathLike | None,
    schema: PathLike | None = None,
) -> Paths:
    return Paths(
        data_dir=_path(data_dir, "PPDS_DATA_DIR"),
        schema=_path(schema),
        train=None if train is None else source_of(train),
        test=None if test is None else source_of(test),
        config_dir=_path(config_dir, "PPDS_CONFIG_DIR") or _path("ppds-config"),
        inception_weights=_path(inception_weights, "PPDS_INCEPTION_WEIGHTS"),
    )


def _result(record: dict[str, Any], store: Store) -> dict[str, Any]:
    """The record with whole paths, and on stderr what its reader must not miss."""
    privacy = record["privacy"]
    lines = [f"No guarantee: {privacy['caveat']}."] if privacy["guarantee"] == "none" else []
    lines += [f"Warning. {warning}" for warning in record["warnings"]]
    for line in lines + [f"{name} failed: {why}" for name, why in record["failures"].items()]:
        _Notes().note(line)
    return {**record, "files": {name: str(store.root / p) for name, p in record["files"].items()}}
