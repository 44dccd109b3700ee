"""The large draws of the analysed columns that a generator holds, beside its own arrays."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.tables.columns import Table

RELEASE = "analyses"
"""The name of the release that they come from."""
REPLICATES = 20
_VALUES, _MISSING, _LENGTHS = "analyses.values", "analyses.missing", "analyses.lengths"


class Draws(NamedTuple):
    """Rows of values, in the columns of `terms.analysed_part`."""

    fitted: Floats
    """From the model of the real rows."""
    replicates: Sequence[Floats]
    """From each model that was fitted to a cohort of those rows. There may be none."""

    def to_state(self) -> ArrayState:
        """A generator's arrays must be finite, so missing values are marked apart."""
        values = np.concatenate([self.fitted, *self.replicates])
        lengths = np.array([len(rows) for rows in (self.fitted, *self.replicates)])
        return {_VALUES: np.nan_to_num(values), _MISSING: np.isnan(values), _LENGTHS: lengths}

    @classmethod
    def of(cls, state: ArrayState, part: Table) -> Self | None:
        """Those of a generator, or None if its method does not measure analyses."""
        if _VALUES not in state:
            return None
        values, lengths = np.where(state[_MISSING], np.nan, state[_VALUES]), state[_LENGTHS]
        is_whole = len(lengths) in (1, REPLICATES + 1) and lengths.min() > 0
        if not is_whole or values.shape != (lengths.sum(), len(part.columns)):
            raise ValueError("its draws do not suit the analyses")
        fitted, *replicates = np.split(values, lengths.cumsum()[:-1])
        return cls(fitted, replicates)
