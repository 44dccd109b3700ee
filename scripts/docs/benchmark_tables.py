"""The tables of what scripts/benchmarks measured on images."""

import statistics
from collections.abc import Sequence
from typing import Any

from ppds_bench.store import run_table
from scripts import common
from scripts.benchmarks import whole_runs
from scripts.docs.markdown_tables import TABLES, Lines, fit_and_sample, table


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
    for cell in (_cell(name) for name in whole_runs.CELLS):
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


@table
def grounds() -> Lines:
    yield "Images", "As they are", "With their levels"
    for name, scores in common.load("grounds")["accuracy"].items():
        yield name, *(f"{100 * score:.1f}" for score in scores.values())


TABLES["hardware"] = lambda: f"Hardware: {common.load('bench')['hardware']}.\n"
TABLES["scaling_hardware"] = lambda: f"Hardware: {common.load('scaling')['hardware']}.\n"


@table
def long_tables() -> Lines:
    yield "Rows", "`run` s", "`export` s", "`sample` s", "In all s", "Peak GB"
    for found in common.load("large_tables")["long"]:
        seconds = [*found["seconds"].values(), sum(found["seconds"].values())]
        yield f"{found['rows']:,}", *(f"{s:.0f}" for s in seconds), f"{found['peak_gb']:.1f}"


@table
def wide_tables() -> Lines:
    yield "Columns", "Fit s", "Whole run s", "Peak GB"
    for found in common.load("large_tables")["wide"]:
        yield f"{found['columns']:,}", *(f"{found[key]:.1f}" for key in ("fit", "run", "peak_gb"))


@table
def csv_reading() -> Lines:
    yield "Texts", "pyarrow s", "Cells s", "Ratio", "With hashes s", "Ratio"
    for name, seconds in common.load("large_tables")["read"].items():
        theirs, ours = seconds["pyarrow"], (seconds["cells"], seconds["hashed"])
        pairs = ((f"{each:.2f}", f"{each / theirs:.1f}×") for each in ours)
        yield name, f"{theirs:.2f}", *(text for pair in pairs for text in pair)
    yield f"Hardware for all three tables: {common.load('large_tables')['hardware']}."


@table
def table_rules() -> Lines:
    record, sides = common.load("table_rules"), ("without", "with")
    yield (
        *("Method", "Columns", "Fits", "Broken rows without", "with"),
        *("1-way TVD without", "with", "Stay's TVD without", "with", "Sampling s with"),
    )
    for line in record["releases"]:
        pair = [line[side] for side in sides]
        yield (
            *(f"`{line['method']}`", line["columns"], line["fits"]),
            *(f"{each['broken']:,.0f}" for each in pair),
            *(f"{each['tvd_1']:.4f} ± {each['tvd_1_error']:.4f}" for each in pair),
            *(f"{each['tvd_stay']:.3f}" for each in pair),
            f"{line['with']['seconds']:.1f}",
        )
    yield f"Hardware: {record['hardware']}."
