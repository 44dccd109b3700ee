"""The harness of `make gpu-check`, and that its checks can fail."""

import contextlib
import json

import pytest
import torch
from support import CPU

from ppds_bench.core import JobError
from ppds_bench.kinds.images.methods.numerics.prior import Prior
from ppds_bench.privacy import stream
from scripts.gpu import __main__ as gpu
from scripts.gpu import fits, mechanisms


def test_it_goes_on_from_what_has_passed_and_tries_a_failure_last(tmp_path, monkeypatch):
    ran = []

    def piece(name):
        return lambda device: ran.append(name) or {"share": 1 / (name != "bad")}

    assert gpu.run({"good": piece("good")}, CPU, tmp_path, -1) == 3
    assert gpu.run({name: piece(name) for name in ("bad", "good")}, CPU, tmp_path, 9) == 1
    assert "ZeroDivisionError" in json.loads((tmp_path / "bad.json").read_bytes())["error"]
    assert gpu.run({name: piece(name) for name in ("bad", "good", "new")}, CPU, tmp_path, 9) == 1
    monkeypatch.setattr(gpu, "code_digest", lambda: "edited")
    assert gpu.run({"good": piece("good")}, CPU, tmp_path, 9) == 0
    assert ran == ["bad", "good", "new", "bad", "good"]


def test_a_device_that_rounds_like_tf32_is_caught(monkeypatch):
    @contextlib.contextmanager
    def rounding():
        move = stream.SecretStream.to_device

        def halved(self, array):
            tensor = move(self, array)
            return tensor.half().to(tensor.dtype) if tensor.is_floating_point() else tensor

        with monkeypatch.context() as patch:
            patch.setattr(stream.SecretStream, "to_device", halved)
            yield

    monkeypatch.setattr(mechanisms, "_tf32", rounding)
    with pytest.raises(JobError, match="Exact answers differ"):
        mechanisms.agree(CPU)


def test_host_draws_are_the_cpus_on_any_device():
    torch.manual_seed(0)
    expected = torch.randn(3), torch.rand(2)
    torch.manual_seed(0)
    with fits.HostDraws():
        assert torch.randn(3, device="meta").is_meta
        assert torch.equal(torch.rand(2, device=CPU), expected[1])


class OnAnotherDevice(torch.Tensor):
    """Its draws come from a generator of its own, until `cpu()` brings it to the host."""

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        if func in (torch.normal, torch.multinomial):
            kwargs = {"generator": torch.Generator().manual_seed(1)}
        result = super().__torch_function__(func, types, args, kwargs)
        return result.as_subclass(torch.Tensor) if func is torch.Tensor.cpu else result


def test_p3gms_prior_gets_the_hosts_draws_on_any_device():
    prior, labels = Prior(3, 4, 5), torch.arange(30) % 3

    def codes():
        torch.manual_seed(0)
        return prior.draw(labels, 1.0)

    expected = codes()
    prior.values = prior.values.as_subclass(OnAnotherDevice)
    assert not torch.equal(codes(), expected)
    with fits.HostDraws():
        assert torch.equal(codes(), expected)
