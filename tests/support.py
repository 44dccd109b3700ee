"""Small datasets, handles and fits that the tests share."""

import math

import numpy as np
import torch

from ppds_bench.config import compose_run
from ppds_bench.core import Records, Schema
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Plan
from ppds_bench.privacy.stream import SecretStream
from ppds_bench.runner import fit, sample
from ppds_bench.runner.progress import Progress

CPU = torch.device("cpu")
PRIVATE = ["dp_merf", "gs_wgan", "dpgan", "dp_cgan", "dp_sinkhorn", "dp_gmm"]
SOK = ["dp_merf", "gs_wgan", "dpgan", "dp_cgan", "dp_sinkhorn", "dpgen"]


def schema_of(shape=(1, 8, 8), classes=3, size=120):
    return Schema(shape, tuple(map(str, range(classes))), size)


def blobs(schema, seed=0, count=None, shares=None):
    """Each class is a smooth pattern of its own, under a random brightness and pixel noise."""
    random, count = np.random.default_rng(seed), schema.size if count is None else count
    coarse = np.random.default_rng(99).random((schema.n_classes, schema.shape[0], 4, 4))
    patterns = torch.nn.functional.interpolate(
        torch.tensor(coarse, dtype=torch.float32), schema.shape[1:], mode="bilinear"
    ).numpy()
    y = random.choice(schema.n_classes, count, p=shares)
    x = patterns[y] * random.uniform(0.7, 1, (count, 1, 1, 1)).astype(np.float32)
    x += 0.1 * random.standard_normal(x.shape, dtype=np.float32)
    return Records(x.clip(0, 1), y)


def handle(records, schema, release, multiplier=0.0, seed=0):
    """A handle with one release at a chosen noise multiplier, and its ledger."""
    budget = Budget(Plan((release,)), 1.0, 1e-5, {release.name: multiplier})
    ledger = Ledger(budget, SecretStream(CPU, seed))
    return PrivateData(records, schema, ledger), ledger


def method_of(name, *overrides, profile="smoke"):
    return compose_run([f"method={name}", f"profile={profile}", *overrides]).method.build()


def fitted(method, records, schema, eps=10.0, **options):
    budget = calibrate(method.plan(schema, eps), eps, 1e-5)
    options = {"seed": 0, "secret_seed": 1, "device": CPU, "progress": Progress(), **options}
    return fit.fit(method, records, schema, budget, **options)


def sampled(method, state, schema, count, device=CPU):
    options = {"seed": 0, "warp_strength": 0, "device": device, "progress": Progress()}
    batches = list(sample.draw(method, state, schema, count, **options))
    return Records(np.concatenate([b.x for b in batches]), np.concatenate([b.y for b in batches]))


def same_state(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


def parameters(module):
    return sum(math.prod(p.shape) for p in module.parameters())


def per_example_loop(network, inputs, loss, clip):
    """The clipped gradient sum, by plain autograd on one row at a time."""
    total = 0
    for row in inputs:
        parts = torch.autograd.grad(loss(network(row[None])).sum(), list(network.parameters()))
        gradient = torch.cat([part.flatten() for part in parts])
        total = total + gradient * min(1, clip / float(gradient.norm()))
    return total
