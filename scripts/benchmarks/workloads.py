"""Each benchmark's work, on the product's path ("fast") and on a plain one.

A workload prepares its inputs, and returns the function to time.

- A classifier fits 60,000 unrounded DP-MERF images (`profile=paper`, ε = 1) and predicts 10,000.
  Its baseline is `evaluation.backend=stock`, and that of LeNet is plain PyTorch loops.
- The discriminators take 200 DP-SGD steps, against Opacus's ghost clipping. The U-Net's baseline
  is the fastest of Opacus's three modes.
- DP-MERF's baseline is autograd through an outer product for each example.
- GS-WGAN has the `small` critics and the linear generator, against a Python loop with autograd.

A DP-SGD step has the same matrix products as a plain one. It adds the norms, and a normal value
for each weight, which is drawn on the CPU and takes about a quarter of DPGAN's step. Opacus is
given the same noise code, which limits that speed-up. In the U-Net, the largest extra cost is each
example's gradient for the convolutions.
"""

import copy
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.config import compose_run
from ppds_bench.core import Records
from ppds_bench.core.progress import Progress
from ppds_bench.kinds.images.methods import diffusion
from ppds_bench.kinds.images.methods.networks.gs_wgan import DRIFT, LEAK, SmallCritic
from ppds_bench.kinds.images.methods.networks.shared import one_hot
from ppds_bench.kinds.images.methods.networks.small import LinearGenerator
from ppds_bench.kinds.images.scorers import cnn
from ppds_bench.models.training import descend_flat
from ppds_bench.pipeline.scoring.score import job_of
from ppds_bench.pipeline.training_context import TrainingContext
from ppds_bench.privacy.accounting import calibrate
from ppds_bench.privacy.clipping import Term
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Budget, Plan, Release
from ppds_bench.privacy.stream import SecretStream
from ppds_bench.store.files import read_samples
from scripts.common import mnist

Timed = Callable[[], object]
CPU = torch.device("cpu")
SCHEMA = compose_run(["method=noise", "dataset=mnist"]).schema
DP_SGD_STEPS = 200
GS_WGAN_ITERATIONS = 200
UNET_STEPS, UNET_BATCH = 8, 512


def _method(overrides: str) -> Any:
    return compose_run([*overrides.split(), "tuned=false"]).method.build()


def _handle(train: Records, budget: Budget) -> PrivateData:
    return PrivateData(train, SCHEMA, Ledger(budget, SecretStream(CPU, 0)))


def _repeat(step: Timed, times: int) -> Timed:
    """The first call, which loads libraries, is left out of the timing."""
    step()
    return lambda: [None for _ in range(times) if step()]


def classifier(side: str, name: str, samples: Path) -> Timed:
    train, test = read_samples(samples, round_pixels=False), mnist()[1]

    def accuracy(rows: Records, queries: Records) -> float:
        job = job_of(name, "fast" if side == "fast" else "stock", 0)
        answers = job.predict(rows, queries.x, np.zeros((len(queries), SCHEMA.n_classes)))
        return float((answers == queries.y).mean())

    accuracy(train[:50], test[:50])  # Compiles, and loads libraries.
    return lambda: accuracy(train, test)


def lenets(side: str) -> Timed:
    """One epoch of the 60,000 real images at each of the four rates."""
    train = mnist()[0]
    options: dict[str, Any] = {"n_classes": 10, "epochs": 1, "seed": 0, "device": "cpu"}
    options["backend"] = "fast" if side == "fast" else "stock"
    cnn.fit(train[:8], rate=0.01, **options)
    return lambda: [cnn.fit(train, rate=rate, **options) for rate in (0.01, 0.02, 0.05, 0.1)]


def _same_noise(optimiser: Any) -> None:
    """Give Opacus's optimiser the noise that ppds uses, drawn by the same code."""
    stream = SecretStream(CPU, 0)

    def add_noise() -> None:
        for weight in optimiser.params:
            weight.grad = stream.noised(weight.summed_grad, 1.0).view_as(weight)

    optimiser.add_noise = add_noise


def unet(side: str) -> Timed:
    """Private steps of DPDM's `fast` U-Net. Any other side is one of Opacus's modes."""
    import opacus.grad_sample as modes
    from opacus.optimizers import DPOptimizer, DPOptimizerFastGradientClipping
    from opacus.utils.fast_gradient_clipping_utils import DPTensorFastGradientClipping

    train, size = mnist()[0], UNET_BATCH
    method = _method("method=dpdm")
    network, encode = method.network(SCHEMA), diffusion.encoder(SCHEMA, method.usual_noise)
    x, y, normals = torch.from_numpy(train.x), torch.from_numpy(train.y), SCHEMA.features + 2
    optimiser: Any = torch.optim.Adam(network.parameters())
    plan = Plan((Release("step", "gradient", UNET_STEPS + 1, size / SCHEMA.size),))
    data, stream = _handle(train, Budget(plan, 10, 1e-5, {"step": 1.0})), SecretStream(CPU, 0)

    def fast() -> None:
        total = data.noised_gradient(
            "step", network, encode, diffusion.loss, clip=1.0, normals=normals
        )
        descend_flat(optimiser, total.div_(size))

    if side not in ("fast", "non_private"):
        wrap, private = {
            "hooks": (modes.GradSampleModule, DPOptimizer),
            "functorch": (partial(modes.GradSampleModule, force_functorch=True), DPOptimizer),
            "ghost": (modes.GradSampleModuleFastGradientClipping, DPOptimizerFastGradientClipping),
        }[side]
        network = wrap(network, loss_reduction="sum")
        optimiser = private(
            optimiser,
            noise_multiplier=1.0,
            max_grad_norm=1.0,
            expected_batch_size=size,
            loss_reduction="sum",
        )
        _same_noise(optimiser)

    def plain() -> None:
        """Opacus is given chunks too, of the size that is faster for its mode."""
        chunks = torch.randint(len(y), (size,)).split(64 if side in ("hooks", "functorch") else 256)
        for place, rows in enumerate(chunks, 1):
            *inputs, target = torch.vmap(encode)(
                x[rows], y[rows], stream.normals((len(rows), normals))
            )
            losses = torch.vmap(diffusion.loss)(network(*inputs), target)
            if side == "ghost":
                DPTensorFastGradientClipping(network, optimiser, losses, "sum").backward()
            else:
                losses.sum().backward()
            if side != "non_private":
                optimiser.signal_skip_step(place < len(chunks))
            if side != "non_private" or place == len(chunks):
                optimiser.step()
                optimiser.zero_grad()

    return _repeat(fast if side == "fast" else plain, UNET_STEPS)


def dp_sgd(side: str, name: str) -> Timed:
    """Steps of the authors' discriminator at their batch size: real rows, fakes, noise, update."""
    from opacus.grad_sample import GradSampleModuleFastGradientClipping
    from opacus.optimizers import DPOptimizerFastGradientClipping
    from opacus.utils.fast_gradient_clipping_utils import DPLossFastGradientClipping

    train, method = mnist()[0], _method(f"method={name} profile=paper")
    network = method.critic(SCHEMA) if name == "dpgan" else method.discriminator(SCHEMA)
    size, x, y = method.batch_size, torch.from_numpy(train.x), torch.from_numpy(train.y)
    fakes = torch.rand(size, network[0].in_features)
    targets = torch.cat([torch.ones(size), torch.zeros(size)])
    optimiser: Any = torch.optim.SGD(network.parameters(), 1e-3)
    criterion: Any = nn.BCEWithLogitsLoss()

    def encode(x: Tensor, y: Tensor) -> Tensor:
        return x.flatten(-3) if name == "dpgan" else torch.cat([x.flatten(-3), one_hot(y, 10)], -1)

    plan = Plan((Release("step", "gradient", DP_SGD_STEPS + 1, size / SCHEMA.size),))
    data = _handle(train, Budget(plan, 10, 1e-5, {"step": 1.0}))

    def fast() -> None:
        public = [Term(fakes, F.softplus)]
        total = data.noised_gradient(
            "step", network, encode, lambda logit: F.softplus(-logit), clip=1.0, public=public
        )
        descend_flat(optimiser, total.div_(size))

    if side == "baseline":
        network = GradSampleModuleFastGradientClipping(network, max_grad_norm=1.0)
        optimiser = DPOptimizerFastGradientClipping(
            optimiser, noise_multiplier=1.0, max_grad_norm=1.0, expected_batch_size=2 * size
        )
        _same_noise(optimiser)
        criterion = DPLossFastGradientClipping(network, optimiser, criterion)

    def plain() -> None:
        rows = torch.randint(len(y), (size,))
        optimiser.zero_grad()
        criterion(network(torch.cat([encode(x[rows], y[rows]), fakes]))[:, 0], targets).backward()
        optimiser.step()

    return _repeat(fast if side == "fast" else plain, DP_SGD_STEPS)


def merf(side: str) -> Timed:
    """A tenth of the `paper` run: 6,000 records, 300 steps and 6,000 samples."""
    train, method = (
        mnist()[0][:6000],
        _method("method=dp_merf profile=paper method.steps_per_epoch=60"),
    )
    labels = torch.arange(6000) % 10
    data = _handle(train, calibrate(method.plan(SCHEMA, 1), 1, 1e-5))
    torch.optim.Adam([torch.zeros(1)])  # Loads PyTorch's compiler module.

    def fast() -> None:
        state = method.fit(data, TrainingContext(data, CPU, Progress()))
        with torch.no_grad():
            list(method.sample(state, SCHEMA, labels))

    def plain() -> None:
        projection = torch.randn(784, method.frequencies) / math.sqrt(105)

        def embedding(x: Tensor, y: Tensor) -> Tensor:
            angles = x.flatten(1) @ projection
            features = torch.cat([angles.cos(), angles.sin()], 1) / math.sqrt(method.frequencies)
            return torch.einsum("bf,bc->bfc", features, one_hot(y, 10)).sum(0)

        x, y = torch.from_numpy(train.x), torch.from_numpy(train.y)
        target = sum(map(embedding, x.split(100), y.split(100)), torch.zeros(())) / len(y)
        target += torch.randn_like(target) / len(y)
        generator = method.authors_network(SCHEMA)
        generator.upward = nn.Sequential(
            *(nn.UpsamplingBilinear2d(scale_factor=2), nn.Conv2d(16, 8, 5, padding=2), nn.ReLU()),
            *(nn.UpsamplingBilinear2d(scale_factor=2), nn.Conv2d(8, 1, 5, padding=2), nn.Sigmoid()),
        )
        optimiser = torch.optim.Adam(generator.parameters(), method.learning_rate)
        for _ in range(method.epochs * method.steps_per_epoch):
            batch = torch.randint(10, (method.batch_size,))
            optimiser.zero_grad()
            (embedding(generator(batch), batch) / len(batch) - target).square().sum().backward()
            optimiser.step()
        with torch.no_grad():
            [generator.eval()(batch) for batch in labels.split(500)]

    return fast if side == "fast" else plain


def gs_wgan(side: str) -> Timed:
    """Iterations with trained critics: 200 of them, so that setting them up does not count."""
    settings = f"method.iterations={GS_WGAN_ITERATIONS} method.warm_cycles=0 method.critics=200"
    settings += (
        " method.critic=small method.generator=linear method.batch_size=32 method.code_size=24"
    )
    train, method = mnist()[0], _method(f"method=gs_wgan {settings}")
    data = _handle(train, Budget(method.plan(SCHEMA, 10), 10, 1e-5, {"feedback": 1.0}))
    x, y = torch.from_numpy(train.x).flatten(1), torch.from_numpy(train.y)
    generator = LinearGenerator(SCHEMA, 10, method.code_size, method.grid)
    optimiser = torch.optim.Adam(generator.parameters(), method.learning_rate)
    if side == "fast":
        return lambda: method.fit(data, TrainingContext(data, CPU, Progress()))

    start = nn.ParameterDict(SmallCritic(SCHEMA, method.critic_width, method.penalty).initial())
    critics = [copy.deepcopy(start) for _ in range(method.critics)]
    optimisers = [torch.optim.Adam(c.parameters(), method.critic_learning_rate) for c in critics]
    shards, size = torch.arange(len(y)).view(method.critics, -1), method.critic_batch_size

    def scores(critic: nn.ParameterDict, images: Tensor, labels: Tensor) -> Tensor:
        hidden, direct = (images @ critic["matrix"].T).split([method.critic_width, 10], dim=1)
        active = F.leaky_relu(hidden + critic["bias"], LEAK) * critic["embedding"][labels]
        return active.sum(1) + direct.gather(1, labels[:, None])[:, 0]

    def slopes(critic: nn.ParameterDict, images: Tensor, labels: Tensor, graph: bool) -> Tensor:
        at = images.detach().requires_grad_()
        return torch.autograd.grad(scores(critic, at, labels).sum(), at, create_graph=graph)[0]

    def plain() -> None:
        for iteration in range(GS_WGAN_ITERATIONS):
            table = generator(torch.arange(10)).detach().flatten(1)
            for place in range(method.critics_per_iteration):
                k = (iteration * method.critics_per_iteration + place) % method.critics
                rows = shards[k, torch.randint(shards.shape[1], (size,))]
                real, labels, fake = x[rows], y[rows], table[y[rows]]
                norms = slopes(critics[k], fake.lerp(real, torch.rand(size, 1)), labels, True)
                on_real = scores(critics[k], real, labels)
                loss = scores(critics[k], fake, labels) - on_real + DRIFT * on_real**2
                optimisers[k].zero_grad()
                (loss + method.penalty * (norms.norm(dim=1) - 1) ** 2).mean().backward()
                optimisers[k].step()
            labels = torch.randint(10, (method.batch_size,))
            images, drawn = generator(labels).flatten(1), torch.randint_like(labels, method.critics)
            rows_of = zip(drawn.tolist(), images.split(1), labels.split(1), strict=True)
            feedback = torch.cat([slopes(critics[k], *row, False) for k, *row in rows_of])  # type: ignore[call-arg]
            optimiser.zero_grad()
            images.backward(2 * torch.randn_like(images) - F.normalize(feedback))
            optimiser.step()

    return plain
