"""The metrics whose attacker holds the generator. docs/attacks.md says how to read them.

`latent_search`, `likelihood` and `co_membership` would mostly measure how simple an image is. So
each subtracts the same score under a third fit, made on the reference data. They attack up to 2,000
records a side. The search starts at the nearest of 1,000 samples of the class, and takes 60 steps.
The five records of `co_membership` are all members or all not, and their cap is that of 5ε.

`worst_case` picks 30 targets before any fit: ten outliers, ten with a wrong label and ten inverted
images. It makes 32 fits on 1,000 records, with each target in a random half of them. Each fit is
judged by the other 31: by likelihood if the method has one, or else by latent search or the closest
sample. `parts.targets` has each target's TPR.

`identity` fits on half of the images of a third of the people. It learns people's styles from their
other images, and from as many of an absent third. A person's score is how closely the samples match
their style, less how closely the last third's images do.

`extraction` fits DP-GMM without noise to 200 and to 5,000 samples, and gives the copy's Fréchet
distance to further samples and to real images. That measures theft of the model, and has no TPR.
"""

from typing import TYPE_CHECKING

from ppds_bench.core import Json
from ppds_bench.core.errors import NotApplicableError
from ppds_bench.core.interfaces.metric import Better, Measured, Metric

if TYPE_CHECKING:
    from ppds_bench.pipeline.measuring.context import MetricContext


def _measure(metric: Metric, context: "MetricContext") -> Measured:
    def make() -> Measured:
        import torch

        from ppds_bench.core import devices
        from ppds_bench.kinds.images.measuring import with_generator

        try:
            with (
                devices.threads(context.cores),
                devices.seeded(config.seed, "attack", torch.device("cpu")),
            ):
                found: Measured = getattr(with_generator, metric.name)(metric, context)
        except NotApplicableError as reason:
            said = f"It does not apply to {config.method.name} here: {reason}."
            return Measured({metric.name: metric.value(None, reason=said)})
        return found

    config = context.config
    inputs: Json = {
        "metric": metric.name,
        "metric_version": metric.version,
        "pool": context.splits.train.digest(),
        "settings": {
            k: v for k, v in config.key_fields().items() if k not in ("metrics", "classifiers")
        },
    }
    return context.cached(inputs, make)


def _metric(label: str, summary: str, better: Better = "lower") -> Metric:
    """It is measured by the function of its name in `with_generator`."""
    return Metric(label, better, summary, "method", _measure)


LATENT_SEARCH = _metric(
    "Latent search", "Membership, by how closely the generator can draw an image"
)
LIKELIHOOD = _metric("Likelihood", "Membership, by the model's own likelihood or loss")
CO_MEMBERSHIP = _metric("Co-membership", "Membership of groups of five, by latent search")
WORST_CASE = _metric("Worst-case records", "Membership of odd records, from 32 small fits")
EXTRACTION = _metric("Extraction", "Fréchet distance of a copy that is fitted to samples", "higher")
IDENTITY = _metric("Identity", "Whether samples resemble the people who were trained on")
