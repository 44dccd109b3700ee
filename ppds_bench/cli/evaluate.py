"""`ppds evaluate`."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from ppds_bench.cli.shared import (
    DEFAULT_CONFIG_DIR,
    DEFAULT_STORE,
    ConfigDir,
    DataDir,
    InceptionWeights,
    Jobs,
    JsonOption,
    SchemaFile,
    StoreOption,
    Test,
    Train,
    app,
    handle_errors,
    path,
    paths_of,
)


class LayoutOption(enum.StrEnum):
    FIRST = "channels-first"
    LAST = "channels-last"


class LabelsOption(enum.StrEnum):
    NAMES = "names"
    POSITIONS = "positions"
    TEXT_ORDER = "text-order"


@app.command()
def evaluate(
    samples: Annotated[
        Path,
        typer.Argument(
            parser=path, metavar="SAMPLES", help="An .npz, class folders, a table or an export."
        ),
    ],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as dataset=mnist eps=1."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The row's name in reports. The default is the file's.")
    ] = None,
    layout: Annotated[
        LayoutOption | None,
        typer.Option(help="Where the channels are, if the file does not show it."),
    ] = None,
    pixel_range: Annotated[
        str | None,
        typer.Option("--range", metavar="BLACK:WHITE", help="Such as 0:1, -1:1 or 0:255."),
    ] = None,
    labels: Annotated[
        LabelsOption | None,
        typer.Option(help="What labels that are numbers mean, if the file does not show it."),
    ] = None,
    data_dir: DataDir = None,
    train: Train = None,
    test: Test = None,
    schema: SchemaFile = None,
    store: StoreOption = DEFAULT_STORE,
    config_dir: ConfigDir = DEFAULT_CONFIG_DIR,
    inception_weights: InceptionWeights = None,
    jobs: Jobs = None,
    as_json: JsonOption = False,
) -> None:
    """Score synthetic data that other code made.

    Example: ppds evaluate samples.npz dataset=mnist eps=1 --name mine

    Name the real data with dataset=, or with --train and --test. State the budget with eps= or
    scenario=. Reports show it as claimed.
    """
    from ppds_bench.cli import terminal
    from ppds_bench.data.reader import ExternalSamples
    from ppds_bench.exports import evaluate_export as runner
    from ppds_bench.store.folder import Store

    with handle_errors():
        place = Store(store)
        paths = paths_of(
            data_dir=data_dir,
            train=train,
            test=test,
            schema=schema,
            config_dir=config_dir,
            inception_weights=inception_weights,
        )
        given = ExternalSamples(
            samples.expanduser(),
            layout.value if layout else None,
            None if pixel_range is None else _parse_range(pixel_range),
            labels.value if labels else None,
        )
        record = runner.evaluate(
            given, name, overrides or [], place, paths, cores=jobs, progress=terminal.Bars()
        )
    terminal.show_result(record, place.root, as_json=as_json)
    raise typer.Exit(1 if record["failures"] or record["metric_failures"] else 0)


def _parse_range(text: str) -> tuple[float, float]:
    from ppds_bench.core import UsageError

    try:
        black, white = map(float, text.split(":"))
    except ValueError:
        raise UsageError(f"Cannot read --range {text}. Write BLACK:WHITE, such as -1:1.") from None
    return black, white
