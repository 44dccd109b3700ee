"""An audit's lower bound on ε, as a metric."""

from ppds_bench.audit.stage import audit
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.pipeline.measuring.context import MetricContext
from ppds_bench.store.run_table import bound_text


def _measure(metric: Metric, context: MetricContext) -> Measured:
    record = audit(context.run)
    parts = {
        "epsilon_claimed": record["epsilon_claimed"],
        "epsilon_ceiling": record["epsilon_ceiling"],
        "verdict": record["verdict"],
        "assumes": record.get("assumes"),
    }
    warnings = [f"From ppds audit: {warning}" for warning in record["warnings"]]
    if record["verdict"] == "violated":
        warnings.append(
            f"The claimed ε = {record['epsilon_claimed']:g} is violated: "
            f"the audit shows at least {bound_text(record['epsilon_lower'])}."
        )
    value = metric.value(record["epsilon_lower"], parts=parts)
    return Measured({metric.name: value}, warnings=warnings, seconds=record["seconds"])


EPSILON_AUDITED = Metric(
    "ε, audited lower bound",
    "lower",
    "The lower bound on ε that an audit proves",
    "method",
    _measure,
)
