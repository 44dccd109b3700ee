"""The types and errors that every other package shares."""

from ppds_bench.core.errors import JobError, PpdsError, PrivacyError, UsageError
from ppds_bench.core.records import Json, Records, Schema

OUTPUT_FORMAT = 1
"""Of what --json prints, where that is not a stored record."""

__all__ = ["JobError", "Json", "PpdsError", "PrivacyError", "Records", "Schema", "UsageError"]
