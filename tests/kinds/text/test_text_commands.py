"""The commands on texts, with tiny models."""

import json
from collections import Counter

import numpy as np
import own_texts
import pytest
from own_texts import RARE, dp_text, loaded, rows, saved

from ppds_bench.data.reader import ExternalSamples
from ppds_bench.data.writer import Destination
from ppds_bench.kinds.text.facts import TextOptions
from ppds_bench.kinds.text.kind import Text
from ppds_bench.kinds.text.metrics import embedding
from ppds_bench.kinds.text.schema import TextSchema, decoded, encoded

COLUMNS = "data.text=message data.target=topic"
CLASSES = "data.classes=[account,delivery,refund,repair]"
UNSCORED = "classifiers=[] metrics=[] --jobs 1"


@pytest.fixture(autouse=True)
def tiny_encoder(monkeypatch):
    monkeypatch.setattr(embedding, "ENCODER", own_texts.models()[1])
    monkeypatch.setattr(embedding, "_known", {})


def exported(ppds, folder, line, train):
    result = ppds(f"run {line} --json --train", train)
    assert result.exit_code == 0, result.output
    assert ppds("export", result.record["id"], "--out", folder).exit_code == 0
    return result.record, loaded(folder / "samples.csv")


def test_a_release_has_the_classes_words_and_nothing_of_one_person(ppds, tmp_path):
    odd = [
        [RARE, "repair"],
        [RARE, "Quentin"],
        ["", "refund"],
        ["long " * 400, "repair"],
        ["x", ""],
    ]
    lines = rows(400) + [[*row, "p", "confidential"] for row in odd]
    train, release = saved(tmp_path / "texts.csv", lines), tmp_path / "release"
    judge = f"data.judge={own_texts.models()[0]}"
    run, samples = exported(ppds, release, f"{dp_text()} {COLUMNS} {judge} eps=10 --jobs 1", train)

    assert list(samples[0]) == ["message", "topic"]
    assert {row["topic"] for row in samples} == {"account", "delivery", "refund", "repair"}
    for path in release.iterdir():
        content = path.read_bytes().lower()
        assert not any(word in content for word in (b"quentin", b"5550199", b"confidential"))
    values = run["metric_details"]
    assert values["accuracy"]["value"] > 0.9 and values["accuracy"]["real"] > 0.98
    assert values["word_cosine"]["value"] > 0.8
    for name in ("accuracy_logistic_reg", "frechet", "text_lengths", "perplexity"):
        assert None not in (values[name]["value"], values[name]["real"])
    assert run["privacy"]["pretrained"]["source"].startswith("writer@")

    more = "sample --n 7", release, "--out", tmp_path / "more.csv"
    refused = ppds(*more)
    assert refused.exit_code == 2 and "--model" in refused.stderr
    assert ppds(*more, "--model", own_texts.models()[0]).exit_code == 0
    assert len(loaded(tmp_path / "more.csv")) == 7
    test = saved(tmp_path / "test.csv", rows(80, 1))
    scored = ppds(
        f"evaluate {release} classifiers=[tfidf_svm] metrics=[accuracy] --json", "--test", test
    )
    assert scored.record["metrics"]["accuracy"] > 0.9


def test_one_persons_many_texts_weigh_as_one(ppds, tmp_path):
    lines = rows(400) + [[RARE, "repair", "talkative", ""]] * 150
    train, line = saved(tmp_path / "texts.csv", lines), f"{dp_text()} {COLUMNS} {UNSCORED} eps=10"
    for unit, shows in (("record", True), ("customer", False)):
        _, samples = exported(ppds, tmp_path / unit, f"{line} data.unit={unit}", train)
        assert any("Quentin" in row["message"] for row in samples) == shows


def test_texts_need_no_labels_and_the_baseline_keeps_their_words(ppds, tmp_path):
    train = saved(tmp_path / "texts.csv", rows(400))
    line = f"method=independent method.model={own_texts.models()[0]} data.text=message eps=10"
    run, samples = exported(ppds, tmp_path / "release", f"{line} metrics=[word_cosine]", train)
    assert list(samples[0]) == ["message"]
    assert run["metrics"]["word_cosine"] > 0.95


def test_classes_keep_their_shares(ppds, tmp_path):
    lines = [row for place, row in enumerate(rows(800)) if row[1] == "refund" or place < 200]
    line = f"{dp_text()} {COLUMNS} {UNSCORED} eps=10 samples=350"
    _, samples = exported(ppds, tmp_path / "release", line, saved(tmp_path / "texts.csv", lines))
    assert Counter(row["topic"] for row in samples)["refund"] == pytest.approx(200, abs=25)


def test_a_text_stays_text_in_a_csv_file_and_in_the_report(ppds, store, tmp_path):
    texts = ['=HYPERLINK("x")', "<script>alert(1)</script>", "", "café, 'quoted'"]
    kind, schema = Text("text"), TextSchema.of(("=A1", "b"), 4, "message", "topic")
    path = tmp_path / "samples.csv"
    kind.writer.write(
        [schema.records(encoded(texts), np.array([0, 1, 0, 1]))], schema, Destination(path)
    )
    assert loaded(path)[0] == {"message": "'" + texts[0], "topic": "'=A1"}
    _, back, _ = kind.reader.read_samples(ExternalSamples(path), schema, None, True)
    assert (decoded(back.x), back.y.tolist()) == (texts, [0, 1, 0, 1])

    theirs = saved(path, zip(texts, ["repair", "refund"] * 2, strict=True), ("text", "label"))
    line = "dataset=requests eps=1 classifiers=[tfidf_svm] metrics=[accuracy] --name theirs"
    assert ppds(f"evaluate {theirs} {line}").exit_code == 0
    assert ppds("report --out", tmp_path / "report").exit_code == 0
    page = (tmp_path / "report" / "index.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page and "<script>alert(1)" not in page


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("data.target=topic", "data.text=NAME"),
        ("data.text=body", "texts.csv has no column 'body' (data.text)"),
        ("data.text=message data.target=message", "different columns"),
        ("data.text=message data.classes=[a,b]", "needs data.target"),
        ("data.text=message method.model=EMPTY", "no .safetensors file"),
        ("data.text=message method.model=ENCODER", "predicts the next token"),
        ("data.text=message data.judge=EMPTY", "no .safetensors file"),
    ],
)
def test_bad_input_is_refused_before_any_spending(ppds, store, tmp_path, settings, message):
    (tmp_path / "empty").mkdir()
    settings = settings.replace("EMPTY", str(tmp_path / "empty"))
    typed = f"{dp_text()} data.judge={own_texts.models()[0]} {settings}".split()
    typed = dict(word.replace("ENCODER", own_texts.models()[1]).split("=", 1) for word in typed)
    words = [f"{key}={value}" for key, value in typed.items()]
    result = ppds("run eps=1", *words, "--train", saved(tmp_path / "texts.csv", rows(40)))
    assert result.exit_code == 2 and message in " ".join(result.stderr.split())
    assert not list(store.glob("spending/*"))


def test_texts_that_look_like_numbers_or_names_are_read_and_known_under_any_columns(tmp_path):
    odd = ["message", "1,500", "1,5", "", "two\nlines"]
    path = saved(tmp_path / "texts.csv", [[text, "a", "p", text] for text in odd])
    with_labels, without = (
        Text("text").reader.read(path, TextOptions(text="message", target=target))
        for target in ("topic", None)
    )
    assert with_labels.texts_of(np.arange(5)) == odd
    assert with_labels.content_digest == without.content_digest


def test_samples_with_a_strange_label_are_refused(ppds, tmp_path):
    theirs = saved(tmp_path / "theirs.csv", [["Hello", "greeting"]], ("text", "label"))
    result = ppds(f"evaluate {theirs} dataset=requests eps=1")
    assert result.exit_code == 2 and "'greeting'" in result.stderr


def test_both_attacks_find_the_real_texts_and_stay_within_their_caps(ppds, tmp_path):
    def numbered(count, seed):
        return [[f"{r[0]} {hash((seed, n))}", *r[1:]] for n, r in enumerate(rows(count, seed))]

    train = saved(tmp_path / "train.csv", numbered(500, 0))
    test = saved(tmp_path / "test.csv", numbered(200, 1))
    line = f"{COLUMNS} classifiers=[] metrics=[nearest_text,planted_secret] samples=500 --json"
    leak, private = (
        ppds(f"run {method} {line} --train", train, "--test", test).record["metric_details"]
        for method in ("method=real allow_no_guarantee=true", f"{dp_text()} eps=1 {CLASSES}")
    )
    assert leak["nearest_text_auroc"]["value"] > 0.85
    assert leak["planted_secret"]["value"] > 0.8 and leak["planted_secret"]["real"] == 0
    assert private["nearest_text_auroc"]["value"] < 0.6
    for name in ("nearest_text_tpr_1", "planted_secret"):
        assert private[name]["interval"][0] <= private[name]["cap"] < 0.03
    assert private["planted_secret"]["value"] == 0


@pytest.mark.parametrize("method", ["dp_text", "independent"])
def test_the_methods_keep_the_contract(ppds, method):
    writer, encoder = own_texts.models()
    more = [f"method.encoder={encoder}"] if method == "dp_text" else []
    found = ppds(f"check {method} dataset=requests method.model={writer} --json", *more).record
    assert found["passed"], json.dumps(found)
    assert found["checks"]["replay"]["result"] == "passed"


def test_the_audit_from_files_plays_both_games(ppds):
    line = f"audit method=independent dataset=requests method.model={own_texts.models()[0]} eps=1"
    result = ppds(f"{line} --files --runs 10 --jobs 1 --json")
    assert result.exit_code == 0, result.output
    assert {"rare word", "rare class"} <= {game["name"] for game in result.record["games"]}
