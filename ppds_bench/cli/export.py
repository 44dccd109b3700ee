"""`ppds export`, and what its recipient runs: `ppds sample` and `ppds analyse`."""

from pathlib import Path
from typing import Annotated

import typer

from ppds_bench.cli.shared import (
    DEFAULT_CONFIG_DIR,
    DEFAULT_STORE,
    ConfigDir,
    JsonOption,
    StoreOption,
    app,
    handle_errors,
    path,
)

Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        help="For images: npz, or png for folders of PNGs. For a table, a file beside "
        "samples.csv: parquet, xlsx, sav, dta or xpt.",
    ),
]
ExportFolder = Annotated[
    Path, typer.Argument(parser=path, help="A folder that `ppds export` wrote.")
]
# No default: ./ppds-config may lie inside the export, and a config folder names code to import.
OwnConfigDir = Annotated[
    Path | None,
    typer.Option(
        parser=path, envvar="PPDS_CONFIG_DIR", help="Your own methods. There is no default."
    ),
]


@app.command()
def export(
    run: Annotated[str, typer.Argument(help="A run's id, or its start. See `ppds status`.")],
    out: Annotated[Path, typer.Option(parser=path, help="A new or empty folder.")],
    file_format: Format = None,
    title: Annotated[str | None, typer.Option(help="The release's name, for the sheet.")] = None,
    holder: Annotated[str | None, typer.Option(help="Who holds the data, for the sheet.")] = None,
    purpose: Annotated[
        str | None, typer.Option(help="What the release is for, for the sheet.")
    ] = None,
    allow_no_guarantee: Annotated[
        bool,
        typer.Option("--allow-no-guarantee", help="Export a generator that may reveal your data."),
    ] = False,
    store: StoreOption = DEFAULT_STORE,
    config_dir: ConfigDir = DEFAULT_CONFIG_DIR,
    as_json: JsonOption = False,
) -> None:
    """Write a run's samples, generator and privacy sheet, to hand out."""
    from ppds_bench.cli import terminal
    from ppds_bench.exports import folder as runner
    from ppds_bench.exports.signing_page import Particulars
    from ppds_bench.store import run_table
    from ppds_bench.store.folder import Store
    from ppds_bench.store.totals import one_store_line

    with handle_errors():
        place = out.expanduser().absolute()
        record = runner.export(
            Store(store),
            run,
            place,
            file_format=file_format and file_format.lower(),
            allow_no_guarantee=allow_no_guarantee,
            config_dir=config_dir.expanduser(),
            particulars=Particulars(title, holder, purpose),
        )
    for warning in record["warnings"]:
        terminal.Bars().note(f"Warning. {warning}")
    if as_json:
        terminal.show_json(record)
    else:
        others = record["other_fits"]
        data = record["built_in_dataset"] or "private data"
        terminal.show_lines(
            run_table.privacy_line(record["privacy"]),
            f"Other fits on {data} in this store: {others['private'] + others['unprotected']}.",
            *([one_store_line(others)] if "spent" in others else []),
            f"Checksum: {record['checksum']}",
            "",
            *(f"{name:15}{path}" for name, path in record["files"].items()),
        )


@app.command()
def sample(
    export: ExportFolder,
    count: Annotated[int, typer.Option("--n", "-n", help="How many samples to draw.")],
    out: Annotated[
        Path,
        typer.Option(
            parser=path,
            help="A new file, such as more.npz or more.csv, or a folder with --format png.",
        ),
    ],
    file_format: Format = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Repeat a draw. Without it, every draw is new.")
    ] = None,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Draw equally many of each class.")
    ] = False,
    where: Annotated[
        str | None,
        typer.Option(help="Draw only rows that meet a condition, such as 'age >= 65'."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The language model that writes texts, if it is not the default."),
    ] = None,
    config_dir: OwnConfigDir = None,
    as_json: JsonOption = False,
) -> None:
    """Draw more samples from an export. It needs no data and spends no privacy."""
    from ppds_bench.cli import terminal
    from ppds_bench.exports import sampling

    with handle_errors():
        record = sampling.draw(
            export.expanduser(),
            count,
            out.expanduser().absolute(),
            file_format=file_format and file_format.lower(),
            seed=seed,
            balanced=balanced,
            where=where,
            model=model,
            config_dir=config_dir.expanduser() if config_dir else None,
            progress=terminal.Bars(),
        )
    if as_json:
        terminal.show_json(record)
    else:
        path = record["files"]["samples"]
        terminal.show_lines(f"{record['samples']:,} samples, with --seed {record['seed']}: {path}")


@app.command()
def analyse(
    export: ExportFolder, config_dir: OwnConfigDir = None, as_json: JsonOption = False
) -> None:
    """Estimate an export's declared analyses, with 95% intervals that count the noise.

    It needs no data and spends no privacy.
    """
    from ppds_bench.cli import terminal
    from ppds_bench.exports import analysing
    from ppds_bench.store import analysis_table

    with handle_errors():
        record = analysing.analyse(export.expanduser(), config_dir and config_dir.expanduser())
    for warning in record["warnings"]:
        terminal.Bars().note(f"Warning. {warning}")
    if as_json:
        terminal.show_json(record)
    else:
        terminal.show_table(analysis_table.export_grid(record), right=(1, 2))
