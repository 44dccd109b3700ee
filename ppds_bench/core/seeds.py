"""The public random stream's seeds, one for each stage of a run."""

import numpy as np

_STREAMS = ("fit", "sample", "warp", "resnet", "dropout", "attack", "calibration", "vocoder")
GENERATOR_SEEDS = 2**62
"""A NumPy generator's seed is drawn below this."""


def public_seed(seed: int, stream: str) -> int:
    return int(np.random.SeedSequence([seed, _STREAMS.index(stream)]).generate_state(1)[0])


def public_generator(seed: int, stream: str) -> np.random.Generator:
    """The generator that `devices.numpy_generator` gives at the start of that stage.

    PyTorch's stream is a Mersenne Twister, as NumPy's `RandomState` is, so this needs no PyTorch.
    """
    twister = np.random.RandomState(public_seed(seed, stream))
    high, low = twister.randint(2**32, size=2, dtype=np.uint32).tolist()
    return np.random.default_rng((high << 32 | low) % GENERATOR_SEEDS)
