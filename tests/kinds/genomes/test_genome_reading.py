"""What a VCF file becomes, and that one person decides nothing of another's record."""

import gzip
import math
import sys

import numpy as np
import pytest
from own_genomes import SECRET, lines_of, saved, saved_sheet, site_names, two_populations

from ppds_bench.config import plugins
from ppds_bench.core import UsageError
from ppds_bench.kinds.genomes import fact_learning, sites, vcf
from ppds_bench.kinds.genomes.options import GenomeOptions
from ppds_bench.privacy.fact_queries import FactNoise, NoisedQueries, Queries

KIND = plugins.kind("genomes", None)


def units(path, **settings):
    return KIND.reader.read(path, GenomeOptions.parsed(settings))


def records(path, **settings):
    """In the file's order."""
    options = GenomeOptions.parsed(settings)
    data = KIND.reader.load(path, None, options, private=True)
    facts = KIND.reader.exact_facts(data, options, True, print)
    return data.train.records(np.arange(len(data.train.rows)), facts), facts.schema


@pytest.mark.parametrize("name", ["a.vcf", "a.vcf.gz"])
def test_a_file_gives_its_alleles_in_the_order_of_the_sites(tmp_path, name):
    x = two_populations(60, 12)
    found, schema = records(saved(tmp_path / name, lines_of(x)[::-1]))
    assert (schema.sites, schema.phasing) == (tuple(site_names(12)), "phased")
    np.testing.assert_array_equal(found.x, x)


def test_odd_calls_change_only_their_own_person(tmp_path):
    path = saved(tmp_path / "a.vcf", ["1 5 a g,T,<DEL> 0|1 2|1 ./. .|1 1 0 0/1/1 3/0"])
    found, schema = records(path, sites=["chr1:5:A:G"])
    as_read = [[0, 1], [0, 1], [-1, -1], [-1, 1], [1, -2], [0, -2], [-1, -1], [0, 0]]
    assert found.x[:, :, 0].tolist() == as_read
    modelled = KIND.modelled_records(found, schema).x[:, :, 0]
    assert modelled.sum(1).tolist() == [1, 1, 0, 1, 2, 0, 0, 0]
    fixed = KIND.modelled_records(*records(path, sites=["1:5:A:G"], missing="unknown"))
    assert fixed.x[2:5, :, 0].tolist() == [[-1, -1], [-1, 1], [1, 1]]


@pytest.mark.parametrize(
    "with_one_more",
    [
        ["1 5 A G 0|1 1 ./. 0|0", "1 9 C T ./. 0 0|0 1|1"],  # A declared site that is theirs alone
        ["1 5 A T,G 0|2 2 ./. 1|1"],  # Their allele comes first.
        ["1 5 ACC A,GCC 0|2 2 ./. 1|1"],  # Their deletion pads the others' allele.
        ["1 4 TA T,TG 0|2 2 ./. 1|1"],
        ["1 5 A G 0|0 0|0 0|0 1|1", "1 5 A G 0|1 1 ./. 0|0"],
    ],
)
def test_one_more_person_changes_nothing_that_a_method_gets_of_the_others(tmp_path, with_one_more):
    def seen(name, lines):
        path, declared = saved(tmp_path / name, lines), ["1:5:A:G", "1:9:C:T"]
        modelled = KIND.modelled_records(*records(path, sites=declared)).x
        votes = units(path, sites=declared).cohort.phasings
        return modelled[:3].tolist(), votes[:3].tolist(), units(path).words[:3].tolist()

    assert seen("with.vcf", with_one_more) == seen("without.vcf", ["1 5 A G 0|1 1 ./."])


@pytest.mark.parametrize("most", [1, 4, 100])
@pytest.mark.parametrize("leaving", [[0], [1, 3]])
def test_a_unit_moves_the_weights_of_at_most_its_cap_of_sites_by_one(tmp_path, most, leaving):
    x = two_populations(20, 30)
    x[:, :, :10] = 0
    x[leaving, 0, :10] = 1
    settings = {"unit": "family", "people": saved_sheet(tmp_path / "people.tsv", 20)}

    def weights(name, kept):
        names = [f"{SECRET}{k}" for k in kept]
        path = saved(tmp_path / name, lines_of(x[kept]), names)
        part = units(path, **(settings if len(leaving) > 1 else {}))
        return fact_learning.carrier_weights(part, part.rows, most)

    moved = weights("all.vcf", range(20)) - weights("rest.vcf", np.delete(range(20), leaving))
    assert np.linalg.norm(moved) == pytest.approx(1)
    assert np.count_nonzero(moved.round(9)) == min(most, x[leaving].any((0, 1)).sum())


def test_common_sites_are_learnt_and_one_familys_variants_never(tmp_path):
    x = two_populations(600, 40)
    x[:, :, 20:] = 0
    x[[0, 2], :, 20:] = 1
    sheet = saved_sheet(tmp_path / "people.tsv", 600)
    part = units(saved(tmp_path / "a.vcf", lines_of(x)), unit="family", people=sheet)
    for key in range(20):
        queries = NoisedQueries(FactNoise(10, 1e-5), key)
        assert fact_learning.learnt_sites(part, part.rows, 300, queries) == tuple(site_names(20))


def test_the_threshold_allows_for_every_site_that_a_person_may_vote_for(tmp_path):
    class Watched(Queries):
        def names(self, exact, share, size, names_per_unit):
            assert 1 < len(exact) <= names_per_unit < 500
            assert max(exact.values()) == pytest.approx(1 / math.sqrt(len(exact)))
            return dict(exact)

    part = units(saved(tmp_path / "a.vcf", lines_of(np.ones((1, 2, 500), int))))
    assert fact_learning.learnt_sites(part, part.rows, 1000, Watched(noise=4))


@pytest.mark.parametrize(
    ("ploidy", "sign", "people", "voted"),
    [
        (2, "|", 200, "phased"),
        (2, "/", 200, "unphased"),
        (1, "", 200, "haploid"),
        (2, "|", 2, "unphased"),
    ],
)
def test_phasing_is_voted(tmp_path, ploidy, sign, people, voted):
    part = units(saved(tmp_path / "a.vcf", lines_of(two_populations(people)[:, :ploidy], sign)))
    queries = NoisedQueries(FactNoise(3, 1e-5), 0)
    assert fact_learning.voted_phasing(part, part.rows, queries) == voted


def test_other_genotypes_under_the_same_names_are_other_data(tmp_path):
    first, second, shuffled = (
        units(saved(tmp_path / f"{k}.vcf", lines_of(two_populations(9, 5, seed))[::step]))
        for k, (seed, step) in enumerate([(0, 1), (1, 1), (0, -1)])
    )
    assert first.digest() == shuffled.digest() != second.digest()
    assert first.content_digest == shuffled.content_digest != second.content_digest
    assert units(tmp_path / "0.vcf", sites=site_names(2)).content_digest == first.content_digest


def test_a_changed_sample_sheet_is_read_again(tmp_path):
    path, sheet = saved(tmp_path / "a.vcf", ["1 5 A G 0|1 1|1"]), tmp_path / "people.csv"
    settings = {"people": sheet, "population": "pop", "populations": ["B", "A"]}
    for text, labels in (("A\nZebediah1,B", [0, 1]), ("B\nZebediah1,other", [1])):
        sheet.write_text(f"id,pop\nZebediah0,{text}", encoding="utf-8")
        assert records(path, **settings)[0].y.tolist() == labels


def test_sites_are_declared_in_three_spellings_and_sorted(tmp_path):
    path = tmp_path / "sites.vcf.gz"
    lines = "#CHROM\tPOS\nchr10\t7\trs1\tAT\tGT,A\t.\t.\tAF=1\nchr2 30 c t\r\n\nchr2:4:A:G\n"
    path.write_bytes(gzip.compress(lines.encode()))
    expected = "chr2:4:A:G", "chr2:30:C:T", "chr10:7:A:G", "chr10:7:AT:A"
    assert GenomeOptions.parsed({"sites": path}).sites == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text + b"1\t9\t.\tA\tG\t.\t.\t.\tGT\t0|1\n", "Line 8 of .* has 10 columns"),
        (lambda text: text.rstrip() + b"\t0|0\n", "Line 7 of .* has 12 columns"),
        (lambda text: gzip.compress(text)[:-20], "cut short"),
        (lambda text: text.replace(b"1|1", b"x|1"), "not valid VCF"),
        (lambda text: text.replace(b"1|1", b"0/x"), "not valid VCF, at its first variant"),
        (lambda text: text.replace(b"\tG\t", b"\t\xff\t"), "not valid VCF"),
        (lambda text: text.replace(b"ID=NOTE,", b"ID=PR,"), "PLINK may have chosen"),
        (lambda text: text.replace(b"Zebediah1", b"Zebediah0"), "two people of one name"),
        (lambda text: text.replace(b"\t", b" "), "no #CHROM line"),
        (lambda text: b'{"a": 1}', "not a VCF file"),
        (lambda text: b"", "no #CHROM line"),
    ],
)
def test_a_malformed_file_is_refused_by_name_and_spends_nothing(
    ppds, tmp_path, store, damage, message
):
    path = saved(tmp_path / "cohort.vcf", ["1 5 A G 0|1 1|1"])
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UsageError, match=message):
        vcf.read(path, None)
    result = ppds("run method=dp_genomes eps=1 --train", path)
    assert (result.exit_code, str(path) in result.stderr, store.exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("data.sites=cohort.vcf", "holds people"),
        ("data.sites=absent.txt", "Cannot read absent.txt"),
        ("data.sites=people.tsv", "which is no site"),
        ("data.sites=[1:5:G:A]", "has A as the reference allele"),
        ("data.sites=[1:5:A:G,chr1:5:A:G]", "with chr and without"),
        ("data.unit=family", "Add data.people"),
        ("data.unit=clan data.people=people.tsv", "no column 'clan'"),
        ("data.unit=family data.people=people.tsv", "no 'family' for 'Zebediah1'"),
        ("data.population=ancestry data.people=people.tsv", "Declare the populations"),
        ("data.populations=[a/b]", "data.populations"),
        ("data.missing=unknown", "fixed panel"),
    ],
)
def test_wrong_settings_are_refused(ppds, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "cohort.vcf", ["1 5 A G 0|1 1|1"])
    saved_sheet(tmp_path / "people.tsv", 1)
    result = ppds(f"run method=dp_genomes eps=1 {words} --train cohort.vcf")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_panel_has_a_stated_length(tmp_path, monkeypatch):
    monkeypatch.setattr(vcf, "MOST_VARIANTS", 3)
    monkeypatch.setattr(sites, "MOST_SITES", 3)
    path = saved(tmp_path / "a.vcf", lines_of(two_populations(2, 4)))
    with pytest.raises(UsageError, match="more than 3 variants"):
        units(path)
    with pytest.raises(UsageError, match="Declare 1 to 3"):
        units(path, sites=site_names(4))
    assert units(path, sites=site_names(3)).cohort.variants == site_names(3)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cyvcf2", None)
    with pytest.raises(UsageError, match=r"ppds\[genomes\]"):
        units(saved(tmp_path / "a.vcf", ["1 5 A G 0|1"]))


@pytest.mark.parametrize(
    ("is_plink", "without", "with_one_more", "expected"),
    [
        (True, ["1 5 A G 0/0 1/1 ./."], ["1 5 G A 1/1 0/0 ./. 0/0"], [0, 2, -2]),
        (True, ["1 5 G . 0/0 0/0 ./."], ["1 5 G A 0/0 0/0 ./. 0/1"], [2, 2, -2]),
        (False, ["1 5 A . ./. ./. 0/0"], ["1 5 A G ./. ./. 0/0 0/1"], [-2, -2, 0]),
        (False, ["1 4 TA T ./. 0/1 0/0"], ["1 4 TA T,TG ./. 0/1 0/0 2/2"], [-2, 0, 0]),
        (
            False,
            ["1 5 A G 0/1 ./. 0/0", "1 5 A G 1/1 0/0 ./."],
            ["1 4 TA TG,T 1/1 0/0 ./. 2/2", "1 5 A G 0/1 ./. 0/0 0/0"],
            [2, 0, 0],
        ),
    ],
)
def test_on_a_fixed_panel_one_person_may_change_a_lines_alleles_but_no_other_record(
    tmp_path, is_plink, without, with_one_more, expected
):
    for name, lines in (("without.vcf", without), ("with.vcf", with_one_more)):
        path = saved(tmp_path / name, lines)
        if is_plink:
            text = path.read_text("utf-8").replace(f"NOTE={SECRET}", "PR")
            path.write_text(text.replace("NOTE,Number=1,Type=String", "PR,Number=0,Type=Flag"))
        found = KIND.modelled_records(*records(path, sites=["1:5:A:G"], missing="unknown"))
        assert found.x[:3].sum((1, 2)).tolist() == expected


@pytest.mark.parametrize(
    ("families", "message"), [("F1 NA", "has 'NA' as a"), ("F1 f1", "Spell each in one way")]
)
def test_families_that_are_missing_or_spelt_in_two_ways_are_refused(tmp_path, families, message):
    rows = [f"{SECRET}{k}\t{family}" for k, family in enumerate(families.split())]
    (sheet := tmp_path / "people.tsv").write_text("\n".join(["id\tfamily\t", *rows]))
    with pytest.raises(UsageError, match=message):
        units(saved(tmp_path / "a.vcf", ["1 5 A G 0|1 1|1"]), unit="family", people=sheet)


def test_an_indel_that_could_lie_further_left_is_known():
    names = "1:5:A:AA", "1:5:T:TA", "1:5:A:G", "1:1:A:CA"
    assert list(map(sites.is_left_aligned, names)) == [False, True, True, True]


@pytest.mark.parametrize(
    "spellings",
    [
        ["0|1", "1/1", "./."],
        ["0", "1"],
        ["0", "0/1", "0/1/1"],
        ["0|1:35", "1|1:7", "0|0"],
        ["", "."],
    ],
)
def test_the_digest_has_the_genotypes_that_splitting_a_line_gives(spellings):
    random = np.random.default_rng(0)
    for people in [1, 2, 3, 4] * 30:
        calls, order = random.choice(spellings, people), random.permutation(people)
        plain = " ".join(call.partition(":")[0] for call in calls[order])
        assert vcf._genotypes_in_order("\t".join(calls).encode(), order) == plain.encode()
