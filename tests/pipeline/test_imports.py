"""A command imports no heavy library that its work does not need."""

import json
import subprocess
import sys

import numpy as np

_HEAVY = ("torch", "sklearn", "numba", "hydra", "scipy")


def in_new_process(line, folder):
    """Return a command's JSON, and the heavy libraries that it imported."""
    code = f"""
import json, sys
from ppds_bench.cli import app
assert not app({line!r}.split() + ["--json"], standalone_mode=False)
print(json.dumps([name for name in {_HEAVY} if name in sys.modules]), end="")
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    output, _, imported = done.stdout.rpartition("\n")
    return json.loads(output), set(json.loads(imported))


def test_own_images_need_pytorch_only_to_be_fitted(ppds, tmp_path):
    images = np.random.default_rng(0).integers(0, 255, (300, 8, 8), np.uint8)
    np.savez(train := tmp_path / "scans.npz", x=images, y=np.arange(300) % 2)
    data = f"data.unit=record --train {train}"
    run = f"run method=dp_gmm eps=10 profile=smoke classifiers=[lda] metrics=[] {data} --jobs 1"
    first = ppds(f"{run} --json").record

    assert in_new_process(f"describe {data}", tmp_path)[1] == {"hydra"}
    again, imported = in_new_process(run, tmp_path)
    assert again == first
    assert imported == {"hydra"}
    assert in_new_process(f"export {first['id']} --out release", tmp_path)[1] == {"scipy"}
