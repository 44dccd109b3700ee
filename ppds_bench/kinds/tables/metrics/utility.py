"""Train on synthetic rows, and test on real ones."""

from ppds_bench.core.interfaces.metric import Better, Measured, Metric
from ppds_bench.kinds.tables.metrics.sets import Rows

BOOSTED_TREES = "boosted_trees"
"""The scorer that leads the results."""


def _metric(label: str, summary: str, better: Better = "higher") -> Metric:
    """It is the figure of the metric's name, and has no value for the other kind of target."""

    def measure(metric: Metric, rows: Rows) -> Measured:
        if not rows.answers or metric.name not in rows.answers[0][1]:
            return Measured()
        parts, first = (
            {name: scores[metric.name] for name, scores in rows.answers},
            rows.answers[0][0],
        )
        value = metric.value(
            parts[first],
            label if first == BOOSTED_TREES else f"{label} ({first})",
            real=rows.baseline(first).get(metric.name),
            reason="The test rows' targets do not vary enough." if parts[first] is None else None,
            samples=len(rows.values("synthetic")),
            parts=parts,
        )
        return Measured({metric.name: value})

    return Metric(label, better, summary, "answers", measure)


ACCURACY = _metric("Accuracy", "Test accuracy of models trained on the synthetic rows")
PRECISION = _metric("Macro precision", "Their macro precision")
RECALL = _metric("Macro recall", "Their macro recall")
F1 = _metric("Macro F1", "Their macro F1")
AUROC = _metric("AUROC", "Their area under the ROC curve")
AUPRC = _metric("AUPRC", "Their average precision")
R2 = _metric("R²", "Share of a numeric target's variance that models of the synthetic rows explain")
RMSE = _metric("RMSE", "Their root mean squared error", "lower")
MEAN_ERROR = _metric("Mean absolute error", "Their mean absolute error", "lower")
MEDIAN_ERROR = _metric("Median absolute error", "Their median absolute error", "lower")
MAPE = _metric(
    "MAPE", "Their mean absolute error, as a share of each target that is not 0", "lower"
)
