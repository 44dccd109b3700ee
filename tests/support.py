"""Small datasets, handles and fits that the tests share."""

import math
import time

import torch

from ppds_bench.config import compose_run
from ppds_bench.core import Schema
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Plan
from ppds_bench.privacy.stream import SecretStream
from ppds_bench.verify.trial import CPU, blobs, fitted, same_state, sampled  # noqa: F401

PRIVATE = ["dp_merf", "gs_wgan", "dpgan", "dp_cgan", "dp_sinkhorn", "dp_gmm"]
SOK = ["dp_merf", "gs_wgan", "dpgan", "dp_cgan", "dp_sinkhorn", "dpgen"]


def schema_of(shape=(1, 8, 8), classes=3, size=120):
    return Schema(shape, tuple(map(str, range(classes))), size)


def handle(records, schema, release, multiplier=0.0, seed=0):
    """A handle with one release at a chosen noise multiplier, and its ledger."""
    budget = Budget(Plan((release,)), 1.0, 1e-5, {release.name: multiplier})
    ledger = Ledger(budget, SecretStream(CPU, seed))
    return PrivateData(records, schema, ledger), ledger


def method_of(name, *overrides, profile="smoke"):
    return compose_run([f"method={name}", f"profile={profile}", *overrides]).method.build()


def wait_for(store, pattern, process):
    while not any(store.glob(pattern)):
        assert process.poll() is None, process.communicate()
        time.sleep(0.002)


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
