from dataclasses import replace

import numpy as np
import pytest
import torch
from support import blobs, job, parameters, schema_of

from ppds_bench.core import Records
from ppds_bench.kinds.images.scorers import resnet

SCHEMA = schema_of((3, 13, 9))
TRAIN, TEST = blobs(SCHEMA), blobs(SCHEMA, 1)


def test_papers_size_is_resnet_18s():
    assert parameters(resnet.network(3, 10, resnet.SIZES["paper"])) == 11_173_962


@pytest.mark.parametrize(
    ("name", "has_bfloat16"), [("resnet", False), ("wide_resnet", False), ("wide_resnet", True)]
)
def test_it_learns_and_repeats(name, has_bfloat16, monkeypatch):
    monkeypatch.setattr("ppds_bench.core.hardware.has_bfloat16", lambda: has_bfloat16)
    scores = np.zeros((2, len(TEST), 3))
    for own in scores:
        answers = replace(job(name), profile="smoke").predict(TRAIN, TEST.x, own)
    assert (np.mean(answers == TEST.y) > 0.9, np.array_equal(*scores)) == (True, True)


def test_the_selection_split_chooses_the_epoch(monkeypatch):
    seen, logits = [], resnet._logits

    def best_at_first(model, x, device):
        seen.append(logits(model, x, device))
        return torch.eye(3)[(TEST.y + (len(seen) > 1)) % 3]

    monkeypatch.setattr(resnet, "_logits", best_at_first)
    size, cpu = resnet.SIZES["smoke"]._replace(epochs=2), torch.device("cpu")
    model = resnet.fit(TRAIN, Records(TEST.x, TEST.y), 3, size, cpu)
    assert [torch.equal(logits(model, TEST.x, cpu), epoch) for epoch in seen] == [True, False]


def test_a_run_scores_with_it(ppds):
    record = ppds(
        "run method=real dataset=digits profile=smoke classifiers=[resnet,wide_resnet] "
        "metrics=[] --jobs 1 --json"
    ).record
    assert min(record["accuracy"][name] for name in ("resnet", "wide_resnet")) > 0.5
