"""Plans for DP-SGD: noise that falls by stages, and sums that are released beside the steps."""

from collections.abc import Iterable
from dataclasses import replace

from ppds_bench.privacy.plan import Plan, Release

STAGES = 4


def staged(steps: Release, noise_decay: float) -> Plan:
    """Each stage is a release of its own, with `noise_decay` times the noise of the one before."""
    count = 1 if noise_decay == 1 else min(STAGES, steps.uses)
    sizes = [len(range(stage, steps.uses, count)) for stage in range(count)]
    # Without sampling, a share is spread over the release's uses.
    spread = [size / sizes[0] if steps.rate == 1 else 1 for size in sizes]
    return Plan(
        tuple(
            replace(
                steps,
                name=f"{steps.name}_{stage + 1}" if stage else steps.name,
                uses=size,
                share=spread[stage] * noise_decay ** (-2 * stage),
            )
            for stage, size in enumerate(sizes)
        )
    )


def names_by_step(plan: Plan) -> list[str]:
    return [release.name for release in plan.releases for _ in range(release.uses)]


def decayed(clip: float, clip_decay: float, step: int, steps: int) -> float:
    """The bound falls geometrically, to `clip_decay` times itself. The noise follows it."""
    return float(clip * clip_decay ** (step / max(steps - 1, 1)))


def with_sums(steps: Release, sums: Iterable[Release], share: float) -> Plan:
    """The sums, whose own shares add up to 1, take about `share` of the budget."""
    scale = _cost(steps) * share / (1 - share)
    return Plan((steps, *(replace(r, share=r.share * scale / _cost(r)) for r in sums)))


def _cost(release: Release) -> float:
    """About what a release costs for each unit of its share, beside one that is not sampled."""
    return release.rate**2 * release.uses if release.rate < 1 else 1
