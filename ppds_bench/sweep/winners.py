"""`--save-winners`: write each search's best setting to a file that later runs use."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ppds_bench.config import tuned
from ppds_bench.core import UsageError
from ppds_bench.store import spending
from ppds_bench.store.files import replace_text
from ppds_bench.store.folder import Store
from ppds_bench.sweep.driver import cell_name
from ppds_bench.sweep.plan import SweepPlan


def _token(plan: SweepPlan, store: Store) -> str:
    dataset = plan.search.base.dataset
    return spending.token(store, dataset.digest or "") if dataset.private else ""


def check(plans: Sequence[SweepPlan], store: Store, config_dir: Path) -> None:
    """Refuse winners that would share a file, or replace one that the user has edited."""
    places = [tuned.path_of(plan.search.base, config_dir, _token(plan, store)) for plan in plans]
    if len(set(places)) < len(places):
        raise UsageError(
            "--save-winners keeps one winner for each method, dataset, budget, profile and "
            "augment. Give every other setting, such as seed, a single value."
        )
    for path in places:
        if path.exists() and tuned.is_edited(path):
            raise UsageError(
                f"{path} may hold your edits, and would be replaced. Move or delete it."
            )


def save(
    plans: Sequence[SweepPlan], store: Store, config_dir: Path, note: Callable[[str], None]
) -> list[str]:
    """Write each plan's winner, and return the files' paths."""
    check(plans, store, config_dir)
    saved = []
    for plan in plans:
        # A failed job might have shown a better setting.
        if plan.winner is None or any(trial["failure"] for trial in plan.record()["trials"]):
            note(f"No winner is saved for {cell_name(plan.search)}: a setting failed.")
            continue
        token, run = _token(plan, store), plan.chosen()
        origin = tuned.Origin(token, run.key) if token else None
        path = tuned.path_of(plan.search.base, config_dir, token)
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_text(path, tuned.as_text(run.config, plan.search.protocol.choose_on, origin))
        saved.append(str(path))
    return saved
