"""What confinement adds to a command and to an install.

    python benchmarks/confinement.py [--rounds N]

The install is pip's, of wheels that are made here and served on loopback as the user's index: once
with no delay, and once with the delay of a nearby registry for each request. Both sides
go through `LocalSandbox.wrap`, in turns, and the medians are compared.
"""

import argparse
import asyncio
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from sweepspace_tui.core.actions import Needs
from sweepspace_tui.core.events import Events
from sweepspace_tui.policy.asks import Asks
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.store.database import Database
from sweepspace_tui.system import paths

PACKAGES, MODULES, DATA_BYTES = 30, 20, 500_000
COMMANDS_A_ROUND = 10
FAR_MS = 20
SERVER = f"""
import http.server as h, time
class Handler(h.SimpleHTTPRequestHandler):
    def translate_path(self, path):
        time.sleep({FAR_MS / 1000} * path.startswith("/far/"))
        return super().translate_path(path.removeprefix("/far"))
server = h.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


def make_index(folder: Path) -> list[str]:
    names, chance = [f"sample{number}" for number in range(PACKAGES)], random.Random(0)
    code = "".join(f"def f{n}(x):\n    return x + {n}\n" for n in range(50))
    for name in names:
        (folder / name).mkdir(parents=True)
        with zipfile.ZipFile(folder / name / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
            for number in range(MODULES):
                wheel.writestr(f"{name}/m{number}.py", code)
            wheel.writestr(f"{name}/data.bin", chance.randbytes(DATA_BYTES))
            info = f"{name}-1.0.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr(f"{info}/RECORD", "")
    return names


async def compare(sandbox, command: str, folder: Path, times: int) -> tuple[float, float]:
    """The median seconds, plain and confined. The first of each only warms the caches."""
    seconds = {True: [], False: []}
    for _ in range(times + 1):
        for plain, taken in seconds.items():
            began = time.perf_counter()
            # As a brain starts it. `spawn` would search for leftovers of the plain one.
            launch = await sandbox.wrap(Needs(machine=plain))
            process = await asyncio.create_subprocess_exec(
                launch.program, "-c", command, cwd=folder, stdin=subprocess.DEVNULL
            )
            if await process.wait():
                sys.exit(f"`{command}` failed.")
            taken.append(time.perf_counter() - began)
    return statistics.median(seconds[True][1:]), statistics.median(seconds[False][1:])


async def measure(project: Path, names: list[str], rounds: int) -> None:
    events = Events()
    database = await Database.open(project.with_name("project.db"), "project")
    try:
        rulebook = Rulebook(project, paths.app_dir())
        keeper = Gatekeeper(rulebook, Asks(events), database, events, lambda: os.environ["PATH"])
        spec = SandboxSpec(project, project)
        async with open_sandbox(spec, callers=keeper.callers("Forge")) as sandbox:
            if sandbox.unconfined:
                sys.exit(f"Not confined: {sandbox.unconfined}.")
            plain, confined = await compare(sandbox, "true", project, rounds * COMMANDS_A_ROUND)
            added = (confined - plain) * 1000
            print(f"A command: {plain * 1000:.1f} ms plain, {added:+.1f} ms confined")
            for where, index in (("on loopback", ""), (f"{FAR_MS} ms away", "far/")):
                pip = f'.venv/bin/pip install -q --no-cache-dir -i "$PIP_INDEX_URL"{index}'
                line = f"{pip} --prefix build {' '.join(names)} && rm -r build"
                plain, confined = await compare(sandbox, line, project, rounds)
                print(f"An install, {where}: {plain:.2f} s plain, {confined / plain - 1:+.1%}")
    finally:
        await database.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        names, project = make_index(home / "index"), home / "project"
        subprocess.run(["git", "init", "-q", project], check=True)
        subprocess.run([sys.executable, "-m", "venv", project / ".venv"], check=True)
        quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            [sys.executable, "-c", SERVER], cwd=home / "index", **quiet
        ) as server:
            try:
                index, path = (
                    f"http://127.0.0.1:{int(server.stdout.readline())}/",
                    os.environ["PATH"],
                )
                os.environ.clear()
                os.environ.update(HOME=str(home), SWEEPSPACE_HOME=str(home / "app"), PATH=path)
                os.environ.update(PIP_INDEX_URL=index, PIP_CONFIG_FILE=os.devnull)
                os.environ.update(PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_ROOT_USER_ACTION="ignore")
                asyncio.run(measure(project, names, rounds))
            finally:
                server.kill()


if __name__ == "__main__":
    main()
