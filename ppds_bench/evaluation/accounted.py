"""The ε of a fit's receipt, as a metric."""

from ppds_bench.core import Json
from ppds_bench.core.interfaces.metric import Measured, Metric


def _measure(metric: Metric, receipt: Json) -> Measured:
    guarantee = receipt["guarantee"]
    reason = None if guarantee == "dp" else f"No ε is accounted: the guarantee is {guarantee}."
    parts = {"guarantee": guarantee, "delta": receipt["delta"]}
    return Measured({metric.name: metric.value(receipt["epsilon"], reason=reason, parts=parts)})


EPSILON_ACCOUNTED = Metric(
    "ε, accounted", "lower", "The ε that the ledger charged", "receipt", _measure
)
