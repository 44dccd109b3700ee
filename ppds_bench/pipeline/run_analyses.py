"""A run's declared analyses: each real estimate beside the synthetic one, for the holder alone."""

from collections.abc import Mapping
from typing import Any

from ppds_bench.core import Json
from ppds_bench.pipeline.run import Run
from ppds_bench.store.files import read_generator
from ppds_bench.store.fits import GENERATOR
from ppds_bench.store.formats import FITS, StoredSamples


def compared(run: Run, fitted: Mapping[str, Any], sampled: StoredSamples) -> Json:
    """The record's `analyses` and `analysis_models`. Both are empty if none is declared."""
    analyses, schema, found = run.config.kind.analyses, run.config.schema, {}
    if not (models := analyses.models(schema)):
        return {"analyses": {}, "analysis_models": {}}
    if "id" in fitted:
        path = run.store.folder(FITS, fitted["id"]) / GENERATOR
        found = analyses.of_generator(schema, read_generator(path, fitted["digest"]))
    if not found:
        found = _without_intervals(analyses.of_records(schema, run.samples(sampled)))
    real = analyses.of_records(schema, run.splits.train)
    if analyses.missing_intervals(schema):
        real = _without_intervals(real)
    for name, terms in found.items():
        for term, figures in terms.items():
            figures["real"] = real[name][term]
    return {"analyses": found, "analysis_models": models}


def _without_intervals(results: Json) -> Json:
    return {
        name: {term: figures | {"low": None, "high": None} for term, figures in terms.items()}
        for name, terms in results.items()
    }
