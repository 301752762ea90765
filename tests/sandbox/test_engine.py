"""A real engine, reached as one on another machine is."""

import os
import re
import sys
import threading

import psutil
import pytest

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.sandbox.containers.container import ContainerSpec, open_container, owned_by_us
from sweepspace_tui.sandbox.containers.engine import Engine
from sweepspace_tui.sandbox.containers.inventory import LABEL, MACHINE_LABEL
from sweepspace_tui.sandbox.copy_folder import CopiedFile, CopyFolder
from tests.support.containers import SANDBOX, run_there
from tests.support.projects import until, write_files

BASE = re.search(r"^FROM (\S+)", SANDBOX, re.MULTILINE)[1]
# What `ssh HOST docker system dial-stdio` comes to.
SSH = """#!{python} -IS
import os, socket, threading
engine = socket.socket(socket.AF_UNIX)
engine.connect({path!r})
def pass_in():
    while data := os.read(0, 65536):
        engine.sendall(data)
    os._exit(0)
threading.Thread(target=pass_in, daemon=True).start()
with open(1, "wb") as out:
    while data := engine.recv(65536):
        out.write(data)
        out.flush()
"""


async def test_an_engine_over_ssh(engine_address, docker_engine, tmp_path, monkeypatch):
    path = engine_address.removeprefix("unix://")
    write_files(tmp_path, {"bin/ssh": SSH.format(python=sys.executable, path=path)})
    (tmp_path / "bin/ssh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("DOCKER_HOST", "ssh://me@builder.test")

    def connections():
        # This walk passes over a process that ends meanwhile.
        everyone = [it.info for it in psutil.process_iter(["name", "ppid", "status"])]
        ours = [it for it in everyone if (it["name"], it["ppid"]) == ("ssh", os.getpid())]
        return [it for it in ours if it["status"] != psutil.STATUS_ZOMBIE]

    engine = Engine.find()
    data = os.urandom(700_000)
    async with open_container(engine, ContainerSpec(BASE, "far", {})) as guest:
        folder = CopyFolder("/project", guest.ask)
        await folder.put([CopiedFile("a", "file", data, 0)])
        assert await run_there(guest, "cp a b; echo copied; exit 3", "/project") == (3, "copied\n")
        assert await folder.get("b") == data
        assert connections()
    engine.close()

    until(lambda: not connections() and not docker_engine.containers(all=True))


async def test_one_that_a_killed_host_made_and_never_started_is_removed(docker_engine):
    def made(**labels):
        return docker_engine.create_container(BASE, "true", labels=labels)["Id"]

    gone = {**owned_by_us(), LABEL: str(2**22 + 1)}
    made(**gone)
    kept = {made(**owned_by_us()), made(**gone | {MACHINE_LABEL: "another"}), made()}
    try:
        async with open_container(Engine(docker_engine), ContainerSpec(BASE, "next", {})):
            pass
        unstarted = docker_engine.containers(all=True, filters={"status": "created"})
        assert {each["Id"] for each in unstarted} == kept
    finally:
        for each in kept:
            docker_engine.remove_container(each)


def test_a_failed_build_says_why(docker_engine, home, monkeypatch):
    def build():
        dockerfile = f"FROM {BASE}\nRUN echo no way | tr a-z A-Z >&2; exit 100\n".encode()
        Engine.find().image("failing", dockerfile, threading.Event())

    with pytest.raises(UserError, match=r"cannot build failing: NO WAY .* 100$"):
        build()

    write_files(home, {"docker/config.json": '{"credsStore": "absent"}'})
    monkeypatch.setenv("DOCKER_CONFIG", str(home / "docker"))
    with pytest.warns(UserWarning), pytest.raises(UserError, match="docker-credential-absent"):
        build()
