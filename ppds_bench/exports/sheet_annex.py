"""The annex of an export's privacy sheet: the guarantee, its limits and each published fact."""

import decimal
import itertools

from ppds_bench.core import Json, Schema, gaussian_dp
from ppds_bench.core.escape import code_span
from ppds_bench.core.facts import RECORD
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.exports import folder_checksum
from ppds_bench.store.run_table import epsilon_text

GROUPS = (2, 5, 10, 20, 50)
WEAK_EPSILON, WEAK = 5, "**An ε this large is a weak promise.**"
_FILES = {
    "samples": "the synthetic {records}",
    "picture": "a few of them, with a column for each class",
    "large_draw": "more synthetic {records}, in the columns of the declared analyses",
    "replicates": "the same from 20 further models, fitted to synthetic {records}, for intervals",
    "generator": "the model that made them; `ppds sample` draws more from it",
    "readme": "how to load and use them",
}
_PUBLIC_SPLIT = """
- **Renumbered people or rows.** An earlier version chose the training {records} by a hash without
  a key. If removing someone would renumber others, as ids 1, 2, 3 do, ε does not cover that."""
_LIMITS = """\
- **Declared facts.** What the holder declared is published as it is, and no noise protects it.
- **What holds for the data as a whole.** The synthetic {records} are meant to show {shown}.
- **Scores, and choices made by eye.** Accuracies are computed on real {records} without noise, so
  none is in this folder. If they led the holder to this method, these settings or this fit, that
  choice is outside ε.
- **The store.** The folder in which ppds keeps its results is as sensitive as the {records}.
- **Faults in software.** The proof assumes exact arithmetic, and a method that reads the {records}
  only as it declares."""


def paragraphs(manifest: Json, kind: Kind, schema: Schema, files: dict[str, str]) -> list[str]:
    """The annex, as paragraphs of Markdown."""
    privacy, records = manifest["privacy"], kind.records
    maker = (
        "It is **a plug-in, which is not part of ppds**: have its code reviewed."
        if manifest["plug_in"]
        else "It is built into ppds."
    )
    parts = [
        "# Annex",
        f"Written on {manifest['date']}. This folder holds {manifest['samples']:,} "
        f"synthetic {records} "
        f"and the generator that made them. ppds {code_span(manifest['ppds'])} fitted it "
        f"to {source(manifest, kind)}, "
        f"with the method {code_span(manifest['method']['name'])}. {maker}",
        "## The guarantee",
        *_guarantee(manifest, kind),
        "## What this folder shows of the data",
        "\n".join(f"- {line}" for line in kind.export_pages.facts(manifest, schema, records)),
        "## What the guarantee does not cover",
        _limits(manifest, kind),
        "## Other fits",
        *_others(manifest),
        "## Withdrawing a person",
        "Nobody can be taken out of a generator. To withdraw someone, recall this folder and all "
        f"that was made from it, remove their {kind.persons_records}, delete the store's fits and "
        "fit again. The new fit spends more ε of everyone who remains, so keep the store's "
        "journal.",
        "## Files",
        _files(manifest, records, files),
        "## Checking the export's checksum",
        "The checksum on the first page is the SHA-256 of a sorted list, which has the SHA-256 and "
        "the path of each file, in subfolders too. It leaves out only this sheet's two files, so "
        "keep the signed page elsewhere, and compare with that. A file that a file manager adds, "
        "such as `.DS_Store`, changes it too. This command needs only Python, on any system. Run "
        "it in the folder, as one line:",
        f"```sh\n{folder_checksum.PYTHON_COMMAND}\n```",
    ]
    if privacy["guarantee"] == "dp" and privacy["epsilon"] and privacy["noise"] != "seeded":
        place = parts.index("## What this folder shows of the data")
        parts[place:place] = _groups(manifest, kind)
    return parts


def source(manifest: Json, kind: Kind) -> str:
    """What the generator was fitted to."""
    if dataset := manifest["built_in_dataset"]:
        return f"the public dataset {code_span(dataset)}"
    return f"the data holder's {kind.records}"


def _files(manifest: Json, records: str, files: dict[str, str]) -> str:
    lines = [
        f"- `{files[name]}`: {text.format(records=records)}. "
        f"SHA-256 `{manifest['checksums'][files[name]]}`"
        for name, text in _FILES.items()
        if name in files
    ]
    lines += [
        f"- `{files['manifest']}`: the method's settings and this sheet's figures, for programs",
        f"- `{files['privacy_sheet']}`, `{files['privacy_html']}`: this sheet, and its form for "
        "printing",
    ]
    return "\n".join(lines)


def is_delta_too_large(manifest: Json) -> bool:
    """Whether δ is at least one over the number of people, with no ε at a smaller δ."""
    privacy = manifest["privacy"]
    if manifest["built_in_dataset"] or privacy["at_smaller_delta"] or not privacy["epsilon"]:
        return False
    return bool(privacy["delta"] * manifest["size"] >= 1)


def _limits(manifest: Json, kind: Kind) -> str:
    text = _LIMITS + _PUBLIC_SPLIT if manifest["keyed_split"] is False else _LIMITS
    return text.format(records=kind.records, shown=kind.export_pages.meant_to_show)


def _smaller_delta(manifest: Json) -> list[str]:
    privacy, size = manifest["privacy"], manifest["size"]
    reason = f"A δ should lie well below one over the number of people, here about {size:,}."
    if smaller := privacy["at_smaller_delta"]:
        return [
            f"{reason} The generator also has **ε = {rounded_up(smaller['epsilon'])} at "
            f"δ = {smaller['delta']:g}**."
        ]
    if is_delta_too_large(manifest):
        return [f"{reason} **This δ does not**, and ppds can state no ε at one that does."]
    return []


def _guarantee(manifest: Json, kind: Kind) -> list[str]:
    privacy, records = manifest["privacy"], kind.records
    if privacy["guarantee"] != "dp":
        reason = (
            code_span(privacy["caveat"]) if privacy["caveat"] else "it was fitted without noise"
        )
        return [
            f"**There is none**: {reason}. The generator and the samples may reveal real "
            f"{records}. "
            "Guard them as you guard those."
        ]
    epsilon, delta = epsilon_text(privacy), f"{privacy['delta']:g}"
    single = privacy["unit"] == RECORD
    if single:
        unit = kind.export_pages.one_record
    else:
        unit = (
            f"one person, with all their {kind.persons_records} (by {code_span(privacy['unit'])})"
        )
    fixed = ""
    if privacy["public"]:
        fixed = ", while the facts below that were read without noise stay the same"
    lines = [
        f"The generator is **differentially private with ε = {epsilon} and δ = {delta}**. The unit "
        f"that is protected is **{unit}**, being added or removed{fixed}. The same holds for "
        "anything made from the generator, however many samples."
    ]
    if privacy["covers"] == "sweep":
        lines.append(
            f"It is one of {privacy['candidates']} settings that were compared by noised scores. "
            "This ε is the cost of all of them and of that choice together."
        )
    elif privacy["covers"] == "total":
        lines.append("Earlier results helped to choose it, so this ε is the store's whole total.")
    lines += _smaller_delta(manifest)
    if start := privacy.get("pretrained"):
        lines.append(
            f"The method also learnt from public data, {code_span(start['source'])}. "
            "The guarantee does not cover anything that is in that data too."
        )
    if privacy["epsilon"] > WEAK_EPSILON:
        lines.append(WEAK)
    if privacy["noise"] == "seeded":
        lines.append(
            "**The noise is seeded**, so that this benchmark on public data repeats. Whoever "
            "repeats it can subtract the noise, so the guarantee protects nobody here."
        )
    elif privacy["public"]:
        lines.append(
            "An earlier version drew some or all of the noise, with a generator that is "
            "not cryptographic."
        )
    else:
        lines.append("The noise came from a cryptographic generator, whose key was not kept.")
    return lines


def _groups(manifest: Json, kind: Kind) -> list[str]:
    privacy, records = manifest["privacy"], kind.records
    single = privacy["unit"] == RECORD
    if single:
        who, counted = f"A person with several {records}", records.title()
    else:
        who, counted = "A group of people", "People"
    head = f"## {who}"
    if privacy["public"] or (
        privacy["covers"] == "total"
        and (len(manifest["other_fits"]["totals"]) > 1 or manifest["other_fits"]["outside"])
    ):
        return [head, f"{who} is protected less: at k × ε for k of them, and with a far larger δ."]
    delta = privacy["delta"] / gaussian_dp.GAUSSIAN_SHARE  # So that the curve has all of δ.
    mu = gaussian_dp.mu_of(privacy["epsilon"], delta)
    figures = [rounded_up(gaussian_dp.epsilon_of(size * mu, delta), 3) for size in GROUPS]
    lines = [
        head,
        f"{who} is protected less, and the loss grows faster than their number. At the same δ:",
        f"| {counted} | {' | '.join(map(str, GROUPS))} |\n|:--|{'--:|' * len(GROUPS)}\n| "
        f"ε | {' | '.join(figures)} |",
    ]
    lines += kind.export_pages.group_limits(manifest)
    if any(release["rate"] < 1 for release in privacy["releases"]):
        lines.append("This method trains on random batches, so for a group δ may be larger too.")
    if single:
        lines.append("To protect whole people, the holder can fit with `data.unit`.")
    return lines


def _others(manifest: Json) -> list[str]:
    others = manifest["other_fits"]
    count = others["private"] + others["unprotected"]
    if manifest["built_in_dataset"]:
        return [f"Other fits on this dataset in this store: **{count}**."]
    lines = [
        f"Other fits on private data in this store that could be exported: **{count}**. For "
        "whoever sees several, their budgets add up. Fits on other data count too, so the holder "
        "should keep one store for each set of people."
    ]
    delta = rounded_up(others["total_delta"])
    if others["unprotected"] or manifest["privacy"]["guarantee"] != "dp":
        lines.append(
            "**Some fits here have no guarantee for this unit. If they are shared, no "
            "combined ε holds.**"
        )
    elif others["total"] is not None:
        lines.append(
            f"The holder set a total beforehand, which ppds enforces. **All fits in this store "
            f"together have ε = {rounded_up(others['total'])} at most**, at δ = {delta}. "
            f"So far they have used {rounded_up(others['spent'])}."
        )
        if len(marks := [0, *others["totals"]]) > 2:
            steps = " + ".join(rounded_up(b - a) for a, b in itertools.pairwise(marks))
            lines[-1] += f" The total was raised, so it is a plain sum of totals: {steps}."
    elif count:
        lines.append(
            f"No total was set. As a plain sum, **all fits so far have a combined ε of at most "
            f"{rounded_up(others['spent'])}**, at δ = {delta}, if their number was fixed "
            "beforehand."
        )
    for name, text in {
        "without_result": "failed, did not finish or were deleted, and count in full",
        "older": "read the classes, shape and size without noise, under an earlier version",
    }.items():
        if others[name]:
            lines.append(f"{others[name]} {text}.")
    return [
        *lines,
        "Fits in other stores, or by other programs, are not counted. Nor are baselines and "
        "tests of attacks, which ppds never exports. A command that is repeated on the same "
        "records makes no new fit, so this count may show that the records had changed.",
    ]


def rounded_up(value: float, digits: int = 4) -> str:
    rounding = decimal.Context(prec=digits, rounding=decimal.ROUND_CEILING)
    return f"{float(rounding.create_decimal(f'{value:.11g}')):g}"
