"""The fits that each white-box attack needs, and its numbers."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch

from ppds_bench.core import Records, Schema, UsageError, registry
from ppds_bench.core.arrays import Floats
from ppds_bench.core.errors import NotApplicableError
from ppds_bench.core.interfaces.method import Method, State
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.feature_statistics import frechet
from ppds_bench.evaluation.membership import rates
from ppds_bench.evaluation.membership.game import flat, subsample
from ppds_bench.evaluation.membership.guesses import AttackScores
from ppds_bench.evaluation.neighbours import nearest
from ppds_bench.kinds.images.attacks import identity as people
from ppds_bench.kinds.images.attacks import search
from ppds_bench.kinds.images.attacks import worst_case as odd
from ppds_bench.kinds.images.measuring import features
from ppds_bench.kinds.images.methods.dp_gmm import DPGMM
from ppds_bench.kinds.images.mnist_writer_ids import mnist_by_writer

if TYPE_CHECKING:
    from ppds_bench.pipeline.measuring.context import MetricContext

Statistic = Callable[[Method, State, Schema, Records], Floats]
"""Higher for an image that the generator is closer to."""

_CANDIDATES, _BATCH, _COMPARED = 2000, 500, 5000
_STOLEN = (200, 5000)


def _require(context: MetricContext, hook: str) -> None:
    """Before any fit. A method without this hook of its own has the default, which says why."""
    method, default = context.config.method.build(), getattr(Method, hook)
    if getattr(type(method), hook, default) is default:
        default(*[None] * default.__code__.co_argcount)


@torch.no_grad()
def _likelihoods(method: Method, state: State, schema: Schema, records: Records) -> Floats:
    parts = []
    for x, y in zip(*(torch.tensor(a).split(_BATCH) for a in (records.x, records.y)), strict=True):
        with torch.random.fork_rng(devices=[]):  # All candidates meet the same draws.
            parts.append(method.likelihood(state, schema, x, y))
    return torch.cat(parts).double().numpy()


def _closeness(method: Method, state: State, schema: Schema, records: Records) -> Floats:
    return -search.reconstruction_errors(method.decoder(state, schema), records)


def _of_groups(method: Method, state: State, schema: Schema, records: Records) -> Floats:
    return -search.group_errors(method.decoder(state, schema), records)


def _calibrated(
    metric: Metric, context: MetricContext, statistic: Statistic, group: int = 1
) -> Measured:
    """Less the same statistic of a fit to the attacker's own data, as some images are just easy."""
    attacked, game = context.attacked()
    count = min(game.targets, _CANDIDATES) // group * group
    if count < 2 * group:
        raise NotApplicableError(f"it needs {2 * group} members and as many non-members")
    candidates, scores = Records.joined([game.members[:count], game.non_members[:count]]), []
    for each in attacked, _fitted_to(context, game.reference):
        scores.append(statistic(each.method, each.generator(), each.config.schema, candidates))
    budget = rates.group_privacy(attacked.guarantee(), group)
    guesses = AttackScores(scores[0] - scores[1], count // group, game.seed)
    return Measured(rates.values(metric, [guesses], budget), warnings=_warnings(context))


def _fitted_to(context: MetricContext, records: Records) -> MetricContext:
    try:
        smaller = context.fitted_to(records)
        smaller.method.plan(smaller.config.schema, smaller.config.eps)
    except UsageError as refusal:
        raise NotApplicableError(
            f"it fits on {len(records):,} records. {refusal}".rstrip(".")
        ) from None
    return smaller


def _warnings(context: MetricContext) -> list[str]:
    if not context.config.dataset.private:
        return []
    return ["The white-box attacks made more fits to your records. These lie outside this run's ε."]


def latent_search(metric: Metric, context: MetricContext) -> Measured:
    _require(context, "decoder")
    return _calibrated(metric, context, _closeness)


def co_membership(metric: Metric, context: MetricContext) -> Measured:
    _require(context, "decoder")
    return _calibrated(metric, context, _of_groups, search.GROUP)


def likelihood(metric: Metric, context: MetricContext) -> Measured:
    _require(context, "likelihood")
    return _calibrated(metric, context, _likelihoods)


def worst_case(metric: Metric, context: MetricContext) -> Measured:
    config, train = context.config, context.splits.train
    if len(train) < 2 * odd.TARGETS:
        raise NotApplicableError(f"it needs {2 * odd.TARGETS} training records")
    known, targets = odd.chosen(Records(train.x, train.y), config.schema.n_classes, config.seed)
    small = _fitted_to(context, known)
    trials = context.trial_fits(small.method, small.config.schema, config.eps)
    if config.multiplier is not None:
        raise NotApplicableError("its small fits need noise that is calibrated to eps")

    def statistic(state: State, number: int) -> tuple[str, Floats]:
        """The strongest that the method allows."""
        for hook, score in ("likelihood", _likelihoods), ("decoder", _closeness):
            with contextlib.suppress(NotApplicableError):
                _require(context, hook)
                return hook, score(trials.method, state, trials.schema, targets)
        return "samples", -nearest(flat(targets), flat(trials.draw(state, 2 * len(known), number)))[
            0
        ][:, 0]

    inside, rows = odd.in_out_mask(config.seed), []
    with context.progress.task("shadow", odd.FITS) as advance:
        for number, chosen in enumerate(inside):
            name, row = statistic(
                trials.fit(Records.joined([known, targets[chosen]]), number), number
            )
            rows.append(row)
            advance(number + 1)
    ratios = odd.log_ratios(np.array(rows), inside)
    guesses = AttackScores(
        np.append(ratios[inside], ratios[~inside]), int(inside.sum()), config.seed
    )
    budget = (config.eps, config.delta) if trials.budget.guarantee == "dp" else None
    values, found = (
        rates.values(metric, [guesses], budget),
        ratios > np.quantile(ratios[~inside], 0.99),
    )
    auroc, tpr = f"{metric.name}_auroc", f"{metric.name}_tpr_1"
    each = dict(
        zip(odd.KINDS, found.mean(0, where=inside).reshape(len(odd.KINDS), -1), strict=True)
    )
    values[auroc] = replace(values[auroc], cap=trials.auroc_cap)
    values[tpr] = replace(
        values[tpr], parts={**(values[tpr].parts or {}), "statistic": name, "targets": each}
    )
    return Measured(values, warnings=_warnings(context))


def extraction(metric: Metric, context: MetricContext) -> Measured:
    """A model-extraction attack, which fits DP-GMM without noise to some of the samples."""
    config, space, values = context.config, features.extractor(context), {}
    samples = subsample(context.samples(), max(_STOLEN) + _COMPARED, config.seed)
    count = min(len(samples) // 2, len(context.splits.train), space.limit or _COMPARED, _COMPARED)
    if count < 2:
        raise NotApplicableError("it needs more samples")
    sides = {
        "samples": samples[-count:],
        "real": subsample(context.splits.train, count, config.seed),
    }
    theirs = {name: space.features(side.x) for name, side in sides.items()}
    thief = DPGMM(**registry.built_in("method")["dp_gmm"].fields["settings"])
    for wanted in _STOLEN:
        stolen = samples[: min(wanted, len(samples) - count)]
        trials = context.trial_fits(thief, replace(config.schema, size=len(stolen)), math.inf)
        ours = space.features(trials.draw(trials.fit(stolen, 0), count, 0).x)
        for name, side in theirs.items():
            label = f"{metric.label} from {len(stolen):,} samples: Fréchet distance to {name}"
            values[f"{metric.name}_{wanted}_{name}"] = metric.value(
                frechet(ours, side), label, extractor=space.description, samples=len(stolen)
            )
    return Measured(values)


def identity(metric: Metric, context: MetricContext) -> Measured:
    config, pool = context.config, context.splits.train
    if config.dataset.name == "mnist" and not config.dataset.from_user:
        pool = mnist_by_writer(context.paths.data_dir)
    if pool.person is None:
        raise NotApplicableError("it needs MNIST's writers, or your own people by data.unit")
    lineup = people.split_by_identity(pool, config.seed)
    attacked = _fitted_to(context, lineup.members)
    guesses = AttackScores(people.resemblance(lineup, attacked.samples()), lineup.side, config.seed)
    budget = rates.group_privacy(attacked.guarantee(), lineup.most)
    return Measured(rates.values(metric, [guesses], budget), warnings=_warnings(context))
