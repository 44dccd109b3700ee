"""The vocabulary that every other package shares."""

from ppds_bench.core.errors import JobError, PpdsError, PrivacyError, UsageError
from ppds_bench.core.records import Records, Schema

__all__ = ["JobError", "PpdsError", "PrivacyError", "Records", "Schema", "UsageError"]
