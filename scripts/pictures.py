"""The docs' sheets of samples, cut from the runs' pictures.

Usage: python -m scripts.pictures SHEET
"""

import sys
from pathlib import Path

from PIL import Image

from ppds_bench.report.lists import SOK_METHODS
from scripts import common, measure, reproduce
from scripts.common import DATASETS

WIDTH, HEIGHT, GAP = 280, 140, 8


def methods() -> list[Path]:
    """In the order of the README's table, which its caption relies on."""
    names = [name for name in common.METHODS if name in SOK_METHODS]
    runs = (reproduce.runs_of(f"{name}-mnist-eps10")[0] for name in names)
    return [reproduce.COMMITTED.root / run["files"]["picture"] for run in runs]


def dp_gmm() -> list[Path]:
    """From the store in which `scripts.measure` has just run."""
    cells = (f"runs/gmm/{d}-{eps}-none-1" for d in DATASETS for eps in measure.GMM_EPSILONS)
    return [common.STORE.root / common.load(cell)["run"]["files"]["picture"] for cell in cells]


if __name__ == "__main__":
    sheet = Image.new("L", (3 * WIDTH + 2 * GAP, 2 * HEIGHT + GAP), 255)
    for place, path in enumerate({"methods": methods, "dp_gmm": dp_gmm}[sys.argv[1]]()):
        with Image.open(path) as picture:
            tile = picture.reduce(picture.width // WIDTH).crop((0, 0, WIDTH, HEIGHT))
        sheet.paste(tile, (place % 3 * (WIDTH + GAP), place // 3 * (HEIGHT + GAP)))
    sheet.save(common.RESULTS / f"{sys.argv[1]}.png", optimize=True)
