"""The utility and fairness metrics that come from the classifiers' answers on the test set."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ppds_bench.core import Json
from ppds_bench.core.metrics import METRICS, Measured, Value
from ppds_bench.metrics.sets import Comparison
from ppds_bench.pipeline.workers import Outcome

LABELS = {
    "accuracy": "Accuracy",
    "precision": "Macro precision",
    "recall": "Macro recall",
    "f1": "Macro F1",
    "class_recall": "Recall of class",
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "worst_class_recall": "Worst-class recall",
    "recall_drop": "Drop in worst-class recall",
}


def answers(outcomes: Mapping[str, Outcome]) -> list[tuple[str, Json]]:
    """Each scored classifier's test figures. The first gives the headline: the CNN, if it can."""
    scored = [
        (name, {"accuracy": outcome["accuracy"]["test"], **outcome["classes"]["test"]})
        for name, outcome in outcomes.items()
        if "accuracy" in outcome
    ]
    return sorted(scored, key=lambda pair: pair[0] != "cnn")


def measure(name: str, sets: Comparison, scored: list[tuple[str, Json]]) -> Measured:
    real = sets.once(_baseline, lambda: _baseline(sets))

    def value(label: str, figure: Callable[[Json], float | None]) -> Value:
        blank = Value(name, label, METRICS[name].better, None, figure(real))
        if not scored:
            return replace(blank, reason="No classifier was scored. Set classifiers=[cnn], say.")
        parts = {classifier: figure(figures) for classifier, figures in scored}
        headline = scored[0][0]
        undefined = "The test set lacks a class that it needs, or the scores are not numbers."
        return replace(
            blank,
            label=f"{label} ({headline})",
            value=parts[headline],
            reason=undefined if parts[headline] is None else None,
            samples=sets.size("synthetic"),
            parts=parts,
        )

    label = LABELS[name]
    if name == "class_recall":
        values = {}
        for k, text in enumerate(sets.cell.config.schema.classes):
            values[f"{name}_{k}"] = value(f"{label} {text}", lambda f: f[name][k])  # noqa: B023
        return Measured(values)
    if name == "recall_drop":
        drop = value(label, lambda figures: _worst(real) - _worst(figures))
        return Measured({name: replace(drop, extractor=sets.lenet.description)})
    figure = _worst if name == "worst_class_recall" else lambda figures: figures[name]
    return Measured({name: value(label, figure)})


def _worst(figures: Json) -> float:
    return min(recall for recall in figures["class_recall"] if recall is not None)


def _baseline(sets: Comparison) -> Json:
    """The figures of the LeNet that was trained on the real training set for its features."""
    from scipy.special import softmax

    from ppds_bench.scorers.class_scores import class_scores

    test = sets.embedded("test", "lenet")
    scores = softmax(sets.lenet.logits(test.x), axis=1)
    labels = scores.argmax(1)
    return {"accuracy": (labels == test.y).mean(), **class_scores(test.y, labels, scores)}
