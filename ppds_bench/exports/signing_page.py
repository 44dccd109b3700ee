"""The first page of the privacy sheet: a summary in plain words, with lines for signatures."""

import decimal
import math
from dataclasses import asdict, dataclass

from ppds_bench.core import Json, UsageError
from ppds_bench.core.escape import markdown_text
from ppds_bench.core.facts import RECORD
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.exports import folder_checksum, sheet_annex
from ppds_bench.store.run_table import epsilon_text

BLANK = "_" * 20
"""A line to fill in by hand."""
MOST_CHARACTERS = {"title": 100, "holder": 100, "purpose": 300}
"""Longer texts would push the signatures off the page."""
_MOST_EPSILON_IN_WORDS = 10


@dataclass(frozen=True)
class Particulars:
    """What the holder says of an export, at the head of its sheet."""

    title: str | None = None
    holder: str | None = None
    purpose: str | None = None

    def checked(self) -> dict[str, str]:
        """Those that were given, each as one line."""
        given = {}
        for name, text in asdict(self).items():
            if not isinstance(text, str | None):
                raise UsageError(f"The {name} must be text, and not {type(text).__name__}.")
            line = " ".join((text or "").split())
            if any("\ud800" <= character <= "\udfff" for character in line):
                raise UsageError(f"The {name} is not valid Unicode. Type it again, in UTF-8.")
            if len(line) > MOST_CHARACTERS[name]:
                raise UsageError(
                    f"The {name} has {len(line):,} characters, and the signed page has room for "
                    f"{MOST_CHARACTERS[name]}. Shorten it."
                )
            if line:
                given[name] = line
        return given


def paragraphs(manifest: Json, kind: Kind, checksum: str) -> list[str]:
    """The page, as paragraphs of Markdown."""
    given = {name: markdown_text(text) for name, text in manifest.get("sheet", {}).items()}
    return [
        "# Privacy sheet",
        f"| Title | {given.get('title', BLANK)} |\n|:--|:--|\n"
        f"| Data holder | {given.get('holder', BLANK)} |\n"
        f"| Purpose | {given.get('purpose', BLANK)} |\n"
        f"| Date | {manifest['date']} |",
        "## What is released",
        f"A folder with {manifest['samples']:,} synthetic {kind.records}, and the *generator*: the "
        f"computer model that made them, and can make more. It learnt from "
        f"{sheet_annex.source(manifest, kind)}.",
        "## How people are protected",
        *_protection(manifest, kind),
        "## What to weigh before signing",
        "\n".join(f"- {line}" for line in _cautions(manifest, kind)),
        "## The export's checksum",
        f"**`{checksum}`**",
        "It changes if any file in the folder, other than this sheet, is changed, added or "
        "removed. To check it, run this in the folder. The annex has a command for Windows and "
        "macOS.",
        f"```sh\n{folder_checksum.SHELL_COMMAND}\n```",
        "## Sign-off",
        "I have read this sheet, and approve the release of the folder with this checksum for the "
        "purpose above.",
        "| Role | Name | Signature | Date |\n|:--|:--|:--|:--|\n"
        + "\n".join(
            f"| {role} |{f' {BLANK} |' * 3}" for role in ("Data holder", "Privacy officer")
        ),
    ]


def _protection(manifest: Json, kind: Kind) -> list[str]:
    privacy = manifest["privacy"]
    if privacy["guarantee"] != "dp":
        return [
            f"**This release has no privacy guarantee.** It may reveal real {kind.records}, so "
            "guard it as you guard those. The annex says why."
        ]
    delta = decimal.Decimal(f"{privacy['delta']:g}")
    budget = f"**ε = {epsilon_text(privacy)}** and **δ = {delta:f}**"
    if privacy["noise"] == "seeded":
        return [
            f"**This release protects nobody.** It is a benchmark at {budget}, whose random noise "
            "anyone can repeat and subtract."
        ]
    unit = kind.record if privacy["unit"] == RECORD else "person"
    lines = [
        f"Random noise was added as the generator learnt, to limit what any one {unit} can change. "
        f"This is *differential privacy*. Two numbers measure it, here {budget}. A smaller ε "
        "protects more."
    ]
    if privacy["epsilon"] <= _MOST_EPSILON_IN_WORDS:
        ratio = sheet_annex.rounded_up(math.exp(privacy["epsilon"]))
        odds = math.floor(1 / privacy["delta"] + 1e-6)
        lines.append(
            f"In plain words: whatever someone concludes from this folder, using any one {unit} "
            f"made that conclusion at most {ratio} times as likely as leaving that {unit} out, "
            f"plus a chance of 1 in {odds:,}.{_certainty(privacy, unit)}"
        )
    if privacy["epsilon"] > sheet_annex.WEAK_EPSILON:
        lines[-1] += f" {sheet_annex.WEAK}"
    return lines


def _certainty(privacy: Json, unit: str) -> str:
    """How sure of one unit's use someone can become, unless that rounds to 100%.

    From even odds, no guess is right more often than (e^ε + δ) / (e^ε + 1), and the best guess's
    rate is the mean certainty. With δ > 0, no such bound holds for every single outcome.
    """
    ratio = math.exp(privacy["epsilon"])
    percent = sheet_annex.rounded_up(100 * (ratio + privacy["delta"]) / (ratio + 1), 3)
    if float(percent) >= 100:
        return ""
    return (
        f" Someone who knew all the other data, and gave even odds that this {unit} was used, can "
        f"afterwards be at most {percent}% sure, on average."
    )


def _cautions(manifest: Json, kind: Kind) -> list[str]:
    """Each limit of the annex that could change a decision to sign, in a sentence or two."""
    privacy, records = manifest["privacy"], kind.records
    lines = []
    if manifest["plug_in"]:
        lines.append("**The method is not part of ppds.** Have its code reviewed.")
    if privacy["guarantee"] == "dp":
        lines += _gaps_in_guarantee(manifest, kind)
    shown = " ".join(kind.export_pages.meant_to_show.split())
    return [
        *lines,
        f"The synthetic {records} are meant to show {shown}.",
        f"{kind.export_pages.public_facts} that were declared or taken as public are published "
        "without noise. The annex lists them.",
        *_other_fits(manifest),
        "Nobody can be taken out afterwards. To withdraw a person, recall the folder and all its "
        "copies.",
    ]


def _gaps_in_guarantee(manifest: Json, kind: Kind) -> list[str]:
    privacy, records = manifest["privacy"], kind.records
    lines = []
    if not manifest["built_in_dataset"] and "read" in manifest["origins"].values():
        lines.append("**Some facts were read without noise**, and are not protected.")
    if manifest["keyed_split"] is False:
        lines.append("**Ids that change when someone is removed**, as 1, 2, 3 do, are not covered.")
    if sheet_annex.is_delta_too_large(manifest):
        lines.append("**δ is too large for this many people.**")
    if privacy.get("pretrained"):
        lines.append("The method also learnt from public data. Nothing in that data is protected.")
    if privacy["unit"] == RECORD:
        lines.append(f"A person with several {records} is protected less.")
    else:
        lines.append(
            f"A person is protected with all their {kind.persons_records}. A group, such as a "
            "family, is protected less."
        )
    return lines


def _other_fits(manifest: Json) -> list[str]:
    others = manifest["other_fits"]
    count = others["private"] + others["unprotected"]
    if manifest["built_in_dataset"] or manifest["privacy"]["guarantee"] != "dp":
        return []
    line = (
        "Each further release about the same people weakens their protection. Other generators "
        f"made from private data in the same *store* (the holder's folder of results): **{count}**."
    )
    if others["unprotected"]:
        line += " **Some of them lack this guarantee.**"
    elif others["total"] is not None:
        line += f" The store's limit for all is ε = {sheet_annex.rounded_up(others['total'])}."
    elif count:
        line += f" With this one they add up to ε = {sheet_annex.rounded_up(others['spent'])}."
    return [f"{line} Other stores are not counted."]


def title_of(manifest: Json) -> str:
    """The name of the sheet in a browser's tab, and of a PDF that is printed from it."""
    title = manifest.get("sheet", {}).get("title")
    return f"Privacy sheet: {title}" if title else "Privacy sheet"
