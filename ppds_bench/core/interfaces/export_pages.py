"""What a kind of data adds to an export's README and privacy sheet."""

from ppds_bench.core import Json, Schema
from ppds_bench.core.escape import code_span
from ppds_bench.core.facts import RECORD

ORIGINS = {
    "declared": "declared public by the data holder, and so outside ε",
    "file": "the type and shape of the holder's array, which no record can change",
    "learnt": "learnt with noise, within ε",
    "read": "**read from the records without noise, and so not protected**",
    "public": "that of a public dataset",
}
"""How the sheet says where a fact came from."""


class ExportPages:
    """Every function is given the export's manifest. Any user's text must be escaped."""

    title = "Synthetic data"
    one_record = "one record"
    """The unit of privacy, where each record is another person."""
    meant_to_show = "what is common\n  in the data. That can say something about any one person"
    public_facts = "Facts"
    """Starts the sheet's sentence on what is published without noise."""
    test_file = "MY_DATA"
    """Stands for the recipient's own records in the README's commands."""

    def readme(self, manifest: Json, schema: Schema, file_format: str | None) -> list[str]:
        """The README's paragraphs on how to load the samples, and what they hold."""
        return []

    def facts(self, manifest: Json, schema: Schema, records: str) -> list[str]:
        """The sheet's list of all that the export shows of the data, with each fact's origin."""
        form = f"The shape of a record, {list(schema.shape)}"
        if schema.classes:
            form += f", and the classes ({', '.join(map(code_span, schema.classes))})"
        origin = "public" if manifest["origins"]["size"] == "public" else "declared"
        return [self.size(manifest, records), f"{form}: {ORIGINS[origin]}."]

    def size(self, manifest: Json, records: str) -> str:
        units = records if manifest["privacy"]["unit"] == RECORD else "people"
        origin = ORIGINS[manifest["origins"]["size"]]
        line = f"About {manifest['size']:,} {units} were trained on: {origin}."
        if manifest["origins"]["size"] == "declared":
            line += " If the holder declared more, the rest were held out, as for testing."
        return line

    def group_limits(self, manifest: Json) -> list[str]:
        """Sentences on what the ε of a group of units does not cover."""
        return []
