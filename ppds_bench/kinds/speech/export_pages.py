"""What the README and the privacy sheet of an export say of speech."""

from ppds_bench.core import Json, Schema
from ppds_bench.core.escape import code_span
from ppds_bench.core.interfaces.export_pages import ORIGINS, ExportPages
from ppds_bench.kinds.images.writer import folder_names
from ppds_bench.kinds.speech.clips import speech

_LOAD = """\
from pathlib import Path; import soundfile
files = sorted(Path("samples").glob("*/*.wav"))
sounds, labels = [soundfile.read(f)[0] for f in files], [f.parent.name for f in files]"""


class SpeechPages(ExportPages):
    title = "Synthetic speech"
    one_record = "one labelled clip"
    public_facts = "Class names and other facts"
    meant_to_show = (
        "what each class\n  sounds like and how common it is. "
        "That can say something about a person in such a class"
    )
    test_file = "MY_CLIPS"

    def readme(self, manifest: Json, schema: Schema, file_format: str | None) -> list[str]:
        named = zip(folder_names(schema.classes), schema.classes, strict=True)
        return [
            f"```python\n{_LOAD}\n```",
            "## Labels",
            "\n".join(f"- Folder {code_span(folder)}: {code_span(name)}" for folder, name in named),
            "## Sound",
            f"Each file has one channel of 16 bits, at {speech(schema).rate:,} Hz. A vocoder made "
            "it from a synthetic spectrogram. Its pitch and its loudness say nothing of the real "
            "speakers, so train on features that ignore those, such as mel bands.",
        ]

    def facts(self, manifest: Json, schema: Schema, records: str) -> list[str]:
        own, classes = speech(schema), ", ".join(map(code_span, schema.classes))
        return [
            f"The classes ({classes}): {ORIGINS[manifest['origins']['classes']]}.",
            self.size(manifest, records),
            f"The rate of {own.rate:,} Hz and the longest duration of {own.seconds:g} s: "
            "settings, which no record decides.",
        ]

    def group_limits(self, manifest: Json) -> list[str]:
        if manifest["origins"]["classes"] != "learnt":
            return []
        return ["The table does not cover a class name that only they have: enough clips show it."]
