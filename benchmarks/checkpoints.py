"""How long an agent in a pane waits for undo, in a large project.

    python benchmarks/checkpoints.py [--files 30000] [--packages 50000]

`--packages` is the number of files in an ignored node_modules. CPU time includes git's, except on
Windows. Each step starts once the background is quiet, unless its name says otherwise.
"""

import argparse
import asyncio
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from sweepspace_tui.core import moments
from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.core.events import Events
from sweepspace_tui.plugins.changes.changes import Changes
from sweepspace_tui.plugins.undo.checkpoints import Checkpoints
from sweepspace_tui.plugins.undo.plugin import UndoPlugin
from sweepspace_tui.sessions.session import Owner, Session
from sweepspace_tui.store.database import Database

TURNS = 5


def make_project(root: Path, files: int, packages: int) -> None:
    for top, number in (("src", files), ("node_modules", packages)):
        for n in range(number):
            file = root / top / str(n // 50) / f"{n}.js"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"export const {top}{n} = {n}\n")
    (root / ".gitignore").write_text("node_modules/\n")
    # Git and undo both read again a file that is only a moment old.
    time.sleep(2)
    commit = ["-c", "user.name=A", "-c", "user.email=a@b.c", "-c", "gc.auto=0", "commit", "-qm."]
    for arguments in (["init", "-q"], ["add", "."], commit):
        subprocess.run(["git", *arguments], cwd=root, check=True)


def clocks() -> tuple[float, float]:
    used = os.times()
    return time.process_time() + used.children_user + used.children_system, time.perf_counter()


async def measure(root: Path, state: Path) -> dict[str, list[tuple[float, float]]]:
    times = defaultdict[str, list[tuple[float, float]]](list)

    async def timed(name: str, work: Awaitable[object]) -> None:
        cpu, wall = clocks()
        await work
        times[name].append((clocks()[0] - cpu, clocks()[1] - wall))

    database = await Database.open(state / "project.db", "project")
    checkpoints = Checkpoints(root, state / "checkpoints", database)
    changes = Changes(root, state / "changes", checkpoints)
    driver: Any = SimpleNamespace(owner=Owner("pane", "a", "a"), reports_turns=True, note=print)
    driver.folder = root
    session = Session("pane", "a", "a", root, driver, ())
    await timed("First checkpoint, in the background", checkpoints.prepare(root))
    async with UndoPlugin(checkpoints, Events()).attach(session) as attachment:
        session.attachments.append(attachment)
        tell, file = session.publish, root / "src/0/0.js"
        command = [Action(Intent.SHELL, "echo x >> src/0/1.js")]
        reading = [Action(Intent.SHELL, "git status && grep -rn export src/0 | head")]
        for turn in range(TURNS):
            await timed("The prompt waits", tell(moments.UserSaid("Work")))
            await timed("An edit, during the checkpoint", tell(moments.BeforeTool([file])))
            await asyncio.to_thread(file.write_text, f"{turn}\n")
            await tell(moments.AfterTool([file]))
            await timed("The turn's checkpoint, in the background", checkpoints.prepare(root))
            await timed("Before an edit", tell(moments.BeforeTool([file])))
            await asyncio.to_thread(file.write_text, f"{turn} again\n")
            await timed("After an edit", tell(moments.AfterTool([file])))
            await timed("Before a command that reads", tell(moments.BeforeTool(actions=reading)))
            await timed("After a command that reads", tell(moments.AfterTool(actions=reading)))
            await timed("Before a command", tell(moments.BeforeTool(actions=command)))
            await asyncio.to_thread(file.with_name("1.js").write_text, f"{turn}\n")
            await timed("After a command", tell(moments.AfterTool(actions=command)))
            await timed("The turn's end waits", tell(moments.StateChanged("idle")))
            await timed("Last checkpoint, in the background", checkpoints.all())
            await timed("Listing the changes", changes.read())
    assert [it.by for it in (await changes.read())[1]] == [["a"], ["a"]]
    await database.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=30_000)
    parser.add_argument("--packages", type=int, default=50_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "project"
        make_project(root, arguments.files, arguments.packages)
        print(f"{'Median, in ms':44}{'CPU':>8}{'Wall':>8}")
        for name, taken in asyncio.run(measure(root, root.parent)).items():
            cpu, wall = (statistics.median(each) * 1000 for each in zip(*taken, strict=True))
            print(f"{name:44}{cpu:8.0f}{wall:8.0f}")


if __name__ == "__main__":
    main()
