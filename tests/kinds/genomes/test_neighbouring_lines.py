"""What one more person does to a VCF line must not change how the others are read."""

import pytest

from ppds_bench.core import UsageError
from ppds_bench.kinds.genomes import sample_sheet, vcf

SITE = "1:100:A:G"


def read(folder, alleles, calls, notes="PR", sites=(SITE,), chromosome="1", people="abcd"):
    """The file has one line, and its header does not list PLINK's flag."""
    calls = calls.split()
    lines = [
        "##fileformat=VCFv4.2",
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">',
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *people[: len(calls)]]),
        "\t".join([chromosome, "100", ".", *alleles.split(), ".", ".", notes, "GT:DP", *calls]),
    ]
    (path := folder / "cohort.vcf").write_text("\n".join(lines) + "\n")
    return vcf.read(path, sites)


@pytest.mark.parametrize(
    ("alleles", "calls", "copies"),
    [
        ("A G", "0/1 1/1 0/0", [1, 2, 0]),
        ("G A", "0/1 0/0 1/1", [1, 2, 0]),
        ("A G,T", "0/1 1/1 0/0 0/2", [1, 2, 0, 0]),
        ("G .", "0/0 0/0 0/0", [2, 2, 2]),
        ("G T", "0/0 0/0 0/0 0/1", [2, 2, 2, 1]),
    ],
)
def test_plinks_lines_are_read_by_their_letters(tmp_path, alleles, calls, copies):
    assert read(tmp_path, alleles, calls).calls.sum((1, 2)).tolist() == copies


@pytest.mark.parametrize(
    ("alleles", "notes", "sites", "message"),
    [
        ("AC GC,A", "PR", [SITE], "an indel"),
        ("A G", "PR", ["1:100:AT:A", SITE], "an indel"),
        ("A G", "PR", None, "PLINK may have chosen the reference alleles"),
        ("A G,G", ".", [SITE], "an allele twice"),
    ],
)
def test_a_line_that_has_no_one_reading_is_refused(tmp_path, alleles, notes, sites, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, alleles, "0/1 1/1 0/0", notes, sites)


def test_the_same_genotypes_have_one_digest(tmp_path):
    plain = read(tmp_path, "A G", "0/1 1/1 0/0", ".").content
    respelt = read(tmp_path, "A G", "1/1:9 0/1:7 0/0:8", ".", chromosome="chr1", people="bac")
    assert respelt.content == plain
    assert read(tmp_path, "A G", "0/1 1/1 0/1", ".").content != plain
    assert read(tmp_path, "A G", "0/1 1/1 0/0", "PR").content != plain


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id family pop\na 1 AFR\nb  EUR\n", "has 2 cells"),
        ("id,family\na,07\nb,7\n", "'07' and '7'"),
    ],
)
def test_a_sheet_that_would_mistake_a_family_is_refused(tmp_path, text, message):
    (sheet := tmp_path / "people.txt").write_text(text)
    with pytest.raises(UsageError, match=message):
        sample_sheet.units(sheet, "family", ["a", "b"])
