"""`ppds sweep`."""

from typing import Annotated

import typer

from ppds_bench.cli.shared import (
    DEFAULT_CONFIG_DIR,
    DEFAULT_STORE,
    ConfigDir,
    DataDir,
    InceptionWeights,
    JsonOption,
    Overrides,
    SchemaFile,
    StoreOption,
    Test,
    Train,
    app,
    handle_errors,
    paths_of,
)


@app.command()
def sweep(
    overrides: Overrides = None,
    data_dir: DataDir = None,
    train: Train = None,
    test: Test = None,
    schema: SchemaFile = None,
    store: StoreOption = DEFAULT_STORE,
    config_dir: ConfigDir = DEFAULT_CONFIG_DIR,
    inception_weights: InceptionWeights = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Jobs at once. The default is one for each core.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the jobs and estimate the time; run nothing.")
    ] = False,
    save_winners: Annotated[
        bool, typer.Option("--save-winners", help="Let later runs use the winning settings.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Tune methods by the SoK's protocol, and score each winner five times.

    Example: ppds sweep method=dp_merf,dpgan dataset=mnist scenario=eps1,half

    It takes the settings of `ppds run`, and also repeats=N, grid=none, protocol.NAME=VALUE and
    executor=slurm. Several values of a method's setting, as in method.epochs=2,5, replace its grid.
    Run the same command again to resume it, and `ppds report` for the tables.
    """
    from ppds_bench.cli import sweep_display, terminal
    from ppds_bench.config.sweep import compose_sweep
    from ppds_bench.store.folder import Store
    from ppds_bench.sweep import winners
    from ppds_bench.sweep.driver import Driver

    with handle_errors():
        paths = paths_of(
            data_dir=data_dir,
            train=train,
            test=test,
            schema=schema,
            config_dir=config_dir,
            inception_weights=inception_weights,
        )
        settings = compose_sweep(overrides or [], paths.configure, paths.config_dir)
        driver = Driver(settings, Store(store), paths, jobs, keeps_total=not dry_run)
        note = terminal.Bars().note
        if save_winners:
            winners.check(driver.plans, driver.store, config_dir.expanduser())
        for line in driver.charges.notes():
            note(line)
        if dry_run:
            record = driver.dry_run()
        else:
            with sweep_display.live() as watch:
                record = driver.run(watch, note)
            saved = []
            if save_winners:
                saved = winners.save(driver.plans, driver.store, config_dir.expanduser(), note)
            record["saved_winners"] = saved
    if as_json:
        if not dry_run:
            sweep_display.show_caveats_of_winners(record)
        terminal.show_json(record)
    elif dry_run:
        sweep_display.show_jobs(record)
    else:
        sweep_display.show_sweep(record)
    if not dry_run and sweep_display.show_problems(record):
        raise typer.Exit(1)
