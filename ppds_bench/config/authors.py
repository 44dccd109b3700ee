"""`noise=authors`: the noise, clipping and step count that a method's authors used for a run."""

from ppds_bench.core import Json, UsageError


def noise_and_settings(
    name: str, method: Json, dataset: str, scenario: str | None
) -> tuple[float, Json]:
    """The noise multiplier and the settings, from the `authors` table of the method's file."""
    table = method.get("authors")
    if not table:
        raise UsageError(f"{name} has no authors' noise to reproduce. Drop noise=authors.")
    if dataset not in table:
        raise UsageError(
            f"noise=authors may cost more than eps, so it is only for {' and '.join(table)}. "
            "Drop it, and the noise is calibrated to eps."
        )
    if scenario not in table[dataset]:
        raise UsageError(
            f"The authors' noise for {name} is known only for scenario="
            f"{', '.join(table[dataset])}. Choose one of these, or drop noise=authors."
        )
    settings = dict(table[dataset][scenario])
    multiplier = float(settings.pop("multiplier"))
    return multiplier, settings
