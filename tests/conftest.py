import json
import os
import random
import secrets
from pathlib import Path

import pooch
import pytest
import requests
import torch
from command_line import RUNNER

from ppds_bench.cli import app

DATA_DIR = os.environ.get("PPDS_DATA_DIR")


@pytest.fixture(autouse=True, scope="session")
def no_real_history(tmp_path_factory):
    """For the fixtures that outlive a test, and so run before `isolated`."""
    os.environ["PPDS_HISTORY_DIR"] = str(tmp_path_factory.mktemp("history"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


def _from_loopback_only(url, *arguments, retrieve=pooch.retrieve, **options):
    if not url.startswith("http://127.0.0.1:"):
        raise requests.ConnectionError("the tests download nothing")
    return retrieve(url, *arguments, **options)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, tmp_path_factory):
    """No test meets the user's store, history or cache, or a real download mirror."""
    monkeypatch.setenv("PPDS_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("PPDS_HISTORY_DIR", str(tmp_path_factory.mktemp("history")))
    monkeypatch.setenv("PPDS_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.delenv("PPDS_INCEPTION_WEIGHTS", raising=False)
    monkeypatch.delenv("PPDS_DATA_DIR", raising=False)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(pooch, "retrieve", _from_loopback_only)
    torch.set_num_threads(1)


def _seed_secrets(monkeypatch, seed):
    draws = random.Random(seed)
    monkeypatch.setattr(secrets, "randbits", draws.getrandbits)
    monkeypatch.setattr(secrets, "randbelow", draws.randrange)
    monkeypatch.setattr(secrets, "token_bytes", draws.randbytes)


@pytest.fixture(autouse=True)
def repeatable_entropy(monkeypatch, request):
    """Each draw of a secret is new, but a test meets the same noise every time that it runs."""
    _seed_secrets(monkeypatch, request.node.nodeid)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef, request):
    """The same for a fixture that several tests share, which runs before `repeatable_entropy`."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        if request.scope != "function":
            _seed_secrets(monkeypatch, f"{request.node.nodeid} {fixturedef.argname}")
        return (yield)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def data_dir():
    if not DATA_DIR:
        pytest.skip("PPDS_DATA_DIR is not set")
    return Path(DATA_DIR)


@pytest.fixture
def ppds():
    """Runs a command line in this process. With --json, the result has a `record`.

    A fit with --train is told that its unit is the record, unless `as_typed` or a unit is given.
    """

    def invoke(line, *more, as_typed=False):
        words = [*line.split(), *map(str, more)]
        names_unit = any(word.startswith(("data.unit=", "fit=", "--schema")) for word in words)
        fits = words[0] in ("run", "budget", "sweep", "experiment") and "--train" in words
        if fits and not (as_typed or names_unit):
            words.append("data.unit=record")
        result = RUNNER.invoke(app, words, catch_exceptions=False)
        if "--json" in line and result.stdout:
            result.record = json.loads(result.stdout)
        return result

    return invoke
