"""The privacy metrics of a run: those that attack a second fit, and the formal values."""

from ppds_bench.core import JobError, Json, UsageError
from ppds_bench.core.interfaces.metric import Measured, Metric, merged
from ppds_bench.pipeline.measuring.cache import restored_value
from ppds_bench.pipeline.measuring.context import MetricContext
from ppds_bench.pipeline.run import Run
from ppds_bench.store.formats import RUNS

_ELSEWHERE = "It needs a generator that ppds fits itself, and these samples were made elsewhere."


def check(run: Run, *, calibrated: bool = True) -> None:
    """Refuse a second fit that cannot be made. The calibration is the slow part."""
    config = run.config
    if config.method.outside or not any(map(config.kind.evaluator.needs_second_fit, run.metrics())):
        return
    if config.dataset.awaits_facts and run.accounting.protected:
        return  # The rest counts the records, which must not decide whether the fit starts.
    attacked = MetricContext(run).attacked()[0].run
    try:
        attacked.method.plan(attacked.config.schema, config.eps)
        if calibrated:
            attacked.check()
    except UsageError as error:
        raise UsageError(
            f"The privacy metrics fit on {attacked.config.schema.size:,} records, "
            f"which attack.members sets.\n{error}"
        ) from None


def measure(run: Run) -> Measured:
    """Compute the privacy metrics that need the receipt, or fits of their own.

    Attacks that only compare the run's samples with real records are in `comparing`.
    """
    stages = [run.metrics("attack"), *([metric] for metric in run.metrics("receipt", "method"))]
    return merged([_attempt(run, metrics) for metrics in stages if metrics])


def _attempt(run: Run, metrics: list[Metric]) -> Measured:
    """A second fit that diverges must not cost the run its scores."""
    reason, warnings, failures, first = _ELSEWHERE, [], {}, metrics[0]
    if not run.config.method.outside:
        try:
            if first.needs == "receipt":
                return first.measure(first, run.fit()["privacy"])
            if first.needs == "method":
                return first.measure(first, MetricContext(run))
            return _attack(MetricContext(run), metrics)
        except (JobError, UsageError) as error:
            reason = str(error).splitlines()[0]
            warnings = ["A privacy metric failed. `ppds status` names its log."]
            failures = {metric.name: reason for metric in metrics}
    values = {metric.name: metric.value(None, reason=reason) for metric in metrics}
    return Measured(values, warnings=warnings, failures=failures)


def _attack(context: MetricContext, metrics: list[Metric]) -> Measured:
    is_unfitted = context.config.reused and not context.attacked()[0].run.stored_fit()
    earlier = _earlier(context.run, metrics) if is_unfitted else None
    return earlier or context.config.kind.evaluator.attack(context, metrics)


def _earlier(run: Run, metrics: list[Metric]) -> Measured | None:
    """The values in a run of the fit that this one reuses, so that an upgrade fits nothing."""
    wanted, settings = {metric.name for metric in metrics}, run.config.key_fields()
    for stored_run in run.store.records(RUNS):
        theirs: Json = dict(stored_run["settings"])
        alike = (
            theirs.get("attack") == settings["attack"]
            and theirs["evaluation"]["features"] == run.config.evaluation.features
        )
        if (
            alike
            and stored_run["stages"]["fit"] == run.key
            and wanted <= set(theirs.get("metrics", ()))
            and not stored_run["metric_failures"]
        ):
            values = stored_run["metric_details"].items()
            return Measured(
                {name: restored_value(dict(v)) for name, v in values if v["metric"] in wanted}
            )
    return None
