"""An export's README: what its recipient needs in order to use the samples."""

from ppds_bench.core import Json
from ppds_bench.core.escape import code_span
from ppds_bench.core.tables.columns import OTHER, Column, Table
from ppds_bench.kinds.images.writing import folder_names
from ppds_bench.kinds.tables.writing import spelt

_LOAD = {
    "csv": """\
import pandas as pd
rows = pd.read_csv("samples.csv", keep_default_na=False, na_values=[""])""",
    "npz": """\
import numpy as np
data = np.load("samples.npz")
images, labels, class_names = data["x"], data["y"], data["classes"]""",
    "png": """\
from pathlib import Path; from PIL import Image
files = sorted(Path("samples").glob("*/*.png"))
images, labels = [Image.open(f).copy() for f in files], [f.parent.name for f in files]""",
}


def of_table(manifest: Json, table: Table) -> str:
    parts = [
        "# Synthetic table",
        _opening(manifest, "rows"),
        f"```python\n{_LOAD['csv']}\n```",
        "## Columns",
        "\n".join(f"- {code_span(column.name)}: {values_of(column)}." for column in table.columns),
        "Real numbers beyond a column's range were clipped to it. A text that a spreadsheet would "
        "run as a formula starts with an added apostrophe.",
        "## With ppds",
        "```sh\n"
        "ppds evaluate . --test MY_ROWS.csv    # train on these, and test on your own\n"
        "ppds sample . --n 5000 --out more.csv # draw more\n"
        "```",
    ]
    return "\n\n".join(parts) + "\n"


def values_of(column: Column) -> str:
    """All that the export shows of a column, in words."""
    if not column.ordered:
        rest = f", and {code_span(OTHER)} for all the rest" if column.missing else ""
        return ", ".join(code_span(name) if name else "empty" for name in column.categories) + rest
    low, high, *special = (spelt(column, value) for value in (*column.bounds, *column.special))
    kinds = {"integer": "whole numbers", "real": "numbers", "date": "dates"}
    parts = [f"{kinds[column.kind]} from {low} to {high}"]
    if special:
        parts.append(f"with the frequent values {', '.join(special)}")
    if column.missing:
        marks = " or ".join(code_span(mark) if mark else "empty" for mark in column.missing)
        parts.append(f"{marks} where missing")
    return "; ".join(parts)


def _opening(manifest: Json, records: str) -> str:
    these = f"These {manifest['samples']:,} {records}"
    if manifest["privacy"]["guarantee"] != "dp":
        return f"{these} have no privacy guarantee: see `privacy.md`."
    return (
        f"{these} were made by a generator. "
        "`privacy.md` says what they may reveal of the real ones."
    )


def of_images(manifest: Json, kind: str) -> str:
    (channels, height, width), classes = manifest["shape"], manifest["classes"]
    if kind == "npz":
        labels = [f"`y` = {label}" for label in manifest["labels"]]
        pixels = "Values run from 0 (black) to 1 (white), shaped (images, channels, height, width)."
    else:
        labels = [f"Folder {code_span(name)}" for name in folder_names(classes)]
        pixels = "Values run from 0 (black) to 255 (white)."
    parts = [
        "# Synthetic images",
        _opening(manifest, "images"),
        f"```python\n{_LOAD[kind]}\n```",
        "## Labels",
        "\n".join(
            f"- {label}: {code_span(name)}" for label, name in zip(labels, classes, strict=True)
        ),
        "## Pixels",
        f"Each image is {height} × {width}, {'grey' if channels == 1 else 'RGB'}. {pixels}",
        "Any real image of another size was stretched to this one, each new pixel being the mean "
        f"of those that it covers. {_scale(manifest['ranges'])}Prepare your own images likewise.",
        "## With ppds",
        "```sh\n"
        "ppds evaluate . --test MY_IMAGES      # train on these, and test on your own\n"
        "ppds sample . --n 5000 --out more.npz # draw more\n"
        "```",
    ]
    return "\n\n".join(parts) + "\n"


def _scale(ranges: Json | None) -> str:
    if not ranges:
        return ""
    kinds = {"byte": "8-bit images", "integer": "deeper integers", "float": "floats"}
    spans = {name: "{:g} to {:g}".format(*ranges[kind]) for kind, name in kinds.items()}
    if len(set(spans.values())) == 1:
        return f"Real values from {spans['floats']} became black to white. "
    return f"Black to white was {', '.join(f'{span} for {name}' for name, span in spans.items())}. "
