"""Terminal output. Results go to stdout, and progress to stderr."""

import contextlib
import datetime
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import rich.progress
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ppds_bench.core import Json
from ppds_bench.core.escape import visible
from ppds_bench.core.facts import RECORD
from ppds_bench.core.progress import Progress
from ppds_bench.core.sok import CNN
from ppds_bench.store import analysis_table, run_table
from ppds_bench.store.files import to_json
from ppds_bench.store.totals import account_line, one_store_line

_ESTIMATE_AFTER_SECONDS = 10


class _PlainConsole(Console):
    """Spells out control characters, which a user's data may hold and a terminal would obey."""

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(visible(text), **options)


def make_console(*, stderr: bool = False) -> Console:
    return _PlainConsole(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Bars(Progress):
    """Shows progress as a bar on a terminal, and a long task's estimate as a line for logs."""

    def __init__(self) -> None:
        self._console = make_console(stderr=True)

    def note(self, text: str) -> None:
        self._console.print(text)

    @contextlib.contextmanager
    def task(self, name: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
        bar = rich.progress.Progress(
            "{task.description:6}",
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            rich.progress.TimeRemainingColumn(),
            "left",
            console=self._console,
            transient=True,
            refresh_per_second=2,
            disable=not self._console.is_terminal,
        )
        task = bar.add_task(name, total=total, completed=done)
        started = time.time()
        estimated = False

        def advance(completed: int) -> None:
            nonlocal estimated
            bar.update(task, completed=completed)
            elapsed = time.time() - started
            if not estimated and elapsed > _ESTIMATE_AFTER_SECONDS and name != "score":
                left = round(elapsed * (total - completed) / (completed - done))
                self.note(f"{name}: about {datetime.timedelta(seconds=left)} left at this pace.")
                estimated = True

        if bar.disable:
            self.note(f"{name}: {total - done:,} to do.")
        with contextlib.nullcontext() if bar.disable else bar:
            yield advance


def show_table(lines: Sequence[Sequence[str]], right: Sequence[int] = ()) -> None:
    columns = [
        Column(name, justify="right" if i in right else "left", overflow="fold")
        for i, name in enumerate(lines[0])
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for line in lines[1:]:
        table.add_row(*line)
    console = make_console()
    if not console.is_terminal:
        console.width = 200
    console.print(table, soft_wrap=False)


def show_lines(*lines: str) -> None:
    make_console().print("\n".join(lines))


def show_json(record: Json) -> None:
    sys.stdout.write(to_json(record))


def show_result(record: Json, store: Path, *, as_json: bool) -> None:
    """Print a run's record, with its files as whole paths."""
    record = {**record, "files": {name: str(store / p) for name, p in record["files"].items()}}
    if as_json:
        show_caveats(record)
        show_json(record)
    else:
        show_run(record)


def show_caveats(record: Json) -> None:
    """Print a run's warnings and failures to stderr, for a person who asked for JSON."""
    unsound = record["privacy"]["guarantee"] == "none"
    lines = [run_table.privacy_line(record["privacy"])] if unsound else []
    lines += [f"Warning. {warning}" for warning in record["warnings"]]
    for line in lines + [f"{name} failed: {why}" for name, why in record["failures"].items()]:
        make_console(stderr=True).print(line)


def show_run(record: Json) -> None:
    grid = run_table.grid(record)
    show_lines(run_table.title(record))
    if len(grid) > 1:
        show_table(grid, right=range(1, len(grid[0]) - 1))
    if len(metrics := run_table.metric_grid(record)) > 1:
        show_table(metrics, right=(1, 2))
    if record["analyses"]:
        show_table(analysis_table.compared_grid(record), right=(1, 2))
    seconds = record["seconds"]
    show_lines(
        *run_table.footnotes(record),
        *_account(record),
        f"Seconds: fit {seconds['fit']:.1f}, sample {seconds['sample']:.1f}, "
        f"score {seconds['score']:.1f} summed over its jobs.",
        "",
        *(f"{name:15}{path}" for name, path in record["files"].items()),
    )


def show_budget(record: Json) -> None:
    privacy = record["privacy"]
    units = "records" if privacy["unit"] == RECORD else "people"
    show_lines(
        *record["notes"],
        f"{record['method']} on {record['dataset']} ({record['records']:,} {units}), "
        f"profile {record['profile']}",
    )
    if privacy["releases"]:
        lines = [["Release", "Mechanism", "Uses", "Sampling rate", "Noise multiplier σ"]]
        for r in privacy["releases"]:
            uses = f"{r['uses']:,}" + (" per class" if r["per_class"] else "")
            noise = f"{r['noise_multiplier']:.5g}"
            lines.append([r["name"], r["mechanism"], uses, f"{r['rate']:.4g}", noise])
        show_table(lines, right=(2, 3, 4))
    if record["interval_widths"]:
        _show_widths(record["interval_widths"])
    said = [run_table.privacy_line(privacy)]
    if record["noise"] == "authors" and privacy["guarantee"] == "dp":
        said.append(run_table.stated_line(privacy))
    show_lines(*said, *run_table.public_lines(privacy), *_account(record))
    if "spent_after" in record:
        show_lines(f"With this fit, the ε spent would be {record['spent_after']:.4g}.")


def _show_widths(widths: Json) -> None:
    lines = [["Analysis: term", "Its interval, against the real rows'"]]
    for name, terms in widths.items():
        for term, ratio in terms.items():
            text = f"about {ratio:.1f} times as wide" if ratio else "unbounded"
            lines.append([f"{name}: {term}", text])
    show_table(lines)
    show_lines(
        "These widths are from made-up rows, in which a term that is not declared is a number. "
        "A rare value or a long tail widens an interval more."
    )


def _account(record: Json, line: Callable[[Json], str] = account_line) -> list[str]:
    return [line(record)] if any(map(record.get, ("spent", "total", "all_stores"))) else []


def show_choices(record: Json) -> None:
    budgets = {
        name: f"eps={budget['eps']:g} fraction={budget['fraction']:g}"
        for name, budget in record["scenarios"].items()
    }
    show_table([["method=", ""], *record["methods"].items()])
    show_table([["dataset=", ""], *record["datasets"].items()])
    show_table([["scenario=", ""], *budgets.items()])
    show_lines(f" profile= {', '.join(record['profiles'])}")
    show_table([["classifiers=[...]", ""], *record["classifier_summaries"].items()])
    metrics = [
        [name, m["group"] if m["in_groups"] else "", m["better"], m["summary"]]
        for name, m in record["metrics"].items()
    ]
    show_table([["metrics=[...]", "Group", "Better", ""], *metrics])


def show_settings(record: Json) -> None:
    profiles = record["settings"]
    lines = [[record["method"], *profiles]]
    for key in profiles["fast"]:
        lines.append([f"method.{key}", *(json.dumps(p[key]).strip('"') for p in profiles.values())])
    show_table(lines)


def show_status(record: Json) -> None:
    stored = ", ".join(f"{count} {stage}" for stage, count in record["stored"].items())
    show_lines(
        f"{record['store']}: {len(record['runs'])} runs, {stored}",
        *_account(record, one_store_line),
    )
    lines = [["Run", "Method", "Dataset", "Guarantee", "ε", "Profile", "Augment", "CNN %", "State"]]
    for run in record["runs"]:
        privacy, cnn = run["privacy"], run["accuracy"].get(CNN)
        lines.append(
            [
                run["id"],
                run["method"],
                run["dataset"],
                privacy["guarantee"],
                run_table.epsilon_text(privacy),
                run["profile"],
                "" if run["augment"] == "none" else run["augment"],
                "" if cnn is None else f"{100 * cnn:.1f}",
                f"failed: {', '.join(run['failures'])}" if run["failures"] else "done",
            ]
        )
    if record["runs"]:
        filled = [column for column in zip(*lines, strict=True) if any(column[1:])]
        right = [i for i, column in enumerate(filled) if column[0] in ("ε", "CNN %")]
        show_table(list(zip(*filled, strict=True)), right)
    for job in record["unfinished"]:
        detail = f": {job['error']} Log: {job['log']}" if job["log"] else ""
        key = f" (fit={job['id']})" if job["stage"] == "fits" and not job["log"] else ""
        show_lines(f"{job['state']}: {job['label']}{key}{detail}")
    for message in record["damaged"]:
        show_lines(f"damaged: {message}")
