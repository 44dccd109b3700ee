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
from ppds_bench.core.errors import DamagedError
from ppds_bench.store import checksums, migrations
from ppds_bench.store.files import flush, replace_text, to_json
from ppds_bench.store.formats import (
    CHOICES,
    FITS,
    FORMAT,
    HISTORY,
    JOB,
    JOURNAL,
    SPENDING,
    TYPES,
    Stage,
    StoredJob,
)

T = TypeVar("T")


@functools.cache
def _adapter(stage: str) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(TYPES[stage])


def parse(stage: Stage[T], content: bytes, place: object) -> tuple[T, Json]:
    """A record in today's format, and the checksums of the files beside it."""
    try:
        if not checksums.is_intact(content):
            raise ValueError
        record = from_json(content)
        if record["format"] > FORMAT:
            raise UsageError(
                f"{place} has format {record['format']}, from a newer ppds. Upgrade ppds."
            )
        if record["format"] < FORMAT:
            migrations.record(stage, record)
        _adapter(stage).validate_python(record, strict=True)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise damaged(stage, place) from None
    record.pop("seal", None)
    return cast(T, record), record.pop("checksums", {})


def damaged(stage: str, place: object) -> DamagedError:
    if stage in (SPENDING, JOURNAL, HISTORY):  # Deleting it would understate ε.
        return DamagedError(
            f"{place} is missing or damaged, so the ε spent on this data is unknown. "
            "Restore it from a backup."
        )
    if stage in (FITS, CHOICES):
        return DamagedError(
            f"{place} is damaged. Restore it from a backup, or repeat its command: on private "
            "data that needs refit=true, and spends ε again."
        )
    return DamagedError(f"{place} is damaged. Repeat its command, which mends it, or delete it.")


class Store:
    """The folder of cached stages, each under its key."""

    def __init__(self, root: Path, history: Path | None = None) -> None:
        self.root = root.expanduser().absolute()
        self.history = history
        """For a store of made-up data, a folder in place of the user's history of spending."""
        self.damage: dict[str, str] = {}
        """Each file that was passed over so far, and what to do about it."""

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
        """A committed record, or None if it or one of its `files` is missing or damaged."""
        # A report reads many thousands, and a Path for each would take longer than the reading.
        folder = f"{self.root}{os.sep}{stage}{os.sep}{key}"
        record, listed = self._read(stage, f"{folder}{os.sep}record.json")
        for path in (Path(folder, name) for name in (files if record else ())):
            if not path.is_file():
                return None
            if path.name in listed and listed[path.name] != checksums.of_file(path):
                self.damage[str(path)] = str(damaged(stage, path))
                return None
        return record

    def _read(self, stage: Stage[T], path: str) -> tuple[T | None, Json]:
        """A record and its files' checksums, or None if it is missing or damaged.

        Only damage to the journal is an error: other work can be done again, if the user agrees.
        """
        try:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                return parse(stage, file.read(), path)
        except (FileNotFoundError, NotADirectoryError):
            return None, {}
        except (OSError, DamagedError):
            if stage in (SPENDING, JOURNAL, HISTORY):
                raise damaged(stage, path) from None
            self.damage[path] = str(damaged(stage, path))
            return None, {}

    def keys(self, stage: str) -> list[str]:
        folder = self.root / stage
        names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
        return sorted(name for name in names if not name.startswith("."))

    def records(self, stage: Stage[T]) -> Iterator[T]:
        return filter(None, (self.read(stage, key) for key in self.keys(stage)))

    def read_note(self, kind: Stage[T], work: Path) -> T | None:
        """Read a file that `write_note` wrote into this folder, or None."""
        return self._read(kind, str(work / kind))[0]

    def write_note(self, kind: Stage[T], work: Path, fields: Json) -> None:
        replace_text(work / kind, checksums.sealed(to_json({"format": FORMAT, **fields})))

    def produce(
        self,
        stage: Stage[T],
        key: str,
        label: str,
        files: tuple[str, ...],
        make: Callable[[Path, Path], Json],
        on_wait: Callable[[str], None],
        is_outdated: Callable[[T], bool] = lambda record: False,
    ) -> T:
        """The stage's record. If it is not stored, `make(work, out)` writes `files` into `out`."""
        if (record := self.read(stage, key, *files)) and not is_outdated(record):
            return record
        with self.job(stage, key, label, on_wait) as work:
            if (record := self.read(stage, key, *files)) and not is_outdated(record):
                return record
            return self.commit(stage, key, work, lambda out: make(work, out))

    def commit(self, stage: Stage[T], key: str, work: Path, make: Callable[[Path], Json]) -> T:
        """Move what `make` writes into the store atomically, and return its record."""
        out, target = work / "out", self.folder(stage, key)
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        fields = {"format": FORMAT, "id": key, **make(out)}
        listed = {path.name: checksums.of_file(path) for path in sorted(out.iterdir())}
        text = to_json(fields | {"checksums": listed})
        record, _ = parse(stage, text.encode(), target)
        (out / "record.json").write_text(checksums.sealed(text), encoding="utf-8")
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
                    replace_text(path, checksums.sealed(text))
                if place.is_file() and place.read_bytes() == path.read_bytes():
                    continue
                # Where the record gives the file's path, it can name a new one beside the old.
                number = 1
                while named in text and place.exists():
                    number += 1
                    place = target / f"{path.stem}-{number}{path.suffix}"
                text = text.replace(named, f'"{stage}/{key}/{place.name}"')
                path.replace(place)
        return parse(stage, text.encode(), target)[0]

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
            if job := self.read_note(JOB, path.parent):  # Or it finished meanwhile.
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
