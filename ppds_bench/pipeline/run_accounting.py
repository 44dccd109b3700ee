"""A run's method, its plan and its noise; and on private data, what its fit costs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from ppds_bench.config import RunConfig
from ppds_bench.core import Json, UsageError, gaussian_dp
from ppds_bench.core.facts import RECORD, Facts
from ppds_bench.core.interfaces.method import Method
from ppds_bench.core.settings import validated
from ppds_bench.pipeline.fact_learning import FactLearner
from ppds_bench.pipeline.paths import Paths
from ppds_bench.privacy import accounting
from ppds_bench.privacy.plan import Budget, Plan, with_clip_estimates
from ppds_bench.store.formats import StoredFit

ATTACKED = "it was fitted to a shuffled part of the records, to test attacks on"
"""Why the fit that the privacy metrics attack has no guarantee for the whole dataset."""
_SPARE_DEVIATIONS = 3


def _plan(method: Method, config: RunConfig) -> Plan:
    try:
        return method.plan(config.kind.modelled_schema(config.schema), config.eps)
    except ValueError as error:
        raise UsageError(f"The plan of {config.method.name} is not valid: {error}.") from None


@dataclass(frozen=True)
class RunAccounting:
    """Calibrates a run's noise, and works out what its fit costs."""

    config: RunConfig
    paths: Paths
    attacked: bool = False
    facts_source: StoredFit | None = None
    """The earlier fit whose facts a new one takes."""

    @cached_property
    def public_config(self) -> RunConfig:
        """The run with placeholders for all that private records decide. Checks and prices use
        it, since whether a fit starts, and what it is charged, must not depend on a record."""
        config, facts = self.config, self.config.dataset.facts
        if not (facts and config.dataset.private) or self.attacked:
            return config
        return config.with_facts(facts.public_part())

    @cached_property
    def _public_plan(self) -> Plan:
        config = self.public_config if self.config.dataset.awaits_facts else self.config
        return _plan(config.method.build(), config)

    @cached_property
    def no_guarantee_reason(self) -> str | None:
        return self._public_plan.raw_access

    @cached_property
    def protected(self) -> bool:
        """Whether the fit is of private data, and has a guarantee that covers its facts too."""
        dataset = self.config.dataset
        if not (dataset.private and dataset.facts) or self.attacked or math.isinf(self.config.eps):
            return False
        # Only an interrupted fit of format 1 is settled on facts that were read.
        return (
            not (dataset.has_learnt_facts and dataset.facts.with_origin("read"))
            and not self.no_guarantee_reason
        )

    @cached_property
    def learner(self) -> FactLearner:
        config = self.config
        assert config.dataset.facts
        return FactLearner(config, self.paths.user_data(config), config.dataset.facts)

    @cached_property
    def reused_facts(self) -> Facts:
        """Those of `facts_source`, with their cost as a share of this fit's μ²."""
        config, source = self.config, self.facts_source
        assert source
        facts = validated(config.kind.reader.facts_type, source["facts"] or {})
        earlier = gaussian_dp.mu_of(float(source["inputs"]["eps"]), source["inputs"]["delta"])
        ratio = earlier / gaussian_dp.mu_of(config.eps, config.delta)
        return replace(facts, cost=facts.cost * ratio**2)

    @property
    def facts_cost(self) -> float:
        """The share of the fit's μ² that its facts took, or else are likely to take."""
        dataset = self.config.dataset
        if not (dataset.facts and self.protected):
            return 0.0
        if self.facts_source:
            return self.reused_facts.cost
        return (dataset.facts if dataset.has_learnt_facts else self.learner.likely).cost

    @cached_property
    def method(self) -> Method:
        config = self.config
        method: Method = config.method.build()
        if not config.dataset.facts or config.method.program:
            return method
        return config.kind.wrap_method(
            method,
            config.dataset.facts,
            config.delta,
            normalised=config.normalised,
            learns_facts=self._learns_facts,
        )

    @cached_property
    def budget(self) -> Budget:
        config, plan = self.config, _plan(self.method, self.config)
        if config.multiplier:
            return accounting.budget_for_noise(plan, config.multiplier, config.eps, config.delta)
        if config.data.unit and not self.attacked:
            plan = with_clip_estimates(plan)
        if not self.protected or not (plan.releases or self.facts_cost):
            return accounting.calibrate(plan, config.eps, config.delta)
        share = 1 - self.facts_cost
        return accounting.calibrate_part(plan, config.eps, config.delta, share, self._slack)

    @cached_property
    def _slack(self) -> float:
        """For sampling. It is charged before any record is read, so no record may move it."""
        try:
            plan = _plan(self.public_config.method.build(), self.public_config)
        except UsageError:  # A stored fit's noised facts may allow what the placeholders do not.
            plan = Plan()
        return accounting.least_delta_slack(plan, self.config.delta)

    @property
    def _learns_facts(self) -> bool:
        dataset = self.config.dataset
        unknown = dataset.awaits_facts and dataset.facts and dataset.facts.with_origin("read")
        return self.protected and bool(unknown)

    def check(self) -> None:
        """Refuse what cannot be fitted. With a guarantee, no record has a say in that."""
        config, facts = self.config, self.config.dataset.facts
        if facts and config.dataset.awaits_facts and not self.protected:
            config.dataset.require_no_problem()
            config.with_facts(facts)
        if self.facts_source:
            _ = RunAccounting(config.with_facts(self.reused_facts), self.paths).budget
        elif not self._learns_facts:
            _ = self.budget
        room = (1 - gaussian_dp.GAUSSIAN_SHARE) * config.delta - gaussian_dp.TAILS
        if self.protected and self._whole_slack > room:
            raise UsageError(
                f"The budget cannot be met: the accountant cannot certify delta={config.delta:g} "
                "over so many sampled steps. Raise delta, or use fewer steps."
            )

    def warnings(self) -> list[str]:
        """What the exact records foretell of a fit with a guarantee, for the holder alone."""
        found = list(self.config.dataset.problems)
        if self._learns_facts and not (found or self.facts_source):
            found = self.learner.warnings() + self._plan_problems()
        return found

    def _plan_problems(self) -> list[str]:
        config, facts = self.config, self.config.dataset.facts
        assert facts
        spare = _SPARE_DEVIATIONS * self.learner.size_deviation / config.fraction
        for size in (facts.size - spare, facts.size + spare):  # The noise may go either way.
            try:
                other = config.with_facts(replace(facts, size=round(size)))
                plan = _plan(other.method.build(), other)
                accounting.require_slack(plan, config.delta, self._slack)
            except UsageError as error:
                return [f"The fit may stop once it knows the noised size: {error}"]
        return []

    @property
    def _whole_slack(self) -> float:
        return gaussian_dp.SLACK_SHARE * self.config.delta + self._slack

    @property
    def _new_mu(self) -> float:
        """The fit's μ, less what the store has been charged already for facts that it reuses."""
        paid = self.reused_facts.cost if self.facts_source else 0.0
        return gaussian_dp.mu_of(self.config.eps, self.config.delta) * math.sqrt(1 - paid)

    def cost(self) -> Json:
        """The fit's privacy cost, as the journal of spending records it."""
        config = self.config
        spends = bool(self._public_plan.releases) or self._learns_facts
        unprotected = "non_private" if math.isinf(config.eps) and not self.attacked else "none"
        return {
            "label": config.label("fit"),
            "method": config.method.name,
            "eps": config.eps,
            "guarantee": "dp" if self.protected else unprotected,
            "epsilon": config.eps if spends else 0.0,
            "delta": config.delta,
            "unit": config.unit,
            "attacked": self.attacked,
            "exportable": not (self.attacked or config.method.real_data),
            "mu": self._new_mu * spends if self.protected else None,
            "slack": self._whole_slack * spends if self.protected else None,
            "after_sweep": config.after_sweep,
            "content": self.paths.user_data(config).train.content_digest,
        }

    def full_receipt(self, receipt: Json, learnt: list[Json]) -> Json:
        """The method's privacy receipt, with the unit and the queries for facts added."""
        config, facts = self.config, self.config.dataset.facts
        if config.multiplier:
            return receipt | {"nominal_epsilon": config.eps}
        unit = RECORD if config.method.program else config.unit  # It is not told whose they are.
        if not (config.dataset.private and facts):
            return receipt | {"unit": unit}
        receipt = receipt | {"unit": unit, "releases": learnt + receipt["releases"]}
        if self.attacked and receipt["guarantee"] == "dp":
            return receipt | {
                "guarantee": "none",
                "epsilon": None,
                "delta": None,
                "caveat": ATTACKED,
            }
        return receipt | {"public": [] if self.protected else facts.with_origin("read")}
