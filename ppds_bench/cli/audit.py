"""`ppds audit`."""

import functools
from typing import TYPE_CHECKING, Annotated

import typer

from ppds_bench.cli.shared import (
    DEFAULT_CONFIG_DIR,
    DEFAULT_STORE,
    ConfigDir,
    Jobs,
    JsonOption,
    Overrides,
    StoreOption,
    app,
    handle_errors,
    paths_of,
)

if TYPE_CHECKING:
    from ppds_bench.core import Json


@app.command()
def audit(
    overrides: Overrides = None,
    runs: Annotated[
        int | None,
        typer.Option(
            help="Counted fits with the target, and without. The default suits the method."
        ),
    ] = None,
    confidence: Annotated[float, typer.Option(help="Of the lower bound and the verdict.")] = 0.95,
    black_box: Annotated[
        bool, typer.Option("--black-box", help="Attack only the samples, with shadow models.")
    ] = False,
    files: Annotated[
        bool, typer.Option("--files", help="Attack the whole way from a folder to its export.")
    ] = False,
    store: StoreOption = DEFAULT_STORE,
    config_dir: ConfigDir = DEFAULT_CONFIG_DIR,
    jobs: Jobs = None,
    as_json: JsonOption = False,
) -> None:
    """Try to refute a method's ε, by attacking many small fits.

    Example: ppds audit method=dp_merf eps=1

    It reads no real data. The verdict is "violated", "not refuted", or "inconclusive" if the
    trials could not have refuted the claim. It exits with 1 if a method that promises DP is
    violated. An outside program is always audited from its files.
    """
    from ppds_bench.audit import stage as auditor
    from ppds_bench.cli import terminal
    from ppds_bench.exports import folder, schema_draft
    from ppds_bench.pipeline.commands import refuse_fit, usable_cores
    from ppds_bench.pipeline.run import Run
    from ppds_bench.store.folder import Store

    with handle_errors():
        paths = paths_of(config_dir=config_dir)
        config = paths.configure(overrides or [])
        refuse_fit(config, "audit")
        run = Run(config, Store(store), usable_cores(jobs), terminal.Bars(), paths)
        holder = None
        if files:
            from ppds_bench.audit.files import Commands

            export = functools.partial(
                folder.export, allow_no_guarantee=True, config_dir=paths.config_dir
            )
            holder = Commands(schema_draft.write, export)
        record: Json = dict(auditor.audit(run, runs, confidence, black_box, holder))
    if as_json:
        terminal.show_json(record)
    else:
        _show(record)
    for warning in record["warnings"]:
        terminal.make_console(stderr=as_json).print(f"Warning. {warning}")
    if record["verdict"] == "violated" and record["guarantee"] == "dp":
        terminal.make_console(stderr=True).print(
            f"The audit refutes the ε of {record['method']}. The chance of such a false alarm "
            f"for a sound method is at most {100 * (1 - record['confidence']):g}%."
        )
        raise typer.Exit(1)


def _show(record: "Json") -> None:
    from ppds_bench.cli import terminal
    from ppds_bench.store.run_table import bound_text

    terminal.show_lines(
        f"Audit of {record['method']}, planned for {record['dataset']}, profile {record['profile']}"
    )
    lines = [["Game", "Covers", "Bound", "Right guesses", "ε at least", "Ceiling"]]
    for game in record["games"]:
        if "runs" in game:
            guesses = 2 * game["runs"]
            right = guesses - game["false_positives"] - game["false_negatives"]
        else:
            guesses, right = game["guesses"], game["right"]
        figures = bound_text(game["epsilon_lower"]), bound_text(game["epsilon_ceiling"])
        lines.append(
            [game["name"], game["covers"], game["bound"], f"{right:,} of {guesses:,}", *figures]
        )
    terminal.show_table(lines, right=(3, 4, 5))
    shrunk = record["shrunk"]
    steps = f", at most {shrunk['most_steps']} steps" if shrunk["most_steps"] else ""
    settings = "".join(f", {key}={value}" for key, value in shrunk["settings"].items())
    verdict = record["verdict"]
    if verdict == "inconclusive":
        verdict += ": these trials could not have refuted the claim"
    opening = "The program ran on" if "program" in record["inputs"] else "The fits were shrunk:"
    scope = ""
    if any(game["name"] == "canaries" for game in record["games"]):
        scope = (
            "Only `releases` and `generator` attack the method's own fit. The other games bound "
            "what its plan allows, and a fit may leak less."
        )
    terminal.show_lines(
        f"Claimed ε    {float(record['epsilon_claimed']):g}, at δ = {record['delta']:g}",
        f"Lower bound  {bound_text(record['epsilon_lower'])}, "
        f"with {100 * record['confidence']:g}% confidence",
        *_assumption(record),
        f"Ceiling      {bound_text(record['epsilon_ceiling'])}, "
        "which a faultless attack would reach",
        f"Verdict      {verdict}",
        f"False alarm  a chance of at most {100 * (1 - record['confidence']):g}% that a sound "
        "method is called violated",
        "",
        f"{opening} {shrunk['data']}{steps}{settings}.",
        scope,
        "An audit can refute a claim. It cannot prove one.",
    )


def _assumption(record: "Json") -> list[str]:
    from ppds_bench.store.run_table import bound_text

    if not record.get("assumes"):
        return []
    return [
        f"             if {record['assumes']}, as claimed;",
        f"             {bound_text(record['epsilon_lower_any_curve'])} for any curve",
    ]
