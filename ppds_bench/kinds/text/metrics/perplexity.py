"""How fluent the texts are, to a public language model that did not write them."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ppds_bench.core import public_models
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.core.keys import key_of
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.text.metrics.sets import Sets

_TEXTS, _MOST_TOKENS, _TOKENS_AT_ONCE = 500, 256, 512


def perplexity(model: str, texts: Sequence[str]) -> float:
    """e to the mean loss of all tokens. Each text follows the token that starts a document."""
    from torch.nn.functional import cross_entropy

    from ppds_bench.kinds.text import networks

    network, tokenizer = networks.language_model(model), networks.tokenizer(model)
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    ids = tokenizer(list(texts), add_special_tokens=False)["input_ids"]
    ids = [[start, *tokens[:_MOST_TOKENS]] for tokens in ids if tokens]
    if not ids:
        raise Undefined("All the texts are empty.")
    loss = 0.0
    for _, batch in networks.batches_by_length(ids, _TOKENS_AT_ONCE):
        logits = network(batch[:, :-1], use_cache=False).logits.flatten(0, 1).float()
        loss += float(cross_entropy(logits, batch[:, 1:].flatten(), reduction="sum"))
    return math.exp(loss / sum(len(tokens) - 1 for tokens in ids))


def judge_of(name: str) -> public_models.PublicModel:
    """The model, or a `UsageError` if it cannot give a perplexity."""
    from ppds_bench.kinds.text import networks

    networks.language_model(name)
    return networks.fetched(name)


def _measure(metric: Metric, sets: Sets) -> Measured:
    judge = judge_of(sets.judge)

    def figure(role: Role) -> float:
        """It is stored by its texts, so that runs share the real texts' value."""
        texts = sets.texts(role, _TEXTS)
        inputs = {"metric": metric.name, "version": metric.version, "judge": judge.revision}
        found = sets.cached(
            inputs | {"texts": key_of({"texts": texts})},
            lambda: Measured({"value": metric.value(perplexity(sets.judge, texts))}),
        )
        return found.values["value"].value or math.inf

    value = compared(metric, figure, min(sets.comparison.samples, _TEXTS))
    extractor = {"name": judge.name, "weights": judge.revision}
    return Measured({metric.name: replace(value, extractor=extractor)})


PERPLEXITY = Metric(
    "Perplexity", "lower", "Perplexity under a public language model", "sets", _measure
)
