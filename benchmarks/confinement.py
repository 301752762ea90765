"""What confinement adds to a command and to an install.

    python benchmarks/confinement.py [--rounds N] [--only commands|installs]

Commands run back to back in a task's worktree of a project with a `.env`, which is small and then
large. Last, a secret file is added or removed before each, so that no mounts can be used twice. The
install is pip's, of wheels that are made here and served with TLS as the user's index: once with
no delay, and once with the delay of a nearby registry for each request. Both sides go through
`LocalSandbox.wrap`, in turns. It compares the medians of the time, and of the CPU time of
the host and of every process that a command starts.
"""

import argparse
import asyncio
import ctypes
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil

from sweepspace_tui.core.actions import Action, Intent, Needs
from sweepspace_tui.core.events import Events
from sweepspace_tui.policy.asks import Asks
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.policy.rulebook import Rulebook
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.store.database import Database
from sweepspace_tui.system import paths

PACKAGES, MODULES, DATA_BYTES = 30, 20, 500_000
COMMANDS_A_ROUND = 15
FAR_MS = 20
LARGE_FOLDERS = 3000
SET_CHILD_SUBREAPER = 36
QUIET = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=a -keyout site.key -out site.pem"
SERVER = f"""
import http.server as h, ssl, time
class Handler(h.SimpleHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    def translate_path(self, path):
        time.sleep({FAR_MS / 1000} * path.startswith("/far/"))
        return super().translate_path(path.removeprefix("/far"))
server = h.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("../site.pem", "../site.key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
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


def make_worktree(project: Path, folder: Path) -> None:
    git = ["git", "-C", project, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    subprocess.run([*git, "worktree", "add", "-q", "-b", "tasks/one", folder], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    for top in (project, folder):
        (top / ".env").write_text("API_KEY=dummy-0123456789\n")


def add_folders(count: int, *tops: Path) -> None:
    for top in tops:
        for number in range(count):
            (top / "src" / str(number // 50) / str(number)).mkdir(parents=True)


def cpu_seconds() -> float:
    """Ours, and that of all that we have started."""
    used = time.process_time()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if child.ppid() == os.getpid() and child.status() == psutil.STATUS_ZOMBIE:
                os.waitpid(child.pid, 0)
            elif SERVER not in (child.cmdline() if child.status() != psutil.STATUS_ZOMBIE else ()):
                used += sum(child.cpu_times()[:4])
    return used + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


async def run(sandbox, command: str, folder: Path, plain: bool) -> float:
    """As a brain starts it. `spawn` would search for leftovers of the plain one."""
    began = time.perf_counter()
    launch = await sandbox.wrap(Needs(machine=plain), Action(Intent.SHELL, command))
    process = await asyncio.create_subprocess_exec(
        launch.program, "-c", command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    await process.communicate()
    if process.returncode:
        sys.exit(f"`{command}` failed.")
    if not plain:
        await sandbox.servers()
    return time.perf_counter() - began


async def compare(sandbox, command: str, folder: Path, rounds: int, times: int = 1, before=None):
    """The seconds and the CPU seconds, each plain and confined. A first round warms caches."""
    seconds, cpu = {True: [], False: []}, {True: [], False: []}
    for _ in range(rounds + 1):
        for plain, taken in seconds.items():
            used = cpu_seconds()
            for _ in range(times):
                if before:
                    before()
                taken.append(await run(sandbox, command, folder, plain))
            await asyncio.sleep(0.05)
            cpu[plain].append((cpu_seconds() - used) / times)
    return [
        tuple(statistics.median(it[first:]) for it in each.values())
        for each, first in ((seconds, times), (cpu, 1))
    ]


async def measure_commands(sandbox, project: Path, folder: Path, rounds: int) -> None:
    def add_or_remove_secret(path: Path = folder / ".env.local") -> None:
        if path.exists():
            path.unlink()
        else:
            path.write_text("API_KEY=dummy-9876543210\n")

    for name, count, before in (
        ("in a small project", 0, None),
        (f"among {LARGE_FOLDERS:,} folders", LARGE_FOLDERS, None),
        ("that needs new mounts", 0, add_or_remove_secret),
    ):
        await asyncio.to_thread(add_folders, count, project, folder)
        found = await compare(sandbox, "true", folder, rounds, COMMANDS_A_ROUND, before)
        added, cpu = ((confined - plain) * 1000 for plain, confined in found)
        print(f"A command {name}: {added:+.1f} ms, {cpu:+.1f} ms of CPU")


async def measure_installs(sandbox, names: list[str], folder: Path, rounds: int) -> None:
    await asyncio.to_thread(
        subprocess.run, [folder / ".venv/bin/python", "-m", "ensurepip"], check=True, **QUIET
    )
    for where, index in (("on loopback", ""), (f"{FAR_MS} ms away", "far/")):
        pip = f'.venv/bin/python -m pip install -q --no-cache-dir -i "$PIP_INDEX_URL"{index}'
        line = f"{pip} --prefix build {' '.join(names)} && rm -r build"
        found = await compare(sandbox, line, folder, rounds)
        added, cpu = (confined / plain - 1 for plain, confined in found)
        print(f"An install of {found[0][0]:.2f} s, {where}: {added:+.1%}, {cpu:+.1%} CPU")


async def measure(project: Path, names: list[str], rounds: int, only: str | None) -> None:
    events = Events()
    database = await Database.open(project.with_name("project.db"), "project")
    try:
        rulebook = Rulebook(project, paths.app_dir())
        keeper = Gatekeeper(rulebook, Asks(events), database, events, lambda: os.environ["PATH"])
        folder = paths.worktrees_dir(project) / "task"
        await asyncio.to_thread(make_worktree, project, folder)
        spec = SandboxSpec(project, folder, owner="forge")
        async with open_sandbox(spec, callers=keeper.callers("Forge")) as sandbox:
            if sandbox.unconfined:
                sys.exit(f"Not confined: {sandbox.unconfined}.")
            if only != "installs":
                await measure_commands(sandbox, project, folder, rounds)
            if only != "commands":
                await measure_installs(sandbox, names, folder, rounds)
    finally:
        await database.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=("commands", "installs"))
    given = parser.parse_args()
    # A command's detached processes become our children, so that their CPU time counts.
    ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        names, project = make_index(home / "index"), home / "project"
        subprocess.run(["git", "init", "-q", project], check=True)
        subprocess.run(CERTIFICATE.split(), cwd=home, check=True, capture_output=True)
        with subprocess.Popen(
            [sys.executable, "-c", SERVER], cwd=home / "index", **QUIET
        ) as server:
            try:
                index, path = (
                    f"https://127.0.0.1:{int(server.stdout.readline())}/",
                    os.environ["PATH"],
                )
                os.environ.clear()
                os.environ.update(HOME=str(home), SWEEPSPACE_HOME=str(home / "app"), PATH=path)
                os.environ.update(PIP_INDEX_URL=index, PIP_CONFIG_FILE=os.devnull)
                os.environ.update(PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_ROOT_USER_ACTION="ignore")
                os.environ.update(PIP_TRUSTED_HOST="127.0.0.1")
                asyncio.run(measure(project, names, given.rounds, given.only))
            finally:
                server.kill()


if __name__ == "__main__":
    main()
