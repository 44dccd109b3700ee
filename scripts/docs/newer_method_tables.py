"""The docs' tables of the methods that came after the SoK."""

import itertools
import operator
import statistics
from collections.abc import Sequence
from typing import Any

from ppds_bench.core.published import best_published_result, of_authors
from ppds_bench.report.display_names import display_name
from ppds_bench.report.published_figures import NETWORKS
from scripts import common
from scripts.docs.markdown_tables import Lines, departures_note, fit_and_sample, table
from scripts.docs.means_and_ties import accuracy_of, with_interval
from scripts.reproduction import reproduce

_RECORDS = (
    ("dp_gmm", "mnist", "record", (0.2, 1, 10)),
    ("dp_gmm_edges", "fashion_mnist", "grey", (0.2, 1, 10)),
    ("dp_gmm_relabelled", "fashion_mnist", "record", (10,)),
    ("dp_gmm_edges", "cifar10", "colour", (1, 10)),
)
_FIELD = (
    "pearl",
    "dp_vae",
    "p3gm",
    "g_pate",
    "datalens",
    "private_teacher",
    "dp_mepf",
    "latent_gan",
    "rdp_gan",
)
_BY_MLP_TOO = ("dp_vae", "p3gm", "dp_mepf")


def _accuracy(runs: Sequence[Any], name: str) -> str:
    found = [100 * run["accuracy"][name] for run in runs if name in run["accuracy"]]
    return f"{statistics.mean(found):.1f}" if found else "–"


def _frechet(runs: Sequence[Any]) -> str:
    return f"{statistics.mean(run['metrics']['frechet'] for run in runs):.1f}"


def _with_intervals(runs: Sequence[Any]) -> list[str]:
    """The accuracy by each network that scored the runs."""
    return [
        with_interval(accuracy_of(runs, name)) if name in runs[0]["accuracy"] else "–"
        for name in NETWORKS
    ]


@table
def records() -> Lines:
    networks = (display_name("scorer", name) for name in NETWORKS)
    yield "Dataset", "ε", "Method", "Samples", *networks, "Best published", "FD", "Time"
    for method, dataset, row, budgets in _RECORDS:
        for eps in budgets:
            runs = reproduce.fits_of(f"{method}-{dataset}-eps{eps}-{row}")
            best = best_published_result(dataset, eps)
            assert best
            warp = " augment=warp" if runs[0]["augment"] == "warp" else ""
            ours = (
                f"`{method}{warp}`",
                f"{runs[0]['samples']:,}",
                *_with_intervals(runs),
            )
            theirs = f"{best.accuracy} ({best.method}, {best.classifier})"
            yield dataset, eps, *ours, theirs, _frechet(runs), fit_and_sample(*runs)
    for dataset in ("fashion_mnist", "cifar10"):
        real = reproduce.fits_of(f"real-{dataset}-non_private-record*")
        yield dataset, "∞", "`real`", "", *_with_intervals(real), "", "", ""


@table
def diffusion() -> Lines:
    yield "Method", "ε", "Fits", "CNN accuracy %", "Fréchet distance", "Fit and sample"
    for name, cell in {
        "DPDM": "dpdm-mnist-eps10",
        "DPDM without pretraining": "dpdm-mnist-eps10-alone",
        "DP-GMM": "dp_gmm-mnist-eps6.6-teacher",
    }.items():
        if runs := reproduce.fits_of(cell):
            scores = len(runs), _accuracy(runs, "cnn"), _frechet(runs)
            yield name, f"{runs[0]['settings']['eps']:g}", *scores, fit_and_sample(*runs)


def _mean_and_range(values: Sequence[float], style: str) -> str:
    mean = f"{statistics.mean(values):{style}}"
    return f"{mean} ({min(values):{style}} to {max(values):{style}})" if len(values) > 1 else mean


@table
def large_images() -> Lines:
    yield "Dataset", "ε", "Flattening", "Fréchet distance", "MLP accuracy %"
    setting = operator.itemgetter("dataset", "eps", "flattening")
    for cell, group in itertools.groupby(common.load("large_images")["fits"], setting):
        distances, accuracies = zip(
            *((f["frechet"], 100 * f["accuracy"]) for f in group), strict=True
        )
        yield *cell, _mean_and_range(distances, ".0f"), _mean_and_range(accuracies, ".1f")


def _accuracies(runs: Sequence[Any]) -> list[str]:
    """Of the CNN and of the ResNet."""
    scores = ([100 * run["accuracy"][name] for run in runs] for name in ("cnn", "resnet"))
    return [_mean_and_range(each, ".1f") for each in scores]


@table
def dp_feta() -> Lines:
    yield "Method", "ε", "Fits", "CNN %", "ResNet %", "Published %", "Fréchet distance"
    cells = {
        "DP-FETA": "dp_feta-mnist-eps{}",
        "DP-FETA, `method.batch_size=2400`": "dp_feta-mnist-eps{}-larger",
        "DPDM without pretraining": "dpdm-mnist-eps{}-alone",
    }
    for eps, (name, cell) in itertools.product((10, 1), cells.items()):
        if runs := reproduce.fits_of(cell.format(eps)):
            theirs = [figure for _, figure, _ in of_authors(runs[0]["method"], "mnist", eps)]
            yield name, eps, len(runs), *_accuracies(runs), *(theirs or "–"), _frechet(runs)


@table
def sim_pe() -> Lines:
    yield "ε", "CNN accuracy %", "ResNet accuracy %", "Fréchet distance"
    for eps in (10, 1):
        if runs := reproduce.fits_of(f"sim_pe-mnist-eps{eps}"):
            yield eps, *_accuracies(runs), _frechet(runs)


@table
def field() -> Lines:
    places = list(itertools.product(common.DATASETS, (10, 1)))
    yield "Method", *(f"{dataset}, ε = {eps}" for dataset, eps in places), "Fit"
    for method, scorer in itertools.product(_FIELD, ("cnn", "mlp")):
        if scorer == "mlp" and method not in _BY_MLP_TOO:
            continue
        cells, seconds = [], [0.0]
        for dataset, eps in places:
            runs = reproduce.runs_of(f"{method}-{dataset}-eps{eps}")
            theirs = (
                f" ({figure})"
                for name, figure, _ in of_authors(method, dataset, eps)
                if name == scorer
            )
            cells.append(_accuracy(runs, scorer) + "".join(theirs))
            seconds += [run["seconds"]["fit"] or 0 for run in runs]
        label = f"`{method}`, by an MLP" if scorer == "mlp" else f"`{method}`"
        yield label, *cells, f"{max(seconds):.0f} s"
    yield departures_note(run for m in _FIELD for run in reproduce.runs_of(f"{m}-mnist-eps10"))
