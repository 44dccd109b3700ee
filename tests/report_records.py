"""Stored records with planted figures, in the layout that the runner writes."""

import copy
import csv
import hashlib
import json
import re
import subprocess
from pathlib import Path

from ppds_bench.report.display_names import CLASSIFIERS
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import RUNS

FIXTURE = Path(__file__).parent / "fixtures" / "store-v1"
(_OLD,) = Store(FIXTURE).records(RUNS)
del _OLD["older_code"]
_OLD["settings"]["method"]["settings"]["generator"] = "authors"
PICTURE = next(FIXTURE.glob("runs/*/samples.png")).read_bytes()
BUDGETS = {
    "non_private": ("inf", 1.0),
    "eps10": (10.0, 1.0),
    "eps1": (1.0, 1.0),
    "eps0.2": (0.2, 1.0),
    "half": (10.0, 0.5),
}
LENET = {"name": "lenet", "weights": "aa", "recipe": "r1"}


def _key(*parts):
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def value(number, label="FD (lenet)", better="lower", extractor=LENET, **more):
    empty = dict.fromkeys(("real", "reason", "interval", "cap", "samples", "parts"))
    named = {"metric": label, "label": label, "better": better, "extractor": extractor}
    return {**empty, **named, "value": number, **more}


def run(
    method="dp_merf",
    accuracy=0.8,
    *,
    dataset="mnist",
    scenario="eps1",
    guarantee="dp",
    digest=None,
    size=None,
    failures=(),
    metrics=(),
    knobs=(),
    evaluation=(),
    fit_seconds=10.0,
    **changes,
):
    """`accuracy` is by classifier, or one fraction for all 13."""
    record = copy.deepcopy(_OLD)
    scores = accuracy if isinstance(accuracy, dict) else dict.fromkeys(CLASSIFIERS, accuracy)
    eps, fraction = BUDGETS.get(scenario, (None, 1.0))
    settings = record["settings"]
    settings |= {"scenario": scenario, "eps": eps, "fraction": fraction, "profile": "fast"}
    settings |= {"repeat": 0, "samples": 60000, "tuned": True, "attack": {"members": None}}
    settings |= changes
    settings["method"] |= {"name": method, "outside": guarantee == "claimed"}
    settings["method"]["settings"] |= knobs
    if guarantee == "claimed":
        settings["method"]["settings"] = {"samples": _key(method, knobs)}
    settings["dataset"] |= {"name": dataset, "digest": digest, "private": bool(digest)}
    settings["dataset"] |= {"size": size} if size else {}
    fit = _key({k: v for k, v in settings.items() if k not in ("repeat", "evaluation")})
    samples = _key(fit, settings["repeat"])
    settings["evaluation"] |= {"features": "lenet", **dict(evaluation)}
    settings |= {"classifiers": [*scores, *failures], "metrics": list(metrics)}
    nominal = None if settings["eps"] == "inf" else settings["eps"]
    record["privacy"] |= {"guarantee": guarantee, "epsilon": nominal, "nominal_epsilon": nominal}
    if guarantee != "dp":
        record["privacy"] |= {"epsilon": None, "delta": None, "caveat": "why", "releases": []}
    key = _key(settings)
    record["seconds"]["fit"] = fit_seconds
    record["files"] = {
        "picture": f"runs/{key}/samples.png",
        "samples": f"samples/{samples}/samples.npz",
        "generator": f"fits/{fit}/generator.npz",
    }
    return record | {
        **{name: settings[name] for name in ("scenario", "profile", "augment", "samples")},
        "id": key,
        "method": method,
        "dataset": dataset,
        "accuracy": {name: score for name, score in scores.items() if name not in failures},
        "failures": dict(failures),
        "metric_details": dict(metrics),
        "metric_seconds": 2.0,
        "stages": {"fit": fit, "samples": samples},
    }


def trial(changes, score=None, failure=None):
    cnn = {} if score is None else {"0.01": score - 0.1, "0.05": score, "0.1": None}
    return {
        "changes": changes,
        "screening": {} if failure else {"mlp": 0.5, "lda": 0.6, "logistic_reg": 0.7},
        "screening_mean": None if failure else 0.6,
        "shortlisted": score is not None,
        "cnn": cnn,
        "cnn_best": score,
        "cnn_rate": score and 0.05,
        "score": score and (score + 0.6) / 2,
        "failure": failure,
        "privacy": None if failure else _OLD["privacy"],
        "fit_seconds": None if failure else 3.0,
    }


def sweep(base, runs, trials, winner, *, failures=(), **protocol):
    default = {"choose_on": "selection", "rule": "mean", "redo": "sampling", "repeats": 5}
    names = ("method", "dataset", "scenario", "profile", "augment", "settings")
    return {
        "format": 2,
        "id": _key(base["id"], trials, protocol),
        **{name: base[name] for name in names},
        "protocol": {**default, "shortlist": 3, **protocol},
        "trials": trials,
        "winner": winner,
        "runs": [record["id"] for record in runs],
        "superseded_runs": [],
        "failures": list(failures),
    }


def audit(method, claimed, lower, verdict="not refuted", dataset="mnist"):
    return {
        "format": 2,
        "id": _key(method, claimed, lower, dataset),
        **{"method": method, "dataset": dataset, "profile": "fast", "guarantee": "dp"},
        **{"epsilon_claimed": claimed, "delta": 1e-5, "epsilon_lower": lower},
        **{"epsilon_ceiling": 5.6, "verdict": verdict, "confidence": 0.95},
        **{"games": [], "warnings": [], "seconds": 1.0},
        "inputs": {"method": {"version": run(method)["settings"]["method"]["version"]}, "seed": 0},
    }


def save(store, *records, picture=PICTURE):
    for record in records:
        stage = "sweeps" if "trials" in record else "audits" if "verdict" in record else "runs"
        folder = store / stage / record["id"]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "record.json").write_text(json.dumps(record, indent=2))
        if stage == "runs" and picture:
            (folder / "samples.png").write_bytes(picture)


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


NAMES = [
    '=1+1, "Méthode" Łódź ß ě ñ',
    "-50% a&b_c #1 {x} \\relax ~^$ [y] *z* `q` -- a|b",
    "@中文 Привет β 😀 عربى",
    "+<img src=x onerror=document.title=1></script> _u_ www.example.org",
    "<b>",
    "_50%_a&b $x$",
]


def awkward():
    """Records for every kind of table, with awkward names."""
    metrics = {"is": value(1234.5, "IS", "higher", real=9.0), "logan_tpr_1": value(0.01)}
    won = [run(accuracy=0.8 + i / 100, repeat=i, metrics=metrics) for i in range(3)]
    won[2]["failures"] = {"lda": "line one\nline two " * 40 + NAMES[1]}
    del won[2]["accuracy"]["lda"]
    trials = [trial({"method.steps": [i, 2]}, 0.7) for i in range(45)]
    return [
        *(*won, sweep(run(), won, trials, 1), audit("dp_merf", 1.0, 0.7)),
        *(run("dpgan", 0.09), run(scenario="non_private", guarantee="non_private")),
        *(run(name, 0.7, guarantee="claimed") for name in NAMES),
        *(run(dataset=name, digest="d") for name in ("../../up", NAMES[1], "中文")),
    ]


def compiled(folder, name):
    """The text of a LaTeX document that sets without an overfull box or a missing character."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    log = (folder / f"{name}.log").read_text(errors="replace")
    assert not re.findall("Overfull.*|Float too large.*|Missing character.*", log)
    return subprocess.check_output(["pdftotext", f"{name}.pdf", "-"], cwd=folder, text=True)
