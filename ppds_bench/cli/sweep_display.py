"""A sweep in the terminal: its live status, its list of jobs and its results."""

import contextlib
import datetime
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.live import Live
from rich.text import Text

from ppds_bench.cli.terminal import make_console, show_caveats, show_lines, show_table
from ppds_bench.core import Json
from ppds_bench.report.stats import mean_of
from ppds_bench.store import run_table

_LOG_EVERY_SECONDS = 30
_RUNNING_SHOWN = 12


def _duration(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


def _time_left(status: Json) -> str:
    text = f"about {_duration(status['seconds_left'])} left"
    if count := status["unestimated"]:
        text += f", and {count} jobs of unknown length"
    return text


def status_line(status: Json) -> str:
    return (
        f"{status['done']} of {status['total']} jobs done, {len(status['running'])} running, "
        f"{status['failed']} failed; {_time_left(status)}."
    )


@contextlib.contextmanager
def live() -> Iterator[Callable[[Json], None]]:
    """A display that redraws itself on a terminal, and a line now and then in a log."""
    console = make_console(stderr=True)
    shown = ("", float("-inf"))

    def log(status: Json) -> None:
        nonlocal shown
        due = time.monotonic() - shown[1] > _LOG_EVERY_SECONDS or not status["running"]
        if due and status_line(status) != shown[0]:
            shown = status_line(status), time.monotonic()
            console.print(shown[0])

    if not console.is_terminal:
        yield log
        return
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as display:

        def redraw(status: Json) -> None:
            lines = [status_line(status), *(f"  {n}" for n in status["running"][:_RUNNING_SHOWN])]
            display.update(Text("\n".join(lines)), refresh=True)

        yield redraw


def _changes(changes: Json) -> str:
    return " ".join(f"{key}={json.dumps(value)}" for key, value in changes.items()) or "defaults"


def _percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def show_jobs(record: Json) -> None:
    for cell in record["cells"]:
        rows = [
            [f"setting {n}", _changes(changes)] for n, changes in enumerate(cell["settings"], 1)
        ]
        show_table([[cell["cell"], ""], *rows])
    lines = [["Cell", "Job", "State", "Seconds"]]
    for job in record["jobs"]:
        seconds = "" if job["seconds"] is None else f"{job['seconds']:.0f}"
        lines.append([job["cell"], job["job"], job["state"], seconds])
    show_table(lines, right=(3,))
    show_lines(
        f"{record['total']} jobs, {record['done']} stored. With {record['workers']} at once: "
        f"{_time_left(record)}, and {record['gigabytes']:.1f} GB of samples to write."
    )


def show_sweep(record: Json) -> None:
    for cell in record["cells"]:
        optimistic = ", which is optimistic" if cell["protocol"]["choose_on"] == "test" else ""
        split = cell["protocol"]["choose_on"]
        show_lines(
            f"{cell['name']}, profile {cell['profile']}, chosen on the {split} split{optimistic}"
        )
        columns = {"screening_mean": "Screening %", "cnn_best": "CNN %", "score": "Score"}
        if all(trial["cnn_best"] is None for trial in cell["trials"]):
            del columns["cnn_best"]
        lines = [["Setting", "Changes", *columns.values(), ""]]
        for index, trial in enumerate(cell["trials"]):
            figures = [_percent(trial[key]) for key in columns]
            note = ""
            if index == cell["winner"]:
                note = "winner"
            elif trial["failure"]:
                note = "failed"
            lines.append([str(index + 1), _changes(trial["changes"]), *figures, note])
        show_table(lines, right=(0, *range(2, 2 + len(columns))))
        if runs := cell["results"]:
            show_table(_means(runs), right=(1, 2, 3))
            show_lines(
                *dict.fromkeys(line for run in runs for line in run_table.footnotes(run)), ""
            )
    show_lines(
        *(f"Saved {path}, which `ppds run` now uses." for path in record["saved_winners"]),
        "`ppds report` writes the tables and an HTML page.",
    )


def show_caveats_of_winners(record: Json) -> None:
    """Print the warnings of each winner's first run, for a person who asked for JSON."""
    for cell in record["cells"]:
        if cell["results"]:
            show_caveats(cell["results"][0] | {"failures": {}})


def _means(runs: list[Json]) -> list[list[str]]:
    """Return the table of the winner's mean scores. One fit has no interval, even if redrawn."""
    first = runs[0]
    lines = [["The winner on the test set", "Mean", "95% interval", "Fits"]]

    def draws(field: str, name: str, scale: float) -> list[tuple[str, float]]:
        return [(r["stages"]["fit"], scale * r[field][name]) for r in runs if name in r[field]]

    columns = {
        f"{name} %": draws("accuracy", name, 100) for name in first["settings"]["classifiers"]
    }
    columns |= {d["label"]: draws("metrics", n, 1) for n, d in first["metric_details"].items()}
    for name, values in columns.items():
        mean = mean_of(values)
        figure = "none" if mean.value is None else f"{mean.value:.4g}"
        lines.append([name, figure, "" if mean.half is None else f"± {mean.half:.3g}", str(mean.n)])
    return lines


def show_problems(record: Json) -> bool:
    """List every failure with its log, and say whether there was one."""
    console, failed = make_console(stderr=True), False
    for cell in record["cells"]:
        for failure in cell["failures"]:
            failed = True
            log = Path(record["store"], failure["log"])
            tried = [_changes(failure["changes"]), f"seed={failure['seed']}"]
            if failure["repeat"]:
                tried.append(f"repeat={failure['repeat']}")
            job = f"{cell['name']}, {failure['job']} ({', '.join(tried)})"
            console.print(f"Failed: {job}: {failure['error']}\nLog: {log}")
    return failed
