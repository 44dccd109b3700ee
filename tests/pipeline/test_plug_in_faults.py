"""What a run notices of a plug-in: the datasets that it reads, and samples that it gets wrong."""

import sys
from pathlib import Path

import pytest

from ppds_bench.data import datasets
from ppds_bench.pipeline.training_context import TrainingContext

METHOD = """
from dataclasses import dataclass

import torch

import ppds_bench
from ppds_bench import Method, Plan


@dataclass(frozen=True)
class Mine(Method):
    def plan(self, schema, epsilon):
        return Plan()

    def fit(self, data, run):
        {fit}
        for _ in run.steps(3):
            pass
        return {{}}

    def sample(self, state, schema, labels):
        x = torch.rand(len(labels), *schema.shape)
        {sample}
"""
RUN = "run method=mine dataset=digits eps=1 samples=20 classifiers=[] checkpoint_seconds=0 --json"
READ = "ppds_bench.load_table('clinic')"


@pytest.fixture
def run(ppds, tmp_path, monkeypatch):
    (tmp_path / "config/method").mkdir(parents=True)
    (tmp_path / "config/method/mine.yaml").write_text("target: faulty:Mine")
    monkeypatch.syspath_prepend(tmp_path)

    def run_it(fit="pass", sample="yield x, labels"):
        (tmp_path / "faulty.py").write_text(METHOD.format(fit=fit, sample=sample))
        return ppds(RUN)

    yield run_it
    sys.modules.pop("faulty", None)


@pytest.mark.parametrize(
    ("fit", "source"),
    [
        ("pass", None),
        (READ, "clinic"),
        ("run.public_images(['digits', 'mnist'])", "mnist"),
        (f"{READ}; run.pretrained('the Clinic table', [])", "the Clinic table"),
        (f"{READ}; run.pretrained('a model', [])", "a model, clinic"),
    ],
)
def test_the_receipt_names_the_public_data_that_a_fit_read(run, monkeypatch, fit, source):
    load = datasets.load
    monkeypatch.setattr(datasets, "load", lambda n, *a: load(n.replace("mnist", "digits"), *a))
    assert run(fit).record["privacy"].get("pretrained", {}).get("source") == source


def test_a_resumed_fit_still_names_it(run, monkeypatch):
    fit, save = f"run.once('start', lambda: torch.tensor(len({READ})))", TrainingContext._save

    def killed(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(TrainingContext, "_save", killed)
        assert run(fit).exit_code
    resumed = run(fit)
    assert "Resuming" in resumed.stderr
    assert resumed.record["privacy"]["pretrained"]["source"] == "clinic"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ({"fit": "ppds_bench.load('digits', 'test')"}, "being fitted"),
        ({"sample": f"{READ}; yield x, labels"}, "while it samples"),
        ({"sample": "yield x.flatten(1), labels"}, "(20, 64). A batch of n must have (n, 1, 8, 8)"),
        ({"sample": "yield x[:, 0], labels"}, "(20, 8, 8)"),
        ({"sample": "yield x, labels[1:]"}, "one label for each"),
        ({"sample": "yield x, labels + 1"}, "from 0 to 9"),
        ({"sample": "yield x, labels.float()"}, "whole number"),
        ({"sample": "yield x"}, "pairs of tensors"),
        ({"sample": "yield from ()"}, "no samples"),
    ],
)
def test_the_run_fails_with_the_cause(run, code, cause):
    result = run(**code)
    assert (result.exit_code, cause in " ".join(result.stderr.split())) == (1, True), result.stderr


@pytest.mark.parametrize(
    ("old", "new", "code", "cause"),
    [
        ("def sample_arrays", "def draw", 2, "must define sample_arrays()"),
        ("decoded(codes,", "decoded(codes + 1,", 1, "9 whole codes"),
        ("decoded(codes, random)", "decoded(codes, random)[:, 1:]", 1, "must have (n, 9)"),
    ],
)
def test_a_method_for_tables_fails_with_the_cause(run, ppds, tmp_path, old, new, code, cause):
    example = Path(__file__).parents[2] / "examples/table_plugin/ppds_table_example.py"
    text = example.read_text("utf-8").replace("NaiveBayes", "Mine")
    (tmp_path / "faulty.py").write_text(text.replace(old, new), "utf-8")
    result = ppds(RUN.replace("digits", "clinic"))
    assert (result.exit_code, cause in " ".join(result.stderr.split())) == (code, True)
