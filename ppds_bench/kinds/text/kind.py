"""Text as a kind of data. Each part is imported when a command first needs it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ppds_bench.core import Json, Records
from ppds_bench.core.facts import Facts
from ppds_bench.core.interfaces.kind import Draw, Kind, Sampling, built_in_kind
from ppds_bench.core.interfaces.method import ArrayState, Method
from ppds_bench.core.interfaces.report_layout import ReportLayout
from ppds_bench.kinds.text.export_pages import TextPages
from ppds_bench.kinds.text.facts import default_samples
from ppds_bench.kinds.text.schema import TextSchema

if TYPE_CHECKING:
    from ppds_bench.kinds.text.evaluator import TextEvaluator
    from ppds_bench.kinds.text.made_up import MadeUpTexts
    from ppds_bench.kinds.text.reader import TextReader
    from ppds_bench.kinds.text.writer import TextWriter


class _TextReport(ReportLayout):
    headline_metrics = ("accuracy", "word_cosine")
    summary_metrics = ("accuracy", "perplexity", "frechet", "word_cosine", "text_lengths")
    styles = {"perplexity": ".0f"}  # noqa: RUF012
    summary_note = (
        "Classifiers train on the synthetic texts, and are tested on real ones. Perplexity is a "
        "public language model's. The other metrics compare the samples with the training texts."
    )

    def has_default_samples(self, recorded: Json) -> bool:
        return bool(recorded["samples"] == default_samples(recorded["dataset"]["size"]))


class Text(Kind):
    record = "text"
    builds_on = "tables"
    schema_type = TextSchema
    settings = ("balanced", "attack")
    default_dataset, small_dataset = "banking77", "requests"
    report_layout = _TextReport()
    export_pages = TextPages()

    @cached_property
    def reader(self) -> TextReader:
        from ppds_bench.kinds.text.reader import TextReader

        return TextReader()

    @cached_property
    def writer(self) -> TextWriter:
        from ppds_bench.kinds.text.writer import TextWriter

        return TextWriter()

    @cached_property
    def evaluator(self) -> TextEvaluator:
        from ppds_bench.kinds.text.evaluator import TextEvaluator

        return TextEvaluator()

    @cached_property
    def made_up(self) -> MadeUpTexts:
        from ppds_bench.kinds.text.made_up import MadeUpTexts

        return MadeUpTexts()

    def wrap_method(
        self,
        method: Method,
        facts: Facts | None = None,
        delta: float = 1e-5,
        *,
        normalised: bool = True,
        learns_facts: bool = False,
    ) -> Method:
        """Labelled texts are drawn in their classes' noised shares, as images are."""
        if facts and not facts.classes:
            return method
        images = built_in_kind("images")
        return images.wrap_method(method, facts, delta, normalised=False, learns_facts=learns_facts)

    def samples(self, draw: Draw, state: ArrayState, sampling: Sampling) -> Iterator[Records]:
        return built_in_kind("images").samples(draw, state, sampling)
