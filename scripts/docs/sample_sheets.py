"""The docs' sheets of samples, cut from the committed runs' pictures. `make report` runs this."""

import shutil

from PIL import Image

from scripts import common
from scripts.common import DATASETS
from scripts.reproduction import reproduce

WIDTH, HEIGHT, GAP = 280, 140, 8
SHEETS = {
    # In the order of the README's table, which its caption relies on.
    "methods": [f"{name}-mnist-eps10" for name in common.METHODS if name != "dpgen"],
    "dp_gmm": [f"dp_gmm-{dataset}-eps{eps}" for dataset in DATASETS for eps in (0.2, 1, 10)],
}


def sheet(names: list[str]) -> Image.Image:
    tiles = Image.new("L", (3 * WIDTH + 2 * GAP, 2 * HEIGHT + GAP), 255)
    for place, name in enumerate(names):
        path = reproduce.COMMITTED.root / reproduce.runs_of(name)[0]["files"]["picture"]
        with Image.open(path) as picture:
            tile = picture.reduce(picture.width // WIDTH).crop((0, 0, WIDTH, HEIGHT))
        tiles.paste(tile, (place % 3 * (WIDTH + GAP), place // 3 * (HEIGHT + GAP)))
    return tiles


if __name__ == "__main__":
    for title, cells in SHEETS.items():
        sheet(cells).save(common.RESULTS / f"{title}.png", optimize=True)
    (distilled,) = reproduce.runs_of("dp_distil-cifar10-eps1")
    picture = reproduce.COMMITTED.root / distilled["files"]["picture"]
    shutil.copy(picture, common.RESULTS / "dp_distil.png")
