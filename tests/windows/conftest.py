"""A PC as people have it: a name with a space and an accent, deep folders and CRLF checkouts."""

import pytest

from tests.support.projects import SHOP, git, write_files


@pytest.fixture
def project(home, monkeypatch):
    """The shop, with CRLF in its files and LF in its commits."""
    user = home / "Zoë Smith"
    root = user / "OneDrive - Café & Co" / "Documents (2026)" / "clients [new]" / "web shop"
    write_files(root, {name: text.replace("\n", "\r\n") for name, text in SHOP.items()})
    monkeypatch.setenv("USERNAME", user.name)
    monkeypatch.setenv("SWEEPSPACE_HOME", str(user / "app"))
    git(root, "config", "--global", "core.autocrlf", "true")
    git(root, "init", "-q")
    git(root, "add", ".")
    git(root, "commit", "-qm", "Open the shop")
    return root
