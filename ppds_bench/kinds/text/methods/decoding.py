"""Has a public language model write texts in which words have given frequencies.

The model's logit of each word gets a bias for the class, and one for the word before. After each
batch, the biases move towards those that give the wanted frequencies.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ppds_bench.kinds.text import networks
from ppds_bench.kinds.text.methods.vocabulary import END, MOST_TOKENS, vocabulary

_AT_ONCE = 400
_KEYWORDS = 3
_COMMON_RATE, _REPEAT_OF_COMMON, _REPEAT = 0.012, 2.0, 8.0
"""What each earlier use takes off a word's logit. It is less for a word above this rate."""
_LIKELY_PIECE = 0.1
"""A piece continues a word only in a known pair, or where the model gives it this chance."""
_CONFIDENT, _EARLY_END, _LATE_END = 0.8, 5.0, 0.3
"""The end's logit loses the second number until a text's words show its class with this chance,
and again after a word that is not known to end texts. It gains the third for each token beyond the
usual length."""
_FLOOR = 1e-5
"""Added to each rate where words are weighed as evidence of a class."""
_CATCH_UP = 400
"""A class's surplus or lack of a word is to be made good within about so many words."""
_UPDATES = 3
_NEVER = -60.0


class Targets(NamedTuple):
    """What the texts should be like. The first word is `END`."""

    words: list[str]
    rates: Tensor
    """Classes × words: a word's share of the distinct words of a text."""
    follows: Tensor
    """Words × words: the share of the first's uses that the second follows, or 0 if unknown."""


class Biases(NamedTuple):
    of_class: Tensor
    of_pair: Tensor

    @classmethod
    def first(cls, targets: Targets) -> "Biases":
        common = -(targets.rates.mean(0) + _FLOOR).log() / 2
        return cls(common.expand_as(targets.rates).clone(), (targets.follows > 0).float())


class _Steps(NamedTuple):
    """A row for each word that was drawn."""

    logits: Tensor
    """Without the biases."""
    label: Tensor
    before: Tensor
    is_new: Tensor


class _Drafts(NamedTuple):
    texts: list[str]
    is_good: Tensor
    """Whether the text has ended, with words that show its class."""
    used: Tensor
    """Texts × words: how often."""


class Decoder:
    """It changes `biases` in place."""

    def __init__(
        self, model: str, targets: Targets, biases: Biases, temperature: float, guidance: float
    ) -> None:
        self._network, known = networks.language_model(model), vocabulary(model)
        self._targets, self._biases = targets, biases
        self._temperature, self._guidance = temperature, guidance
        words, rates = targets.words, targets.rates
        places = torch.full((len(known) + 1,), -1)
        for place, word in enumerate(words):
            if word in known.places:
                places[known.places[word]] = place
        self._tokens = (places[known.word_of] >= 0).nonzero()[:, 0]
        self._word_of = places[known.word_of[self._tokens]]
        self._spellings = [known.spellings[token] for token in self._tokens.tolist()]
        self._is_lower = torch.tensor([spelling.islower() for spelling in self._spellings])
        self._head = self._network.get_output_embeddings().weight[self._tokens]
        self._continues = torch.tensor([word[0] != " " for word in words])
        self._is_piece = torch.tensor([word[0].isalnum() for word in words])
        self._repeat = torch.where(rates.mean(0) > _COMMON_RATE, _REPEAT_OF_COMMON, _REPEAT)
        self._chances = rates + _FLOOR
        self._usual_length = 1 / float(rates[0, END])
        self._lack = torch.zeros_like(rates)
        """How many more uses of each word the texts so far should have had."""
        self._prompts = self._prompts_of(known.tokens_of("Topic:"), known.tokens_of("\nMessage:"))

    def _prompts_of(self, start: list[int], end: list[int]) -> Tensor:
        """For each class, its most telling whole words between these tokens."""
        telling = self._chances * (self._chances / self._chances.mean(0)).log()
        telling += self._chances / 99  # Without classes, the commonest words are taken.
        is_unfit = self._continues[self._word_of] | ~self._is_lower
        scores = telling[:, self._word_of] - 9 * is_unfit
        keywords = self._tokens[scores.topk(min(_KEYWORDS, len(self._tokens))).indices]
        return torch.tensor([[*start, *row, *end] for row in keywords.tolist()])

    def calibrate(self, rounds: int, texts: int) -> None:
        """Bring the biases near their values, on batches that are thrown away."""
        classes = len(self._chances)
        for done in range(rounds):
            self._batch(torch.arange(done * texts, (done + 1) * texts) % classes)

    def texts(self, labels: Tensor) -> Iterator[tuple[list[str], Tensor]]:
        """Batches of texts and their labels. A text that is not good is written once more."""
        again = labels[:0]
        while len(labels) or len(again):
            fresh, labels = labels.tensor_split([_AT_ONCE - len(again)])
            batch = torch.cat([again, fresh])
            drafts = self._batch(batch)
            is_kept = drafts.is_good | (torch.arange(len(batch)) < len(again))
            again, kept = batch[~is_kept], batch[is_kept]
            held = (drafts.used[is_kept] > 0).float()
            wanted = self._targets.rates[kept] * held.sum(1, keepdim=True)
            self._lack.index_add_(0, kept, wanted - held)
            if len(kept):
                yield [drafts.texts[row] for row in is_kept.nonzero()[:, 0].tolist()], kept

    @torch.no_grad()
    def _batch(self, labels: Tensor) -> _Drafts:
        rates = self._targets.rates
        wanted = (rates + self._lack / _CATCH_UP).clamp(rates / 30, 3 * rates)
        wanted = nn.functional.normalize(wanted + 1e-12, 1)
        drafts, steps = self._write(labels, wanted.log())
        for _ in range(_UPDATES):
            self._update(steps, wanted)
        return drafts

    def _biased(self, steps: _Steps, log_rates: Tensor) -> Tensor:
        """The chance of each word at each step."""
        of_class = (log_rates + self._biases.of_class)[steps.label]
        return (steps.logits + of_class + self._biases.of_pair[steps.before]).softmax(1)

    def _update(self, steps: _Steps, wanted: Tensor) -> None:
        """A damped step of iterative proportional fitting, on the expected counts."""
        chances, follows = self._biased(steps, wanted.log()), self._targets.follows
        counts = torch.zeros_like(wanted).index_add_(0, steps.label, chances * steps.is_new)
        wanted = wanted * counts.sum(1, keepdim=True)
        change = _log_ratio(wanted.sum(0), counts.sum(0), 0.1) + _log_ratio(wanted, counts, 0.5) / 2
        change[:, END] = change[:, END].mean()
        self._biases.of_class.add_(change / 2)
        pairs = torch.zeros_like(follows).index_add_(0, steps.before, chances)
        change = _log_ratio(follows * pairs.sum(1, keepdim=True), pairs, 0.5)
        self._biases.of_pair.add_(change * (follows > 0) / 2).clamp_(0, 8)

    def _write(self, labels: Tensor, log_rates: Tensor) -> tuple[_Drafts, _Steps]:
        classes, rows = labels.unique(return_inverse=True)
        output = self._network.base_model(self._prompts[classes], use_cache=True)
        cache, hidden = output.cache, output.last_hidden_state[rows, -1]
        cache.batch_select_indices(rows)
        live, before = torch.arange(len(labels)), torch.full_like(labels, END)
        used = torch.zeros(len(labels), len(self._repeat))
        texts, steps = [""] * len(labels), []
        for length in range(min(round(2.5 * self._usual_length) + 2, MOST_TOKENS)):
            of_tokens = (hidden @ self._head.T).float()
            logits = self._logits(of_tokens, before, used[live], labels[live], length)
            steps.append(_Steps(logits, labels[live], before, used[live] == 0))
            words = torch.multinomial(self._biased(steps[-1], log_rates), 1)[:, 0]
            used[live, words] += 1
            goes_on = (words != END).nonzero()[:, 0]
            if not len(goes_on):
                break
            if len(goes_on) < len(live):
                cache.batch_select_indices(goes_on)
            live, before = live[goes_on], words[goes_on]
            tokens = self._spelt(before, of_tokens[goes_on], is_first=not length)
            for row, token in zip(live.tolist(), tokens.tolist(), strict=True):
                texts[row] += self._spellings[token]
            output = self._network.base_model(self._tokens[tokens, None], cache=cache)
            hidden = output.last_hidden_state[:, -1]
        is_good = (used[:, END] > 0) & (self._posterior(used).argmax(1) == labels)
        return _Drafts(texts, is_good, used), _Steps(*map(torch.cat, zip(*steps, strict=True)))

    def _posterior(self, used: Tensor) -> Tensor:
        """The chance of each class given each text's words, by naive Bayes."""
        return ((used > 0).float() @ self._chances.log().T).softmax(1)

    def _logits(
        self, of_tokens: Tensor, before: Tensor, used: Tensor, labels: Tensor, length: int
    ) -> Tensor:
        """Those of the words, from the model's of the tokens."""
        chances = (of_tokens / self._temperature).softmax(1)
        chances = torch.zeros_like(used).index_add_(1, self._word_of, chances)
        logits = chances.log().clamp(min=_NEVER) - used * self._repeat
        is_odd = self._is_piece & (chances < _LIKELY_PIECE) & (self._targets.follows[before] == 0)
        logits += _NEVER * (is_odd if length else self._continues)
        posterior = self._posterior(used)
        # By how much each word would raise the log of the chance of the text's own class.
        gain = (self._chances[labels] / (posterior @ self._chances)).log()
        logits += self._guidance * gain * (used == 0)
        is_unsure = posterior.gather(1, labels[:, None])[:, 0] < _CONFIDENT
        logits[:, END] += _LATE_END * max(length - self._usual_length, 0) - _EARLY_END * is_unsure
        logits[:, END] -= _EARLY_END * (self._targets.follows[before, END] == 0)
        return logits

    def _spelt(self, words: Tensor, of_tokens: Tensor, *, is_first: bool) -> Tensor:
        """Each word's likeliest token. A capital is favoured for the first word only."""
        scores = of_tokens + self._is_lower * (-5.0 if is_first else 1.0)
        return scores.masked_fill(self._word_of != words[:, None], -torch.inf).argmax(1)


def _log_ratio(wanted: Tensor, found: Tensor, smoothing: float) -> Tensor:
    return ((wanted + smoothing) / (found + smoothing)).log().clamp(-3, 3)
