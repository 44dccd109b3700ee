"""LOGAN's classifier, which tells released images from the attacker's reference data."""

import numpy as np
import torch
from torch import nn

from ppds_bench.core.arrays import Floats, Floats32

_WIDTH, _BATCH, _RATE = 256, 128, 3e-3
_PASSES, _LEAST_STEPS, _MOST_STEPS = 50, 100, 4000


def log_odds(released: Floats32, reference: Floats32, queries: Floats32, seed: int) -> Floats:
    """Each query's log-odds of being released, by a classifier that overfits on purpose."""
    sides = torch.from_numpy(released), torch.from_numpy(reference)
    steps = np.clip(_PASSES * len(released) // _BATCH, _LEAST_STEPS, _MOST_STEPS)
    labels = (torch.arange(2 * _BATCH) < _BATCH).float()[:, None]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = nn.Sequential(
            nn.Linear(queries.shape[1], _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, 1),
        )
        optimiser = torch.optim.Adam(network.parameters(), _RATE, fused=True)
        for _ in range(steps):
            batch = torch.cat([side[torch.randint(len(side), (_BATCH,))] for side in sides])
            loss = nn.functional.binary_cross_entropy_with_logits(network(batch), labels)
            if loss < 1e-4:  # Nothing is left to learn, and subnormal gradients would be slow.
                break
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    with torch.no_grad():
        return network(torch.from_numpy(queries))[:, 0].double().numpy()
