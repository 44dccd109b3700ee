"""A run → a folder that may be handed out. Every field in it is named here: no record of the
store is copied whole, as those hold hashes of the data, scores and timings."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from ppds_bench.core import Json, UsageError
from ppds_bench.export import placing, sheet
from ppds_bench.store import spending
from ppds_bench.store.files import read_samples, to_json
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import (
    FITS,
    RUNS,
    SAMPLES,
    SWEEPS,
    OfCell,
    StoredFit,
    StoredRun,
    StoredSamples,
)

FORMAT = 1
MANIFEST, GENERATOR, SHEET = "export.json", "generator.npz", "privacy.md"
Kind = Literal["npz", "png"]

_RECEIPT = ("guarantee", "epsilon", "nominal_epsilon", "delta", "neighbours", "caveat", "noise")


def export(
    store: Store, run_id: str, out: Path, *, kind: Kind = "npz", allow_no_guarantee: bool = False
) -> Json:
    """Write the export, and return its manifest with the paths of its `files`."""
    run = _find(store, run_id)
    _require_shareable(run, allow_no_guarantee)
    fitted, sampled = _stages(store, run)
    manifest = _manifest(store, run, fitted, sampled)
    samples = store.folder(SAMPLES, sampled["id"])
    files = {
        "samples": "samples.npz" if kind == "npz" else "samples",
        "picture": "samples.png",
        "generator": GENERATOR,
        "privacy_sheet": SHEET,
        "manifest": MANIFEST,
    }
    with placing.placed(out, folder=True) as draft:
        if kind == "npz":
            shutil.copyfile(samples / "samples.npz", draft / files["samples"])
        else:
            records = read_samples(samples / "samples.npz", round_pixels=False)
            placing.write_pngs([records], manifest["classes"], draft / files["samples"])
        shutil.copyfile(samples / "samples.png", draft / files["picture"])
        shutil.copyfile(store.folder(FITS, fitted["id"]) / "generator.npz", draft / GENERATOR)
        (draft / SHEET).write_text(sheet.as_markdown(manifest, files), encoding="utf-8")
        (draft / MANIFEST).write_text(to_json(manifest), encoding="utf-8")
    return {**manifest, "files": {name: str(out / file) for name, file in files.items()}}


def _find(store: Store, prefix: str) -> StoredRun:
    found = [key for key in store.keys(RUNS) if key.startswith(prefix.lower())]
    if len(found) > 1:
        raise UsageError(f"{len(found)} runs start with {prefix!r}. Give more of the run's id.")
    if not (prefix and found and (run := store.read(RUNS, found[0]))):
        raise UsageError(
            f"The store {store.root} has no run {prefix!r}. `ppds status` lists the runs' ids."
        )
    return run


def _is_private(run: OfCell) -> bool:
    return run["settings"]["dataset"]["private"]


def _require_shareable(run: StoredRun, allow_no_guarantee: bool) -> None:
    if "generator" not in run["files"]:
        raise UsageError("That run scored samples made elsewhere. ppds exports only its own fits.")
    if run["settings"]["method"]["real_data"]:
        raise UsageError(f"method={run['method']} is the real records, so it is never exported.")
    guarantee = run["privacy"]["guarantee"]
    if _is_private(run) and guarantee != "dp" and not allow_no_guarantee:
        raise UsageError(
            f"That run has no privacy guarantee ({guarantee}), so its generator may reveal your "
            "images. Export a run marked dp, or add --allow-no-guarantee."
        )


def _stages(store: Store, run: StoredRun) -> tuple[StoredFit, StoredSamples]:
    fit, samples = run["stages"]["fit"] or "", run["stages"]["samples"] or ""
    fitted = store.read(FITS, fit, "generator.npz")
    sampled = store.read(SAMPLES, samples, "samples.npz", "samples.png")
    # Under fresh noise a deleted fit comes back as another generator, with a budget of its own.
    if not (fitted and sampled and sampled["inputs"]["generator"] == fitted["digest"]):
        raise UsageError(
            "That run's generator or samples are no longer in the store. "
            "Restore them from a backup; a new fit would spend ε again."
        )
    return fitted, sampled


def _swept(store: Store, run: StoredRun) -> bool:
    """Whether scores on a user's data may have chosen the settings of this run on such data."""
    return _is_private(run) and any(
        _is_private(sweep) and sweep["method"] == run["method"] for sweep in store.records(SWEEPS)
    )


def _manifest(store: Store, run: StoredRun, fitted: StoredFit, sampled: StoredSamples) -> Json:
    settings, schema = run["settings"], fitted["inputs"]["schema"]
    method = settings["method"]
    privacy: Json = dict(fitted["privacy"])
    return {
        "format": FORMAT,
        "method": {
            "name": method["name"],
            "version": method["version"],
            "settings": method["settings"],
        },
        "profile": run["profile"],
        # The name of a user's dataset comes from its path.
        "built_in_dataset": None if _is_private(run) else run["dataset"],
        "shape": schema["shape"],
        "classes": schema["classes"],
        "size": schema["size"],
        "samples": sum(sampled["class_counts"]),
        "warp_strength": settings["warp_strength"],
        "privacy": {
            **{key: privacy[key] for key in (*_RECEIPT, "releases")},
            "public": privacy.get("public", []),
        },
        "other_fits": asdict(spending.others(store, fitted)),
        "swept": _swept(store, run),
        "ppds": fitted["versions"]["ppds"],
    }
