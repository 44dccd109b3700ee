"""People on their first two principal components."""

from collections.abc import Mapping
from typing import Any

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats32
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.subsets import subset
from ppds_bench.kinds.genomes.metrics import alleles
from ppds_bench.kinds.genomes.metrics.sets import Sets
from ppds_bench.kinds.genomes.schema import GenomeSchema

_PEOPLE, _SITES, _NAMED_POPULATIONS = 1000, 2000, 10


def coordinates(sides: Mapping[str, Records]) -> dict[str, Floats32]:
    """Each side's people, on the components of the first side's."""
    rows = {}
    for name, people in sides.items():
        x = alleles.at_most(people.x, _SITES)
        rows[name] = alleles.dosages(x, alleles.frequencies(x))
    first = next(iter(rows.values()))
    axes = alleles.principal_axes(first, 2)
    return {name: (own - first.mean(0)) @ axes for name, own in rows.items()}


def _figure(sides: Mapping[str, Records], schema: GenomeSchema) -> Any:
    from matplotlib.figure import Figure

    sides = {name: people[subset(len(people), _PEOPLE)] for name, people in sides.items()}
    figure = Figure(figsize=(3.4 * len(sides), 3.2), dpi=100, layout="constrained")
    panels = figure.subplots(1, len(sides), sharex=True, sharey=True, squeeze=False)[0]
    for panel, (name, points) in zip(panels, coordinates(sides).items(), strict=True):
        for label, population in enumerate(schema.classes or [""]):
            panel.plot(*points[sides[name].y == label].T, ".", ms=3, alpha=0.5, label=population)
        panel.set_title(name, size=9)
        panel.set_xlabel("First component", size=8)
        panel.tick_params(labelsize=7)
    panels[0].set_ylabel("Second component", size=8)
    if 0 < schema.n_classes <= _NAMED_POPULATIONS:
        panels[0].legend(frameon=False, fontsize=7, markerscale=3)
    return figure


def of_samples(samples: Records, schema: GenomeSchema) -> Any:
    """A run's preview. It shows nothing but the samples."""
    return _figure({"Samples": samples}, schema)


def _pca(metric: Metric, sets: Sets) -> Measured:
    sides = {"Real": sets.read("train"), "Synthetic": sets.read("synthetic")}
    if not all(map(len, sides.values())):
        return Measured()
    return Measured(figures={metric.name: _figure(sides, sets.schema)})


PCA = Metric("PCA", "lower", "A picture of real and synthetic people's components", "sets", _pca)
