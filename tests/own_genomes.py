"""A user's VCF files, spelt here and not by ppds's writer."""

import gzip

import numpy as np

SECRET = "Zebediah"
"""It stands wherever a VCF may say something of its people."""
HEADER = [
    "##fileformat=VCFv4.2",
    f"##commandline=call --bam {SECRET}.bam",
    f"##contig=<ID={SECRET}_scaffold>",
    '##INFO=<ID=NOTE,Number=1,Type=String,Description="Note">',
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
]


def two_populations(people=400, sites=30, seed=0):
    """Alleles by person, haplotype and site. Even people are of one population, odd of another."""
    frequencies = np.random.default_rng(7).uniform(0.1, 0.9, (2, sites))
    draws = np.random.default_rng(seed).random((people, 2, sites))
    return (draws < frequencies[np.arange(people) % 2, None]).astype(np.int8)


def site_names(count):
    return [f"chr1:{100_000 * number}:A:G" for number in range(1, count + 1)]


def lines_of(x, sign="|"):
    """Each line as `CHROM POS REF ALT CALL CALL ...`."""
    return [
        " ".join([*name.split(":"), *(sign.join(map(str, call)) for call in x[:, :, site])])
        for site, name in enumerate(site_names(x.shape[2]))
    ]


def saved(path, lines, names=None):
    rows = [line.split() for line in lines]
    names = names or [f"{SECRET}{number}" for number in range(len(rows[0]) - 4)]
    table = [["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *names]]
    for chromosome, position, reference, alternative, *calls in rows:
        notes = ["31.4159", f"{SECRET}Filter", f"NOTE={SECRET}", "GT"]
        table.append([chromosome, position, f"rs{SECRET}", reference, alternative, *notes, *calls])
    content = "\n".join([*HEADER, *map("\t".join, table), ""]).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def saved_sites(path, count):
    path.write_text("\n".join(site_names(count)), encoding="utf-8")
    return path


def saved_sheet(path, people):
    """Two people of a population are a family."""
    rows = [f"{SECRET}{k}\tF{k // 4}-{k % 2}\t{('AFR', 'EUR')[k % 2]}" for k in range(people)]
    path.write_text("\n".join(["sample\tfamily\tancestry", *rows]), encoding="utf-8")
    return path
