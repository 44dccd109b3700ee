"""`ppds check`."""

from typing import Annotated

import typer

from ppds_bench.cli.shared import (
    DEFAULT_CONFIG_DIR,
    ConfigDir,
    Jobs,
    JsonOption,
    app,
    handle_errors,
)


@app.command()
def check(
    method: Annotated[str, typer.Argument(metavar="METHOD", help="A name from `ppds list`.")],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as method.steps=50."),
    ] = None,
    config_dir: ConfigDir = DEFAULT_CONFIG_DIR,
    jobs: Jobs = None,
    as_json: JsonOption = False,
) -> None:
    """Run the contract tests on a method, such as your plug-in.

    Example: ppds check dp_merf

    They fit it to a few made-up records, with the settings of profile=smoke.
    """
    from ppds_bench.check import checker as runner
    from ppds_bench.cli import terminal

    with handle_errors():
        config = runner.configure(method, overrides or [], config_dir.expanduser())
        record = runner.check(config, terminal.Bars(), jobs)
    if as_json:
        terminal.show_json(record)
    else:
        rows = [[name, *found.values()] for name, found in record["checks"].items()]
        terminal.show_table([["Check", "Result", ""], *rows])
        verdict = "passed. That is evidence, not a proof" if record["passed"] else "failed"
        terminal.show_lines(f"{record['method']} {verdict}.")
    raise typer.Exit(0 if record["passed"] else 1)
