"""Tiny models with random weights, and files of texts, for the tests of text."""

import csv
import functools
import tempfile
from pathlib import Path

import torch

from ppds_bench.kinds.text import made_up
from ppds_bench.kinds.text.schema import decoded

RARE = "Call Quentin on 5550199"
"""Each of its words is one token of the tiny models."""
_FOLDER = tempfile.TemporaryDirectory()


@functools.cache
def models():
    """The folders of a language model and of an encoder."""
    import tokenizers
    import transformers

    pieces = tokenizers.ByteLevelBPETokenizer()
    corpus = decoded(made_up.drawn(made_up.SCHEMA, 300, 0).x) + [f"{RARE} zebra"] * 5
    pieces.train_from_iterator(
        [f" {text}" for text in corpus], 800, special_tokens=["<end>"], show_progress=False
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(pieces.to_str()), eos_token="<end>"
    )
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 16}
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        networks = {
            "writer": transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)),
            "encoder": transformers.BertModel(
                transformers.BertConfig(**sizes, intermediate_size=16)
            ),
        }
    for name, network in networks.items():
        network.save_pretrained(Path(_FOLDER.name, name))
        tokenizer.save_pretrained(Path(_FOLDER.name, name))
    return tuple(str(Path(_FOLDER.name, name)) for name in networks)


def dp_text():
    writer, encoder = models()
    return f"method=dp_text method.model={writer} method.encoder={encoder} profile=smoke"


def rows(count, seed=0):
    """Each a text, its label, its author and a remark."""
    records, classes = made_up.drawn(made_up.SCHEMA, count, seed), made_up.SCHEMA.classes
    pairs = enumerate(zip(decoded(records.x), records.y, strict=True))
    return [
        [text, classes[y], f"p{seed}-{place // 2}", "confidential"] for place, (text, y) in pairs
    ]


def saved(path, lines, header=("message", "topic", "customer", "remark")):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *lines])
    return path


def loaded(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
