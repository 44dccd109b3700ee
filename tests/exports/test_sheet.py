"""What an export says of itself is true, and what it is made of stays inert."""

import json
import shutil
from pathlib import Path

import pytest
from own_tables import QUICK, as_csv, stays
from scipy import stats

from ppds_bench.core import gaussian_dp
from ppds_bench.store import export_guarantee

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROWS = stays()


@pytest.fixture
def exported(ppds, tmp_path):
    def export(words="", schema="", file=None):
        (tmp_path / "schema.yaml").write_text(schema)
        files = file or as_csv(tmp_path / "t.csv", ROWS), "--schema", tmp_path / "schema.yaml"
        line = f"run method=mst eps=10 data.unit=record {words} {QUICK} --train"
        result = ppds("export --json", ppds(line, *files).record["id"], "--out", tmp_path / "out")
        return result.record, (tmp_path / "out" / "privacy.md").read_text("utf-8")

    return export


def test_the_sheet_says_of_each_fact_whether_it_was_declared(exported):
    schema = "columns: {AGE: {kind: integer, bounds: [18, 99]}, ill: {categories: ['yes', 'no']}}"
    manifest, sheet = exported(schema=schema)
    lines = {line.split("`")[1]: line for line in sheet.splitlines() if "The column `" in line}
    declared, learnt = lines["age"].split("): ")[1].split("; ")
    assert declared.startswith("its kind, its range: declared")
    assert learnt == "its frequent values, its marks for missing: learnt with noise, within ε."
    assert ("outside ε" in declared, "outside ε" in lines["ill"]) == (True, True)
    assert ("learnt" in lines["ill"], "declared" in lines["ward"]) == (False, False)
    assert manifest["declared"] == {"age": ["kind", "bounds"], "ill": ["kind", "categories"]}


def test_a_first_record_is_not_published_as_the_names_of_left_out_columns(exported, tmp_path):
    rows = [[f"Name{k} Surname{k}", f"{k}th Street", "ab"[k % 2]] for k in range(900)]
    manifest, _ = exported(file=as_csv(tmp_path / "t.csv", rows, ["Ada Byron", "Elm Road", "c"]))
    content = b"".join(path.read_bytes() for path in (tmp_path / "out").iterdir())
    assert (manifest["left_out"], b"Byron" in content, b"Elm" in content) == (2, False, False)


def test_the_sheet_states_epsilon_at_a_delta_below_one_over_the_size(exported):
    manifest, sheet = exported("delta=1e-3")
    smaller, mu = manifest["privacy"]["at_smaller_delta"], gaussian_dp.mu_of(10, 1e-3)
    epsilon, normal = smaller["epsilon"], stats.norm.cdf
    curve = normal(mu / 2 - epsilon / mu) - 2.718281828**epsilon * normal(-mu / 2 - epsilon / mu)
    assert smaller["delta"] == 1e-5 < 1 / manifest["size"]
    assert 0.7 * smaller["delta"] < curve + 2e-6 <= smaller["delta"]
    assert "at δ = 1e-05**" in sheet


@pytest.mark.parametrize(
    ("size", "delta"), [(1000, None), (10**5, 1e-6), (10**6, 1e-7), (10**7, 5e-8), (10**8, None)]
)
def test_the_smaller_delta_stops_where_the_slack_does(size, delta):
    smaller = export_guarantee._at_smaller_delta(0.2664, 2e-8, 1e-5, size)
    assert (smaller and smaller["delta"]) == delta


@pytest.mark.parametrize("made", ["export-v1", "export-v2", "table-v4/export", "export-v4"])
def test_an_edited_epsilon_is_damage(ppds, tmp_path, made):
    out = shutil.copytree(FIXTURES / made, tmp_path / "out")
    manifest = json.loads((out / "export.json").read_bytes())
    suffix = "csv" if "table" in manifest else "npz"

    def sample(name, fields):
        (out / "export.json").write_text(json.dumps(fields, sort_keys=True))
        return ppds("sample --n 9", out, "--out", tmp_path / f"{name}.{suffix}")

    assert sample("resaved", manifest).exit_code == 0
    manifest["privacy"]["epsilon"] /= 10
    without_checksum = {name: value for name, value in manifest.items() if name != "seal"}
    relabelled = manifest | {"privacy": manifest["privacy"] | {"guarantee": "claimed"}}
    for edited in (
        manifest,
        relabelled,
        without_checksum,
        without_checksum | {"format": min(manifest["format"], 3)},
    ):
        result = sample("edited", edited)
        assert (result.exit_code, "damaged or edited" in result.stderr) == (2, True)


def test_the_draft_of_a_killed_export_does_not_block_the_next(exported, tmp_path):
    draft = tmp_path / "out" / ".ppds-k1ll3d" / "draft"
    draft.mkdir(parents=True)
    (draft / "samples.csv").write_text("half")
    exported()
    assert not list((tmp_path / "out").glob(".*"))


def test_a_sweep_prints_what_its_winners_export_will_claim(ppds, tmp_path):
    words = "method=mst eps=10 data.target=ill profile=smoke metrics=[] classifiers=[linear]"
    file = as_csv(tmp_path / "t.csv", ROWS)
    said = ppds(f"sweep {words} method.bins=4,8 total_eps=40 repeats=1 --jobs 1 --train", file)
    (run,) = ppds("status --json").record["runs"]
    claimed = ppds("export", run["id"], "--out", tmp_path / "out").stdout.splitlines()[0]
    assert (claimed in said.stdout, "ε = 10," in said.stdout) == (True, False)
    assert claimed in ppds(f"run fit={run['id']} metrics=[] classifiers=[] --train", file).stdout


@pytest.mark.filterwarnings("error:Glyph")
def test_control_characters_never_reach_the_terminal(ppds, tmp_path):
    rows = [[f"\x1b[2J{k % 2}", f"\x9b{k % 3}m", f"id\x07{k // 2}"] for k in range(900)]
    file = as_csv(tmp_path / "t.csv", rows, ["a\x1b]0;x\x07", "b\u202e", "c\x1b[31m"])
    line = "method=mst eps=10 profile=smoke --train"
    results = [ppds("describe --train", file, "--out", tmp_path / "s.yaml")]
    results += [ppds(f"{command} {line}", file) for command in ("budget", "run --jobs 1")]
    results.append(ppds(f"budget {line}", file, "data.unit=c\x1b[31m"))
    (run,) = ppds("status --json").record["runs"]
    results.append(ppds("export", run["id"], "--out", tmp_path / "out"))
    assert [result.exit_code for result in results] == [0] * 5
    texts = [result.stdout + result.stderr for result in results]
    texts += [path.read_text("utf-8") for path in (tmp_path / "out").glob("*.md")]
    assert not set("".join(texts)) & set("\x1b\x07\x9b\u202e")


def test_no_classifiers_means_no_scores_for_a_table_too(ppds):
    line = "run method=independent dataset=clinic eps=1 profile=smoke --jobs 1 --json"
    assert ppds(f"{line} classifiers=[]").record["metrics"] == {}
    assert list(ppds(f"{line} classifiers=[] metrics=[tvd_1]").record["metrics"]) == ["tvd_1"]
