"""The docs' tables of what synthetic texts keep of Banking77, and how they read."""

import json
import statistics
from typing import Any

from ppds_bench.core.escape import markdown_text
from ppds_bench.store.formats import RUNS
from scripts.docs.markdown_tables import Lines, table
from scripts.reproduction import reproduce

_ROWS = {
    "dp_text-banking77-eps10": "`dp_text`, ε = 10",
    "dp_text-banking77-eps1": "`dp_text`, ε = 1",
    "dp_text-banking77-eps10-embedded": "`dp_text`, ε = 10, the first fit alone",
    "dp_text-banking77-eps1-codes": "`dp_text`, ε = 1, `class_names=false`",
    "independent-banking77-eps10": "`independent`, ε = 10",
    "independent-banking77-eps1": "`independent`, ε = 1",
}
_COLUMNS = {
    "accuracy": ("TF-IDF SVM", ".1%"),
    "accuracy_logistic_reg": ("On embeddings", ".1%"),
    "perplexity": ("Perplexity", ".0f"),
    "word_cosine": ("Word cosine", ".2f"),
    "text_lengths": ("Length TVD", ".2f"),
    "frechet": ("Fréchet", ".2f"),
}


@table
def text_results() -> Lines:
    def means(cell: str, field: str) -> list[str]:
        fits: list[Any] = [run["metric_details"] for run in reproduce.fits_of(cell)]
        return [
            format(statistics.mean(fit[name][field] for fit in fits), spelling)
            if name in fits[0]
            else ""
            for name, (_, spelling) in _COLUMNS.items()
        ]

    yield "Texts", "Fits", *(label for label, _ in _COLUMNS.values())
    yield "Real", "", *means("dp_text-banking77-eps10-embedded", "real")
    for cell, label in _ROWS.items():
        if fits := len(reproduce.fits_of(cell)):
            yield label, fits, *means(cell, "value")


@table
def text_samples() -> Lines:
    [run] = reproduce.runs_of(next(iter(_ROWS)))
    path = reproduce.COMMITTED.folder(RUNS, run["id"]) / "examples.json"
    yield "Class", "Text"
    for example in json.loads(path.read_text("utf-8"))["examples"]:
        yield markdown_text(example["label"]), markdown_text(example["text"])
