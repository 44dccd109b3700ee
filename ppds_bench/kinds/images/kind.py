"""Images as a kind of data. Each part is imported when a command first needs it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from ppds_bench.core import Json, Records
from ppds_bench.core.facts import Facts
from ppds_bench.core.interfaces.kind import OPTIONAL_SETTINGS, Draw, Kind, Sampling
from ppds_bench.core.interfaces.method import ArrayState, Method
from ppds_bench.core.interfaces.report_layout import ReportLayout
from ppds_bench.core.seeds import public_seed
from ppds_bench.kinds.images.facts import usual_samples

if TYPE_CHECKING:
    from ppds_bench.kinds.images.evaluator import ImageEvaluator
    from ppds_bench.kinds.images.export_pages import ImagePages
    from ppds_bench.kinds.images.made_up import MadeUpImages
    from ppds_bench.kinds.images.reader import ImageReader
    from ppds_bench.kinds.images.writer import ImageWriter


class _ImageReport(ReportLayout):
    follows_sok = True
    headline_metrics = ()
    summary_metrics = ("is", "frechet", "fid")
    styles = {"is": ".2f", "frechet": ".1f", "fid": ".1f"}  # noqa: RUF012
    picture_title = "Each run's samples, with a column for each class"
    plots_title = "Attack curves, closest pairs and projections"
    selection_note = (
        "Accuracy in percent on the selection split, or on the test set where the row says so. "
        "Only shortlisted settings train the CNN, at each learning rate."
    )

    def has_default_samples(self, recorded: Json) -> bool:
        return bool(recorded["samples"] == usual_samples(recorded["dataset"]["size"]))


class Images(Kind):
    record = "image"
    settings = OPTIONAL_SETTINGS
    default_dataset, small_dataset = "mnist", "digits"
    normalises = True
    warp_strength = 0.3
    report_layout = _ImageReport()

    @cached_property
    def reader(self) -> ImageReader:
        from ppds_bench.kinds.images.reader import ImageReader

        return ImageReader()

    @cached_property
    def writer(self) -> ImageWriter:
        from ppds_bench.kinds.images.writer import ImageWriter

        return ImageWriter()

    @cached_property
    def evaluator(self) -> ImageEvaluator:
        from ppds_bench.kinds.images.evaluator import ImageEvaluator

        return ImageEvaluator()

    @cached_property
    def made_up(self) -> MadeUpImages:
        from ppds_bench.kinds.images.made_up import MadeUpImages

        return MadeUpImages()

    @cached_property
    def export_pages(self) -> ImagePages:
        from ppds_bench.kinds.images.export_pages import ImagePages

        return ImagePages()

    def wrap_method(
        self,
        method: Method,
        facts: Facts | None = None,
        delta: float = 1e-5,
        *,
        normalised: bool = True,
        learns_facts: bool = False,
    ) -> Method:
        from ppds_bench.kinds.images.methods.class_proportions import WithClassProportions
        from ppds_bench.kinds.images.methods.contrast import WithNormalisedContrast

        shares = facts.shares if facts else None
        read = facts.with_origin("read") if facts and learns_facts else []
        is_counted = bool(shares) or "classes" in read or "size" in read
        if normalised:
            method = WithNormalisedContrast(method, delta)
        return WithClassProportions(method, delta, is_counted, shares)

    def samples(self, draw: Draw, state: ArrayState, sampling: Sampling) -> Iterator[Records]:
        """In the fit's class shares, or else equal ones. Warps have their own random stream."""
        import torch

        from ppds_bench.kinds.images.methods import class_proportions
        from ppds_bench.kinds.images.warp import warp

        if sampling.balanced:
            state = {name: array for name, array in state.items() if name != class_proportions.KEY}
        warps = torch.Generator().manual_seed(public_seed(sampling.seed, "warp"))
        for batch in draw(state):
            if sampling.warp_strength:
                warped = warp(torch.from_numpy(batch.x), sampling.warp_strength, warps)
                batch = replace(batch, x=warped.contiguous().numpy())
            yield batch
