"""Train on the synthetic sound, and test on real clips."""

from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.kinds.speech.metrics.sets import Sets


def _measure(metric: Metric, sets: Sets) -> Measured:
    if not sets.answers:
        reason = "No classifier was scored. Set classifiers=[cnn], say."
        return Measured({metric.name: metric.value(None, reason=reason)})
    parts = {name: figures["accuracy"] for name, figures in sets.answers}
    first = sets.answers[0][0]
    real = sets.real_scores(first).get("accuracy")
    label = f"{metric.label} ({first})"
    value = metric.value(parts[first], label, real=real, samples=sets.samples, parts=parts)
    return Measured({metric.name: value})


ACCURACY = Metric(
    "Accuracy",
    "higher",
    "Test accuracy of classifiers trained on the synthetic sound",
    "answers",
    _measure,
)
