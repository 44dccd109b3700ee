"""The docs' sheets of samples, cut from the pictures of the measured runs in the store."""

from PIL import Image

from scripts import common, measure

SHEETS = {
    "methods": [
        f"{method}-mnist"
        for method in ("gs_wgan", "dp_merf", "dpgan", "dp_cgan", "dp_sinkhorn", "dpgen")
    ],
    "dp_gmm": [f"gmm/{d}-{eps}-none-1" for d in measure.DATASETS for eps in measure.GMM_EPSILONS],
}
WIDTH, HEIGHT, GAP = 280, 140, 8

if __name__ == "__main__":
    for name, cells in SHEETS.items():
        sheet = Image.new("L", (3 * WIDTH + 2 * GAP, 2 * HEIGHT + GAP), 255)
        for place, cell in enumerate(cells):
            path = common.STORE.root / common.load(f"runs/{cell}")["run"]["files"]["picture"]
            with Image.open(path) as picture:
                tile = picture.reduce(picture.width // WIDTH).crop((0, 0, WIDTH, HEIGHT))
            sheet.paste(tile, (place % 3 * (WIDTH + GAP), place // 3 * (HEIGHT + GAP)))
        sheet.save(common.RESULTS / f"{name}.png", optimize=True)
