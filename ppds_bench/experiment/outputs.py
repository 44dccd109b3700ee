"""Make the tables and figures that an experiment file asks for from its results."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ppds_bench.config.files import read_choice
from ppds_bench.config.scenarios import scenario_of
from ppds_bench.core import Json
from ppds_bench.experiment.design import Design, OutputSpec, RowSpec
from ppds_bench.experiment.file import Ablation, Figure
from ppds_bench.experiment.running import Outcome
from ppds_bench.report import citations, display_names
from ppds_bench.report.figures import curves, roc, samples
from ppds_bench.report.figures.drawn import RenderedFigure
from ppds_bench.report.formats import latex
from ppds_bench.report.formats.texts import table_files
from ppds_bench.report.leaderboard import Board, DatasetBudget, Entry, Score, score_named
from ppds_bench.report.pictures import ReadPicture
from ppds_bench.report.rows import Row
from ppds_bench.report.runs import BudgetAndFraction, DataName, Variant
from ppds_bench.report.sections import PRIVATE_DATA_WARNING
from ppds_bench.report.tables.audits import program_note
from ppds_bench.report.tables.paper import paper_table
from ppds_bench.report.tables.table import Table


@dataclass
class Outputs:
    tables: list[Table] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def add_table(self, table: Table) -> None:
        self.tables.append(table)
        layout = latex.layout_of(table)
        if (pages := len(layout.floats())) > 1:
            self.warnings.append(
                f"The table {table.name} takes {pages} pages in LaTeX. To fit one, give it fewer "
                "methods, datasets, budgets or scores."
            )
        texts = table_files(table, layout)
        self.files |= {name: text.encode() for name, text in texts.items()}

    def add_figure(self, figure: RenderedFigure) -> None:
        self.files |= figure.files
        if figure.omitted:
            self.warnings.append(f"In the figure {figure.name}: {figure.omitted}")


def names(design: Design) -> list[str]:
    """The files that the experiment will write."""
    found = []
    for wanted in design.wanted:
        if not isinstance(wanted.spec, Figure):
            found += [f"tables/{wanted.name}.{suffix}" for suffix in ("csv", "md", "tex")]
        if isinstance(wanted.spec, Figure | Ablation):
            found += [f"figures/{wanted.name}.{suffix}" for suffix in ("pdf", "png")]
    return [*found, citations.FILE]


def outputs(
    design: Design, outcomes: Sequence[Outcome], read: ReadPicture, audits: Sequence[Json]
) -> Outputs:
    """Return every table and figure of the experiment, and its BibTeX file.

    A table's notes give the verdict of the store's `audits` on each outside program.
    """
    cells = defaultdict(list)
    for outcome in outcomes:
        cells[outcome.work.source, outcome.work.dataset, outcome.work.budget].append(outcome)
    styles = {source: number for number, source in enumerate(design.sources.values())}
    made = Outputs()
    used = []
    for wanted in design.wanted:
        board = _board(wanted, cells, styles)
        used += board.rows
        notes = (program_note(e.name, list(e.rows.values()), audits) for e in board.entries)
        _add_output(made, wanted, board, read, list(filter(None, notes)))
    made.files[citations.FILE] = citations.as_bibtex(used, published=False).encode()
    if any(row.variant.dataset.private for row in used):
        made.warnings.append(PRIVATE_DATA_WARNING)
    return made


def _add_output(
    made: Outputs, wanted: OutputSpec, board: Board, read: ReadPicture, notes: list[str]
) -> None:
    """Add one table, figure or ablation to `made`, with any warnings about it."""
    name, spec = wanted.name, wanted.spec
    scores = [score_named(key, board.rows) for key in wanted.scores]
    for score in scores:
        if not any(score.of(row).n for row in board.rows):
            made.warnings.append(
                f"{name} is empty under {score.key}: no run has a value of that name."
            )
    if isinstance(spec, Ablation):
        method = display_names.display_name("method", wanted.rows[0][1].spec.method or "")
        head = spec.setting.removeprefix("method.")
        title = spec.caption or f"{scores[0].title} of {method}, by {head}"
        table = paper_table(name, board, scores, title=title, head=head, ranked=False)
        made.add_table(
            replace(table, notes=[*table.notes, *notes], latex_caption=spec.latex_caption)
        )
        made.add_figure(curves.against_setting(name, board, scores[0], head, spec.values))
    elif isinstance(spec, Figure):
        if figure := _figure(name, spec, board, scores, read):
            made.add_figure(figure)
        else:
            made.warnings.append(f"The figure {name} has nothing to show, and is left out.")
    else:
        table = paper_table(name, board, scores, title=spec.caption)
        table = replace(table, width=spec.width, latex_caption=spec.latex_caption)
        made.add_table(replace(table, notes=[*table.notes, *notes]))


def _figure(
    name: str, spec: Figure, board: Board, scores: Sequence[Score], read: ReadPicture
) -> RenderedFigure | None:
    if spec.kind == "roc":
        return roc.roc_curves(name, board)
    if spec.kind == "samples":
        return samples.sample_grid(name, board, read)
    if spec.kind == "epsilon":
        return curves.against_epsilon(name, board, scores[0])
    return curves.against_time(name, board, scores[0])


def _board(
    wanted: OutputSpec,
    cells: dict[tuple[RowSpec, str, str], list[Outcome]],
    styles: dict[RowSpec, int],
) -> Board:
    """Return the leaderboard of one output, given the outcomes for each table cell."""
    places = []
    entries = [Entry(name, {}, styles.get(source, 0)) for name, source in wanted.rows]
    for dataset, budget in wanted.places:
        found = [cells.get((source, dataset, budget)) for _, source in wanted.rows]
        places.append(_place(budget, next(filter(None, found))[0]))
        for entry, outcomes in zip(entries, found, strict=True):
            if outcomes:
                entry.rows[places[-1]] = _row(outcomes, places[-1])
    for entry, (_, source) in zip(entries, wanted.rows, strict=True):
        usual = display_names.display_name("method", source.spec.method or "")
        if entry.rows and entry.name == usual and not source.spec.name:
            kind = next(iter(entry.rows.values())).variant.dataset.kind_name
            entry.name = display_names.display_name("method", source.spec.method or "", kind)
    return Board(entries, places)


def _place(budget: str, outcome: Outcome) -> DatasetBudget:
    """Return a column's dataset and budget, with the budget that the file states.

    The run's would not do, since a baseline keeps its ε under any budget.
    """
    config = outcome.config
    key, _, value = budget.partition("=")
    stated: Json = (
        read_choice("scenario", value) if key == "scenario" else {"eps": value, "fraction": 1}
    )
    eps = float(stated["eps"])
    delta = config.delta
    fraction = stated["fraction"]
    name = config.dataset.name
    printed = name if config.dataset.from_user else display_names.display_name("dataset", name)
    return DatasetBudget(
        printed, BudgetAndFraction(scenario_of(eps, delta, fraction), eps, delta, fraction)
    )


def _row(outcomes: Sequence[Outcome], place: DatasetBudget) -> Row:
    if runs := [run for outcome in outcomes for run in outcome.runs]:
        return Row(runs[0].variant, runs, outcomes[0].sweep)
    config = outcomes[0].config
    dataset = config.dataset
    data = DataName(dataset.name, dataset.digest or "", dataset.private, dataset.kind.name)
    return Row(Variant(data, place.budget, config.method.name, False, "", {}), absence="failed")
