"""Which brain is the usual one, by what is installed."""

import pytest

from sweepspace_tui.installs import Installs
from sweepspace_tui.sessions.headless.brains import Brains
from sweepspace_tui.store.settings import SettingsFile
from tests.support.fetching import write_program
from tests.support.sealing import posix_only


@posix_only
@pytest.mark.parametrize(
    ("versions", "usual"),
    [
        ({"claude": "2.1.358", "opencode": "2.2.5"}, "claude-code"),
        ({"claude": "2.0.1", "opencode": "2.2.5"}, "opencode"),
        ({"claude": "2.0.1", "opencode": "1.4.0"}, "claude-code"),
        ({"claude": "2.0.1"}, "claude-code"),
        ({}, "opencode"),
    ],
)
async def test_an_old_claude_code_gives_way_only_to_a_usable_opencode(
    versions, usual, home, events, tmp_path, monkeypatch
):
    for name, version in versions.items():
        write_program(tmp_path / "bin", name, f"#!/bin/sh\necho {version}\n")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    settings = SettingsFile(tmp_path / "settings.yaml", events)
    brains = Brains(
        dict.fromkeys(["claude-code", "opencode"]), tmp_path, Installs(events), settings
    )
    assert await brains.choose() == (usual, None)
