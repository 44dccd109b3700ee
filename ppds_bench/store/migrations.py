"""Converts stored work of earlier formats to today's, in memory. The files stay as they are."""

import re
from pathlib import Path

import yaml

from ppds_bench.core import Json
from ppds_bench.core.facts import RECORD
from ppds_bench.store import added_settings, formats

_LABEL = re.compile(r"fit of (\S+) on .* at eps=(\S+)", re.DOTALL)
_RELEASE_FIELDS = ("name", "mechanism", "uses", "rate", "share", "per_class")
_FACT_SHARES = (
    ({"classes", "size"}, 0.1),
    ({"colour"}, 0.02),
    ({"sides"}, 0.02),
    ({"range"}, 0.02),
)
_MERF_SETTINGS = {"frequencies", "bandwidth", "steps_per_epoch", "generator", "grid"}
_MERF_FAULT = "an earlier version of DP-MERF gave noise on processors with AVX-512 VNNI"


def record(stage: str, old: Json) -> None:
    """Bring a record to today's format, in place."""
    steps = (_from_1, _from_2, _from_3, _from_4, _from_5, _from_6, _from_7)
    for step in steps[old["format"] - 1 :]:
        step(stage, old)


def _from_7(stage: str, old: Json) -> None:
    """Raise the format to 8, which only added `split_as_small` to a large table's fit."""
    old["format"] = 8


def _from_6(stage: str, old: Json) -> None:
    old["format"] = 7
    if stage == formats.RUNS:
        old |= {"analyses": {}, "analysis_models": {}}


def _from_5(stage: str, old: Json) -> None:
    old["format"] = 6
    if stage in (formats.FITS, formats.STARTED):
        old["kind"], facts = _kind(old["schema"]), old["facts"]
        if facts and old["kind"] == "images":  # It listed a release for each fact.
            learnt = {fact for fact, origin in facts["origins"] if origin == "learnt"}
            facts["cost"] = sum(share for group, share in _FACT_SHARES if learnt & group)
    elif stage in (formats.RUNS, formats.SWEEPS):
        old["settings"]["kind"] = _kind(old["settings"]["dataset"])
    elif stage == formats.AUDITS and (shrunk := old.get("shrunk")):
        shape = shrunk["shape"]
        shrunk["data"] = (
            f"made-up {' × '.join(map(str, shape))} images, {shrunk['classes']} classes"
        )
        if len(shape) == 1:
            shrunk["data"] = f"a made-up table of {shape[0]} columns"


def _kind(schema: Json) -> str:
    """Before kinds of data were named, there were these two."""
    return "tables" if "table" in schema else "images"


def export(old: Json) -> None:
    """Bring an export's manifest to today's format, in place."""
    if old["format"] == 1:
        old |= {"labels": list(range(len(old["classes"]))), "balanced": False, "checksums": {}}
    if old["format"] < 5:
        old["kind"] = _kind(old)
    if old["kind"] == "images":
        method = old["method"]
        method["settings"] = added_settings.method_settings(method["name"], method["settings"])


def _from_4(stage: str, old: Json) -> None:
    old["format"] = 5
    if stage in (formats.FITS, formats.RUNS):
        old |= {"processor": None, "code_paths": {}}
    if stage in (formats.FITS, formats.STARTED):
        old["split"] = "public" if old["request"] else "pixels"
        old["fault"] = _MERF_FAULT if _may_have_overflowed(old) else None
    elif stage == formats.SPENDING:
        old["content"] = None


def _may_have_overflowed(fit: Json) -> bool:
    """Whether a DP-MERF fit may have the overflow that an earlier version had.

    Pixels pass 1, and so overflowed a byte, where DP-MERF averages them down to a grid.
    """
    settings, schema = fit["settings"], fit["schema"]
    if not settings.keys() >= _MERF_SETTINGS:  # A user's config may give it another name.
        return False
    averaged = settings["generator"] != "authors" and settings["grid"] < max(schema["shape"][1:])
    return averaged and fit.get("device") != "cuda"


def _from_3(stage: str, old: Json) -> None:
    """Raise the format to 4, which only added the records of tables."""
    old["format"] = 4


def _from_2(stage: str, old: Json) -> None:
    old["format"] = 3
    if stage in (formats.RUNS, formats.SWEEPS):
        settings, method = old["settings"], old["settings"]["method"]
        settings["noise"] = "calibrated"
        if not method["outside"]:
            method["settings"] = added_settings.method_settings(method["name"], method["settings"])
        if "xgboost" in old.get("accuracy", ()) and settings["evaluation"]["backend"] == "fast":
            old["own_trees"] = True
    elif stage in (formats.FITS, formats.STARTED):
        method = old["inputs"]["method"]
        for holder in (method, old):
            holder["settings"] = _of_fit(method["name"], holder["settings"])


def _of_fit(name: str, stored: Json) -> Json:
    sampling_only = added_settings.SAMPLING_ONLY if added_settings.method_settings(name, {}) else ()
    settings = added_settings.method_settings(name, stored)
    return {key: value for key, value in settings.items() if key not in sampling_only}


def _from_1(stage: str, old: Json) -> None:
    old |= {"format": 2, "older_code": True}
    if stage == formats.FITS:
        _fit(old)
    elif stage == formats.SPENDING:
        ((method, eps),) = _LABEL.findall(old["label"])
        old |= {"method": method, "eps": float(eps), "unit": RECORD}
        old |= dict.fromkeys(("code", "number", "job", "mu", "slack", "total", "batch"))
        old |= {"chooses": [], "after_sweep": False}
        old["exportable"] = not old.setdefault("attacked", False) and method != "real"
    elif stage == formats.RUNS:
        _settings(old["settings"])
        _run(old)
    elif stage == formats.SWEEPS:
        _settings(old["settings"])
        old.setdefault("superseded_runs", [])
        for receipt in filter(None, (trial["privacy"] for trial in old["trials"])):
            receipt["unit"] = RECORD


def checkpoint(old: Json) -> None:
    """Bring a checkpoint of format 1, which listed the plan's terms by position, to format 2."""
    ledger = old["secret"]["ledger"]
    epsilon, delta, *rest = ledger["terms"]
    releases = [dict(zip(_RELEASE_FIELDS, r, strict=True)) for r in rest if r != "raw_access"]
    ledger["terms"] = {"epsilon": epsilon, "delta": delta, "releases": releases}
    ledger["terms"]["raw_access"] = "raw_access" in rest
    # Its generator was not cryptographic. Its critics knew their records by row, and a record
    # must never have taught two critics, so they start again.
    ledger["stream"]["generator"], old["secret"]["banks"] = None, {}
    old["format"] = 2


def earlier_defaults(name: str, profile: str, scenario: str) -> Json:
    """The defaults of an interrupted fit of format 1, which recorded no settings."""
    defaults = yaml.safe_load(Path(__file__).with_name("first_defaults.yaml").read_bytes())
    parts = defaults.get(name, {})
    layers = {"fast": ("both", "fast", scenario), "smoke": ("both",)}.get(profile, ())
    return {key: value for layer in layers for key, value in parts.get(layer, {}).items()}


def _fit(old: Json) -> None:
    inputs, method = old["inputs"], old["inputs"]["method"]
    inputs["method"] = {name: method[name] for name in ("name", "version", "settings")}
    inputs["class_shares"] = inputs.setdefault("noise", "seeded") == "entropy"
    inputs["declared"], old["privacy"]["unit"] = None, RECORD
    old |= {"request": None, "facts": None, "learning": []}
    old |= {"schema": inputs["schema"], "settings": method["settings"]}


def _settings(settings: Json) -> None:
    method, dataset = settings["method"], settings["dataset"]
    method["outside"] = not method.pop("target")
    dataset["private"] = dataset.setdefault("digest", None) is not None
    settings.setdefault("repeat", 0)
    settings["balanced"] = settings["optimistic"] = settings["after_sweep"] = False
    settings["evaluation"].setdefault("features", "lenet")


def _run(old: Json) -> None:
    old["privacy"]["unit"] = RECORD
    for name in ("metrics", "metric_details", "metric_failures"):
        old.setdefault(name, {})
    old.setdefault("metric_seconds", None)
    if "stages" not in old:
        fit, samples = (Path(old["files"][name]).parent.name for name in ("generator", "samples"))
        old["stages"] = {"fit": fit, "samples": samples}
