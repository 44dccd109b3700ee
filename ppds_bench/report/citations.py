"""A BibTeX file of the benchmark, and of the methods and datasets that some rows used."""

from collections.abc import Iterable

from ppds_bench.core import registry
from ppds_bench.report.rows import Row

FILE = "references.bib"
_SOK = """@inproceedings{hu2024sok,
  author = {Hu, Yuzheng and Wu, Fan and others},
  title = {{SoK}: Privacy-Preserving Data Synthesis},
  booktitle = {IEEE Symposium on Security and Privacy},
  year = {2024},
}
"""


def as_bibtex(rows: Iterable[Row]) -> str:
    """Return BibTeX entries for the SoK and the built-in methods and datasets in `rows`.

    Each entry is the `cite` of a built-in's config. Names that users gave are never looked up.
    """
    variants = [row.variant for row in rows if row.runs]
    used: dict[registry.PartType, set[str]] = {
        "method": {v.method for v in variants if not v.outside},
        "dataset": {v.dataset.name for v in variants if not v.dataset.digest},
    }
    cited = [
        entry.fields["cite"]
        for kind, names in used.items()
        for name, entry in registry.built_in(kind).items()
        if name in names and "cite" in entry.fields
    ]
    return "\n".join(dict.fromkeys([_SOK, *cited]))
