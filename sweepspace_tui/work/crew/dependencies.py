"""Installs a worktree's dependencies, and rebuilds its workspace packages."""

import asyncio
import shlex
import sys
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from sweepspace_tui.checks.results import trimmed
from sweepspace_tui.core.actions import Action, Do, Intent
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.moments import AfterTool, BeforeTool, Moment
from sweepspace_tui.core.text import visible, without_escapes
from sweepspace_tui.git import included
from sweepspace_tui.git.listing import listing
from sweepspace_tui.git.worktree import Worktree
from sweepspace_tui.policy.gate import Gatekeeper
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.rules import Scope
from sweepspace_tui.sandbox.base import CommandResult
from sweepspace_tui.sandbox.launch import for_powershell
from sweepspace_tui.sandbox.local import open_sandbox
from sweepspace_tui.sandbox.spec import SandboxSpec
from sweepspace_tui.work.crew.flags import key_in
from sweepspace_tui.work.crew.kept_installs import KeptInstalls, Run
from sweepspace_tui.work.crew.prompts import ON_PATH, REBUILDS
from sweepspace_tui.work.crew.recipes import Recipe, recipes_for
from sweepspace_tui.work.crew.workspace_packages import built_packages, package_folders

COMMAND_SECONDS = 900
_QUOTED_CHARACTERS = 1500


async def prepare(worktree: Worktree, gatekeeper: Gatekeeper, *, untouched: bool = False) -> str:
    """Copies included files, installs and builds. Returns what the roles should know about it.

    Later tasks may reuse the install in an `untouched` worktree, where nobody has worked yet.
    """
    async with worktree.providing():
        return await _prepare(worktree, gatekeeper, untouched)


async def _prepare(worktree: Worktree, gatekeeper: Gatekeeper, untouched: bool) -> str:
    told = []
    if held_back := await included.copy_included(worktree, lambda text: bool(key_in(text))):
        told.append(
            f"{included.FILE_NAME} names these, but they are secret or lead to the user's "
            f"checkout, so they were not copied: {listing(held_back)}."
        )
    for recipe in await asyncio.to_thread(recipes_for, worktree.folder, gatekeeper.path()):
        if problem := await _install(recipe, worktree, gatekeeper, untouched):
            told.append(f"The tests need dependencies that are not installed. {problem}")
            continue
        told.append(
            f"Dependencies are installed in `{recipe.folder}`, with {recipe.installer}{ON_PATH}."
        )
        if recipe.run:
            builds = Builds(worktree, gatekeeper)
            # A build that was copied from the user's checkout looks new, whatever it holds.
            await builds.refresh(everything=True)
            told.append(await builds.take_news())
    return "\n".join(filter(None, told))


async def _install(
    recipe: Recipe, worktree: Worktree, gatekeeper: Gatekeeper, untouched: bool
) -> str:
    async def install(run: Run) -> CommandResult:
        if not recipe.is_movable:
            return await run(recipe.install)
        git = await worktree.git()
        commit, packages = await git.text("rev-parse", "HEAD"), await package_folders(git)
        return await KeptInstalls(worktree.repository, worktree.folder).install(
            recipe, run, commit, packages, gatekeeper.path(), untouched=untouched
        )

    return await _run([recipe.install, recipe.again], worktree, gatekeeper, install)


class Builds:
    """Rebuilds the packages that their siblings in a workspace import, as their source changes."""

    def __init__(
        self, worktree: Worktree, gatekeeper: Gatekeeper, *, read_only: bool = False
    ) -> None:
        """A `read_only` role is told only of builds that fail."""
        self._read_only = read_only
        self._edited: set[Path] = set()
        self._worktree = worktree
        self._gatekeeper = gatekeeper
        self._tried: dict[str, int] = {}
        self._news: list[str] = []
        self._turn = asyncio.Lock()

    async def refresh(self, *, everything: bool = False) -> None:
        async with self._turn:
            try:
                await self._refresh(everything)
            except (UserError, OSError) as error:
                self._news.append(f"The workspace's packages could not be built: {error}")

    async def on(self, moment: Moment) -> str:
        """Builds before each command of a role, and reports on that after the tool."""
        if isinstance(moment, BeforeTool):
            self._edited.update(moment.edits)
            if any(it.intent is Intent.SHELL for it in moment.actions):
                await self.refresh()
        return await self.take_news() if isinstance(moment, AfterTool) else ""

    async def take_news(self) -> str:
        """What the model has not yet been told."""
        news, self._news = self._news, []
        return "\n".join(news)

    async def _refresh(self, everything: bool) -> None:
        stale = [
            it
            for it in await built_packages(await self._worktree.git())
            if everything or it.built < it.changed != self._tried.get(it.folder)
        ]
        if not stale:
            return
        recipes = await asyncio.to_thread(
            recipes_for, self._worktree.folder, self._gatekeeper.path()
        )
        run = next((recipe.run for recipe in recipes if recipe.run), "npm run")
        built = []
        for package in stale:
            self._tried[package.folder] = package.changed
            command = f"cd {shlex.quote(f'./{package.folder}')} && {run} build"
            async with self._worktree.building(package.outputs, self._edited):
                problem = await _run([command], self._worktree, self._gatekeeper)
            if problem:
                self._news.append(
                    f"Other packages import the build of {package.folder}, which is missing or "
                    f"older than its source. {problem}"
                )
            else:
                built.append(package.folder)
        if built and everything:
            self._news.append(
                f"Sweepspace built {listing(built)}, which other packages import.{REBUILDS}"
            )
        elif built and not self._read_only:
            self._news.append(f"Rebuilt first: {listing(built)}.")


async def _run(
    commands: Sequence[str],
    worktree: Worktree,
    gatekeeper: Gatekeeper,
    work: Callable[[Run], Awaitable[CommandResult]] | None = None,
) -> str:
    """Runs the first command, or `work` that picks among them. Returns what went wrong, if any.

    They run the project's code. So they start only as Forge could start them unasked:
    confined, and allowed by the rules.
    """
    root, folder = worktree.repository.root, worktree.folder
    command, scope = commands[0], Scope("forge", folder, confined=True)
    decisions = [
        await gatekeeper.rulebook.judge(Action(Intent.SHELL, it), scope) for it in commands
    ]
    spec = SandboxSpec(root, folder, path=gatekeeper.path())
    async with open_sandbox(spec, callers=gatekeeper.callers("The install", scope.bot)) as sandbox:
        if sandbox.unconfined or any(it.do is not Do.ALLOW for it in decisions):
            line = for_powershell(command) if sys.platform == "win32" else command
            return f"Sweepspace may not start this itself here, so it is left to Forge: {line}"
        run = partial(sandbox.run, cwd=folder, timeout=COMMAND_SECONDS)
        done = await (work(run) if work else run(command))
    if done.code is None:
        return f"`{command}` was ended after {COMMAND_SECONDS // 60} minutes."
    said = mask(visible(without_escapes(done.output)))
    return f"`{command}` failed:\n{trimmed(said, _QUOTED_CHARACTERS)}" if done.code else ""
