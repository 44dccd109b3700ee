"""Whole fits on a device: against the CPU's, killed and resumed, and timed."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from ppds_bench.check import trial
from ppds_bench.check.contract import Contract
from ppds_bench.check.trial import CPU
from ppds_bench.config import compose_run
from ppds_bench.core import Json, Schema
from ppds_bench.core.interfaces.method import Method
from ppds_bench.core.published import published
from ppds_bench.kinds.images.made_up import MadeUpImages, blobs
from ppds_bench.kinds.images.scorers import cnn
from ppds_bench.pipeline import step_timing
from ppds_bench.pipeline.sample import all_at_once
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS
from scripts.gpu.mechanisms import require

SCHEMA = MadeUpImages.schema
_MNIST = Schema((1, 28, 28), tuple("0123456789"), 60_000)
_RUN = "run method=dp_cgan dataset=digits profile=smoke method.steps=300 classifiers=[] --json"


def method_of(name: str, profile: str) -> Method:
    words = [f"method={name}", f"profile={profile}", "tuned=false"]
    if name == "dpdm":
        words.append("method.pretraining=none")  # DP-GMM would keep it on the CPU.
    method: Method = compose_run(words).method.build()
    return method


class HostDraws(TorchFunctionMode):
    """Each device has a public generator of its own. Under this, all draw from the host's."""

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Json | None = None
    ) -> Any:
        options = dict(kwargs or {})
        if func is torch.randn_like:
            return torch.randn(args[0].shape).to(args[0])
        if func in (torch.normal, torch.multinomial) and isinstance(args[0], torch.Tensor):
            on_host = [arg.cpu() if isinstance(arg, torch.Tensor) else arg for arg in args]
            return func(*on_host, **options).to(args[0].device)
        if func in (torch.rand, torch.randn, torch.randint) and "device" in options:
            device = options.pop("device")
            return func(*args, **options).to(device)
        return func(*args, **options)


def agree(name: str, device: torch.device) -> Json:
    """Training amplifies rounding, so the gap is set against that between two seeds."""
    method, records = method_of(name, "smoke"), blobs(SCHEMA)

    def samples(on: torch.device, seed: int) -> np.ndarray:
        with HostDraws():
            state = trial.fitted(method, records, SCHEMA, device=on, seed=seed).state
            return all_at_once(method, state, SCHEMA, 60, device=on).x

    ours = samples(CPU, 0)
    gap, seeds = (float(np.abs(samples(*other) - ours).mean()) for other in ((device, 0), (CPU, 1)))
    require(
        gap < seeds / 4, f"Its samples are {gap:.3g} from the CPU's; another seed's, {seeds:.3g}."
    )
    contract = Contract(method, MadeUpImages(), SCHEMA, device=device)
    checks = {"determinism": contract.determinism(), "resume": contract.resume()}
    return {"gap": gap, "gap_between_seeds": seeds, **checks}


def killed(device: torch.device) -> Json:
    """The command is killed outright, and must end with the generator of an unbroken one."""

    def start(store: Path, *more: str) -> subprocess.Popen[bytes]:
        words = [*_RUN.split(), f"device={device.type}", *more, "--store", str(store)]
        return subprocess.Popen(
            [sys.executable, "-m", "ppds_bench", *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def finish(store: Path) -> tuple[str, bytes]:
        process = start(store)
        output, errors = process.communicate()
        require(process.returncode == 0, errors.decode())
        require(json.loads(output)["device"] == device.type, "It ran on another device.")
        return next(Store(store).records(FITS))["digest"], errors

    with tempfile.TemporaryDirectory() as folder:
        broken, whole = Path(folder, "broken"), Path(folder, "whole")
        process = start(broken, "checkpoint_seconds=0")
        while process.poll() is None and not any(broken.glob("work/fits-*/checkpoint.pt")):
            time.sleep(0.01)
        process.kill()
        process.communicate()
        digest, said = finish(broken)
        require(b"Resuming the fit" in said, "The second command did not resume.")
        require(digest == finish(whole)[0], "The resumed fit gave another generator.")
    return {"generator": digest}


def classifier(device: torch.device) -> Json:
    """Plain PyTorch on the device, against the compiled kernels on the CPU."""
    train, test = blobs(SCHEMA), blobs(SCHEMA, seed=1)
    options: Json = {"n_classes": SCHEMA.n_classes, "rate": 0.02, "epochs": 1, "seed": 0}
    there = cnn.predict(train, test.x, device=device.type, backend="stock", **options)
    here = cnn.predict(train, test.x, device="cpu", backend="fast", **options)
    accuracy, alike = float((there == test.y).mean()), float((there == here).mean())
    require(min(accuracy, alike) > 0.9, f"It scores {accuracy:.2f}, and agrees on {alike:.2f}.")
    return {"accuracy": accuracy, "agreement": alike}


def timed(name: str, device: torch.device) -> Json:
    """A `paper` fit on MNIST's shape, beside the SoK's at ε = 10. A CPU times `smoke` instead."""
    profile, schema = ("paper", _MNIST) if device.type == "cuda" else ("smoke", SCHEMA)
    records = blobs(schema)
    seconds, steps = step_timing.measure(method_of(name, profile), schema, records, device)
    require(seconds > 0, "It took no step.")
    measured = {"profile": profile, "step_seconds": seconds, "fit_seconds": seconds * steps}
    if device.type == "cuda":
        fast = method_of(name, "fast")
        if sok := published(name, "mnist", "eps10").get("train_seconds"):
            measured |= {
                "sok_published_fit_seconds": sok,
                "sok_published_step_seconds": sok / steps,
            }
        measured["fast_step_seconds"] = {
            d.type: step_timing.measure(fast, schema, records, d).seconds for d in (device, CPU)
        }
    return measured
