"""The steps from a method as its authors ran it to the `fast` default, on MNIST at ε = 10."""

from collections.abc import Iterator

from ppds_bench.config import compose_run
from ppds_bench.report.runs import spelled

METHODS = ("dp_merf", "dpgan", "dp_cgan")
STEPS = ("accounting", "schedule", "tuning")
"""Each adds to the one before. The generator comes last, and gives the default."""
_SCHEDULE = ("epochs", "steps", "batch_size", "fakes", "critic_steps", "discriminator_steps")
_GENERATOR = ("generator", "code_size", "learning_rate", "averaging", "black")


def rungs(method: str) -> Iterator[tuple[str, str]]:
    """Each step's name, and what it types beside `profile=paper`."""
    paper, authors, fast = (
        compose_run([f"method={method}", *more.split()]).method.settings
        for more in ("profile=paper", "profile=paper noise=authors", "")
    )
    schedule = {key: value for key, value in fast.items() if key in _SCHEDULE}
    tuning = {key: value for key, value in fast.items() if key not in _GENERATOR}
    for step, settings in zip(STEPS, (authors, authors | schedule, authors | tuning), strict=True):
        changed = {key: value for key, value in settings.items() if value != paper[key]}
        yield step, " ".join(f"method.{key}={spelled(value)}" for key, value in changed.items())
