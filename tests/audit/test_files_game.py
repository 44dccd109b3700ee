"""Each game from files refutes ε when its safeguard is taken out, and none does with it in."""

from dataclasses import replace

import pytest

from ppds_bench.audit.file_games import Games
from ppds_bench.core import UsageError
from ppds_bench.data import schema_file, sheets
from ppds_bench.pipeline.fact_learning import FactLearner
from ppds_bench.pipeline.run_accounting import RunAccounting

AUDIT = "audit eps=1 --files --json --confidence 0.8 --runs 16"
IMAGES, TABLES = "method=noise", "method=independent dataset=clinic"
SHARED = ["unedited draft", "renumbered ids", "refusal"]


@pytest.mark.parametrize(
    ("method", "games"),
    [
        (IMAGES, ["odd image", "lone class", *SHARED]),
        (TABLES, ["odd row", "lone category", *SHARED, "stray quote"]),
    ],
)
def test_the_real_way_is_not_refuted(ppds, method, games):
    result = ppds(f"{AUDIT} {method}")
    assert (result.exit_code, result.record["verdict"]) == (0, "not refuted")
    assert [game["name"] for game in result.record["games"]] == games
    assert all(game["epsilon_ceiling"] > 1 for game in result.record["games"])


def exact_size(monkeypatch):
    def leaking(self, data, key, learn=FactLearner.learn):
        return replace(learn(self, data, key)[0], size=self.seen.size), None

    monkeypatch.setattr(FactLearner, "learn", leaking)


def draft_in_force(monkeypatch):
    def live(draft, text=schema_file.Draft.text):
        return text(draft._replace(typed=set(draft.facts))).replace('  # "', '  "')

    monkeypatch.setattr(schema_file.Draft, "text", live)


def public_hash(monkeypatch):
    monkeypatch.setattr("ppds_bench.pipeline.paths.keyed", lambda data, key: data)


def exact_refusals(monkeypatch):
    def check(self):
        if self.warnings():
            raise UsageError("Noise would probably lose a fact.")

    monkeypatch.setattr(RunAccounting, "check", check)


def quotes_swallow_rows(monkeypatch):
    monkeypatch.setattr(sheets, "holds_rows", lambda *arguments: False)


@pytest.mark.parametrize(
    ("method", "game", "fault"),
    [
        (IMAGES, "odd image", exact_size),
        (TABLES, "odd row", exact_size),
        (IMAGES, "unedited draft", draft_in_force),
        (TABLES, "unedited draft", draft_in_force),
        (IMAGES, "renumbered ids", public_hash),
        (TABLES, "renumbered ids", public_hash),
        (IMAGES, "refusal", exact_refusals),
        (TABLES, "refusal", exact_refusals),
        (TABLES, "stray quote", quotes_swallow_rows),
    ],
)
def test_a_game_catches_its_fault(ppds, monkeypatch, method, game, fault):
    by_name = Games.by_name
    monkeypatch.setattr(Games, "by_name", lambda self: {game: by_name(self)[game]})
    fault(monkeypatch)
    result = ppds(f"{AUDIT} {method}")
    assert (result.record["verdict"], result.exit_code) == ("violated", 1)
    assert "false alarm for a sound method is at most 20%" in result.stderr
