"""The `data.*` settings of genomes, and the list of sites that a user declares."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from ppds_bench.core import Json, UsageError
from ppds_bench.core.facts import RECORD, ReadOptions
from ppds_bench.core.keys import key_of
from ppds_bench.core.settings import attributes
from ppds_bench.data.schema_file import SchemaFields
from ppds_bench.kinds.genomes import sites, vcf
from ppds_bench.kinds.genomes.schema import POPULATION, Missing, Phasing

_FILES = ("sites", "people")
_SITE = re.compile(r"(\S+?)[:\s]+([0-9]{1,10})(?:\s+\S+)?[:\s]+([^:\s]+)[:\s]+([^:\s]+)")


@dataclass(frozen=True)
class GenomeOptions(ReadOptions):
    sites: tuple[str, ...] | None = None
    """The public sites. The user gives a list, or a file that has one."""
    phasing: Phasing | None = None
    missing: Missing | None = None
    people: str | None = None
    """The path of a sample sheet, which has the columns `unit` and `population`."""
    population: str | None = None
    populations: tuple[Annotated[str, Field(pattern=POPULATION)], ...] | None = None
    """Their public names. Without a `population` column, a person's name starts with one."""

    @classmethod
    def parsed(cls, settings: Json) -> Self:
        settings = dict(settings)
        if (declared := settings.get("sites")) is not None:
            settings["sites"] = _declared_sites(declared)
        if people := settings.get("people"):
            settings["people"] = str(Path(str(people)).expanduser().absolute())
        if isinstance(names := settings.get("populations"), list | tuple):
            settings["populations"] = sorted(set(map(str, names))) or None
        options = super().parsed(settings)
        options._check()
        return options

    def _check(self) -> None:
        if (self.unit not in (None, RECORD) or self.population) and not self.people:
            setting = f"unit={self.unit}" if self.unit else f"population={self.population}"
            raise UsageError(
                f"data.{setting} names a column of a sample sheet. Add data.people=FILE"
                + (", or use data.unit=record." if self.unit else ".")
            )
        if self.population and not self.populations:
            raise UsageError("Declare the populations too, as in data.populations=[AFR,EUR].")
        if self.missing == "unknown" and not self.sites:
            raise UsageError("data.missing=unknown is for a fixed panel. Declare its data.sites.")

    def key_fields(self) -> Json:
        return attributes(self, "test_share selection_share count unit") | self.declared()

    def declared(self) -> Json:
        """What the sample sheet says is covered by the hash of the records."""
        digest = self.sites and key_of({"sites": self.sites})
        return {"sites": digest} | attributes(self, "phasing missing population populations")


class GenomeFields(SchemaFields):
    sites: str | list[str] | None = None
    phasing: str | None = None
    missing: str | None = None
    people: str | None = None
    population: str | None = None
    populations: list[str] | None = None

    def settings(self, path: Path) -> Json:
        """A file's path is taken from the schema's folder."""
        settings = super().settings(path)
        files = (name for name in _FILES if isinstance(settings[name], str))
        return settings | {
            name: str(path.parent / Path(settings[name]).expanduser()) for name in files
        }


def _declared_sites(given: object) -> tuple[str, ...]:
    if isinstance(given, list | tuple):
        source, lines = "data.sites", [str(line) for line in given]
    else:
        path = Path(str(given)).expanduser()
        source, lines = str(path), _lines_of(path)
    names = {name for line in lines for name in _names_in(line, source)}
    if not 0 < len(names) <= sites.MOST_SITES:
        raise UsageError(f"{source} has {len(names):,} sites. Declare 1 to {sites.MOST_SITES:,}.")
    if len({name.removeprefix("chr") for name in names}) < len(names):
        raise UsageError(f"{source} has a site both with chr and without. Keep one.")
    return sites.in_order(names)


def _lines_of(path: Path) -> list[str]:
    lines = []
    for line in vcf.lines(path):
        fields = line.decode("utf-8-sig", "replace").split()
        if fields[:1] == ["#CHROM"] and len(fields) > vcf.FIXED_COLUMNS:
            raise UsageError(
                f"{path} holds people, so its sites may have been called from them. "
                "Give data.sites a public list of sites, with no genotypes."
            )
        if fields and not fields[0].startswith("#"):
            lines.append(" ".join(fields[:5]))
    return lines


def _names_in(line: str, source: str) -> list[str]:
    """Those of CHROM POS REF ALT, with any ID after POS. ALT may list several alleles."""
    if found := _SITE.fullmatch(line):
        chromosome, position, reference, others = found.groups()
        names = [sites.name_of(chromosome, int(position), reference, a) for a in others.split(",")]
        if any(names):
            return [name for name in names if name]
    raise UsageError(f"{source} has {line[:60]!r}, which is no site. Write one as chr1:12345:A:G.")
