"""Whisper as a recogniser that must choose among a few transcripts."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from ppds_bench.core import UsageError, extras, public_models
from ppds_bench.core.arrays import Floats
from ppds_bench.core.public_models import PublicModel

RATE = 16_000
_ENDINGS = ".!?,"


def checked_model(name: str) -> PublicModel:
    """The Whisper model with this name or folder, which is fetched if need be."""
    extras.imported("transformers", "speech", "The metric word_error")
    model = public_models.fetched(name)
    try:
        is_whisper = (
            json.loads((model.folder / "config.json").read_bytes())["model_type"] == "whisper"
        )
    except (OSError, ValueError, KeyError, TypeError):
        is_whisper = False
    if not is_whisper:
        raise UsageError(f"data.recogniser={name} is no Whisper model. Try openai/whisper-tiny.")
    return model


class Recogniser:
    """Gives each spelling's probability of being the whole transcript of a sound, in English.

    The spellings stand side by side after one prompt, each masked from the others. So one pass of
    the encoder and one of the decoder score them all.
    """

    def __init__(self, model: PublicModel, spellings: Sequence[str]) -> None:
        import torch
        import transformers

        transformers.logging.disable_progress_bar()
        self.network: Any = transformers.WhisperForConditionalGeneration.from_pretrained(
            model.folder, dtype=torch.float32, use_safetensors=True
        ).eval()
        self.processor: Any = transformers.WhisperProcessor.from_pretrained(model.folder)
        tokenizer = self.processor.tokenizer
        marks = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
        if not getattr(self.network.generation_config, "is_multilingual", True):
            marks = [marks[0], marks[-1]]
        self.prompt: list[int] = tokenizer.convert_tokens_to_ids(marks)
        self.tokens = [tokenizer.encode(f" {text}", add_special_tokens=False) for text in spellings]
        self.endings = [tokenizer.eos_token_id, *tokenizer.convert_tokens_to_ids(list(_ENDINGS))]
        start = len(self.prompt)
        owners = torch.tensor(
            [-1] * start + [k for k, each in enumerate(self.tokens) for _ in each]
        )
        after = (start + step for each in self.tokens for step in range(len(each)))
        positions = torch.tensor([*range(start), *after])
        sees = ((owners == owners[:, None]) | (owners < 0)) & (positions <= positions[:, None])
        self._inputs = {
            "decoder_input_ids": torch.tensor(
                [[*self.prompt, *(t for each in self.tokens for t in each)]]
            ),
            "decoder_position_ids": positions[None],
            "decoder_attention_mask": torch.where(sees, 0.0, -torch.inf)[None, None],
        }

    def log_probabilities(self, sound: Floats) -> Floats:
        """Of each spelling, followed by a stop or by the end. The sound is at `RATE`."""
        import torch

        heard = self.processor.feature_extractor(sound, sampling_rate=RATE, return_tensors="pt")
        with torch.no_grad():
            logits = self.network(heard.input_features, **self._inputs, use_cache=False).logits
        following, found, start = logits[0].log_softmax(-1), [], len(self.prompt)
        for tokens in self.tokens:
            *before, last = len(self.prompt) - 1, *range(start, start + len(tokens))
            ending = following[last, self.endings].logsumexp(0)
            found.append(float(following[before, tokens].sum() + ending))
            start += len(tokens)
        return np.array(found)
