"""Exports a run as a folder that may be handed out.

Every field in it is named here: no record of the store is copied whole, as those hold hashes of the
data, scores and timings.
"""

import contextlib
import datetime
import hashlib
import shutil
from pathlib import Path
from typing import Literal

import numpy as np

from ppds_bench.config.settings import draw_seed, validated
from ppds_bench.core import Json, Records, Schema, UsageError, registry
from ppds_bench.core.errors import DamagedError
from ppds_bench.core.facts import FACTS
from ppds_bench.core.progress import Progress
from ppds_bench.core.tables.columns import Table
from ppds_bench.data.sheets import named
from ppds_bench.exports import atomic_write, readme, sheet
from ppds_bench.kinds.images import writing
from ppds_bench.kinds.tables import writing as of_tables
from ppds_bench.store import checksums, claims, fits
from ppds_bench.store.files import read_generator, read_samples, to_json
from ppds_bench.store.fits import GENERATOR
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import (
    FITS,
    RUNS,
    SAMPLES,
    RunHeader,
    StoredFit,
    StoredRun,
)

FORMAT = 4
MANIFEST, SHEET, README = "export.json", "privacy.md", "README.md"
ImageFormat = Literal["npz", "png"]
_COLUMN_FACTS = ("kind", "categories", "bounds", "special", "missing", "decimals", "format")


def export(
    store: Store,
    run_id: str,
    out: Path,
    *,
    kind: ImageFormat | None = None,
    allow_no_guarantee: bool = False,
) -> Json:
    """Write the export, and return its manifest with the paths of its `files` and `warnings`."""
    run = _find(store, run_id)
    _require_shareable(run)
    fitted = _fit(store, run)
    manifest = _manifest(store, run, fitted)
    table = validated(Table, manifest["table"]) if "table" in manifest else None
    refuse_format(table, kind)
    privacy = manifest["privacy"]
    if _is_private(run) and privacy["guarantee"] != "dp" and not allow_no_guarantee:
        raise UsageError(
            f"That run has no privacy guarantee ({privacy['caveat'] or 'it has no noise'}), so it "
            "may reveal your data. Export another, or add --allow-no-guarantee."
        )
    files = _file_names(table, kind)
    schema = Schema(tuple(manifest["shape"]), tuple(manifest["classes"]), manifest["size"], table)
    records = _samples(store, run, manifest, schema)
    with atomic_write.atomic_output(out, folder=True) as draft:
        if table:
            of_tables.write_csv(records.x, table, draft / of_tables.CSV)
        else:
            writing.write([records], schema, draft, manifest["labels"])
        if kind == "png":
            (draft / "samples.npz").unlink()
            writing.write_pngs([records], schema.classes, draft / files["samples"])
        shutil.copyfile(store.folder(FITS, fitted["id"]) / GENERATOR, draft / GENERATOR)
        text = (
            readme.of_table(manifest, table) if table else readme.of_images(manifest, kind or "npz")
        )
        (draft / README).write_text(text, encoding="utf-8")
        manifest["checksums"] = {path.name: checksum(path) for path in sorted(draft.iterdir())}
        (draft / SHEET).write_text(sheet.as_markdown(manifest, files), encoding="utf-8")
        manifest["seal"] = checksums.of_fields(manifest)
        (draft / MANIFEST).write_text(to_json(manifest), encoding="utf-8")
    warnings = [fits.fault_warning(fitted["fault"])] if fitted["fault"] else []
    paths = {name: str(out / file) for name, file in files.items()}
    return {**manifest, "files": paths, "warnings": warnings}


def _file_names(table: Table | None, kind: ImageFormat | None) -> dict[str, str]:
    """The name of each file of an export, by what it holds."""
    if table:
        files = {"samples": of_tables.CSV}
    else:
        files = {"samples": "samples" if kind == "png" else "samples.npz", "picture": "samples.png"}
    return files | {
        "generator": GENERATOR,
        "readme": README,
        "privacy_sheet": SHEET,
        "manifest": MANIFEST,
    }


def refuse_format(table: Table | None, kind: ImageFormat | None) -> None:
    if table and kind:
        raise UsageError(f"--format {kind} is for images, and this is a table. Drop it.")


def checksum(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's PNG checksums in the order of their paths."""
    if path.is_dir():
        of_files = [checksum(file) for file in sorted(path.rglob("*.png"))]
        return hashlib.sha256("".join(of_files).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _find(store: Store, prefix: str) -> StoredRun:
    found = [key for key in store.keys(RUNS) if key.startswith(prefix.lower())]
    if len(found) > 1:
        raise UsageError(f"{len(found)} runs start with {prefix!r}. Give more of the run's id.")
    if not (prefix and found and (run := store.read(RUNS, found[0]))):
        raise UsageError(
            next(iter(store.damage.values()), "")
            or f"The store {store.root} has no run {prefix!r}. `ppds status` lists the runs' ids."
        )
    return run


def _is_private(run: RunHeader) -> bool:
    return run["settings"]["dataset"]["private"]


def _require_shareable(run: StoredRun) -> None:
    if "generator" not in run["files"]:
        raise UsageError("That run scored samples made elsewhere. ppds exports only its own fits.")
    if run["settings"]["method"]["real_data"]:
        raise UsageError(f"method={run['method']} is the real records, so it is never exported.")


def _fit(store: Store, run: StoredRun) -> StoredFit:
    key, made = run["stages"]["fit"] or "", run["stages"]["samples"] or ""
    fitted, sampled = store.read(FITS, key, GENERATOR), store.read(SAMPLES, made)
    # Under fresh noise a lost fit comes back as another generator, with a budget of its own.
    if not fitted or (sampled and sampled["inputs"]["generator"] != fitted["digest"]):
        raise UsageError(
            f"That run's generator, in {store.folder(FITS, key)}, is damaged or no longer in the "
            "store. Restore it from a backup; a new fit would spend ε again."
        )
    read_generator(store.folder(FITS, key) / GENERATOR, fitted["digest"])
    return fitted


def _samples(store: Store, run: StoredRun, manifest: Json, schema: Schema) -> Records:
    """The run's samples. Lost or damaged ones are drawn again, which costs no ε."""
    key, settings = run["stages"]["samples"] or "", run["settings"]
    if sampled := store.read(SAMPLES, key):
        with contextlib.suppress(DamagedError):
            path = store.folder(SAMPLES, key) / "samples.npz"
            return read_samples(path, round_pixels=False, digest=sampled["digest"])
    from ppds_bench.exports import generator_sampling

    try:
        method = generator_sampling.method_of(manifest["method"], schema, None, Progress())
    except UsageError:
        raise UsageError(
            f"That run's samples are damaged. `ppds run fit={run['id']}` draws them again."
        ) from None
    batches = generator_sampling.batches(
        store.folder(FITS, run["stages"]["fit"] or ""),
        method,
        schema,
        count=run["samples"],
        seed=draw_seed(settings["seed"], settings["repeat"]),
        warp_strength=settings["warp_strength"],
        balanced=settings["balanced"],
        progress=Progress(),
    )
    drawn = list(batches)
    return Records(np.concatenate([b.x for b in drawn]), np.concatenate([b.y for b in drawn]))


def _manifest(store: Store, run: StoredRun, fitted: StoredFit) -> Json:
    settings, schema, facts = run["settings"], fitted["schema"], fitted["facts"]
    method = settings["method"]
    origins = dict(facts["origins"]) if facts else dict.fromkeys(FACTS, "read")
    manifest: Json = {
        "format": FORMAT,
        "date": datetime.date.today().isoformat(),
        "method": {
            "name": method["name"],
            "version": method["version"],
            "settings": method["settings"],
        },
        "plug_in": method["name"] not in registry.built_in("method"),
        "profile": run["profile"],
        # The name of a user's private dataset comes from its path.
        "built_in_dataset": None if _is_private(run) else run["dataset"],
        "shape": schema["shape"],
        "classes": schema["classes"],
        "labels": writing.labels_of(schema["classes"]),
        "size": schema["size"],
        "ranges": dict(facts["ranges"]) if facts else None,
        "origins": origins if _is_private(run) else dict.fromkeys(FACTS, "public"),
        "keyed_split": fitted["split"] == "keyed" if _is_private(run) else None,
        "samples": run["samples"],
        "balanced": settings["balanced"],
        "warp_strength": settings["warp_strength"],
        "privacy": claims.claim(store, run, fitted),
        "other_fits": claims.others(store, fitted),
        "ppds": fitted["versions"]["ppds"],
    }
    if "table" in schema:
        manifest |= {"table": schema["table"], "ranges": None, **_of_columns(fitted)}
        if not _is_private(run):
            manifest["origins"] = dict.fromkeys(("size", "columns"), "public")
    return manifest


def _of_columns(fitted: StoredFit) -> Json:
    """The manifest's fields that say which columns were declared, learnt or left out.

    A column that was left out is only counted: its name may be a cell of the first record.
    """
    facts = fitted["facts"] or {}
    names = [column["name"] for column in fitted["schema"]["table"]["columns"]]
    declared = {}
    for column in (fitted["inputs"]["declared"] or {}).get("columns") or ():
        with contextlib.suppress(UsageError):  # It was left out.
            name = named(names, column["name"], "")
            declared[name] = [field for field in _COLUMN_FACTS if column[field] is not None]
    return {
        "left_out": len(facts.get("left_out", ())),
        "undeclared": [name for name in names if name in facts.get("undeclared", ())],
        "declared": declared,
    }
