"""DPDM: a diffusion model trained by DP-SGD, after a start on DP-GMM's samples if so set."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from ppds_bench.core import Schema, registry
from ppds_bench.core.interfaces.method import Fit, Method, State
from ppds_bench.core.settings import Count, Positive, Share
from ppds_bench.kinds.images.methods.diffusion import Diffusion
from ppds_bench.kinds.images.methods.dp_gmm import DPGMM
from ppds_bench.kinds.images.methods.dp_gmm_edges import DPGMMEdges
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan
from ppds_bench.privacy.schedules import with_sums

_PRETRAINING_BATCH = 64
_RATE_AFTER_PRETRAINING, _RATE_FROM_SCRATCH = 0.0005, 0.004


@dataclass(frozen=True)
class DPDM(Diffusion):
    learning_rate: Positive | None
    pretraining: Literal["none", "dp_gmm", "dp_gmm_edges"]
    pretraining_share: Share
    pretraining_samples: Count
    pretraining_steps: Count
    pretraining_rate: Positive

    @property
    def cpu_only(self) -> bool:  # type: ignore[override]
        return self.pretraining != "none"

    def _teacher(self) -> Method | None:
        if self.pretraining == "none":
            return None
        settings = registry.built_in("method")[self.pretraining].fields["settings"]
        return (DPGMM if self.pretraining == "dp_gmm" else DPGMMEdges)(**settings)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        denoiser = self._denoiser_release(schema)
        if not (teacher := self._teacher()):
            return Plan((denoiser,))
        sums = teacher.plan(schema, epsilon).releases
        return with_sums(denoiser, sums, self.pretraining_share)

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, teacher = data.schema, self._teacher()
        network = self.network(schema).to(run.device)
        average = training.Average(network, self.averaging)
        rate = self.learning_rate or (_RATE_AFTER_PRETRAINING if teacher else _RATE_FROM_SCRATCH)
        optimiser = training.adam(network.parameters(), rate)
        first = self.pretraining_steps if teacher else 0
        if teacher:
            examples = run.once("pretraining", lambda: self._examples(teacher, data, run))
        for step in run.steps(
            first + self.steps, network=network, average=average, optimiser=optimiser
        ):
            if step < first:
                training.set_rate(
                    optimiser, self.pretraining_rate * min((step + 1) / 50, 1 - step / first)
                )
                rows = torch.randint(len(examples), (_PRETRAINING_BATCH,))
                images, labels = examples[rows] / 255, rows % schema.n_classes
                training.descend(optimiser, self._public_loss(network, schema, images, labels))
            else:
                if step == first:  # Clipped gradients have another scale.
                    optimiser.state.clear()
                training.set_rate(optimiser, rate * min((step - first + 1) / 10, 1))
                training.descend_flat(optimiser, self._private_gradient(network, data))
            average.update(step)
        return average.network.state_dict()

    def _examples(self, teacher: Method, data: PrivateData, run: Fit) -> Tensor:
        """The teacher's samples, with the classes in turn. As bytes, for checkpoints hold them."""
        labels = torch.arange(self.pretraining_samples) % data.schema.n_classes
        batches = teacher.sample(teacher.fit(data, run), data.schema, labels)
        return torch.cat([images.mul(255).round().byte() for images, _ in batches])
