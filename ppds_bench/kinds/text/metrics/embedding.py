"""The sentence embeddings on which scorers train and the Fréchet distance is measured."""

from collections.abc import Sequence

import numpy as np

from ppds_bench.core.arrays import Floats32

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_MOST_KEPT = 100_000
_known: dict[str, Floats32] = {}


def embedded(texts: Sequence[str]) -> Floats32:
    """A row of length 1 for each text. A process works each one out once."""
    from ppds_bench.kinds.text import networks

    if len(_known) > _MOST_KEPT:
        _known.clear()
    new = sorted(set(texts) - set(_known))
    found = networks.embeddings(ENCODER, new).numpy()
    _known.update(zip(new, found, strict=True))
    return np.array([_known[text] for text in texts], np.float32).reshape(-1, found.shape[1])
