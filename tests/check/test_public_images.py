"""`ppds check` and `ppds audit` give made-up public images to a method that asks for some."""

import sys

import pytest
import torch

from ppds_bench.audit.stage import _may_use_public_images, _smaller_settings
from ppds_bench.config import compose_run
from ppds_bench.config.made_up_images import public_images
from ppds_bench.core import UsageError
from ppds_bench.core.progress import Progress
from ppds_bench.pipeline.run import Run
from ppds_bench.store.folder import Store

PLUG_IN = """
from dataclasses import dataclass

import torch

from ppds_bench import Method, Plan, Release


@dataclass(frozen=True)
class Pretrained(Method):
    def plan(self, schema, epsilon):
        return Plan((Release("sums", "sum"),))

    def fit(self, data, run):
        name, images = run.public_images(["digits", "cifar10"])
        assert (name, images.shape[1:]) == ("cifar10", (3, 32, 32))
        centre = images.mul_(0.5).mean()  # It changes its images, which no other fit may see.
        run.pretrained(name, [centre])
        sums = data.noised_sum(
            "sums", lambda x, y: (x.flatten() - centre, y), clip=1.0, groups=data.schema.n_classes
        )
        return {"sums": sums + centre}

    def sample(self, state, schema, labels):
        yield state["sums"][labels].sigmoid().view(-1, *schema.shape), labels
"""


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    (tmp_path / "config/method").mkdir(parents=True)
    (tmp_path / "config/method/pretrained.yaml").write_text("target: uses_public:Pretrained\n")
    (tmp_path / "uses_public.py").write_text(PLUG_IN)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("uses_public", None)


def test_a_plug_in_that_needs_public_images_passes_the_check(plug_in, ppds):
    result = ppds("check pretrained --jobs 1 --json")
    assert result.exit_code == 0, result.stdout
    assert result.record["checks"]["replay"]["result"] == "passed"


def test_both_worlds_of_an_audit_get_the_same_public_images(plug_in, ppds):
    result = ppds("audit method=pretrained dataset=digits eps=1 --runs 20 --jobs 1 --json")
    assert result.exit_code == 0, result.stderr
    (replay,) = (game for game in result.record["games"] if game["name"] == "generator")
    assert (replay["false_positives"], replay["false_negatives"]) == (0, 20)
    assert "public_images" in result.record["inputs"]


def test_the_images_are_fixed_and_leave_the_public_random_stream_alone():
    before = torch.get_rng_state()
    name, images = public_images(["mnist"], fitted="mnist")
    assert (name, images.shape, images.dtype) == ("mnist", (64, 1, 28, 28), torch.float32)
    assert 0 <= images.min() < images.max() <= 1
    assert torch.equal(images, public_images(["mnist"])[1])
    assert torch.equal(before, torch.get_rng_state())
    assert public_images([]) is None


@pytest.mark.parametrize("name", ["adult", "mnsit"])
def test_only_built_in_images_are_public(name):
    with pytest.raises(UsageError, match="not a built-in dataset of images"):
        public_images([name])


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("method=dp_merf", False),
        ("method=latent_gan", False),
        ("method=latent_gan method.public=[cifar10]", True),
    ],
)
def test_a_built_in_audit_keeps_its_key_unless_it_uses_the_images(store, overrides, expected):
    run = Run(compose_run(overrides.split()), Store(store), 1, Progress())
    assert _may_use_public_images(run.config, _smaller_settings(run)) == expected
