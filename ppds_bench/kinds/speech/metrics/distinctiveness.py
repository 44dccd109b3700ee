"""The gain of voice distinctiveness, as the VoicePrivacy challenge of 2022 defines it.

D is the mean similarity of one speaker's clips, less that of two speakers' clips. The gain is 10
log10 of the samples' D over the training clips' D, so at 0 dB voices differ as real ones do.
"""

import math

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.speech import clips
from ppds_bench.kinds.speech.metrics.sets import Sets
from ppds_bench.kinds.speech.metrics.voices import sums_by


def similarities(voices: Floats, speakers: Ints) -> Floats:
    """The mean cosine between two speakers' clips. No clip is compared with itself."""
    names, sums, counts = sums_by(speakers, voices)
    kept = (names != 0) & (counts > 1)
    if kept.sum() < 2:
        raise Undefined("It needs two named speakers, with two clips each.")
    sums, counts = sums[kept], counts[kept]
    return (sums @ sums.T - np.diag(counts)) / (np.outer(counts, counts) - np.diag(counts))


def distinctiveness(matrix: Floats) -> float:
    is_diagonal = np.eye(len(matrix), dtype=bool)
    return float(abs(matrix[is_diagonal].mean() - matrix[~is_diagonal].mean()))


def gain(synthetic: Floats, real: Floats) -> float:
    """In decibels, from the two matrices of similarities."""
    return 10 * math.log10(max(distinctiveness(synthetic), 1e-9) / max(distinctiveness(real), 1e-9))


def _measure(metric: Metric, sets: Sets) -> Measured:
    def matrix(records_of: Role) -> Floats:
        if not (speakers := sets.speakers(records_of)).any():
            whose = "samples" if records_of == "synthetic" else "real clips"
            raise Undefined(f"The {whose} name no speaker.")
        if records_of != "test":
            return similarities(sets.voices(sets.read(records_of)), speakers)
        unseen = sets.held_out[1]  # The other half has trained the embedding.
        return similarities(sets.voices(unseen), clips.speakers(unseen))

    value = compared(metric, lambda role: gain(matrix(role), matrix("train")), sets.samples)
    return Measured({metric.name: value})


VOICE_DISTINCTIVENESS = Metric(
    "Gain of voice distinctiveness",
    "higher",
    "How well named synthetic speakers differ, in decibels above the real ones",
    "sets",
    _measure,
)
