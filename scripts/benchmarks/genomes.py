"""`make bench-genomes`: releases from a VCF file, and how their time grows with the sites.

Usage: python -m scripts.benchmarks.genomes
It writes results/genomes.json. It needs genomes805, which it writes as a VCF file and releases as
private data, with secret noise and a secret split.
"""

import os
import tempfile
import time
from pathlib import Path

import ppds_bench
from ppds_bench.core import Json, Records
from ppds_bench.data.writer import Destination
from ppds_bench.kinds.genomes import genomes805, made_up
from ppds_bench.kinds.genomes.schema import GenomeSchema
from ppds_bench.kinds.genomes.writer import GenomeWriter
from scripts import common

FITS, PEOPLE, SITES = 3, 500, (1000, 10_000, 100_000)
CASES: dict[str, Json] = {
    "declared": {},
    "nobody held out": {"data.test_share": 0},
    "learnt": {"data.sites": None},
}


def _release(people: Records, schema: GenomeSchema, settings: Json) -> Json:
    """Write the people as a file. Then read, fit, sample, score and export, and time all that."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        os.environ["PPDS_HISTORY_DIR"] = str(home / "history")
        train, sites, store = home / "cohort.vcf", home / "sites.txt", home / "store"
        GenomeWriter().write([people], schema, Destination(train))
        sites.write_text("\n".join(schema.sites), encoding="utf-8")
        declared = {"data.unit": "record", "data.sites": str(sites), "data.phasing": "phased"}
        started = time.process_time()
        run = ppds_bench.run(declared | settings, method="dp_genomes", train=train, store=store)
        export = ppds_bench.export(run["id"], home / "out", store=store)
        cost = {"seconds": time.process_time() - started, "gigabytes": common.peak_gb()}
        return {"sites": len(export["sites"]), **run["metrics"], **cost}


def main() -> None:
    everyone, fidelity, scaling = genomes805.everyone(common.DATA_DIR), {}, {}
    for name, settings in CASES.items():
        fidelity[name] = {
            eps: [
                _release(everyone, genomes805.SCHEMA, settings | {"eps": eps}) for _ in range(FITS)
            ]
            for eps in (10, 1)
        }
    for count in SITES:  # Whatever the noise, each fit does all the work that one can.
        schema = GenomeSchema.of(made_up.made_up_sites(count))
        settings = {"eps": 100, "method.groups": 6}
        scaling[count] = _release(made_up.drawn(schema, PEOPLE, 0), schema, settings)
    common.save(
        "genomes", {"fidelity": fidelity, "scaling": scaling, "hardware": common.hardware()}
    )


if __name__ == "__main__":
    main()
