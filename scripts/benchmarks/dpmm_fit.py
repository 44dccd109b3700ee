"""One fit of dpmm, in dpmm's own environment, which has neither ppds nor NumPy 2.

Usage: python dpmm_fit.py METHOD CODES.npz OUT.npz
"""

import sys
import time

import numpy as np
import pandas as pd
from dpmm.models.aim import AIMGM
from dpmm.models.mst import MSTGM


def main(method: str, source: str, out: str) -> None:
    given = np.load(source)
    names = [f"c{place}" for place in range(len(given["sizes"]))]
    domain = dict(zip(names, given["sizes"].tolist(), strict=True))
    options = {"domain": domain, "random_state": np.random.RandomState(0), "n_jobs": 1}
    started = time.process_time()
    model = AIMGM(1, 1e-5, n_iters=100, **options) if method == "aim" else MSTGM(1, 1e-5, **options)
    model.fit(pd.DataFrame(given["codes"], columns=names))
    codes = model.generate(len(given["codes"]))[names].to_numpy(int)
    np.savez(out, codes=codes, seconds=time.process_time() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
