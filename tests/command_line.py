"""Runs commands in this process, with stdout and stderr apart."""

import inspect

from typer.testing import CliRunner

# Before Click 8.2, which the lowest Typer rules out, a runner mixes the two streams unless told.
_APART = {"mix_stderr": False} if "mix_stderr" in inspect.signature(CliRunner).parameters else {}
RUNNER = CliRunner(**_APART)
