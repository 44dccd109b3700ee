"""Turns command-line overrides into frozen, validated settings."""

from ppds_bench.config.compose import compose_run
from ppds_bench.config.settings import RunConfig

__all__ = ["RunConfig", "compose_run"]
