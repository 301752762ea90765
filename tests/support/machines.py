"""An sshd of the test's own on loopback, and another machine behind it."""

import getpass
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.projects import until, write_files
from tests.support.sealing import needs
from tests.support.window import SWEEPSPACE


@contextmanager
def running_sshd(folder, key, settings):
    """Yields its port. It makes and accepts `key`. Its own is `host_key` in `folder`."""
    sshd = needs("sshd", "install openssh-server")
    for file in (key, folder / "host_key"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", file], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nPidFile none\n"
        f"AuthorizedKeysFile {key}.pub\nStrictModes no\nPermitUserRC no\n{settings}\n"
    )
    argv = [sshd, "-D", "-e", "-f", folder / "sshd_config"]
    if os.geteuid() == 0:
        # As root it insists on /run/sshd, which is made where nobody else sees it.
        own_run = ["--dev-bind", "/", "/", "--tmpfs", "/run", "--dir", "/run/sshd"]
        bwrap = needs("bwrap", "install bubblewrap")
        argv = [bwrap, *own_run, "--unshare-pid", "--die-with-parent", *argv]
    with (folder / "sshd.log").open("wb") as log, subprocess.Popen(argv, stderr=log) as server:
        try:
            until(lambda: "listening" in (folder / "sshd.log").read_text())
            yield port
        finally:
            server.kill()


def write_script(file, body):
    write_files(file.parent, {file.name: f"#!/bin/sh\n{body}\n"})
    file.chmod(0o755)


class Machine:
    """`ssh box` reaches it. It has a home of its own, with `sweepspace` where uv puts it."""

    def __init__(self, home):
        self.home = home
        self.program = home / ".local/bin/sweepspace"
        write_script(self.program, f'exec {" ".join(SWEEPSPACE)} "$@"')
        self.variables = {"HOME": str(home), "SWEEPSPACE_HOME": str(home / "app")}

    @contextmanager
    def logged_in(self):
        """What the test starts meanwhile runs on that machine."""
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.variables.items():
                patch.setenv(name, value)
            yield


@contextmanager
def reachable(machine, folder):
    """Runs the machine's sshd. Yields a folder with an `ssh` that reaches only that."""
    ssh = needs("ssh", "install openssh-client")
    variables = " ".join(f"{name}={value}" for name, value in machine.variables.items())
    settings = (
        f"SetEnv {variables} PATH=/usr/bin:/bin SWEEPSPACE_NO_FETCH=1\n"
        'ForceCommand cd && echo "Welcome to box" && exec sh -c "$SSH_ORIGINAL_COMMAND"'
    )
    with running_sshd(folder, folder / "key", settings) as port:
        # ssh finds its config by the account's home, and would read the developer's.
        config = (
            f"HostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentitiesOnly yes\n"
            f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile none\n"
            f"Host keyless\nIdentityFile none\nPubkeyAuthentication no\n"
            f"Host stranger\nHostKeyAlias stranger\n"
            f"Host *\nHostKeyAlias box\nIdentityFile {folder}/key\n"
        )
        known = f"box {(folder / 'host_key.pub').read_text()}"
        write_files(folder, {"ssh_config": config, "known_hosts": known})
        write_script(folder / "bin/ssh", f'exec {ssh} -F {folder}/ssh_config "$@"')
        yield folder / "bin"


@pytest.fixture
def box(tmp_path, home, monkeypatch):
    machine = Machine(tmp_path.resolve() / "box")
    write_files(machine.home, {".gitconfig": (home / ".gitconfig").read_text()})
    with reachable(machine, tmp_path) as programs:
        monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
        yield machine
        with machine.logged_in():
            subprocess.run([*SWEEPSPACE, "stop", "--all"], cwd=tmp_path, capture_output=True)
    logs = "".join(log.read_text() for log in Path(machine.home, "app/logs").glob("*"))
    assert "Traceback" not in logs, logs
