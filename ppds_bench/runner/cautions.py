"""Warnings about a run on a user's own data."""

from ppds_bench.runner.cell import Cell
from ppds_bench.runner.store import Record


def after(cell: Cell, results: Record) -> list[str]:
    return []
