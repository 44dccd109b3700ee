"""Command-line overrides → frozen, validated settings."""

from ppds_bench.config.compose import choices, compose_run, read_choice
from ppds_bench.config.settings import RunConfig

__all__ = ["RunConfig", "choices", "compose_run", "read_choice"]
