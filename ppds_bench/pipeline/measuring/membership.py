"""The privacy metrics of a run: the fit that is attacked, and the formal values beside it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ppds_bench.attacks.game import LEAST_PART, Game, default_members, most_members
from ppds_bench.core import JobError, Json, UsageError
from ppds_bench.core.metrics import METRICS, Measured, Value, privacy
from ppds_bench.pipeline import workers
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.measuring import features
from ppds_bench.pipeline.measuring.cache import cached
from ppds_bench.store.run_table import bound_text
from ppds_bench.verify.audit.stage import audit

VERSION = 1
"""Raise it whenever a value or a picture changes, so that stored ones are not reused."""
_IN_FEATURE_SPACE = {"generalisation_gap", "dispersion"}
_ELSEWHERE = "It needs a generator that ppds fits itself, and these samples were made elsewhere."


def check(cell: Cell, *, calibrated: bool = True) -> None:
    """Refuse, before any training, what cannot be measured. The calibration is the slow part."""
    names = _empirical(cell)
    if not names or not cell.config.method.target:
        return
    attacked = _attacked(cell)
    try:
        attacked.method.plan(attacked.config.schema, cell.config.eps)
        if calibrated:
            attacked.check()
    except UsageError as error:
        raise UsageError(
            f"The privacy metrics fit on {attacked.config.schema.size:,} records, "
            f"which attack.members sets.\n{error}"
        ) from None
    space = cell.config.evaluation.features
    if space in features.LIMITS and _IN_FEATURE_SPACE.intersection(names):
        _ = features.Pretrained(cell, space).network


def measure(cell: Cell, sampled: Json, outcomes: Mapping[str, workers.Outcome]) -> Measured:
    """The run's own samples cannot be attacked, because their fit leaves no non-members."""
    stages = [
        (_attack, _empirical(cell)),
        (_accounted, _chosen(cell, ["epsilon_accounted"])),
        (_audited, _chosen(cell, ["epsilon_audited"])),
    ]
    found = [_attempt(stage, cell, names) for stage, names in stages if names]
    return Measured(
        {name: value for m in found for name, value in m.values.items()},
        {name: path for m in found for name, path in m.pictures.items()},
        [warning for m in found for warning in m.warnings],
        sum(m.seconds for m in found),
        {name: reason for m in found for name, reason in m.failures.items()},
    )


def _attempt(stage: Callable[[Cell], Measured], cell: Cell, names: list[str]) -> Measured:
    """A second fit that diverges must not cost the run its scores."""
    reason, warnings, failures = _ELSEWHERE, [], {}
    if cell.config.method.target:
        try:
            return stage(cell)
        except JobError as error:
            reason = str(error).splitlines()[0]
            warnings = ["A privacy metric failed. `ppds status` names its log."]
            failures = dict.fromkeys(names, reason)
    labels = privacy.ATTACKS | privacy.FORMAL
    values = {n: Value(n, labels.get(n, n), METRICS[n].better, None, reason=reason) for n in names}
    return Measured(values, warnings=warnings, failures=failures)


def _chosen(cell: Cell, names: Iterable[str]) -> list[str]:
    return [name for name in names if name in cell.config.metrics]


def _empirical(cell: Cell) -> list[str]:
    return _chosen(cell, (m.name for m in privacy.METRICS if m.name not in privacy.FORMAL))


def _attacked(cell: Cell) -> Cell:
    """The same cell, but for a dataset of the members' size."""
    config, pool = cell.config, len(cell.splits.train)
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
    dataset = replace(config.dataset, size=members)
    return replace(cell, config=replace(config, dataset=dataset, fraction=1.0))


def _attack(cell: Cell) -> Measured:
    config, names, attacked = cell.config, _empirical(cell), _attacked(cell)
    game = Game.deal(cell.splits.train, attacked.config.schema.size, config.seed)
    fitted = attacked.fit(game.members)
    sampled = attacked.sample(fitted)
    space = features.extractor(cell) if _IN_FEATURE_SPACE.intersection(names) else None
    receipt = fitted["privacy"]
    budget = (receipt["epsilon"], receipt["delta"]) if receipt["guarantee"] == "dp" else None
    inputs = {
        "metric": "privacy",
        "version": VERSION,
        "names": names,
        "samples": sampled["digest"],
        "pool": cell.splits.train.digest(),
        "members": len(game.members),
        "classes": config.schema.n_classes,
        "seed": config.seed,
        "budget": budget,
        "extractor": space and space.description,
        "private": config.dataset.private,
    }

    def make(out: Path) -> Measured:
        from ppds_bench.attacks.leakage import Leakage
        from ppds_bench.pipeline import devices

        cell.progress.note(f"Attacking a second fit, on {len(game.members):,} of the records.")
        path = cell.store.folder("samples", sampled["id"]) / "samples.npz"
        synthetic = workers.read_samples(path, round_pixels=False)
        with devices.threads(cell.cores):
            return Leakage(cell, game, synthetic, budget, space).measure(names, out)

    measured = cached(cell, inputs, make)
    return replace(measured, seconds=measured.seconds + fitted["seconds"] + sampled["seconds"])


def _formal(name: str, value: float | None, parts: Json, reason: str | None = None) -> Json:
    return {name: Value(name, privacy.FORMAL[name], "lower", value, reason=reason, parts=parts)}


def _accounted(cell: Cell) -> Measured:
    receipt = cell.fit(cell.splits.train)["privacy"]
    guarantee = receipt["guarantee"]
    reason = None if guarantee == "dp" else f"No ε is accounted: the guarantee is {guarantee}."
    parts = {"guarantee": guarantee, "delta": receipt["delta"]}
    return Measured(_formal("epsilon_accounted", receipt["epsilon"], parts, reason))


def _audited(cell: Cell) -> Measured:
    record = audit(cell)
    parts = {name: record[name] for name in ("epsilon_claimed", "epsilon_ceiling", "verdict")}
    warnings = [f"From ppds audit: {warning}" for warning in record["warnings"]]
    if record["verdict"] == "violated":
        warnings.append(
            f"The claimed ε = {record['epsilon_claimed']:g} is violated: "
            f"the audit shows at least {bound_text(record['epsilon_lower'])}."
        )
    values = _formal("epsilon_audited", record["epsilon_lower"], parts)
    return Measured(values, warnings=warnings, seconds=record["seconds"])
