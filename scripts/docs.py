"""`make docs`: write the docs' tables from the records in results/.

A table's name is that of its function, here or in one of the scripts that are imported for theirs.
"""

import itertools
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ppds_bench.core import registry
from ppds_bench.store import run_table
from ppds_bench.store.formats import AUDITS
from scripts import advice, common, findings, later, measure, protocol, reproduce  # noqa: F401
from scripts.blocks import TABLES, Lines, filled, fit_and_sample, table


def _cell(name: str) -> dict[str, Any]:
    return common.load(f"runs/{name}")


def _percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


@table
def cells() -> Lines:
    yield (
        *("Method", "Dataset", "ε", "Classifiers", "CNN", "Machine"),
        *("Cores", "Fit and sample", "Whole command", "Peak GB"),
    )
    for cell in (_cell(name) for name in measure.CELLS):
        run, machine = (
            cell["run"],
            "Xeon" if "Xeon" in cell["hardware"] else cell["hardware"].split(",")[0],
        )
        yield (
            *(f"`{run['method']}`", run["dataset"], run_table.epsilon_text(run["privacy"])),
            *(
                len(run["accuracy"]),
                _percent(run["accuracy"]["cnn"]),
                machine,
                run["threads"],
                fit_and_sample(run),
            ),
            *(f"{cell['wall_seconds']:.0f} s", f"{cell['peak_gb']:.1f}"),
        )


def _timing(name: str, parts: Sequence[dict[str, Any]]) -> Sequence[object]:
    slow, fast = (sum(part[side]["seconds"] for part in parts) for side in ("baseline", "fast"))
    peaks = (f"{max(part[side]['peak_gb'] for part in parts):.1f}" for side in ("baseline", "fast"))
    return name, f"{slow:.1f}", f"{fast:.1f}", f"{slow / fast:.1f}×", " / ".join(peaks)


_TIMING = ("Baseline s", "Fast s", "Speed-up", "Peak GB, baseline / fast")


@table
def bench() -> Lines:
    works = common.load("bench")["works"]
    yield "Work", *_TIMING, "Fast ÷ non-private"
    yield *_timing("eleven classifiers", [works[name] for name in common.TIMED]), ""
    for name in ("lenet", "dpgan_step", "dp_cgan_step", "unet_step", "dp_merf", "gs_wgan"):
        fast, plain = works[name]["fast"], works[name].get("non_private")
        overhead = f"{fast['seconds'] / plain['seconds']:.1f}×" if plain else ""
        yield *_timing(f"`{name}`", [works[name]]), overhead


@table
def bench_classifiers() -> Lines:
    works = common.load("bench")["works"]
    yield "Classifier", *_TIMING[:-1], "Accuracy %, stock / fast"
    for name in common.TIMED:
        scores = " / ".join(_percent(side["accuracy"]) for side in works[name].values())
        yield *_timing(f"`{name}`", [works[name]])[:-1], scores


@table
def agreement() -> Lines:
    record = common.load("agreement")
    sources = record["accuracy"]
    yield "Classifier", *(f"`{source}`" for source in sources)
    for name in sources["real"]:
        entries = []
        for scores in (source[name] for source in sources.values()):
            fast, stock = (100 * statistics.mean(scores[side]) for side in ("fast", "stock"))
            spread = 100 * (max(scores["stock"]) - min(scores["stock"]))
            mark = "" if abs(fast - stock) <= max(1.5, spread) else " **outside**"
            seeds = len(scores["stock"])
            more = "" if seeds == record["seeds"] else f", {seeds} seeds"
            entries.append(f"{fast:.1f} / {stock:.1f} ({spread:.1f}{more}){mark}")
        yield f"`{name}`", *entries


@table
def scaling() -> Lines:
    yield "Work", "60,000", "600,000", "Ratio", "Peak GB"
    for name, sizes in common.load("scaling")["works"].items():
        a, b = sizes.values()
        times = f"{a['seconds']:.1f} s", f"{b['seconds']:.1f} s"
        peaks = f"{a['peak_gb']:.1f} → {b['peak_gb']:.1f}"
        yield f"`{name}`", *times, f"{b['seconds'] / a['seconds']:.1f}×", peaks


@table
def own_data() -> Lines:
    measured = common.load("own_data")
    rows = {
        "6,000 Fashion-MNIST images, ε = 3, every fact declared": measured["facts"]["declared"],
        "the same, every fact learnt": measured["facts"]["learnt"],
        "MNIST, ε = 10 for each of its 539 writers": measured["people"]["writers"],
    }
    yield "Data", "CNN accuracy %"
    for name, runs in rows.items():
        yield name, f"{100 * statistics.mean(runs):.1f} ± {100 * statistics.stdev(runs):.1f}"


@table
def secure_noise() -> Lines:
    yield "Method", "Plain noise s", "Secure noise s", "Ratio"
    for name, seconds in common.load("own_data")["noise"].items():
        plain, secure = seconds["plain"], seconds["secure"]
        yield f"`{name}`", f"{plain:.1f}", f"{secure:.1f}", f"{secure / plain:.2f}×"


def _mean(runs: Sequence[Mapping[str, Any]], name: str, digits: int = 3) -> str:
    return f"{statistics.mean(run[name] for run in runs):.{digits}f}"


def _of_tables(names: dict[str, str]) -> Lines:
    """`names` has each dataset's metric."""
    budgets = ("10", "1", "0.2")
    yield "Method", *(f"`{dataset}`, ε = {eps}" for dataset in names for eps in budgets)
    for method in (*registry.groups("method")["tables"], "independent", "real"):
        figures = []
        for (dataset, metric), eps in itertools.product(names.items(), budgets):
            cell = f"{method}-{dataset}-{'non_private' if method == 'real' else 'eps' + eps}"
            figures.append(_mean([run["metrics"] for run in reproduce.fits_of(cell)], metric))
        yield f"`{method}`", *figures


@table
def table_utility() -> Lines:
    return _of_tables(advice.UTILITY)


@table
def table_fidelity() -> Lines:
    return _of_tables(dict.fromkeys(("adult", "acs", "diabetes"), "tvd_2"))


@table
def adult() -> Lines:
    metrics = "auroc", "tvd_1", "tvd_2", "tvd_3"
    yield "Method", "Accuracy", "AUROC", "1-way TVD", "2-way", "3-way", "Fit and sample s"
    for method in (*registry.groups("method")["tables"], "independent"):
        runs = reproduce.fits_of(f"{method}-adult-eps1")
        seconds = statistics.mean(r["seconds"]["fit"] + r["seconds"]["sample"] for r in runs)
        figures = (_mean([run["metrics"] for run in runs], name, 4) for name in metrics)
        accuracy = _mean([run["accuracy"] for run in runs], "boosted_trees", 4)
        yield f"`{method}`", accuracy, *figures, f"{seconds:.1f}"


@table
def bench_tables() -> Lines:
    yield "Fit", "CPU s", "Speed-up", "Accuracy", "AUROC", "2-way TVD", "Time for 10× the rows"
    for name, sides in common.load("bench_tables")["works"].items():
        seconds = {side: statistics.mean(r["seconds"] for r in own) for side, own in sides.items()}
        for side in ("dpmm", "ppds"):
            speed = f"{seconds['dpmm'] / seconds['ppds']:,.0f}×" * (side == "ppds")
            growth = f"{seconds['ten_times_the_rows'] / seconds['ppds']:.1f}×" * (side == "ppds")
            figures = (_mean(sides[side], key) for key in ("accuracy", "auroc", "tvd_2"))
            yield f"{side}'s {name.upper()}", f"{seconds[side]:.2f}", speed, *figures, growth


@table
def audits() -> Lines:
    yield (
        *("Method", "Claimed ε", "Lower bound", "For any curve", "Ceiling"),
        *("Best game", "Verdict", "Seconds"),
    )
    records = reproduce.COMMITTED.records(AUDITS)
    audits: list[dict[str, Any]] = [dict(record) for record in records]
    for audit in sorted(audits, key=lambda audit: (audit["epsilon_claimed"], audit["method"])):
        names = "epsilon_lower", "epsilon_lower_any_curve", "epsilon_ceiling"
        game = max(audit["games"], key=lambda game: game["epsilon_lower"])["name"]
        yield (
            f"`{audit['method']}`" + ", on a table" * (len(audit["shrunk"]["shape"]) == 1),
            f"{audit['epsilon_claimed']:g}",
            *(run_table.bound_text(audit[name]) for name in names),
            *(f"`{game}`", audit["verdict"], f"{audit['seconds']:.0f}"),
        )


TABLES["hardware"] = lambda: f"Hardware: {common.load('bench')['hardware']}.\n"
TABLES["tables_hardware"] = lambda: f"Hardware: {common.load('bench_tables')['hardware']}.\n"
TABLES["scaling_hardware"] = lambda: f"Hardware: {common.load('scaling')['hardware']}.\n"


def pages() -> list[Path]:
    return [common.ROOT / "README.md", *sorted((common.ROOT / "docs").rglob("*.md"))]


if __name__ == "__main__":
    for page in pages():
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
