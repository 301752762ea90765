"""Bots that work on a computer of their own."""

import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sweepspace_tui.sessions.headless.transcript import EntryKind
from sweepspace_tui.system import paths
from tests.support.model import Call
from tests.support.projects import eventually, write_files
from tests.support.shop import Shop

_CLONE_NEWNET = 0x40000000


def hire(name, tools):
    text = f"---\nname: {name}\nwhere: own-computer\ntools: [{tools}]\n---\nDo as you are told.\n"
    write_files(paths.app_dir() / "bots", {f"{name.lower()}.md": text})


def run(command, **more):
    return Call("computer_shell", command=command, **more)


async def turn(workspace, model, name, *steps):
    """Returns what its tools gave back."""
    model.script(f"You are {name}", *steps, "Done.")
    await workspace.loaded.bots.send(name, "Go on.")
    await eventually(lambda: workspace.asks.open or not workspace.loaded.bots.at_work, 200)
    assert not workspace.asks.open
    assert not workspace.loaded.bots.problem(name.lower())
    return model.results(f"You are {name}")[-len(steps) :]


async def notes(workspace, name):
    entries = await workspace.loaded.runs.transcript(workspace.loaded.bots.runner.latest(name).id)
    return [entry.text for entry in entries if entry.kind is EntryKind.NOTE]


@contextmanager
def shop_on(engine):
    """Listens on the loopback of the one computer, which is all the network that it has."""
    [container] = engine.containers()
    pid = engine.inspect_container(container["Id"])["State"]["Pid"]

    def listen():
        with open(f"/proc/{pid}/ns/net") as network:
            assert ctypes.CDLL(None).setns(network.fileno(), _CLONE_NEWNET) == 0
        return Shop(8000)

    with ThreadPoolExecutor(1) as thread, thread.submit(listen).result() as shop:
        threading.Thread(target=shop.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield shop
        finally:
            shop.shutdown()
