from support import job as job_for

from ppds_bench.pipeline.scoring.selection import results


def at_rates(*outcomes):
    jobs = [
        job_for("cnn", "fast", 0, ("selection", "test"), rate, 1) for rate in (0.01, 0.02, 0.05)
    ]
    return results(dict(zip(jobs, outcomes, strict=True)))


def scored(selection, test):
    return {"accuracy": {"selection": selection, "test": test}}


def test_the_selection_split_chooses_the_rate_and_a_tie_goes_to_the_earlier():
    found = at_rates(scored(0.5, 0.99), scored(0.7, 0.6), scored(0.7, 0.9))
    assert (found["cnn"]["rate"], found["accuracy"]) == (0.02, {"cnn": 0.6})


def test_a_diverged_rate_is_recorded_and_passed_over():
    found = at_rates({"failure": "diverged"}, scored(0.0, 0.1), {"failure": "diverged"})
    assert found["accuracy"] == {"cnn": 0.1}
    assert found["cnn"]["selection_accuracy"] == {"0.01": None, "0.02": 0.0, "0.05": None}


def test_the_cnn_fails_if_every_rate_diverges_or_one_crashes():
    assert at_rates(*[{"failure": "diverged"}] * 3)["failures"] == {"cnn": "diverged"}
    crashed = at_rates(scored(0.9, 0.9), {"crash": "MemoryError"}, scored(0.8, 0.8))
    assert (crashed["failures"], crashed["mean_accuracy"]) == ({"cnn": "MemoryError"}, None)
