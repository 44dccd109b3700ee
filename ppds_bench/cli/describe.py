"""`ppds describe`."""

from pathlib import Path
from typing import Annotated

import typer

from ppds_bench.cli.shared import (
    DEFAULT_CONFIG_DIR,
    ConfigDir,
    JsonOption,
    app,
    handle_errors,
    path,
    paths_of,
)


@app.command()
def describe(
    train: Annotated[str, typer.Option(metavar="PATH", help="Your own data, as for `ppds run`.")],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as data.unit=patient."),
    ] = None,
    out: Annotated[Path, typer.Option(parser=path, help="A new file.")] = Path("schema.yaml"),
    config_dir: ConfigDir = DEFAULT_CONFIG_DIR,
    as_json: JsonOption = False,
) -> None:
    """Draft the public facts of your data, for you to check and pass as --schema.

    Example: ppds describe --train scans --out schema.yaml

    What it reads from the records is commented out, and does nothing until you uncomment it.
    It leaves out the exact size, exact extremes, rare values, and columns of names or ids.
    """
    from ppds_bench.cli import terminal
    from ppds_bench.exports import schema_draft

    with handle_errors():
        paths = paths_of(train=train, config_dir=config_dir)
        record = schema_draft.write(overrides or [], paths, out.expanduser().absolute())
    if as_json:
        terminal.show_json(record)
    else:
        text = Path(record["file"]).read_text("utf-8")
        advice = f"Open {record['file']}, and uncomment the lines that are public."
        terminal.show_lines(*record["notes"], "", text, advice)
