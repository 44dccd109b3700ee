"""`ppds audit`: planted bugs are caught, and sound methods are not."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from support import PRIVATE, handle, schema_of

from ppds_bench.audit import bounds, games, plans, probes, shadow, short_fits, trials
from ppds_bench.audit.stage import VERSION, _smaller_settings, audit
from ppds_bench.audit.verdict import combine_games
from ppds_bench.config import compose_run
from ppds_bench.config.settings import MethodSpec
from ppds_bench.core import JobError, Records
from ppds_bench.core.facts import Facts
from ppds_bench.core.interfaces.method import Method
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run import Run
from ppds_bench.privacy import accounting, clipping
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.plan import Plan, Release
from ppds_bench.privacy.stream import SecretStream
from ppds_bench.report.tables.audits import verdict
from ppds_bench.store.folder import Store

SMALL = "dataset=digits profile=smoke"
FIXTURE = Path(__file__).parents[1] / "fixtures" / "audit-v1"
RESULTS = Store(Path(__file__).parents[2] / "results" / "store")
MECHANISMS = ["sum", "gradient", "batch_feedback", "shard_feedback"]


@dataclass(frozen=True)
class Means(Method):
    """A plug-in that releases class sums, and has the flaw that it is given."""

    flaw: str = ""
    uses: int = 1

    def plan(self, schema, epsilon):
        releases = [Release("sums", "sum", self.uses)]
        if self.flaw == "sampled":
            releases.append(Release("unused", "batch_feedback", 4, 0.5))
        return Plan(tuple(releases), "it copies" if self.flaw == "raw" else None)

    def fit(self, data, run):
        if self.flaw == "fixed size" and data.schema.shape != (1, 8, 8):
            raise RuntimeError("only 8 × 8")
        classes = data.schema.n_classes
        if self.flaw == "raw":
            return {"sums": data.raw()[0][-classes:].flatten(1), "counts": torch.ones(classes)}
        for use in range(self.uses + (self.flaw == "overspends")):
            sums = data.noised_sum(
                "sums",
                lambda x, y, use=use: (x.flatten().cumsum(0) - 8 * use, y),
                clip=1.0,
                groups=classes,
            )
        counts = data._y.bincount() if self.flaw == "counts" else torch.ones(classes)
        if self.flaw == "own stream":
            sums += np.random.default_rng().random()
        return {"sums": sums, "counts": counts.float()}

    def sample(self, state, schema, labels):
        labels = torch.multinomial(state["counts"], len(labels), replacement=True)
        yield state["sums"][labels].sigmoid().view(-1, *schema.shape), labels


def run_of(store, method, *overrides):
    """`method` is a name, or the settings of the plug-in."""
    name = method if isinstance(method, str) else "noise"
    typed = dict(
        word.split("=") for word in [f"method={name}", "eps=1", *SMALL.split(), *overrides]
    )
    config = compose_run([f"{key}={value}" for key, value in typed.items()])
    if not isinstance(method, str):
        config = replace(config, method=MethodSpec("means", f"{__name__}.Means", 1, method))
    return Run(config, Store(store), 1, Progress())


def refuting(record):
    names = {g["name"] for g in record["games"] if g["epsilon_lower"] > record["epsilon_claimed"]}
    assert (record["verdict"] == "violated") == bool(names)
    return names


def scale_noise(monkeypatch, factor):
    noised = SecretStream.noised

    def scaled(self, exact, deviation):
        return noised(self, exact, factor * deviation) if factor else exact

    monkeypatch.setattr(SecretStream, "noised", scaled)


def remove_clipping(monkeypatch):
    monkeypatch.setattr(clipping, "clip_factors", lambda norms, clip: torch.ones_like(norms))


def fix_seed(monkeypatch):
    start = SecretStream.__init__
    monkeypatch.setattr(SecretStream, "__init__", lambda self, device, seed: start(self, device, 7))


def referee(release, runs=None, seed=0, beta=0.05):
    """For the games that need only a budget."""
    budget = calibrate(Plan((release,)), 1.0, 1e-5)
    small = short_fits.ShortFit(None, None, None, budget, 0, 0)
    return games.GameRunner(small, runs, beta, seed, 1, Progress()), budget


@pytest.mark.parametrize(
    ("plant", "method", "runs", "caught_by"),
    [
        (lambda patch: scale_noise(patch, 0), {}, 12, {"releases", "mechanisms", "canaries"}),
        (lambda patch: scale_noise(patch, 0.25), {}, 150, {"releases", "mechanisms", "canaries"}),
        # DP-MERF's own features have length one, so only a worse question shows this.
        (remove_clipping, "dp_merf", 20, {"mechanisms", "canaries"}),
        (fix_seed, {}, 12, {"releases", "mechanisms"}),
    ],
    ids=["no noise", "a quarter of the noise", "no clipping", "one seed for all fits"],
)
def test_a_planted_bug_is_caught(store, monkeypatch, plant, method, runs, caught_by):
    plant(monkeypatch)
    assert refuting(audit(run_of(store, method), runs)) == caught_by


def test_noise_that_repeats_within_a_fit_is_caught(store, monkeypatch):
    noised = SecretStream.noised

    def repeating(self, exact, deviation):
        state = self.state_dict()
        answer = noised(self, exact, deviation)
        self.load_state_dict(state)
        return answer

    monkeypatch.setattr(SecretStream, "noised", repeating)
    record = audit(run_of(store, {"uses": 2}), 16)
    assert "releases" in refuting(record)
    assert record["games"][0]["attack"] == "LiRA on repetition of the noise"


def test_a_calibration_that_forgets_the_uses_is_caught(monkeypatch):
    monkeypatch.setattr(accounting, "_noise_scale", lambda plan, epsilon, delta: 3.73 / 3)
    judge, budget = referee(Release("r", "sum", 9))
    assert judge.canaries(budget, 1)["epsilon_lower"] > 1


def test_leaked_class_counts_are_caught_in_the_generator_and_in_the_samples(store):
    assert refuting(audit(run_of(store, {"flaw": "counts"}), 12)) == {"generator"}
    assert refuting(audit(run_of(store, {"flaw": "counts"}), 40, black_box=True)) == {"labels"}


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_a_probe_moves_each_mechanism_by_its_whole_sensitivity(monkeypatch, mechanism):
    _, budget = referee(Release("r", mechanism, 2))
    scale_noise(monkeypatch, 0)

    def gap():
        without, within = (probes.scores(budget, np.array([w]), 0)[0] for w in (False, True))
        return without, within

    half = 0.26805**2 / 2  # A Gaussian mechanism's mean log likelihood ratio is μ² / 2.
    assert gap() == pytest.approx((-half, half), rel=1e-3)
    remove_clipping(monkeypatch)
    assert gap()[1] > 1000 * half


def test_the_one_run_game_catches_a_sampler_that_takes_every_record(monkeypatch):
    judge, budget = referee(Release("r", "gradient", 20, 0.1))
    sound = judge.canaries(budget, 1)
    monkeypatch.setattr(SecretStream, "poisson_indices", lambda self, n, rate: np.arange(n))
    assert sound["bound"] == "one run, sampled"
    assert sound["epsilon_lower"] < 1 < judge.canaries(budget, 1)["epsilon_lower"]


@pytest.mark.parametrize("name", PRIVATE)
def test_the_attacker_follows_each_methods_own_fit(store, monkeypatch, name):
    config = run_of(store, name).config
    with short_fits.isolated_torch_state():
        small = short_fits.shrink(config, config.method.build(), white_box=True)
        assert small.schema.shape == (1, 4, 4)
        assert plans.is_gaussian(small.budget)
        assert trials.Replay(small)(1, 5) == [0]
        scale_noise(monkeypatch, 0)
        without, within = (trials.ReleaseAttack(small)(world, 5)[0] for world in (0, 1))
    most = 0.268052**2 / 2
    # Critics draw secret batches, which the attacker cannot repeat.
    if not small.budget.plan.releases[0].mechanism.startswith("shard"):
        assert -most <= without < 0 < within <= most
        assert within == pytest.approx(-without, rel=0.3)
    assert abs(within - without) <= 2 * most


def test_features_under_two_labels_mask_each_other():
    schema, release = schema_of(classes=2), Release("r", "sum")
    sums = [
        handle(
            Records(np.ones((1, *schema.shape), np.float32), np.array([label])), schema, release
        )[0].noised_sum("r", lambda x, y: (x.flatten(), y), clip=1.0, groups=2)
        for label in (0, 1)
    ]
    assert float((sums[0] - sums[1]).norm()) / 2 == pytest.approx(0.71, abs=0.005)


def test_sound_mechanisms_are_flagged_no_more_often_than_the_confidence_allows():
    """So low a confidence brings the bounds close to the claim, where a slip would show."""
    lower = []
    for seed in range(12):
        judge, budget = referee(Release("r", "sum"), 40, seed=seed, beta=0.5)
        played = judge.mechanisms(budget, 1 / 2), judge.canaries(budget, 1 / 2)
        lower.append(max(game["epsilon_lower"] for game in played))
    assert np.mean(np.array(lower) > 1) <= 0.5
    assert 0.6 < np.median(lower) < 1


def test_the_default_runs_bring_a_gaussian_release_above_eight_tenths():
    """The scores are simulated. Another test shows that DP-MERF's have this mean."""
    random, runs, mu = np.random.default_rng(0), games.SHARP_RUNS, 0.26805
    held, lower = shadow.shadow_run_count(runs), []
    for _ in range(40):
        statistics = random.standard_normal((2, runs + 2 * held, 2))
        statistics[..., 0] += [[-mu / 2], [mu / 2]]
        outcome = shadow.distinguish(statistics, held, 0.025, gaussian=True, even=True)
        errors = outcome.false_positives, outcome.false_negatives
        lower.append(bounds.many_runs_gaussian(*errors, runs, 1e-5, 0.025, outcome.pooled))
    assert np.mean(np.array(lower) > 0.8) >= 0.95
    assert np.mean(np.array(lower) > 1) <= 0.05


def test_dp_merfs_target_shows_its_whole_sensitivity(store, monkeypatch):
    config = run_of(store, "dp_merf").config
    scale_noise(monkeypatch, 0)
    with short_fits.isolated_torch_state():
        trial = trials.ReleaseAttack(
            short_fits.shrink(config, config.method.build(), white_box=True)
        )
        assert trial(1, 0)[0] == pytest.approx(0.26805**2 / 2, rel=1e-3)


def test_a_copier_is_caught_from_its_samples_and_pure_noise_is_not(store):
    copier, noise = (audit(run_of(store, name), 20) for name in ("real", "noise"))
    assert copier["epsilon_lower"] == copier["epsilon_ceiling"] > 1
    assert (copier["epsilon_claimed"], copier["verdict"]) == ("inf", "inconclusive")
    assert "claims nothing" in copier["warnings"][0]
    assert (noise["epsilon_lower"], noise["verdict"]) == (0, "not refuted")
    assert {game["bound"] for game in copier["games"] + noise["games"]} == {"many runs"}


def test_a_plug_ins_nominal_epsilon_is_refuted_and_the_exit_code_is_zero(ppds, tmp_path):
    folder = tmp_path / "config" / "method"
    folder.mkdir(parents=True)
    (folder / "means.yaml").write_text(f"target: {__name__}.Means")
    result = ppds(f"audit method=means method.flaw=raw eps=1 {SMALL} --runs 20 --jobs 1 --json")
    assert result.exit_code == 0
    assert result.record["guarantee"] == "none"
    assert refuting(result.record) == {"images"}
    assert "only nominal: it copies" in result.stderr


def test_the_class_count_for_a_users_own_data_joins_the_audit(store):
    run = run_of(store, {})
    schema = run.config.schema
    facts = Facts(**vars(schema), origins=())
    with_facts = replace(run.config, dataset=replace(run.config.dataset, facts=facts))
    record = audit(replace(run, config=with_facts), 10)
    assert record["games"][2]["uses"] == {"sums": 1, "class_shares": 1}
    assert not refuting(record)


def test_the_published_audits_are_todays_and_follow_from_their_counts():
    records = list(RESULTS.records("audits"))
    assert {r["method"] for r in records} >= {*PRIVATE, "dpgen"}
    for record in records:
        assert record["inputs"]["version"] == VERSION
        assert bool(refuting(record)) <= (record["guarantee"] == "none")
        if record["guarantee"] == "dp":
            (game,) = (game for game in record["games"] if game["name"] == "mechanisms")
            bound = bounds.many_runs_gaussian
        else:
            game, bound = record["games"][0], bounds.many_runs
        counts = game["false_positives"], game["false_negatives"], game["runs"]
        found = bound(*counts, record["delta"], game["beta"], game["pooled"])
        assert found == pytest.approx(game["epsilon_lower"])


def test_without_privacy_no_gaussian_bound_is_used(store):
    record = audit(run_of(store, {}, "eps=inf"), 12)
    assert {game["bound"] for game in record["games"]} == {"many runs", "one run"}
    assert record["epsilon_lower"] == record["epsilon_ceiling"] > 3
    assert record["verdict"] == "inconclusive"


def test_an_audit_that_could_not_have_refuted_the_claim_is_inconclusive(ppds):
    line = f"audit method=dp_merf eps=10 {SMALL} --runs 10 --jobs 1"
    record = ppds(f"{line} --json").record
    assert record["epsilon_ceiling"] < 10
    assert record["verdict"] == "inconclusive"
    assert "Even a faultless attack could not" in record["warnings"][0]
    assert "Verdict      inconclusive: these trials could not" in ppds(line).stdout


def test_a_black_box_that_seldom_reads_the_target_is_inconclusive():
    game = {"name": "images", "assumes": None, "epsilon_ceiling": 2.7}
    game |= {"epsilon_lower": 0.0, "epsilon_lower_any_curve": 0.0}
    seldom, often = (Plan((Release("r", "gradient", 1000, rate),)) for rate in (0.001, 0.1))
    assert combine_games(1.0, [game], seldom, 60)["verdict"] == "inconclusive"
    assert combine_games(1.0, [game], often, 60)["verdict"] == "not refuted"
    assert combine_games(1.0, [game | {"epsilon_lower": 2.0}], seldom, 60)["verdict"] == "violated"


def test_a_report_calls_an_older_powerless_audit_inconclusive():
    (record,) = Store(FIXTURE).records("audits")
    older = {**record, "committed": False}
    assert verdict(older) == "not refuted"
    assert verdict(older | {"epsilon_claimed": 10.0}) == "inconclusive"


def test_a_sampled_plan_meets_five_games_that_share_the_confidence(store):
    record = audit(run_of(store, {"flaw": "sampled"}), 10)
    names = [game["name"] for game in record["games"]]
    assert names == ["releases", "mechanisms", "sampling", "canaries", "generator"]
    assert sum(game["beta"] for game in record["games"]) == pytest.approx(0.05)
    assert record["verdict"] == "not refuted"


def test_odd_plug_ins(store):
    assert audit(run_of(store, {"flaw": "fixed size"}), 10)["shrunk"]["shape"] == [1, 8, 8]
    assert "did not repeat" in audit(run_of(store, {"flaw": "own stream"}), 10)["warnings"][0]
    with pytest.raises(JobError, match="planned uses"):
        audit(run_of(store, {"flaw": "overspends"}), 10)


def test_the_command_reads_no_data_and_a_repeat_needs_no_torch(ppds, store, monkeypatch):
    monkeypatch.delattr(Paths, "splits")
    line = "audit method=dp_merf eps=1 method.batch_size=4 --runs 10 --confidence 0.9 --jobs 1"
    record = ppds(f"{line} --json").record
    assert (record["dataset"], record["verdict"]) == ("mnist", "not refuted")
    assert sum(game["beta"] for game in record["games"]) == pytest.approx(0.1)
    assert record["shrunk"]["settings"] == {"frequencies": 200, "epochs": 1, "steps_per_epoch": 40}
    stored = json.loads((store / "audits" / record["id"] / "record.json").read_text())
    assert {key: stored[key] for key in record} == record
    script = "import sys; sys.modules['torch'] = None; from ppds_bench.cli import main; main()"
    shown = subprocess.check_output([sys.executable, "-c", script, *line.split()], encoding="utf-8")
    assert "Verdict      not refuted" in shown
    assert "with 90% confidence" in shown
    assert "if the trade-off curve is that of a Gaussian mechanism" in shown


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--runs 3", "--runs 3 is out of range"),
        ("--confidence 95", "--confidence 95 is out of range"),
        ("--confidence nan", "--confidence nan is out of range"),
        ("method.batch_size=99999", "method.batch_size=99999 is larger"),
    ],
)
def test_a_mistake_leaves_the_store_alone(ppds, store, words, message):
    result = ppds(f"audit method=dp_merf {words}")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not store.exists()


def test_the_first_stored_format_still_opens(store, capsys):
    from ppds_bench.cli.audit import _show

    shutil.copytree(FIXTURE, store)
    (record,) = Store(store).records("audits")
    _show(record)
    assert "Claimed ε    1, at δ = 1e-05" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "shrunk"),
    [
        ("eps=0.2", {"steps", "batch_size", "fakes"}),
        ("eps=inf dataset=digits", {"steps", "batch_size", "fakes"}),
        ("eps=1 method.fakes=12", {"steps", "batch_size"}),
    ],
)
def test_a_budgets_schedule_is_shrunk_like_the_usual_one(store, line, shrunk):
    config = compose_run(["method=dp_sinkhorn", *line.split()])
    assert _smaller_settings(Run(config, Store(store), 1, Progress())).keys() == shrunk | {
        "batches"
    }
