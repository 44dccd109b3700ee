"""The docs' table of how often the intervals of declared analyses hold the truth."""

from collections.abc import Iterable

from scripts import common
from scripts.docs.markdown_tables import Lines, table

_FILES = {"actg": "ACTG 175", "flchain": "`flchain`"}


def _joined(values: Iterable[float], spelling: str) -> str:
    return ", ".join(format(value, spelling) for value in values)


@table
def analysis_intervals() -> Lines:
    yield (
        *("File", "Model", "Terms", "Held at ε = 1, %", "Width", "Foretold"),
        *("Held at ε = 3, %", "Width", "Foretold"),
    )
    cases = common.load("analysis_intervals")["cases"]
    for case in dict.fromkeys(name.rpartition(": ")[0] for name in cases):
        dataset, formula = case.split(": ")
        (model, outcome, *_), terms = (side.split() for side in formula.split("~"))
        cells = [_FILES[dataset], f"{model}, `{outcome}`", ", ".join(f"`{t}`" for t in terms)]
        for epsilon in (1, 3):
            found = cases[f"{case}: {epsilon}"]["terms"].values()
            cells.append(_joined((100 * term["coverage"] for term in found), ".0f"))
            cells += [
                _joined((term[key] for term in found), ".1f") for key in ("width", "foretold")
            ]
        yield tuple(cells)
