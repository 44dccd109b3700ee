"""Small datasets, handles and fits that the tests share."""

import math
import time
from dataclasses import replace

import numpy as np
import torch

from ppds_bench.check.contract import Contract
from ppds_bench.check.trial import CPU, fitted, same_state  # noqa: F401
from ppds_bench.config import compose_run, plugins
from ppds_bench.core import Schema, published, registry
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.kinds.images.made_up import MadeUpImages, blobs  # noqa: F401
from ppds_bench.pipeline.sample import all_at_once as sampled  # noqa: F401
from ppds_bench.pipeline.scoring import workers
from ppds_bench.pipeline.scoring.score import job_of
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Plan
from ppds_bench.privacy.stream import SecretStream


def _plan(name):
    config = compose_run([f"method={name}", "profile=smoke"])
    return config.method.build().plan(config.schema, config.eps)


METHODS = registry.groups("method")["all"]
_OF_IMAGES = [name for name, e in registry.built_in("method").items() if e.takes("images")]
PRIVATE = [name for name in _OF_IMAGES if _plan(name).releases]
"""Every built-in method for images that makes a noised release."""
TABLE_METHODS = [*registry.groups("method")["tables"], "independent"]
SOK = published.methods()


def job(name, backend="fast", seed=0, splits=("test",), rate=None, epochs=None):
    return replace(job_of(name, backend, seed), splits=splits, rate=rate, epochs=epochs)


def predict(name, train, queries, *, seed, backend, scores=None):
    if scores is None:
        scores = np.zeros((len(queries), train.y.max(initial=0) + 1))
    return job(name, backend, seed).predict(train, queries, scores)


def metrics_needing(*needs):
    return [
        name
        for name, entry in registry.built_in("metric").items()
        if entry.takes("images") and plugins.metric(name, None).needs in needs
    ]


def schema_of(shape=(1, 8, 8), classes=3, size=120):
    return Schema(shape, tuple(map(str, range(classes))), size)


def image_contract(method, schema=MadeUpImages.schema, **options):
    return Contract(method, MadeUpImages(), schema, **options)


def scored(jobs, train, splits, classes=10, cores=1):
    schema = schema_of(classes=classes)
    return workers.score(
        jobs, train, splits, evaluator=Evaluator(), schema=schema, device="cpu", cores=cores
    )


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
