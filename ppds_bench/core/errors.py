"""Errors whose message is written for the user."""


class PpdsError(Exception):
    """An expected failure, shown without a traceback."""

    exit_code = 1


class UsageError(PpdsError):
    """A mistake in the command or its files. The message names the cause and the remedy."""

    exit_code = 2


def refuse(problem: str) -> None:
    raise UsageError(problem)


class DamagedError(UsageError):
    """A stored file is not as ppds wrote it."""


class JobError(PpdsError):
    """A stage could not produce its result."""


class StoppedError(JobError):
    """The facts that a private fit learnt under noise admit no generator."""


class PrivacyError(JobError):
    """A method asked for something that its privacy plan does not cover."""


class NotApplicableError(Exception):
    """A check or an attack has no meaning for this method. The message says why."""
