"""The tests' own set-up: a test that met new noise in each run would fail by chance."""

import random
import secrets

import pytest


@pytest.fixture(scope="module")
def shared_secret():
    return secrets.token_hex(16)


def test_a_test_and_its_shared_fixtures_draw_seeded_secrets(shared_secret, request):
    of_fixture = random.Random("tests/test_repeatable_entropy.py shared_secret")
    assert shared_secret == of_fixture.randbytes(16).hex()
    assert secrets.randbits(128) == random.Random(request.node.nodeid).getrandbits(128)
