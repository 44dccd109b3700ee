"""Speech as a kind of data. Records are sounds, and the image methods model their spectrograms."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.facts import Facts
from ppds_bench.core.interfaces.kind import Draw, Kind, Sampling, built_in_kind
from ppds_bench.core.interfaces.method import ArrayState, Method
from ppds_bench.core.interfaces.report_layout import ReportLayout
from ppds_bench.core.seeds import public_generator
from ppds_bench.kinds.speech import spectrograms
from ppds_bench.kinds.speech.clips import SpeechSchema, speech
from ppds_bench.kinds.speech.facts import default_samples

if TYPE_CHECKING:
    from ppds_bench.kinds.speech.evaluator import SpeechEvaluator
    from ppds_bench.kinds.speech.export_pages import SpeechPages
    from ppds_bench.kinds.speech.made_up import MadeUpClips
    from ppds_bench.kinds.speech.reader import SpeechReader
    from ppds_bench.kinds.speech.writer import SpeechWriter


class _SpeechReport(ReportLayout):
    headline_metrics = ("accuracy", "word_error")
    summary_metrics = ("accuracy", "word_error", "voice_distinctiveness", "speaker_verification")
    picture_title = "Spectrograms of each run's samples, with a column for each class"
    summary_note = (
        "Classifiers train on the synthetic sound, and are tested on real clips. The word error is "
        "Whisper's, among the classes' words. An equal error rate of 0.5 is a guess's."
    )

    def has_default_samples(self, recorded: Json) -> bool:
        dataset = recorded["dataset"]
        return bool(recorded["samples"] == default_samples(dataset["size"], dataset["shape"][0]))


class Speech(Kind):
    record = "clip"
    builds_on = "images"
    schema_type = SpeechSchema
    settings = ("balanced", "evaluation")
    default_dataset, small_dataset = "fsdd", "vowels"
    report_layout = _SpeechReport()

    @cached_property
    def reader(self) -> SpeechReader:
        from ppds_bench.kinds.speech.reader import SpeechReader

        return SpeechReader()

    @cached_property
    def writer(self) -> SpeechWriter:
        from ppds_bench.kinds.speech.writer import SpeechWriter

        return SpeechWriter()

    @cached_property
    def evaluator(self) -> SpeechEvaluator:
        from ppds_bench.kinds.speech.evaluator import SpeechEvaluator

        return SpeechEvaluator()

    @cached_property
    def made_up(self) -> MadeUpClips:
        from ppds_bench.kinds.speech.made_up import MadeUpClips

        return MadeUpClips()

    @cached_property
    def export_pages(self) -> SpeechPages:
        from ppds_bench.kinds.speech.export_pages import SpeechPages

        return SpeechPages()

    def wrap_method(
        self,
        method: Method,
        facts: Facts | None = None,
        delta: float = 1e-5,
        *,
        normalised: bool = True,
        learns_facts: bool = False,
    ) -> Method:
        """As for images. Spectrograms span their range already, so no contrast is measured."""
        images = built_in_kind("images")
        return images.wrap_method(method, facts, delta, normalised=False, learns_facts=learns_facts)

    def modelled_schema(self, schema: Schema) -> Schema:
        return spectrograms.picture_schema(speech(schema))

    def modelled_records(self, records: Records, schema: Schema) -> Records:
        return spectrograms.pictures(records, speech(schema))

    def samples(self, draw: Draw, state: ArrayState, sampling: Sampling) -> Iterator[Records]:
        from ppds_bench.kinds.speech import vocoder

        random = public_generator(sampling.seed, "vocoder")
        for batch in built_in_kind("images").samples(draw, state, sampling):
            yield batch if sampling.real_data else vocoder.clips(batch, speech(draw.schema), random)
