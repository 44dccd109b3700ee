"""The docs' tables of what releases of genomes keep, give away and cost."""

import statistics

from ppds_bench.core import Json
from scripts import common
from scripts.docs.markdown_tables import Lines, table
from scripts.reproduction import reproduce

_FIDELITY = {
    "allele_frequencies": ("Frequency error", ".4f"),
    "site_correlations": ("Correlation agreement", "z.3f"),
    "fixation_index": ("F_ST", "z.4f"),
    "heterozygosity": ("Heterozygosity KS", ".2f"),
    "r2_by_distance": ("r² error", ".3f"),
}
_ATTACKS = {
    "likelihood_ratio": "Likelihood ratio: AUROC",
    "likelihood_ratio_tpr_1": "TPR at 1%",
    "nearest_haplotype": "Nearest haplotype: AUROC",
    "nearest_haplotype_tpr_1": "TPR at 1%",
}
_FROM_FILE = {
    "declared": "Declared sites",
    "nobody held out": "The same, with `data.test_share=0`",
    "learnt": "Learnt sites",
}


def _mean(cell: str, metric: str, field: str = "value") -> float:
    values: list[Json] = [dict(run["metric_details"][metric]) for run in reproduce.fits_of(cell)]
    return float(statistics.mean(value[field] for value in values))


@table
def genomes_fidelity() -> Lines:
    def figures(cell: str, field: str = "value") -> list[str]:
        return [format(_mean(cell, name, field), form) for name, (_, form) in _FIDELITY.items()]

    yield "Data and method", "ε", *(label for label, _ in _FIDELITY.values())
    for dataset in ("genomes805", "panel"):
        for method in ("dp_genomes", "independent"):
            for eps in (10, 1):
                yield f"`{dataset}`, `{method}`", eps, *figures(f"{method}-{dataset}-eps{eps}")
        yield f"`{dataset}`, held-out people", "", *figures(f"dp_genomes-{dataset}-eps1", "real")


@table
def genomes_attacks() -> Lines:
    cells = {
        "The real people": "real-genomes805-non_private",
        "A tenth of the real people": "real-genomes805-non_private-tenth",
        "ε = 10": "dp_genomes-genomes805-eps10",
        "ε = 1": "dp_genomes-genomes805-eps1",
        "ε = 1, on a tenth": "dp_genomes-genomes805-eps1-tenth",
    }
    yield "Samples", *_ATTACKS.values()
    for label, cell in cells.items():
        yield label, *(f"{_mean(cell, name):.3f}" for name in _ATTACKS)
    caps = (_mean(cells["ε = 1"], name, "cap") for name in _ATTACKS)
    yield "The most that ε = 1 allows", *(f"{cap:.3f}" for cap in caps)


@table
def genomes_from_file() -> Lines:
    shown = {"sites": ("Sites", ".0f")} | dict(list(_FIDELITY.items())[:2])
    yield "Release", "ε", *(label for label, _ in shown.values())
    for case, label in _FROM_FILE.items():
        for eps, fits in common.load("genomes")["fidelity"][case].items():
            means = {name: statistics.mean(fit[name] for fit in fits) for name in shown}
            yield label, eps, *(format(means[name], form) for name, (_, form) in shown.items())


@table
def genomes_scaling() -> Lines:
    yield "Sites", "Seconds", "Times the row before", "GB"
    before = None
    for sites, cost in common.load("genomes")["scaling"].items():
        ratio = f"{cost['seconds'] / before:.1f}" if before else ""
        yield f"{int(sites):,}", f"{cost['seconds']:.1f}", ratio, f"{cost['gigabytes']:.1f}"
        before = cost["seconds"]
