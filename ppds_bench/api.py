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
    """Fit a method, draw samples from it and score them, as `ppds run` does.

    Each stage is kept in the store, so a repeated call answers from there, and an interrupted one
    resumes. Notes and warnings go to stderr.

    Args:
        settings: The command line's settings, by key. A key with a dot, such as `"data.unit"`,
            can be given only here. A value that is text is read as if it were typed there.
        train: Your own data, in place of a `dataset`: a path, a database's URL, or a table of
            pandas, Polars or Arrow. It is private, so it needs `eps` and a unit of privacy.
        test: Your own test data, in the same forms. Without it, a part of `train` is held out.
        schema: A YAML file with the public facts of `train`.
        data_dir: A folder with the built-in datasets. The default is `$PPDS_DATA_DIR`; without
            that, they are downloaded.
        store: The folder that keeps results. The default is `$PPDS_STORE`, or `ppds-store`.
        config_dir: The folder with your plug-ins, grids and saved winners. The default is
            `$PPDS_CONFIG_DIR`, or `ppds-config`.
        inception_weights: The weights file for the metric `fid`. The default is
            `$PPDS_INCEPTION_WEIGHTS`; without that, it is downloaded.
        jobs: How many cores to use. The default is all.
        **keywords: More settings, such as `method="aim"` or `eps=1`.

    Returns:
        The run's record, as `ppds run --json` prints it. `id` names the run for `export`,
            `privacy` has the guarantee, `accuracy` and `metrics` have the scores, and `files` has
            the paths of the samples. A classifier or a metric that fails raises no error: it is
            listed in `failures` or `metric_failures`.

    Raises:
        UsageError: A setting or a file is wrong, or the fit would spend more ε than is allowed.
        PpdsError: The fit or the sampling failed.

    Examples:
        >>> record = run({"method.epochs": 2}, method="dp_merf", dataset="digits", eps=1)
        >>> record["privacy"]["guarantee"]
        'dp'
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
    """Score synthetic data that other code made, as `ppds evaluate` does.

    Name the real data with the setting `dataset`, or with `train` and `test`, and state the
    samples' budget with `eps`. ppds cannot check that budget, so it is reported as claimed. An
    export states its own, and needs only `test`.

    Args:
        samples: The path of a file, of class folders or of an export. Images may also be a pair
            `(images, labels)` of arrays or CPU tensors.
        settings: As for `run`, less those that make samples, such as `method`.
        name: The name of the samples' row in reports. The default is the file's name.
        layout: Where the images' channels are, if their shape does not show it.
        pixel_range: The values of black and white, such as `(-1, 1)`, if the pixels do not show
            them.
        labels: What integer labels mean, if they fit the classes in more than one way: the
            classes' `"names"`, their `"positions"` in ppds's order, or their positions in
            `"text-order"`, which is how torchvision's `ImageFolder` numbers them.
        train: Your real training data, in the forms that `run` takes.
        test: Your real test data, which the samples' generator must not have seen.
        schema: As for `run`.
        data_dir: As for `run`.
        store: As for `run`.
        config_dir: As for `run`.
        inception_weights: As for `run`.
        jobs: As for `run`.
        **keywords: More settings, such as `dataset="mnist"` or `eps=1`.

    Returns:
        A record like that of `run`. Its field `reading` says how the samples were read.

    Raises:
        UsageError: A setting is wrong, or the samples cannot be read or do not suit the real data.

    Examples:
        >>> record = evaluate((images, labels), dataset="mnist", eps=1, name="mine")
        >>> record["privacy"]["guarantee"]
        'claimed'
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
    """Return the real images and labels that ppds itself fits to, chooses on or scores against.

    They have no noise, even for a private dataset, so what you do with them is outside ε.

    Args:
        name: A built-in dataset, or one that you have named in `config_dir`.
        split: Which part to return. `"selection"` is the part of the training set on which
            settings are chosen.
        settings: As for `run`. For example, `fraction` takes a share of the training set.
        data_dir: As for `run`.
        store: As for `run`. Each store splits a private dataset in its own way.
        config_dir: As for `run`.
        **keywords: More settings.

    Returns:
        The images `x` and their labels `y`. For text, speech and genomes, `x` has the texts, the
            waveforms or the genotypes.

    Raises:
        UsageError: The dataset or the split is unknown, or the dataset is a table.

    Examples:
        >>> images, labels = load("digits", "train", fraction=0.5)
        >>> images.shape
        (718, 1, 8, 8)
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
    """Return the real rows that ppds itself fits to, chooses on or scores against.

    They have no noise, even for a private dataset, so what you do with them is outside ε.

    Args:
        name: A built-in table, or one that you have named in `config_dir`.
        split: As for `load`.
        data_dir: As for `run`.
        store: As for `load`.
        config_dir: As for `run`.

    Returns:
        The rows. Its method `to_pandas` makes a data frame of them.

    Raises:
        UsageError: The dataset or the split is unknown, or the dataset is not one table.

    Examples:
        >>> load_table("clinic", "test").num_rows
        2000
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
    """Write a run's samples, generator and privacy sheet to a folder, as `ppds export` does.

    Args:
        run: The `id` in a run's record, or the start of it.
        out: A new or empty folder.
        format: For images, `"npz"` or `"png"`. For a table, the format of a file to write beside
            `samples.csv`: `"parquet"`, `"xlsx"`, `"sav"`, `"dta"` or `"xpt"`. For linked tables,
            `"csv"`, `"sqlite"` or `"duckdb"`.
        title: The release's name, which heads the privacy sheet. This and the next two are blank
            if you leave them out, to be filled in by hand.
        holder: Who holds the data.
        purpose: What the release is for.
        allow_no_guarantee: Export a fit of private data even if it has no guarantee, and so may
            reveal that data.
        store: The store that has the run, with the same default as for `run`.
        config_dir: As for `run`.

    Returns:
        What the folder's `export.json` holds, with the guarantee under `privacy`. It also has the
            whole folder's `checksum`, the paths of its `files`, and any `warnings`.

    Raises:
        UsageError: The store has no such run, `out` is not empty, the format does not suit the
            data, or the run has no guarantee.

    Examples:
        >>> record = run(method="aim", dataset="clinic", eps=1)
        >>> export(record["id"], "release")["privacy"]["guarantee"]
        'dp'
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
    """Draw more samples from an export, as `ppds sample` does.

    This needs no real data, and spends no privacy.

    Args:
        export: A folder that `export` wrote.
        n: How many samples to draw. For linked tables, this counts people.
        out: A new file or folder to write them to. Without it, they are returned.
        format: The format of `out`, if its name does not show it. `export` lists the formats.
        seed: A number that makes the draw repeatable. Without it, every draw is new.
        balanced: Draw equally many of each class.
        where: For a table, a condition that every row must meet, such as `"age >= 65"`.
        model: For text, the language model that writes it, if that is not the default one.
        config_dir: The folder with your plug-ins, if one of them made the export. The default is
            `$PPDS_CONFIG_DIR`. `ppds-config` is not read, since it might have come with the export.

    Returns:
        Without `out`, the samples. A table is a `pyarrow.Table`, linked tables are a dictionary of
            those by name, and the other kinds are `Labelled`. With `out`, a dictionary with the
            number of `samples`, their `class_counts`, the `seed` and the `files` written.

    Raises:
        UsageError: The export is damaged, `out` exists, `n` is out of range, or an argument does
            not apply to this kind of data.

    Examples:
        >>> sample("release", 500, where="age >= 65").num_rows
        500
        >>> sample("release", 5000, "more.csv")["samples"]
        5000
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
    """Estimate an export's declared analyses, as `ppds analyse` does.

    Each estimate has a 95% interval that counts the privacy noise. This needs no real data, and
    spends no privacy.

    Args:
        export: A folder that `export` wrote, from a fit whose schema has `analyses`.
        config_dir: As for `sample`.

    Returns:
        A dictionary whose `analyses` has, for each analysis and each of its terms, the `estimate`
            and the interval's ends `low` and `high`. These are coefficients, so take their
            exponential for an odds or hazard ratio. The ends are `None` where no interval can be
            given, and `warnings` then says why. `analysis_models` names each analysis's model.

    Raises:
        UsageError: The export is damaged, has no analyses, or was made by a method that does not
            measure them.

    Examples:
        >>> term = analyse("release")["analyses"]["survival"]["treat"]
        >>> term["low"] < term["estimate"] < term["high"]
        True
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
