"""The public models that the methods and the metrics use: language models and sentence encoders."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ppds_bench.core import UsageError, extras, hardware, public_models

_TOKENS_AT_ONCE, _ENCODED_TOKENS = 2048, 128
_MODELS_KEPT = 3
_REVISIONS = {
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "HuggingFaceTB/SmolLM2-135M": "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
"""Of the default models, so that their names always mean the same weights."""


def fetched(name: str) -> public_models.PublicModel:
    return public_models.fetched(f"{name}@{_REVISIONS[name]}" if name in _REVISIONS else name)


def _loaded(auto_class: str, name: str, role: str, **options: Any) -> Any:
    transformers = extras.imported("transformers", "text", "Text")
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    folder = fetched(name).folder
    try:
        return getattr(transformers, auto_class).from_pretrained(
            folder, trust_remote_code=False, **options
        )
    except Exception as error:  # Each of its readers has errors of its own.
        raise UsageError(
            f"The model {name} cannot be loaded as {role} ({type(error).__name__}). Choose another."
        ) from None


@functools.lru_cache(maxsize=_MODELS_KEPT)
def tokenizer(name: str) -> Any:
    found = _loaded("AutoTokenizer", name, "a tokenizer")
    if not found.encode("a", add_special_tokens=False):
        raise UsageError(f"The model {name} has no tokenizer's files. Choose another.")
    return found


def _network(auto_class: str, name: str, role: str) -> Any:
    """In 16 bits on a processor that has them, where that is three times as fast."""
    dtype = torch.bfloat16 if hardware.has_bfloat16() else torch.float32
    with torch.random.fork_rng(devices=[]):  # Only the first call in a process would draw.
        network = _loaded(auto_class, name, role, dtype=dtype, use_safetensors=True)
    for module in list(network.modules()):
        for key, part in module.named_children():
            if type(part).__name__ == "NewGELUActivation":  # The same function, in one pass.
                setattr(module, key, nn.GELU("tanh"))
    return network.eval().requires_grad_(False)


@functools.lru_cache(maxsize=_MODELS_KEPT)
def language_model(name: str) -> Any:
    role = "a model that predicts the next token"
    network = _network("AutoModelForCausalLM", name, role)
    one_token = torch.tensor([[0]])
    if tokenizer(name).eos_token_id is None or not network(one_token, use_cache=True).get("cache"):
        raise UsageError(f"The model {name} is not {role}. Choose one such as GPT-2.")
    return network


@functools.lru_cache(maxsize=_MODELS_KEPT)
def encoder(name: str) -> Any:
    network = _network("AutoModel", name, "a sentence encoder")
    if network.config.is_encoder_decoder or network.main_input_name != "input_ids":
        raise UsageError(f"The model {name} is not a sentence encoder. Choose one such as MiniLM.")
    tokenizer(name)
    return network


def batches_by_length(ids: Sequence[list[int]], at_once: int) -> Iterator[tuple[list[int], Tensor]]:
    """Places among these sequences, and their tokens. No batch needs padding, and none is empty."""
    places = defaultdict(list)
    for place, tokens in enumerate(ids):
        places[len(tokens)].append(place)
    places.pop(0, None)
    for length, alike in places.items():
        step = max(at_once // length, 1)
        for start in range(0, len(alike), step):
            some = alike[start : start + step]
            yield some, torch.tensor([ids[place] for place in some])


def embeddings(name: str, texts: Sequence[str]) -> Tensor:
    """For each text, the mean of the encoder's last layer, scaled to a length of 1."""
    network = encoder(name)
    found = torch.zeros(len(texts), network.config.hidden_size)
    if texts:
        ids = tokenizer(name)(list(texts), truncation=True, max_length=_ENCODED_TOKENS)["input_ids"]
        for places, batch in batches_by_length(ids, _TOKENS_AT_ONCE):
            found[places] = network(batch).last_hidden_state.float().mean(1)
    return nn.functional.normalize(found)
