"""The metrics of speech against worked values, and its attacks against planted leaks."""

import math
from dataclasses import replace

import jiwer
import numpy as np
import pytest
import torch
from own_clips import tone

from ppds_bench.config import plugins
from ppds_bench.core import Records
from ppds_bench.evaluation.membership.caps import Caps
from ppds_bench.kinds.speech import clips, fsdd, vowels
from ppds_bench.kinds.speech.metrics import attacks, distinctiveness, recogniser, word_error
from ppds_bench.kinds.speech.metrics.sets import Sets

SCHEMA = clips.schema_of(8000, 0.25, ("ah", "ee", "oo"), 100)
WHISPER = "openai/whisper-tiny"


def said(speakers, seed, names=None, each=6):
    """Clips of these speakers, who are the units, under their own names or under `names`."""
    random, y = np.random.default_rng(seed), np.tile(np.arange(each) % 3, len(speakers))
    named = zip(y, np.repeat(speakers, each), np.repeat(names or speakers, each), strict=True)
    x = [clips.as_clip(vowels.vowel(k, s, random, 8000), SCHEMA, str(n)) for k, s, n in named]
    return Records(np.stack(x), y, np.repeat(np.arange(len(speakers)), each))


@pytest.fixture(scope="module")
def real():
    return {"train": said(range(20), 0), "test": said(range(100, 160), 1)}


def measured(name, real, synthetic, schema=SCHEMA):
    records = real | {"synthetic": replace(synthetic, person=None)}
    sets = Sets(
        schema, records.get, [], dict, lambda _, make: make(), lambda: Caps(1.0, 1e-5), WHISPER, 1
    )
    metric = plugins.metric(name, None, "speech")
    return metric.measure(metric, sets).values


def test_the_word_error_rate_is_jiwers():
    random, words = np.random.default_rng(0), ["turn", "on", "off", "the", "light"]
    truth, heard = (
        [list(random.choice(words, n)) for n in random.integers(1, 6, 50)] for _ in "ab"
    )
    wanted = jiwer.wer([*map(" ".join, truth)], [*map(" ".join, heard)])
    assert word_error.word_error_rate(truth, heard) == pytest.approx(wanted)
    assert word_error.spellings(word_error.transcript("Room_7")) == [
        "room seven",
        "Room seven",
        "room 7",
    ]


def test_one_pass_of_whisper_scores_each_spelling_as_its_own_pass_does():
    spellings = ["yes", "turn the light off", "Xylophones"]
    whisper = recogniser.Recogniser(recogniser.checked_model(WHISPER), spellings)
    sound = tone(200, 16_000)
    heard = whisper.processor(sound, sampling_rate=16_000, return_tensors="pt").input_features
    wanted = []
    with torch.no_grad():
        encoded = whisper.network.model.encoder(heard)
        for tokens in whisper.tokens:
            ids = torch.tensor([whisper.prompt + tokens])
            logits = whisper.network(encoder_outputs=encoded, decoder_input_ids=ids).logits
            steps = logits[0, 3:].softmax(-1).double()
            chances = [steps[k, token] for k, token in enumerate(tokens)]
            wanted.append(math.log(math.prod(chances) * steps[-1, whisper.endings].sum()))
    assert whisper.log_probabilities(sound) == pytest.approx(wanted, abs=1e-2)


def test_whisper_hears_real_digits_and_not_mislabelled_ones(data_dir):
    test = fsdd.fsdd(data_dir, "test")
    few = test[[np.flatnonzero(test.y == digit)[5] for digit in (1, 9)]]
    schema = clips.schema_of(8000, 1.0, tuple("0123456789"), 2)
    value = measured("word_error", {"test": few}, replace(few, labels=few.y - 1), schema)
    assert (value["word_error"].value, value["word_error"].real) == (1, 0)


def test_halving_the_distinctiveness_costs_three_decibels():
    real, halved = np.array([[0.9, 0.1], [0.1, 0.7]]), np.array([[0.6, 0.25], [0.25, 0.6]])
    assert distinctiveness.gain(halved, real) == pytest.approx(-3.0103, abs=1e-4)
    voices = np.array([[1, 0], [0.6, 0.8], [0, 1], [0, 1], [1, 0], [1, 0]])
    found = distinctiveness.similarities(voices, np.array([5, 5, 7, 7, 0, 0]))
    assert found == pytest.approx(np.array([[0.6, 0.4], [0.4, 1]]))


def test_one_voice_under_many_names_loses_the_distinctiveness(real):
    name = "voice_distinctiveness"
    others = measured(name, real, said(range(200, 220), 2))[name]
    assert (others.value, others.real) == pytest.approx((0, 0), abs=1.5)
    assert measured(name, real, said([200] * 20, 2, names=range(20)))[name].value < -10
    unnamed = measured(name, real, said(range(3), 2, names=[""] * 3))[name]
    assert (unnamed.value, unnamed.reason) == (None, "The samples name no speaker.")


def test_worked_equal_error_rates():
    rate = attacks.equal_error_rate
    assert rate(np.array([2, 5, 6, 7]), np.array([0, 1, 3, 4])) == pytest.approx(0.25)
    assert (rate(np.ones(3), np.zeros(9)), rate(np.ones(3), np.ones(9))) == (0, 0.5)


def test_verification_finds_the_members_voices_in_new_clips(real):
    name = "speaker_verification"
    leaked = measured(name, real, said(range(20), 2))
    assert leaked[name].value < 0.2 < 0.3 < leaked[name].real
    assert leaked[f"{name}_advantage"].value > leaked[f"{name}_advantage"].cap
    assert leaked[f"{name}_named"].value < 0.15
    anonymised = measured(name, real, said(range(200, 220), 2, names=range(20)))
    assert min(anonymised[name].value, anonymised[f"{name}_named"].value) > 0.3
    assert anonymised[f"{name}_named"].real < 0.2


def test_membership_finds_noisy_copies(real):
    train, random = real["train"], np.random.default_rng(0)
    sounds = (w + 0.0005 * random.standard_normal(len(w)) for w in map(clips.waveform, train.x))
    copies = Records(np.stack([clips.as_clip(sound, SCHEMA) for sound in sounds]), train.y)
    leaked = measured("clip_membership", real, copies)
    assert leaked["clip_membership_auroc"].value > 0.95
    assert leaked["clip_membership_tpr_1"].value > 10 * leaked["clip_membership_tpr_1"].cap
    unrelated = measured("clip_membership", real, said(range(200, 260), 2))
    assert unrelated["clip_membership_auroc"].value == pytest.approx(0.5, abs=0.15)
