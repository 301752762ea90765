"""How long a bot's computer takes to start, and how much memory it uses."""

import argparse
import asyncio
import os
import statistics
import sys
import threading
import time
from functools import partial
from pathlib import Path, PurePosixPath

from playwright.async_api import async_playwright

from sweepspace_tui.computer import machine, screen
from sweepspace_tui.computer.inside.constants import HOME
from sweepspace_tui.computer.place import relay
from sweepspace_tui.sandbox.containers.container import ContainerSandbox
from sweepspace_tui.sandbox.containers.engine import Engine

HERE = Path(__file__).resolve().parent.parent
NAME = "sweepspace-benchmark"
ROUNDS = 15
SETTLING_SECONDS = 10
PSS = "cat /proc/[0-9]*/smaps_rollup 2>/dev/null | awk '/^Pss:/ {kb += $2} END {print kb}'"


async def memory(engine, label):
    """PSS counts the programs' own code, which the cgroup leaves out if it was cached before."""
    await asyncio.sleep(SETTLING_SECONDS)
    api = engine.api
    shares = sum(
        int(api.exec_start(api.exec_create(NAME, ["sh", "-c", PSS], user=user)))
        for user in ("desk", "bot")
    )
    charged = (await asyncio.to_thread(api.stats, NAME, stream=False))["memory_stats"]["usage"]
    print(f"{label}: {shares / 1024:.0f} MB PSS, {charged / 2**20:.0f} MB by its cgroup")


async def timed(label, step):
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        await step()
        times.append(time.perf_counter() - began)
    print(f"{label}: {statistics.median(times) * 1000:.0f} ms")


async def measure():
    engine = Engine.find() or sys.exit("Docker is not running.")
    image = machine.image(engine, threading.Event(), lambda *_: None)
    began = time.perf_counter()
    try:
        async with machine.running(engine, image, NAME) as started:
            print(f"Start: {time.perf_counter() - began:.1f} s")
            desk, shell = started.desk, started.shell
            run = partial(ContainerSandbox(shell).run, cwd=PurePosixPath(HOME), timeout=9)
            await memory(engine, "Desktop and terminal")
            await timed("A command", lambda: run(":"))
            await shell.ask("write", (HERE / "tests/support/shop.py").read_bytes(), path="shop.py")
            await run("python3 shop.py 8000 & sleep 2")
            async with relay(desk) as address, async_playwright() as playwright:
                browser = await playwright.chromium.connect_over_cdp(address)
                await browser.contexts[0].pages[0].goto("http://127.0.0.1:8000/checkout")
                await memory(engine, "With Chromium, one page and its server")
                await timed("A picture of the desktop", lambda: screen.picture(desk))
    finally:
        machine.remove_home(engine, NAME)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--private-engine", action="store_true", help="the tests' own, as root")
    if not parser.parse_args().private_engine:
        return asyncio.run(measure())
    sys.path.insert(0, str(HERE))
    from tests.support.containers import COMPUTER, private_engine

    with private_engine(COMPUTER) as os.environ["DOCKER_HOST"]:
        return asyncio.run(measure())


if __name__ == "__main__":
    main()
