"""Estimates how often each class uses each word, from noised answers and public models alone."""

import math
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, normalize, softplus

from ppds_bench.kinds.text.methods.queries import CERTAIN, Counts
from ppds_bench.kinds.text.methods.vocabulary import END

_MOST_WORDS, _OTHER_WORDS = 1500, 700
_LEAST_RATE = 0.002
"""A word that is not certain is dropped, unless it is this share of some class's words."""
_MOST_HELP = 4.0
"""Deviations by which a plain word's meaning and rank can lower its threshold."""
_COMMON_RANK, _PER_LOG_RANK = 15_000, 0.6
_LEAST_SIMILARITY, _PER_SIMILARITY = 0.05, 8.0
"""That help starts at the first number of each pair, and grows by the second."""
_GRID, _HIDDEN, _BATCH, _LEARNING_RATE = 24, 32, 4096, 0.03
_SURE = 10.0
"""Deviations from which a word's overall count is better than the sum of its classes' counts."""
_LEAST_END, _MOST_END = 1 / 40, 1 / 2


@dataclass(frozen=True)
class Clues:
    """All that is known of every word of the vocabulary. Tables are classes × words."""

    overall: Counts
    by_class: Counts
    weights: Tensor
    """Those that the words had in `by_class`."""
    is_plain: Tensor
    meanings: Tensor
    """The words' embeddings. They are 0 for all but the plain words."""
    topics: Tensor
    """The classes' noised embeddings, of length 1."""
    in_name: Tensor
    """Whether the word is in the class's name."""

    @cached_property
    def similarity(self) -> Tensor:
        return self.topics @ self.meanings.T

    @cached_property
    def log_rank(self) -> Tensor:
        return torch.arange(1.0, len(self.weights) + 1).log()


def estimated(clues: Clues, steps: int) -> tuple[Tensor, Tensor]:
    """The kept words, `END` first and then by frequency; and their shares in each class."""
    candidates = _candidates(clues)
    counts = _posterior_means(clues, candidates, steps) / clues.weights[candidates]
    overall, evidence = clues.overall.values[candidates], clues.overall.evidence[candidates]
    counts = counts + 1e-9
    if (is_sure := evidence > _SURE).any():
        scale = counts[:, is_sure].sum() / overall[is_sure].sum()
        counts[:, is_sure] *= scale * overall[is_sure] / counts[:, is_sure].sum(0)
    rates = counts / counts.sum(1, keepdim=True)
    # The end's share is the same in all classes, since it weighs too little to be told apart.
    end = float((counts[:, 0].sum() / counts.sum()).clamp(_LEAST_END, _MOST_END))
    is_kept = (rates.amax(0) > _LEAST_RATE) | (evidence > CERTAIN)
    is_kept[0] = False
    order = is_kept.nonzero()[:, 0]
    order = order[counts[:, order].sum(0).argsort(descending=True, stable=True)]
    rates = (1 - end) * normalize(rates[:, order], 1)
    return candidates[nn.functional.pad(order, (1, 0))], nn.functional.pad(rates, (1, 0), value=end)


def _candidates(clues: Clues) -> Tensor:
    """`END`, and the words whose count passes a threshold, in one class or overall.

    Only a plain word may pass a lower one: if it is common in general, or fits the class's topic.
    """
    commonness = _PER_LOG_RANK * (math.log(_COMMON_RANK) - clues.log_rank).clamp(min=0)
    helped = commonness + _PER_SIMILARITY * (clues.similarity - _LEAST_SIMILARITY).clamp(min=0)
    in_class = clues.by_class.evidence + clues.is_plain * helped.clamp(max=_MOST_HELP)
    overall = clues.overall.evidence + clues.is_plain * commonness.clamp(max=_MOST_HELP / 2)
    evidence = torch.maximum(in_class.amax(0), overall)
    evidence[clues.in_name.any(0)] = 2 * CERTAIN
    evidence[END] = math.inf
    best, places = evidence.topk(min(_MOST_WORDS, len(evidence)))
    return places[best > CERTAIN]


def _posterior_means(clues: Clues, candidates: Tensor, steps: int) -> Tensor:
    """The candidates' counts in each class, by empirical Bayes.

    A cell's true count is 0, or else log-normal. A small network gives that prior from the other
    clues, and is trained to make the noised counts likely. The candidates were chosen for their
    high counts, so a random sample of the other words trains it too.
    """
    is_other = torch.ones(len(clues.weights), dtype=torch.bool).index_fill(0, candidates, False)
    others = is_other.nonzero()[:, 0]
    sample = others[torch.randperm(len(others))[:_OTHER_WORDS]]
    words = torch.cat([candidates, sample])
    stands_for = torch.ones(len(words))
    stands_for[len(candidates) :] = len(others) / max(len(sample), 1)
    z = clues.by_class.values[:, words] / clues.by_class.deviation
    features = _features(clues, words, z)
    grid = torch.linspace(0.25, math.asinh(max(float(z.max()), CERTAIN)), _GRID).sinh()
    logs, values = grid.log(), nn.functional.pad(grid, (1, 0))
    log_widths = torch.gradient(logs)[0].log()
    spread = (1 + (values / 10).square()).sqrt()  # The grid is coarse where counts are large.
    network = nn.Sequential(nn.Linear(features.shape[2], _HIDDEN), nn.SiLU(), nn.Linear(_HIDDEN, 3))

    def log_joint(inputs: Tensor, seen: Tensor) -> Tensor:
        odds, mean, width = network(inputs).T[:, :, None]
        shape = log_widths - ((logs - mean) / (0.3 + 1.2 * width.sigmoid())).square() / 2
        prior = torch.cat([logsigmoid(-odds), logsigmoid(odds) + shape.log_softmax(1)], 1)
        return prior - ((seen[:, None] - values) / spread).square() / 2 - spread.log()

    optimiser = torch.optim.Adam(network.parameters())
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
        row, column = (torch.randint(size, (_BATCH,)) for size in z.shape)
        likelihood = log_joint(features[row, column], z[row, column]).logsumexp(1)
        optimiser.zero_grad()
        (-(stands_for[column] * likelihood).mean()).backward()
        optimiser.step()
    with torch.no_grad():
        rows = zip(features[:, : len(candidates)], z[:, : len(candidates)], strict=True)
        means = torch.stack([log_joint(*row).softmax(1) @ values for row in rows])
    return means * clues.by_class.deviation


def _features(clues: Clues, words: Tensor, z: Tensor) -> Tensor:
    """Classes × words × standardised clues. None of a cell's depends on that cell's own count."""
    similarity, meanings, classes = clues.similarity[:, words], clues.meanings[words], len(z)
    large = softplus(z - 3, beta=2)
    alike_classes = clues.topics @ clues.topics.T
    alike_words = (2 * (meanings @ meanings.T - 0.5)).clamp(min=0).fill_diagonal_(0)

    def in_alike_classes(sharpness: float) -> Tensor:
        return normalize((sharpness * alike_classes).exp().fill_diagonal_(0), 1) @ z

    counts = [
        clues.overall.values[words] / clues.overall.deviation,
        (z.sum(0) - z) / math.sqrt(classes),  # In the other classes.
        large.sum(0) - large,
        2 * in_alike_classes(8),
        in_alike_classes(25),
        large @ alike_words,
        large.sum(1, keepdim=True) - large,  # The class's size.
    ]
    columns = [
        *map(torch.asinh, counts),
        5 * similarity,
        5 * (similarity - similarity.mean(0)),
        5 * (similarity - similarity.amax(0)),
        clues.log_rank[words],
        clues.is_plain[words].float(),
        clues.in_name[:, words].float(),
    ]
    table = torch.stack([column.expand_as(z) for column in columns], 2)
    return (table - table.mean((0, 1))) / table.std((0, 1), correction=0).clamp(min=0.3)


def next_word_shares(pairs: Counts, rates: Tensor, ends: float) -> Tensor:
    """For each word, the share of its uses that each other word follows. 0 stands for unknown.

    The words are ordered by frequency. Pairs of rare words are many, so they need a higher count.
    `ends` is the overall count of `END`, which puts `rates` on the scale of the counts.
    """
    log_rank = torch.arange(1.0, len(pairs.values) + 1).log()
    threshold = (2 * (log_rank[:, None] + log_rank)).sqrt().clamp(min=3)
    known = pairs.values * (pairs.evidence > threshold)
    uses = rates.mean(0) / rates[0, END] * ends
    return known / torch.maximum(uses, 1.03 * known.sum(1)).clamp(min=1e-9)[:, None]
