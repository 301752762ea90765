"""Real containers, built from the shipped Dockerfile."""

import threading

import docker
import pytest

from sweepspace_tui.computer import machine
from sweepspace_tui.sandbox.containers.engine import Engine
from tests.support.containers import COMPUTER, private_engine
from tests.support.projects import until


@pytest.fixture(scope="session")
def computer_engine_address():
    with private_engine(COMPUTER) as address:
        yield address


@pytest.fixture
def engine(computer_engine_address, no_docker_engine, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", computer_engine_address)
    with docker.APIClient(computer_engine_address, timeout=120) as client:
        yield client
        until(lambda: not client.containers(all=True))


@pytest.fixture
def image(engine):
    return machine.image(Engine(engine), threading.Event(), lambda *_: None)
