"""What the real rows show about the rules. It is exact, and so for the holder's terminal alone."""

from collections.abc import Callable

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.rules import declaring, keeping
from ppds_bench.kinds.tables.rules.derived import Construction, construction
from ppds_bench.kinds.tables.rules.evaluation import Rows
from ppds_bench.kinds.tables.rules.syntax import names_in
from ppds_bench.kinds.tables.text import RawTable
from ppds_bench.kinds.tables.user_table import values_of

_TRIAL_ROWS = 5000


def _ruled(table: Table, text: RawTable) -> tuple[Table, Floats]:
    """The columns that the rules use, and their values."""
    used = {name for clause in construction(table).clauses for name in names_in(clause.condition)}
    columns = tuple(column for column in table.columns if column.name in used)
    narrow = Table(columns, table.target, analyses=table.analyses, rules=table.rules)
    return narrow, values_of(text, narrow)


def check(table: Table, text: RawTable, report: Callable[[str], None]) -> None:
    """Report what would keep the rules from working with these rows and their columns."""
    if not table.rules:
        return
    columns = dict(zip(table.names, table.columns, strict=True))
    for clause in construction(table).clauses:
        if problem := declaring.misuse(clause.condition, columns, allow_rare=True):
            report(f"In the rule `{clause.rule}`, {problem}.")
            return
    narrow, values = _ruled(table, text)
    built = construction(narrow)
    rows = Rows(narrow, built.mended(values))
    if 2 * np.count_nonzero(rows.broken(built.clauses)) > len(values):
        worst = max(built.clauses, key=lambda clause: rows.broken([clause]).sum())
        report(f"Most rows break a rule, chiefly `{worst.rule}`, and are left out. Correct it.")
    elif problem := _too_rare(built, values):
        report(problem)


def _too_rare(built: Construction, values: Floats) -> str | None:
    """Says if hardly any row obeys the rules by chance, and no construction keeps them."""
    random, least = np.random.default_rng(0), keeping.LEAST_OBEYING
    modelled = built.modelled_records(Records(values)).x
    rows = random.integers(len(modelled), size=(_TRIAL_ROWS, modelled.shape[1]))
    unrelated = np.take_along_axis(modelled, rows, 0)
    if keeping.repaired(built, unrelated, random)[1].mean() >= least:
        return None
    return (
        f"Under {least:.0%} of rows with unrelated columns obey the rules, which is too few to "
        f"draw from. {keeping.commonest_fault(built, unrelated)} Loosen it, or leave it out."
    )


def notes(table: Table, text: RawTable) -> list[str]:
    """How many rows break each rule, and what becomes of them."""
    if not table.rules:
        return []
    narrow, values = _ruled(table, text)
    built, lines = construction(narrow), []
    real, mended = Rows(narrow, values), Rows(narrow, built.mended(values))
    for rule in dict.fromkeys(table.rules):
        clauses = [clause for clause in built.clauses if clause.rule == rule]
        left_out = mended.broken(clauses) > 0
        fates = {"Left out": left_out, "Computed again": (real.broken(clauses) > 0) & ~left_out}
        lines += [
            f"{fate}, for breaking `{rule}`: {which.sum():,} of {len(values):,} rows."
            for fate, which in fates.items()
            if which.any()
        ]
    return lines or ["No row breaks a rule."]
