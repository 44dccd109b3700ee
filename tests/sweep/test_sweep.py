"""The protocol and its failures, with the jobs run in this process."""

import errno
import json
import shutil
from pathlib import Path

import pytest
import torch

from ppds_bench.cli import sweep_display
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.data import datasets
from ppds_bench.kinds.images import writer
from ppds_bench.kinds.images.methods.dp_gmm import DPGMM
from ppds_bench.sweep import choice, local
from ppds_bench.sweep.tasks import Failure, Score

RUN = (
    "method=dp_gmm dataset=digits profile=smoke samples=60 classifiers=[lda,gaussian_nb] metrics=[]"
)
SWEEP = f"sweep {RUN} method.spread=1.0,1.3 --json"


class Inline:
    """An executor. `before` may do a job in the worker's place, or give its failure."""

    def __init__(self):
        self.tasks, self._answers, self.before = [], {}, lambda key, task: None

    def has_room(self, *, gpu):
        return len(self._answers) < 2

    def submit(self, key, task, *, gpu):
        self.tasks.append(task)
        self._answers[key] = self.before(key, task) or task()

    def wait(self):
        answers, self._answers = self._answers, {}
        return answers

    def close(self):
        pass


@pytest.fixture(autouse=True)
def inline(monkeypatch):
    executor = Inline()
    monkeypatch.setattr(local, "LocalExecutor", lambda *_: executor)
    return executor


def cell_of(result, exit_code=0):
    assert result.exit_code == exit_code, result.stderr
    (cell,) = result.record["cells"]
    return cell


# spread → the three screening accuracies, and the CNN's at rates 0.01 and 0.1
PLANTED = {
    1.0: ((0.9, 0.5, 0.4), (0.99, 0.99)),  # the best MLP and CNN, but a mean of 0.6
    1.1: ((0.8, 0.8, 0.8), (0.50, 0.60)),  # the best screening; 0.70 together
    1.2: ((0.7, 0.8, 0.75), (0.70, 0.80)),  # 0.775 together
    1.3: ((0.6, 0.7, 0.65), (0.85, 0.85)),  # the shortlist's best CNN; 0.75 together
    1.4: ((0.65, 0.6, 0.7), (0.99, 0.99)),  # ties with 1.3 for the last place
}


@pytest.mark.parametrize(
    ("rule", "winner", "rate"), [("mean", 2, 0.1), ("screening", 1, 0.1), ("cnn", 3, 0.01)]
)
def test_each_step_chooses_by_the_planted_scores(ppds, inline, rule, winner, rate):
    def plant(key, task):
        if isinstance(task, Score) and task.job.splits == ("selection",):
            screening, cnn = PLANTED[task.config.method.settings["spread"]]
            jobs = ["mlp", "lda", "logistic_reg", 0.01, 0.1]
            accuracy = [*screening, *cnn][jobs.index(task.job.rate or task.job.classifier)]
            outcome = {"accuracy": {"selection": accuracy}, "seconds": 1}
            with task.store.job("scores", key, "planted", print) as work:
                task.store.commit("scores", key, work, lambda out: outcome)

    inline.before = plant
    settings = (
        f"protocol.shortlist=3 protocol.rule={rule} evaluation.cnn_rates=[0.01,0.1] repeats=3"
    )
    cell = cell_of(ppds(f"sweep {RUN} method.spread=1.0,1.1,1.2,1.3,1.4 {settings} --json"))
    means = [trial["screening_mean"] for trial in cell["trials"]]
    assert means == pytest.approx([0.6, 0.8, 0.75, 0.65, 0.65])
    assert [trial["cnn_best"] for trial in cell["trials"]] == [None, 0.6, 0.8, 0.85, None]
    assert (cell["winner"], cell["trials"][winner]["cnn_rate"]) == (winner, rate)
    for run in cell["results"]:
        assert run["settings"]["method"]["settings"]["spread"] == list(PLANTED)[winner]
        assert run["settings"]["evaluation"]["cnn_rates"] == [rate]
    assert len({run["files"]["samples"] for run in cell["results"]}) == 3
    assert len({run["files"]["generator"] for run in cell["results"]}) == 3
    # None is the fit that won, whose luck would lift the mean.
    assert [run["settings"]["seed"] for run in cell["results"]] == [1, 2, 3]


def test_only_the_screening_trains_on_fewer_samples(ppds, monkeypatch):
    def counted(job, train, *more):
        sizes.add((job.classifier, job.splits, len(train)))
        return predict(job, train, *more)

    sizes, predict = set(), Job.predict
    monkeypatch.setattr(Job, "predict", counted)
    line = f"{SWEEP.replace('samples=60', 'samples=150')} evaluation.cnn_rates=[0.01] repeats=1"
    fewer = cell_of(ppds(f"{line} protocol.screening_samples=100"))
    assert sizes == {
        *((name, ("selection",), 100) for name in ("mlp", "lda", "logistic_reg")),
        ("cnn", ("selection",), 150),
        *((name, ("test",), 150) for name in ("lda", "gaussian_nb")),
    }
    whole = cell_of(ppds(line))
    assert ("mlp", ("selection",), 150) in sizes and whole["id"] != fewer["id"]


@pytest.mark.parametrize(
    ("fits", "shown"),
    [("aaa", ["80", "", "1"]), ("aab", ["82.5", "± 95.3", "2"]), ("abc", ["80", "± 24.8", "3"])],
)
def test_the_terminal_gives_an_interval_only_over_fits(fits, shown):
    """The t tables have 12.706 for two fits, and 4.303 for three."""
    common = {"settings": {"classifiers": ["lda"]}, "metric_details": {}}
    runs = [
        common | {"stages": {"fit": fit}, "accuracy": {"lda": score}}
        for fit, score in zip(fits, (0.7, 0.8, 0.9), strict=True)
    ]
    assert sweep_display._means(runs)[1:] == [["lda %", *shown]]


def test_a_sweep_of_a_table_has_no_column_for_the_cnn(ppds, inline):
    line = "sweep method=independent dataset=clinic eps=1 method.bins=4,8 samples=300 repeats=1"
    shown = ppds(f"{line} classifiers=[linear] metrics=[]").stdout
    assert ("Screening %" in shown, "CNN" in shown) == (True, False)


def test_a_setting_without_all_its_scores_is_not_ranked():
    partial = choice.Scores({"mlp": 0.99, "lda": None}, {0.1: 0.99})
    diverged = choice.Scores({"mlp": 0.9, "lda": 0.9}, {0.1: None})
    whole = choice.Scores({"mlp": 0.2, "lda": 0.2}, {0.1: None, 0.2: 0.0})
    assert choice.shortlist([partial, diverged, whole], 3) == [1, 2]
    assert choice.winner([partial, diverged, whole], "mean") == 2
    assert choice.winner([partial, diverged], "screening") is None


@pytest.mark.parametrize(("split", "chosen_first"), [("selection", True), ("test", False)])
def test_the_test_set_is_read_only_after_the_choice(ppds, inline, monkeypatch, split, chosen_first):
    load, jobs_before = datasets.load, []

    def spy(name, folder, part, **options):
        jobs_before.extend([len(inline.tasks)] * (part == "test"))
        return load(name, folder, part, **options)

    monkeypatch.setattr(datasets, "load", spy)
    cell_of(ppds(f"{SWEEP} protocol.choose_on={split}"))
    choosing = 2 + 2 * 3 + 2  # fits, screening, and the CNN at one rate
    assert (min(jobs_before) >= choosing) == chosen_first
    assert {task.job.splits for task in inline.tasks[2:choosing]} == {(split,)}


def test_a_rerun_does_nothing_and_a_changed_setting_reuses_only_what_it_cannot_affect(
    ppds, inline, store
):
    planned = ppds(f"{SWEEP} --dry-run").record
    assert (planned["done"], store.exists()) == (0, False)
    assert planned["seconds_left"] > 0
    first = cell_of(ppds(SWEEP))
    assert len(inline.tasks) == planned["total"] == 18
    assert {job["state"] for job in ppds(f"{SWEEP} --dry-run").record["jobs"]} == {"stored"}
    assert (cell_of(ppds(SWEEP)), len(inline.tasks)) == (first, 18)

    second = cell_of(ppds(SWEEP.replace("1.3", "1.31")))
    assert second["id"] != first["id"]
    new = [task.config.method.settings["spread"] for task in inline.tasks[18:23]]
    assert new == [1.31] * 5

    redrawn = cell_of(ppds(f"{SWEEP} protocol.redo=sampling"))
    assert len({run["files"]["generator"] for run in redrawn["results"]}) == 1


def test_failures_are_listed_with_logs_and_the_rest_finishes(ppds, inline, monkeypatch, store):
    predict = Job.predict

    def flaky(job, *arguments):
        if job.classifier == "gaussian_nb" and job.seed == 2:
            raise MemoryError("planted")
        return predict(job, *arguments)

    def lose_a_fit(key, task):
        if task.config.method.settings["spread"] == 1.0:
            return Failure("diverged", "its log")
        return None

    monkeypatch.setattr(Job, "predict", flaky)
    inline.before = lose_a_fit
    result = ppds(f"{SWEEP} --save-winners")
    cell = cell_of(result, exit_code=1)
    logs = {f["job"]: (store / f["log"]).read_text() for f in cell["failures"]}
    assert logs.keys() == {"setting 1: fit", "repeat 2: gaussian_nb"}
    assert "setting 1: fit (spread=1.0, seed=0): diverged" in result.stderr
    assert "repeat 2: gaussian_nb (spread=1.3, seed=2): MemoryError" in result.stderr
    assert "MemoryError: planted" in logs["repeat 2: gaussian_nb"]
    assert all(str(store / failure["log"]) in result.stderr for failure in cell["failures"])
    assert [list(run["accuracy"]) for run in cell["results"]] == [["gaussian_nb", "lda"], ["lda"]]
    assert result.record["saved_winners"] == []
    lines = ppds(SWEEP.removesuffix("--json")).stdout.splitlines()
    assert [line.split()[-1] for line in lines if line.startswith((" lda", " gaussian"))] == [
        "1",
        "2",
    ]

    monkeypatch.setattr(Job, "predict", predict)
    inline.before = lambda key, task: None
    assert [len(run["accuracy"]) for run in cell_of(ppds(SWEEP))["results"]] == [2, 2]


def test_the_runs_of_a_stand_in_winner_leave_the_report(ppds, inline, tmp_path):
    def report():
        assert ppds("report --no-committed --out", tmp_path / "report").exit_code == 0
        return (tmp_path / "report" / "index.html").read_text(encoding="utf-8")

    def crash(key, task):
        return task.config.method.settings["spread"] == 1.0 and Failure("planted", "log")

    line = SWEEP.replace("1.3", "50")
    inline.before = crash
    stand_ins = cell_of(ppds(line), exit_code=1)["runs"]
    assert all(key in report() for key in stand_ins)
    inline.before = lambda key, task: None
    assert cell_of(ppds(line))["winner"] == 0
    assert not any(key in report() for key in stand_ins)


def test_a_failed_metric_keeps_the_accuracies_and_a_new_version_is_measured(ppds, monkeypatch):
    line = f"sweep {RUN} grid=none repeats=1 --json".replace("metrics=[]", "metrics=[kl]")
    with monkeypatch.context() as patch:
        patch.setattr("ppds_bench.kinds.images.metrics.sets.Sets.derived", lambda *_: 1 / 0)
        cell = cell_of(ppds(line), exit_code=1)
    assert [failure["job"] for failure in cell["failures"]] == ["repeat 1: metrics"]
    assert "lda" in cell["results"][0]["accuracy"]
    assert cell_of(ppds(line))["results"][0]["metrics"]["kl"] > 0
    monkeypatch.setattr("ppds_bench.pipeline.measuring.comparing.VERSION", -1)
    planned = ppds(f"{line} --dry-run").record
    assert [job["job"] for job in planned["jobs"] if job["state"] != "stored"] == [
        "repeat 1: metrics"
    ]


def test_a_full_disk_loses_no_earlier_result(ppds, monkeypatch, store):
    first = cell_of(ppds(SWEEP))
    kept = {path: path.read_bytes() for path in store.glob("[!w]*/*/*")}

    def write(batches, schema, out):
        (out / "samples.npz").write_text("half a file")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(writer, "write", write)
    (failure,) = cell_of(ppds(f"{SWEEP} repeats=3"), exit_code=1)["failures"]
    assert "No space left" in failure["error"]
    assert all(path.read_bytes() == content for path, content in kept.items())
    assert not list(store.glob("work/*/out"))
    assert cell_of(ppds(SWEEP)) == first


def test_a_job_that_leaves_no_result_is_given_up(ppds, monkeypatch):
    monkeypatch.setattr("ppds_bench.sweep.tasks.Task.work", lambda *_: None)
    cell = cell_of(ppds(SWEEP), exit_code=1)
    assert (cell["winner"], len(cell["failures"])) == (None, 2)


def test_a_run_uses_a_saved_winner_and_says_so(ppds, tmp_path):
    result = ppds(f"{SWEEP} protocol.choose_on=test --save-winners")
    (path,) = result.record["saved_winners"]
    run = ppds(f"run {RUN} seed=1 --json")
    assert path in run.stderr
    assert "optimistic" in run.stderr
    assert run.record["tuned"] == path
    assert run.record["accuracy"] == cell_of(result)["results"][0]["accuracy"]
    assert ppds(f"run {RUN} tuned=false --json").record["tuned"] is None
    [section] = ppds("report --no-committed --json --out", tmp_path / "report").record["sections"]
    [row] = [row for row in section["rows"] if run.record["id"] in row["runs"]]
    assert row["setting"].startswith("tuned on test (optimistic)")


EDITS = {
    "a value": lambda text: text.replace("rounds: 4", "rounds: 5"),
    "a comment": lambda text: f"{text}# For the paper.\n",
    "a key of the user's": lambda text: f"note: for the paper\n{text}",
    "cut": lambda text: text[: len(text) // 2],
    "emptied": lambda text: "",
}


def test_saving_winners_replaces_only_a_file_that_is_as_ppds_wrote_it(ppds, inline):
    line = f"sweep {RUN} grid=none repeats=1 --save-winners --json"
    path = Path(*ppds(line).record["saved_winners"])
    written, jobs = path.read_text("utf-8"), len(inline.tasks)
    for name, edit in EDITS.items():
        path.write_text(edit(written), "utf-8")
        result = ppds(f"{line} method.spread=1.4")
        assert (result.exit_code, str(path) in result.stderr) == (2, True), name
        assert (path.read_text("utf-8"), len(inline.tasks)) == (edit(written), jobs)

    path.write_text(written, "utf-8", newline="\r\n")  # As git checks it out on Windows.
    before = path.stat().st_ino
    assert ppds(line).exit_code == 0
    assert path.stat().st_ino != before

    def edit_meanwhile(key, task):
        path.write_text(EDITS["a value"](written), "utf-8")

    inline.before = edit_meanwhile
    assert ppds(line.replace("[lda,gaussian_nb]", "[lda]")).exit_code == 2
    assert path.read_text("utf-8") == EDITS["a value"](written)


def test_the_gpus_are_those_that_the_user_left_visible(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,3")
    assert local.visible_gpus() == ["5", "3"]


def test_format_1_of_a_sweep_opens(ppds, store, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "sweep-v1", store)
    (path,) = store.glob("sweeps/*/record.json")
    winner = json.loads(path.read_text())["trials"][1]
    assert ppds("report --no-committed --out", tmp_path / "report").exit_code == 0
    page = (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    assert f"{100 * winner['screening_mean']:.1f}" in page


@pytest.mark.parametrize("times", [1, 2])
def test_a_fit_out_of_memory_is_retried_and_no_survivor_wins_in_its_place(ppds, monkeypatch, times):
    fit, left = DPGMM.fit, [None] * times

    def starved(self, data, run):
        if self.spread == 1.3 and left:
            left.pop()
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return fit(self, data, run)

    monkeypatch.setattr(DPGMM, "fit", starved)
    cell = cell_of(ppds(SWEEP), exit_code=times - 1)
    assert (cell["winner"] is None, len(cell["failures"])) == (times == 2, times - 1)
    assert cell_of(ppds(SWEEP))["winner"] is not None
