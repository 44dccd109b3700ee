"""Small private datasets, and what a store says was spent on them."""

import json
import re

import numpy as np
from PIL import Image

QUICK = "profile=smoke classifiers=[] samples=60 --jobs 1 --json"


def scans(count=900, shares=(0.5, 0.5), seed=0):
    """Grey 6 × 8 images whose class shows in which rows are bright."""
    random = np.random.default_rng(seed)
    y = random.choice(len(shares), count, p=shares)
    x = random.integers(0, 90, (count, 6, 8))
    x[np.arange(count), y] += 150
    return x.astype(np.uint8), np.array(["well", "ill", "rare"])[y]


def as_npz(path, x, y, **more):
    np.savez(path, x=x, y=y, **more)
    return path


def as_folder(folder, images, labels, names=None):
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        path = folder / label / (names[index] if names else f"{index}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
    return folder


def entries(store):
    found = [json.loads(path.read_bytes()) for path in store.glob("spending/*/record.json")]
    return sorted(found, key=lambda entry: entry.get("number", 0))


def arrays(path):
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def uncommented(draft):
    """The draft as it is once its holder has accepted every line."""
    text = re.sub(r'(?m)^( *)# (?="|\w+: )', r"\1", draft.read_text("utf-8"))
    draft.write_text(text, encoding="utf-8")
    return draft
