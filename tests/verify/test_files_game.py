"""The audit from files to exports finds a fact that is read for free."""

from dataclasses import replace

from ppds_bench.pipeline.private.learning import Learner

AUDIT = "audit method=noise eps=1 --files --json --confidence 0.8 --runs"


def test_the_real_way_is_not_refuted(ppds):
    record = ppds(AUDIT, 16).record
    assert (record["verdict"], record["epsilon_ceiling"] > 1) == ("not refuted", True)


def test_a_size_that_is_read_without_noise_is_caught(ppds, monkeypatch):
    learn = Learner.learn
    monkeypatch.setattr(
        Learner,
        "learn",
        lambda self, key: (replace(learn(self, key)[0], size=self.seen.size), None),
    )
    record = ppds(AUDIT, 16).record
    assert (record["verdict"], record["games"][0]["attack"]) == ("violated", "size")
