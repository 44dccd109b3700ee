"""What the commands share: the application, its options, and how errors are shown."""

import codecs
import contextlib
import importlib.metadata
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ppds_bench.pipeline.paths import Paths

app = typer.Typer(
    help="A benchmark for differentially private data synthesis.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ppds {importlib.metadata.version('ppds')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def path(text: str | Path) -> Path:
    """Parse a path, and refuse an empty one.

    An unset shell variable gives an empty word, which `Path` would take for this folder.
    """
    if not str(text).strip():
        raise typer.BadParameter("The path is empty. Name a file or folder, or leave it out.")
    return Path(text)


Overrides = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as method=dp_gmm eps=1."),
]
StoreOption = Annotated[
    Path,
    typer.Option(
        "--store", parser=path, envvar="PPDS_STORE", help="The folder that keeps results."
    ),
]
DataDir = Annotated[
    Path | None,
    typer.Option(
        parser=path,
        envvar="PPDS_DATA_DIR",
        help="A folder with the built-in datasets. Without it, download them.",
    ),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use. The default is all.")]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON object, and nothing else.")
]
Train = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="Your own table or database URL, or your own images."),
]
Test = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="Your test data. Without it, a part of --train is held out."),
]
SchemaFile = Annotated[
    Path | None,
    typer.Option("--schema", parser=path, help="Public facts of your data. See `ppds describe`."),
]
ConfigDir = Annotated[
    Path,
    typer.Option(
        parser=path, envvar="PPDS_CONFIG_DIR", help="Your methods, grids and saved winners."
    ),
]
InceptionWeights = Annotated[
    Path | None,
    typer.Option(
        parser=path,
        envvar="PPDS_INCEPTION_WEIGHTS",
        help="FID's weights file. Without it, download them.",
    ),
]
DEFAULT_STORE = Path("ppds-store")
DEFAULT_CONFIG_DIR = Path("ppds-config")
_SPELLED = {
    **{"ε": "eps", "δ": "delta", "σ": "sigma", "μ": "mu", "τ": "tau", "∞": "inf"},
    **{"≥": ">=", "≤": "<=", "−": "-", "–": "-", "±": "+/-", "×": "x", "→": "->", "†": "+"},
}


def spell_what_cannot_be_encoded() -> None:
    """A pipe on Windows has a code page such as cp1252, without ε. JSON is ASCII already."""

    def spell(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        lacking = error.object[error.start : error.end]
        return "".join(_SPELLED.get(char) or ascii(char)[1:-1] for char in lacking), error.end

    codecs.register_error("ppds", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="ppds")


def paths_of(train: str | None = None, test: str | None = None, **paths: Path | None) -> "Paths":
    from ppds_bench.core.sources import source_of
    from ppds_bench.pipeline.paths import Paths

    return Paths(
        train=None if train is None else source_of(train),
        test=None if test is None else source_of(test),
        **{name: each and each.expanduser().absolute() for name, each in paths.items()},
    )


@contextlib.contextmanager
def handle_errors() -> Iterator[None]:
    """Keep stdout for the result, and turn expected failures into a message and an exit code."""
    from ppds_bench.core import PpdsError
    from ppds_bench.core.escape import visible

    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except (PpdsError, OSError) as error:
        typer.echo(visible(f"Error: {error}"), err=True)
        raise typer.Exit(getattr(error, "exit_code", 1)) from None
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command to resume.", err=True)
        raise typer.Exit(130) from None
