"""`ppds run`, `ppds budget`, `ppds list` and `ppds status`."""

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
def run(
    overrides: Overrides = None,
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
    """Fit a method, sample from it and score the samples.

    Example: ppds run method=gs_wgan dataset=mnist eps=10

    Run the same command again to resume it. `ppds list` shows what can be chosen, and
    `ppds list METHOD` that method's settings.
    """
    from ppds_bench.cli import terminal
    from ppds_bench.pipeline import commands as runner
    from ppds_bench.pipeline import reuse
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
        config = reuse.configure(overrides or [], place, paths)
        record = runner.run(config, place, paths, cores=jobs, progress=terminal.Bars())
    terminal.show_result(record, place.root, as_json=as_json)
    raise typer.Exit(1 if record["failures"] or record["metric_failures"] else 0)


@app.command()
def budget(
    overrides: Overrides = None,
    train: Train = None,
    test: Test = None,
    schema: SchemaFile = None,
    store: StoreOption = DEFAULT_STORE,
    config_dir: ConfigDir = DEFAULT_CONFIG_DIR,
    as_json: JsonOption = False,
) -> None:
    """Show a method's mechanisms, noise and cost, without training."""
    from ppds_bench.cli import terminal
    from ppds_bench.pipeline import commands as runner
    from ppds_bench.store.folder import Store

    with handle_errors():
        paths = paths_of(train=train, test=test, schema=schema, config_dir=config_dir)
        config = paths.configure(overrides or [])
        record = runner.budget(config, Store(store), paths, terminal.Bars())
    if as_json:
        terminal.show_json(record)
    else:
        terminal.show_budget(record)


@app.command("list")
def list_choices(
    method: Annotated[str | None, typer.Argument(help="Show this method's settings.")] = None,
    config_dir: ConfigDir = DEFAULT_CONFIG_DIR,
    as_json: JsonOption = False,
) -> None:
    """Show what can be chosen."""
    from ppds_bench.cli import terminal
    from ppds_bench.config import catalogue

    with handle_errors():
        folder = config_dir.expanduser()
        record = (
            catalogue.method_settings(method, folder) if method else catalogue.all_choices(folder)
        )
    if as_json:
        terminal.show_json(record)
    elif method:
        terminal.show_settings(record)
    else:
        terminal.show_choices(record)


@app.command()
def status(store: StoreOption = DEFAULT_STORE, as_json: JsonOption = False) -> None:
    """Show what is stored, running or failed."""
    from ppds_bench.cli import terminal
    from ppds_bench.pipeline import commands as runner
    from ppds_bench.store.folder import Store

    with handle_errors():
        record = runner.status(Store(store))
    if as_json:
        terminal.show_json(record)
    else:
        terminal.show_status(record)
