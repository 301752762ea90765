"""Another user, a web page and a caller without a token, calling a scratch host."""

import logging
import os
import re
import stat
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import pytest

from sweepspace_tui.client.files import HostFiles
from sweepspace_tui.client.hosts import ask, stop_host
from sweepspace_tui.host import logs
from tests.support.crew import FORGE
from tests.support.model import KEY, Hold, shell
from tests.support.projects import until

STRANGER = 54321
SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def open_app_folder(monkeypatch):
    """One that the user made beforehand, and that everybody can enter."""
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("a second user needs root on Linux")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        monkeypatch.setenv("SWEEPSPACE_HOME", folder)
        yield Path(folder)


def as_a_stranger(*argv):
    who = {"user": STRANGER, "group": STRANGER, "extra_groups": [], "env": {"PATH": os.defpath}}
    return subprocess.run(argv, cwd="/", capture_output=True, text=True, **who)


def test_strangers_get_nothing(open_app_folder, brain, sweepspace, project, model):
    hold = Hold()
    model.script(FORGE, shell(f"echo TOKEN={SECRET}"), hold)
    sweepspace.run(project, "task", "add", "Tax")
    ask(project, "task.run", task=1, planning="skip")
    until(hold.reached.is_set)
    host = psutil.Process(int(HostFiles(project).pid.read_text()))
    family = []
    for process in (host, *host.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            family.append((process.cmdline(), process.net_connections()))

    assert as_a_stranger("find", open_app_folder, "-readable").stdout == f"{open_app_folder}\n"
    control = HostFiles(project).address.read_text()
    assert stat.S_IMODE(os.stat(control).st_mode) == 0o600
    assert "Permission denied" in as_a_stranger("stat", control).stderr
    # Every user can read these.
    arguments = " ".join(word for words, _ in family for word in words)
    assert not re.search(rf"\b[0-9a-f]{{48}}\b|{KEY}", arguments)

    listening = [it for _, sockets in family for it in sockets if it.status == "LISTEN"]
    assert {it.laddr.ip for it in listening} == {"127.0.0.1"}
    page = {"Origin": "https://shop.test", "Content-Type": "text/plain"}
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    for connection in host.net_connections():
        for path in ("/", "/mcp", "/hook") if connection.status == "LISTEN" else ():
            url = f"http://127.0.0.1:{connection.laddr.port}{path}"
            assert httpx2.post(url, json=listing).status_code == 401
            for method in ("GET", "POST", "OPTIONS"):
                reply = httpx2.request(method, url, headers=page)
                assert reply.status_code == 403
                assert "access-control-allow-origin" not in reply.headers
    # OpenCode listens too, for its own client.
    for port in {it.laddr.port for it in listening}:
        assert httpx2.get(f"http://127.0.0.1:{port}/api/session").status_code in (401, 403)

    stop_host(HostFiles(project))
    stored = [*open_app_folder.glob("logs/*"), *open_app_folder.glob("**/project.db*")]
    for file in stored:
        assert not any(secret.encode() in file.read_bytes() for secret in (SECRET, KEY)), file


def test_the_log_rotates_and_hides_keys_and_escapes(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "a-key-of-no-known-shape")
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    monkeypatch.setattr(logging, "captureWarnings", lambda _: None)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)
    monkeypatch.setattr(logs, "LOG_BYTES", 2000)
    logs.log_to(tmp_path / "host.log")
    said = f"a-key-of-no-known-shape {SECRET} Bearer {'f0' * 24} https://me:hunter2@a.test \x1b[2J"
    for _ in range(60):
        logging.error("It failed", exc_info=OSError(said))
    logging.root.handlers[0].close()
    files = sorted(tmp_path.iterdir())
    assert [file.name for file in files] == ["host.log", "host.log.1", "host.log.2"]
    hidden = r"OSError: [hidden] [hidden] Bearer [hidden] https://me:[hidden]@a.test \x1b[2J"
    for file in files:
        assert file.stat().st_size <= 2000
        assert set(file.read_text().splitlines()[1::2]) == {hidden}
