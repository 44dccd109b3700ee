"""Users' methods: finding them, refusing broken ones, and catching those that leak."""

import importlib
import sys
from pathlib import Path

import pytest

from ppds_bench.config import compose_run
from ppds_bench.core import UsageError

EXAMPLE = (Path(__file__).parents[2] / "examples/plugin/ppds_example.py").read_text("utf-8")
QUICK = "dataset=digits profile=smoke classifiers=[lda] metrics=[] --jobs 1 --json"
TARGET = "target: my_method:ClassMeans\n"


def forget():
    importlib.invalidate_caches()
    for name in ("my_method", "my_part"):
        sys.modules.pop(name, None)


@pytest.fixture
def plug(tmp_path, monkeypatch):
    """Writes the example, with some text replaced, as the method `mine` of the config folder."""
    (tmp_path / "config/method").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(*changes, file=TARGET, name="mine"):
        code = EXAMPLE
        for old, new in changes:
            assert old in code
            code = code.replace(old, new)
        (tmp_path / "my_method.py").write_text(code, "utf-8")
        (tmp_path / f"config/method/{name}.yaml").write_text(file, "utf-8")
        forget()

    yield write
    forget()


def entry_point(folder, line):
    (folder / "theirs-1.dist-info").mkdir()
    (folder / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    (folder / "theirs-1.dist-info/entry_points.txt").write_text(f"[ppds.methods]\n{line}\n")


def test_typed_beats_the_file_which_beats_the_class(plug, tmp_path):
    def settings(*overrides):
        config = compose_run(["method=Mine", *overrides], config_dir=tmp_path / "config")
        return tuple(vars(config.method.build()).values())

    plug()
    assert (settings(), settings("profile=smoke")) == ((200, 0.1, 0.2), (30, 0.1, 0.2))
    plug(file=TARGET + "settings: {steps: 7, learning_rate: 1e-2}\nprofiles: {paper: {steps: 9}}")
    assert settings("profile=smoke") == (7, 0.01, 0.2)
    assert settings("profile=paper", "method.speckle=0") == (9, 0.01, 0)
    with pytest.raises(UsageError, match=r"method\.steps=many is not valid"):
        settings("method.steps=many")


def test_an_edit_is_fitted_afresh(plug, ppds, tmp_path):
    def fit():
        return ppds(f"run method=mine {QUICK}").record["stages"]["fit"]

    (tmp_path / "my_part.py").write_text("RATE = 1\n")
    uses_part = ("import torch\n", "import my_part\nimport torch\n")
    plug(uses_part)
    first = fit()
    (tmp_path / "unrelated.py").write_text("x = 1\n")
    forget()
    assert fit() == first
    (tmp_path / "my_part.py").write_text("RATE = 2\n")
    assert "changed after it was imported" in ppds(f"run method=mine {QUICK}").stderr
    forget()
    second = fit()
    plug(uses_part, ("clamp(min=1)", "clamp(min=2)"))
    assert len({first, second, fit()}) == 3


@pytest.mark.parametrize(
    ("change", "file", "cause"),
    [
        (("import math", "import not_there"), TARGET, "No module named 'not_there'"),
        (("import math", "raise SystemExit('no GPU')"), TARGET, "no GPU"),
        (("import math", "import math("), TARGET, "SyntaxError"),
        (("@dataclass(frozen=True)", ""), TARGET, "not a dataclass"),
        (("(Method)", ""), TARGET, "must derive from"),
        (("def sample", "def draw"), TARGET, "must define sample()"),
        (("int = 200", "int"), TARGET, "'steps' a default"),
        (("", ""), "target: my_method:Other", "no attribute 'Other'"),
        (("", ""), "target: [", "line 1"),
        (("", ""), "", "target: Field required"),
        (("", ""), TARGET + "real_data: true", "real_data: Extra inputs"),
        (("", ""), TARGET + "settings: {stepz: 1}", "did you mean 'steps'"),
        (("", ""), TARGET + "profiles: {smok: {}}", "did you mean 'smoke'"),
        (("", ""), TARGET + "settings: {steps: a}", "method.steps=a is not valid"),
    ],
)
def test_a_broken_plugin_is_named_and_breaks_nothing_else(plug, ppds, store, change, file, cause):
    plug(change, file=file)
    result = ppds(f"run method=mine {QUICK}")
    assert (result.exit_code, store.exists(), result.stderr.count("\n")) == (2, False, 1)
    assert "mine.yaml" in result.stderr
    assert cause in result.stderr
    assert cause in ppds("list --json").record["methods"]["mine"]
    assert ppds("budget method=noise").exit_code == 0


def test_no_plugin_replaces_a_built_in_or_another(plug, ppds, tmp_path, caplog):
    plug(name="DP-MERF")
    assert "'dp_merf' is built in" in ppds("budget method=dp_merf").stderr
    plug()
    entry_point(tmp_path, "dp_gmm = my_method:ClassMeans\nMINE = my_method:ClassMeans")
    assert compose_run(["method=dp_gmm"]).method.target.startswith("ppds_bench.")
    assert "the package theirs cannot use it" in caplog.text
    assert "mine.yaml and the package theirs" in ppds("budget method=mine").stderr


MEANS = "        means = 0.5 + sums"
KEEP = ("@dataclass", "SEEN = {}\n\n\n@dataclass")
FAULTS = {
    "reads the rows": ([(MEANS, "        means = data._x.mean() + sums")], {"replay"}),
    "reads a class count": (
        [(MEANS, "        means = len(data._by_class[1]) / 99 + sums")],
        {"replay"},
    ),
    "clips by the data": ([("clip=clip", "clip=clip + len(data._y)")], {"replay"}),
    "samples from the rows": (
        [
            KEEP,
            (MEANS, "        SEEN['x'] = data._x[0]\n" + MEANS),
            ("means[batch]", "means[batch] * SEEN['x']"),
        ],
        {"replay"},
    ),
    "gives up the guarantee": ([('"sum"),)', '"sum"),), raw_access="it peeks"')], {"plan"}),
    "plans too much": ([('"sum")', '"sum", uses=2)')], {"plan"}),
    "forgets its optimiser": ([(", optimiser=optimiser", "")], {"resume"}),
    "releases again": ([("run.once(", "(lambda _, release: release())(")], {"resume"}),
    "has its own randomness": (
        [("import math", "import math, random"), (MEANS, "        means = random.random() + sums")],
        {"determinism", "replay", "resume"},
    ),
    "knows only grey": ([("*schema.shape)", "1, *schema.shape[1:])")], {"colour"}),
    "leaves the range": (
        [(".clamp(0, 1)", " - 1")],
        {"samples", "colour", "oblong", "unequal_classes"},
    ),
}


@pytest.mark.parametrize(("changes", "failed"), FAULTS.values(), ids=FAULTS)
def test_check_fails_a_faulty_method_for_that_fault(plug, ppds, changes, failed):
    plug(*changes)
    result = ppds("check mine method.steps=6 --json")
    assert (result.exit_code, result.record["passed"]) == (1, False)
    assert {k for k, v in result.record["checks"].items() if v["result"] == "failed"} == failed


def test_check_points_at_a_crash_and_skips_what_a_method_declines(plug, ppds):
    refuse = "if schema.shape[0] > 1: raise UsageError('grey only')\n        return Plan("
    plug(("return Plan(", refuse), (", scorer\n", ", scorer, UsageError\n"))
    result = ppds("check mine method.steps=1 --json")
    skipped = [k for k, v in result.record["checks"].items() if v["result"] == "skipped"]
    assert (result.exit_code, skipped) == (0, ["resume", "colour"])
    plug(("x.new_ones(1)", "torch.ones(2, 2)"))
    assert "my_method.py, line 33" in ppds("check mine").stdout


@pytest.mark.parametrize("command", ["budget", "run", "audit", "sweep"])
def test_a_made_up_mechanism_is_refused(plug, ppds, command):
    plug(('"sum")', '"telepathy")'))
    result = ppds(f"{command} method=mine dataset=digits eps=1")
    assert (result.exit_code, "no mechanism 'telepathy'" in result.stderr) == (2, True)
