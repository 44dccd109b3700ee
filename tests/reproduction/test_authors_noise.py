"""noise=authors: the published settings, and what they really cost."""

import json
import math

import numpy as np
import pytest
import report_records as records
from support import blobs, fitted, method_of, same_state, schema_of

from ppds_bench.config import compose_run, tuned
from ppds_bench.config.sweep import compose_sweep
from ppds_bench.core import UsageError
from ppds_bench.core.keys import key_of
from ppds_bench.pipeline import inputs
from ppds_bench.report.runs import run_of
from ppds_bench.report.sections import Results, sections_of
from ppds_bench.report.tables import accuracy


@pytest.mark.parametrize(
    ("cell", "uses", "cost"),
    [
        # 0.726 is the exact ε of their σ = 5 for replacing a record; removing one is half as far.
        ("method=dp_merf eps=1", 1, 0.3407),
        ("method=dp_merf scenario=half", 1, 3.787),
        ("method=dpgan eps=10", 4230, 1.45),
        ("method=dpgan eps=1 dataset=fashion_mnist", 7520, 0.12),
        ("method=dpgan scenario=half", 3290, 1.45),
        ("method=dp_cgan eps=10", 24_703, 51.4),
        ("method=dp_cgan eps=0.2", 4828, 0.14),
        ("method=dp_cgan eps=1 dataset=fashion_mnist", 35_231, 1.68),
    ],
)
def test_the_receipt_has_the_real_cost_beside_the_stated_one(ppds, cell, uses, cost):
    privacy = ppds(f"budget {cell} profile=paper noise=authors --json").record["privacy"]
    assert privacy["releases"][0]["uses"] == uses
    assert privacy["epsilon"] == pytest.approx(cost, rel=0.01, abs=0.005)
    assert privacy["nominal_epsilon"] == compose_run(cell.split()).eps


def test_without_privacy_dp_cgan_clips_only_if_asked():
    def ignores_its_bound(*words):
        methods = (method_of("dp_cgan", f"method.clip={clip}", *words) for clip in (0.01, 99))
        schema = schema_of()
        return same_state(*(fitted(m, blobs(schema), schema, math.inf).state for m in methods))

    assert (ignores_its_bound(), ignores_its_bound("method.always_clip=true")) == (True, False)
    assert compose_run(["method=dp_cgan", "eps=inf", "noise=authors"]).method.build().always_clip


def test_a_typed_setting_wins_and_is_priced(ppds):
    result = ppds("budget method=dpgan profile=paper noise=authors method.epochs=180")
    assert "16,920" in result.stdout
    assert "ε = 3.1" in result.stdout
    assert "The SoK states ε = 10" in result.stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run method=dp_gmm", "no authors' noise"),
        ("run method=dp_merf dataset=digits", "only for mnist and fashion_mnist"),
        ("run method=dp_merf eps=3", "known only for scenario="),
        ("run method=dp_merf delta=1e-6", "known only for scenario="),
        ("run method=dp_sinkhorn eps=1", "known only for scenario=eps10"),
        ("sweep method=dpgan method.epochs=1,2", "one setting for each cell"),
        ("audit method=dpgan", "Drop noise=authors"),
    ],
)
def test_it_is_refused_where_there_is_nothing_to_reproduce(ppds, store, line, message):
    result = ppds(f"{line} noise=authors")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not store.exists()


def test_private_data_is_refused_whatever_it_is_called(tmp_path):
    train = tmp_path / "mnist.npz"
    np.savez(train, x=np.random.default_rng(0).random((40, 28, 28)), y=np.arange(40) % 2)
    with pytest.raises(UsageError, match="may cost more than eps"):
        compose_run(["method=dp_merf", "eps=1", "noise=authors"], train=train)


def test_its_fits_winners_and_sweep_cells_are_kept_apart(tmp_path):
    words = ["method=dpgan", "profile=paper", "noise=calibrated,authors"]
    calibrated, authors = compose_sweep(words, compose_run).searches
    assert calibrated.base.method == authors.base.method
    assert (len(calibrated.trials) > 1, authors.trials) == (True, ({},))
    assert len({key_of(inputs.of_fit(s.base, "")) for s in (calibrated, authors)}) == 2
    assert len({tuned.path_of(s.base, tmp_path) for s in (calibrated, authors)}) == 2


def test_a_report_gives_such_rows_their_own_section_their_cost_and_no_rank():
    planted = [
        records.run(method, score + seed / 1000, seed=seed, noise=noise)
        for method, score in (("dpgan", 0.5), ("dp_cgan", 0.9))
        for seed in range(3)
        for noise in ("calibrated", "authors")
    ]
    for record in planted[1::2]:
        record["privacy"]["epsilon"] = 1.761
    runs = [run_of(json.loads(json.dumps(record)), committed=False) for record in planted]
    usual, apart = sections_of(Results(runs), Results())
    assert apart.title == "MNIST, profile fast, noise=authors"
    bold = [
        [c.text for line in accuracy.summary(s).body for c in line if c.bold]
        for s in (usual, apart)
    ]
    assert bold == [["90.1"] * 3, []]
    assert ["really ε = 1.761" in row.setting for row in apart.rows if row.runs] == [True, True]


def test_a_stored_fit_brings_its_noise_and_no_other_may_be_typed(ppds, data_dir):
    line = "classifiers=[] samples=10 --json --data-dir", data_dir
    first = ppds(f"run method=dp_merf eps=1 profile=smoke noise=authors {line[0]}", line[1]).record
    again = ppds(f"run fit={first['id']} {line[0]}", line[1]).record
    assert (again["settings"]["noise"], again["privacy"]) == ("authors", first["privacy"])
    refused = ppds(f"run fit={first['id']} noise=calibrated {line[0]}", line[1])
    assert (refused.exit_code, "it has noise=authors" in refused.stderr) == (2, True)
