"""The words that a method can count and write. They come from a public tokenizer alone."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ppds_bench.kinds.text import networks
from ppds_bench.kinds.text.schema import Bytes, decoded

END, NONE = 0, -1
"""The word that ends every text; and the filling after it, or a token that is no word."""
MOST_TOKENS = 64
"""Of a text that is read or written, with its end."""
_LINE_ENDS = ("\n", "\n\n")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Vocabulary:
    """A word is a token in lower case. One without a leading space continues the one before."""

    def __init__(self, model: str) -> None:
        self._tokenizer = tokenizer = networks.tokenizer(model)
        # Some tokenizers drop the leading space of a token that stands first.
        first = self.tokens_of("a")[-1]
        pairs = tokenizer.batch_decode(
            [[first, token] for token in range(len(tokenizer))], clean_up_tokenization_spaces=False
        )
        skipped = len(tokenizer.decode([first]))
        self.spellings: list[str] = [pair[skipped:] for pair in pairs]
        """Of each token."""
        self.places = {_LINE_ENDS[0]: END}
        """Of each word. A tokenizer lists frequent tokens first, so a place is a rough rank."""
        special = {*tokenizer.all_special_ids, *tokenizer.get_added_vocab().values()}
        word_of = np.full(len(self.spellings), NONE)
        for token, spelling in enumerate(self.spellings):
            if token == tokenizer.eos_token_id or spelling in _LINE_ENDS:
                word_of[token] = END
            elif token not in special and _is_word(spelling):
                word_of[token] = self.places.setdefault(spelling.lower(), len(self.places))
        self.word_of = torch.from_numpy(word_of)
        self.words = list(self.places)

    def __len__(self) -> int:
        return len(self.words)

    def tokens_of(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def words_of(self, text: str) -> Tensor:
        """The places of a text's words."""
        if (whole := self.places.get(" " + text.lower())) is not None:
            return torch.tensor([whole])
        words = self.word_of[self.tokens_of(" " + text.translate(_PLAIN_QUOTES))]
        return words[words > END]

    def of_record(self, record: Bytes) -> Tensor:
        """The places of its first words, then `END`, filled up with `NONE`."""
        words = self.words_of(decoded([record])[0])[: MOST_TOKENS - 1]
        row = torch.full((MOST_TOKENS,), NONE)
        row[: len(words)], row[len(words)] = words, END
        return row

    def plain_words(self) -> Tensor:
        """Which words are whole, of letters only, and known in lower case. Few names are."""
        known = set(self.spellings)
        return torch.tensor([w[0] == " " and w[1:].isalpha() and w in known for w in self.words])


def _is_word(spelling: str) -> bool:
    """A token may also be spaces alone, or a part of one character's bytes."""
    return bool(spelling.strip()) and spelling.isprintable() and "\ufffd" not in spelling


@functools.lru_cache(maxsize=2)
def vocabulary(model: str) -> Vocabulary:
    return Vocabulary(model)


def packed(words: Sequence[str]) -> Tensor:
    """Words as a generator stores them. It then does not depend on the tokens' numbers."""
    return torch.tensor(list("\0".join(words).encode()), dtype=torch.uint8)


def unpacked(content: Tensor) -> list[str]:
    return content.numpy().tobytes().decode(errors="ignore").split("\0")
