"""The docs' table of what a release of the spoken digits keeps, and shows."""

import statistics
from typing import Any

from scripts.docs.markdown_tables import Lines, table
from scripts.reproduction import reproduce

_FIGURES = {
    "accuracy": ("Accuracy of the CNN", ".1%"),
    "word_error": ("Word error of `openai/whisper-tiny`", ".2f"),
    "speaker_verification": ("Speaker verification: EER", ".2f"),
    "clip_membership_auroc": ("Clip membership: AUROC", ".2f"),
}


@table
def spoken_digits() -> Lines:
    fits = [reproduce.fits_of(f"dp_gmm-fsdd-eps{eps}") for eps in (10, 1)]
    (copied,) = reproduce.runs_of("real-fsdd-non_private")
    yield "Spoken digits", "ε = 10", "ε = 1", "Real value", "Training clips as samples"
    for name, (label, spelling) in _FIGURES.items():
        cells = []
        for runs in fits:
            values: list[Any] = [run["metric_details"][name]["value"] for run in runs]
            mean, low, high = (format(f(values), spelling) for f in (statistics.mean, min, max))
            cells.append(f"{mean} ({low}–{high})")
        real = format(fits[0][0]["metric_details"][name]["real"], spelling)
        leaked = copied["metric_details"].get(name)
        yield label, *cells, real, format(leaked["value"], spelling) if leaked else ""
