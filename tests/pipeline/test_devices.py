"""The `paper` profiles, and the use of devices, with and without a GPU."""

import itertools
import logging

import numpy as np
import pytest
import torch
from support import CPU, SOK, blobs, fitted, method_of, parameters, sampled, schema_of
from torch.nn import functional as F
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ppds_bench.config import compose_run
from ppds_bench.core import JobError, UsageError, devices
from ppds_bench.kinds.images.methods.networks.dpgen import Labeller
from ppds_bench.kinds.images.methods.networks.gs_wgan import ConvCritic
from ppds_bench.kinds.images.scorers import cnn
from ppds_bench.pipeline import step_timing
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget
from ppds_bench.privacy.stream import SecretStream

MNIST = schema_of((1, 28, 28), 10, 60_000)
META = torch.device("meta")
# The authors' networks, with batches and counts small enough to step in a test.
BRIEF = {
    "dp_merf": [],
    "gs_wgan": [
        *("method.critics=2", "method.batch_size=2", "method.warm_cycles=0"),
        *("method.critic_batch_size=2", "method.critic_steps=1"),
    ],
    "dpgan": [],
    "dp_cgan": [],
    "dp_sinkhorn": [],
    "dpgen": ["method.batch_size=2", "method.queue=8", "method.labeller_batch_size=4"],
}


class FewSteps:
    """Takes the first and the last step of the loop, and keeps the parts it was shown."""

    shares = None

    def __init__(self, device):
        self.device = device

    def once(self, name, release):
        return release()

    def steps(self, total, **parts):
        self.parts = parts
        self.before = self.weights()
        return iter([0, total - 1])

    def weights(self):
        modules = [part for part in self.parts.values() if isinstance(part, torch.nn.Module)]
        return [torch.cat([p.detach().flatten() for p in m.parameters()]) for m in modules]


def stepped(method, device):
    plan = method.plan(MNIST, 10.0)
    budget = Budget(plan, 10.0, 1e-5, {release.name: 1.0 for release in plan.releases})
    data = PrivateData(blobs(MNIST, count=300), MNIST, Ledger(budget, SecretStream(device, 0)))
    run = FewSteps(device)
    return method.fit(data, run), run


def test_the_paper_networks_have_the_authors_sizes():
    paper = {name: method_of(name, profile="paper") for name in SOK}
    assert parameters(paper["dp_merf"].network(MNIST)) == 166_161
    assert parameters(paper["dpgan"]._generators(MNIST)[0]) == 1_510_032
    assert parameters(paper["dpgan"].critic(MNIST)) == 533_505
    assert parameters(paper["dp_cgan"]._generator(MNIST)) == 115_344
    assert parameters(paper["dp_cgan"].discriminator(MNIST)) == 101_889
    assert parameters(paper["dp_sinkhorn"]._generator(MNIST)) == 957_969
    assert round(parameters(paper["gs_wgan"].network(MNIST)), -4) == 3_830_000
    critic = ConvCritic(MNIST, paper["gs_wgan"].critic_width, 10).initial()
    assert round(sum(w.numel() for w in critic.values()), -4) == 1_070_000
    assert round(parameters(paper["dpgen"]._score(MNIST)), -5) == 29_700_000
    assert parameters(Labeller(MNIST, paper["dpgen"].labeller_width)) == 386_762


@pytest.mark.parametrize("name", SOK)
def test_a_paper_profile_takes_steps_that_move_every_network(name):
    _, run = stepped(method_of(name, *BRIEF[name], profile="paper"), CPU)
    for before, after in zip(run.before, run.weights(), strict=True):
        assert after.isfinite().all()
        assert not torch.equal(before, after)


class OneDevice(TorchDispatchMode):
    """Refuses an operation on tensors of two devices, as CUDA does, apart from a copy."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [t for t in tree_leaves((args, kwargs)) if torch.is_tensor(t) and t.dim()]
        if operation is not torch.ops.aten.copy_.default:
            assert len({t.device for t in tensors}) <= 1, f"{operation} mixes devices"
        return operation(*args, **(kwargs or {}))


def test_the_device_check_catches_a_mix_up_and_a_host_read():
    with OneDevice():
        with pytest.raises(AssertionError, match="mixes devices"):
            torch.ones(2, 2, device=META) @ torch.ones(2, 2)
        with pytest.raises(RuntimeError, match="meta"):
            torch.ones(1, device=META).item()


@pytest.mark.filterwarnings("ignore:.*copying from a non-meta")
@pytest.mark.parametrize(("name", "profile"), list(itertools.product(SOK, ["fast", "paper"])))
def test_training_stays_on_its_device_and_never_reads_a_value(name, profile):
    """Meta tensors have no values, so a step that waited for one on the host would raise."""
    brief = ["method.levels=2", "method.langevin_steps=1"] if name == "dpgen" else []
    method = method_of(name, *brief, profile=profile)
    with OneDevice():
        state, _ = stepped(method, META)
        assert {tensor.device for tensor in state.values()} == {META}
        stored = {key: torch.zeros(t.shape, dtype=t.dtype) for key, t in state.items()}
        x, y = next(method.sample(stored, MNIST, torch.zeros(4, dtype=torch.long, device=META)))
    assert (x.device, y.device, x.shape) == (META, META, (4, 1, 28, 28))


@pytest.mark.cuda
@pytest.mark.parametrize("name", SOK)
def test_every_method_and_the_cnn_run_on_cuda(name, tmp_path):
    cuda, schema, method = torch.device("cuda"), schema_of(), method_of(name)
    options = {"device": cuda, "checkpoint": tmp_path / "state.pt", "interval": 0}
    whole, resumed = (fitted(method, blobs(schema), schema, **options) for _ in range(2))
    assert whole.receipt == resumed.receipt
    assert np.isfinite(sampled(method, resumed.state, schema, 300, cuda).x).all()
    state, _ = stepped(method_of(name, *BRIEF[name], profile="paper"), cuda)
    assert all(tensor.is_cuda and tensor.isfinite().all() for tensor in state.values())
    train, test = blobs(schema), blobs(schema, seed=1)
    answers = cnn.predict(
        train, test.x, n_classes=3, rate=0.02, epochs=1, seed=0, device="cuda", backend="fast"
    )
    assert (answers == test.y).mean() > 0.9


@pytest.mark.parametrize(
    ("profile", "gpu_seconds", "wanted"),
    [("fast", 0.5, "cuda"), ("fast", 0.9, "cpu"), ("fast", 3, "cpu"), ("paper", 3, "cuda")],
)
def test_auto_takes_the_gpu_only_where_it_is_clearly_faster(
    monkeypatch, profile, gpu_seconds, wanted
):
    seconds = {"cuda": gpu_seconds, "cpu": 1}
    monkeypatch.setattr(
        step_timing, "measure", lambda *given: step_timing.Pace(seconds[given[3].type], 9)
    )
    config = compose_run(["method=dp_merf", "dataset=digits", f"profile={profile}"])
    assert step_timing.faster(config.method.build(), config, torch.device("cuda")).type == wanted


def test_a_table_method_is_timed_on_rows():
    config = compose_run(["method=dp_merf", "dataset=clinic", "method.frequencies=20"])
    cpu = torch.device("cpu")
    assert step_timing.faster(config.method.build(), config, cpu) == cpu


@pytest.fixture
def with_gpu(monkeypatch):
    def install(capability, built):
        monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_arch_list", built.split)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla P100")

    return install


@pytest.mark.parametrize(
    ("capability", "built", "wanted"),
    [
        ((8, 9), "sm_75 sm_86", "cuda"),
        ((8, 0), "sm_75 sm_86", "cpu"),
        ((12, 0), "sm_90 sm_100", "cpu"),
        ((12, 0), "sm_90 compute_90", "cuda"),
        ((7, 0), "sm_90 compute_90", "cpu"),
        ((9, 4), "gfx90a gfx942", "cuda"),
    ],
)
def test_auto_takes_only_a_gpu_that_pytorch_has_kernels_for(with_gpu, capability, built, wanted):
    with_gpu(capability, built)
    assert devices.resolve("auto").type == wanted


def test_missing_kernels_are_said_once_and_refuse_device_cuda(with_gpu, monkeypatch):
    with_gpu((6, 0), "sm_75 compute_120")
    said = []
    monkeypatch.setattr(logging.getLogger(devices.__name__), "warning", said.append)
    assert devices.resolve("auto") == devices.resolve("auto") == CPU
    (line,) = said
    assert "no kernels for the Tesla P100 (compute capability 6.0)" in line
    with pytest.raises(UsageError, match=r"no kernels .* or use device=cpu"):
        devices.resolve("cuda")


def test_cuda_work_is_deterministic_and_leaves_the_flags_as_they_were(monkeypatch):
    def flags():
        return torch.are_deterministic_algorithms_enabled(), torch.backends.cudnn.benchmark

    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    with devices.deterministic(torch.device("cuda")):
        assert flags() == (True, False)
    assert flags() == (False, True)


def test_a_nan_in_dpgens_labeller_is_a_divergence_and_trips_no_assert(monkeypatch):
    loss, forward, given = F.binary_cross_entropy, Labeller.forward, []
    monkeypatch.setattr(F, "binary_cross_entropy", lambda p, y: given.append(p) or loss(p, y))
    monkeypatch.setattr(Labeller, "forward", lambda self, x: forward(self, x) * torch.nan)
    with pytest.raises(JobError, match="diverged"):
        fitted(method_of("dpgen"), blobs(schema_of()), schema_of())
    assert all(chances.isfinite().all() for chances in given)
