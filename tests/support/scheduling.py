"""How `pytest -n` shares out the tests: one at a time, the slow kinds first."""

import gc

import pytest

ENGINES = ("engine_address", "computer_engine_address")
"""Session fixtures that take many seconds. One worker runs all the tests of each."""
on_the_engine = pytest.mark.xdist_group("engine_address")
"""For a test that asks for `docker_engine` only while it runs."""
SLOW_FIXTURES = {
    "opencode": 3,
    "gemini": 3,
    "online_npm": 3,
    "online_uv": 3,
    "chromium": 2,
    "sweepspace": 2,
    "claude": 1,
    "brain": 1,
    "tool_server": 1,
}
"""Roughly the seconds that each adds to a test."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        if engine := next((name for name in ENGINES if name in item.fixturenames), None):
            item.add_marker(pytest.mark.xdist_group(engine))
    items.sort(key=_slowness, reverse=True)


def _slowness(item):
    has_longer_timeout = item.get_closest_marker("timeout") is not None
    return has_longer_timeout, sum(SLOW_FIXTURES.get(name, 0) for name in item.fixturenames)


def pytest_collection_finish():
    # Spares every later collection a search of all the modules and tests.
    gc.collect()
    gc.freeze()
