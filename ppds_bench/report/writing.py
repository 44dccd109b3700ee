"""Read stores and write a report. Nothing here writes into a store, not even a lock."""

import contextlib
import gc
import hashlib
import io
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from ppds_bench.core import Json, UsageError
from ppds_bench.report import document, overview
from ppds_bench.report.formats import page
from ppds_bench.report.formats.texts import text_files
from ppds_bench.report.runs import Run, run_of
from ppds_bench.report.sections import Results, Section
from ppds_bench.store.files import replace_file, to_json
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import AUDITS, RUNS, SWEEPS

FORMAT = 1
MANIFEST = ".ppds-report.json"
"""Lists the files that a report wrote, with their hashes: the only ones that the next may touch."""
MAX_PICTURE_SIDE = 1200

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the results inside the package; a checkout has them beside it.
COMMITTED = (_PACKAGE if (_PACKAGE / "results").is_dir() else _PACKAGE.parent) / "results" / "store"
_OUR_NAME = re.compile(r"index\.html|report\.(md|tex)|tables/[\w.-]+\.(csv|md|tex)")


@dataclass(frozen=True)
class Report:
    out: Path
    files: list[str]
    sections: list[Section]
    unfinished: list[Json]
    warnings: list[str]

    def record(self) -> Json:
        return {
            "format": FORMAT,
            "out": str(self.out),
            "page": str(self.out / "index.html"),
            "files": self.files,
            "warnings": self.warnings,
            "unfinished": self.unfinished,
            "sections": [
                {
                    "dataset": section.dataset.name,
                    "own_data": section.dataset.private,
                    "profile": section.profile,
                    "rows": overview.json_rows(section),
                }
                for section in self.sections
            ],
        }


def report(store: Store, out: Path, *, with_committed: bool = True) -> Report:
    shipped, out = Store(COMMITTED), out.expanduser().absolute()
    for place in (store, shipped):
        if any(p.resolve().is_relative_to(place.root.resolve()) for p in (out, out / "tables")):
            raise UsageError(
                f"{out} would write into the store {place.root}. Choose another --out."
            )
    if exports := [
        place
        for place in (out.resolve(), *out.resolve().parents)
        if (place / "export.json").exists()
    ]:
        raise UsageError(
            f"{exports[0]} is an export, and a report holds scores on real data. "
            "Choose another --out."
        )
    with _no_cycle_search():
        own = _read(store, committed=False)
        beside = with_committed and store.root.resolve() != shipped.root.resolve()
        whole = document.compose(own, _read(shipped, committed=True) if beside else Results())
        if not whole.chapters and not own.jobs:
            raise UsageError(
                next(iter(store.damage.values()), "")
                or f"There are no results in {store.root}. "
                "Make some with ppds run or ppds sweep, or name another folder with --store."
            )
        texts = text_files(whole)
        html = page.as_html(
            whole, lambda r, name: _picture(shipped if r.committed else store, r, name)
        )
    files = {name: text.encode() for name, text in {"index.html": html, **texts}.items()}
    warnings = list({chapter.warning for chapter in whole.chapters} - {""})
    if not (own.runs or own.sweeps or own.audits) and whole.chapters:
        warnings.append(f"There are no results in {store.root}, so these are the committed ones.")
    warnings += [*store.damage.values(), *_write(out, files)]
    return Report(out, list(files), [c.section for c in whole.chapters], own.jobs, warnings)


@contextlib.contextmanager
def _no_cycle_search() -> Iterator[None]:
    """Records are millions of small objects without cycles; searching them doubles the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _read(store: Store, *, committed: bool) -> Results:
    def portable(text: str | None) -> str | None:
        """A path in the store becomes relative to it, even if the store has moved since."""
        text = text and text.replace(f"{store.root}/", "")
        return text and re.sub(r"(?<![\w./])/\S*/(?=(work|runs|sweeps|fits|samples)/)", "", text)

    results, marked = Results(), {"committed": committed}
    results.runs += [run_of(dict(run), committed=committed) for run in store.records(RUNS)]
    results.audits += [dict(audit) | marked for audit in store.records(AUDITS)]
    for sweep in store.records(SWEEPS):
        for failure in sweep["failures"]:
            failure["error"] = portable(failure["error"]) or ""
            failure["log"] = portable(failure["log"])
        for trial in sweep["trials"]:
            trial["failure"] = portable(trial["failure"])
        results.sweeps.append(dict(sweep) | marked)
    superseded = {key for sweep in results.sweeps for key in sweep["superseded_runs"]}
    superseded -= {key for sweep in results.sweeps for key in sweep["runs"]}
    results.runs[:] = [run for run in results.runs if run.id not in superseded]
    # Store.unfinished() would take locks, which are files. Only a failed job has an error.
    for key, job in store.jobs():
        log = f"work/{store.work(job['stage'], key).name}/log.txt" if job["error"] else None
        results.jobs.append({"label": job["label"], "error": portable(job["error"]), "log": log})
    return results


def _picture(store: Store, run: Run, name: str) -> bytes | None:
    """A picture is always beside its record. One that is missing or damaged is left out."""
    if not store.read(RUNS, run.id, Path(run.files[name]).name):
        return None
    try:
        content = (store.folder(RUNS, run.id) / Path(run.files[name]).name).read_bytes()
        image = Image.open(io.BytesIO(content), formats=["PNG"])
        if max(image.size) <= MAX_PICTURE_SIDE:
            return content
        image.thumbnail((MAX_PICTURE_SIDE, MAX_PICTURE_SIDE))
        image.save(smaller := io.BytesIO(), "PNG")
    except (OSError, Image.DecompressionBombError):
        return None
    return smaller.getvalue()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _manifest(out: Path) -> dict[str, list[str]]:
    path = out / MANIFEST
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != FORMAT:
            raise UsageError(f"{out} was written by a newer ppds. Upgrade, or use another --out.")
        return {name: list(h) for name, h in record["files"].items() if _OUR_NAME.fullmatch(name)}
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UsageError(f"{path} is damaged. Use another --out, or empty this one.") from None


def _write(out: Path, files: Mapping[str, bytes]) -> list[str]:
    """Replace the last report's files, and no others. Returns warnings."""

    def put(name: str, content: bytes) -> None:
        try:
            replace_file(out / name, lambda path: path.write_bytes(content))
        except PermissionError:
            raise UsageError(
                f"Cannot write {out / name}. Close it if it is open, or choose another --out."
            ) from None

    def declare(hashes: Mapping[str, list[str]]) -> None:
        put(MANIFEST, to_json({"format": FORMAT, "files": dict(sorted(hashes.items()))}).encode())

    try:
        old, new = _manifest(out), {name: [_digest(content)] for name, content in files.items()}
        known = {name: old.get(name, []) + new.get(name, []) for name in old | new}
        found = {n: _digest((out / n).read_bytes()) for n in known if (out / n).exists()}
        foreign = [name for name, digest in found.items() if digest not in known[name]]
        if clashes := [name for name in foreign if name in files]:
            more = f" (and {len(clashes) - 1} more)" * (len(clashes) > 1)
            raise UsageError(
                f"{out / clashes[0]}{more} is not as ppds wrote it, and would be overwritten. "
                "Move or delete it, or choose another --out."
            )
        (out / "tables").mkdir(parents=True, exist_ok=True)
        declare(known)  # After a kill, both the old files and the new ones are known to be ours.
    except OSError as error:
        raise UsageError(
            f"Cannot write to {error.filename or out}: {error.strerror}. Choose another --out."
        ) from None
    for name, content in files.items():
        if [found.get(name)] != new[name]:
            put(name, content)
    for name in found.keys() - files.keys() - set(foreign):
        (out / name).unlink()
    declare(new)
    return [f"{out / name} is out of date, and was kept because you edited it." for name in foreign]
