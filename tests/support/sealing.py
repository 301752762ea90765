"""Keeps the tests away from the developer's own agents, keys, settings and network.

Each test gets an almost empty environment, a scratch home and a PATH without agent CLIs. As root
on Linux the test process also moves to a network of its own, with loopback alone; elsewhere the
proxy variables point at a closed port. Only a step that installs packages is let out.
"""

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REAL_ENVIRONMENT = dict(os.environ)
IN_CI = bool(os.environ.get("CI"))
WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
AGENT_COMMANDS = {"claude", "opencode", "codex", "gemini", "agy", "kimi", "aider"}
KEPT_PREFIXES = ("PYTEST", "WINE", "COVERAGE")
KEPT_ON_WINDOWS = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP")
_LINUX_ONLY = {"A private Docker engine", "bwrap", "micromamba", "Xvfb"}
CANNOT_HAVE = {
    "darwin": _LINUX_ONLY,
    "win32": {*_LINUX_ONLY, "fish", "htop", "sixel2png", "tmux", "zsh"},
}

posix_only = pytest.mark.skipif(WINDOWS, reason="needs POSIX")
windows_only = pytest.mark.skipif(not WINDOWS, reason="needs Windows")

_CLONE_NEWNET = 0x40000000
_way_out = []
own_network = pytest.mark.usefixtures("sealed_network")
"""For tests of the proxy, which must find no listener but their own."""


@pytest.fixture
def sealed_network():
    if not _way_out:
        stop = pytest.fail if IN_CI and sys.platform == "linux" else pytest.skip
        stop("needs a network namespace of its own, and so root on Linux")


def not_under_wine(lacks):
    """For a test that real Windows can run."""
    return pytest.mark.skipif(WINE, reason=f"Wine lacks {lacks}")


def missing(what, how):
    """A real component is not here: a failure in CI, else a skip that says what to install.

    What this system cannot have is always a skip.
    """
    if what in CANNOT_HAVE.get(sys.platform, ()):
        pytest.skip(f"{what} does not run on this system")
    (pytest.fail if IN_CI else pytest.skip)(f"{what} is missing: {how}")


def needs(program, how):
    return shutil.which(program) or missing(program, how)


def with_network(argv):
    """The command, outside the sealed network. Run it with `REAL_ENVIRONMENT`."""
    return [*_way_out, *argv]


def installer_script(program):
    """A shell script that stands on PATH for npm or uv, and gives only that the network."""
    settings = [
        f"{name}={value}" for name, value in REAL_ENVIRONMENT.items() if _for_fetching(name)
    ]
    unset = [word for name in _NO_WAY_OUT for word in ("-u", name)]
    real = shutil.which(program, path=REAL_ENVIRONMENT["PATH"]) or missing(program, "install it")
    return f'#!/bin/sh\nexec {shlex.join(with_network(["env", *unset, *settings, real]))} "$@"\n'


def _for_fetching(name):
    name = name.upper()
    return name.endswith(("_PROXY", "_CERTS", "_CERT_FILE", "_CERT_DIR", "_REGISTRY", "_INDEX"))


_NO_WAY_OUT = {
    "HTTP_PROXY": "http://127.0.0.1:9",
    "HTTPS_PROXY": "http://127.0.0.1:9",
    "NO_PROXY": "127.0.0.1,localhost",
}


def pytest_sessionstart(session):
    if sys.platform != "linux" or session.config.pluginmanager.has_plugin("dsession"):
        return
    if shutil.which("ip") and shutil.which("nsenter"):
        outside = os.open("/proc/self/ns/net", os.O_RDONLY)
        if ctypes.CDLL(None).unshare(_CLONE_NEWNET) == 0:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            _way_out.extend([shutil.which("nsenter"), f"--net=/proc/{os.getpid()}/fd/{outside}"])


@pytest.fixture(scope="session")
def path_without_agents(tmp_path_factory):
    folders = [Path(sys.executable).parent, *map(Path, REAL_ENVIRONMENT["PATH"].split(os.pathsep))]
    folders = [folder for folder in folders if folder.is_dir()]
    if WINDOWS:
        return os.pathsep.join(
            str(folder)
            for folder in folders
            if not any(file.stem.lower() in AGENT_COMMANDS for file in folder.iterdir())
        )
    links = tmp_path_factory.mktemp("bin")
    programs = {file.name: file for folder in reversed(folders[1:]) for file in folder.iterdir()}
    for name in programs.keys() - AGENT_COMMANDS:
        (links / name).symlink_to(programs[name])
    return os.pathsep.join([str(folders[0]), str(links)])


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, path_without_agents):
    """The scratch home. The app folder is `home / "app"`."""
    home = tmp_path_factory.mktemp("home").resolve()
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )
    for name in list(os.environ):
        if not name.startswith(KEPT_PREFIXES) and not (WINDOWS and name in KEPT_ON_WINDOWS):
            monkeypatch.delenv(name)
    scratch = {
        "HOME": str(home),
        "SWEEPSPACE_HOME": str(home / "app"),
        "PATH": path_without_agents,
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "GIT_CONFIG_NOSYSTEM": "1",
        "SWEEPSPACE_NO_FETCH": "1",
        **({} if _way_out else _NO_WAY_OUT),
    }
    if WINDOWS:
        scratch |= {name: str(home) for name in ("USERPROFILE", "APPDATA", "LOCALAPPDATA")}
    else:
        scratch["SHELL"] = "/bin/sh"
    for name, value in scratch.items():
        monkeypatch.setenv(name, value)
    return home
