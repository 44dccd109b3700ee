"""Formats one run's results as a table, with its title and footnotes."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ppds_bench.core import Json, registry
from ppds_bench.core.escape import csv_text, markdown_text, visible
from ppds_bench.core.facts import RECORD
from ppds_bench.core.published import published_accuracy
from ppds_bench.core.sok import CNN
from ppds_bench.store.analysis_table import compared_grid

OWN_TREES = "ppds's own trees in place of XGBoost"
_WORST_SHOWN = 3


@dataclass(frozen=True)
class _Line:
    classifier: str
    accuracy: float | None
    """In percent, like `published`."""
    published: float | None
    note: str


def rows(record: Json) -> list[_Line]:
    """A row for each classifier, then their mean, which a single failure leaves empty."""
    published = published_accuracy(record["method"], record["dataset"], record["scenario"])
    # A scorer that predicts a number has no accuracy. Its R² is among the metrics.
    scored = record["accuracy"].keys() | record["failures"].keys()
    names, table = [name for name in record["settings"]["classifiers"] if name in scored], []
    for name in names:
        if name in record["failures"]:
            table.append(
                _Line(name, None, published.get(name), f"failed: {record['failures'][name]}")
            )
        else:
            note = _note(record, name)
            table.append(_Line(name, 100 * record["accuracy"][name], published.get(name), note))
    if len(names) > 1:
        mean, failed = record["mean_accuracy"], len(record["failures"])
        whole = published.keys() >= set(names)
        theirs = math.fsum(published[name] for name in names) / len(names) if whole else None
        note = f"none: {failed} of {len(names)} failed" if failed else f"of {len(names)}"
        table.append(_Line("mean", None if mean is None else 100 * mean, theirs, note))
    return table


def _note(record: Json, classifier: str) -> str:
    balanced = record["metric_details"].get("balanced_accuracy", {}).get("parts", {})
    notes = []
    if classifier == CNN:
        notes.append(f"rate {record['cnn']['rate']:g}")
    if classifier in balanced:
        notes.append(f"balanced {100 * balanced[classifier]:.1f}")
    if classifier == "xgboost" and record.get("own_trees"):
        notes.append(OWN_TREES)
    return "; ".join(notes)


def grid(record: Json) -> list[list[str]]:
    """The header and the rows as text, with a published column if the SoK reports this run."""
    table = rows(record)
    lines = [["Classifier", "Accuracy %", "SoK, published %", "Note"]]
    lines += [[r.classifier, _figure(r.accuracy), _figure(r.published), r.note] for r in table]
    if all(row.published is None for row in table):
        return [line[:2] + line[3:] for line in lines]
    return lines


def metric_grid(record: Json) -> list[list[str]]:
    """The header, and a row for each of the run's other numbers."""
    lines = [["Metric", "Value", "Real against real", "Better", "Note"]]
    for value in record.get("metric_details", {}).values():
        figures = ["" if value[key] is None else f"{value[key]:.4g}" for key in ("value", "real")]
        lines.append([value["label"], *figures, value["better"], _metric_note(record, value)])
    return lines


def _metric_note(record: Json, value: Json) -> str:
    metric, notes = value["metric"], []
    has_classes = record["settings"]["dataset"]["classes"]  # Then accuracy leads the table.
    if metric in ("auroc", "r2") and not has_classes and value["parts"]:
        scores = value["parts"].items()
        notes.append(", ".join(f"{name} {x:.4g}" for name, x in scores if x is not None))
    if metric == "worst_column" and (errors := value["parts"]):
        worst = sorted(errors, key=errors.get, reverse=True)[:_WORST_SHOWN]
        notes.append(", ".join(f"{visible(name)} {errors[name]:.2f}" for name in worst))
    notes.append(value["reason"])
    if metric == "epsilon_audited" and (audit := value["parts"]):
        notes.append(f"{audit['verdict']}; the audit's ceiling is {audit['epsilon_ceiling']:.3g}")
    if value["interval"]:
        notes.append("95%: {:.4g} to {:.4g}".format(*value["interval"]))
    if value["cap"] is not None:
        notes.append(f"ε allows {value['cap']:.3g}")
    return "; ".join(note for note in notes if note)


def departures(method: str, settings: Mapping[str, Any], kind: str) -> list[str]:
    """The marks in a method's config for what these settings do otherwise than its authors."""
    entry = registry.built_in("method").get(method)
    return _marks(entry.for_kind(kind).get("departures", ()), settings) if entry else []


def separating(method: str, settings: Mapping[str, Any]) -> list[str]:
    """The marks for which reports list these settings under a name of their own."""
    entry = registry.built_in("method").get(method)
    listed = entry.fields.get("departures", ()) if entry else ()
    return _marks([departure for departure in listed if departure.get("separate")], settings)


def _marks(listed: Iterable[Json], settings: Mapping[str, Any]) -> list[str]:
    """The marks of the listed departures that these settings make.

    A mark holds `when` its settings have the given values, or `unless` they all have, or always.
    The settings may be values or their text. One that a stored record lacks earns no mark.
    """
    if not settings:
        return []

    def matches(values: Json) -> list[bool]:
        return [key in settings and _text(settings[key]) == _text(values[key]) for key in values]

    marks = []
    for departure in listed:
        when, unless = departure.get("when", {}), departure.get("unless", {})
        as_authors = unless and all(matches({k: v for k, v in unless.items() if k in settings}))
        if all(matches(when)) and not as_authors:
            marks.append(departure["mark"].format_map(settings))
    return marks


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def departures_of(record: Json) -> list[str]:
    """The marks of a run. Samples that other code made have none, whatever their name."""
    method = record["settings"]["method"]
    settings = {} if method["outside"] else method["settings"]
    return departures(record["method"], settings, record["settings"]["kind"])


def title(record: Json) -> str:
    settings = record["settings"]
    parts = [f"{record['method']} on {record['dataset']}", f"profile {record['profile']}"]
    parts += departures_of(record)
    if settings["noise"] == "authors":
        parts.append("the authors' noise")
    if settings["fraction"] != 1:
        parts.append(f"fraction {settings['fraction']:g}")
    if record["augment"] != "none":
        parts.append(f"augment {record['augment']}")
    if settings["evaluation"]["round_pixels"]:
        parts.append("8-bit pixels")
    return ", ".join([*parts, f"{record['samples']:,} samples"])


def epsilon_text(privacy: Mapping[str, Any]) -> str:
    """The ε of a receipt as text, marked if it is only claimed or nominal."""
    if privacy["guarantee"] == "dp":
        # Rounded up, because a smaller ε than the one spent would be a false claim.
        spent = privacy["epsilon"]
        unit = 10.0 ** (math.floor(math.log10(spent)) - 3) if spent else 1.0
        return f"{math.ceil(spent / unit - 1e-9) * unit:.4g}"
    if privacy["guarantee"] == "claimed" and privacy["nominal_epsilon"] is not None:
        return f"{privacy['nominal_epsilon']:g} claimed"
    return "∞" if privacy["nominal_epsilon"] is None else f"{privacy['nominal_epsilon']:g} nominal"


def bound_text(epsilon: float) -> str:
    """An audit's lower bound as text, rounded down because no more is proved."""
    return f"{math.floor(100 * epsilon + 1e-9) / 100:.2f}"


def privacy_line(privacy: Mapping[str, Any]) -> str:
    if privacy["guarantee"] == "dp":
        return (
            f"Guarantee: dp, ε = {epsilon_text(privacy)}, δ = {privacy['delta']:g}, "
            f"for adding or removing {unit_text(privacy)}."
        )
    if privacy["guarantee"] in ("none", "claimed"):
        epsilon = epsilon_text(privacy).removesuffix(" claimed")
        return f"Guarantee: {privacy['guarantee']}, ε = {epsilon}: {privacy['caveat']}."
    return "Guarantee: non_private, ε = ∞."


def unit_text(privacy: Mapping[str, Any]) -> str:
    unit = privacy.get("unit", RECORD)
    return "one record" if unit == RECORD else f"one person ({unit})"


def public_lines(privacy: Mapping[str, Any]) -> list[str]:
    read, start = ", ".join(privacy.get("public", ())), privacy.get("pretrained")
    lines = [f"Read without noise: {read}."] if read else []
    if start:
        lines.append(f"Public data, outside ε: {start['source']} (weights {start['weights']}).")
    return lines


def authors_lines(record: Json) -> list[str]:
    privacy = record["privacy"]
    if record["settings"]["noise"] != "authors" or privacy["guarantee"] != "dp":
        return []
    return [stated_line(privacy)]


def stated_line(privacy: Mapping[str, Any]) -> str:
    return (
        f"That is what the authors' noise costs. The SoK states ε = "
        f"{privacy['nominal_epsilon']:g} for it."
    )


def guarantee_lines(record: Json) -> list[str]:
    """State what an export of the run would claim: for a sweep's winner, more than its fit."""
    claim = record.get("export_privacy")
    if not claim or claim["guarantee"] != "dp" or claim["covers"] == "fit":
        return [privacy_line(claim or record["privacy"])]
    covered = "all the sweep's fits and its choice"
    if claim["covers"] == "total":
        covered = "the store's whole total, since earlier results helped to choose this fit"
    return [privacy_line(claim), f"That is what its export will claim. It covers {covered}."]


def footnotes(record: Json) -> list[str]:
    lines = [*guarantee_lines(record), *authors_lines(record)]
    if record["privacy"]["guarantee"] == "dp":
        seeded = record["privacy"]["noise"] == "seeded"
        noise = " The data is public, so the noise is seeded." if seeded else ""
        lines.append(f"Scores read real data and lie outside ε.{noise}")
    lines += public_lines(record["privacy"])
    return lines + [f"Warning. {warning}" for warning in record["warnings"]]


def as_markdown(record: Json) -> str:
    parts = [f"**{markdown_text(title(record))}**"]
    for lines in (grid(record), metric_grid(record), compared_grid(record)):
        header, *body = ([markdown_text(cell) for cell in line] for line in lines)
        rule = [":--", *["--:"] * (len(header) - 2), ":--"]
        if body:
            parts.append("\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *body)))
    return "\n\n".join([*parts, *map(markdown_text, footnotes(record))]) + "\n"


def as_csv(record: Json) -> str:
    """The table as CSV. Every row names its run, so that several files can be joined."""
    run = {name: record[name] for name in ("method", "dataset", "scenario", "profile", "augment")}
    run |= {name: csv_text(run[name]) for name in ("method", "dataset")}
    run["fraction"] = record["settings"]["fraction"]
    run |= {k: record["privacy"][k] for k in ("guarantee", "epsilon", "nominal_epsilon", "delta")}
    more = {"noise": record["settings"]["noise"]}
    more["departures"] = "; ".join(departures_of(record))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    heads = "classifier", "accuracy_percent", "sok_published_percent", "note"
    writer.writerow([*run, *heads, *more])
    for row in rows(record):
        figures = _figure(row.accuracy, 2), _figure(row.published)
        writer.writerow([*run.values(), row.classifier, *figures, row.note, *more.values()])
    return text.getvalue()


def _figure(percent: float | None, digits: int = 1) -> str:
    return "" if percent is None else f"{percent:.{digits}f}"
