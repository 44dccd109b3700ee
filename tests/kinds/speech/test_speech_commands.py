"""Speech through the commands, from a user's files to an export."""

import re
import shutil

import numpy as np
import pytest
import soundfile
from own_clips import CLASSES, saved, spoken, tone

from ppds_bench.audit import file_games
from ppds_bench.core.interfaces.kind import built_in_kind
from ppds_bench.kinds.speech import spectrograms
from ppds_bench.kinds.speech.facts import SpeechOptions

FORM = "data.rate=8000 data.seconds=0.5"
FIT = f"run method=dp_gmm eps=10 samples=30 classifiers=[] {FORM} --json"
SPEECH = built_in_kind("speech")


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    return spoken(tmp_path_factory.mktemp("clips"), range(120))


@pytest.fixture
def few(tmp_path):
    return spoken(tmp_path / "clips", range(4))


def as_list(folder, header="path,label,speaker"):
    files = sorted(file.relative_to(folder) for file in folder.rglob("*.wav"))
    rows = [f"{file},{file.parts[0]},{file.parts[1]}" for file in files]
    (folder / "list.csv").write_text("\n".join([header, *rows]) + "\n")
    return folder / "list.csv"


def loaded(path, **settings):
    options = SpeechOptions(rate=8000, seconds=0.5, **settings)
    data = SPEECH.reader.load(path, None, options, private=True)
    facts = SPEECH.reader.exact_facts(data, options, True, lambda problem: None)
    return data.train.records(data.train.rows, facts), facts.schema


def test_an_export_has_sound_that_teaches_and_nothing_of_one_speaker(ppds, many, tmp_path):
    train = shutil.copytree(many, tmp_path / "clips")
    saved(train / "zebedee" / "zebedee" / "zebedee.flac", tone(3000, 44_100, 3), 44_100)
    run = ppds(FIT, "data.unit=folder", "--train", train).record
    out = tmp_path / "release"
    manifest = ppds("export --json", run["id"], "--out", out).record
    assert manifest["classes"] == list(CLASSES)
    assert manifest["origins"] == {"classes": "learnt", "size": "learnt"}
    assert manifest["size"] == pytest.approx(96, abs=20)
    assert (manifest["privacy"]["guarantee"], manifest["privacy"]["unit"]) == ("dp", "folder")
    files = list(out.glob("samples/*/*.wav"))
    assert {(i.samplerate, i.channels) for i in map(soundfile.info, files)} == {(8000, 1)}
    assert len(files) == 30
    for file in filter(lambda path: path.is_file(), out.rglob("*")):
        assert not re.search(
            rb"zebedee|person\d", file.read_bytes() + str(file.relative_to(out)).encode()
        )

    others = spoken(tmp_path / "others", range(500, 510))
    scored = ppds("evaluate --jobs 1 --json", out, "classifiers=[logistic_reg]", "--test", others)
    assert scored.record["accuracy"]["logistic_reg"] > 0.9
    assert ppds("sample --n 9 --balanced", out, "--out", tmp_path / "more").exit_code == 0
    assert [len(list((tmp_path / "more" / name).iterdir())) for name in CLASSES] == [3, 3, 3]
    files[0].write_bytes(files[1].read_bytes())
    assert "missing or damaged" in ppds("evaluate", out, "--test", others).stderr


def test_the_attacks_are_strong_on_real_clips_and_capped_at_one(ppds, tmp_path):
    line = "run dataset=vowels classifiers=[lda] --jobs 1 --json"
    real = ppds(line, "method=real").record["metric_details"]
    assert real["speaker_verification"]["value"] == 0
    assert real["clip_membership_auroc"]["value"] == 1
    run = ppds(line, "method=dp_gmm", "eps=1").record
    for name in ("speaker_verification_advantage", "clip_membership_tpr_1"):
        value = run["metric_details"][name]
        assert (value["interval"] or [value["value"]])[0] < value["cap"] < 0.5
    accuracy = run["metric_details"]["accuracy"]
    assert 0.8 < accuracy["value"] <= accuracy["real"]

    assert ppds("report --out", tmp_path / "report").exit_code == 0
    page = (tmp_path / "report" / "index.html").read_text("utf-8")
    sounds = re.findall(r'<audio [^>]*src="([^"]+)"', page)
    assert np.abs(soundfile.read(tmp_path / "report" / sounds[0])[0]).max() > 0.5


def test_others_sound_files_are_scored_with_their_speakers(ppds, many, tmp_path):
    theirs = as_list(spoken(tmp_path / "theirs", range(8), each=2, seed=5))
    test = spoken(tmp_path / "test", range(500, 530))
    settings = f"eps=inf classifiers=[lda] data.unit=folder {FORM} --jobs 1".split()
    words = *settings, "--train", many, "--test", test
    found = ppds("evaluate --json", theirs, *words).record["metric_details"]
    assert found["speaker_verification_named"]["value"] < 0.3
    assert found["voice_distinctiveness"]["value"] > -3
    assert "exact copies" in ppds("evaluate", test, *words).stderr


def test_a_list_folders_and_prefixes_give_the_same_records(few, tmp_path):
    for file in few.rglob("*.wav"):
        saved(
            tmp_path / "flat" / file.parts[-3] / f"{file.parts[-2]}_a.flac", soundfile.read(file)[0]
        )
    records, _ = loaded(few, unit="folder")
    assert np.bincount(records.person).tolist() == [3] * 4
    assert loaded(tmp_path / "flat", unit="prefix")[0].digest() == records.digest()
    listed = as_list(few, "Take,Said,Who")
    columns = {"path_column": "take", "label_column": "said", "unit": "who"}
    assert loaded(listed, **columns)[0].digest() == records.digest()


def test_one_more_clip_changes_no_other_picture_and_silence_counts(few):
    def pictures():
        return [x.tobytes() for x in spectrograms.pictures(*loaded(few, classes=CLASSES)).x]

    before = pictures()
    saved(few / "ah" / "loud.wav", 1e6 * tone(3000, 96_000, 5), 96_000, subtype="FLOAT")
    for name, length in (("silent", 800), ("silent too", 800), ("empty", 0)):
        saved(few / "ee" / f"{name}.wav", np.zeros(length))
    shutil.copyfile(few / "oo" / "person0" / "0.wav", few / "oo" / "copy.wav")
    after = pictures()
    assert len(after) == len(before) + 4
    assert [x for x in after if x in before] == before


def test_a_draft_declares_only_settings_and_can_be_used(ppds, few, tmp_path):
    schema, listed = tmp_path / "schema.yaml", as_list(few)
    assert ppds("describe data.unit=speaker --train", listed, "--out", schema).exit_code == 0
    active = re.findall(r"^(\w+):", schema.read_text(), re.MULTILINE)
    assert set(active) - {"unit"} == {"format", "rate", "seconds"}
    words = "budget method=dp_gmm eps=1 data.unit=speaker data.classes=[ah,ee] --train", listed
    assert "8 clips of 4 speakers in 2 classes" in " ".join(
        ppds(*words, "--schema", schema).stdout.split()
    )


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("ah/person0/0.wav", None, "", "0.wav is cut short"),
        ("ah/song.mp3", b"ID3 no sound", "", "song.mp3 is not a WAV, FLAC or OGG"),
        ("loose.wav", b"", "", "loose.wav is in no class folder"),
        ("train/ah/a.wav", b"", "", "is in a split's folder"),
        ("ah/test/a.wav", b"", "data.unit=folder", "is in a split's folder"),
        ("ee/Person1 /a.wav", b"", "data.unit=folder", "look like one"),
        ("ah/person0/0.png", b"", "data.classes=null", "either could be its class"),
        ("ah/a.wav", b"", "data.unit=folder", "a.wav is in no speaker's folder"),
        ("notes.txt", b"", "data.seconds=60", "data.seconds"),
        ("list.csv", b"gone.wav,ah,ann\n", "", "line 14: there is no file 'gone.wav'"),
        ("list.csv", b'a.wav,ah,"ann\nb.wav,ah,bo"\n', "", "line 14: a cell spans several lines"),
        ("list.csv", b"ah/person0/0.wav,ah,NA\n", "data.unit=speaker", "speaker is missing"),
        (
            "notes.txt",
            b"",
            "classifiers=[lda] metrics=[word_error] data.recogniser=CLIPS",
            "no .safetensors",
        ),
    ],
)
def test_bad_input_is_named_before_any_spending(ppds, few, store, name, content, settings, message):
    train, path = as_list(few) if name == "list.csv" else few, few / name
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.read_bytes() if path.exists() else b""
    path.write_bytes(old[:-100] if content is None else old + content)
    words = settings.replace("CLIPS", str(few)).split()
    if "data.classes" not in settings:
        words.append("data.classes=[ah,ee,oo]")
    result = ppds("run method=dp_gmm eps=1 --train", train, *words)
    assert result.exit_code == 2
    assert message in " ".join(result.stderr.split())
    assert not list(store.glob("spending/*"))


def test_a_table_that_mentions_sound_files_stays_a_table(ppds, tmp_path):
    (tmp_path / "calls.csv").write_text("recording,age\n" + "a.wav,30\nb.wav,40\n" * 20)
    ppds("describe --train", tmp_path / "calls.csv", "--out", tmp_path / "schema.yaml")
    assert "columns" in (tmp_path / "schema.yaml").read_text()


def test_the_replay_test_passes_on_spectrograms(ppds):
    checks = ppds("check dp_gmm dataset=vowels --json").record["checks"]
    assert {checks[name]["result"] for name in ("replay", "plan", "highest_rate")} == {"passed"}


def test_the_audits_statistics_show_the_odd_clip_in_an_export_that_copies_it(tmp_path):
    files, seen = file_games.files_of(SPEECH), []
    for others in ([], ["a"]):
        home = tmp_path / str(len(others))
        files.plain(home / "samples", 4, others)
        manifest = {"size": 4, "classes": "ab", "rate": 8000, "shape": [2]}
        seen.append(dict(zip(files.statistics, files.summary(manifest, home), strict=True)))
    assert seen[1]["duration"] > 2 * seen[0]["duration"]
