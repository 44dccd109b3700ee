"""A draft of the facts that a holder may declare public, and that an export will then show."""

from collections.abc import Sequence
from pathlib import Path

from ppds_bench.config.overrides import split
from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError
from ppds_bench.core.facts import RECORD
from ppds_bench.exports import atomic_write
from ppds_bench.pipeline.paths import Paths


class _Guessing(Paths):
    guesses = True


def write(overrides: Sequence[str], paths: Paths, out: Path) -> Json:
    if others := [key for key in split(overrides) if not key.lower().startswith("data.")]:
        raise UsageError(f"ppds describe takes only data.* settings. Drop {others[0]}.")
    paths = _Guessing(**vars(paths))
    config = paths.configure(["eps=inf", "classifiers=[]", *overrides], needs_method=False)
    draft = config.kind.reader.draft(paths.user_data(config), config.data, config.dataset.facts)
    if config.unit_stated:
        draft.facts["unit"] = draft.facts["unit"] or RECORD
    draft.typed.update(["unit", "size"] if config.data.count else ["unit"])
    with atomic_write.atomic_output(out, folder=False) as file:
        file.write_text(draft.text(), encoding="utf-8")
    return {"format": OUTPUT_FORMAT, "schema": draft.facts, "file": str(out), "notes": draft.notes}
