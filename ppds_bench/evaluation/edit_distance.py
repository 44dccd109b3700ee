"""The edit distance between sequences of whole numbers."""

import numpy as np

from ppds_bench.core.arrays import Ints


def edit_distances(first: Ints, second: Ints) -> Ints:
    """Levenshtein's distance for each pair of lines. -1 fills a line after its end."""
    lengths, others = (first >= 0).sum(1), (second >= 0).sum(1)
    steps, pairs = np.arange(second.shape[1] + 1), np.arange(len(first))
    costs, found = np.tile(steps, (len(first), 1)), others.copy()
    for step in range(1, first.shape[1] + 1):
        replaced = costs[:, :-1] + (second != first[:, [step - 1]])
        best = np.column_stack([costs[:, 0] + 1, np.minimum(replaced, costs[:, 1:] + 1)])
        costs = np.minimum.accumulate(best - steps, 1) + steps
        found = np.where(lengths == step, costs[pairs, others], found)
    return found
