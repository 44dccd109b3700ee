"""The tables of DP-Distil's page."""

import statistics

from ppds_bench.config import compose_run
from scripts import common
from scripts.docs.markdown_tables import Lines, table
from scripts.docs.newer_method_tables import _mean_and_range
from scripts.reproduction import reproduce

_ROWS = {
    "CIFAR-10, ε = 1": "dp_distil-cifar10-eps1",
    "A tenth of Fashion-MNIST, ε = 10, `method.images=50 samples=1000`": (
        "dp_distil-fashion_mnist-eps10-tenth"
    ),
    "`digits`, ε = 10, `method.images=30 samples=300`": "dp_distil-digits-eps10-grey",
}
_CIFAR_IMAGES = 50_000


@table
def dp_distil() -> Lines:
    yield (
        *("Data", "Fits", "Probe on its own encoder", "Probe on ResNet-50"),
        *("ResNet from scratch, first fit", "Minutes for a fit"),
    )
    for name, cell in _ROWS.items():
        if runs := reproduce.fits_of(cell):
            probes = [
                _mean_and_range([100 * run["accuracy"][probe] for run in runs], ".1f")
                for probe in ("dinov2_probe", "resnet50_probe")
            ]
            scratch = reproduce.runs_of(f"{cell}-scratch")
            resnet = f"{100 * scratch[0]['accuracy']['resnet']:.1f}" if scratch else "–"
            minutes = statistics.mean(run["seconds"]["fit"] for run in runs) / 60
            yield name, len(runs), *probes, resnet, f"{minutes:.0f}"


@table
def dp_distil_speed() -> Lines:
    yield "Instructions", "Precision", "Encoding", "A step", "Estimated minutes for CIFAR-10"
    settings = compose_run(["method=dp_distil"]).method.settings
    for row in common.load("distillation_speed")["milliseconds"]:
        total = _CIFAR_IMAGES * row["encode"] + settings["images"] * settings["steps"] * row["step"]
        times = row["encode"], row["step"], total / 60_000
        yield row["kernels"], row["precision"], *(f"{each:.0f}" for each in times)
