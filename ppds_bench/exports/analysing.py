"""The estimates and intervals of an export's declared analyses. They need no real data."""

from pathlib import Path

from ppds_bench.core import OUTPUT_FORMAT, Json, UsageError
from ppds_bench.core.errors import DamagedError
from ppds_bench.exports import manifest
from ppds_bench.store.analysis_table import terms_of
from ppds_bench.store.files import read_generator
from ppds_bench.store.fits import GENERATOR

_UNBOUNDED = (
    "In {name!r}, the model or one of its replicates gave no estimate, so the interval is "
    "unbounded. The data is too small or too uneven for this analysis at this ε."
)


def analyse(folder: Path, config_dir: Path | None = None) -> Json:
    export = manifest.read(folder, config_dir)
    analyses, schema, method = export.kind.analyses, export.schema, export.manifest.method.name
    if not (models := analyses.models(schema)):
        raise UsageError(
            f"{folder} has no analyses. The holder declares them in the schema, before the fit."
        )
    path = export.verified(GENERATOR)
    try:
        found = analyses.of_generator(schema, read_generator(path))
    except (DamagedError, ValueError, LookupError):
        raise UsageError(f"{path} is missing or damaged. Copy or export it again.") from None
    if not found:
        raise UsageError(
            f"{folder} was made by {method}, which does not measure declared analyses, so no "
            "interval would be valid. Ask the data holder for a release by aim."
        )
    record: Json = {"format": OUTPUT_FORMAT, "method": method}
    record |= {"analyses": found, "analysis_models": models}
    if reason := analyses.missing_intervals(schema):
        return record | {"warnings": [reason]}
    unbounded = (name for name, _, _, figures in terms_of(record) if figures["low"] is None)
    return record | {"warnings": [_UNBOUNDED.format(name=n) for n in dict.fromkeys(unbounded)]}
