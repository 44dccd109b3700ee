"""The tables of the audits, and of the attacks that see the generator."""

from typing import Any

from ppds_bench.store import run_table
from ppds_bench.store.formats import AUDITS
from scripts import common
from scripts.docs.markdown_tables import Lines, table
from scripts.reproduction import reproduce


@table
def audits() -> Lines:
    yield (
        *("Method", "Claimed ε", "Lower bound", "For any curve", "Ceiling"),
        *("Best game", "Verdict", "Seconds"),
    )
    records = reproduce.COMMITTED.records(AUDITS)
    audits: list[dict[str, Any]] = [dict(record) for record in records]
    for audit in sorted(audits, key=lambda audit: (audit["epsilon_claimed"], audit["method"])):
        names = "epsilon_lower", "epsilon_lower_any_curve", "epsilon_ceiling"
        game = max(audit["games"], key=lambda game: game["epsilon_lower"])["name"]
        where = ", on a table" if len(audit["shrunk"]["shape"]) == 1 else ""
        for mark in run_table.separating(audit["method"], audit["inputs"]["method"]["settings"]):
            where += f", {mark}"
        yield (
            f"`{audit['method']}`{where}",
            f"{audit['epsilon_claimed']:g}",
            *(run_table.bound_text(audit[name]) for name in names),
            *(f"`{game}`", audit["verdict"], f"{audit['seconds']:.0f}"),
        )


@table
def program_audits() -> Lines:
    yield "Package", "Lower bound on ε", "Ceiling", "Best attack", "Verdict"
    for package, audit in common.load("outside_programs")["audits"].items():
        bounds = (run_table.bound_text(audit[f"epsilon_{end}"]) for end in ("lower", "ceiling"))
        yield package, *bounds, audit["games"][0]["attack"], audit["verdict"]


@table
def white_box() -> Lines:
    runs = [
        reproduce.runs_of(f"dp_gmm-mnist-{budget}-white_box") for budget in ("non_private", "eps1")
    ]
    yield (
        "Attack",
        "AUROC, no privacy",
        "TPR %, no privacy",
        "AUROC, ε = 1",
        "TPR %, ε = 1",
        "ε = 1 allows, %",
    )
    if not all(runs):
        return
    for name in ("latent_search", "likelihood", "co_membership", "worst_case", "identity"):
        cells = []
        for (run,) in runs:
            auroc, tpr = (run["metric_details"][f"{name}_{key}"] for key in ("auroc", "tpr_1"))
            low, high = (100 * end for end in tpr["interval"] or ())
            cells += [
                f"{auroc['value']:.3f}",
                f"{100 * (tpr['value'] or 0):.1f} ({low:.1f} to {high:.1f})",
            ]
        yield f"`{name}`", *cells, f"{100 * (tpr['cap'] or 1):.1f}"
