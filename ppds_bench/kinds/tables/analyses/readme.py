"""What an export's README says of analysing its rows."""

from collections.abc import Mapping

from ppds_bench.core.escape import code_span
from ppds_bench.kinds.tables.analyses import recipes, terms
from ppds_bench.kinds.tables.analyses.terms import Regression
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Table

SEVERAL_ROWS = (
    "People have several rows here, so the release gives estimates but no intervals: any would be "
    "too narrow."
)
_WARNINGS = """\
- **A usual interval or p-value on synthetic rows is too narrow.** It counts neither the privacy
  noise nor the model's error.
- **More rows add no information.** They come from the same model of the same people, so they
  only make a usual interval narrower still.
- **An analysis that was not declared may be biased**, mostly towards no effect, because the model
  keeps only the dependences that it measured. Use the rows to write and test your code, and ask
  the data holder to declare the analysis or to run it."""
_NONE = "**No analysis of these rows has a valid interval**, because none was measured for them."
_SCALES = {"cox": "log hazard ratios", "logistic": "log odds ratios", "linear": "slopes"}


def paragraphs(table: Table, files: Mapping[str, str]) -> list[str]:
    if "large_draw" not in files:
        return ["## Analyses", _NONE, _WARNINGS]
    part = terms.analysed_part(table)
    found = [
        "## Analyses",
        "**Only these analyses are supported.** Each leaves out the rows that lack one of its "
        "values.",
        "\n".join(f"- {_described(each, part)}" for each in terms.regressions(part)),
        "`ppds analyse .` gives each term's estimate and its 95% interval, with the noise counted.",
        "For anything else:",
        _WARNINGS,
    ]
    if "replicates" not in files:
        found[3] = f"`ppds analyse .` gives each term's estimate. {SEVERAL_ROWS}"
        return found
    return [
        *found,
        "### The same intervals without ppds",
        f"The estimate is that of `{files['large_draw']}`. Each file in `{files['replicates']}/` "
        "shows how it might have come out with other people and other noise, and the interval "
        "follows from their spread. If a replicate gives no estimate, there is no interval: never "
        "drop one. Run either program in this folder.",
        *(f"```{language}\n{code}```" for language, code in recipes.programs(part).items()),
    ]


def _described(regression: Regression, part: Table) -> str:
    analysis, design = regression.analysis, regression.design
    column, outcome = part.columns[design.event], code_span(analysis.outcome)
    if analysis.model != "linear":
        event = f"{code_span(column.name)} = {code_span(typed(column).text(design.positive))}"
        outcome = event if analysis.model == "logistic" else f"{outcome} until {event}"
    model = "Cox" if analysis.model == "cox" else analysis.model
    return (
        f"{code_span(analysis.name)}: a {model} regression of {outcome}, on "
        f"{', '.join(map(code_span, regression.terms))}. Its estimates are "
        f"{_SCALES[analysis.model]}."
    )
