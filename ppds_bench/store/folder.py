"""A folder of stage outputs, each committed whole by one rename. See docs/store.md."""

import contextlib
import hashlib
import json
import math
import os
import shutil
import tempfile
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock

from ppds_bench.core import JobError, Json, PpdsError, UsageError

FORMAT = 1


def jsonable(value: Any) -> Any:
    """Plain JSON values. JSON has no infinity, so that becomes the text "inf"."""
    if isinstance(value, dict):
        return {key: jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return "inf" if value == math.inf else value


def key_of(inputs: Json) -> str:
    """A hash in which 10 equals 10.0, and the order of keys does not matter."""
    numbers_alike = json.loads(json.dumps(jsonable(inputs)), parse_int=float)
    return hashlib.sha256(json.dumps(numbers_alike, sort_keys=True).encode()).hexdigest()[:16]


def replace_file(path: Path, write: Callable[[Path], object]) -> None:
    """Readers, and a later run after a kill, see the old file or the whole new one."""
    draft = path.with_name(f".{path.name}.draft")
    write(draft)
    _flush(draft)
    draft.replace(path)


def to_json(record: Json) -> str:
    return json.dumps(jsonable(record), indent=2, allow_nan=False) + "\n"


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().absolute()

    def create(self) -> None:
        try:
            fresh = not self.root.exists()
            self.root.mkdir(parents=True, exist_ok=True)
            # Checkpoints hold secret state, so only their owner may enter.
            (self.root / "work").mkdir(mode=0o700, exist_ok=True)
            tempfile.TemporaryFile(dir=self.root / "work").close()
            if fresh:
                (self.root / ".gitignore").write_text("*\n")
        except OSError as error:
            raise UsageError(
                f"Cannot write to the store {self.root}: {error.strerror}. "
                "Choose another folder with --store."
            ) from None

    def folder(self, stage: str, key: str) -> Path:
        return self.root / stage / key

    def read(self, stage: str, key: str, *files: str) -> Json | None:
        """A committed record, or None if it or one of its `files` is not there."""
        folder = self.folder(stage, key)
        if not all(os.path.isfile(folder / name) for name in ("record.json", *files)):  # noqa: PTH113
            return None
        try:
            record: Json = json.loads((folder / "record.json").read_bytes())
            version = record["format"]
        except FileNotFoundError:  # Another process is replacing it.
            return None
        except (OSError, ValueError, KeyError, TypeError):
            raise UsageError(f"The record in {folder} is damaged. Delete that folder.") from None
        if version != FORMAT:
            raise UsageError(f"{folder} has format {version}, from a newer ppds. Upgrade ppds.")
        return record

    def records(self, stage: str) -> Iterator[Json]:
        for path in sorted(self.root.glob(f"{stage}/*/record.json")):
            if record := self.read(stage, path.parent.name):
                yield record

    def produce(
        self,
        stage: str,
        key: str,
        label: str,
        files: tuple[str, ...],
        make: Callable[[Path, Path], Json],
        on_wait: Callable[[str], None],
    ) -> Json:
        """The stage's record. If it is not stored, `make(work, out)` writes `files` into `out`."""
        if record := self.read(stage, key, *files):
            return record
        with self.job(stage, key, label, on_wait) as work:
            if record := self.read(stage, key, *files):
                return record
            return self.commit(stage, key, work, lambda out: make(work, out))

    def commit(self, stage: str, key: str, work: Path, make: Callable[[Path], Json]) -> Json:
        out, target = work / "out", self.folder(stage, key)
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        text = to_json({"format": FORMAT, "id": key, **make(out)})
        (out / "record.json").write_text(text, encoding="utf-8")
        for path in out.iterdir():
            _flush(path)
        target.parent.mkdir(exist_ok=True)
        with self._lock(f"commit-{stage}"):
            shutil.rmtree(target, ignore_errors=True)
            out.rename(target)
        record: Json = json.loads(text)
        return record

    @contextlib.contextmanager
    def job(
        self, stage: str, key: str, label: str, on_wait: Callable[[str], None]
    ) -> Iterator[Path]:
        """A locked work folder. It outlives a failure or a kill, and goes when the job is done."""
        work, lock = self.root / "work" / f"{stage}-{key}", self._lock(f"{stage}-{key}")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            on_wait(f"Waiting for another process that is running {label}.")
            lock.acquire()
        try:
            work.mkdir(exist_ok=True)
            self._describe(work, stage, label, None)
            yield work
            shutil.rmtree(work)
        except Exception as error:
            expected = isinstance(error, PpdsError)
            reason = str(error) if expected else f"{type(error).__name__}: {error}"
            shutil.rmtree(work / "out", ignore_errors=True)  # A full disk gets its space back.
            with contextlib.suppress(OSError):
                (work / "log.txt").write_text(traceback.format_exc(), encoding="utf-8")
                self._describe(work, stage, label, reason)
            if expected:
                raise
            raise JobError(f"{label} failed: {reason}\nLog: {work / 'log.txt'}") from error
        finally:
            lock.release()

    def unfinished(self) -> Iterator[Json]:
        """Jobs that are running, were interrupted, or failed."""
        for path in sorted(self.root.glob("work/*/job.json")):
            try:
                job: Json = json.loads(path.read_bytes())
                with self._lock(path.parent.name).acquire(timeout=0):
                    state = "failed" if job["error"] else "interrupted"
            except filelock.Timeout:
                state = "running"
            except FileNotFoundError:  # It finished meanwhile.
                continue
            log = str(path.parent / "log.txt") if state == "failed" else None
            yield {**job, "state": state, "log": log}

    def _describe(self, work: Path, stage: str, label: str, error: str | None) -> None:
        text = to_json({"format": FORMAT, "stage": stage, "label": label, "error": error})
        replace_file(work / "job.json", lambda path: path.write_text(text, encoding="utf-8"))

    def _lock(self, name: str) -> filelock.BaseFileLock:
        return filelock.FileLock(self.root / "work" / f"{name}.lock")
