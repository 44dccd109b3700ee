"""The tables of how long each command takes, which scripts/benchmarks/commands.py measured."""

from ppds_bench.config.overrides import typed_as
from scripts import common
from scripts.benchmarks.commands import DRAWN, EPS, OTHERS
from scripts.benchmarks.user_files import KINDS
from scripts.docs.markdown_tables import Lines, table

_STEPS = ("describe", "budget", "run", "repeat", "export", "sample", "evaluate", "analyse")
_INPUTS = {
    "status": "the committed records",
    "experiment": "three fits of `mst` to `clinic`",
    "report": "the committed records",
    "report_10000": "10,000 records, each with its own settings and 30 metrics",
}


@table
def command_times() -> Lines:
    cells = common.load("commands")["cells"]
    yield "Input", *("`run` again" if step == "repeat" else f"`{step}`" for step in _STEPS)
    for kind, files in KINDS.items():
        for size, count in files.sizes.items():
            names = (f"{kind}/{size}/{way}" for way in ("commands", "python"))
            ways = [cells[name]["seconds"] for name in names if name in cells]
            times = (" / ".join(f"{w[step]:.1f}" for w in ways if step in w) for step in _STEPS)
            cells_of_row = times if ways else ["not measured", *[""] * (len(_STEPS) - 1)]
            yield f"{kind}, {count:,} {files.counted}", *cells_of_row
    cheaper = []
    for kind, files in KINDS.items():
        if files.cheaper:
            typed = " ".join(f"{key}={typed_as(value)}" for key, value in files.cheaper.items())
            cheaper.append(f"`{typed}` for {kind}".replace('"', ""))
    methods = ", ".join(f"`{files.method}` for {kind}" for kind, files in KINDS.items())
    yield f"The methods are {methods}, all at ε = {EPS}. `sample` draws {DRAWN} records."
    yield f"Settings are the defaults, except for these cheaper ones: {'; '.join(cheaper)}."


@table
def other_command_times() -> Lines:
    cells = common.load("commands")["cells"]
    yield "Command", "CPU s"
    for name, line in OTHERS.items():
        shown = f"`{line.split()[0]}` of {_INPUTS[name]}" if name in _INPUTS else f"`{line}`"
        if cell := cells.get(f"other/{name}"):
            yield shown, f"{cell['seconds'][name]:.1f}"
    yield f"Hardware: {'; '.join(dict.fromkeys(cell['hardware'] for cell in cells.values()))}."
