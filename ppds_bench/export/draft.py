"""A draft of the facts that a holder may declare public, and that an export will then show."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ppds_bench.config import compose, schema_file
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError
from ppds_bench.data.images import appraisal
from ppds_bench.data.images.survey import KINDS
from ppds_bench.data.images.tallies import Tallies
from ppds_bench.export import placing
from ppds_bench.pipeline.paths import Paths

RARE = 5
"""A class of fewer units is not drafted: its name could point to them."""


def write(overrides: Sequence[str], paths: Paths, out: Path) -> Json:
    if others := [key for key in compose.split(overrides) if not key.lower().startswith("data.")]:
        raise UsageError(f"ppds describe takes only data.* settings. Drop {others[0]}.")
    config = paths.configure(["method=real", "classifiers=[]", *overrides])
    own, facts = paths.own(config), config.dataset.facts
    assert facts
    part = own.train
    held = Tallies(part, part.rows).holders()
    classes = config.data.classes or tuple(name for name in facts.classes if held[name] >= RARE)
    rows = part.among(part.rows, classes)
    kinds = Tallies(part, rows).kinds()
    deep = {
        dict(facts.ranges)[kind]
        for kind in KINDS[1:]
        if kinds[kind] > appraisal.STRAY_SHARE * sum(kinds.values())
    }
    drafted = {
        "unit": config.data.unit,
        "size": config.data.count or appraisal.rounded(Tallies(part, rows).units),
        "classes": classes,
        "shape": facts.shape,
        # Files of several depths keep their own scales, which one range cannot say.
        "range": config.data.range or (None if len(deep) > 1 else min(deep, default=(0, 255))),
    }
    with placing.placed(out, folder=False) as file:
        file.write_text(schema_file.as_text(drafted), encoding="utf-8")
    notes = appraisal.notes(own, replace(facts, classes=classes))
    return {"format": OUTPUT_FORMAT, "schema": drafted, "file": str(out), "notes": notes}
