"""What the README and the privacy sheet of an export say of images."""

from ppds_bench.core import Json, Schema
from ppds_bench.core.escape import code_span
from ppds_bench.core.interfaces.export_pages import ORIGINS, ExportPages
from ppds_bench.kinds.images.writer import folder_names

_LOAD = {
    "npz": """\
import numpy as np
data = np.load("samples.npz")
images, labels, class_names = data["x"], data["y"], data["classes"]""",
    "png": """\
from pathlib import Path; from PIL import Image
files = sorted(Path("samples").glob("*/*.png"))
images, labels = [Image.open(f).copy() for f in files], [f.parent.name for f in files]""",
}


class ImagePages(ExportPages):
    title = "Synthetic images"
    one_record = "one labelled image"
    public_facts = "Class names and other facts"
    meant_to_show = (
        "what each class\n  looks like and how common it is. "
        "That can say something about a person in such a class"
    )
    test_file = "MY_IMAGES"

    def readme(self, manifest: Json, schema: Schema, file_format: str | None) -> list[str]:
        channels, height, width = schema.shape
        if file_format == "png":
            labels = [f"Folder {code_span(name)}" for name in folder_names(schema.classes)]
            pixels = "to 255 (white)."
        else:
            labels = [f"`y` = {label}" for label in manifest["labels"]]
            pixels = "to 1 (white), shaped (images, channels, height, width)."
        named = zip(labels, schema.classes, strict=True)
        return [
            f"```python\n{_LOAD[file_format or 'npz']}\n```",
            "## Labels",
            "\n".join(f"- {label}: {code_span(name)}" for label, name in named),
            "## Pixels",
            f"Each image is {height} × {width}, {'grey' if channels == 1 else 'RGB'}. "
            f"Values run from 0 (black) {pixels}",
            "Any real image of another size was stretched to this one, each new pixel being the "
            f"mean of those that it covers. {_scale(manifest['ranges'])}"
            "Prepare your own images likewise.",
        ]

    def facts(self, manifest: Json, schema: Schema, records: str) -> list[str]:
        def line(fact: str, text: str) -> str:
            return f"{text}: {ORIGINS[manifest['origins'][fact]]}."

        channels, height, width = schema.shape
        return [
            line("classes", f"The classes ({', '.join(map(code_span, schema.classes))})"),
            self.size(manifest, records),
            line("colour", "The images are grey" if channels == 1 else "The images have colour"),
            line("sides", f"They were read as {height} × {width} pixels"),
            line("range", "The range of their pixel values"),
        ]

    def group_limits(self, manifest: Json) -> list[str]:
        if manifest["origins"]["classes"] != "learnt":
            return []
        return ["The table does not cover a class name that only they have: enough images show it."]


def _scale(ranges: Json | None) -> str:
    if not ranges:
        return ""
    kinds = {"byte": "8-bit images", "integer": "deeper integers", "float": "floats"}
    spans = {name: "{:g} to {:g}".format(*ranges[kind]) for kind, name in kinds.items()}
    # Said of every dataset, since whether any file was DICOM is a fact about the records.
    dicom = "A DICOM file with a window, or in colour, was scaled by its own tags instead. "
    if len(set(spans.values())) == 1:
        return f"Real values from {spans['floats']} became black to white. {dicom}"
    listed = ", ".join(f"{span} for {name}" for name, span in spans.items())
    return f"Black to white was {listed}. {dicom}"
