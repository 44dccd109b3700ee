"""The privacy metrics. See docs/attacks.md."""

from ppds_bench.core.metrics.metric import Better, Metric

ATTACKS = {
    "gan_leaks": "GAN-Leaks",
    "gan_leaks_calibrated": "Calibrated GAN-Leaks",
    "monte_carlo": "Monte Carlo",
    "logan": "LOGAN",
    "domias": "DOMIAS",
}
"""The membership attacks, and their names in tables."""
FORMAL = {"epsilon_accounted": "ε, accounted", "epsilon_audited": "ε, audited lower bound"}
"""The metrics that need no fit of their own."""


def _metric(name: str, better: Better, summary: str) -> Metric:
    return Metric(name, "privacy", better, () if name in FORMAL else ("train",), summary)


METRICS: tuple[Metric, ...] = (
    _metric("gan_leaks", "lower", "Membership, by the distance to the closest synthetic image"),
    _metric("gan_leaks_calibrated", "lower", "GAN-Leaks, less the distance to reference data"),
    _metric("monte_carlo", "lower", "Membership, by the synthetic images within a radius"),
    _metric("logan", "lower", "Membership, by a classifier of synthetic against reference data"),
    _metric("domias", "lower", "Membership, by the ratio of synthetic to reference density"),
    _metric("set_membership", "lower", "Which of two sets of records was trained on"),
    _metric("property_inference", "higher", "Error in class shares guessed from synthetic labels"),
    _metric("attribute_inference", "higher", "Error in filling the hidden half of a real image"),
    _metric("dcr", "higher", "Distance from a synthetic image to the closest record"),
    _metric("disclosure", "lower", "Records with a synthetic image within a small radius"),
    _metric("collisions", "lower", "Records that a synthetic image copies exactly"),
    _metric("identifiability", "lower", "Records nearer to a synthetic image than to a real one"),
    _metric("generalisation_gap", "lower", "Fréchet distance to held-out less training records"),
    _metric("dispersion", "higher", "How far apart the most distinct synthetic images lie"),
    _metric("epsilon_accounted", "lower", "The ε that the ledger charged"),
    _metric("epsilon_audited", "lower", "The lower bound on ε that an audit proves"),
)
