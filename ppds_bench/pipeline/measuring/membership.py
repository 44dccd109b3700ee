"""The privacy metrics of a run: the fit that is attacked, and the formal values beside it."""

from dataclasses import replace

from ppds_bench.core import JobError, Json, Records, UsageError
from ppds_bench.core.parts.metric import Measured, Metric, merged
from ppds_bench.evaluation.membership.game import LEAST_PART, Game, default_members, most_members
from ppds_bench.kinds.images import mnist_writer_ids
from ppds_bench.pipeline import admission
from ppds_bench.pipeline.measuring import features
from ppds_bench.pipeline.measuring.cache import cached, restored_value
from ppds_bench.pipeline.pricing import ATTACKED
from ppds_bench.pipeline.run import Run
from ppds_bench.store.formats import RUNS, Receipt

VERSION = 1
"""Raise it when what all the attacks share changes. Each has a `version` in its config too."""
_IN_THE_GAME = {"latent_search", "likelihood", "co_membership"}
"""The white-box attacks that share the black-box ones' fit."""
_ELSEWHERE = "It needs a generator that ppds fits itself, and these samples were made elsewhere."


def check(run: Run, *, calibrated: bool = True) -> None:
    """Refuse, before any training, what cannot be measured. The calibration is the slow part."""
    if run.config.method.outside:
        return
    if (
        "identity" in run.config.metrics
        and not run.config.dataset.from_user
        and run.config.dataset.name == "mnist"
    ):
        mnist_writer_ids.writers(run.paths.data_dir)
    if not (empirical(run) or _IN_THE_GAME & set(run.config.metrics)):
        return
    space = run.config.evaluation.features
    if space in features.LIMITS and run.metrics("attack_features"):
        _ = features.Pretrained(run, space).network
    if run.config.dataset.awaits_facts and run.pricing.protected:
        return  # The rest counts the records, which must not decide whether the fit starts.
    attacked, _ = attacked_run(run)
    try:
        attacked.method.plan(attacked.config.schema, run.config.eps)
        if calibrated:
            attacked.check()
    except UsageError as error:
        raise UsageError(
            f"The privacy metrics fit on {attacked.config.schema.size:,} records, "
            f"which attack.members sets.\n{error}"
        ) from None


def measure(run: Run) -> Measured:
    """The run's own samples cannot be attacked, because their fit leaves no non-members."""
    stages = [empirical(run), *([metric] for metric in run.metrics("receipt", "method"))]
    return merged([_attempt(run, metrics) for metrics in stages if metrics])


def empirical(run: Run) -> list[Metric]:
    """The metrics that attack a second fit."""
    return run.metrics("attack", "attack_features")


def _attempt(run: Run, metrics: list[Metric]) -> Measured:
    """A second fit that diverges must not cost the run its scores."""
    reason, warnings, failures, first = _ELSEWHERE, [], {}, metrics[0]
    if not run.config.method.outside:
        try:
            if first.needs == "receipt":
                return first.measure(first, run.fit()["privacy"])
            return first.measure(first, run) if first.needs == "method" else _attack(run)
        except (JobError, UsageError) as error:
            reason = str(error).splitlines()[0]
            warnings = ["A privacy metric failed. `ppds status` names its log."]
            failures = {metric.name: reason for metric in metrics}
    values = {metric.name: metric.value(None, reason=reason) for metric in metrics}
    return Measured(values, warnings=warnings, failures=failures)


def attacked_run(run: Run) -> tuple[Run, Game]:
    """The same run, but for a dataset of the members' size."""
    config, pool = run.config, len(run.splits.train)
    least, most = max(config.schema.n_classes, LEAST_PART), most_members(pool)
    if most < least:
        raise UsageError(
            f"The privacy metrics need {pool + least - most} training records, and there are "
            f"{pool}. Use more data, or leave them out of metrics=[...]."
        )
    members = config.attack.members or default_members(pool, config.schema.n_classes)
    if not least <= members <= most:
        raise UsageError(
            f"attack.members={members} is out of range: use {least} to {most}, so that the "
            f"{pool:,} training records also give non-members and reference data."
        )
    game = Game.deal(Records(run.splits.train.x, run.splits.train.y), members, config.seed)
    return fitted_to(run, game.members), game


def fitted_to(run: Run, members: Records) -> Run:
    config = run.config
    method = replace(
        config.method, version=config.method.sampled_by or config.method.version, sampled_by=None
    )
    dataset = replace(config.dataset, size=len(members), has_learnt_facts=config.dataset.private)
    smaller = replace(config, method=method, dataset=dataset, fraction=1.0, fit=None)
    return replace(run, config=smaller, members=members)


def _earlier(run: Run, metrics: list[Metric]) -> Measured | None:
    """The values in a run of the fit that this one adopts, so that an upgrade fits nothing
    again."""
    wanted, settings = {metric.name for metric in metrics}, run.config.named()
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


def budget_of(run: Run, receipt: Receipt) -> tuple[float, float] | None:
    """An attacked fit's ε and δ, if it has a guarantee."""
    config, epsilon, delta = run.config, receipt["epsilon"], receipt["delta"]
    if config.dataset.private and receipt["caveat"] == ATTACKED:  # It still binds the members.
        epsilon, delta = config.eps, config.delta
    return None if epsilon is None or delta is None else (epsilon, delta)


def _attack(run: Run) -> Measured:
    config, metrics, (attacked, game) = run.config, empirical(run), attacked_run(run)
    if config.reused and not attacked.stored_fit() and (earlier := _earlier(run, metrics)):
        return earlier
    admission.admit(attacked)
    _, fitted, sampled = attacked.drawn()
    space = features.extractor(run) if run.metrics("attack_features") else None
    budget = budget_of(run, fitted["privacy"])
    inputs = {
        "metric": "privacy",
        "version": VERSION,
        "names": {metric.name: metric.version for metric in metrics},
        "samples": sampled["digest"],
        "pool": run.splits.train.digest(),
        "members": len(game.members),
        "classes": config.schema.n_classes,
        "seed": config.seed,
        "budget": budget,
        "extractor": space and space.description,
        "private": config.dataset.private,
    }

    def make() -> Measured:
        from ppds_bench.core import devices
        from ppds_bench.kinds.images.attacks.context import AttackContext

        run.progress.note(f"Attacking a second fit, on {len(game.members):,} of the records.")
        synthetic = attacked.samples(sampled)
        classes, private = config.schema.n_classes, config.dataset.private
        leakage = AttackContext(game, synthetic, classes, budget, space, private)
        with devices.threads(run.cores):
            return merged([*(m.measure(m, leakage) for m in metrics), leakage.overview()])

    measured = cached(run, inputs, make)
    return replace(measured, seconds=measured.seconds + fitted["seconds"] + sampled["seconds"])
