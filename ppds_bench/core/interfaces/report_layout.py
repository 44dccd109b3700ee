"""What a report shows for a kind of data."""

from ppds_bench.core import Json
from ppds_bench.core.facts import usual_samples


class ReportLayout:
    """The defaults serve a plug-in's kind too, so that a report needs no plug-in installed."""

    follows_sok = False
    """Whether the summary has the SoK's classifiers, and lists its methods that were not run."""
    headline_metrics: tuple[str, ...] | None = None
    """The first of these that was measured leads the report. Without one, a classifier does."""
    summary_metrics: tuple[str, ...] | None = None
    """Those of the main tables. For both of these, None means every metric that was measured."""
    styles: dict[str, str] = {}  # noqa: RUF012
    """The number format of each summary metric that does not have three decimals."""
    picture, picture_title = "picture", "Each run's samples"
    """Which of a run's files previews its samples, and the heading above those."""
    plots_title = "The metrics' plots"
    summary_note = "Each metric compares the samples with the training records."
    selection_note = "Accuracy in percent on the selection split."

    def settings(self, recorded: Json) -> Json:
        """Settings that tell rows apart, to add to a record's or to show in a shorter form."""
        return {}

    def has_default_samples(self, recorded: Json) -> bool:
        """Whether a private run drew the default number of samples for the size that it learnt."""
        return bool(recorded["samples"] == usual_samples(recorded["dataset"]["size"]))
