"""Train on synthetic texts, and test on real ones."""

from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.kinds.text.metrics.sets import Sets


def _measure(metric: Metric, sets: Sets) -> Measured:
    """A value for each classifier. The first has the metric's own name."""
    values = {}
    for place, (scorer, figures) in enumerate(sets.comparison.answers):
        values[f"{metric.name}_{scorer}" if place else metric.name] = metric.value(
            figures["accuracy"],
            f"{metric.label} ({scorer})",
            real=sets.real_scores(scorer).get("accuracy"),
            samples=sets.comparison.samples,
        )
    return Measured(values)


ACCURACY = Metric(
    "Accuracy",
    "higher",
    "Test accuracy of classifiers trained on the synthetic texts",
    "answers",
    _measure,
)
