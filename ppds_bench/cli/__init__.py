"""The `ppds` command. Heavy imports sit inside the commands, so that help is instant."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="A benchmark for differentially private data synthesis.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Overrides = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as method=dp_gmm eps=1."),
]
StoreOption = Annotated[
    Path, typer.Option("--store", envvar="PPDS_STORE", help="The folder that keeps results.")
]
DataDir = Annotated[
    Path | None,
    typer.Option(envvar="PPDS_DATA_DIR", help="A folder of IDX files. Without it, download them."),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use. The default is all.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
DEFAULT_STORE = Path("ppds-store")


@app.command()
def run(
    overrides: Overrides = None,
    data_dir: DataDir = None,
    store: StoreOption = DEFAULT_STORE,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Fit a method, sample from it and score the samples.

    Example: ppds run method=gs_wgan dataset=mnist eps=10

    Run the same command again to resume it. `ppds list` shows what can be chosen, and
    `ppds list METHOD` that method's settings.
    """
    from ppds_bench.cli import terminal
    from ppds_bench.config import compose_run
    from ppds_bench.runner import run as runner
    from ppds_bench.runner.store import Store

    with _working():
        place = Store(store)
        record = runner.run(
            compose_run(overrides or []),
            place,
            data_dir=data_dir and data_dir.expanduser(),
            cores=jobs,
            progress=terminal.Bars(),
        )
    record["files"] = {name: str(place.root / path) for name, path in record["files"].items()}
    if as_json:
        terminal.show_caveats(record)
    (terminal.show_json if as_json else terminal.show_run)(record)
    raise typer.Exit(1 if record["failures"] else 0)


@app.command()
def budget(overrides: Overrides = None, as_json: Json = False) -> None:
    """Show a method's mechanisms, use counts and noise, without training."""
    from ppds_bench.cli import terminal
    from ppds_bench.config import compose_run
    from ppds_bench.runner import run as runner

    with _working():
        record = runner.budget(compose_run(overrides or []))
    (terminal.show_json if as_json else terminal.show_budget)(record)


@app.command("list")
def list_choices(
    method: Annotated[str | None, typer.Argument(help="Show this method's settings.")] = None,
    as_json: Json = False,
) -> None:
    """Show what can be chosen."""
    from ppds_bench.cli import terminal
    from ppds_bench.config import catalogue

    with _working():
        record = catalogue.method_settings(method) if method else catalogue.everything()
    show = terminal.show_settings if method else terminal.show_choices
    (terminal.show_json if as_json else show)(record)


@app.command()
def status(store: StoreOption = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show what is stored, running or failed."""
    from ppds_bench.cli import terminal
    from ppds_bench.runner import run as runner
    from ppds_bench.runner.store import Store

    with _working():
        record = runner.status(Store(store))
    (terminal.show_json if as_json else terminal.show_status)(record)


@contextlib.contextmanager
def _working() -> Iterator[None]:
    """Keep stdout for the result, and turn expected failures into a message and an exit code."""
    from ppds_bench.core import PpdsError

    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (PpdsError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(getattr(error, "exit_code", 1)) from None
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command to resume.", err=True)
        raise typer.Exit(130) from None


def main() -> None:
    app(prog_name="ppds")
