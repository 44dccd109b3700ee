"""`ppds experiment`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from ppds_bench.core import Json
    from ppds_bench.experiment.outputs import Outputs
    from ppds_bench.experiment.running import Runner


@app.command()
def experiment(
    file: Annotated[
        Path, typer.Argument(parser=path, metavar="FILE", help="An experiment file, or sok.")
    ],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[KEY=VALUE]...", help="Settings that beat the file's, such as profile=smoke."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(parser=path, help="The folder to write. The default has the file's name."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the runs and the files; run nothing.")
    ] = False,
    committed: Annotated[
        bool, typer.Option(help="Use the results that ship with ppds, where they are current.")
    ] = True,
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
    """Run what an experiment file still lacks, and write its tables and figures.

    Example: ppds experiment paper.yaml --out paper

    Run the same command again to resume it, or after you have edited the file.
    """
    from ppds_bench.cli import sweep_display, terminal
    from ppds_bench.experiment import outputs
    from ppds_bench.experiment.design import Design
    from ppds_bench.experiment.file import find
    from ppds_bench.experiment.running import Runner
    from ppds_bench.report import folder, pictures, reading
    from ppds_bench.report.sections import slug
    from ppds_bench.store.folder import Store
    from ppds_bench.store.formats import AUDITS

    with handle_errors():
        paths = paths_of(
            data_dir=data_dir,
            train=train,
            test=test,
            schema=schema,
            config_dir=config_dir,
            inception_weights=inception_weights,
        )
        design = Design(find(file), overrides or [], paths)
        out = (out or Path(file.stem)).expanduser().absolute()
        bars = terminal.Bars()
        user_store = Store(store)
        shipped = Store(reading.COMMITTED)
        manifest = f".ppds-experiment-{slug(file.stem)}.json"
        made, names = outputs.Outputs(), outputs.names(design)
        folder.check(out, user_store, shipped)
        folder.require_free(out, names, manifest)
        runner = Runner(
            design, user_store, shipped if committed else None, paths, jobs, bars, dry_run
        )
        if runner.account:
            bars.note(f"With these fits, the ε spent would be {runner.account['spent_after']:.4g}.")
        if not dry_run:
            runner.run(sweep_display.live)
            audits = [dict(audit) for audit in user_store.records(AUDITS)]
            read = pictures.reader(user_store, shipped)
            made = outputs.outputs(design, runner.outcomes, read, audits)
            made.warnings += folder.write(out, made.files, manifest)
    files = [str(out / name) for name in (names if dry_run else made.files)]
    errors = [f"{o.work.label}: {error}" for o in runner.outcomes for error in o.errors]
    for line in [*(f"Warning. {warning}" for warning in made.warnings), *errors]:
        bars.note(line)
    if as_json:
        terminal.show_json(_record(runner, out, files, made.warnings))
    else:
        _show(runner, made, files)
    raise typer.Exit(1 if errors else 0)


def _record(runner: "Runner", out: Path, files: list[str], warnings: list[str]) -> "Json":
    """Return what --json prints."""
    from ppds_bench.core import OUTPUT_FORMAT

    cells = [
        {"cell": o.work.label, "state": o.state, "runs": [r.id for r in o.runs], "errors": o.errors}
        for o in runner.outcomes
    ]
    return {
        "format": OUTPUT_FORMAT,
        "out": str(out),
        "files": files,
        "cells": cells,
        "warnings": warnings,
        **runner.account,
    }


def _show(runner: "Runner", made: "Outputs", files: list[str]) -> None:
    """Print the tables, or a dry run's list of runs, and then the files."""
    from ppds_bench.cli import terminal
    from ppds_bench.report.formats.csv_markdown import plain_grid

    if runner.dry_run:
        terminal.show_table([["Run", "State"], *([o.work.label, o.state] for o in runner.outcomes)])
    for table in made.tables:
        terminal.show_lines(table.title)
        terminal.show_table(plain_grid(table), right=range(1, len(table.header)))
    terminal.show_lines(*files)
