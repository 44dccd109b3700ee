"""An export's privacy sheet, in plain language for a review board."""

import decimal
import math
import re

from ppds_bench.core import Json
from ppds_bench.store.run_table import epsilon_text

_FILES = {
    "samples": "the synthetic images and their classes",
    "picture": "a few of them, with a column for each class",
    "generator": "the model that made them; `ppds sample` draws more from it",
    "manifest": "the method's settings and this sheet's figures, for programs",
}
_LIMITS = """\
- **People with several images.** The promise is for one image. Someone with k images, or k copies
  of one, is protected at about k × ε, and with a larger δ.
- **What holds for the data as a whole.** The synthetic images are meant to show what each class
  looks like and how common it is. That can say something about a person in such a class.
- **Scores and choices.** Accuracies and other scores are computed on real images without noise,
  so none is in this folder. If scores led to the choice of this method, its settings or this fit,
  that choice is outside ε.
- **The store.** The folder in which ppds keeps its results is as sensitive as the images.
- **Faults in software.** The proof assumes exact arithmetic, and a method that reads the images
  only as it declares. The noise is floating-point, from a generator that is not cryptographic."""


def as_markdown(manifest: Json, files: dict[str, str]) -> str:
    channels, height, width = manifest["shape"]
    dataset = manifest["built_in_dataset"]
    source = f"the public dataset {_text(dataset)}" if dataset else "the data owner's images"
    parts = [
        "# Privacy sheet",
        f"This folder holds {manifest['samples']:,} synthetic images and the generator that made "
        f"them. ppds {_text(manifest['ppds'])} fitted it to {source}, with the method "
        f"{_text(manifest['method']['name'])}.",
        "\n".join(f"- `{files[name]}`: {text}" for name, text in _FILES.items()),
        "## The guarantee",
        *_guarantee(manifest["privacy"]),
        "## Treated as public",
        "These facts were used without noise, so the guarantee does not protect them.",
        f"- The class names: {', '.join(map(_text, manifest['classes']))}.\n"
        f"- The image shape: {height} × {width} pixels, {'grey' if channels == 1 else 'colour'}.\n"
        f"- The declared size, {manifest['size']:,} training images, which follows from the number "
        "of images. Someone who knows every other image can tell from it whether there is one more."
        + "".join(
            f"\n- Also {fact}, which this folder does not state."
            for fact in manifest["privacy"]["public"][3:]
        ),
        "## What the guarantee does not cover",
        _LIMITS,
        "## Other fits",
        *_others(manifest),
    ]
    return "\n\n".join(parts) + "\n"


def _guarantee(privacy: Json) -> list[str]:
    if privacy["guarantee"] != "dp":
        reason = _text(privacy["caveat"]) if privacy["caveat"] else "it was fitted without noise"
        return [
            f"**There is none**: {reason}. The generator and the samples may reveal real images. "
            "Guard them as you guard those."
        ]
    epsilon, delta = epsilon_text(privacy), f"{privacy['delta']:g}"
    lines = [
        f"The generator is **differentially private with ε = {epsilon} and δ = {delta}**, for "
        "adding or removing one labelled image while the declared size and the other public facts "
        "below are held fixed. So is anything made from it, however many samples."
    ]
    if privacy["epsilon"] <= 10:
        factor = _rounded_up(math.exp(privacy["epsilon"]))
        lines.append(
            "In plain words: with those facts held fixed, whatever someone concludes from the "
            f"generator, using any one image made that conclusion at most {factor} times as likely "
            f"as leaving the image out, plus a chance of {delta}. A smaller ε protects more."
        )
    lines.append(
        "The declared size is shown here, so the number of images is not hidden. Replacing one "
        "image by another keeps the size, but is two steps, a removal and an addition: it is "
        f"protected at about 2ε = {_rounded_up(2 * privacy['epsilon'])}, with a larger δ."
    )
    if privacy["epsilon"] > 5:
        lines.append("**An ε this large is a weak promise.**")
    if privacy["noise"] == "seeded":
        lines.append(
            "**The noise is seeded**, so that this benchmark on public data repeats. Whoever "
            "repeats it can subtract the noise, so the guarantee protects nobody here."
        )
    else:
        lines.append("The noise came from the operating system's entropy, and was not kept.")
    return lines


def _others(manifest: Json) -> list[str]:
    privacy, others = manifest["privacy"], manifest["other_fits"]
    count, alone = others["private"] + others["unprotected"], privacy["guarantee"] == "dp"
    own = not manifest["built_in_dataset"]
    lines = [
        f"All other fits on {'private images' if own else 'this dataset'} in this store: "
        f"**{count}**. Each fit spends a budget of its own, and for whoever sees several the "
        "budgets add up."
    ]
    if own:
        lines[0] += " Fits on other images count too, so keep one store for each dataset."
    if others["without_result"]:
        lost = others["without_result"]
        lines.append(
            f"Of those, {lost} failed, did not finish or were deleted. They count in full."
        )
    if others["private"]:
        lines.append(
            f"Those with a guarantee ({others['private']}) have a combined ε of at most "
            f"{_rounded_up(others['epsilon'])}."
        )
    if others["private"] and alone:
        epsilon = _rounded_up(others["epsilon"] + privacy["epsilon"])
        delta = _rounded_up(others["delta"] + privacy["delta"])
        lines[-1] += f" With this one, **the combined ε is at most {epsilon}**, at δ = {delta}."
    if others["private"]:
        lines[-1] += (
            " A combined ε does not cover choices made from scores, such as a sweep's winner or "
            "settings saved from one."
        )
    if manifest["swept"]:
        lines.append(
            "**This store holds a sweep of this method on private images.** A sweep picks settings "
            "by scores computed without noise. If it chose these, no ε here covers that choice."
        )
    if others["unprotected"]:
        lines.append(
            f"**Those without a guarantee ({others['unprotected']}) have no bound.** If anything "
            "of them is shared, no combined ε holds."
        )
    if others["attacked"]:
        lines.append(
            f"Of those, ppds made {others['attacked']} to test attacks on. Such a fit uses a "
            "shuffled part of the images, and one more image can change the whole part, so its ε "
            "does not hold for the dataset. Its generator cannot be exported."
        )
    return [*lines, "Fits in other stores, by other programs or after this export are not counted."]


def _rounded_up(value: float) -> str:
    rounding = decimal.Context(prec=4, rounding=decimal.ROUND_CEILING)
    return f"{float(rounding.create_decimal(f'{value:.12g}')):g}"


def _text(text: str) -> str:
    """As a code span, which Markdown shows as it is."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{' '.join(text.split())}{pad}{fence}"
