"""A BibTeX file of the benchmark, and of the methods, datasets and published figures shown."""

from collections.abc import Iterable

from ppds_bench.core import registry
from ppds_bench.report import published_figures
from ppds_bench.report.rows import Row

FILE = "references.bib"
_SOK = """@inproceedings{hu2024sok,
  author = {Hu, Yuzheng and Wu, Fan and Li, Qinbin and Long, Yunhui and Munilla Garrido, Gonzalo
    and Ge, Chang and Ding, Bolin and Forsyth, David and Li, Bo and Song, Dawn},
  title = {{SoK}: Privacy-Preserving Data Synthesis},
  booktitle = {IEEE Symposium on Security and Privacy},
  pages = {4696--4713},
  year = {2024},
}
"""
_FETA_PRO = """@inproceedings{gong2026fetapro,
  author = {Gong, Chen and Li, Kecen and Lin, Zinan and Wang, Tianhao},
  title = {From Easy to Hard++: Promoting Differentially Private Image Synthesis Through
    Spatial-Frequency Curriculum},
  booktitle = {USENIX Security},
  note = {arXiv:2601.06368},
  year = {2026},
}
"""
_DPIMAGEBENCH = """@inproceedings{gong2025dpimagebench,
  author = {Gong, Chen and Li, Kecen and Lin, Zinan and Wang, Tianhao},
  title = {{DPImageBench}: A Unified Benchmark for Differentially Private Image Synthesis},
  booktitle = {CCS},
  year = {2025},
}
"""


def _entries_for(source: str) -> list[str]:
    """Return the entries of the works that the source of a published figure names."""
    methods = registry.built_in("method")
    works = {
        "FETA-Pro": _FETA_PRO,
        "DP-FETA": methods["dp_feta"].fields["cite"],
        "arXiv 2210.09929": methods["dpdm"].fields["cite"],
        "DPImageBench": _DPIMAGEBENCH,
    }
    return [entry for name, entry in works.items() if name in source]


def keys_for(source: str) -> list[str]:
    """Return the BibTeX keys of the works that the source of a published figure names."""
    return [entry[entry.index("{") + 1 : entry.index(",")] for entry in _entries_for(source)]


def as_bibtex(rows: Iterable[Row], *, published: bool = True) -> str:
    """Return entries for the SoK, and the built-in methods and datasets in `rows`.

    With `published`, the sources of the figures that a report shows beside them follow.
    A built-in's entry is the `cite` of its config. Names that users gave are never looked up.
    """
    rows = [row for row in rows if row.runs]
    variants = [row.variant for row in rows]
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
    sources = published_figures.sources(rows) if published else ()
    cited += [entry for source in dict.fromkeys(sources) for entry in _entries_for(source)]
    return "\n".join(dict.fromkeys([_SOK, *cited]))
