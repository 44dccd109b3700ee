import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support import METHODS

from ppds_bench.config import compose_run, tuned
from ppds_bench.config.sweep import compose_sweep
from ppds_bench.core import UsageError, registry
from ppds_bench.sweep.driver import cell_name

FIXTURES = Path(__file__).parents[1] / "fixtures"


def searches(line, folder=None):
    return compose_sweep(line.split(), compose_run, folder).searches


def trials(line, folder=None):
    (search,) = searches(line, folder)
    return list(search.trials)


def test_lists_of_names_make_cells():
    found = searches("method=DP-MERF,dpgan dataset=mnist scenario=eps1,half repeats=2")
    assert [(s.base.method.name, s.base.eps, s.base.fraction) for s in found] == [
        ("dp_merf", 1, 1),
        ("dp_merf", 10, 0.5),
        ("dpgan", 1, 1),
        ("dpgan", 10, 0.5),
    ]
    assert {s.protocol.repeats for s in found} == {2}
    assert len(searches("method=noise eps=1,1.0,3")) == 2


def test_cells_that_differ_in_another_setting_have_other_names():
    assert [cell_name(s) for s in searches("method=noise seed=3,4 samples=50")] == [
        "noise mnist eps10 seed=3",
        "noise mnist eps10 seed=4",
    ]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
        ("range(0.1,0.45,0.1)", [0.1, 0.2, 0.3, 0.4]),
        ("range(0.7,1.3,0.3)", [0.7, 1.0]),
        ("range(0.4,0.1,-0.1)", [0.4, 0.3, 0.2]),
        ("range(1e-3,4e-3,step=1e-3)", [0.001, 0.002, 0.003]),
        ("range(1,4)", [1, 2, 3]),
        ("sort(3,0.5,1)", [0.5, 1, 3]),
    ],
)
def test_a_range_has_the_decimals_that_were_meant(text, values):
    assert [search.base.eps for search in searches(f"method=noise eps={text}")] == values
    assert trials(f"method=dp_gmm method.clip={text}") == [{"clip": value} for value in values]


def test_repeats_are_new_fits_on_public_data_and_redraws_on_private_data():
    def private(words):
        config = compose_run([word for word in words if not word.startswith("data.")])
        return replace(config, dataset=replace(config.dataset, digest="d"))

    def repeats(line, configure):
        (search,) = compose_sweep(f"method=dp_gmm {line}".split(), configure).searches
        configs = [search.repeat(0, i, 0.1) for i in range(search.protocol.repeats)]
        return search.protocol.redo, [(config.seed, config.repeat) for config in configs]

    assert repeats("repeats=2", compose_run) == ("fit", [(1, 0), (2, 0)])
    assert repeats("repeats=2 grid=none", compose_run) == ("fit", [(0, 0), (1, 0)])
    assert repeats("repeats=2", private) == ("sampling", [(0, 0), (0, 1)])
    assert repeats("repeats=1 protocol.redo=fit", private) == ("fit", [(0, 0)])


@pytest.mark.parametrize(
    ("line", "count", "first"),
    [
        ("dpgan scenario=eps10", 6, {"epochs": 45, "batch_size": 64, "clip": 0.01 * 64}),
        ("dpgan scenario=eps1", 16, {"epochs": 40, "batch_size": 32, "clip": 0.005 * 32}),
        ("dpgan dataset=fashion_mnist", 6, {"epochs": 60, "batch_size": 64, "clip": 0.01 * 64}),
        ("gs_wgan scenario=eps0.2", 6, {"iterations": 200, "batch_size": 16}),
        ("gs_wgan eps=1.5", 8, {"iterations": 4000, "batch_size": 16}),
    ],
)
def test_the_paper_profile_has_the_soks_grid_with_its_winner_first(line, count, first):
    found = trials(f"method={line} profile=paper protocol=sok")
    assert (len(found), found[0]) == (count, first)


@pytest.mark.parametrize("method", METHODS)
def test_every_built_in_setting_has_a_valid_plan(method):
    lines = "scenario=all", "dataset=digits profile=smoke scenario=half", "profile=paper"
    for search in (s for line in lines for s in searches(f"method={method} {line}")):
        assert 1 <= len(search.trials) <= 12
        for config in map(search.trial, range(len(search.trials))):
            config.method.build().plan(config.schema, config.eps)


@pytest.mark.parametrize("method", METHODS)
def test_a_short_grid_has_up_to_four_valid_settings(method):
    for search in searches(f"method={method} grid=short scenario=all"):
        benchmarked = method in registry.groups("method")["all"]
        assert len(search.trials) == 4 if benchmarked else len(search.trials) <= 4
        for config in map(search.trial, range(len(search.trials))):
            config.method.build().plan(config.schema, config.eps)


def test_a_shipped_winner_is_for_its_own_cell_and_yields_to_the_user(tmp_path, monkeypatch):
    def texture(line, folder=None):
        config = compose_run(f"method=dp_gmm {line}".split(), config_dir=folder)
        return config.method.settings["texture"]

    monkeypatch.setattr(tuned, "CONFIGS", tmp_path / "shipped")
    for folder, value in (("shipped", 0.11), ("mine", 0.22)):
        path = tmp_path / folder / "tuned" / "dp_gmm-mnist-eps1-fast.yaml"
        path.parent.mkdir(parents=True)
        path.write_text(tuned.of_changes({"texture": value}), "utf-8")
    assert texture("eps=1") == texture("eps=1 method.clip=0.5", tmp_path / "empty") == 0.11
    assert (texture("eps=1", tmp_path / "mine"), texture("eps=1 method.texture=0.3")) == (0.22, 0.3)
    others = "tuned=false", "dataset=digits", "profile=paper", "delta=1e-6", "augment=warp"
    assert {texture(f"eps=1 {other}") for other in others} == {texture("eps=2")} == {0.5}
    assert searches("method=dp_gmm eps=1 grid=none")[0].base.method.settings["texture"] == 0.5


def test_several_values_replace_the_grid_and_one_value_fixes_a_setting():
    assert trials("method=dp_merf method.epochs=1,2 method.decay=0.5") == [
        {"epochs": 1, "decay": 0.5},
        {"epochs": 2, "decay": 0.5},
    ]
    fixed = trials("method=dp_gmm method.clip=0.7")
    assert len(fixed) == 8
    assert {row["clip"] for row in fixed} == {0.7}
    assert trials("method=dp_gmm grid=none") == trials("method=noise") == [{}]
    assert trials("method=dpgan method.critic_hidden=[8],[8,4]")[1] == {"critic_hidden": [8, 4]}


def test_a_users_grid_replaces_the_built_in_one(tmp_path):
    (tmp_path / "grid").mkdir()
    text = "trials:\r\n- {Rounds: 2}\r\naxes: {clip: [0.5, 1]}\r\nfactors: [{spread: 2}]\r\n"
    (tmp_path / "grid" / "dp_gmm.yaml").write_text(text, encoding="utf-8-sig")
    expected = [{"rounds": 2}, {"clip": 0.5}, {"clip": 1}, {"spread": 2.3}]
    assert trials("method=dp_gmm profile=smoke", tmp_path) == expected


@pytest.mark.parametrize(
    ("line", "grid", "cause"),
    [
        ("method=dp_gmm,dp_mref", None, "did you mean 'dp_merf'"),
        ("method=dp_gmm repeats=0", None, "protocol.repeats=0"),
        ("method=dp_gmm protocol.rules=cnn", None, "did you mean 'protocol.rule'"),
        ("method=dp_gmm method.clip=1,-1", None, "method.clip=-1"),
        ("method=dp_gmm method.clips=1,2", None, "did you mean 'method.clip'"),
        ("method=dp_gmm method.rank=range(1,9999)", None, "limit is 1,000"),
        ("method=dp_gmm eps=range(0.4,0.1,0.1)", None, "has no values"),
        ("method=dp_gmm method.rank=range(3,3)", None, "has no values"),
        ("method=dp_gmm eps=range(0.1,0.4)", None, "needs a step"),
        ("method=dp_gmm eps=range(1,2,0)", None, "never ends"),
        ("method=dp_gmm eps=range(1,inf,1)", None, "never ends"),
        ("method=dp_gmm eps=sort(range(1,6,2),reverse=true)", None, "no fixed list"),
        ("method=dp_gmm eps=shuffle(1,2)", None, "no fixed list"),
        ("method=dp_gmm eps=interval(1,2)", None, "no fixed list"),
        ("method=dp_gmm", "axes: {clip: [], rounds: [1, 2]}", "clip has no values"),
        ("method=dp_gmm executor.gpus=0", None, "executor=slurm"),
        ("method=dp_gmm executor=ray", None, "local, slurm"),
        ("method=dpgan method.batch_size=8,9000", None, "method.batch_size=9000"),
        ("method=dp_merf metrics=[dcr] attack.members=20 method.batch_size=16,64", None, "=64"),
        ("method=dp_gmm seed=0,3 --save-winners", None, "a single value"),
        ("repeats=2", None, "Name a method"),
        ("method=dp_gmm", "axes: {clip: [1", "dp_gmm.yaml"),
        ("method=dp_gmm", "axis: {clip: [1]}", "dp_gmm.yaml: axis"),
        ("method=dp_gmm", "factors: [{rank: 2}]", "needs a number"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(ppds, store, tmp_path, line, grid, cause):
    if grid:
        (tmp_path / "config" / "grid").mkdir(parents=True)
        (tmp_path / "config" / "grid" / "dp_gmm.yaml").write_text(grid)
    result = ppds(f"sweep dataset=digits {line}")
    assert result.exit_code == 2
    assert len(result.stderr.splitlines()) <= 2
    assert cause in result.stderr
    assert not store.exists()


@pytest.mark.parametrize("fixture", ["config-v1", "config-v2", "config-v3"])
def test_each_format_of_a_saved_winner_applies_to_its_own_cell_alone(tmp_path, fixture):
    shutil.copytree(FIXTURES / fixture, tmp_path / "config")

    def spread(line):
        words = f"method=dp_gmm dataset=digits profile=smoke {line}".split()
        return compose_run(words, config_dir=tmp_path / "config").method.settings["spread"]

    assert spread("eps=10") == 1.3
    assert spread("method.spread=2") == 2
    assert spread("eps=1") == spread("tuned=false") == spread("augment=warp") == 1.15


def test_only_format_2_of_a_saved_winner_can_show_that_it_is_unedited():
    assert [tuned.is_edited(p) for p in sorted(FIXTURES.glob("config-v[12]/tuned/*"))] == [
        True,
        False,
    ]


def test_a_saved_winner_that_is_cut_anywhere_is_refused(tmp_path):
    (whole,) = FIXTURES.glob("config-v2/tuned/*")
    text, path = whole.read_text("utf-8").rstrip(), tmp_path / whole.name
    for length in range(len(text)):
        path.write_text(text[:length], "utf-8")
        with pytest.raises(UsageError, match=whole.name):
            tuned.read(path)


@pytest.mark.parametrize(("version", "generator"), [(1, "authors"), (3, "conv")])
def test_an_earlier_winner_keeps_the_generator_that_it_won_with(tmp_path, version, generator):
    (tmp_path / "tuned").mkdir()
    (tmp_path / "tuned" / "dp_merf-mnist-eps10-fast.yaml").write_text(
        f"format: {version}\nchosen_on: selection\nsettings: {{bandwidth: 0.08}}\n"
        f"check: sha256-{'0' * 16}\n"
    )
    settings = compose_run(["method=dp_merf"], config_dir=tmp_path).method.settings
    assert (settings["bandwidth"], settings["generator"]) == (0.08, generator)
