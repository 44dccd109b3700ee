"""The `ppds` command. Heavy imports sit inside the commands, so that help is instant."""

# ruff: noqa: I001
import atexit
import gc

# Importing a module adds its commands, and help lists them in this order.
from ppds_bench.cli import run, describe, sweep, report, experiment, evaluate, audit, export, check  # noqa: F401
from ppds_bench.cli.shared import app, spell_what_cannot_be_encoded


def main() -> None:
    spell_what_cannot_be_encoded()
    gc.set_threshold(50_000)  # At the default, collections take a tenth of the libraries' import.
    atexit.register(gc.freeze)  # Skips the garbage collection at exit, which takes up to 0.5 s.
    app(prog_name="ppds")
