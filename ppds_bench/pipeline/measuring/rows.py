"""The metrics of one synthetic table."""

from collections.abc import Mapping
from dataclasses import replace

from ppds_bench.core import Json
from ppds_bench.core.arrays import Floats
from ppds_bench.core.parts.metric import Measured, Metric, Value
from ppds_bench.evaluation.comparison import Role
from ppds_bench.kinds.tables.metrics import utility
from ppds_bench.kinds.tables.metrics.sets import Rows
from ppds_bench.pipeline.measuring.cache import cached
from ppds_bench.pipeline.run import Run
from ppds_bench.pipeline.scoring import score, workers
from ppds_bench.store.formats import StoredSamples

VERSION = 1
"""Raise it when what all these metrics share changes."""


class Measuring:
    def __init__(self, run: Run, sampled: StoredSamples, outcomes: Mapping[str, Json]) -> None:
        assert run.config.dataset.table
        self._run, self._sampled, self._table = run, sampled, run.config.dataset.table
        self._rows = Rows(self._table, self._read, utility.answers(outcomes), self._baseline)

    def one(self, metric: Metric) -> Measured:
        inputs = {
            **self._real,
            "metric": metric.name,
            "metric_version": metric.version,
            "samples": self._sampled["digest"],
            "classifiers": self._rows.answers if metric.needs == "answers" else None,
        }
        return cached(self._run, inputs, lambda: metric.measure(metric, self._rows))

    @property
    def _real(self) -> Json:
        splits = {
            "train": self._run.splits.train.digest(),
            "test": self._run.splits.test.digest(),
        }
        return {"version": VERSION, "table": self._table.digest, "splits": splits}

    def _read(self, role: Role) -> Floats:
        if role == "synthetic":
            return self._run.samples(self._sampled).x
        splits = self._run.splits
        if role == "train":
            return splits.train.x
        return splits.test.x[
            : 0 if splits.test is splits.train else None
        ]  # A recipient has one set.

    def _baseline(self, scorer: str) -> Json:
        """It is stored once, for all the runs on these rows."""
        run = self._run
        if not len(self._read("test")):
            return {}
        job = replace(score.job_of(scorer, "fast", 0, data="tables"), table=self._table)

        def make() -> Measured:
            splits = {"test": run.splits.test}
            [(_, outcome)] = workers.score(
                [job], self._run.splits.train, splits, n_classes=0, device="cpu", cores=1
            )
            return Measured(
                {"real": Value("real", "", "higher", 0.0, parts=utility.figures(outcome))}
            )

        inputs = self._real | {"metric": "real rows", "scorer": [scorer, job.version]}
        return cached(run, inputs, make).values["real"].parts or {}
