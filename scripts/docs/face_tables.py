"""The tables of the attacks on faces, of privacy gain, and of the private teacher."""

import statistics
from collections.abc import Sequence
from typing import Any

from scripts import common
from scripts.docs.markdown_tables import Lines, table
from scripts.reproduction import reproduce

_ROWS = {
    "reidentification_recall": "Re-identification: recall at 1",
    "reidentification_tar_1": "TAR at 1% FAR",
    "reidentification_tar_0.1": "TAR at 0.1% FAR",
    "parrot_recall": "Parrot attack: recall at 1",
    "parrot_tar_1": "TAR at 1% FAR",
    "parrot_tar_0.1": "TAR at 0.1% FAR",
    "model_inversion_auroc": "Model inversion: AUROC",
    "model_inversion_advantage": "advantage",
    "privacy_gain_advantage": "Closest record: advantage",
    "privacy_gain": "Privacy gain",
    "ms_ssim": "MS-SSIM",
}


def _mean(runs: Sequence[Any], name: str, field: str) -> str:
    found = [run[name][field] for run in runs]
    return "" if None in found else f"{statistics.mean(found):.3f}"


@table
def face_attacks() -> Lines:
    releases = common.load("face_attacks")["faces"]
    names, private = ("copy", "no privacy", "ε = 10", "ε = 1"), releases["ε = 1"]
    yield "", "Real against real", "A copy", "No privacy", "ε = 10", "ε = 1", "ε = 1 allows"
    for key, label in _ROWS.items():
        values = (_mean(releases[name], key, "value") for name in names)
        yield label, _mean(private, key, "real"), *values, _mean(private, key, "cap")


@table
def privacy_gains() -> Lines:
    yield (
        "Dataset",
        "Real against real",
        "A copy",
        "Method",
        "ε = 1",
        "Its advantage",
        "ε = 1 allows",
    )
    for dataset, found in common.load("face_attacks")["gains"].items():
        copy, private = found["copy"]["privacy_gain"], found["private"]["privacy_gain"]
        advantage = found["private"]["privacy_gain_advantage"]
        yield (
            *(f"`{dataset}`", f"{private['real']:.2f}", f"{copy['value']:.2f}"),
            *(f"`{found['method']}`", f"{private['value']:.2f}"),
            "{:.2f} ({:.2f} to {:.2f})".format(advantage["value"], *advantage["interval"]),
            f"{advantage['cap']:.2f}",
        )


@table
def private_teacher() -> Lines:
    yield "Dataset", "ε", "Settings", "CNN accuracy %"
    for cell, settings in {
        "digits-eps10-small": "defaults",
        "digits-eps1-small": "defaults",
        "mnist-eps10-rounds": "`method.rounds=4 method.queries=500 method.prototypes=6`",
    }.items():
        for run in reproduce.runs_of(f"private_teacher-{cell}"):
            eps, accuracy = run["settings"]["eps"], 100 * run["accuracy"]["cnn"]
            yield run["dataset"], f"{eps:g}", settings, f"{accuracy:.1f}"
