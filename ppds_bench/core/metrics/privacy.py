"""The privacy metrics."""

from ppds_bench.core.metrics.metric import Metric

METRICS: tuple[Metric, ...] = ()
