"""A folder of stage outputs, each committed whole by one rename. See docs/store.md."""

import contextlib
import functools
import os
import shutil
import tempfile
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import filelock
import pydantic
from pydantic_core import from_json

from ppds_bench.core import JobError, Json, PpdsError, UsageError
from ppds_bench.store import migrations
from ppds_bench.store.files import flush, replace_text, to_json
from ppds_bench.store.formats import FORMAT, JOB, JOURNAL, SPENDING, TYPES, Stage, StoredJob

T = TypeVar("T")


@functools.cache
def _adapter(stage: str) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(TYPES[stage])


def parse(stage: Stage[T], content: bytes | str, place: object) -> T:
    """A record in today's format, or an error that names its `place`."""
    try:
        record = from_json(content)
        if record["format"] > FORMAT:
            raise UsageError(
                f"{place} has format {record['format']}, from a newer ppds. Upgrade ppds."
            )
        if record["format"] == 1:
            migrations.record(stage, record)
        _adapter(stage).validate_python(record, strict=True)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(stage, place) from None
    return cast(T, record)


def damaged(stage: str, place: object) -> UsageError:
    if stage in (SPENDING, JOURNAL):  # Deleting it would understate ε.
        return UsageError(
            f"{place} is missing or damaged, so the ε spent on this data is unknown. "
            "Restore it from a backup."
        )
    return UsageError(f"The record in {place} is damaged. Delete that folder.")


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().absolute()

    def create(self, *, private: bool = False) -> None:
        try:
            fresh = not self.root.exists()
            self.root.mkdir(parents=True, exist_ok=True)
            if private and self.root.stat().st_mode & 0o077:
                self.root.chmod(0o700)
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

    def work(self, stage: str, key: str) -> Path:
        return self.root / "work" / f"{stage}-{key}"

    def read(self, stage: Stage[T], key: str, *files: str) -> T | None:
        """A committed record, or None if it or one of its `files` is not there."""
        # A report reads many thousands, and a Path for each would take longer than the reading.
        folder = f"{self.root}{os.sep}{stage}{os.sep}{key}"
        if not all(Path(folder, name).is_file() for name in files):
            return None
        return _read(stage, folder, "record.json")

    def keys(self, stage: str) -> list[str]:
        folder = self.root / stage
        names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
        return sorted(name for name in names if not name.startswith("."))

    def records(self, stage: Stage[T]) -> Iterator[T]:
        return filter(None, (self.read(stage, key) for key in self.keys(stage)))

    def note(self, kind: Stage[T], work: Path) -> T | None:
        """What a job has written about itself, in its work folder."""
        return _read(kind, str(work), kind)

    def write_note(self, kind: Stage[T], work: Path, fields: Json) -> None:
        replace_text(work / kind, to_json({"format": FORMAT, **fields}))

    def produce(
        self,
        stage: Stage[T],
        key: str,
        label: str,
        files: tuple[str, ...],
        make: Callable[[Path, Path], Json],
        on_wait: Callable[[str], None],
    ) -> T:
        """The stage's record. If it is not stored, `make(work, out)` writes `files` into `out`."""
        if record := self.read(stage, key, *files):
            return record
        with self.job(stage, key, label, on_wait) as work:
            if record := self.read(stage, key, *files):
                return record
            return self.commit(stage, key, work, lambda out: make(work, out))

    def commit(self, stage: Stage[T], key: str, work: Path, make: Callable[[Path], Json]) -> T:
        out, target = work / "out", self.folder(stage, key)
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        text = to_json({"format": FORMAT, "id": key, **make(out)})
        record = parse(stage, text, target)
        (out / "record.json").write_text(text, encoding="utf-8")
        for path in out.iterdir():
            flush(path)
        target.parent.mkdir(exist_ok=True)
        with self.lock(f"commit-{stage}"):
            shutil.rmtree(target, ignore_errors=True)
            if not target.exists():
                out.rename(target)
                return record
            # Windows keeps a file that another program has open, and so its folder too. The files
            # then move one by one, and the record last, since it is what commits them.
            for path in sorted(out.iterdir(), key=lambda path: path.name == "record.json"):
                place, named = target / path.name, f'"{stage}/{key}/{path.name}"'
                if path.name == "record.json":
                    replace_text(path, text)
                if place.is_file() and place.read_bytes() == path.read_bytes():
                    continue
                # Where the record gives the file's path, it can name a new one beside the old.
                number = 1
                while named in text and place.exists():
                    number += 1
                    place = target / f"{path.stem}-{number}{path.suffix}"
                text = text.replace(named, f'"{stage}/{key}/{place.name}"')
                path.replace(place)
        return parse(stage, text, target)

    @contextlib.contextmanager
    def job(
        self, stage: str, key: str, label: str, on_wait: Callable[[str], None]
    ) -> Iterator[Path]:
        """A locked work folder. It outlives a failure or a kill, and goes when the job is done."""
        work, lock = self.work(stage, key), self.lock(f"{stage}-{key}")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            on_wait(f"Waiting for another process that is running {label}.")
            lock.acquire()
        try:
            work.mkdir(exist_ok=True)
            self.write_note(JOB, work, {"stage": stage, "label": label, "error": None})
            yield work
            shutil.rmtree(work)
        except Exception as error:
            expected = isinstance(error, PpdsError)
            reason = str(error) if expected else f"{type(error).__name__}: {error}"
            shutil.rmtree(work / "out", ignore_errors=True)  # A full disk gets its space back.
            with contextlib.suppress(OSError):
                (work / "log.txt").write_text(traceback.format_exc(), encoding="utf-8")
                self.write_note(JOB, work, {"stage": stage, "label": label, "error": reason})
            if expected:
                raise
            raise JobError(f"{label} failed: {reason}\nLog: {work / 'log.txt'}") from error
        finally:
            lock.release()

    def jobs(self) -> Iterator[tuple[str, StoredJob]]:
        """The key of each job that has not finished, and its note. This takes no lock."""
        for path in sorted(self.root.glob(f"work/*/{JOB}")):
            if job := self.note(JOB, path.parent):  # Or it finished meanwhile.
                yield path.parent.name.partition("-")[2], job

    def unfinished(self) -> Iterator[Json]:
        """The jobs, each with its `state`: running, interrupted or failed."""
        for key, job in self.jobs():
            work = self.work(job["stage"], key)
            try:
                with self.lock(work.name).acquire(timeout=0):
                    state = "failed" if job["error"] else "interrupted"
            except filelock.Timeout:
                state = "running"
            log = str(work / "log.txt") if state == "failed" else None
            yield {**job, "id": key, "state": state, "log": log}

    def lock(self, name: str) -> filelock.BaseFileLock:
        return filelock.FileLock(self.root / "work" / f"{name}.lock")


def _read(stage: Stage[T], folder: str, name: str) -> T | None:
    try:
        with open(f"{folder}{os.sep}{name}", "rb", buffering=0) as file:  # noqa: PTH123
            content = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        raise damaged(stage, folder) from None
    return parse(stage, content, folder)
