"""Exports a run as a folder that may be handed out.

Every field in it is named here: no record of the store is copied whole, as those hold hashes of the
data, scores and timings.
"""

import contextlib
import datetime
import hashlib
import shutil
from pathlib import Path

from ppds_bench.config import plugins
from ppds_bench.config.settings import draw_seed
from ppds_bench.core import Json, Records, Schema, UsageError, registry
from ppds_bench.core.errors import DamagedError
from ppds_bench.core.interfaces.kind import Kind, Sampling
from ppds_bench.core.progress import Progress
from ppds_bench.core.settings import validated
from ppds_bench.data import programs
from ppds_bench.data.writer import ARRAYS, labels_of
from ppds_bench.exports import atomic_write, folder_checksum, privacy_sheet
from ppds_bench.exports.signing_page import Particulars
from ppds_bench.store import checksums, export_guarantee, fits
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

FORMAT = 6
MANIFEST, SHEET, README = "export.json", folder_checksum.MARKDOWN_SHEET, "README.md"
_OTHER_FILES = {
    "generator": GENERATOR,
    "readme": README,
    "privacy_sheet": SHEET,
    "privacy_html": folder_checksum.HTML_SHEET,
    "manifest": MANIFEST,
}


def export(
    store: Store,
    run_id: str,
    out: Path,
    *,
    file_format: str | None = None,
    allow_no_guarantee: bool = False,
    config_dir: Path | None = None,
    particulars: Particulars | None = None,
) -> Json:
    """Write the export, and return its manifest with its `checksum`, `files` and `warnings`."""
    given = particulars.checked() if particulars else {}
    run = _find(store, run_id)
    _require_shareable(run)
    fitted = _fit(store, run)
    kind = plugins.kind(fitted["kind"], config_dir)
    kind.writer.check_format(file_format, kind.noun)
    manifest = _manifest(store, run, fitted, kind) | ({"sheet": given} if given else {})
    privacy = manifest["privacy"]
    if _is_private(run) and privacy["guarantee"] != "dp" and not allow_no_guarantee:
        raise UsageError(
            f"That run has no privacy guarantee ({privacy['caveat'] or 'it has no noise'}), so it "
            "may reveal your data. Export another, or add --allow-no-guarantee."
        )
    schema = validated(kind.schema_type, fitted["schema"])
    records = _samples(store, run, kind, schema, config_dir)
    with atomic_write.atomic_output(out, folder=True) as draft:
        files = kind.writer.export(records, schema, draft, file_format) | _OTHER_FILES
        shutil.copyfile(store.folder(FITS, fitted["id"]) / GENERATOR, draft / GENERATOR)
        if kind.analyses.models(schema):
            files |= kind.analyses.write(schema, read_generator(draft / GENERATOR), draft)
        notes = []
        if privacy["guarantee"] == "dp":
            notes = kind.generator_notes(schema, lambda: read_generator(draft / GENERATOR))
        readme = _readme(manifest, kind, schema, file_format, files, notes)
        (draft / README).write_text(readme, encoding="utf-8")
        manifest["checksums"] = {
            path.name: checksum(path, kind) for path in sorted(draft.iterdir())
        }
        manifest["seal"] = checksums.of_fields(manifest)
        (draft / MANIFEST).write_text(to_json(manifest), encoding="utf-8")
        whole = privacy_sheet.write(draft, manifest, kind, schema, files)
    warnings = [fits.fault_warning(fitted["fault"])] if fitted["fault"] else []
    paths = {name: str(out / file) for name, file in files.items()}
    return {**manifest, "checksum": whole, "files": paths, "warnings": warnings}


def _readme(
    manifest: Json,
    kind: Kind,
    schema: Schema,
    file_format: str | None,
    files: dict[str, str],
    notes: list[str],
) -> str:
    """What the recipient needs in order to use the samples."""
    pages, these = kind.export_pages, f"These {manifest['samples']:,} {kind.records}"
    opening = f"{these} have no privacy guarantee: see `privacy.md`."
    if manifest["privacy"]["guarantee"] == "dp":
        opening = (
            f"{these} were made by a generator. "
            "`privacy.md` says what they may reveal of the real ones."
        )
    more = f"../more{Path(kind.writer.samples_name(schema)).suffix}"
    commands = (
        "# Train on these, and test on your own:",
        f"ppds evaluate . --test ../{pages.test_file} --store ../ppds-store",
        "# Draw more:",
        f"ppds sample . --n 5000 --out {more}",
    )
    parts = [f"# {pages.title}", opening, *pages.readme(manifest, schema, file_format), *notes]
    parts += kind.analyses.readme(schema, files)
    parts += ["## With ppds", "Add no file to this folder: that would change its checksum."]
    return "\n\n".join([*parts, "\n".join(["```sh", *commands, "```"])]) + "\n"


def checksum(path: Path, kind: Kind) -> str:
    """The SHA-256 of a file, or for a folder of its files' checksums, sorted by path.

    If the kind writes its samples as a folder, only files in the samples' formats count.
    """
    if path.is_dir():
        patterns = [f"*.{form}" for form in kind.writer.folder_formats] or ["*"]
        files = (file for pattern in patterns for file in path.rglob(pattern) if file.is_file())
        of_files = [checksum(file, kind) for file in sorted(files)]
        return hashlib.sha256("".join(of_files).encode()).hexdigest()
    return folder_checksum.of_file(path)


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
    if run["privacy"]["caveat"] == programs.CAVEAT:
        folder = Path(run["files"]["samples"]).parent
        raise UsageError(
            f"{run['method']} is an outside program, so ppds has no generator to export and no "
            f"guarantee to state. Its samples are in the store, in {folder}."
        )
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


def _samples(
    store: Store, run: StoredRun, kind: Kind, schema: Schema, config_dir: Path | None
) -> Records:
    """The run's samples. Lost or damaged ones are drawn again, which costs no ε."""
    key, settings = run["stages"]["samples"] or "", run["settings"]
    if sampled := store.read(SAMPLES, key):
        with contextlib.suppress(DamagedError):
            path = store.folder(SAMPLES, key) / ARRAYS
            return read_samples(path, round_pixels=False, digest=sampled["digest"])
    from ppds_bench.exports import generator_sampling

    try:
        method = generator_sampling.method_of(
            dict(settings["method"]), kind, config_dir, Progress()
        )
    except UsageError:
        raise UsageError(
            f"That run's samples are damaged. `ppds run fit={run['id']}` draws them again."
        ) from None
    seed = draw_seed(settings["seed"], settings["repeat"])
    sampling = Sampling(run["samples"], seed, settings["warp_strength"], settings["balanced"])
    folder = store.folder(FITS, run["stages"]["fit"] or "")
    batches = generator_sampling.batches(folder, method, kind, schema, sampling, Progress())
    return Records.joined(list(batches))


def _manifest(store: Store, run: StoredRun, fitted: StoredFit, kind: Kind) -> Json:
    settings, method, facts = run["settings"], run["settings"]["method"], fitted["facts"]
    origins = dict.fromkeys(kind.reader.facts_type.NAMES, "read" if _is_private(run) else "public")
    if facts and _is_private(run):
        origins = dict(facts["origins"])
    return {
        "format": FORMAT,
        "kind": kind.name,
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
        **fitted["schema"],
        "labels": labels_of(fitted["schema"]["classes"]),
        "origins": origins,
        **kind.writer.manifest(fitted),
        "keyed_split": fitted["split"] == "keyed" if _is_private(run) else None,
        "samples": run["samples"],
        "balanced": settings["balanced"],
        "warp_strength": settings["warp_strength"],
        "privacy": export_guarantee.guarantee_of(store, run, fitted),
        "other_fits": export_guarantee.other_fits(store, fitted, kind),
        "ppds": fitted["versions"]["ppds"],
    }
