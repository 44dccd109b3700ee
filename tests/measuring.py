"""The quality metrics of records that a test chooses."""

from dataclasses import dataclass, replace

from ppds_bench.config import compose_run
from ppds_bench.core.progress import Progress
from ppds_bench.data import datasets
from ppds_bench.kinds.images import writer
from ppds_bench.pipeline.measuring import comparing
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.store.folder import Store

TRAIN, TEST = (datasets.load("digits", None, part) for part in ("train", "test"))


@dataclass(frozen=True)
class Given(Paths):
    real: tuple = (TRAIN, TEST)

    def splits(self, config, store):
        train, test = self.real
        return datasets.split(train, lambda: test, len(train), hold_out=False)


def cell_of(root, *overrides, real=(TRAIN, TEST), **paths):
    config = compose_run(["method=noise", "dataset=digits", *overrides])
    classes = config.schema.classes[: real[0].y.max() + 1]
    schema = replace(config.schema, shape=real[0].x.shape[1:], classes=classes)
    dataset = replace(config.dataset, schema=schema)
    store = Store(root)
    store.create()
    return Run(replace(config, dataset=dataset), store, 1, Progress(), Given(real=real, **paths))


def measure(cell, records, outcomes=None):
    def make(work, out):
        return {"inputs": {}, "seconds": 0.0, **writer.write([records], cell.config.schema, out)}

    sampled = cell.store.produce("samples", records.digest()[:16], "", (), make, print)
    return comparing.measure(cell, sampled, outcomes or {})
