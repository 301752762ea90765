"""The scanner that trusts the kernel's events finds what a new one finds."""

import shutil
import sys

import pytest

from sweepspace_tui.sandbox.linux import watching_scanner
from sweepspace_tui.sandbox.secret_scanner import SecretScanner

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")


def test_no_change_is_missed(tmp_path, monkeypatch):
    monkeypatch.setattr(watching_scanner, "_MANY_FOLDERS", 1)
    top, scanner = tmp_path / "above/top", watching_scanner.WatchingScanner()

    def make(name):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()

    for change in (
        lambda: make("a/b/plain"),
        lambda: make("a/b/.env"),
        lambda: make("a/b/c/d/.env"),
        lambda: ((top / "a").rename(top / "z"), make("a/b/c/id_rsa")),
        lambda: (shutil.rmtree(top / "z"), make("z/b/c/d/.env.local")),
        lambda: make("a/b/.git"),
        lambda: (top.parent.rename(tmp_path / "old"), make("a/b/.env")),
        lambda: (top / "a/b/.env").rename(top / "a/.env"),
    ):
        change()
        for _ in range(3):
            assert scanner.of(top) == SecretScanner().of(top)
