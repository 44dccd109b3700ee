"""`ppds report`."""

from pathlib import Path
from typing import Annotated

import typer

from ppds_bench.cli.shared import DEFAULT_STORE, JsonOption, StoreOption, app, handle_errors, path


@app.command()
def report(
    out: Annotated[Path, typer.Option(parser=path, help="The folder to write.")] = Path(
        "ppds-report"
    ),
    store: StoreOption = DEFAULT_STORE,
    committed: Annotated[
        bool, typer.Option(help="Show the results that ship with ppds beside the store's.")
    ] = True,
    as_json: JsonOption = False,
) -> None:
    """Write tables (CSV, Markdown, LaTeX), figures (PDF, PNG) and an HTML page from stored results.

    Example: ppds report --out report

    It trains nothing. In an existing folder it replaces only the files that it wrote itself.
    """
    from ppds_bench.cli import terminal
    from ppds_bench.report import overview, writing
    from ppds_bench.store.folder import Store

    with handle_errors():
        made = writing.report(Store(store), out, with_committed=committed)
    for warning in made.warnings:
        terminal.Bars().note(f"Warning. {warning}")
    if as_json:
        terminal.show_json(made.record())
        return
    for section in made.sections:
        if grid := overview.terminal_grid(section):
            terminal.show_lines(section.title)
            terminal.show_table(grid, right=range(1, len(grid[0])))
    terminal.show_lines(
        *overview.terminal_notes(made.sections, made.unfinished),
        f"Page    {made.out / 'index.html'}",
        f"Tables  {made.out / 'tables'}, and all together in report.md and report.tex",
        f"Figures {made.out / 'figures'}",
    )
