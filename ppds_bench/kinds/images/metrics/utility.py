"""The utility and fairness metrics that come from the classifiers' answers on the test set."""

from collections.abc import Callable
from dataclasses import replace

from ppds_bench.core import Json
from ppds_bench.core.interfaces.metric import Measured, Metric, Value
from ppds_bench.kinds.images.metrics.sets import Sets

Figure = Callable[[Json], float | None]


def _value(metric: Metric, sets: Sets, figure: Figure, label: str | None = None) -> Value:
    blank = metric.value(None, label, real=figure(_baseline(sets)))
    if not sets.answers:
        return replace(blank, reason="No classifier was scored. Set classifiers=[cnn], say.")
    parts = {classifier: figure(figures) for classifier, figures in sets.answers}
    headline = sets.answers[0][0]
    undefined = "The test set lacks a class that it needs, or the scores are not numbers."
    return replace(
        blank,
        label=f"{blank.label} ({headline})",
        value=parts[headline],
        reason=undefined if parts[headline] is None else None,
        samples=sets.samples,
        parts=parts,
    )


def _baseline(sets: Sets) -> Json:
    """The figures of the LeNet that was trained on the real training set for its features."""
    from scipy.special import softmax

    from ppds_bench.evaluation.scorers.class_scores import class_scores

    def make() -> Json:
        truth, scores = sets.images("test").y, softmax(sets.logits("test"), axis=1)
        labels = scores.argmax(1)
        return {"accuracy": (labels == truth).mean(), **class_scores(truth, labels, scores)}

    return sets.once(_baseline, make)


def _worst(figures: Json) -> float:
    return min(recall for recall in figures["class_recall"] if recall is not None)


def _of_answers(label: str, summary: str, figure: Figure | None = None) -> Metric:
    """A metric of the classifiers' answers. `figure` defaults to the one of the metric's name."""

    def measure(metric: Metric, sets: Sets) -> Measured:
        return Measured({metric.name: _value(metric, sets, figure or (lambda f: f[metric.name]))})

    return Metric(label, "higher", summary, "answers", measure, "lenet")


def _class_recall(metric: Metric, sets: Sets) -> Measured:
    def of(k: int, name: str) -> Value:
        return _value(metric, sets, lambda f: f["class_recall"][k], f"{metric.label} {name}")

    return Measured({f"{metric.name}_{k}": of(k, name) for k, name in enumerate(sets.classes)})


def _recall_drop(metric: Metric, sets: Sets) -> Measured:
    drop = _value(metric, sets, lambda figures: _worst(_baseline(sets)) - _worst(figures))
    return Measured({metric.name: replace(drop, extractor=sets.space("lenet").description)})


ACCURACY = _of_answers("Accuracy", "Test accuracy of classifiers trained on the synthetic set")
PRECISION = _of_answers("Macro precision", "Their macro precision")
RECALL = _of_answers("Macro recall", "Their macro recall")
F1 = _of_answers("Macro F1", "Their macro F1")
CLASS_RECALL = Metric(
    "Recall of class", "higher", "Their recall of each class", "answers", _class_recall, "lenet"
)
AUROC = _of_answers("AUROC", "Their area under the ROC curve, one class against the rest")
AUPRC = _of_answers("AUPRC", "Their average precision, one class against the rest")
WORST_CLASS_RECALL = _of_answers(
    "Worst-class recall", "Fairness: the recall of their worst class", _worst
)
RECALL_DROP = Metric(
    "Drop in worst-class recall",
    "lower",
    "Fairness: how far that falls short of real data's",
    "answers",
    _recall_drop,
    "lenet",
)
