"""The mechanism, the decoder and the metrics of text, against values worked out apart."""

import math

import numpy as np
import own_texts
import pytest
import support
import torch
from scipy import linalg, spatial
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from ppds_bench.core import PrivacyError, Records, Schema
from ppds_bench.kinds.text import made_up, networks
from ppds_bench.kinds.text.methods import queries, word_rates
from ppds_bench.kinds.text.methods.decoding import Biases, Decoder, Targets
from ppds_bench.kinds.text.methods.vocabulary import END, vocabulary
from ppds_bench.kinds.text.metrics import attacks, embedding, fidelity, perplexity
from ppds_bench.kinds.text.schema import MOST_BYTES, TextSchema, decoded, encoded
from ppds_bench.pipeline.scoring.score import job_of
from ppds_bench.privacy.plan import Release

REAL, OTHER = (decoded(made_up.drawn(made_up.SCHEMA, 60, seed).x) for seed in (0, 1))


def handle(records, schema, multiplier=0.0):
    return support.handle(records, schema, Release(queries.RELEASE, "adaptive"), multiplier)[0]


def scaled_counts(rows, person=None, cells=3, multiplier=0.0):
    """Each row has two cells, and then their weights."""
    records = Records(np.array(rows, np.float32).reshape(-1, 4), person=person)
    asked = handle(records, Schema((4,)), multiplier).record_queries(queries.RELEASE)
    return asked.scaled_counts(lambda x, y: (x[:2].long(), x[2:]), cells, 0.25).numpy()


def test_each_unit_adds_a_vector_of_length_one():
    rows = [[0, 1, 3, 4], [2, 2, 1e30, 1e30], [7, 1, 5, 1e-30], [0, -1, math.nan, 1]]
    assert scaled_counts(rows) == pytest.approx([0.6, 1.8, 1])
    assert scaled_counts([[0, 1, 3, 1], [1, 1, 1, 2]], np.array([5, 5])) == pytest.approx(
        [0.6, 0.8, 0]
    )


def test_empty_cells_get_the_noise_of_their_share():
    assert scaled_counts([], cells=20_000, multiplier=3.0).std() == pytest.approx(6, rel=0.02)


def test_a_conversion_may_not_draw_random_numbers():
    data = handle(Records(np.zeros((2, 1), np.float32)), Schema((1,)))
    with pytest.raises(PrivacyError, match="random"), data.converted(lambda x: torch.rand(1)):
        pass


def test_the_queries_count_each_word_and_pair_of_a_text_once():
    known = vocabulary(own_texts.models()[0])
    lamp, my = known.places[" lamp"], known.places[" my"]
    words = torch.stack([*map(known.of_record, encoded(["My lamp my lamp", ""]))])
    records = Records(words.numpy(), np.array([1, 0]))
    asked = queries.WordQueries(handle(records, TextSchema.of("ab", 2)), known)
    third = 3**-0.5
    assert asked.overall(0.1).values[[END, my, lamp]] == pytest.approx([1 + third, third, third])
    weights = torch.zeros(len(known))
    weights[my], weights[lamp] = 3, 4
    counts = asked.by_class(weights, 0.1).values
    assert (counts[1, [my, lamp]], counts.sum()) == (pytest.approx([0.6, 0.8]), pytest.approx(1.4))
    topics = asked.topics(weights, torch.eye(len(known)), 0.1)
    assert topics.numpy() == pytest.approx(counts.numpy(), abs=1e-4)
    pairs = asked.pairs(torch.tensor([END, my, lamp]), 0.1).values
    assert pairs.numpy() == pytest.approx(np.array([[1, 0.5, 0], [0, 0, 0.5], [0.5, 0.5, 0]]))


def test_a_text_is_one_line_and_is_cut_between_characters():
    short, long = decoded(encoded([" a\r\n\0b\t", "x" + "é" * MOST_BYTES]))
    assert (short, long) == ("a b", "x" + "é" * (MOST_BYTES // 2 - 1))


def test_denoised_rates_are_nearer_the_truth_than_the_noised_counts():
    torch.manual_seed(0)
    true = torch.zeros(20, 3000)
    true[:, :10] = 5
    true[:, 10:110] = (torch.rand(20, 100) < 0.05) * 8
    by_class = queries.Counts(true + torch.randn_like(true), 1.0)
    overall = queries.Counts(true.sum(0) + torch.randn(3000), 1.0)
    nothing = torch.zeros(3000, 2), torch.zeros(20, 2), torch.zeros(20, 3000, dtype=torch.bool)
    plain = torch.ones(3000, dtype=torch.bool)
    clues = word_rates.Clues(overall, by_class, torch.ones(3000), plain, *nothing)
    kept, rates = word_rates.estimated(clues, 100)
    wanted = (true / true.sum(1, keepdim=True))[:, kept]
    noised = torch.nn.functional.normalize(by_class.values[:, kept].clamp(min=0), 1)
    assert wanted.sum(1).min() > 0.9
    assert (rates - wanted).abs().sum() < (noised - wanted).abs().sum() / 2


def test_the_decoder_reaches_the_wanted_rates_and_pairs():
    words = ["\n", " my", " lamp", " chair", " phone", " clock", " radio", " bike"]
    rates = torch.tensor([[4, 3, 2, 1, 1, 1, 0, 0], [4, 3, 0, 0, 1, 1, 2, 1]]) / 12
    follows = torch.zeros(8, 8)
    follows[2, 3] = 0.3
    targets = Targets(words, rates, follows)
    torch.manual_seed(0)
    decoder = Decoder(own_texts.models()[0], targets, Biases.first(targets), 1.0, 0.0)
    decoder.calibrate(5, 200)
    batches = list(decoder.texts(torch.zeros(1500, dtype=torch.long)))
    texts = [text.lower() for some, _ in batches for text in some]
    held = np.array([sum(word in text for text in texts) for word in words[1:]])
    assert len(texts) == 1500
    assert held / held.sum() == pytest.approx(np.array([3, 2, 1, 1, 1, 0, 0]) / 8, abs=0.05)
    assert "|".join(texts).count("lamp chair") > 1.5 * "|".join(texts).count("lamp phone")


def test_the_svm_is_scikit_learns():
    labels, scores = np.arange(60) % 3, np.zeros((60, 3))
    job = job_of("tfidf_svm", "fast", 0)
    job.predict(Records(encoded(REAL), labels), encoded(OTHER), scores)
    theirs = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(REAL, labels)
    assert scores == pytest.approx(theirs.decision_function(OTHER), abs=1e-3)
    empty = Records(encoded(["", "?", ""]), np.array([0, 2, 2]))
    assert job.predict(empty, encoded(["a"]), scores[:1]).tolist() == [2]


def test_word_cosine_and_length_distance():
    vectoriser = CountVectorizer(token_pattern=r"\w+")
    counts = vectoriser.fit_transform([" ".join(REAL), " ".join(OTHER[:9])]).toarray()
    wanted = 1 - spatial.distance.cosine(*counts)
    assert fidelity.word_cosine(REAL, OTHER[:9]) == pytest.approx(wanted)
    assert fidelity.word_cosine(REAL, [""]) == 0
    assert fidelity.length_distance(["a", "a b", "", "b, c"], ["x y", "x y z"]) == 0.5


def test_the_frechet_distance_is_that_of_mean_pooled_embeddings(monkeypatch):
    from transformers import pipeline

    monkeypatch.setattr(embedding, "ENCODER", own_texts.models()[1])
    monkeypatch.setattr(embedding, "_known", {})
    extract = pipeline("feature-extraction", embedding.ENCODER, device="cpu")
    sets = [np.array([np.mean(x[0], 0) for x in extract(texts)]) for texts in (REAL, OTHER)]
    sets = [x / np.linalg.norm(x, axis=1, keepdims=True) for x in sets]
    a, b = (np.cov(x.T) for x in sets)
    wanted = np.square(sets[0].mean(0) - sets[1].mean(0)).sum()
    wanted += np.trace(a + b - 2 * linalg.sqrtm(a @ b).real)
    assert fidelity.embedding_distance(REAL, OTHER) == pytest.approx(wanted, rel=0.03)


def test_perplexity_agrees_with_the_models_own_loss():
    model = own_texts.models()[0]
    network, tokenizer = networks.language_model(model), networks.tokenizer(model)
    ids = [torch.tensor([[tokenizer.eos_token_id, *tokenizer.encode(text)]]) for text in REAL]
    losses = [float(network(each, labels=each).loss) for each in ids]
    wanted = math.exp(np.average(losses, weights=[each.numel() - 1 for each in ids]))
    assert perplexity.perplexity(model, [*REAL, ""]) == pytest.approx(wanted, rel=1e-3)


def test_closeness_is_one_less_the_least_levenshtein_distance_per_character():
    found = attacks.closeness(["Kitten", "flaw"], ["sitting", "lawn"])
    assert found == pytest.approx([1 - 3 / 7, 1 - 2 / 4])
