import gc

import pytest

from sweepspace_tui.host import garbage
from tests.support.projects import eventually


@pytest.fixture
def sweeps(monkeypatch):
    done = []
    monkeypatch.setattr(gc, "collect", lambda: done.append(True))
    for name in ("freeze", "set_threshold"):
        monkeypatch.setattr(gc, name, lambda *_: None)
    return done


async def test_closed_windows_are_freed_when_alone_or_once_they_pile_up(sweeps):
    collector = garbage.WindowCollector()
    for _ in range(4):
        with collector.window():
            assert not sweeps
    with collector.window():
        assert len(sweeps) == 1
    await eventually(lambda: len(sweeps) == 2)
