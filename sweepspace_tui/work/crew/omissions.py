"""Finds work in a task's worktree that its commit lacks, and that a merge would leave behind."""

import asyncio
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.git.listing import listing, plain_path
from sweepspace_tui.git.worktree import Omission, Worktree
from sweepspace_tui.policy.action_log import ActionLog
from sweepspace_tui.policy.effects import effects_of
from sweepspace_tui.rules.scope import Scope
from sweepspace_tui.work.crew.flags import MOST_FLAGS
from sweepspace_tui.work.crew.tasks import Task

_FLAGS = {
    Omission.SUBMODULE: "has edits or commits inside a submodule, which are not merged",
    Omission.CHANGED_SECRET: "is a secret file, so its change is not merged",
    Omission.REPOSITORY: "is a repository of its own, so it is not merged",
    Omission.IGNORED: "is ignored by git, so it is not merged",
}
_ADVICE = {
    Omission.IGNORED: (
        "These are ignored by git or named like build output, so they would not be merged: {}. "
        "Run `git add -f` on each that belongs to the change, and delete the others."
    ),
    Omission.REPOSITORY: (
        "These are git repositories of their own, so they would not be merged: {}. If you made "
        "one and it belongs to the change, delete its `.git`. If it is scratch, delete it."
    ),
}


async def find(worktree: Worktree, task: Task, log: ActionLog) -> dict[str, Omission]:
    """Leaves out build output and new secret files, which no merge is expected to hold."""
    actions = await log.entries(step.run.id for step in task.steps)
    edits = [it.text for it in actions if it.intent is Intent.FILE and it.write and it.allowed]
    written = await asyncio.to_thread(_relative, worktree.folder, edits)
    commands = {it.text for it in actions if it.intent is Intent.SHELL and it.allowed}
    named = await asyncio.to_thread(set[str], _written_by(commands, worktree.folder))
    found = await worktree.omitted_work(task.branch.fork, task.branch.head, written, named)
    return {path: why for path, why in found.items() if why in _FLAGS}


def advice(found: dict[str, Omission]) -> str:
    """What Forge can do about them, or nothing."""
    paths = {kind: [path for path, why in found.items() if why is kind] for kind in _ADVICE}
    return "\n".join(_ADVICE[kind].format(listing(it, 100)) for kind, it in paths.items() if it)


def summary(found: dict[str, Omission]) -> str:
    return f"{'; '.join(flags(found)[:3])}."


def flags(found: dict[str, Omission]) -> list[str]:
    return [f"{plain_path(path)}: {_FLAGS[why]}" for path, why in found.items()][:MOST_FLAGS]


def _written_by(commands: Iterable[str], folder: Path) -> Iterator[str]:
    """The files that the commands write by name, as in `cat > build/release.sh`."""
    for command in commands:
        places, effects = effects_of(Action(Intent.SHELL, command), Scope("forge", folder))
        writes = set(effects.writes)
        for path, span in effects.paths:
            if span in writes and (name := places.within(path, places.folder)):
                yield name


def _relative(folder: Path, paths: Iterable[str]) -> set[str]:
    top = folder.resolve()
    real = (Path(os.path.realpath(folder / path)) for path in set(paths))
    return {path.relative_to(top).as_posix() for path in real if path.is_relative_to(top)}
