"""`make bench-commands`: time each command, and the same work through Python, for each kind.

Usage: python -m scripts.benchmarks.commands [PATTERN ...]
It saves each cell in results/commands.json as it goes. Patterns pick cells: 'tables/*',
'*/large/python' or 'other/report*'. The figures are CPU seconds of all processes, on one core.
"""

import fnmatch
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ppds_bench.config.overrides import typed_as
from ppds_bench.core import Json
from ppds_bench.report.reading import COMMITTED
from scripts import common
from scripts.benchmarks import report_speed
from scripts.benchmarks.user_files import KINDS, UserFiles

EPS, DRAWN = 10, 200
"""The budget of every fit, and how many records `sample` draws."""
OTHERS = {
    "help": "--help",
    "list": "list",
    "status": f"status --store {COMMITTED.relative_to(common.ROOT)}",
    "check": "check aim",
    "audit": "audit method=mst dataset=clinic eps=1 --runs 100",
    "sweep": "sweep method=mst dataset=clinic eps=1 repeats=2",
    "experiment": "experiment three_fits.yaml",
    "report": f"report --store {COMMITTED.relative_to(common.ROOT)}",
    "report_10000": "report --store many --no-committed",
}
_EXPERIMENT = {
    "methods": {"mst": None},
    "datasets": ["clinic"],
    "budgets": [1],
    "seeds": 3,
    "tables": {"marginals": {"score": "tvd_2"}},
}
_MODEL_RUN = COMMITTED / "runs" / "b867407adcbe8752"
"""The committed run, with thirty metrics and their pictures, that the 10,000 records vary."""
_USE_CORES = ("run", "evaluate", "check", "audit", "sweep", "experiment")
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_COMPILED = Path(os.environ.get("NUMBA_CACHE_DIR") or common.STORE.root / "numba").absolute()


def _environment(home: Path) -> dict[str, str]:
    own = {
        "PPDS_STORE": str(home / "store"),
        "PPDS_HISTORY_DIR": str(home / "history"),
        "NUMBA_CACHE_DIR": str(_COMPILED),
        "PYTHONPATH": str(common.ROOT),
    }
    return os.environ | dict.fromkeys(_THREADS, "1") | own


def _command(home: Path, *words: object) -> tuple[float, str]:
    """Run a command in the folder `home`. Return its CPU seconds and its output."""
    line = [sys.executable, "-m", "ppds_bench", *map(str, words)]
    if words[0] in _USE_CORES:
        line += ["--jobs", "1"]
    before = os.times()
    done = subprocess.run(line, cwd=home, env=_environment(home), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"This failed: {' '.join(line)}\n{done.stderr}")
    after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system, done.stdout


def write_input(home: Path, files: UserFiles, size: str) -> Json:
    """Write a kind's files. Return the paths `train`, `test` and, if there is one, `schema`."""
    count = files.sizes[size]
    held_out = count if files.counted == "sites" else count // 5
    paths = {
        "train": files.write(home / "train", count, 11).name,
        "test": files.write(home / "test", held_out, 12).name,
    }
    if files.schema:
        (home / "schema.yaml").write_text(json.dumps(files.schema), encoding="utf-8")
        paths["schema"] = "schema.yaml"
    return paths


def _scoring(files: UserFiles) -> Json:
    """The settings of `evaluate`, which are those of a run without what concerns its fit."""
    chosen = {key: files.cheaper[key] for key in ("classifiers", "metrics") if key in files.cheaper}
    return {"eps": EPS, **files.data, **chosen}


def _fitting(files: UserFiles) -> Json:
    return {"method": files.method, "eps": EPS, **files.data, **files.cheaper}


def _typed(settings: Json) -> list[str]:
    return [f"{key}={typed_as(value)}" for key, value in settings.items()]


def _through_commands(home: Path, files: UserFiles, size: str) -> dict[str, float]:
    paths = write_input(home, files, size)
    test = paths.pop("test")
    options = [f"--{name}={path}" for name, path in paths.items()]
    fitting, more = [*_typed(_fitting(files)), *options], f"more{Path(files.samples).suffix}"
    seconds = {}

    def timed(step: str, *words: object) -> str:
        seconds[step], output = _command(home, *words)
        return output

    timed(
        "describe", "describe", *_typed(files.data), "--train", paths["train"], "--out=draft.yaml"
    )
    timed("budget", "budget", *fitting)
    run = json.loads(timed("run", "run", *fitting, "--json"))["id"]
    timed("repeat", "run", *fitting)
    timed("export", "export", run, "--out=release")
    timed("sample", "sample", "release", "--n", DRAWN, "--out", more)
    samples = f"release/{files.samples}"
    timed("evaluate", "evaluate", samples, *_typed(_scoring(files)), *options, "--test", test)
    if "analyses" in files.schema:
        timed("analyse", "analyse", "release")
    return seconds


def _through_python(home: Path, files: UserFiles, size: str) -> dict[str, float]:
    """The calls follow one another in one process, as in a notebook."""
    paths = write_input(home, files, size) | {"jobs": 1}
    test, more = paths.pop("test"), f"more{Path(files.samples).suffix}"
    line, seconds = [sys.executable, "-m", "scripts.benchmarks.python_calls"], {}
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=home, env=_environment(home)
    ) as process:

        def timed(step: str, function: str, *arguments: object, **keywords: object) -> Any:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps([function, arguments, keywords]).encode() + b"\n")
            process.stdin.flush()
            if not (answer := process.stdout.readline()):
                raise SystemExit(f"This failed: ppds_bench.{function}")
            seconds[step], key = json.loads(answer)
            return key

        run = timed("run", "run", _fitting(files), **paths)
        timed("repeat", "run", _fitting(files), **paths)
        timed("export", "export", run, "release")
        timed("sample", "sample", "release", DRAWN, more)
        samples = f"release/{files.samples}"
        timed("evaluate", "evaluate", samples, _scoring(files), test=test, **paths)
        if "analyses" in files.schema:
            timed("analyse", "analyse", "release")
    return seconds


def _other(home: Path, name: str) -> dict[str, float]:
    words = OTHERS[name].split()
    if "results/store" in words:
        shutil.copytree(COMMITTED, home / "results" / "store")
    if "many" in words:
        (home / "many").mkdir()
        report_speed.fill(home / "many", _MODEL_RUN, distinct=True, share=1)
    if name == "experiment":
        (home / words[1]).write_text(json.dumps(_EXPERIMENT), encoding="utf-8")
    return {name: _command(home, *words)[0]}


def _cells() -> Iterator[tuple[str, Callable[[Path], dict[str, float]]]]:
    for kind, files in KINDS.items():
        for size in files.sizes:
            yield f"{kind}/{size}/commands", partial(_through_commands, files=files, size=size)
            yield f"{kind}/{size}/python", partial(_through_python, files=files, size=size)
    for name in OTHERS:
        yield f"other/{name}", partial(_other, name=name)


def _without_compiling(measure: Callable[[Path], dict[str, float]]) -> dict[str, float]:
    """Measure in a new folder, and once more if Numba compiled, as it does after installation."""

    def compiled() -> dict[Path, float]:
        return {path: path.stat().st_mtime for path in _COMPILED.rglob("*.nbc")}

    for _ in range(2):
        before = compiled()
        with tempfile.TemporaryDirectory() as folder:
            seconds = measure(Path(folder))
        if compiled() == before:
            break
    return {step: round(spent, 2) for step, spent in seconds.items()}


def main(patterns: list[str]) -> None:
    cells = dict(_cells())
    for pattern in patterns:
        if not fnmatch.filter(cells, pattern):
            raise SystemExit(f"No cell matches {pattern}. The cells are: {', '.join(cells)}.")
    saved = common.load("commands")["cells"] if (common.RESULTS / "commands.json").exists() else {}
    hardware = common.hardware()
    for name in dict.fromkeys(name for each in patterns for name in fnmatch.filter(cells, each)):
        saved[name] = {"seconds": _without_compiling(cells[name]), "hardware": hardware}
        common.save("commands", {"cells": {each: saved[each] for each in cells if each in saved}})
        print(name, saved[name]["seconds"], flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["*"])
