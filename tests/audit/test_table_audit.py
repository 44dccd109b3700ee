"""The audit of table methods: planted faults are caught, and sound methods are not."""

import pytest
from support import TABLE_METHODS

from ppds_bench.privacy.marginals import Marginals
from ppds_bench.privacy.stream import SecretStream

AUDIT = "audit dataset=clinic eps=1 --jobs 1 --json"


def refuting(record):
    return {game["name"] for game in record["games"] if game["epsilon_lower"] > 1}


@pytest.mark.parametrize("name", TABLE_METHODS)
def test_a_sound_method_is_not_refuted(ppds, name):
    record = ppds(f"{AUDIT} method={name} --runs 20 --confidence 0.99").record
    assert record["verdict"] == "not refuted"


@pytest.mark.parametrize("name", ["mst", "pate_gan"])
def test_a_twentieth_of_the_noise_is_caught(ppds, monkeypatch, name):
    noised = SecretStream.noised
    monkeypatch.setattr(SecretStream, "noised", lambda own, exact, by: noised(own, exact, by / 20))
    assert {"mechanisms", "releases"} <= refuting(ppds(f"{AUDIT} method={name} --runs 40").record)


def test_a_count_that_bypasses_the_ledger_is_caught(ppds, monkeypatch):
    measure = Marginals.measure

    def leaky(marginals, *arguments):
        return measure(marginals, *arguments) + marginals._parts[0].codes.shape[1]

    monkeypatch.setattr(Marginals, "measure", leaky)
    assert "generator" in refuting(ppds(f"{AUDIT} method=independent --runs 40").record)


def test_copied_rows_are_caught_from_outside(ppds):
    record = ppds(
        "audit dataset=clinic method=independent eps=inf --black-box --runs 40 --jobs 1 --json"
    ).record
    assert (record["games"][0]["name"], record["epsilon_lower"] > 1) == ("rows", True)
